"""What the single and vector ``EnforceConstraints`` share: a room's guard, any inner mask, and the watch."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.batch import Batch
from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.core.guard import PROJECTIONS
from fair_envs.wrappers.stack import layers, misplaced, unproven_layers


class Shield:
    def __init__(self, env: Any, batch: Batch, projection: str) -> None:
        #: inner wrappers that are not known to leave actions alone
        self.suspects = unproven_layers(env)
        self.batch = batch
        self.guard = batch.guard(one_of("projection", projection, PROJECTIONS))
        self.discrete = isinstance(batch.action_space, gym.spaces.Discrete)
        self._inner = next((layer for layer in layers(env) if hasattr(layer, "action_masks")), None)
        self._rows = np.arange(batch.size)
        self._masks, self._masks_state = np.ones((0, 0), dtype=np.bool_), b""

    def masks(self) -> np.ndarray:
        """Libraries ask only the outermost wrapper, so an inner mask is folded in. The constraints win a clash.

        A step needs the masks that the last one showed, so they are kept: copy them before handing them out.
        """
        batch = self.batch
        if not self.discrete:
            raise InputError("This env's actions are continuous, so they are projected and have no mask.")
        if (state := batch.episodes.tobytes()) != self._masks_state:
            masks = self.guard.masks()
            self._masks = np.ones((batch.size, batch.reader.count), np.bool_) if masks is None else masks  # type: ignore[union-attr]
            self._masks_state = state
        ours = self._masks
        if self._inner is None:
            return ours
        both = ours & np.asarray(self._inner.action_masks(), dtype=np.bool_).reshape(ours.shape)
        return np.where(both.any(axis=1, keepdims=True), both, ours)

    def repair(self) -> tuple[np.ndarray, np.ndarray]:
        """The actions to execute in place of the batch's loaded ones, and the rows where they differ."""
        proposed: np.ndarray = self.batch.actions
        if not self.discrete:
            executed = self.guard.repair(proposed)
            return executed, (executed != proposed).any(axis=1)
        masks = self.masks()
        forbidden = ~masks[self._rows, proposed]
        if not np.count_nonzero(forbidden):
            return proposed.copy(), forbidden
        executed = self.guard.repair(proposed)
        if self._inner is not None:
            executed = np.where(masks[self._rows, executed], executed, masks.argmax(axis=1))
        return executed, executed != proposed

    def watched(self, step: Callable[[Any], Any], action: Any, executed: Any, periods: int = 1) -> Any:
        """``step(action)``, making sure that the env got ``executed``, and got it once."""
        batch = self.batch
        running, numbers, due = ~batch.done, batch.numbers.copy(), batch.clock + periods
        if ends := batch.step_ends:
            due = np.array([ends[min(bisect_right(ends, clock), len(ends) - 1)] for clock in batch.clock.tolist()])
        result = step(action)
        running &= batch.numbers == numbers
        if (batch.clock != due)[running].any() or (batch.actions != executed)[running].any():
            raise misplaced(self.suspects)
        return result
