"""Prices that spread what is left of each budget over the rounds that are left."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.knapsack.posterior import Posterior
from baselines.knapsack.priced import Priced
from fair_envs.knapsack import KnapsackProblem

#: rounds added to each end of the episode, where the steps would have no bound
EASING = 20


class Paced(Priced):
    """λ ← max(0, λ + γ (c - (TB' - S) / (T - t))), with γ = ``step`` × T / (T - t) / Σc² for each cost.

    So γ falls as 1/t while the prices are being learned, and rises at the end, when few rounds can mend an error.
    The rule is ours, and has no guarantee. Under enforcement it needs no margin, and takes none.
    """

    warm_up = 0
    model: Posterior

    def new_model(self, problems: Sequence[KnapsackProblem]) -> Posterior:
        return Posterior([each.feature_maps for each in problems], [each.link for each in problems], 1.0, 10.0)

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.left, self.squares = self.horizon * self.targets, np.full(self.targets.shape, EASING / 4)

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        if not self.played and "action_mask" in infos:
            self.left = self.horizon * (self.problem.cost_limits / self.scales)
        return super().act_batch(observations, rewards, infos)

    def reprice(self, costs: np.ndarray, actions: np.ndarray) -> None:
        later = self.horizon - self.played
        self.left -= costs
        self.squares += costs * costs
        rates = self.steps * (self.horizon / (later + EASING)) / self.squares
        self.prices = np.maximum(0.0, self.prices + rates * (costs - self.left / max(later, 1)))
