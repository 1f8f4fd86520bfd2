import numpy as np
import pytest
from scipy import stats

from fair_envs.bench.intervals import mean_interval, paired_interval
from fair_envs.leaderboard.aggregates import interquartile_mean, normalised_iqm, probability_of_improvement


def coverage(interval, truth, trials=300):
    rng = np.random.default_rng(0)
    return np.mean([found["low"] <= truth <= found["high"] for found in (interval(rng) for _ in range(trials))])


def scores(rng, runs, spread):
    return spread * rng.normal(size=(runs, 1)) + rng.normal(size=40) + 0.3 * rng.normal(size=(runs, 40))


@pytest.mark.parametrize(("runs", "spread"), [(1, 0), (3, 0), (3, 1), (10, 1)])
def test_intervals_cover_episodes_and_training_seeds(runs, spread):
    assert 0.92 <= coverage(lambda rng: mean_interval(scores(rng, runs, spread)), 0) < 0.999
    assert coverage(lambda rng: paired_interval(scores(rng, runs, spread) + 1, scores(rng, 1, 0)), 1) >= 0.92


def test_an_interval_that_ignores_training_seeds_is_caught():
    assert coverage(lambda rng: mean_interval(scores(rng, 3, 1).mean(axis=0, keepdims=True)), 0) < 0.7


def test_the_bootstrap_intervals_cover():
    def iqm(rng):
        return normalised_iqm(
            [rng.normal(mean, 0.2, (1, 40)) for mean in (0.1, 0.3, 0.5, 0.9)], rng.normal(1, 0.1, (4, 40))
        )

    def chance(rng):
        return probability_of_improvement(rng.normal(0, 1, (3, 1, 40)), rng.normal(1, 1, (3, 1, 40)))

    assert 0.88 <= coverage(iqm, 0.6, 100) < 1
    assert 0.88 <= coverage(chance, stats.norm.cdf(0.5**0.5), 100) < 1


def test_the_interquartile_mean_is_scipys_trimmed_mean():
    values = np.random.default_rng(0).random((4, 5))
    assert interquartile_mean(list(values)) == pytest.approx(stats.trim_mean(values.ravel(), 0.25))
