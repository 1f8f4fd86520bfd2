"""What every registered id promises as a native vector env."""

import copy
import pickle
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_equal

import fair_envs
from fair_envs.core.vector import BatchVectorEnv
from fair_envs.testing.cases import Case, arrays_in, every_case, every_id, raises, random_actions, row_of
from fair_envs.wrappers import RecordRegret, vector

COUNT = 3


def batches_of_actions(env: Any) -> Iterator[np.ndarray]:
    actions = random_actions(env.single_action_space)
    while True:
        yield np.array([next(actions) for _ in range(env.num_envs)])


def _native_equals_single_envs_under_gymnasiums_own_vectoriser(case: Case, mode: Any) -> None:
    enforced = mode is not AutoresetMode.DISABLED
    native = case.make_vec(COUNT, autoreset_mode=mode)
    assert issubclass(type(native), BatchVectorEnv) and native.metadata["autoreset_mode"] is mode
    native = case.wrap(native) if enforced else vector.RecordRegret(native)
    reference = case.make_vec(
        COUNT,
        vectorization_mode="sync",
        vector_kwargs={"autoreset_mode": mode},
        wrappers=[case.wrap if enforced else RecordRegret],
    )

    def compare(ours: Any, theirs: Any) -> None:
        assert_equal(ours[:-1], theirs[:-1])
        for row in range(COUNT):
            mine, expected = row_of(ours[-1], row), row_of(theirs[-1], row)
            expected.get("final_info", {}).pop("action_mask", None)  # no action follows an episode's end
            assert_equal(mine, expected)
        assert all(ours[-1][key].dtype == values.dtype for key, values in theirs[-1].items() if key != "final_info")

    compare(native.reset(seed=11), reference.reset(seed=11))
    ended = np.zeros(COUNT)
    for actions in batches_of_actions(native):
        step = native.step(actions)
        compare(step, reference.step(actions))
        ended += step[2]
        for row in np.flatnonzero(step[2]):
            assert native.metrics[row] == reference.envs[row].metrics
            assert_equal(native.regret_curves[row], reference.envs[row].regret_curve)
        if ended.min() >= 2:
            break
        if mode is AutoresetMode.DISABLED and step[2].any():
            with raises(ResetNeeded):
                native.step(actions)
            compare(
                native.reset(options={"reset_mask": step[2]}),
                reference.reset(options={"reset_mask": step[2]}),
            )


@every_case
def native_equals_single_envs_under_gymnasiums_own_vectoriser(case: Case) -> None:
    for mode in list(AutoresetMode):
        _native_equals_single_envs_under_gymnasiums_own_vectoriser(case, mode)


@every_id
def no_array_is_shared_and_copies_continue_identically(case: Case) -> None:
    env = case.wrap(case.make_vec(COUNT, autoreset_mode=AutoresetMode.SAME_STEP))
    returned = env.reset(seed=0)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for actions in batches_of_actions(env):
        before = arrays_in(returned)
        for array in before:
            array[...] = 1
        returned = env.step(actions)
        after = arrays_in(returned)
        assert len({id(array) for array in before + after}) == len(before + after)
        for twin in twins:
            assert_equal(arrays_in(twin.step(actions)), after)
        if returned[2].any():
            break


@every_id
def one_bad_action_moves_no_sub_env(case: Case) -> None:
    env, untouched = case.make_vec(COUNT), case.make_vec(COUNT)
    actions = next(batches_of_actions(env))
    with raises(ResetNeeded):
        env.step(actions)
    env.reset(seed=0)
    untouched.reset(seed=[0, 1, 2])
    for value in (np.nan, 1e6):
        bad = actions.astype(float)
        bad[-1] = value
        with raises(fair_envs.InputError, "action"):
            env.step(bad)
    with raises(fair_envs.InputError, "action"):
        env.step(actions[:-1])
    assert_equal(env.step(actions), untouched.step(actions))


@every_id
def single_wrappers_need_sync_mode_and_vector_wrappers_the_native_env(case: Case) -> None:
    with raises(gym.error.Error, "wrappers"):
        case.make_vec(wrappers=[RecordRegret])
    with raises(fair_envs.InputError, "sync"):
        vector.RecordRegret(case.make_vec(vectorization_mode="sync"))
    with raises(fair_envs.InputError, "wrappers.vector"):
        RecordRegret(case.make_vec())


def _a_step_limit_truncates_as_gymnasiums_own(case: Case, mode: Any) -> None:
    native = case.make_vec(COUNT, autoreset_mode=mode, max_episode_steps=3)
    reference = case.make_vec(
        COUNT, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, max_episode_steps=3
    )
    assert_equal(native.reset(seed=0)[0], reference.reset(seed=0)[0])
    cuts = 0
    for _, actions in zip(range(9), batches_of_actions(native), strict=False):
        step = native.step(actions)
        assert_equal(step[:4], reference.step(actions)[:4])
        cuts += step[3].sum()
    assert cuts


@every_id
def a_step_limit_truncates_as_gymnasiums_own(case: Case) -> None:
    for mode in [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]:
        _a_step_limit_truncates_as_gymnasiums_own(case, mode)
