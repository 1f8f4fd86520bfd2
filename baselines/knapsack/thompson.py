"""Thompson sampling on the rewards, with paced prices on the costs."""

from collections.abc import Sequence

import numpy as np

from baselines.knapsack.constants import TUNED
from baselines.knapsack.paced import Paced
from fair_envs.core.checks import number, positive
from fair_envs.knapsack import KnapsackProblem

#: rounds whose draws are made at once
BLOCK = 256
_TUNED = TUNED["thompson"]


class Thompson(Paced):
    """Each round, draws the model's weights from their posterior, and plays the best reward less priced costs.

    ``spread`` scales the draw's distance from the mean: 1 is the textbook rule.
    Unknown costs enter at their estimate.
    """

    def __init__(self, spread: float = _TUNED["spread"], step: float = _TUNED["step"], margin: float = 0.25) -> None:
        super().__init__(0.0, number("margin", margin, 0), positive("step", step))
        self.spread = number("spread", spread, 0)

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.features = [each.feature_maps.shape[2] for each in problems]

    def rewards(self) -> np.ndarray:
        place = (self.played - 1) % BLOCK
        if place == 0:
            self.draws = np.zeros((BLOCK, len(self.rngs), max(self.features)))
            for row, (rng, features) in enumerate(zip(self.rngs, self.features, strict=True)):
                self.draws[:, row, :features] = rng.standard_normal((BLOCK, features))
            self.draws *= np.reshape(self.spread, (-1, 1))
        return self.model.values(self.observations, self.groups, self.draws[place], self.bonuses)
