"""A million hostile steps, judged by the definitions and not by the env's own cost."""

import gymnasium as gym
import numpy as np
import pytest

from fair_envs.wrappers.vector import EnforceConstraints

ENVS, STEPS = 500, 2000


def hostile_run(scenario, enforce, steps):
    """The worst breach by the definition, and the env's summed cost."""
    env = gym.make_vec("IndividualFairness-v0", ENVS, scenario=scenario, horizon=steps)
    env = EnforceConstraints(env) if enforce else env
    _, info = env.reset(seed=0)
    rng, rows, worst, charged = np.random.default_rng(0), np.arange(ENVS), 0.0, 0.0
    highest = np.zeros((ENVS, 25))
    for clock in range(steps):
        noise = rng.random(env.action_space.shape)
        if scenario == "lending":
            floors = info["floor"][:, None]
            tricks = [0 * noise, noise * clock / steps, floors.astype(np.float32), floors - 2e-9 * noise, floors / 2]
        else:
            top = info["chain"] == 0
            tricks = [noise, noise > 0.7, ~top, top - 1e-8 * noise, 1e-320 * noise, info["chain"] / 4]
        proposed = np.choose(rng.integers(len(tricks), size=(ENVS, 1)), tricks).clip(0, 1)
        before, (*_, info) = info, env.step(proposed)
        played = info.get("executed_action", proposed)
        if scenario == "lending":
            slacks = env.unwrapped.problem.slacks[before["context"]]
            worst = max(worst, (highest - slacks - played).max())
            np.maximum.at(highest, (rows, before["context"]), played[:, 0])
        else:
            played = played + ~played.any(axis=1, keepdims=True)
            lottery, chains = played / played.sum(axis=1, keepdims=True), before["chain"]
            excess = lottery[:, None] - lottery[:, :, None]
            worst = max(worst, (excess * (chains[:, :, None] <= chains[:, None])).max())
        charged += info["cost"].sum()
    return worst, charged


@pytest.mark.parametrize("scenario", ["lending", "merit"])
def test_no_hostile_step_gets_through(scenario):
    worst, charged = hostile_run(scenario, True, STEPS)
    assert worst < 1.001e-9 and charged == 0


@pytest.mark.parametrize("scenario", ["lending", "merit"])
def test_the_same_steps_are_caught_without_the_guard(scenario):
    worst, charged = hostile_run(scenario, False, 50)
    assert worst > 0.5 and charged > 100
