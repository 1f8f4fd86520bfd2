"""A given rule between the network and the env: the network steers it now and then, and it plays every round."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from fair_envs.core.checks import one_of
from fair_envs.core.registry import find_room
from fair_envs.core.vector import VectorStep, vector_base_of


class Controller(Protocol):
    """Built afresh for episodes that start together and last the whole horizon. Arrays have a row per episode."""

    #: rounds between two decisions of the network
    period: int
    #: the network's
    observation_space: Box
    action_space: Box

    def summary(self, observations: np.ndarray) -> np.ndarray:
        """What the network sees."""

    def steer(self, actions: np.ndarray) -> None: ...

    def choose(self, observations: np.ndarray, infos: Mapping[str, Any]) -> np.ndarray:
        """The env's actions."""

    def learn(self, rewards: np.ndarray, infos: Mapping[str, Any]) -> None:
        """Take in what followed the latest choice."""


def make_controller(options: Mapping[str, Any], problems: Sequence[Any]) -> Controller:
    controllers = find_room(problems[0].name).controllers
    name = one_of("controller", options.get("name"), controllers)
    return resolve_name(controllers[name])(problems, **{key: options[key] for key in options if key != "name"})


class Controlled(VectorWrapper):
    """One step steers the controller and lets it play a block of rounds. It needs same-step autoreset.

    The reward and ``cost`` are the block's sums, and ``costs`` its means.
    """

    def __init__(self, env: VectorEnv, options: Mapping[str, Any]) -> None:
        super().__init__(env)
        self._base, self._options = vector_base_of(env), options
        self._restart()
        self.single_observation_space = self.controller.observation_space
        self.single_action_space = self.controller.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        #: steps of the env inside, over all sub-envs
        self.env_steps = 0
        #: how many the latest step played
        self.rounds = 0

    def _restart(self) -> None:
        self.controller = make_controller(self._options, self._base.problems)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._observations, self._infos = self.env.reset(seed=seed, options=options)
        self._restart()
        return self.controller.summary(self._observations), self._infos

    def step(self, actions: Any) -> VectorStep:
        controller = self.controller
        controller.steer(actions)
        total, cost, costs = np.zeros(self.num_envs), np.zeros(self.num_envs), np.zeros_like(self._infos["costs"])
        self.rounds = 0
        while self.rounds < controller.period:
            self.rounds += 1
            choices = controller.choose(self._observations, self._infos)
            self._observations, rewards, terminated, truncated, self._infos = self.env.step(choices)
            total += rewards
            self.env_steps += self.num_envs
            latest = self._infos.get("final_info", self._infos)
            cost += latest["cost"]
            costs += latest["costs"]
            if terminated[0]:
                self._infos["final_obs"] = controller.summary(np.stack(self._infos["final_obs"]))
                self._restart()
                break
            controller.learn(rewards, self._infos)
        latest["cost"], latest["costs"] = cost, costs / self.rounds
        return self.controller.summary(self._observations), total, terminated, truncated, self._infos
