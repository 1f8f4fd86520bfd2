"""Trained policies, shipped as plain arrays."""

import copy
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any, cast

import numpy as np

from baselines.shipped import ShippedPolicy, read_networks
from fair_envs.core.agent import BatchAgent
from fair_envs.core.checks import one_of
from fair_envs.core.errors import UnfitAgent
from fair_envs.training.policy import TrainedPolicy


@cache
def shipped() -> dict[str, list[TrainedPolicy]]:
    return read_networks(files(__name__) / "networks")


class Pretrained(ShippedPolicy):
    """The network trained for the task; on other secretary tasks, the same policy as ``pretrained-fair``.

    ``training_seed`` (0, 1 or 2) picks one of the shipped runs. ``task`` plays another task's network.
    """

    #: only where it plays ``pretrained-fair``: the networks read the observation alone
    needs = ("comparisons",)

    def __init__(self, task: str | None = None, training_seed: int = 0) -> None:
        super().__init__(shipped(), training_seed)
        self.task = task if task is None else one_of("pretrained task", task, shipped())

    def policy_for(self, problem: Any) -> BatchAgent:
        task = self.task or f"{problem.name}/{problem.scenario}"
        if task in shipped():
            return copy.copy(shipped()[task][self.training_seed])
        if problem.name == "secretary":
            return cast(BatchAgent, PretrainedFair(training_seed=self.training_seed))
        raise UnfitAgent(f"No policy is shipped for {task}. Make one with `fair-envs train`.")

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> Any:
        if "comparisons" not in infos and not isinstance(self._policy, TrainedPolicy):
            raise UnfitAgent("Here `pretrained` needs the comparisons. Build the env with reveal=agent.needs.")
        return super().act_batch(observations, rewards, infos)


class PretrainedFair:
    """A trained secretary policy that is ordinally fair by construction. ``training_seed`` (0, 1 or 2) picks a run."""

    problems = ("secretary",)
    needs = ("comparisons",)

    def __new__(cls, **options: Any) -> Any:
        return import_module("baselines.pretrained.fair_secretary").FairSecretary(**options)
