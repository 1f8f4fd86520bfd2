"""Validating actions. Kernels check no bounds, so nothing reaches one without passing here."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.errors import InputError

#: an action this close outside a bound is rounding, as from float32, and is clipped
BOUND_TOLERANCE = 1e-6
_FLOAT = np.dtype(np.float64)


@lean_kernel
def _copy_choices(given: np.ndarray, count: int, buffer: np.ndarray) -> bool:
    valid = True
    for row in range(len(given)):
        valid &= 0 <= given[row] < count
        buffer[row] = given[row]
    return valid


@lean_kernel
def _copy_clipped(given: np.ndarray, bounds: np.ndarray, buffer: np.ndarray) -> bool:
    rows, columns = buffer.shape
    valid = True
    for row in range(rows):
        for column in range(columns):
            value, low, high = given[row * columns + column], bounds[0, column], bounds[1, column]
            valid &= (value >= low - BOUND_TOLERANCE) & (value <= high + BOUND_TOLERANCE)
            buffer[row, column] = min(max(value, low), high)
    return valid


class DiscreteActions:
    """Holds one valid choice per sub-env in ``buffer``."""

    def __init__(self, size: int, space: Discrete) -> None:
        self.count = int(space.n)
        self.buffer = np.zeros(size, dtype=np.int64)

    def load_one(self, action: Any) -> None:
        if (type(action) is int or isinstance(action, np.integer)) and 0 <= action < self.count:
            self.buffer[0] = action
        else:
            self.load(action)

    def load(self, actions: Any) -> None:
        try:
            given = np.asarray(actions).reshape(self.buffer.shape)
        except ValueError:
            raise self._refusal(actions) from None
        kind = given.dtype.kind
        whole = kind in "biu" or (kind == "f" and np.isin(given, np.arange(self.count)).all())
        if not whole or not _copy_choices(given.astype(np.int64, copy=False), self.count, self.buffer):
            raise self._refusal(actions)

    def _refusal(self, actions: Any) -> InputError:
        each = f" for each of the {len(self.buffer)} envs" if len(self.buffer) > 1 else ""
        return InputError(f"The action must be a whole number from 0 to {self.count - 1}{each}, not {actions!r}.")


class BoxActions:
    """Holds one valid float64 vector per sub-env in ``buffer``."""

    def __init__(self, size: int, space: Box) -> None:
        self.bounds = np.array([space.low, space.high], dtype=np.float64)
        self.buffer = np.zeros((size, *space.shape), dtype=np.float64)
        self._shape = space.shape

    def load(self, actions: Any) -> None:
        try:
            given = np.asarray(actions, dtype=np.float64)
        except (TypeError, ValueError):
            raise self._refusal(actions) from None
        unambiguous = given.size == self.buffer.size and 1 in self.buffer.shape
        fits = unambiguous or given.shape == self.buffer.shape
        if not fits or not _copy_clipped(given.ravel(), self.bounds, self.buffer):
            raise self._refusal(actions)

    def load_one(self, action: Any) -> None:
        usual = type(action) is np.ndarray and action.dtype is _FLOAT and action.shape == self._shape
        if not (usual and _copy_clipped(action, self.bounds, self.buffer)):
            self.load(action)

    def _refusal(self, actions: Any) -> InputError:
        rows, columns = self.buffer.shape
        low, high = self.bounds.tolist()
        each = f" for each of the {rows} envs" if rows > 1 else ""
        return InputError(f"The action must be {columns} number(s) from {low} to {high}{each}, not {actions!r}.")
