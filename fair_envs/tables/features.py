"""A matrix of features from columns of numbers and of text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.tables.labels import Groups
from fair_envs.tables.limits import MAX_FEATURE_CELLS


class Features(NamedTuple):
    names: tuple[str, ...]
    #: (rows, names): float64, not scaled, with no constant added
    values: np.ndarray


def encode(columns: Sequence[tuple[str, np.ndarray | Groups]], rows: int) -> Features:
    """Text gets a 0/1 feature for each value but the commonest, which an intercept stands for."""
    plan: list[tuple[str, np.ndarray, int | None]] = []
    for name, column in columns:
        if isinstance(column, Groups):
            commonest = column.sizes.argmax()
            plan += [
                (f"{name}={label}", column.indices, at) for at, label in enumerate(column.names) if at != commonest
            ]
        else:
            plan.append((name, column, None))
    if rows * len(plan) > MAX_FEATURE_CELLS:
        raise InputError(
            f"{rows:,} rows of {len(plan):,} encoded features pass the limit of {MAX_FEATURE_CELLS:,} numbers. "
            "Use fewer rows, or leave out a text column with many values."
        )
    values = np.empty((rows, len(plan)))
    for position, (_, cells, level) in enumerate(plan):
        values[:, position] = cells if level is None else cells == level
    return Features(tuple(name for name, _, _ in plan), values)
