"""What the contract's checks run on, and the tools that they share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from unittest import TestCase

import gymnasium as gym
import numpy as np

import fair_envs
from fair_envs import wrappers
from fair_envs.core.checks import one_of
from fair_envs.core.registry import ENV_IDS, find_room

DEFAULT = "default"
Check = Callable[["Case"], None]
#: each check, and whether it runs on a room's variants too
CHECKS: dict[Check, bool] = {}


def every_case(check: Check) -> Check:
    CHECKS[check] = True
    return check


def every_id(check: Check) -> Check:
    CHECKS[check] = False
    return check


def raises(kind: type[Exception], words: str = ".") -> AbstractContextManager[Any]:
    return TestCase().assertRaisesRegex(kind, words)


def cases_of(problem: str, variants: Mapping[str, dict[str, Any]]) -> list["Case"]:
    ids = ENV_IDS[one_of("problem", problem, ENV_IDS)].values()
    return [Case(problem, env_id, *each) for env_id in ids for each in {DEFAULT: {}, **variants}.items()]


@dataclass
class Case:
    problem: str
    env_id: str
    label: str
    extra: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.problem}:{self.env_id}:{self.label}"

    @property
    def settings(self) -> dict[str, Any]:
        return {**find_room(self.problem).quick, **self.extra}

    def make(self, **more: Any) -> Any:
        return gym.make(self.env_id, **self.settings, **more)

    def make_vec(self, count: int = 3, **more: Any) -> Any:
        return gym.make_vec(self.env_id, count, **self.settings, **more)

    @property
    def enforceable(self) -> bool:
        try:
            wrappers.EnforceConstraints(self.make())
        except fair_envs.InputError:
            return False
        return True

    def wrap(self, env: Any) -> Any:
        """In both wrappers, or in ``RecordRegret`` alone where nothing can be enforced."""
        forms: Any = wrappers.vector if isinstance(env, gym.vector.VectorEnv) else wrappers
        return forms.RecordRegret(forms.EnforceConstraints(env) if self.enforceable else env)


def random_actions(space: Any, seed: int = 0) -> Iterator[Any]:
    rng = np.random.default_rng(seed)
    while True:
        if isinstance(space, gym.spaces.Discrete):
            yield int(rng.integers(space.n))
        else:
            yield rng.uniform(space.low, space.high).astype(space.dtype)


def play(env: Any, seed: int, action_seed: int = 0) -> list[Any]:
    """One episode as (observation, reward, terminated, info), the reset included."""
    observation, info = env.reset(seed=seed)
    steps = [(observation, 0.0, False, info)]
    for action in random_actions(env.action_space, action_seed):
        observation, reward, terminated, truncated, info = env.step(action)
        steps.append((observation, reward, terminated, info))
        if terminated or truncated:
            return steps
    raise AssertionError


def row_of(infos: dict[str, Any], row: int) -> dict[str, Any]:
    """One sub-env's share of a vector env's info."""
    return {
        key: row_of(values, row) if isinstance(values, dict) else values[row]
        for key, values in infos.items()
        if not key.startswith("_") and infos["_" + key][row]
    }


def arrays_in(value: Any) -> list[np.ndarray]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [array for part in value for array in arrays_in(part)]
    return [value] if isinstance(value, np.ndarray) else []
