import gymnasium as gym
import numpy as np
import pytest

from fair_envs import evaluate
from fair_envs.individual.affine_rules import AffineRules


def test_the_controller_shows_the_fit_and_never_breaks_the_floor():
    env = gym.make_vec("IndividualFairness-v0", 8, horizon=2000)
    observations, infos = env.reset(seed=0)
    controller, rng = AffineRules(env.problems), np.random.default_rng(0)
    loans = []
    for clock in range(600):
        if clock % 100 == 0:
            controller.steer(rng.uniform(-1, 1, (8, 3)))
        context = observations[0, :2]
        observations, rewards, *_, infos = env.step(controller.choose(observations, infos))
        assert not infos["cost"].any()
        loans += [[1, *context, rewards[0]]] if rewards[0] else []
    features, outcomes = np.array(loans)[:, :3], np.array(loans)[:, 3]
    fit = np.linalg.solve(features.T @ features + np.eye(3), features.T @ outcomes)
    assert controller.summary(observations)[0, :3] == pytest.approx(3 * fit, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["individual/lending", "individual/merit"])
def test_the_default_recipe_halves_the_regret_of_random(task):
    from fair_envs.training import Trainer

    trainer = Trainer(task)
    trained, chance = (evaluate(trainer.task, agent, 32).summary() for agent in (trainer.train(), "random"))
    assert trained["regret"]["high"] < chance["regret"]["low"] / 2 and trained["violation"]["mean"] == 0
