"""The same model, with each episode fitted alone on its own matrix of features."""

from collections.abc import Sequence

import numpy as np

from baselines.knapsack.model import RIDGE, Model
from fair_envs.knapsack.regression import fit_logistic


class SeparateFits(Model):
    """Slower than ``Model``, and equal to it but for the last bit.

    A linear program can turn that bit into other choices, so the seeded episodes of ``empirical-lp`` depend on the
    order of these sums. Do not rearrange them.
    """

    def __init__(self, maps: Sequence[np.ndarray], links: Sequence[str]) -> None:
        self.own_maps = maps
        self.features = [np.zeros((0, each.shape[2])) for each in maps]
        self.grams = [RIDGE * np.eye(each.shape[2]) for each in maps]
        super().__init__(maps, links)

    def refit(self, rows: np.ndarray) -> None:
        for row in rows:
            fresh = self._fresh_features(row)
            self.grams[row] += fresh.T @ fresh
            features = self.features[row] = np.vstack([self.features[row], fresh])
            targets, weights = self.rounds["target"][row, : len(features)].copy(), self.weights[row, : fresh.shape[1]]
            if self.logistic[row]:
                weights[:] = fit_logistic(features, targets, RIDGE, weights)
            else:
                weights[:] = np.linalg.solve(self.grams[row], targets @ features)

    def _fresh_features(self, row: int) -> np.ndarray:
        fresh, maps = slice(self.tallies["fitted"][row], self.tallies["kept"][row]), self.own_maps[row]
        groups, actions = self.rounds["group"][row, fresh], self.rounds["action"][row, fresh]
        contexts = np.column_stack([np.ones(len(groups)), self.contexts[row, fresh]])
        features = np.empty((len(groups), maps.shape[2]))
        for group, action in set(zip(groups.tolist(), actions.tolist(), strict=True)):
            alike = (groups == group) & (actions == action)
            features[alike] = contexts[alike] @ maps[group, action].T
        return features

    def project(self, rows: np.ndarray) -> None:
        for row in rows:
            maps = self.own_maps[row]
            self.lines[row] = self.weights[row, : maps.shape[2]] @ maps
            self.spreads[row] = maps.swapaxes(2, 3) @ np.linalg.inv(self.grams[row]) @ maps
