"""A table's columns by role."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.tables.column import Column
from fair_envs.tables.features import Features, encode
from fair_envs.tables.labels import NOT_STATED, Groups, by_cuts, by_label, crossed
from fair_envs.tables.references import Reference
from fair_envs.tables.selection import Request, Selection, select
from fair_envs.tables.words import fold, listed, not_found

#: (no, yes) pairs whose positive label goes without saying
_YES_AND_NO = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]


def read_table(
    data: Any,
    columns: Any,
    where: Any = (),
    roles: Iterable[str] | None = None,
    may_be_empty: tuple[str, ...] = ("id",),
) -> "Table":
    """Read the columns that have a role, from the rows that meet ``where`` and have a value in each of them.

    ``data`` is a DataFrame or the path of a CSV, TSV or xlsx file; text may be compressed. A file is parsed
    once while it stays unchanged. ``columns`` maps each of the allowed ``roles`` to a name or a list of names:

    - ``age<=25`` or ``age:25,40`` cuts numbers into groups;
    - ``:decimal-comma``, ``:decimal-point``, ``:day-first``, ``:month-first`` or ``:text`` after a name says
      how to read the column;
    - ``*`` is every column with no other use.

    ``where`` is a condition or a list of them, such as ``"region=West|South"`` or ``"week>=2024-01-01"``.
    A missing value in a role that ``may_be_empty`` drops no row; as a group, it is "(not stated)".
    """
    allowed = None if roles is None else list(roles)
    if not isinstance(columns, Mapping) or not columns:
        known = f" The roles are: {', '.join(allowed)}." if allowed else ""
        raise InputError(f"Say which column has which role: columns={{role: name}}, or --column ROLE=NAME.{known}")
    pairs = [
        (role if allowed is None else one_of("role", fold(str(role)), allowed), name)
        for role, names in columns.items()
        for name in _as_texts(names)
    ]
    return Table(select(data, Request(tuple(dict.fromkeys(pairs)), _as_texts(where), may_be_empty)))


def _as_texts(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    if isinstance(value, Mapping):
        raise InputError(f"Expected a text or a list of texts, not {value!r}.")
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


class Table:
    """Each method gives one entry per kept row, in the file's order, or raises an ``InputError`` that names the cell.

    ``role in table`` says whether a role was given. Read ``notes`` last: reading a column can add to them. Two
    reads of an unchanged file are equal, so what is fitted to a table can be cached on it.
    """

    def __init__(self, selection: Selection) -> None:
        self._selection, self._kept = selection, selection.kept
        self._notes: list[str] = []

    def __len__(self) -> int:
        return len(self._kept)

    def __contains__(self, role: str) -> bool:
        return role in self._selection.roles

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and other._selection is self._selection

    def __hash__(self) -> int:
        return id(self._selection)

    @property
    def source(self) -> str:
        """The file's name, without its folder."""
        return self._selection.sheet.source

    @property
    def rows(self) -> np.ndarray:
        """Each row's number as a spreadsheet shows it, or its label in the DataFrame."""
        return self._selection.sheet.row_names[self._kept]

    @property
    def counts(self) -> dict[str, Any]:
        """Rows ``read``, ``used`` and ``dropped``, and the ``reasons``."""
        read, reasons = len(self._selection.sheet.row_names), dict(self._selection.dropped)
        return {"read": read, "used": len(self), "dropped": read - len(self), "reasons": reasons}

    @property
    def notes(self) -> tuple[str, ...]:
        """The row counts, then whatever else a reader should know of how the table was read."""
        selection = self._selection
        of_columns = [note for column in selection.columns.values() for note in column.notes]
        return tuple(dict.fromkeys([selection.account(), *selection.sheet.notes, *of_columns, *self._notes]))

    def place(self, index: int) -> str:
        """For messages: "sales.csv, row 17"."""
        return self._selection.sheet.place(self._kept[index])

    def names(self, role: str) -> tuple[str, ...]:
        """The role's columns, as the header spells them."""
        return tuple(column.name for column, _ in self._all(role))

    def name(self, role: str) -> str:
        return self._one(role)[0].name

    def require(self, *roles: str) -> None:
        if absent := [role for role in roles if role not in self]:
            flags = " ".join(f"--column {role}=NAME" for role in absent)
            raise InputError(f"No column has the role {' or '.join(absent)}. Add it to columns=, or give {flags}.")

    def numbers(self, role: str) -> np.ndarray:
        """Finite float64 values of a role that takes one column."""
        return self._uncut(*self._one(role)).numbers(self._kept)

    def matrix(self, role: str) -> np.ndarray:
        """(rows, columns) of a role that takes one or more number columns."""
        return np.column_stack([self._uncut(*each).numbers(self._kept) for each in self._all(role)])

    def texts(self, role: str) -> list[str]:
        """The cells as they are written. Several columns, such as two names, are joined with a space."""
        columns = [self._uncut(*each).texts(self._kept) for each in self._all(role)]
        return [" ".join(cells).strip() for cells in zip(*columns, strict=True)]

    def holds_dates(self, role: str) -> bool:
        return self._one(role)[0].holds_dates(self._kept)

    def dates(self, role: str) -> np.ndarray:
        """``datetime64[s]`` values."""
        return self._uncut(*self._one(role)).dates(self._kept)

    def times(self, role: str) -> np.ndarray:
        """``dates``, or ``numbers`` if the column counts periods."""
        counts_periods = self._one(role)[0].holds_numbers(self._kept) and not self.holds_dates(role)
        return self.numbers(role) if counts_periods else self.dates(role)

    def groups(self, role: str) -> Groups:
        """``names`` and ``indices``. Several columns give every combination that occurs."""
        stated = ~np.any([column.missing[self._kept] for column, _ in self._all(role)], axis=0)
        if not stated.any():
            raise InputError(f"No row has a value in {listed(self.names(role))}.")
        groups = reduce(crossed, [self._groups(*each, self._kept[stated]) for each in self._all(role)])
        if stated.all():
            return groups
        indices = np.full(len(self), len(groups.names))
        indices[stated] = groups.indices
        return Groups((*groups.names, NOT_STATED), indices)

    def binary(self, role: str, positive: Any = None) -> np.ndarray:
        """Whether each row has the ``positive`` label, or one of a list. 1, true, yes and ``grade>=10`` need none."""
        column, reference = self._one(role)
        groups = self._groups(column, reference, self._kept)
        keys = [fold(name) for name in groups.names]
        wanted = _as_texts(positive)
        if not wanted and reference.sign not in ("", ":"):
            wanted = (groups.names[reference.sign[0] == ">"],)
        if not wanted and tuple(keys) not in _YES_AND_NO:
            raise InputError(
                f"Say which value of {column.name!r} is the good one, with positive= or --set positive=VALUE. "
                f"It has {listed(groups.names)}."
            )
        chosen = np.zeros(len(keys), dtype=np.bool_)
        for label in wanted or groups.names[1:]:
            if fold(label) not in keys:
                raise not_found(f"{column.name!r} has no value", label, groups.names)
            chosen[keys.index(fold(label))] = True
        if chosen.all():
            raise InputError(f"Every row of {column.name!r} is positive. It needs both outcomes.")
        good, bad = (listed(np.array(groups.names)[side].tolist()) for side in (chosen, ~chosen))
        values = chosen[groups.indices]
        self._notes.append(f"{column.name!r} is positive for {good} ({values.sum():,} rows), and not for {bad}.")
        return values

    def features(self, role: str) -> Features:
        """``names`` and ``values``: numbers as they are, and text as 0/1 columns."""
        columns: list[tuple[str, np.ndarray | Groups]] = []
        for column, reference in self._all(role):
            if reference.sign:
                columns.append((column.name, self._groups(column, reference, self._kept)))
            elif column.holds_numbers(self._kept):
                cure = f"Correct it, or name the column as '{column.name}:text' if it holds categories."
                columns.append((column.name, column.numbers(self._kept, cure)))
            else:
                columns.append(
                    (column.name, by_label(column, self._kept, "Leave it out of the features.", self._notes))
                )
        if encoded := [name for name, values in columns if isinstance(values, Groups)]:
            self._notes.append(f"Encoded as categories: {listed(encoded, 40)}.")
        return encode(columns, len(self))

    def _groups(self, column: Column, reference: Reference, rows: np.ndarray) -> Groups:
        if reference.sign:
            return by_cuts(column, rows, reference)
        return by_label(column, rows, f"Numbers can be cut into groups, as in '{column.name}<=25'.", self._notes)

    def _all(self, role: str) -> list[tuple[Column, Reference]]:
        self.require(role)
        return self._selection.roles[role]

    def _one(self, role: str) -> tuple[Column, Reference]:
        if len(columns := self._all(role)) > 1:
            raise InputError(f"The role {role} takes one column, not {listed(self.names(role))}.")
        return columns[0]

    @staticmethod
    def _uncut(column: Column, reference: Reference) -> Column:
        if reference.sign:
            raise InputError(f"{column.name!r} cannot take {reference.sign + reference.value!r}: only groups are cut.")
        return column
