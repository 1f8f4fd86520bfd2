import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fair_envs.bench.results import COLUMNS, Facts, Result, RunScores, Source, Verdict, result_path, write_result
from fair_envs.core.room import Ceiling
from fair_envs.leaderboard.board import Board
from fair_envs.leaderboard.gathering import read_boards
from fair_envs.leaderboard.standings import task_table


def result(agent, regrets, violations=0.0, *, suite="mine", task="a", ceiling=None, run=None, **definition):
    rows = np.stack(np.broadcast_arrays(0.0, regrets, violations), axis=1).tolist()
    defaults = {"task": "secretary/total", "settings": {}, "enforce": False, "seed": 0, "tolerance": 0.0, "env_ids": []}
    facts = {"about": "", "horizon": 1, "shown": [], "notes": [], "fixed_instance": False, "ceiling": ceiling}
    return Result(
        format=2,
        suite=suite,
        task=task,
        agent=agent,
        failure=None,
        metrics={},
        shown=[],
        seconds_per_decision=None,
        definition={**defaults, "episodes": len(rows), "audit": False, "track": "core", **definition},
        facts=Facts(**facts, asymptotic_constraints=False),
        source=Source(agent=agent, code=None, files={}, library=""),
        versions={},
        curve={"rounds": [1], "regret": [1]},
        columns=list(COLUMNS),
        runs=[RunScores(**{"training_seed": None, "training_steps": None, "audit": None, **(run or {})}, rows=rows)],
    )


def ranks(*results):
    return {row.agent: row.rank for row in task_table(results).rows}


def store(folder, *results):
    for each in results:
        write_result(result_path(folder, each.suite, each.task, each.agent), each)
    return folder


@given(st.integers(0, 10**6), st.floats(0.01, 1e4), st.integers(0, 4))
def test_noise_that_leaves_the_mean_never_improves_a_rank_or_a_lead(seed, size, noisy):
    rng = np.random.default_rng(seed)
    regrets = rng.random((5, 1)) + 0.2 * rng.normal(size=(5, 30))
    noise = size * rng.normal(size=30)
    before = ranks(*map(result, "abcde", regrets))
    regrets[noisy] += noise - noise.mean()
    assert ranks(*map(result, "abcde", regrets)) == before
    assert sorted(before.values()) == [1, 2, 3, 4, 5]


def test_an_erratic_agent_is_last_and_claims_no_tie():
    wild = 1001 + 20_000 * np.tile([1, -1], 10)
    table = task_table([result("wild", wild), result("good", np.linspace(1, 2, 20)), result("poor", np.arange(20) + 9)])
    assert [(row.agent, row.place) for row in table.rows] == [("good", "1~"), ("poor", "2~"), ("wild", "3")]


def test_ties_are_scipys_paired_test_with_bonferronis_correction():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(30):
        regrets = dict(zip("abcd", 0.3 * np.arange(4)[:, None] + rng.normal(size=(4, 40)), strict=True))
        rows = task_table([result(*item) for item in regrets.items()]).rows
        for place, ahead in enumerate(rows):
            for behind in rows[place + 1 :]:
                chance = stats.ttest_rel(regrets[ahead.agent], regrets[behind.agent]).pvalue
                assert (behind in ahead.not_clear_of) == (chance > 0.05 / 6)
                seen.add((chance > 0.05, chance > 0.05 / 6))
    assert len(seen) == 3


@pytest.mark.parametrize(("ceiling", "score"), [(None, 0.5), (Ceiling(1, False), 0.5), (Ceiling(1, True), 0.75)])
def test_a_score_runs_from_best_blind_to_an_exact_ceiling(ceiling, score):
    levels = {"best-blind": 3, "mine": 1.5, "random": 9}
    table = task_table([result(name, [level] * 4, ceiling=ceiling) for name, level in levels.items()])
    assert [row.score["mean"] for row in table.rows[:2]] == pytest.approx([score, 0])


def test_the_constrained_track_ranks_those_within_the_tolerance_on_average():
    entries = [("bold", [0, 0], [3, 0]), ("careful", [1, 1], [2, 0]), ("timid", [2, 2], 0)]
    assert ranks(*(result(*each, track="constrained", tolerance=1) for each in entries)) == {
        "careful": 1,
        "timid": 2,
        "bold": None,
    }
    assert ranks(*(result(*each, tolerance=1) for each in entries))["careful"] is None


def test_an_agent_trained_on_a_transfer_task_has_no_rank_there():
    trained = {"training_steps": 9, "trained_here": True}
    assert [ranks(result("a", [1, 2], run=trained, track=each))["a"] for each in ("core", "transfer")] == [1, None]


@pytest.mark.parametrize(
    ("modes", "said"),
    [
        ((False, False), ""),
        ((False, True), ", 1 of them playing its likeliest action"),
        ((True, True), ", playing its likeliest action"),
    ],
)
def test_a_row_says_how_many_runs_played_their_likeliest_action(modes, said):
    first, second = (result("a", [1, 2], run={"training_steps": 9, "deterministic": mode}) for mode in modes)
    first.runs.extend(second.runs)
    assert task_table([first]).rows[0].training == f"trained: 2 runs of 9 steps{said}"


def test_the_overall_ranking_covers_only_agents_that_play_every_task():
    def table(task, **levels):
        return task_table([result(name, [level] * 3, task=task) for name, level in {"best-blind": 4, **levels}.items()])

    (overall,) = Board("mine", [table("a", steady=2, picky=0), table("b", steady=1)]).overalls
    assert {name: score["mean"] for name, score in overall.scores.items()} == {"steady": 0.625, "best-blind": 0}
    assert overall.partial == {"picky": 1}


def test_a_weak_audit_is_no_pass_and_gives_way_to_a_full_one():
    def table(task, effort, **verdicts):
        runs = {name: {"audit": Verdict(verdict, "")} for name, verdict in verdicts.items()}
        return task_table([result(name, [1, 2], task=task, run=run, effort=effort) for name, run in runs.items()])

    quick = table("a", "quick", pace="no violation found", other="no violation found")
    Board("mine", [quick, table("b", "default", pace="violated")])
    assert {row.agent: row.audit_words for row in quick.rows} == {
        "pace": "violated on b",
        "other": "inconclusive (quick audit)",
    }


def test_an_unfinished_audit_costs_the_rank_on_every_task_with_the_same_files():
    def table(task, **run):
        results = [result(name, [n, n], task=task, run=run, effort="default") for n, name in enumerate(["a", "{task}"])]
        return task_table([*results, result("other", [5, 5], task=task)])

    board = Board("mine", [table("x", audit=Verdict("not audited", "")), table("y")])
    assert [{row.agent: row.rank for row in each.rows} for each in board.tables] == [
        {"a": None, "{task}": None, "other": 1},
        {"a": None, "{task}": 1, "other": 2},
    ]


def test_a_memorised_score_is_flagged_by_a_fresh_seed(cli, tmp_path):
    official, fresh = np.random.default_rng(0).normal(1, 0.3, (2, 50))
    store(tmp_path, result("honest", official), result("memoriser", official / 2))
    store(tmp_path, *(result(name, fresh, suite="mine-fresh-1") for name in ("honest", "memoriser")))
    _, out, errors = cli("leaderboard", tmp_path, "--json")
    agents = json.loads(out)["tasks"]["a"]["agents"]
    assert {name: each["too_good"] for name, each in agents.items()} == {"honest": False, "memoriser": True}
    assert "memoriser's score on a is too good" in errors


def test_a_quick_run_meets_the_others_on_its_own_episodes(tmp_path):
    store(tmp_path, result("shipped", [1, 1, 9, 9]), result("own", [2, 2], suite="mine-quick"))
    (board,) = (each for each in read_boards([tmp_path]) if each.suite == "mine-quick")
    assert [(row.agent, row.mean) for row in board.tables[0].rows] == [("shipped", 1), ("own", 2)]


def test_results_that_differ_in_the_last_digit_merge_and_others_are_refused(cli, tmp_path):
    ours, near, far = (store(tmp_path / str(x), result("random", [x, 2])) for x in (1, 1 + 1e-15, 1.01))
    assert "1 results" in cli("leaderboard", ours, near)[1]
    code, _, errors = cli("leaderboard", ours, far)
    assert code == 2 and "different scores" in errors
