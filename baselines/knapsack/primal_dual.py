"""Projected gradient steps of a fixed size on the prices (Chzhen, Giraud, Li and Stoltz)."""

import math
from collections.abc import Sequence

import numpy as np

from baselines.knapsack.constants import BONUS, MARGIN, Usual, choose
from baselines.knapsack.priced import Priced
from fair_envs.knapsack import KnapsackProblem


class PrimalDual(Priced):
    """Raises a cost's price λ when the cost c runs ahead of its target B', and lowers it otherwise.

    λ ← max(0, λ + γ (c - B')), with γ = ``step`` / √T.

    Theory wants ``step`` = max(1, ‖λ*‖), which no agent knows; ``constants="theory"`` takes 1 unless told, and
    charges the prices with the estimated cost. Practice takes 2, and charges the realised cost, which is what the
    ledger counts. The two costs differ only where they are unknown.
    """

    tuned_as = "primal-dual"

    def __init__(
        self, constants: str = "practical", step: float | None = None, bonus: float = BONUS, margin: float = MARGIN
    ) -> None:
        self.theory = constants == "theory"
        step = Usual(1.0 if self.theory else 2.0) if step is None else step
        super().__init__(**choose(self.tuned_as, constants, ("theory",), bonus=bonus, margin=margin, step=step))

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.rates = self.steps / math.sqrt(self.horizon)

    def reprice(self, costs: np.ndarray, actions: np.ndarray) -> None:
        charged = self.estimated[self.rows, actions] if self.theory else costs
        self.prices = np.maximum(0.0, self.prices + self.rates * (charged - self.targets))
