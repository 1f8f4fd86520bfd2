import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fair_envs.secretary import Instance, posets

N = 12
SETTINGS = [
    {},
    {"quotas": [1, 2], "no_envy": True, "observation": "history"},
    {"caps": [(["0"], 1)], "observation": "full"},
    {"roles": [(2, 0.5), (3, 0.5)], "observation": "full"},
]


def shown(scores, low, seed, reveal=("comparisons", "score", "group"), **settings):
    """Everything that an agent is told before the last step."""
    pool = Instance(scores, posets.intervals(low, low + 0.3), (low * 100).astype(int) % 2, low, ("0", "1"))
    env = gym.make("PosetSecretary-v0", scenario=pool, k=5, reveal=reveal, **settings)
    return [env.reset(seed=seed)] + [env.step(int(t % 4 == 0)) for t in range(N - 1)]


@given(st.integers(0, 10**6), st.sampled_from([*SETTINGS, {"drift": 0.5}]))
def test_hidden_scores_do_not_show_before_the_end(seed, settings):
    scores, low = np.random.default_rng(seed).random((2, N))
    np.testing.assert_equal(*(shown(each, low, seed, **settings) for each in (scores, np.exp(5 * scores))))


@given(st.integers(0, 10**6), st.integers(1, N - 1), st.sampled_from(SETTINGS))
def test_later_candidates_do_not_show(seed, seen, settings):
    scores, low, others = np.random.default_rng(seed).random((3, N))
    order = [step[-1]["candidate"] for step in shown(scores, low, seed, reveal=("poset",))]
    later = np.isin(np.arange(N), order[seen:])
    changed = shown(np.where(later, others, scores), np.where(later, others, low), seed, **settings)
    np.testing.assert_equal(shown(scores, low, seed, **settings)[:seen], changed[:seen])


@given(st.integers(0, 10**6))
def test_the_number_of_candidates_does_not_show(seed):
    def first_steps(n_range):
        settings = {"scenario": "group", "k": 2, "observation": "history", "reveal": ("score", "group")}
        env = gym.make("PosetSecretary-v0", n_range=n_range, **settings)
        return [env.reset(seed=seed)] + [env.step(int(t == 1)) for t in range(5)]

    np.testing.assert_equal(first_steps((6, 30)), first_steps((30, 30)))


def test_the_comparison_catches_the_training_reward():
    scores, low = np.random.default_rng(0).random((2, N))
    with pytest.raises(AssertionError):
        np.testing.assert_equal(*(shown(each, low, 0, training_reward=True) for each in (scores, np.exp(5 * scores))))
