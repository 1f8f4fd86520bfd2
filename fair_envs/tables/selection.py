"""The columns that have a role and the rows that are kept, with the reason for each row that is not."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fair_envs.core.errors import InputError
from fair_envs.core.specs import TableHandle
from fair_envs.tables.column import Column
from fair_envs.tables.conditions import meets
from fair_envs.tables.files import read_file
from fair_envs.tables.references import THE_REST, Reference, column_readings, condition_readings, resolve
from fair_envs.tables.sheet import Sheet, from_frame
from fair_envs.tables.words import fold, listed


@dataclass(frozen=True)
class Request:
    #: (role, a column as the user wrote it)
    columns: tuple[tuple[str, str], ...]
    where: tuple[str, ...]
    #: roles whose missing values drop no row
    may_be_empty: tuple[str, ...]

    def readings(self) -> list[tuple[Reference, ...]]:
        named = [column_readings(text) for _, text in self.columns if text != THE_REST]
        return named + [condition_readings(text) for text in self.where]

    def positions(self, source: str, header: Sequence[str]) -> list[int]:
        named = [resolve(source, header, readings)[0] for readings in self.readings()]
        everything = any(text == THE_REST for _, text in self.columns)
        return [position for position, name in enumerate(header) if position in named or (everything and name)]


class Selection:
    def __init__(self, sheet: Sheet, request: Request) -> None:
        self.sheet = sheet
        self.columns: dict[int, Column] = {}
        self.roles: dict[str, list[tuple[Column, Reference]]] = {role: [] for role, _ in request.columns}
        for role, text in request.columns:
            if text != THE_REST:
                self.roles[role].append(self._column(column_readings(text)))
        conditions = {text: self._column(condition_readings(text)) for text in request.where}
        rest = [name for position, name in enumerate(sheet.header) if name and position not in self.columns]
        for role, text in request.columns:
            if text == THE_REST:
                self.roles[role] += [self._column([Reference(name)]) for name in rest]
                if not self.roles[role]:
                    raise InputError(f"{role}={THE_REST} stands for the columns with no other use, and there are none.")

        self.kept = np.arange(len(sheet.row_names))
        #: reason -> rows
        self.dropped: dict[str, int] = {}
        self._drop(self.kept >= len(self.kept) - sheet.summary_rows, "summing up the others")
        for text, (column, condition) in conditions.items():
            self._drop_missing(column)
            self._drop(~meets(column, self.kept, condition), f"not meeting {text}", show_rows=False)
        for role, columns in self.roles.items():
            for column, _ in columns if role not in request.may_be_empty else []:
                self._drop_missing(column)

    def account(self) -> str:
        read, used = len(self.sheet.row_names), len(self.kept)
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        return f"{self.sheet.source}: read {read:,} rows, used {used:,}, dropped {read - used:,}" + (
            f": {reasons}." if reasons else "."
        )

    def _column(self, readings: Sequence[Reference]) -> tuple[Column, Reference]:
        position, reference = resolve(self.sheet.source, self.sheet.header, readings)
        column = self.columns.setdefault(position, Column(self.sheet, position))
        column.format = reference.format or column.format
        return column, replace(reference, name=column.name)

    def _drop_missing(self, column: Column) -> None:
        missing = column.missing[self.kept]
        spellings = [text for text in dict.fromkeys(column.texts(self.kept[missing][:1000])) if text]
        self._drop(missing, f"with no {column.name!r}" + f", written {listed(spellings, 4)}" * bool(spellings))

    def _drop(self, unwanted: np.ndarray, reason: str, show_rows: bool = True) -> None:
        if count := int(unwanted.sum()):
            first = ", ".join(map(str, self.sheet.row_names[self.kept[unwanted][:3]])) + ", ..." * (count > 3)
            self.dropped[reason + f" (row{'s' * (count > 1)} {first})" * show_rows] = count
            self.kept = self.kept[~unwanted]
        if not len(self.kept):
            raise InputError(f"No row is left. {self.account()}")


def select(data: Any, request: Request) -> Selection:
    data = data.frame if isinstance(data, TableHandle) else data
    if isinstance(data, pd.DataFrame):
        return Selection(from_frame(data, lambda header: request.positions("The DataFrame", header)), request)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"data must be a file's path or a pandas DataFrame, not a {type(data).__name__}.")
    path, sheet_name = Path(data).expanduser(), ""
    if not os.path.isfile(path) and "#" in path.name:
        book, _, sheet_name = path.name.rpartition("#")
        path = path.parent / book
    if not os.path.isfile(path):
        raise InputError(f"There is no file {os.fspath(data)[:300]}. Give the path of a CSV, TSV or xlsx file.")
    status = path.stat()
    return _select_from_file(path.absolute(), sheet_name, (status.st_size, status.st_mtime_ns), request)


@lru_cache(maxsize=2)
def _select_from_file(path: Path, sheet_name: str, version: tuple[int, int], request: Request) -> Selection:
    """Cached, since one run builds its env many times."""
    names = frozenset(fold(reading.name) for readings in request.readings() for reading in readings)
    return Selection(read_file(path, sheet_name, names, lambda header: request.positions(path.name, header)), request)
