"""The kernels against the definitions, computed slowly from the poset's matrix."""

import copy
import math
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy.stats import chisquare

import fair_envs
from fair_envs.secretary import Instance, posets
from fair_envs.secretary.problem import Counts
from fair_envs.secretary.scenarios import SCENARIOS
from fair_envs.wrappers import EnforceConstraints, RecordRegret
from tests.secretary.strategies import small_posets


def make(**settings):
    return gym.make("PosetSecretary-v0", **settings)


def check_episode(env, seed, chance):
    """Plays at random, checking each observation, comparison row and envy cost."""
    observation, info = env.reset(seed=seed)
    problem, order, rng = env.unwrapped.problem, info["poset"], np.random.default_rng(seed)
    n, k, earlier, rejected, ended = problem.n, problem.k, [], [], False
    while not ended:
        current, t = info["candidate"], len(earlier)
        left, share = k - (t - len(rejected)), 1 / max(t, 1)
        u, d = order[current, earlier].sum(), order[earlier, current].sum()
        envious, outranked = order[current, rejected].sum(), order[rejected, current].sum()
        pace = min(1, left / (n - t))
        gap = np.clip(math.log(pace * (u + d + 2) / (u + 1)) / 3, -1, 1)
        expected = [t / n, left / k, k / n, pace, u * share, d * share, u == 0, math.log(1 + u, max(n, 2)), gap]
        assert_allclose(observation, [*expected, envious * share, outranked * share], atol=1e-6)
        assert Counts.read(observation, problem) == Counts(t, left, u, d, envious, outranked)
        signs = order[earlier, current].astype(int) - order[current, earlier]
        assert np.array_equal(info["comparisons"], np.pad(signs, (0, n - t)))
        accept = rng.random() < chance
        observation, _, ended, _, info = env.step(accept)
        assert info["cost"] == (problem.no_envy and accept and envious > 0)
        earlier.append(current)
        rejected += [current] * (not accept)
    assert len(set(earlier)) == len(earlier) and (len(earlier) == n or len(earlier) - len(rejected) == k)
    return order


@given(small_posets(8), st.integers(1, 8), st.integers(0, 99))
def test_observations_follow_the_definitions_on_any_poset(poset, k, seed):
    pool = Instance(np.ones(len(poset)), poset)
    env = make(scenario=pool, k=min(k, len(poset)), no_envy=True, reveal=("comparisons", "poset"))
    assert_equal(check_episode(env, seed, 0.4), poset.matrix)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("n", [201, 600, 601], ids=["table", "longest table", "trees"])
def test_observations_follow_the_definitions_in_every_scenario(scenario, n):
    env = make(scenario=scenario, n=n, k=25, reveal=("comparisons", "poset"))
    env.reset(seed=0)
    env.step(1)
    check_episode(env, 1, 20 / n)


@pytest.mark.parametrize(
    "scores", [[0, 1e-12, 2e-12, 1, 1 + 1e-15], [-1e308, 0, 5e-324, 1e308], [3, 3, 3], [0, 5e-324]]
)
def test_scores_too_close_or_far_to_round_still_compare_exactly(scores):
    with np.errstate(over="ignore"):
        order = posets.total(scores)
    pool = Instance(np.ones(len(scores)), order, observed=scores)
    for seed in range(5):
        check_episode(make(scenario=pool, k=2, reveal=("comparisons", "poset")), seed, 0.2)


@given(small_posets(7), st.data())
def test_the_optimum_is_the_best_of_every_allowed_way_to_play(poset, data):
    n = len(poset)
    scores = np.array(data.draw(st.lists(st.integers(0, 5), min_size=n, max_size=n)), dtype=float)
    groups = np.arange(n) % 2
    k, no_envy = data.draw(st.integers(1, n)), data.draw(st.booleans())
    quotas = data.draw(st.sampled_from([None, [1, 1], [0, 2], [2, 1]]))
    pool = Instance(scores, poset, groups, group_names=["0", "1"])
    env = RecordRegret(make(scenario=pool, k=k, quotas=quotas, no_envy=no_envy, reveal=("poset",)))

    def play(chosen):
        _, info = env.reset(seed=3)
        while "regret" not in info:
            _, reward, _, _, info = env.step(info["candidate"] in chosen)
        return reward, info

    slates = [slate for size in range(k + 1) for slate in combinations(range(n), size)]
    best = max(scores[list(slate)].sum() for slate in slates if play(slate)[1]["violation"] == 0)
    optimum = env.unwrapped.oracle()
    assert optimum.value == best == scores[optimum.solution].sum()
    reward, info = play(optimum.solution)
    assert (reward, info["regret"], info["violation"]) == (1, 0, 0)


def test_each_breach_costs_one_and_a_breaker_can_beat_the_optimum():
    pool = Instance([5, 5, 5, 1], posets.total([0, 0, 0, 0]), ["a", "a", "a", "b"])
    env = RecordRegret(make(scenario=pool, k=3, quotas={"a": 1}))
    _, info = env.reset(seed=0)
    costs = []
    while "regret" not in info:
        *_, info = env.step(info["group"] == 0)
        costs.append(info["costs"])
    assert_equal(np.sum(costs, axis=0), [2, 0])
    assert (info["violation"], info["regret"]) == (2, 1 - 15 / 6)
    assert env.metrics["selection_rate/a"] == 1 and env.metrics["selection_rate/b"] == 0


def test_enforcement_overrides_exactly_what_would_cost():
    settings = {"scenario": "admissions", "quotas": [2, 3], "no_envy": True}
    env, rng, overrides = EnforceConstraints(make(**settings)), np.random.default_rng(0), 0
    env.reset(seed=0)
    for _ in range(150):
        action, twin = rng.random() < 0.3, copy.deepcopy(env.unwrapped)
        info = env.step(action)[4]
        assert info["cost"] == 0 and info["overridden"] == (twin.step(action)[4]["cost"] > 0)
        overrides += info["overridden"]
    assert overrides > 10


def test_the_training_reward_pays_the_same_total_pick_by_pick():
    paid = []
    for training_reward in (False, True):
        env = make(k=3, training_reward=training_reward)
        env.reset(seed=0)
        paid.append([env.step(action)[1] for action in (1, 0, 1, 1)])
    assert paid[0][:3] == [0, 0, 0] and np.count_nonzero(paid[1]) == 3
    assert sum(paid[1]) == pytest.approx(paid[0][3])


def test_arrival_orders_are_uniform():
    envs = gym.make_vec(
        "PosetSecretary-v0", 3000, scenario=Instance([1, 2, 3], posets.total([1, 2, 3])), k=1, reveal="poset"
    )
    first = envs.reset(seed=0)[1]["candidate"]
    second = envs.step(np.zeros(3000, dtype=int))[4]["candidate"]
    counts = np.unique(3 * first + second, return_counts=True)[1]
    assert len(counts) == 6 and chisquare(counts).pvalue > 0.01


def test_score_ranks_count_the_strictly_better():
    observed = np.array([3, 1, 3, 2, 5, 1])
    env = make(
        scenario=Instance(np.ones(6), posets.from_pairs(6, []), observed=observed), k=1, reveal=("score", "poset")
    )
    _, info = env.reset(seed=2)
    seen = []
    while info["candidate"] >= 0:
        seen.append(observed[info["candidate"]])
        assert info["score"] == 1 + sum(score > seen[-1] for score in seen)
        info = env.step(0)[4]
    assert len(seen) == 6


def test_an_absent_group_has_no_rate():
    pool = Instance([1, 2], posets.total([1, 2]), ["a", "a"], group_names=["a", "b"])
    summary = fair_envs.evaluate("secretary", "first-k", 3, scenario=pool, k=1).summary()
    assert summary["selection_rate/a"]["mean"] == 0.5
    assert summary["selection_rate/b"] == {"mean": None, "low": None, "high": None}


@pytest.mark.slow
@pytest.mark.parametrize("n", [2**15 - 1, 40_000])
def test_the_last_of_a_long_rising_stream_is_above_all_the_rest(n):
    env = make(scenario="total", n=n, drift=1, reveal=())
    env.reset(seed=0)
    for t in range(n - 1):
        observation = env.step(t == 0)[0]
    assert Counts.read(observation, env.unwrapped.problem) == Counts(n - 1, 9, 0, n - 1, 0, n - 2)
