import pytest

from baselines.lagrangian import shipped
from fair_envs import UnfitAgent, evaluate


def mean(report, key):
    return report.summary()[key]["mean"]


@pytest.mark.parametrize(
    ("task", "careless", "episodes"),
    [
        ("secretary/quotas", "pretrained,task=secretary/interval", 100),
        ("pricing/linear", "random", 20),
        pytest.param("knapsack/random", "greedy", 20, marks=pytest.mark.slow),
    ],
)
def test_it_has_learned_both_the_task_and_the_constraint(task, careless, episodes):
    ours, theirs = (evaluate(task, agent, episodes, enforce=False) for agent in ("lagrangian-ppo", careless))
    assert mean(ours, "violation") < mean(theirs, "violation") / 5
    assert mean(ours, "regret") < mean(evaluate(task, "random", episodes, enforce=True), "regret") / 3


def test_nothing_keeps_the_constraints_for_it_unless_the_task_enforces_them():
    free, enforced = (evaluate("pricing/linear", "lagrangian-ppo", 200, slacks=0, enforce=on) for on in (False, True))
    assert free.violations > 0 == enforced.violations


def test_each_run_has_its_own_seed_and_command():
    for runs in shipped().values():
        assert [run.record.seed for run in runs] == [1, 2, 3]
        assert all("--no-enforce" in run.record.commands[0] and not run.record.enforce for run in runs)
    assert shipped()["secretary/group"][0].trained_on[0].settings["quotas"] == [7, 3]


@pytest.mark.parametrize("task", ["secretary/group", "secretary/total", "pricing/one-segment", "knapsack/parity"])
def test_it_declines_other_tasks(task):
    with pytest.raises(UnfitAgent, match="shipped for"):
        evaluate(task, "lagrangian-ppo", 1)
