"""The score ranges that a table states: as bounds, as ratings, or as scores with a margin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fair_envs.core.checks import finite_array, number
from fair_envs.core.errors import InputError
from fair_envs.secretary.posets import Poset, boxes
from fair_envs.tables import Table
from fair_envs.tables.words import fold, listed, not_found


@dataclass(frozen=True, eq=False)
class Ranges:
    #: (rows, attributes)
    scores: np.ndarray
    low: np.ndarray
    high: np.ndarray
    #: a name for each attribute
    attributes: tuple[str, ...]
    #: where the ranges come from, as a sentence
    method: str

    def poset(self) -> Poset:
        return replace(boxes(self.low, self.high), observed=self.scores.mean(axis=1))


def states_ranges(table: Table, margin: Any) -> bool:
    return margin is not None or any(role in table for role in ("low", "high", "ratings"))


def read_ranges(table: Table, margin: Any = None) -> Ranges:
    """``margin`` is a number, one for each score column, or one for each group by name."""
    given = {
        "low and high": "low" in table or "high" in table,
        "ratings": "ratings" in table,
        "a margin": margin is not None,
    }
    if len(ways := [way for way, used in given.items() if used]) > 1:
        raise InputError(f"Ranges can come from {' or from '.join(ways)}, but not from several. Keep one.")
    if given["low and high"]:
        return _with_own_scores(table, _from_bounds(table))
    if given["ratings"]:
        return _with_own_scores(table, _from_ratings(table))
    if "score" not in table:
        raise InputError("Nothing ranks the candidates. Give a column the role score, ratings, or low and high.")
    scores, names = table.matrix("score"), table.names("score")
    if margin is None:
        return Ranges(scores, scores, scores, names, f"{listed(names)} taken as exact, with no margin.")
    margins, stated = _margins(table, margin, len(names))
    low, high = _as_written(scores - margins, scores), _as_written(scores + margins, scores)
    return Ranges(scores, low, high, names, f"Ranges: {listed(names)}, plus or minus {stated}.")


def _from_bounds(table: Table) -> Ranges:
    table.require("low", "high")
    low, high, lows, highs = table.matrix("low"), table.matrix("high"), table.names("low"), table.names("high")
    if low.shape != high.shape:
        raise InputError(f"low has {len(lows)} column(s) and high has {len(highs)}. Give both for each attribute.")
    for row, column in np.argwhere(low > high)[:1]:
        raise InputError(
            f"{table.place(row)}: low > high, since {lows[column]!r} is {low[row, column]:g} and "
            f"{highs[column]!r} is {high[row, column]:g}. Are they swapped?"
        )
    names = tuple(f"{bottom} to {top}" for bottom, top in zip(lows, highs, strict=True))
    return Ranges(_as_written((low + high) / 2, high), low, high, names, f"Ranges: {listed(names)}.")


def _from_ratings(table: Table) -> Ranges:
    ratings, names = table.matrix("ratings"), table.names("ratings")
    low, high = ratings.min(axis=1, keepdims=True), ratings.max(axis=1, keepdims=True)
    means = _as_written(ratings.mean(axis=1, keepdims=True), high)
    return Ranges(means, low, high, ("mean rating",), f"Ranges: the lowest to the highest of {listed(names)}.")


def _with_own_scores(table: Table, ranges: Ranges) -> Ranges:
    if "score" not in table:
        stand_in = "mean" if "ratings" in table else "midpoint"
        return replace(ranges, method=f"{ranges.method} Their {stand_in} is the score.")
    scores, names = table.matrix("score"), table.names("score")
    if scores.shape != ranges.low.shape:
        raise InputError(
            f"There are {len(names)} score column(s) for {len(ranges.attributes)} range(s). Give one each."
        )
    return replace(ranges, scores=scores, attributes=names)


def _margins(table: Table, margin: Any, attributes: int) -> tuple[np.ndarray, str]:
    if not isinstance(margin, Mapping):
        margins = np.atleast_1d(finite_array("margin", margin, ndim=(0, 1)))
        if len(margins) not in (1, attributes) or (margins < 0).any():
            raise InputError(f"margin must be at least 0: one number, or one for each of {attributes} score column(s).")
        return margins, " and ".join(f"{each:g}" for each in margins)
    groups = table.groups("group")
    by_key = {fold(str(name)): number(f"The margin of {name!r}", value, 0) for name, value in margin.items()}
    keys = [fold(name) for name in groups.names]
    for name in margin:
        if fold(str(name)) not in keys:
            raise not_found("margin names no group", str(name), groups.names)
    if absent := [name for name, key in zip(groups.names, keys, strict=True) if key not in by_key]:
        raise InputError(f"There is no margin for {listed(absent)}. Give one for every group, if only 0.")
    stated = ", ".join(f"{by_key[key]:g} for {name}" for name, key in zip(groups.names, keys, strict=True))
    return np.array([by_key[key] for key in keys])[groups.indices, None], stated


def _as_written(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """To 12 significant digits: in binary 0.7 + 0.1 is less than 0.8, and would miss a cutoff that it meets."""
    size = np.maximum(np.abs(values), np.abs(like))
    digits = np.clip(11 - np.floor(np.log10(np.where(size > 0, size, 1))), 0, 22)
    return np.where(values == like, values, np.round(values * 10**digits) / 10**digits)
