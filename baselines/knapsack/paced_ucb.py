"""Optimism under a posterior on the rewards, with paced prices on the costs."""

from collections.abc import Sequence

import numpy as np

from baselines.knapsack.constants import TUNED
from baselines.knapsack.paced import Paced
from fair_envs.core.checks import number, positive
from fair_envs.knapsack import KnapsackProblem

_TUNED = TUNED["paced-ucb"]


class PacedUCB(Paced):
    """Takes each reward to be ``optimism`` posterior standard deviations above its estimate.

    Unknown costs enter at their estimate.
    """

    def __init__(
        self, optimism: float = _TUNED["optimism"], step: float = _TUNED["step"], margin: float = 0.25
    ) -> None:
        super().__init__(0.0, number("margin", margin, 0), positive("step", step))
        self.optimism = number("optimism", optimism, 0)

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.deviations, self.draws = np.full(len(problems), self.optimism), np.zeros(self.model.weights.shape)

    def rewards(self) -> np.ndarray:
        return self.model.values(self.observations, self.groups, self.draws, self.deviations)
