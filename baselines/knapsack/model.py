"""A linear or logistic model with confidence bounds, one for each row of a batch."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fair_envs.core.compiled import inlined, kernel, lean_kernel
from fair_envs.core.state import Records, record

RIDGE = 0.1
GROWTH = 1.05
#: ``rounds[row, t]``; its context is in a plain array beside it
ROUND = record(group=np.int32, action=np.int32, target=float)
#: ``tallies[row]``: rounds kept, and how many of them the fit has seen
TALLY = record(kept=int, fitted=int)


@lean_kernel
def _keep(
    observations: np.ndarray,
    groups: np.ndarray,
    actions: np.ndarray,
    targets: np.ndarray,
    rounds: Records,
    contexts: np.ndarray,
    tallies: Records,
    due: np.ndarray,
) -> bool:
    any_due = False
    for row in range(len(tallies)):
        tally, due[row] = tallies[row], False
        if not math.isnan(targets[row]):
            kept = rounds[row, tally.kept]
            kept.group, kept.action, kept.target = groups[row], actions[row], targets[row]
            for i in range(contexts.shape[2]):
                contexts[row, tally.kept, i] = observations[row, i]
            tally.kept += 1
            due[row] = tally.kept - tally.fitted >= (GROWTH - 1) * tally.fitted
            any_due |= due[row]
    return any_due


@inlined
def fill_terms(z: np.ndarray, context: np.ndarray) -> None:
    """z = (1, x)"""
    for i in range(1, len(z)):
        z[i] = context[i - 1]


@kernel
def _sums(
    rows: np.ndarray,
    firsts: np.ndarray,
    tallies: Records,
    rounds: Records,
    contexts: np.ndarray,
    lines: np.ndarray,
    logistic: np.ndarray,
    with_loss: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group and action, the log-likelihood's curvature and slope in z = (1, x); and each row's log loss."""
    size = lines.shape[3]
    curvatures, slopes, losses = np.zeros((*lines.shape, size)), np.zeros(lines.shape), np.zeros(len(rows))
    z = np.ones(size)
    for place, row in enumerate(rows):
        for t in range(firsts[place], tallies[row].kept):
            group, action, target = rounds[row, t].group, rounds[row, t].action, rounds[row, t].target
            score = lines[place, group, action, 0]
            for i in range(1, size):
                z[i] = contexts[row, t, i - 1]
                score += lines[place, group, action, i] * z[i]
            if with_loss:
                losses[place] += max(score, 0.0) + math.log1p(math.exp(-abs(score))) - target * score
                continue
            mean = 1 / (1 + math.exp(-score)) if logistic[place] else score
            weight = mean * (1 - mean) if logistic[place] else 1.0
            for i in range(size):
                slopes[place, group, action, i] += (target - mean) * z[i]
                for j in range(size):
                    curvatures[place, group, action, i, j] += weight * z[i] * z[j]
    return curvatures, slopes, losses


@kernel
def _bounds(
    observations: np.ndarray,
    groups: np.ndarray,
    lines: np.ndarray,
    spreads: np.ndarray,
    logistic: np.ndarray,
    widths: np.ndarray,
) -> np.ndarray:
    rows, _, actions, size = lines.shape
    values, z = np.empty((rows, actions)), np.ones(size)
    for row, group in enumerate(groups):
        fill_terms(z, observations[row])
        for action in range(actions):
            score = variance = 0.0
            for i in range(size):
                score += lines[row, group, action, i] * z[i]
                for j in range(size):
                    variance += z[i] * spreads[row, group, action, i, j] * z[j]
            mean = 1 / (1 + math.exp(-score)) if logistic[row] else score
            values[row, action] = min(1.0, max(0.0, mean + widths[row] * math.sqrt(max(variance, 0.0))))
    return values


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


class Model:
    """Ridge regression on φ = ``maps[group, action] @ (1, x)``, refitted whenever a row's data has grown by 5%."""

    def __init__(self, maps: Sequence[np.ndarray], links: Sequence[str]) -> None:
        rows, size = len(maps), max(each.shape[2] for each in maps)
        # A user's scenario may give its episodes different numbers of features.
        self.maps = np.array([np.pad(each, [(0, 0), (0, 0), (0, size - each.shape[2]), (0, 0)]) for each in maps])
        self.logistic = np.array(links) == "logistic"
        _, groups, actions, _, width = self.maps.shape
        self.rounds, self.contexts = np.zeros((rows, 64), ROUND), np.zeros((rows, 64, width - 1), np.float32)
        self.tallies, self._due, self._added = np.zeros(rows, TALLY), np.zeros(rows, bool), 0
        self.prior = np.tile(RIDGE * np.eye(size), (rows, 1, 1))
        #: Σφφᵀ, Σφy and the fit
        self.gram, self.moments, self.weights = np.zeros((rows, size, size)), *np.zeros((2, rows, size))
        #: the fit and V⁻¹, in terms of (1, x)
        self.lines = np.zeros((rows, groups, actions, width))
        self.spreads = np.zeros((rows, groups, actions, width, width))
        self.forget(np.arange(rows))

    def forget(self, rows: np.ndarray) -> None:
        self.tallies[rows] = self.gram[rows] = self.moments[rows] = self.weights[rows] = 0
        self.project(rows)

    def add(self, observations: np.ndarray, groups: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> None:
        """A row whose target is NaN learns nothing."""
        if self._added == self.rounds.shape[1]:
            self.rounds, self.contexts = (np.concatenate([each, each], axis=1) for each in (self.rounds, self.contexts))
        self._added += 1
        if _keep(observations, groups, actions, targets, self.rounds, self.contexts, self.tallies, self._due):
            rows = np.flatnonzero(self._due)
            self.refit(rows)
            self.tallies["fitted"][rows] = self.tallies["kept"][rows]
            self.project(rows)

    def bounds(self, observations: np.ndarray, groups: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """(rows, actions): the prediction plus the row's width times √(φᵀV⁻¹φ), clipped to [0, 1]."""
        return _bounds(observations, groups, self.lines, self.spreads, self.logistic, widths)

    def frozen(self) -> Self:
        """A copy for ``bounds`` alone, which later rounds leave as it is."""
        other = copy.copy(self)
        other.lines, other.spreads = self.lines.copy(), self.spreads.copy()
        return other

    def refit(self, rows: np.ndarray) -> None:
        squares, moments, _ = self.sums(rows, 0 * self.weights[rows], fresh=True, linear=True)
        self.gram[rows] += squares
        self.moments[rows] += moments
        self.solve(rows[~self.logistic[rows]])
        self.newton(rows[self.logistic[rows]])

    def solve(self, rows: np.ndarray) -> None:
        self.weights[rows] = np.linalg.solve(self.prior[rows] + self.gram[rows], self.moments[rows, :, None])[..., 0]

    def newton(self, rows: np.ndarray) -> None:
        """``regression.fit_logistic``, for many rows at once."""
        for _ in range(100):
            if not len(rows):
                break
            weights = self.weights[rows]
            curvature, slope, _ = self.sums(rows, weights)
            gradient = times(self.prior[rows], weights) - slope
            step = np.linalg.solve(curvature + self.prior[rows], gradient[..., None])[..., 0]
            promised = (gradient * step).sum(axis=1)
            far = np.flatnonzero(promised > 1)  # from the minimum, where a full step can overshoot
            while len(far):
                far = far[self._loss(rows[far], (weights - step)[far]) > self._loss(rows[far], weights[far])]
                step[far] /= 2
            self.weights[rows] = weights - step
            rows = rows[promised >= 1e-4]

    def _loss(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        penalty = (weights * times(self.prior[rows], weights)).sum(axis=1) / 2
        return self.sums(rows, weights, with_loss=True)[2] + penalty

    def sums(
        self, rows: np.ndarray, weights: np.ndarray, fresh: Any = False, linear: bool = False, with_loss: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """``_sums`` in terms of φ, over all the rounds or only those since the last fit."""
        maps, kept = self.maps[rows], (self.tallies, self.rounds, self.contexts)
        firsts, logistic = self.tallies["fitted"][rows] * fresh, self.logistic[rows] & (not linear)
        lines = times(maps.swapaxes(3, 4), weights[:, None, None])
        curvatures, slopes, losses = _sums(rows, firsts, *kept, lines, logistic, with_loss)
        return (maps @ curvatures @ maps.swapaxes(3, 4)).sum(axis=(1, 2)), times(maps, slopes).sum(axis=(1, 2)), losses

    def project(self, rows: np.ndarray) -> None:
        maps, inverse = self.maps[rows], np.linalg.inv(self.prior[rows] + self.gram[rows])
        self.lines[rows] = times(maps.swapaxes(3, 4), self.weights[rows, None, None])
        self.spreads[rows] = maps.swapaxes(3, 4) @ inverse[:, None, None] @ maps
