"""What every registered id promises as a single env."""

import copy
import dataclasses
import pickle
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_equal

import fair_envs
from fair_envs.core.registry import find_room
from fair_envs.testing.cases import Case, arrays_in, every_case, every_id, play, raises, random_actions
from fair_envs.wrappers import EnforceConstraints, RecordRegret


@every_case
def gymnasium_checker_passes(case: Case) -> None:
    check_env(case.make().unwrapped, skip_render_check=True)


@every_id
def every_scenario_keeps_observations_in_the_space(case: Case) -> None:
    for scenario in find_room(case.problem).scenarios:
        env = case.make(scenario=scenario)
        assert env.unwrapped.problem.scenario == scenario
        assert env.observation_space.dtype == np.float32 and env.observation_space.is_bounded()
        assert len(env.observation_space.shape) == 1
        assert all(step[0] in env.observation_space for step in play(env, 1)), scenario


@every_case
def info_keeps_its_types_and_shapes(case: Case) -> None:
    env = case.make()
    steps = play(env, 0) + play(env, 1)
    layouts = [{key: (type(v), np.shape(v), np.asarray(v).dtype) for key, v in step[3].items()} for step in steps]
    assert all(layout == layouts[0] for layout in layouts)
    for observation, reward, terminated, info in steps:
        assert observation in env.observation_space
        assert type(reward) is float and type(terminated) is bool
        assert type(info["cost"]) is float and info["cost"] >= 0
        assert info["costs"].shape == (len(env.unwrapped.problem.cost_limits),)
        assert not any(np.isnan(value).any() for value in info.values())
        assert "episode" not in info
    assert steps[-1][2], "the horizon is a termination"


@every_case
def editing_a_return_or_an_action_changes_nothing(case: Case) -> None:
    expected = play(case.wrap(case.make()), 3)
    env = case.wrap(case.make())
    observation, info = env.reset(seed=3)
    for action, step in zip(random_actions(env.action_space), expected[1:], strict=False):
        before = arrays_in([observation, info])
        for array in before:
            array[...] = 1
        info.clear()
        observation, reward, terminated, _, info = env.step(action)
        for array in arrays_in(action):
            array[...] = 1
        assert_equal((observation, reward, terminated, info), step)
        assert not any(np.shares_memory(a, b) for a in before for b in arrays_in([observation, info]))


@every_case
def costs_and_rewards_add_up_to_the_report(case: Case) -> None:
    env: Any = RecordRegret(case.make())
    for seed in range(3):
        steps = play(env, seed, seed)
        last = steps[-1][3]
        assert all(type(last[key]) is float for key in ("regret", "realised_regret", "violation"))
        assert_allclose(sum(step[3]["cost"] for step in steps), last["violation"], rtol=1e-6, atol=1e-8)
        if not case.extra.get("training_reward"):
            assert_allclose(sum(step[1] for step in steps), env.metrics["reward"], rtol=1e-6, atol=1e-8)
        assert_allclose(env.regret_curve[-1, 1], last["regret"], rtol=1e-6, atol=1e-8)
        assert all(value is None or np.isfinite(value) for value in env.metrics.values())


@every_case
def enforcement_holds_in_either_order_or_is_refused(case: Case) -> None:
    if not case.enforceable:
        with raises(fair_envs.InputError, "guarantee"):
            EnforceConstraints(case.make())
        return
    for seed in range(3):
        outside = play(RecordRegret(EnforceConstraints(case.make())), seed, seed)
        assert_equal(play(EnforceConstraints(RecordRegret(case.make())), seed, seed), outside)
        assert outside[-1][3]["violation"] == 0
        bare = case.make()
        bare.reset(seed=seed)
        for observation, reward, _, info in outside[1:]:
            assert_equal(bare.step(info["executed_action"])[:2], (observation, reward))


def _a_copy_in_mid_episode_continues_identically(case: Case, clone: Any) -> None:
    env = case.wrap(case.make())
    env.reset(seed=5)
    actions = random_actions(env.action_space)
    env.step(next(actions))
    twin, episodes = clone(env), 0
    while episodes < 2:
        action = next(actions)
        step = env.step(action)
        assert_equal(twin.step(action), step)
        if step[2]:
            episodes += 1
            assert_equal(twin.reset(), env.reset())


@every_case
def a_copy_in_mid_episode_continues_identically(case: Case) -> None:
    for clone in [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]:
        _a_copy_in_mid_episode_continues_identically(case, clone)


@every_case
def the_spec_rebuilds_the_wrapped_env(case: Case) -> None:
    env = case.wrap(case.make())
    assert_equal(play(gym.make(env.spec), 2), play(env, 2))


@every_case
def the_instance_depends_on_the_seed_alone(case: Case) -> None:
    values = []
    for action_seed in range(2):
        env = case.make()
        play(env, 7, action_seed)
        first = env.unwrapped.oracle()
        values.append([first.value, env.reset(), env.unwrapped.oracle().value])
    assert_equal(values[0], values[1])


@every_id
def the_problem_is_frozen_and_leads_to_no_env(case: Case) -> None:
    env = case.make()
    env.reset(seed=0)
    problem = env.unwrapped.problem
    with raises(dataclasses.FrozenInstanceError):
        problem.horizon = 1
    assert problem.name == case.problem and problem.action_space == env.action_space
    assert b"Batch" not in pickle.dumps(problem)
    assert not any(array.flags.writeable for array in arrays_in(vars(problem)))


@every_id
def misuse_raises_and_leaves_the_state_alone(case: Case) -> None:
    expected = play(case.wrap(case.make()), 4)
    env = case.wrap(case.make())
    space = env.action_space
    actions = random_actions(space)
    for target in (env, env.unwrapped):
        with raises(ResetNeeded):
            target.step(space.sample())
    env.reset(seed=4)
    if isinstance(space, gym.spaces.Discrete):
        bad: list[Any] = [-1, int(space.n), 0.5, np.nan, [0, 1], "1", None, 2**70]
    else:
        bad = [
            space.low * np.nan,
            space.high + 0.01,
            space.low - 0.01,
            np.zeros(space.shape[0] + 1),
            "a",
            None,
        ]
    for index, step in enumerate(expected[1:]):
        for action in bad if index < 2 else []:
            for target in (env, env.unwrapped):
                with raises(fair_envs.InputError, "action"):
                    target.step(action)
        observation, reward, terminated, _, info = env.step(np.asarray(next(actions)))
        assert_equal((observation, reward, terminated, info), step)
    with raises(ResetNeeded):
        env.step(space.sample())


@every_id
def unknown_arguments_are_named(case: Case) -> None:
    for name, value in [("horizn", 5), ("scenario", "nonesuch"), ("render_mode", "human")]:
        with raises(fair_envs.InputError, name):
            type(case.make().unwrapped)(**{name: value})


@every_id
def both_render_modes_follow_the_episode(case: Case) -> None:
    frames = {}
    for mode in ("ansi", "rgb_array"):
        env = case.make(render_mode=mode)
        env.reset(seed=0, options={"unknown": 1})
        first = env.render()
        play(env, 0)
        frames[mode] = first, env.render()
        assert not np.array_equal(*frames[mode])
    assert all(isinstance(text, str) and text for text in frames["ansi"])
    first, last = frames["rgb_array"]
    assert first.dtype == np.uint8 and first.shape == last.shape and first.shape[2] == 3


@every_case
def masks_agree_with_overrides(case: Case) -> None:
    space = case.make().action_space
    if not case.enforceable or not isinstance(space, gym.spaces.Discrete):
        assert "action_mask" not in case.wrap(case.make()).reset(seed=0)[1]
        return
    env: Any = EnforceConstraints(case.make())
    _, info = env.reset(seed=0)
    for action in random_actions(space):
        mask = info["action_mask"]
        assert_equal(env.action_masks(), mask.astype(bool))
        assert mask[space.sample(mask=mask)]
        _, _, terminated, _, info = env.step(action)
        assert info["overridden"] == (not mask[action]) and mask[info["executed_action"]]
        if terminated:
            break


@every_id
def truncation_reports_the_episode_so_far(case: Case) -> None:
    env: Any = RecordRegret(case.make(max_episode_steps=2))
    *_, (_, _, terminated, info) = play(env, 0)
    assert not terminated and np.isfinite(info["regret"])


@every_id
def an_agent_is_never_handed_the_envs_seed(case: Case) -> None:
    handed = []

    class Spy:
        def reset(self, problem: Any, rng: Any) -> None:
            handed.append(rng.bit_generator.seed_seq.entropy)
            self.actions = random_actions(problem.action_space)

        def act(self, observation: Any, reward: float, info: Any) -> Any:
            return next(self.actions)

    report = fair_envs.evaluate(case.make(), Spy, episodes=3)
    assert len(set(handed)) == 3 and not set(handed) & set(report.seeds)
    assert all(isinstance(entropy, int) for entropy in handed)
