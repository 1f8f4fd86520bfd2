"""Free AdaGrad (Chzhen, Giraud and Stoltz, arXiv 2305.19605), as an optimiser and as a rule for prices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines.knapsack.constants import BONUS, MARGIN, STEP, choose
from baselines.knapsack.priced import Priced
from fair_envs.core.checks import positive, whole_number
from fair_envs.knapsack import KnapsackProblem

Map = Callable[[np.ndarray], np.ndarray]


def _squared_norms(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ri,ri->r", vectors, vectors)


class Optimiser:
    """Projected subgradient descent that doubles its step whenever the point strays too far from its start.

    Each row of ``starts`` is a problem of its own.
    """

    def __init__(self, starts: np.ndarray, step: Any, project: Map) -> None:
        self.starts = self.points = starts
        self.steps, self.project = np.full(len(starts), step), project
        #: k, G and Γ
        self.phases, self.squares, self.travelled = np.ones(len(starts)), *np.zeros((2, len(starts)))

    def update(self, gradients: np.ndarray) -> np.ndarray:
        square = _squared_norms(gradients)
        self.squares += square
        damping = np.sqrt((self.squares + 1) * (1 + np.log1p(self.squares)))
        while True:
            rates = self.steps / damping
            points = self.project(self.points - rates[:, None] * gradients)
            travelled = self.travelled + square * rates**2
            radii = 2 * self.steps / np.sqrt(self.phases) + np.sqrt(travelled)
            strayed = np.sqrt(_squared_norms(points - self.starts)) > radii
            if not strayed.any():
                break
            self.steps[strayed] *= 2
            self.phases[strayed] += 1
        self.points, self.travelled = points, travelled
        return points


def minimise(subgradient: Map, start: Any, steps: int, step: float = 1.0, project: Map | None = None) -> np.ndarray:
    """The mean of ``steps`` iterates, for a convex function given by its ``subgradient``."""
    start = np.array(start, dtype=np.float64)

    def on_a_row(function: Map) -> Map:
        return lambda row: np.asarray(function(row.reshape(start.shape)), dtype=np.float64).reshape(1, -1)

    optimiser = Optimiser(start.reshape(1, -1), positive("step", step), on_a_row(project or np.asarray))
    total = np.zeros((1, start.size))
    for _ in range(whole_number("steps", steps)):
        total += optimiser.points
        optimiser.update(on_a_row(subgradient)(optimiser.points))
    return total.reshape(start.shape) / steps


def _not_negative(prices: np.ndarray) -> np.ndarray:
    return np.maximum(prices, 0.0)


class FreeAdaGrad(Priced):
    """Prices follow the optimiser. The combination is ours and has no guarantee; ``step`` = 0.1 overspends."""

    def __init__(
        self, step: float = STEP, bonus: float = BONUS, margin: float = MARGIN, constants: str = "practical"
    ) -> None:
        super().__init__(**choose("free-adagrad", constants, bonus=bonus, margin=margin, step=step))

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.optimiser = Optimiser(self.prices, self.step, _not_negative)

    def reprice(self, costs: np.ndarray, actions: np.ndarray) -> None:
        self.prices = self.optimiser.update(self.targets - costs)
