"""Block prices for the knapsack bandit: the network learns the pacing, and the estimation is given."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from fair_envs.core.compiled import kernel
from fair_envs.core.errors import UnfitAgent

#: as in the baselines
RIDGE, WARM_UP = 0.1, 50
MAX_PRICE = 0.1


@kernel
def _choose(
    maps: np.ndarray,
    observations: np.ndarray,
    kinds: np.ndarray,
    weights: np.ndarray,
    inverses: np.ndarray,
    widths: np.ndarray,
    charges: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    choices, size = np.zeros(len(kinds), dtype=np.int64), weights.shape[1]
    for row, kind in enumerate(kinds):
        advantage = -charges[row, kind]
        for action in range(2):
            mean = variance = 0.0
            for i in range(size):
                features[row, action, i] = maps[kind, action, i, 0] + maps[kind, action, i, 1] * observations[row, 0]
                mean += weights[row, i] * features[row, action, i]
            for i in range(size):
                for j in range(size):
                    variance += features[row, action, i] * inverses[row, i, j] * features[row, action, j]
            advantage += (2 * action - 1) * min(1.0, max(0.0, mean + widths[row] * math.sqrt(variance)))
        choices[row] = advantage > 0
    return choices


@kernel
def _learn(
    features: np.ndarray, actions: np.ndarray, rewards: np.ndarray, weights: np.ndarray, inverses: np.ndarray
) -> None:
    """Recursive least squares."""
    size = weights.shape[1]
    gain = np.zeros(size)
    for row, action in enumerate(actions):
        error, spread = rewards[row], 1.0
        for i in range(size):
            gain[i] = 0.0
            for j in range(size):
                gain[i] += inverses[row, i, j] * features[row, action, j]
            error -= weights[row, i] * features[row, action, i]
            spread += gain[i] * features[row, action, i]
        for i in range(size):
            weights[row, i] += gain[i] * error / spread
            for j in range(size):
                inverses[row, i, j] -= gain[i] * gain[j] / spread


class BlockPrices:
    """Every ``period`` rounds the network sets one price in ±0.1, and a confidence bonus from 0 to twice ``bonus``.

    In between, ridge regression accepts whoever's optimistic advantage exceeds the price of their parity cost.
    """

    observation_space = Box(-np.inf, np.inf, (8,))
    action_space = Box(-1, 1, (2,))

    def __init__(self, problems: Sequence[Any], period: int = 100, bonus: float = 0.1) -> None:
        first = problems[0]
        tables = [getattr(problem, "cost_table", None) for problem in problems]
        if (
            tables[0] is None
            or tables[0].shape != (2, 2, 2, 2)
            or np.ptp(tables[0], axis=2).any()
            or first.feature_maps.shape != (2, 2, 4, 2)
            or min(first.cost_limits) <= 0
        ):
            raise UnfitAgent(
                "Block prices need knapsack/random or knapsack/parity, with demographic parity as the only constraint. "
                "Train without them: --hyper controller=null."
            )
        self.period, self.bonus, self.maps, self.horizon = period, bonus, first.feature_maps, first.horizon
        self.tolerance, rows = first.cost_limits[0], len(problems)
        #: (rows, groups): what accepting adds to the ledger
        self.costs = np.diff(np.array(tables)[:, :, :, 0, 0], axis=2)[..., 0]
        self.scales, self.shares = np.array([(each.cost_scale, each.shares[1]) for each in problems]).T
        self.weights, self.inverses = np.zeros((rows, 4)), np.tile(np.eye(4) / RIDGE, (rows, 1, 1))
        self.features, self.played = np.zeros((rows, 2, 4)), 0

    def summary(self, observations: np.ndarray) -> np.ndarray:
        """Mirrored, so that the group which seems better to accept is always +1."""
        time, remaining = observations[:, -5], observations[:, -2]
        reject, accept, slope, tilt = self.weights.T
        self.sides = np.where(tilt < 0, -1.0, 1.0)
        used = self.sides * (1 - remaining * self.scales / self.tolerance)
        pace = (1 - used) / np.maximum(1 - time, self.period / self.horizon)
        advantage = accept + slope / 2 - reject
        columns = [
            2 * time - 1,
            used,
            3 * (used - time),
            pace.clip(0, 8) / 2,
            10 * np.abs(tilt),
            3 * np.abs(slope),
            8 * advantage * self.sides * np.sign(self.shares - 0.5),
            16 * self.shares * (1 - self.shares) - 3,
        ]
        return np.column_stack(columns).clip(-5, 5).astype(np.float32)

    def steer(self, actions: np.ndarray) -> None:
        self.charges = MAX_PRICE * (self.sides * actions[:, 0])[:, None] * self.costs
        self.bonuses = self.bonus * (1 + actions[:, 1].astype(np.float64))

    def choose(self, observations: np.ndarray, infos: Mapping[str, Any]) -> np.ndarray:
        self.played += 1
        widths = self.bonuses * (1 + math.log(self.played))
        self.choices = _choose(
            self.maps, observations, infos["kind"], self.weights, self.inverses, widths, self.charges, self.features
        )
        if self.played <= WARM_UP:
            self.choices[:] = self.played % 2
        return self.choices

    def learn(self, rewards: np.ndarray, infos: Mapping[str, Any]) -> None:
        _learn(
            self.features,
            infos.get("executed_action", self.choices),
            infos.get("raw_reward", rewards),
            self.weights,
            self.inverses,
        )
