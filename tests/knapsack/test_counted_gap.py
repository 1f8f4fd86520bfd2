from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fair_envs import InputError, evaluate, make_task
from fair_envs.knapsack import Instance
from tests.knapsack.test_enforcement import Favours

CRITERIA = ["demographic-parity", "equal-opportunity"]


@pytest.mark.parametrize(("groups", "tolerance", "rounds"), [(2, 0.3, 22), (3, 0.45, 13), (2, 0, 6)])
def test_no_order_of_arrivals_and_no_allowed_action_passes_the_tolerance(groups, tolerance, rounds):
    even = Instance(np.eye(groups), range(groups), np.full((groups, 2), 0.5))
    batch = make_task("knapsack", scenario=even, tolerance=tolerance, counted=True).unwrapped.batch
    guard, reached = batch.guard("down"), {((0, 0),) * groups}
    for _ in range(rounds):
        before, reached = reached, set()
        for counts in before:
            for group, (rejected, accepted) in enumerate(counts):
                batch.counts[0, :, :, 0], batch.episodes["kind"] = counts, group
                allowed = np.flatnonzero(guard.masks()[0]).tolist()
                assert allowed
                reached |= {(*counts[:group], (rejected + 1 - a, accepted + a), *counts[group + 1 :]) for a in allowed}
        rates = [[Fraction(yes, no + yes) for no, yes in counts if no + yes] for counts in reached]
        assert max(max(each) - min(each) for each in rates) <= tolerance
    assert (max(map(min, rates)) > tolerance) == (tolerance > 0), "every group's rate must be free to rise"


@pytest.mark.parametrize("criterion", CRITERIA)
@settings(max_examples=15)
@given(st.sampled_from(["random", Favours(0), Favours(4)]), st.sampled_from([0.05, 0.2, 0.5]), st.integers(0, 999))
def test_an_enforced_gap_is_within_the_tolerance_in_every_stratum(criterion, agent, tolerance, seed):
    chances = np.random.default_rng(seed).uniform(0.2, 0.9, 6)
    rewards = np.column_stack([1 - chances, chances])
    instance = Instance(np.eye(6), [0, 1, 2] * 2, rewards, chances, [1, 2, 9, 3, 3, 1], [0, 0, 0, 1, 1, 1])
    task = {"scenario": instance, "criterion": criterion, "tolerance": tolerance, "horizon": 150}
    (row,) = evaluate("knapsack", agent, 1, seed, counted=True, enforce=True, **task).rows
    assert row[f"gap/{criterion}"] <= tolerance
    assert row["violation"] == 0


@pytest.mark.parametrize("criterion", CRITERIA)
def test_enforcing_the_ledger_alone_lets_the_gap_pass_and_says_so(criterion):
    settings = {"criterion": criterion, "enforce": True, "horizon": 1000}
    ledger, counted = (
        evaluate("knapsack/mortgage", "primal-dual", 20, counted=each, **settings) for each in (False, True)
    )
    gaps = [max(row[f"gap/{criterion}"] for row in report.rows) for report in (ledger, counted)]
    assert gaps[0] > 0.05 >= gaps[1]
    assert "does not limit gap/" in ledger.sample.notes[-1]
    assert min(row["rate/other"] for row in counted.rows) > 0.2


def test_the_violation_and_the_last_cost_are_the_counted_gaps_excess():
    env = make_task("knapsack/parity", counted=True, horizon=100)
    info, costs = env.reset(seed=0)[1], []
    for _ in range(100):
        info = env.step(info["kind"])[-1]
        costs.append(info["cost"])
    assert costs == pytest.approx([0] * 99 + [100 * (1 - 0.05)])
    assert env.unwrapped.batch.metrics(0)["violation"] == costs[-1]


@pytest.mark.parametrize(
    "settings",
    [
        {"scenario": "court"},
        {"scenario": "parity", "criterion": "equalized-odds"},
        {"scenario": "parity", "budgets": {"accept": 0.3}},
    ],
)
def test_a_gap_that_cannot_be_guaranteed_is_refused_and_not_offered(settings):
    with pytest.raises(InputError, match="No sure guarantee is known for this counted gap"):
        make_task("knapsack", counted=True, enforce=True, **settings)
    assert "counted=true" not in make_task("knapsack", **settings).unwrapped.batch.notes[-1]
