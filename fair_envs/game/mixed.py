"""An action that tells a reactive Nature which lottery it was drawn from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete

from fair_envs.core.actions import DiscreteActions
from fair_envs.core.compiled import lean_kernel
from fair_envs.core.errors import InputError
from fair_envs.core.state import Records


class Mixed(int):
    """``Mixed(action, mixture)`` is an ordinary action, with the chance that each action had of being drawn.

    Only the drawn scenarios ignore those chances.
    """

    mixture: np.ndarray

    def __new__(cls, action: int, mixture: Any) -> Self:
        self = super().__new__(cls, action)
        self.mixture = np.array(mixture, dtype=np.float64)
        return self

    def __getnewargs__(self) -> tuple[int, np.ndarray]:  # type: ignore[override]
        return int(self), self.mixture


@dataclass(frozen=True, eq=False)
class MixedRows:
    """A ``Mixed`` action for each sub-env of a vector env: ``actions[row]`` was drawn from ``mixtures[row]``."""

    actions: np.ndarray
    mixtures: np.ndarray

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, row: int) -> Mixed:
        return Mixed(self.actions[row], self.mixtures[row])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.actions, dtype=dtype)


@lean_kernel
def _first_unsound(rows: np.ndarray, mixtures: np.ndarray, actions: np.ndarray) -> int:
    for index, row in enumerate(rows):
        total, least = 0.0, 0.0
        for chance in mixtures[index]:
            total, least = total + chance, min(least, chance)
        if not (abs(total - 1) < 1e-6 and least >= 0 and mixtures[index, actions[row]] > 0):
            return index
    return -1


class MixedActions(DiscreteActions):
    """Keeps the mixtures that were declared beside the latest actions."""

    def __init__(self, size: int, space: Discrete) -> None:
        super().__init__(size, space)
        #: the rows that declared one, and their mixtures
        self.declared: tuple[np.ndarray, np.ndarray] | None = None
        self._every_row = np.arange(size)

    def load_one(self, action: Any) -> None:
        self.declared = None
        if type(action) is int and 0 <= action < self.count:
            self.buffer[0] = action
            return
        mixed = type(action) is Mixed
        super().load_one(int(action) if mixed else action)
        if mixed:
            self._declare(self._every_row, [action.mixture])

    def load(self, actions: Any) -> None:
        self.declared = None
        super().load(actions)
        if type(actions) is MixedRows:
            self._declare(self._every_row, actions.mixtures)
        elif isinstance(actions, list | tuple):
            rows = [row for row, action in enumerate(actions) if type(action) is Mixed]
            if rows:
                self._declare(np.array(rows), [actions[row].mixture for row in rows])

    def _declare(self, rows: np.ndarray, given: Any) -> None:
        wanted = f"A Mixed action's mixture must be {self.count} chances that sum to 1 and allow the action"
        try:
            mixtures = np.array(given, dtype=np.float64, order="C")
        except (TypeError, ValueError):
            mixtures = np.zeros(0)
        if mixtures.shape != (len(rows), self.count):
            raise InputError(f"{wanted}, not {given}.")
        if (index := _first_unsound(rows, mixtures, self.buffer)) >= 0:
            raise InputError(f"{wanted} {self.buffer[rows[index]]}, not {mixtures[index]}.")
        self.declared = rows, mixtures


@lean_kernel
def believe(rows: np.ndarray, mixtures: np.ndarray, episodes: Records, plays: Records) -> None:
    """Have Nature expect the declared mixtures in the coming round."""
    for index, row in enumerate(rows):
        episodes[row].declared = True
        for action in range(mixtures.shape[1]):
            plays[row, episodes[row].context, action].declared = mixtures[index, action]
