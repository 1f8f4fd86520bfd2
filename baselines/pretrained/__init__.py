"""Trained policies, shipped as plain arrays."""

import copy
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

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

    needs = ("comparisons",)

    def __init__(self, task: str | None = None, training_seed: int = 0) -> None:
        super().__init__(shipped(), training_seed)
        self.task = task if task is None else one_of("pretrained task", task, shipped())

    def _task_of(self, problem: Any) -> str:
        return self.task or f"{problem.name}/{problem.scenario}"

    def needs_for(self, problem: Any) -> tuple[str, ...]:
        """The networks read the observation alone."""
        return self.needs if problem.name == "secretary" and self._task_of(problem) not in shipped() else ()

    def policy_for(self, problem: Any) -> BatchAgent:
        task = self._task_of(problem)
        if task in shipped():
            return copy.copy(shipped()[task][self.training_seed])
        if problem.name == "secretary":
            return _FairRows(self.training_seed)
        raise UnfitAgent(f"No policy is shipped for {task}. Make one with `fair-envs train`.")


class _FairRows(BatchAgent):
    """A ``pretrained-fair`` for each row."""

    def __init__(self, training_seed: int) -> None:
        self.training_seed = training_seed

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        self.agents: list[Any] = [PretrainedFair(training_seed=self.training_seed) for _ in problems]
        for agent, problem, rng in zip(self.agents, problems, rngs, strict=True):
            agent.reset(problem, rng)
        self.training_steps = getattr(self.agents[0], "training_steps", None)
        self.trained_on = getattr(self.agents[0], "trained_on", ())

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> Any:
        if "comparisons" not in infos:
            raise UnfitAgent("Here `pretrained` needs the comparisons. Build the env with reveal=agent.needs.")
        rows = zip(self.agents, observations, infos["comparisons"], strict=True)
        return np.array([agent.act(observation, 0.0, {"comparisons": row}) for agent, observation, row in rows])


class PretrainedFair:
    """The best secretary policy that is ordinally fair by construction."""

    problems = ("secretary",)
    needs = ("comparisons",)

    def __new__(cls, **options: Any) -> Any:
        return import_module("baselines.pretrained.fair_secretary").FairSecretary(**options)
