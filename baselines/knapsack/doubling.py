"""The fixed step, doubled whenever the ledger drifts too far (Chzhen, Giraud, Li and Stoltz)."""

import math
from collections.abc import Sequence

import numpy as np

from baselines.knapsack.constants import BONUS, MARGIN, STEP
from baselines.knapsack.primal_dual import PrimalDual
from fair_envs.knapsack import KnapsackProblem


class Doubling(PrimalDual):
    """``primal-dual``, whose step doubles whenever it has overspent too far.

    Regime k steps by 2^k / √T, until the overspend since it began passes M_k in norm.

    Practice: M_k = 0.05 √(T ln(T(k + 2))), a constant fitted on the court, and prices and model are kept.
    Theory: both start afresh, and M_k = 4√T, without the paper's deviation term, which could only raise it.
    Tuned: as practice, from another first step.
    """

    tuned_as = "doubling"

    def __init__(self, constants: str = "practical", bonus: float = BONUS, margin: float = MARGIN) -> None:
        super().__init__(constants, STEP, bonus, margin)

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.regimes, self.drifts = np.zeros(len(problems)), np.zeros(self.targets.shape)
        self.thresholds = self._thresholds()

    def _thresholds(self) -> np.ndarray:
        practice = 0.05 * np.sqrt(np.log(self.horizon * (self.regimes + 2)))
        return math.sqrt(self.horizon) * np.where(self.theory, 4, practice)

    def reprice(self, costs: np.ndarray, actions: np.ndarray) -> None:
        super().reprice(costs, actions)
        self.drifts += costs - self.targets
        overspends = np.maximum(self.drifts, 0.0)
        (rows,) = (np.einsum("rc,rc->r", overspends, overspends) > self.thresholds**2).nonzero()
        if len(rows):
            self.regimes[rows] += 1
            self.rates = self.steps * 2.0 ** self.regimes[:, None].clip(max=60) / math.sqrt(self.horizon)
            self.drifts[rows], self.thresholds = 0, self._thresholds()
            if self.theory:
                self.prices[rows] = 0
                self.model.forget(rows)
