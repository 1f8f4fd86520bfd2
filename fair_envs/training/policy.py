"""A trained policy as an ordinary agent that needs neither torch nor pickle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
from gymnasium.spaces import Box

from fair_envs.core.agent import BatchAgent
from fair_envs.core.checks import flag
from fair_envs.core.errors import InputError, UnfitAgent
from fair_envs.core.normalisation import read_statistics
from fair_envs.evaluation.tasks import Task
from fair_envs.training.controller import Controller, make_controller
from fair_envs.training.network import Network
from fair_envs.training.record import Record


@dataclass(eq=False, repr=False)
class TrainedPolicy(BatchAgent):
    """A trained network as an agent, with the record of its training. It plays with NumPy alone."""

    record: Record
    network: Network

    def __post_init__(self) -> None:
        record = self.record
        self.problems = (record.problem,)
        self.interface = record.recipe["interface"]
        self.observation_space = Box(-np.inf, np.inf, tuple(record.observation_shape))
        #: the runner takes only those that an agent may choose
        self.settings = {**record.recipe["settings"], **record.settings}
        self.training_steps = record.env_steps
        self.trained_on = (Task(record.problem, record.settings),)
        self.memorised = record.memorised
        self.deterministic = not record.sampled

    def __deepcopy__(self, memo: dict[int, Any]) -> "TrainedPolicy":
        """The runner copies its agent for every episode, and playing changes neither field."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return f"<TrainedPolicy: {self.record.algorithm} on {self.record.task}, {self.record.steps:,} steps>"

    def played_as(self, deterministic: bool | None, normalize: Any) -> "TrainedPolicy":
        if normalize is not None and read_statistics(normalize, self).mean is not None:
            raise InputError("`fair-envs train` does not normalise observations. Leave normalize out.")
        sampled = self.record.sampled if deterministic is None else not flag("deterministic", deterministic)
        if sampled and not self.record.recipe["can_sample"]:
            raise InputError(f"This {self.record.algorithm} policy was saved as its most likely action alone.")
        return TrainedPolicy(replace(self.record, sampled=sampled), self.network)

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        options, problem = self.record.recipe["controller"], problems[0]
        if problem.name != self.record.problem or action_shape(problem.action_space) != self.record.action_shape:
            raise UnfitAgent(
                f"The policy was trained on {self.record.task}, and does not fit the actions of this "
                f"{problem.name} task, {problem.action_space}. Train one with `fair-envs train`."
            )
        self._rngs = rngs if self.record.sampled else None
        self._controller: Controller | None = make_controller(options, problems) if options else None
        self._round = 0

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> Any:
        if observations.shape[1:] != self.observation_space.shape:
            raise UnfitAgent(
                f"The policy was trained on {self.record.task} with observations of shape "
                f"{self.observation_space.shape}, and this task gives {observations.shape[1:]}."
            )
        controller = self._controller
        if controller is None:
            masks = infos.get("action_mask") if self.record.recipe["masked"] else None
            return self.network.actions(observations, masks, self._rngs)
        if self._round:
            controller.learn(rewards, infos)
        if self._round % controller.period == 0:
            controller.steer(self.network.actions(controller.summary(observations), None, self._rngs))
        self._round += 1
        return controller.choose(observations, infos)

    def write(self, file: IO[bytes]) -> None:
        """As an ``.npz`` of plain arrays."""
        arrays: dict[str, Any] = {"record": np.array(self.record.to_text().encode()), **self.network.to_arrays()}
        np.savez_compressed(file, **arrays)

    @classmethod
    def read(cls, file: IO[bytes]) -> "TrainedPolicy":
        """From what ``write`` wrote."""
        with np.load(file, allow_pickle=False) as arrays:
            return cls(Record.from_text(arrays["record"].item()), Network.from_arrays(arrays))


def action_shape(space: Any) -> list[int]:
    """A continuous action's shape, or the number of discrete ones."""
    return list(space.shape) or [int(space.n)]
