"""A normal posterior on the reward model's weights: exact for a linear link, and Laplace's for a logistic one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.knapsack.model import Model, fill_terms, times
from fair_envs.core.compiled import kernel

#: a reward of 0 or 1 has at most this standard deviation
NOISE = 0.5


@kernel
def _values(
    observations: np.ndarray,
    groups: np.ndarray,
    lines: np.ndarray,
    roots: np.ndarray,
    logistic: np.ndarray,
    draws: np.ndarray,
    optimism: np.ndarray,
) -> np.ndarray:
    rows, _, actions, features, size = roots.shape
    values, z = np.empty((rows, actions)), np.ones(size)
    for row, group in enumerate(groups):
        fill_terms(z, observations[row])
        for action in range(actions):
            score = variance = 0.0
            for i in range(size):
                score += lines[row, group, action, i] * z[i]
            for feature in range(features):
                loading = 0.0
                for i in range(size):
                    loading += roots[row, group, action, feature, i] * z[i]
                score += loading * draws[row, feature]
                variance += loading * loading
            score += optimism[row] * math.sqrt(variance)
            values[row, action] = 1 / (1 + math.exp(-score)) if logistic[row] else 0.5 + score
    return values


class Posterior(Model):
    """The prior is centred on a reward of 1/2, and is worth ``ridge`` rounds on each weight and ``level`` rounds on
    each action's reward in each group at the mean context.

    A logistic fit takes in new rounds by one Newton step, and revisits the old ones whenever their number has doubled.
    """

    def __init__(self, maps: Sequence[np.ndarray], links: Sequence[str], ridge: Any, level: Any) -> None:
        super().__init__(maps, links)
        per_round = np.where(self.logistic, NOISE**2, 1)[:, None, None]
        self.ridge = per_round * np.reshape(ridge, (-1, 1, 1)) * np.eye(self.weights.shape[1])
        self.level = per_round * np.reshape(level, (-1, 1, 1))
        self.prior, self.centres = self.ridge.copy(), np.where(self.logistic, 0, 0.5)
        self.revisit_at, self.totals = np.zeros(len(maps), int), np.zeros(self.lines[:, 0, 0].shape)
        self.project(np.arange(len(maps)))

    def add(self, observations: np.ndarray, groups: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> None:
        super().add(observations, groups, actions, targets - self.centres)

    def values(self, observations: np.ndarray, groups: np.ndarray, draws: np.ndarray, optimism: Any) -> np.ndarray:
        """(rows, actions): rewards at the weights that standard normal ``draws`` pick, plus ``optimism`` deviations."""
        return _values(observations, groups, self.lines, self.roots, self.logistic, draws, optimism)

    def refit(self, rows: np.ndarray) -> None:
        fitted, kept = self.tallies.item(rows[0])[::-1]  # every row learns from every round
        self.totals[:, 0] = kept
        self.totals[:, 1:] += self.contexts[:, fitted:kept].cumsum(axis=1, dtype=float)[:, -1]
        typical = times(self.maps, self.totals[:, None, None] / kept).reshape(len(rows), -1, self.weights.shape[1])
        self.prior = self.ridge + self.level * (typical.swapaxes(1, 2) @ typical)
        stale = self.logistic & (kept >= self.revisit_at)
        self.newton(rows[stale])
        self.gram[stale], self.moments[stale], self.revisit_at[stale] = 0, 0, 2 * kept
        curvature, slope, _ = self.sums(rows, self.weights, fresh=~stale)
        self.gram += curvature
        self.moments += times(curvature, self.weights) + slope
        self.solve(rows)

    def project(self, rows: np.ndarray) -> None:
        factors = np.linalg.inv(np.linalg.cholesky(self.prior + self.gram))
        factors *= np.where(self.logistic, 1, NOISE)[:, None, None]
        self.lines = times(self.maps.swapaxes(3, 4), self.weights[:, None, None])
        self.roots = factors[:, None, None] @ self.maps
