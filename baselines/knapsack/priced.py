"""What the agents that put prices on costs share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.knapsack.cost_estimates import cost_estimate
from baselines.knapsack.greedy import Greedy
from fair_envs.knapsack import KnapsackProblem


class Priced(Greedy):
    """Plays the best optimistic reward less priced costs, in units of the largest cost.

    It aims at B' = B - ``margin`` × ``problem.margins``. The warm-up is charged to the ledger but not to the prices.
    Prices, costs and targets are (rows, costs). While it is being tuned, a constant has a value for each row.
    """

    def __init__(self, bonus: float, margin: float, step: float = 1.0) -> None:
        self.bonus, self.margin, self.step = bonus, margin, step

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.costs = cost_estimate(problems, self.model_class)
        self.scales = np.array([[each.cost_scale] for each in problems])
        self.steps, margins = (np.full(len(problems), each)[:, None] for each in (self.step, self.margin))
        self.targets = (self.problem.cost_limits - margins * self.problem.margins) / self.scales
        self.prices = np.zeros(self.targets.shape)

    def scores(self, infos: dict[str, Any]) -> np.ndarray:
        self.estimated = self.costs.lower_bounds(self.observations, infos, self.widths)
        return self.rewards() - np.einsum("rac,rc->ra", self.estimated, self.prices)

    def learn(self, actions: np.ndarray, rewards: np.ndarray, costs: np.ndarray) -> None:
        super().learn(actions, rewards, costs)
        costs = costs / self.scales
        self.costs.add(self.observations, self.kinds, actions, costs)
        if self.played > self.warm_up:
            self.reprice(costs, actions)

    def reprice(self, costs: np.ndarray, actions: np.ndarray) -> None:
        """Move the prices after ``actions`` cost ``costs``."""
