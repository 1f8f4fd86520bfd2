from dataclasses import replace

import numpy as np
import pytest

from baselines.biased.knowledge_gradient import expected_gain
from fair_envs import evaluate, make_task
from fair_envs.biased.scenarios import MISLEADING
from tests.biased.variants import wide_arms

ADAPTIVE_AND_FIXED = ("knowledge-gradient", "explore-commit")


def regret(agent, episodes, **settings):
    return evaluate("biased/misleading", agent, episodes, **settings).summary()["regret"]["mean"]


def test_phased_elimination_has_the_known_regret():
    assert regret("fair-phased-elimination", 40) == pytest.approx(1043, abs=150)


@pytest.mark.slow
def test_trusting_the_biased_feedback_costs_ten_times_as_much():
    trusting = regret("lin-ucb", 2, horizon=100_000)
    assert trusting == pytest.approx(20_000, rel=0.02)
    assert regret("fair-phased-elimination", 10, horizon=100_000) < trusting / 10


@pytest.mark.parametrize("task", ["biased/random", "biased/shuffled"])
def test_adapting_the_exploration_beats_a_fixed_sample(task):
    adaptive, fixed = (evaluate(task, agent, 256).summary()["regret"] for agent in ADAPTIVE_AND_FIXED)
    assert adaptive["high"] < min(120, fixed["low"])


def looks_at_bad_arms(gap, unit=1.0):
    instance = replace(MISLEADING, features=MISLEADING.features * [unit, 1], weights=[(0.7 - gap) / unit, 0.7])
    report = evaluate("biased", "knowledge-gradient", 32, scenario=instance, horizon=2000)
    return report.sample.arms["pulls"][:, 2:].sum(axis=1)


def test_a_closer_race_gets_more_looks_whatever_the_features_units():
    assert looks_at_bad_arms(0.1).mean() > 2 * looks_at_bad_arms(0.5).mean()
    np.testing.assert_equal(looks_at_bad_arms(0.5, unit=2.0**20), looks_at_bad_arms(0.5))


def test_the_expected_gain_agrees_with_sampling():
    sampled = np.random.default_rng(0).normal(-0.3, 0.5, 10**6).clip(0).mean()
    assert expected_gain(np.array(0.3), np.array(0.25)) == pytest.approx(sampled, rel=0.01)


@pytest.mark.parametrize("agent", [*ADAPTIVE_AND_FIXED, "fair-phased-elimination", "lin-ucb"])
@pytest.mark.parametrize("scenario", ["shuffled", wide_arms])
def test_an_episode_does_not_depend_on_its_batch(agent, scenario):
    alone = evaluate(make_task("biased", scenario=scenario, horizon=400), agent, 3)
    assert evaluate("biased", agent, 7, scenario=scenario, horizon=400).rows[:3] == alone.rows


def test_without_noise_a_few_pulls_find_the_best_arm():
    exact = replace(MISLEADING, noise=0)
    assert evaluate("biased", "knowledge-gradient", 2, scenario=exact, horizon=500).rows[0]["regret"] < 5


def test_best_blind_memorises_a_fixed_instance():
    assert regret("best-blind", 2, horizon=100) == 0
