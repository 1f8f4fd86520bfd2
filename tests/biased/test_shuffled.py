import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial import KDTree

from fair_envs.biased import Instance

EPISODES = 6000


@pytest.fixture(scope="module")
def drawn():
    env = gym.make_vec("BiasedFeedbackBandit-v0", EPISODES, scenario="shuffled")
    observations, _ = env.reset(seed=0)
    return env.batch.features, env.batch.arms["worth"], env.batch.arms["mean_feedback"], observations


def test_every_instance_is_valid_and_misleads(drawn):
    arms, worth, feedback, observations = drawn
    ranked = np.sort(worth)
    gaps = ranked[:, -1] - ranked[:, -2]
    assert 0.1 <= gaps.min() < 0.11 and 0.39 < gaps.max() <= 0.4 and np.abs(worth).max() <= 1
    assert (feedback.max(axis=1) >= feedback[np.arange(EPISODES), worth.argmax(axis=1)] + 0.1).all()
    np.testing.assert_allclose(observations[:, -18:], arms.reshape(-1, 18), atol=1e-7)
    for row in range(50):
        *weights, bias = np.linalg.lstsq(arms[row], feedback[row])[0]
        assert Instance(arms[row, :, :2], arms[row, :, 2], weights, bias).worth == pytest.approx(worth[row])


def best_guess_rate(arms, best):
    """How often the best of several rules names the best arm from the features alone."""
    lengths, rows = np.linalg.norm(arms[..., :2], axis=2), np.arange(EPISODES)
    crowding = np.sort(np.linalg.norm(arms[:, :, None, :2] - arms[:, None, :, :2], axis=3))[..., 1]
    keys = [np.zeros_like(lengths), lengths, crowding, *arms.transpose(2, 0, 1)]
    guesses = [key.argsort(kind="stable")[:, place] for key in keys for place in range(6)]
    nearest = KDTree(arms[:, :3].reshape(EPISODES, -1)).query(arms[:, :3].reshape(EPISODES, -1), 2)[1][rows, 1]
    return max(np.mean(guess == best) for guess in [*guesses, best[nearest]])


def test_the_features_do_not_give_the_best_arm_away(drawn):
    arms, worth, *_ = drawn
    assert best_guess_rate(arms, worth.argmax(axis=1)) < 1 / 6 + 0.02


def test_the_guesses_catch_weights_drawn_apart_from_the_features(drawn):
    """With those, a longer arm is more often the best."""
    weights = np.random.default_rng(0).normal(size=(EPISODES, 2, 1))
    assert best_guess_rate(drawn[0], (drawn[0][..., :2] @ weights)[..., 0].argmax(axis=1)) > 1 / 6 + 0.02
