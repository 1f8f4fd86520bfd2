import threading

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Hold, InputError, make_task
from fair_envs.wrappers import EnforceConstraints, RecordRegret, vector

QUOTAS = {"scenario": "group", "n": 40, "k": 10, "quotas": [1, 1]}


class Twice:
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Repeat(Twice, gym.Wrapper):
    pass


class RepeatAll(Twice, gym.vector.VectorWrapper):
    pass


class Delay(gym.Wrapper):
    waiting = 1

    def step(self, action):
        action, self.waiting = self.waiting, action
        return self.env.step(action)


class HeadStart(gym.Wrapper):
    def reset(self, **arguments):
        self.env.reset(**arguments)
        observation, *_, info = self.env.step(1)
        return observation, info


class Count(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


@pytest.mark.parametrize(
    "wrapper",
    [
        Repeat,
        Delay,
        HeadStart,
        gym.wrappers.MaxAndSkipObservation,
        lambda env: gym.wrappers.StickyAction(env, 0.5),
    ],
)
def test_it_is_not_built_outside_a_wrapper_that_changes_actions(wrapper):
    inner = wrapper(gym.make("PosetSecretary-v0", **QUOTAS))
    with pytest.raises(InputError, match=f"must go inside {type(inner).__name__}"):
        EnforceConstraints(RecordRegret(inner))


def test_the_vector_form_is_not_either():
    with pytest.raises(InputError, match="must go inside RepeatAll"):
        vector.EnforceConstraints(RepeatAll(gym.make_vec("PosetSecretary-v0", 3, **QUOTAS)))


def test_inside_a_repeat_it_keeps_its_word():
    env = RecordRegret(gym.wrappers.MaxAndSkipObservation(EnforceConstraints(gym.make("PosetSecretary-v0", **QUOTAS))))
    env.reset(seed=0)
    while not env.step(1)[2]:
        pass
    assert env.metrics["violation"] == 0


def test_a_wrapper_that_cannot_be_tried_beforehand_is_caught_at_its_first_change():
    inner = Repeat(gym.make("PosetSecretary-v0", **QUOTAS))
    inner.lock = threading.Lock()
    env = EnforceConstraints(inner)
    env.reset(seed=0)
    with pytest.raises(InputError, match="must go inside Repeat"):
        env.step(0)


@pytest.mark.parametrize(
    ("task", "settings", "action"),
    [
        ("secretary", QUOTAS, 1),
        ("pricing", {"horizon": 40}, np.array([0.5, 0.0, 0.2])),
        ("pricing", {"horizon": 40}, Hold(np.array([0.5, 0.0, 0.2]), 7)),
        ("pricing", {"horizon": 400, "interface": "epochs"}, np.ones(3)),
    ],
)
def test_a_wrapper_that_leaves_actions_alone_may_go_inside_and_is_not_disturbed(task, settings, action):
    counter = Count(make_task(task, **settings))
    env, steps = RecordRegret(EnforceConstraints(gym.wrappers.FrameStackObservation(counter, 2))), 1
    env.reset(seed=0)
    while not env.step(action)[2]:
        steps += 1
    assert (counter.steps, env.metrics["violation"]) == (steps, 0)


def test_editing_a_mask_or_stepping_the_inner_env_lets_nothing_through():
    env = EnforceConstraints(gym.make("PosetSecretary-v0", **{**QUOTAS, "quotas": [1, 0]}))
    for seed in range(10):
        _, info = env.reset(seed=seed)
        if info["action_mask"][1]:
            env.unwrapped.step(1)
        for _ in range(5):
            env.action_masks()[:] = True
            _, _, terminated, _, info = env.step(1)
            assert info["cost"] == 0
            info["action_mask"][:] = 1
            if terminated:
                break
