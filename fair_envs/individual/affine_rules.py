"""A controller for training on lending: now and then the network sets a level and a slope for each feature.

A network that decides each round explores by adding noise, and every upward slip lifts the floors for good.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from fair_envs.core.checks import whole_number
from fair_envs.core.errors import InputError
from fair_envs.individual.dynamics import PER_CONTEXT
from fair_envs.individual.problem import LendingProblem


class AffineRules:
    """The decision is level + L/2 × slopes · context, raised to the floor and to 2 / T^⅓, and capped at 1.

    The network sees a ridge regression of the loans' rewards on (1, context), the same fit of the floors,
    1/√(1 + loans) and t/T. So it learns how bold to be, and is given the estimation and the constraint.
    """

    def __init__(self, problems: Sequence[Any], period: int = 100) -> None:
        if not isinstance(problems[0], LendingProblem):
            raise InputError("The controller affine-rules is for lending, and this is a merit task.")
        self.horizon, self.steepest = problems[0].horizon, problems[0].lipschitz / 2
        self.period = whole_number("period", period)
        self.least = min(1.0, 2 / self.horizon ** (1 / 3))
        contexts = np.array([problem.contexts for problem in problems])
        self.features = np.concatenate([np.ones((*contexts.shape[:2], 1)), contexts], axis=2)
        self.rows, width = np.arange(len(problems)), self.features.shape[2]
        self.observation_space, self.action_space = Box(-4, 4, (2 * width + 2,)), Box(-1, 1, (width,))
        self.rules = np.zeros(contexts.shape[:2])

    def _fit(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weighted = self.features.mT * weights[:, None]
        moments = weighted @ self.features + np.eye(self.features.shape[2])
        return np.linalg.solve(moments, weighted @ values[..., None])[..., 0]

    def summary(self, observations: np.ndarray) -> np.ndarray:
        clock = self.features.shape[2] - 1
        floors, shares, rewards = observations[:, clock + 2 :].reshape(len(self.rows), -1, PER_CONTEXT).T.mT
        loans = shares.astype(float) * self.horizon
        fits = 3 * self._fit(rewards, loans), 2 * self._fit(floors, np.ones_like(loans))
        seen = np.column_stack([*fits, 4 / np.sqrt(1 + loans.sum(axis=1)), observations[:, clock]])
        return seen.clip(-4, 4).astype(np.float32)

    def steer(self, actions: np.ndarray) -> None:
        scales = np.r_[1, np.full(actions.shape[1] - 1, self.steepest)]
        self.rules = (self.features @ (scales * actions.clip(-1, 1))[..., None])[..., 0].clip(self.least, 1)

    def choose(self, observations: np.ndarray, infos: Mapping[str, Any]) -> np.ndarray:
        return np.maximum(self.rules[self.rows, infos["context"]], infos["floor"])[:, None]

    def learn(self, rewards: np.ndarray, infos: Mapping[str, Any]) -> None:
        """The observation holds all that it needs."""
