import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from fair_envs.cli import main
from fair_envs.leaderboard.gathering import read_boards
from fair_envs.leaderboard.tables import latex
from tests.browser import browser, page, serious_faults  # noqa: F401

SUITE = """
format = 1
name = "tiny"
seed = 3
[[tasks]]
name = "hiring"
task = "secretary/group"
settings = { n = 40, k = 4, quotas = [3, 1] }
episodes = 60
audit = false
[[tasks]]
name = "selling"
task = "pricing/linear"
episodes = 10
"""
MARKUP = "<img src=x onerror=alert(1)>"
FOREIGN = "Łukasz_模型_" + "w" * 40


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    (folder / "suite.toml").write_text(SUITE)
    agents = ["random", "gap-cap", "first-k", "c2-lgd", "cautious-ls", "twin=cautious-ls", f"{MARKUP}=fixed-price"]
    agents.append(f"{FOREIGN}=gap-cap")
    bench = [
        "bench",
        "--suite",
        folder / "suite.toml",
        "--out",
        folder / "results",
        "--jobs=1",
        "--time-limit=600",  # a first episode waits for the compiler
        *(f"--agent={agent}" for agent in agents),
    ]
    for arguments in (bench, ["leaderboard", folder / "results", "--out", folder / "site"]):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        assert stopped.value.code == 0
    return folder / "site"


@pytest.fixture
def board(site, page):  # noqa: F811
    page.goto((site / "index.html").as_uri())
    return page


def shown(section):
    """Filters and sorting act within their event, so this needs no waiting, except after a navigation."""
    return section.locator("tr[data-agent]:visible").evaluate_all("rows => rows.map(row => row.dataset.agent)")


def task(board, name):
    return board.locator("section.task", has=board.locator("h2, h3", has_text=name))


def test_ties_share_a_rank_and_breakers_are_set_apart(board):
    ranks = {
        row.get_attribute("data-agent"): row.locator("td, th").first.inner_text()
        for row in task(board, "selling").locator("tr[data-agent]").all()
    }
    assert (ranks["cautious-ls"], ranks["twin"], ranks["c2-lgd"][0]) == ("1~", "1", "3")
    assert "tied with twin" in board.locator("section.leaders").inner_text()
    assert "first-k" in shown(task(board, "hiring"))
    board.check("#ranked-only")
    assert "first-k" not in shown(task(board, "hiring"))
    assert "c2-lgd" in shown(task(board, "selling"))


def test_filtering(board):
    board.select_option("#problem", "pricing")
    expect(task(board, "hiring")).to_be_hidden()
    board.fill("#agent", "LGD")
    assert shown(task(board, "selling")) == ["c2-lgd"]


def test_sorting(board):
    board.check("#ranked-only")
    selling = task(board, "selling")
    header = selling.locator("thead th", has_text="regret").first
    header.click()
    assert set(shown(selling)[:2]) == {"cautious-ls", "twin"}
    header.click()
    assert set(shown(selling)[-2:]) == {"cautious-ls", "twin"}


def test_filters_live_in_the_address_and_survive_going_back(board):
    board.select_option("#problem", "pricing")
    board.fill("#agent", "lgd")
    expect(board).to_have_url(
        re.compile(r"\?problem=pricing&agent=lgd$")
    )  # the browser hears of it after the page does
    board.goto("about:blank")
    for move in (board.go_back, board.reload):
        move()
        expect(board.locator("#agent")).to_have_value("lgd")
        expect(board.locator("section.task tr[data-agent]:visible th")).to_have_text(["c2-lgd"])


def test_it_works_by_keyboard(board):
    board.locator("#ranked-only").focus()
    board.keyboard.press("Space")
    assert "first-k" not in shown(task(board, "hiring"))
    task(board, "selling").locator("thead button").nth(1).focus()
    for key in ("Tab", "Enter", "Enter"):
        board.keyboard.press(key)
    assert shown(task(board, "selling"))[:2] == [MARKUP, "c2-lgd"]


@pytest.mark.parametrize("width", [375, 1200])
def test_no_number_is_cut_off_and_no_serious_accessibility_fault_is_found(board, width):
    board.set_viewport_size({"width": width, "height": 700})
    assert board.evaluate("document.documentElement.scrollWidth") <= width
    edges = board.locator("td.number:visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert len(edges) > 20 and max(edges) <= width
    assert not serious_faults(board)


def test_own_agents_stand_out_and_colours_are_kept(board, site):
    assert set(shown(board.locator("section.yours"))) == {"twin", MARKUP, FOREIGN}
    keys = board.locator("tr[data-agent=random] .key").evaluate_all("all => all.map(each => each.style.background)")
    assert len(keys) == 2 and len(set(keys)) == 1
    assert ">cautious-ls<" in (site / "charts" / "0-1-curves.svg").read_text()


def test_the_csv_and_the_json_agree(site):
    tasks = json.loads((site / "leaderboard.json").read_text())["tasks"]
    rows = pd.read_csv(site / "leaderboard.csv").query("task == 'selling' and metric == 'regret'").set_index("agent")
    for name, agent in tasks["selling"]["agents"].items():
        assert rows.loc[name, "mean"] == pytest.approx(agent["metrics"]["regret"]["mean"])
    assert rows.loc["c2-lgd", "rank"] == tasks["selling"]["agents"]["c2-lgd"]["rank"] == 3


@pytest.mark.slow
def test_the_latex_compiles_and_fits(site, tmp_path):
    ours = latex(read_boards([Path(__file__).parents[2] / "benchmarks" / "results"]))
    body = (site / "leaderboard.tex").read_text() + ours
    paper = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout and b"too large" not in done.stdout, done.stdout


def test_a_name_stays_text(board, site):
    assert MARKUP in task(board, "selling").inner_text()
    assert board.locator("img[onerror]").count() == 0
    for table in site.glob("*.md"):
        assert "onerror" in table.read_text() and "&#" not in table.read_text()
        assert not re.search(r"(?<!\\)<img", table.read_text())
