"""A table of past prices and sales: one row per segment and period, or one column per segment."""

import calendar
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.pricing.instance import MAX_SEGMENTS
from fair_envs.tables import Table, read_table
from fair_envs.tables.words import fold

ROLES = ("segment", "price", "quantity", "time")
_MONTHS = {name.casefold(): at for names in (calendar.month_name, calendar.month_abbr) for at, name in enumerate(names)}


@dataclass(frozen=True, eq=False)
class History:
    """Arrays have one entry per price."""

    table: Table
    names: tuple[str, ...]
    segments: np.ndarray
    #: indices into the table
    rows: np.ndarray
    prices: np.ndarray
    quantities: np.ndarray | None
    notes: tuple[str, ...] = ()

    def periods(self) -> tuple[np.ndarray, list[str]]:
        """Each price's period, counted from 0, and the periods' names. Several time columns sort in their order."""
        self.table.require(*["time"] * (not _columns_of(self.table, "time")))
        columns = [_times(self.table, role)[self.rows] for role in _columns_of(self.table, "time")]
        periods = np.zeros(len(self.rows), dtype=np.int64)
        for times in columns:
            distinct, ranks = np.unique(times, return_inverse=True)
            _, first, periods = np.unique(periods * len(distinct) + ranks, return_index=True, return_inverse=True)
        return periods, ["-".join(map(_spelt, times)) for times in zip(*(each[first] for each in columns), strict=True)]


def read_history(data: Any, columns: Any, where: Any) -> History:
    """A repeated ``price`` is one column per segment, paired in order with the ``quantity`` columns."""
    apart: dict[str, Any] = {}
    for role, names in columns.items() if isinstance(columns, Mapping) else ():
        role = one_of("role", fold(str(role)), ROLES)
        repeated = role != "segment" and isinstance(names, list | tuple) and len(names) > 1
        apart |= {f"{role} {at + 1}": name for at, name in enumerate(names)} if repeated else {role: names}
    # A gap in one segment's column must not cost the others their row.
    optional = tuple(role for role in apart if role.startswith(("price ", "quantity ")))
    table = read_table(data, apart, where, None if apart else ROLES, optional)
    prices, quantities = _columns_of(table, "price") or ["price"], _columns_of(table, "quantity")
    table.require(*prices)
    if len(quantities) not in (0, len(prices)) or (len(prices) > 1 and "segment" in table):
        raise InputError(
            "Give one price and one quantity with a segment column; or leave segment out, and give a price and a "
            "quantity column for each segment, in the same order."
        )
    history = _by_column(table, prices, quantities) if len(prices) > 1 else _by_row(table)
    if (count := len(history.names)) > MAX_SEGMENTS:
        raise InputError(f"There are {count} segments, and the limit is {MAX_SEGMENTS}. Keep some with --where.")
    return history


def _columns_of(table: Table, role: str) -> list[str]:
    return [name for name in table.selection.roles if name.partition(" ")[0] == role]


def _by_row(table: Table) -> History:
    names, segments = table.groups("segment") if "segment" in table else (("all",), np.zeros(len(table), dtype=int))
    prices, quantities = _amounts(table, "price"), _amounts(table, "quantity") if "quantity" in table else None
    return History(table, names, segments, np.arange(len(table)), prices, quantities)


def _by_column(table: Table, prices: list[str], quantities: list[str]) -> History:
    pairs = [[role, *quantities[at : at + 1]] for at, role in enumerate(prices)]
    rows = [np.flatnonzero(np.all([table.stated(role) for role in pair], axis=0)) for pair in pairs]
    names, notes = _own_words([table.name(role) for role in prices]), []
    for name, pair, own in zip(names, pairs, rows, strict=True):
        if not len(own):
            raise InputError(f"Segment {name!r} has no row with its values. Leave its columns out.")
        notes.append(f"Segment {name!r}: {' with '.join(repr(table.name(role)) for role in pair)}, {len(own):,} rows.")
    amounts = np.hstack(
        [[_amounts(table.take(own), role) for role in pair] for pair, own in zip(pairs, rows, strict=True)]
    )
    segments = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
    return History(
        table, names, segments, np.hstack(rows), amounts[0], amounts[1] if quantities else None, tuple(notes)
    )


def _own_words(headers: list[str]) -> tuple[str, ...]:
    """price_north and price_south become north and south."""
    if len(set(headers)) < len(headers):
        raise InputError("A price column is given twice. Give each segment its own.")
    words = [re.findall(r"[^\W_]+", header) for header in headers]
    start, end = (len(os.path.commonprefix([each[::step] for each in words])) for step in (1, -1))
    names = tuple(" ".join(each[start : len(each) - end]) for each in words)
    return names if all(names) and len(set(names)) == len(names) else tuple(headers)


def _amounts(table: Table, role: str) -> np.ndarray:
    values = table.numbers(role)
    if values.min() < 0:
        raise InputError(
            f"{table.place(int(values.argmin()))}: {table.name(role)!r} is {values.min():g}, and a "
            f"{role.partition(' ')[0]} cannot be negative. Correct it, or leave such rows out with "
            f"--where '{table.name(role)}>=0'."
        )
    return values


def _times(table: Table, role: str) -> np.ndarray:
    column, reference = table.selection.roles[role][0]
    texts = table.take(np.arange(len(table))[:: len(table) // 5000 + 1]).texts(role)
    if all(fold(text) in _MONTHS for text in texts) and role != "time":
        months = table.groups(role)
        if all(fold(name) in _MONTHS for name in months.names):
            return np.array([_MONTHS[fold(name)] for name in months.names], dtype=float)[months.indices]
    # As decimals, 2023.10 comes before 2023.9, and 01.24 before 12.23.
    year_first = all(re.fullmatch(r"(19|20)\d\d[.,][1-9]\d?", text) for text in texts) and any(
        re.search("[.,]1[012]$", text) for text in texts
    )
    month_first = all(re.fullmatch(r"(0?[1-9]|1[012])[.,]\d\d", text) for text in texts)
    if (year_first or month_first) and not reference.format:
        raise InputError(
            f"{table.place(0)}: {column.name!r} is {texts[0]!r}, which may be a number, or a month and a year. Write "
            f"months like 2024-01, or name the column as '{column.name}:decimal-point' if these are numbers."
        )
    return table.times(role)


def _spelt(time: Any) -> str:
    return str(time).removesuffix("T00:00:00") if isinstance(time, np.datetime64) else f"{time:.15g}"
