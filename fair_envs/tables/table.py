"""A table's columns by role."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.core.specs import TableHandle
from fair_envs.tables.column import Column
from fair_envs.tables.labels import NOT_STATED, Groups, by_cuts, by_label, crossed
from fair_envs.tables.references import Reference
from fair_envs.tables.selection import Request, Selection, select
from fair_envs.tables.sheet import check_size
from fair_envs.tables.words import fold, listed, not_found

#: rows times encoded features, at 8 bytes each
MAX_FEATURE_CELLS = 100_000_000
#: (no, yes) pairs whose positive label goes without saying
_YES_AND_NO = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]


class Features(NamedTuple):
    """Columns as numbers that a model can be fitted to."""

    #: each feature's name
    names: tuple[str, ...]
    #: (rows, names): float64, not scaled, with no constant added
    values: np.ndarray


def read_table(
    data: Any, columns: Any, where: Any = (), roles: Iterable[str] | None = None, may_be_empty: Any = ("id",)
) -> "Table":
    """Read the columns that have a role, from the rows that meet ``where`` and have a value in each of them.

    ``data`` is a DataFrame or a file, which is parsed once while it stays unchanged. ``columns`` maps each of the
    allowed ``roles`` to a name or a list of names, and ``where`` is a condition or a list of them; the manual's
    "Your own table" has their forms. A missing value in a role that ``may_be_empty`` drops no row.
    """
    if isinstance(data := data.frame if isinstance(data, TableHandle) else data, Table):
        return data
    allowed = None if roles is None else list(roles)
    if not isinstance(columns, Mapping) or not columns:
        known = f" The roles are: {', '.join(allowed)}." if allowed else ""
        raise InputError(f"Say which column has which role: columns={{role: name}}, or --column ROLE=NAME.{known}")
    pairs = [(role, name) for role, names in columns.items() for name in _as_texts(names)]
    pairs = pairs if allowed is None else [(one_of("role", fold(str(role)), allowed), name) for role, name in pairs]
    return Table(select(data, Request(tuple(dict.fromkeys(pairs)), _as_texts(where), may_be_empty)))


def _as_texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        raise InputError(f"Expected a text or a list of texts, not {value!r}.")
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return () if value is None else tuple(map(str, value if several else [value]))


@dataclass(frozen=True, repr=False)
class Table:
    """Each method gives one entry per kept row, in the file's order, or raises an ``InputError`` that names the cell.

    ``role in table`` says whether a role was given. Read ``notes`` last: reading a column can add to them. Two
    reads of an unchanged file are equal, so what is fitted to a table can be cached on it.
    """

    selection: Selection

    @property
    def _kept(self) -> np.ndarray:
        return self.selection.kept

    def __len__(self) -> int:
        return len(self._kept)

    def __contains__(self, role: str) -> bool:
        return role in self.selection.roles

    def __deepcopy__(self, memo: dict[int, Any]) -> "Table":
        return self

    @property
    def source(self) -> str:
        """The file's name, without its folder."""
        return self.selection.sheet.source

    @property
    def rows(self) -> np.ndarray:
        """Each row's number as a spreadsheet shows it, or its label in the DataFrame."""
        return self.selection.sheet.row_names[self._kept]

    @property
    def counts(self) -> dict[str, Any]:
        """Rows ``read``, ``used`` and ``dropped``, and the ``reasons``."""
        read, reasons = len(self.selection.sheet.row_names), dict(self.selection.dropped)
        return {"read": read, "used": len(self), "dropped": read - len(self), "reasons": reasons}

    @property
    def notes(self) -> tuple[str, ...]:
        """The row counts, then whatever else a reader should know of how the table was read."""
        of_columns = [note for column in self.selection.columns.values() for note in column.notes.values()]
        return tuple(dict.fromkeys([self.selection.account(), *self.selection.sheet.notes, *of_columns]))

    def take(self, indices: np.ndarray) -> "Table":
        """These rows, in this order."""
        selection = copy(self.selection)
        selection.kept = self._kept[indices]
        return Table(selection)

    def place(self, index: int) -> str:
        """For messages: "sales.csv, row 17"."""
        return f"{self.source}, {self.selection.sheet.rows([self._kept[index]])}"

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

    def stated(self, role: str) -> np.ndarray:
        """Whether each row has a value in all of the role's columns."""
        return ~np.any([column.missing(self._kept) for column, _ in self._all(role)], axis=0)

    def groups(self, role: str) -> Groups:
        """``names`` and ``indices``. Several columns give every combination that occurs."""
        if not (stated := self.stated(role)).any():
            raise InputError(f"No row has a value in {listed(self.names(role))}.")
        groups = reduce(crossed, [self._groups(*each, self._kept[stated]) for each in self._all(role)])
        indices = np.full(len(self), len(groups.names))
        indices[stated] = groups.indices
        return Groups(groups.names + (NOT_STATED,) * (not stated.all()), indices)

    def binary(self, role: str, positive: Any = None) -> np.ndarray:
        """Whether each row has the ``positive`` label, or one of a list. 1, true, yes and ``grade>=10`` need none."""
        column, reference = self._one(role)
        groups = self._groups(column, reference, self._kept)
        keys, wanted = [fold(name) for name in groups.names], _as_texts(positive)
        if not wanted and reference.sign not in ("", ":"):
            wanted = (groups.names[reference.sign[0] == ">"],)
        if not wanted and tuple(keys) not in _YES_AND_NO:
            how = f"with positive= or --set positive=VALUE. It has {listed(groups.names)}"
            raise InputError(f"Say which value of {column.name!r} is the good one, {how}.")
        chosen = np.zeros(len(keys), dtype=np.bool_)
        for label in wanted or groups.names[1:]:
            if fold(label) not in keys:
                raise not_found(f"{column.name!r} has no value", label, groups.names)
            chosen[keys.index(fold(label))] = True
        if chosen.all():
            raise InputError(f"Every row of {column.name!r} is positive. It needs both outcomes.")
        good, bad = (listed(np.array(groups.names)[side].tolist()) for side in (chosen, ~chosen))
        column.notes["positive"] = f"{column.name!r} is positive for {good}, and not for {bad}."
        return chosen[groups.indices]

    def features(self, role: str) -> Features:
        """Numbers as they are. Text gets a 0/1 feature for each value but the commonest, which an intercept covers."""
        plan: list[tuple[str, np.ndarray, int | None]] = []
        for column, cut in self._all(role):
            if not cut.sign and column.holds_numbers(self._kept):
                cure = f"Correct it, or name the column as '{column.name}:text' if it holds categories."
                plan.append((column.name, column.numbers(self._kept, cure), None))
                continue
            kinds = self._groups(column, cut, self._kept, "Leave it out of the features.")
            rarer = np.delete(range(len(kinds.names)), kinds.sizes.argmax())
            plan += [(f"{column.name}={kinds.names[at]}", kinds.indices, at) for at in rarer]
            column.notes["feature"] = f"{column.name!r} is encoded as categories."
        check_size(f"Encoded, {self.source}", len(self) * len(plan), MAX_FEATURE_CELLS, "numbers")
        values = np.empty((len(self), len(plan)))
        for position, (_, cells, level) in enumerate(plan):
            values[:, position] = cells if level is None else cells == level
        return Features(tuple(name for name, _, _ in plan), values)

    def _groups(self, column: Column, cut: Reference, rows: np.ndarray, cure: str = "") -> Groups:
        cure = cure or f"Numbers can be cut into groups, as in '{column.name}<=25'."
        return by_cuts(column, rows, cut) if cut.sign else by_label(column, rows, cure)

    def _all(self, role: str) -> list[tuple[Column, Reference]]:
        self.require(role)
        return self.selection.roles[role]

    def _one(self, role: str) -> tuple[Column, Reference]:
        if len(columns := self._all(role)) > 1:
            raise InputError(f"The role {role} takes one column, not {listed(self.names(role))}.")
        return columns[0]

    @staticmethod
    def _uncut(column: Column, reference: Reference) -> Column:
        if reference.sign:
            raise InputError(f"{column.name!r} cannot take {reference.sign + reference.value!r}: only groups are cut.")
        return column
