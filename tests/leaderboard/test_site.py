"""What the page says, on made-up results."""

import re
from pathlib import Path

from fair_envs.leaderboard.board import Board
from fair_envs.leaderboard.gathering import read_boards
from fair_envs.leaderboard.site import write_site
from fair_envs.leaderboard.standings import task_table
from tests.leaderboard.test_standings import result


def table(task, **regrets):
    return task_table([result(name, each, task=task) for name, each in regrets.items()])


def test_an_agent_keeps_its_colour_across_suites_and_its_tie_is_marked(tmp_path):
    boards = [Board("one", [table("a", able=[1, 3], zed=[3, 2])]), Board("two", [table("a", zed=[1, 2])])]
    page = write_site(boards, tmp_path).read_text()
    assert len(set(re.findall(r'background: (#\w+)"></span>zed', page))) == 1
    assert re.findall(r'"Rank">(.*?)<', page) == ["1~ of 2", "2 of 2", "1 of 1"]


def test_a_reference_is_not_the_overall_winner_for_want_of_rivals(tmp_path):
    blind = {"best-blind": [4, 4]}
    page = write_site([Board("mine", [table("a", one=[1, 1], **blind), table("b", two=[1, 1], **blind)])], tmp_path)
    assert "no overall ranking" in page.read_text() and "Mean score" not in page.read_text()
    assert "ranked on all of" not in (tmp_path / "leaderboard.md").read_text()


def test_v1_marks_its_trained_agents_and_blames_nobody_elsewhere_for_its_quotas():
    (board,) = read_boards([Path(__file__).parents[2] / "benchmarks" / "results" / "v1" / "secretary"])
    total = board.tables[0]
    assert {row.agent for row in total.rows if row.is_trained} == {"pretrained", "pretrained-fair"}
    assert [row.agent for row in total.ranked if row.audit.verdict == "violated"] == ["pace"]
