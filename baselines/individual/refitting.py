"""Solving for the best fair rule again and again, from a pessimistic or an optimistic fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.individual.base import Lender
from fair_envs.core.checks import flag
from fair_envs.individual import best_fair_rule

LEAST_WAIT, GROWTH = 50, 1.25


class CautiousLP(Lender):
    """Refits now and then, and plays the best fair rule above the floors.

    It values each loan one standard error below the fit, since a floor that has been lifted never comes down.
    """

    errors = -1.0

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.next_fit = LEAST_WAIT

    def revise(self, lent: np.ndarray) -> None:
        if self.round < self.next_fit:
            return
        self.next_fit = max(self.round + LEAST_WAIT, int(GROWTH * self.round))
        for row, problem in enumerate(self.tasks):
            least = np.maximum(self.least, self.floors(row)) if self.keep_floor else self.least
            self.rules[row] = best_fair_rule(problem, self.utilities(row, self.errors), least)


class OptimisticLP(CautiousLP):
    """The unfair reference: one standard error above the fit, and it takes back what it gave.

    With ``keep_floor`` it is fair, and is held for good to its early generosity.
    """

    errors = 1.0

    def __init__(self, keep_floor: bool = False) -> None:
        self.keep_floor = flag("keep_floor", keep_floor)
