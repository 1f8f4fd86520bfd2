"""The target: one convex set per objective, side by side, with exact projections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.errors import InputError
from fair_envs.core.state import Record, Records
from fair_envs.game.objectives import BALL, CUSTOM, ORTHANT, SLAB, Objective
from fair_envs.game.state import BLOCK


@inlined
def _ball_threshold(means: np.ndarray, radius: float, norm: float) -> float:
    """What the projection takes off each coordinate's size, by Michelot's iteration, which needs no sort."""
    count = len(means)
    threshold = (norm - radius) / count
    while True:
        kept, total = 0, 0.0
        for index in range(len(means)):
            size = abs(means[index])
            kept += size >= threshold
            total += size * (size >= threshold)
        if kept >= count or kept == 0:
            return threshold
        count, threshold = kept, (total - radius) / kept


@lean_kernel
def _clip(means: np.ndarray, threshold: float, excess: np.ndarray) -> int:
    """Returns how many coordinates reach the threshold."""
    reached = 0
    for index in range(len(means)):
        excess[index] = min(threshold, max(-threshold, means[index]))
        reached += abs(means[index]) >= threshold
    return reached


@inlined
def _measure_ball(means: np.ndarray, block: Record, excess: np.ndarray) -> None:
    # The coordinates that reached the last round's threshold usually do again, and then they give this round's.
    norm, kept, total, guess = 0.0, 0, 0.0, block.threshold
    for index in range(len(means)):
        size = abs(means[index])
        norm += size
        kept += size >= guess
        total += size if size >= guess else 0.0
    block.criterion = norm
    if norm <= block.limit:
        _clip(means, 0.0, excess)
        return
    block.threshold = (total - block.limit) / kept
    if kept == 0 or _clip(means, block.threshold, excess) != kept:
        block.threshold = _ball_threshold(means, block.limit, norm)
        _clip(means, block.threshold, excess)


@lean_kernel
def measure(means: np.ndarray, blocks: Records, excess: np.ndarray) -> None:
    """Write mean - projection, and each block's criterion. A user's own blocks are left as they are."""
    for number in range(len(blocks)):
        block = blocks[number]
        shape, start, stop, limit = block.form, block.start, block.stop, block.limit
        if shape == ORTHANT:
            worst = -np.inf
            for index in range(start, stop):
                excess[index] = min(means[index], 0.0)
                worst = max(worst, 0.0 - means[index])
            block.criterion = worst
        elif shape == SLAB:
            other = start + np.uint64(1)
            gap = means[start] - means[other]
            excess[start] = (gap - min(limit, max(-limit, gap))) / 2
            excess[other] = -excess[start]
            block.criterion = abs(gap)
        elif shape == BALL:
            _measure_ball(means[start:stop], block, excess[start:stop])


@lean_kernel
def _measure_rows(means: np.ndarray, blocks: Records, excess: np.ndarray) -> None:
    for row in range(len(means)):
        for block in blocks[row]:
            block.threshold = np.inf  # so that no last bit depends on an earlier call
        measure(means[row], blocks[row], excess[row])


@dataclass(frozen=True, eq=False)
class Target:
    """The set that the mean payoff should approach (C in the paper)."""

    names: tuple[str, ...]
    #: per objective: its shape, and where its coordinates start and stop
    blocks: np.ndarray
    limits: np.ndarray
    #: a user's projections, by objective
    own: dict[int, Any]

    @classmethod
    def of(cls, objectives: Sequence[Objective], widths: Sequence[int]) -> "Target":
        stops = np.cumsum(widths)
        blocks = np.column_stack([[each.shape for each in objectives], stops - widths, stops]).astype(np.int64)
        limits = np.array([each.limit for each in objectives])
        blocks.flags.writeable = limits.flags.writeable = False
        own = {index: each.project for index, each in enumerate(objectives) if each.shape == CUSTOM}
        return cls(tuple(each.name for each in objectives), blocks, limits, own)

    def with_limits(self, limits: Any) -> "Target":
        limits = np.array(limits, dtype=np.float64)
        limits.flags.writeable = False
        return replace(self, limits=limits)

    def records(self) -> Records:
        """The blocks as a kernel takes them."""
        blocks = np.zeros(len(self.names), BLOCK)
        blocks["form"], blocks["start"], blocks["stop"] = self.blocks.T
        blocks["limit"] = self.limits
        return blocks

    @cached_property
    def _alone(self) -> "Targets":
        return Targets([self])

    def project(self, mean: Any) -> np.ndarray:
        """The point of the target that is nearest to ``mean``."""
        return np.asarray(mean, dtype=np.float64) - self.excess(mean)

    def excess(self, mean: Any) -> np.ndarray:
        """``mean`` less its projection (w in the paper). Its length is the distance to the target."""
        means = np.array(mean, dtype=np.float64, ndmin=2)
        if means.shape != (1, self._alone.width):
            raise InputError(f"The mean payoff must be {self._alone.width} numbers, not of shape {np.shape(mean)}.")
        return self._alone.excess(means)[0]

    def measure_own(self, mean: np.ndarray, excess: np.ndarray, criteria: np.ndarray) -> None:
        """Fill in the user's blocks. Such a criterion's unit is its distance."""
        for block, project in self.own.items():
            _, start, stop = self.blocks[block]
            part = slice(start, stop)
            nearest = np.atleast_1d(np.asarray(project(mean[part].copy()), dtype=np.float64))
            if nearest.shape != mean[part].shape or not np.isfinite(nearest).all():
                raise InputError(
                    f"The projection of {self.names[block]} gave {nearest}, of shape {nearest.shape}. It must be "
                    f"finite, and have its payoff's shape, {mean[part].shape}."
                )
            excess[part] = mean[part] - nearest
            criteria[block] = np.linalg.norm(excess[part])


class Targets:
    """The targets of a batch of episodes, one in each row. ``blocks["limit"]`` may be changed."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.blocks = np.stack([target.records() for target in targets])
        self.width = int(self.blocks["stop"].max())
        self._with_own = [(row, target) for row, target in enumerate(targets) if target.own]

    def excess(self, means: np.ndarray) -> np.ndarray:
        """``Target.excess`` for each row."""
        if means.shape != (len(self.blocks), self.width):
            raise InputError(f"The mean payoffs must have shape {len(self.blocks), self.width}, not {means.shape}.")
        excess = np.empty(means.shape)
        _measure_rows(means, self.blocks, excess)
        for row, target in self._with_own:
            target.measure_own(means[row], excess[row], self.blocks["criterion"][row])
        return excess
