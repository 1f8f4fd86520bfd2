"""The same decision for everyone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.individual.base import require
from fair_envs import BatchAgent
from fair_envs.core.checks import number
from fair_envs.individual import LendingProblem


class Constant(BatchAgent):
    """Every applicant gets a loan with the chance ``level``: perfectly fair, and it learns nothing."""

    problems = ("individual",)

    def __init__(self, level: float = 0.5) -> None:
        self.level = number("level", level, 0, 1)

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        require(self, problems[0], LendingProblem)

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        return np.full((len(observations), 1), self.level)
