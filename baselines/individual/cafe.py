"""Cautious Fair Exploration, after Gupta and Kamble."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.individual.base import Lender
from fair_envs.individual import best_fair_rule


class CautiousFairExploration(Lender):
    """Lend with the same small chance to all, which lifts no floor far; then fit once, and keep to the best fair rule.

    Exploration ends after 2 T^⅓ loans. That stopping rule is ours.
    """

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.loans_to_go = np.full(len(problems), round(2 * problems[0].horizon ** (1 / 3)))

    def revise(self, lent: np.ndarray) -> None:
        self.loans_to_go -= lent
        for row in np.flatnonzero(lent & (self.loans_to_go == 0)).tolist():
            self.rules[row] = best_fair_rule(self.tasks[row], self.utilities(row, 0), self.least)
