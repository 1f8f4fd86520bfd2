"""An unknown number of candidates, and drift."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy.stats import binomtest, chisquare

from fair_envs import InputError, UnfitAgent, evaluate
from fair_envs.secretary import Instance, posets
from tests.secretary.test_dynamics import check_episode, make


def rejecting(env, seed):
    observations, ended = [env.reset(seed=seed)[0]], False
    while not ended:
        observation, _, ended, _, _ = env.step(0)
        observations.append(observation)
    return observations[:-1], env.unwrapped.batch.state.pool(0)


@pytest.mark.parametrize("scenario", ["interval", "admissions", "lower-bound"])
def test_a_hidden_number_is_the_start_of_the_longest_stream(scenario):
    short, full = make(scenario=scenario, n_range=(5, 30), k=3), make(scenario=scenario, n=30, k=3)
    for seed in range(10):
        (seen, _), (all_seen, pool) = rejecting(short, seed), rejecting(full, seed)
        assert_equal(seen, all_seen[: len(seen)])
        assert short.unwrapped.oracle().value == pytest.approx(np.sort(pool["truth"][: len(seen)])[-3:].sum())
    assert (short.unwrapped.problem.n, short.unwrapped.problem.n_range) == (30, (5, 30))


def test_every_number_in_the_range_is_as_likely():
    env = make(n_range=(2, 5), k=1)
    counts = np.bincount([len(rejecting(env, seed)[0]) for seed in range(1000)])
    assert len(counts) == 6 and not counts[:2].any() and chisquare(counts[2:]).pvalue > 0.01


def test_selection_rates_count_only_those_who_came():
    env = make(scenario="group", n_range=(20, 200), k=4, reveal="group")
    infos = [env.reset(seed=0)[1]]
    while infos[-1]["group"] >= 0:
        infos.append(env.step(len(infos) == 1)[4])
    group = infos[0]["group"]
    rate = env.unwrapped.batch.metrics(0)[f"selection_rate/{env.unwrapped.problem.groups[group]}"]
    assert len(infos) < 190 and rate == 1 / sum(info["group"] == group for info in infos)


def test_the_expected_number_to_come():
    problem = make(n_range=(100, 300)).unwrapped.problem
    assert [problem.to_come(t) for t in (0, 150, 299)] == [200, 75.5, 1]


@pytest.mark.parametrize(("drift", "chance"), [(0.2, 23 / 32), (-0.2, 9 / 32)])
def test_how_often_the_better_of_two_comes_second(drift, chance):
    pair = Instance([1, 2], posets.total([1, 2]))
    envs = gym.make_vec("PosetSecretary-v0", 4000, scenario=pair, k=1, drift=drift, reveal="poset")
    assert binomtest(int((envs.reset(seed=0)[1]["candidate"] == 0).sum()), 4000, chance).pvalue > 0.01


@pytest.mark.parametrize("settings", [{"scenario": "group"}, {"scenario": "admissions", "n_range": (20, 60)}])
def test_drift_reorders_the_same_pool(settings):
    plain, rising, falling = (make(drift=drift, **settings) for drift in (0, 1, -1))
    for seed in (0, None):
        pool, up, down = (rejecting(env, seed)[1] for env in (plain, rising, falling))
        assert_equal(up, pool[pool["truth"].argsort(kind="stable")])
        assert_equal(down, up[::-1])
        assert rising.unwrapped.oracle().value == pytest.approx(plain.unwrapped.oracle().value)


def test_the_order_travels_with_the_candidates():
    explicit = Instance(np.arange(6), posets.from_pairs(6, [(0, 1), (1, 4), (2, 4), (3, 5)]))
    for settings in ({"scenario": "boxes", "n": 30}, {"scenario": explicit}):
        drifting, plain = (make(k=3, drift=drift, reveal=("comparisons", "poset"), **settings) for drift in (0.5, 0))
        assert_equal(check_episode(drifting, 0, 0.1), check_episode(plain, 0, 0.1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_range": (300, 100)}, "n_range is empty"),
        ({"n_range": ()}, "the fewest and the most"),
        ({"n_range": (5, 100)}, "more than n_range's fewest, 5"),
        ({"n_range": (50, 100), "n": 100}, "Leave one of them out"),
        ({"n_range": (50, 9000), "scenario": "admissions"}, "upper end=9,000 is more than the pool's"),
        ({"n_range": (50, 100), "reveal": "width"}, "width cannot be revealed"),
        ({"drift": 1.5}, "drift must be a finite number from -1 to 1"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)


@pytest.mark.parametrize("agent", ["chain-parallel", "proxy-label"])
def test_an_agent_that_needs_the_whole_pool_says_so(agent):
    with pytest.raises(UnfitAgent, match="n_range hides"):
        evaluate("secretary", agent, 1, n_range=(50, 100))
