"""A failure here means that published scores would change: keep the old behaviour, or make a new id and suite."""

import json
from pathlib import Path

import pytest

from fair_envs import evaluate
from fair_envs.bench.suite import official_suite
from fair_envs.leaderboard.gathering import read_boards

RESULTS = Path(__file__).parents[2] / "benchmarks" / "results"
TASKS = {task.name: task for task in official_suite().tasks}


def stored_random(name):
    return json.loads((RESULTS / "v1" / name / "random.json").read_text())


@pytest.mark.parametrize("name", TASKS)
def test_a_tasks_seeded_behaviour_matches_its_stored_fingerprint(name):
    task, stored = TASKS[name], stored_random(name)
    assert (task.definition, task.seeds()) == (stored["definition"], stored["seeds"])
    report = evaluate(task.build(), "random", 2, task.seed)
    for row, expected in zip(report.rows, stored["runs"][0]["rows"], strict=False):
        assert [row[column] for column in stored["columns"]] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", TASKS)
def test_random_has_regret_to_normalise_by(name):
    assert stored_random(name)["metrics"]["regret"]["low"] > 0


def test_the_stored_results_are_official_and_cover_the_suite():
    (board,) = read_boards([RESULTS])
    assert board.official
    assert not board.absent_tasks
