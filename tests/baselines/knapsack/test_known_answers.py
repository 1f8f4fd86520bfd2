import numpy as np
import pytest

from baselines.knapsack.free_adagrad import Optimiser, minimise
from fair_envs import evaluate


def test_free_adagrad_follows_the_known_path():
    optimiser = Optimiser(np.zeros((1, 2)), 0.1, lambda point: np.maximum(point, 0))
    point, path = np.zeros((1, 2)), []
    for _ in range(100):
        point = optimiser.update(np.sign(point - [10, -3]))
        path.append(point[0, 0])
    assert [path[0], path[1], path[99]] == pytest.approx([0.03985412, 0.06753893, 7.79998375], abs=1e-7)


@pytest.mark.parametrize("agent", ["primal-dual", "doubling", "free-adagrad", "empirical-lp"])
def test_a_learner_spends_far_less_over_the_limit_than_greedy(agent):
    learner, greedy = (evaluate("knapsack/court", each, 1).summary() for each in (agent, "greedy"))
    assert learner["violation"]["mean"] < greedy["violation"]["mean"] / 10
    assert learner["regret"]["mean"] < 150


@pytest.mark.slow
def test_regret_per_round_falls_on_the_mortgage_table():
    settings = {"criterion": "equal-opportunity", "enforce": True}
    short = evaluate("knapsack/mortgage", "primal-dual", 10, horizon=1000, **settings)
    long = evaluate("knapsack/mortgage", "primal-dual", 2, horizon=100_000, **settings)
    assert long.summary()["regret"]["mean"] / 100_000 < short.summary()["regret"]["mean"] / 1000 / 2


def test_free_adagrad_minimises_without_a_tuned_step():
    assert minimise(lambda point: np.sign(point - [10, -3]), [0, 0], 5000) == pytest.approx([10, -3], abs=0.1)
