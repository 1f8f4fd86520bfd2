"""The columns that have a role and the rows that are kept, with the reason for each row that is not."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fair_envs.core.errors import InputError
from fair_envs.tables.column import Column
from fair_envs.tables.conditions import meets
from fair_envs.tables.files import read_file
from fair_envs.tables.references import THE_REST, Reference, column_readings, condition_readings, resolve
from fair_envs.tables.sheet import MAX_BYTES, Sheet, check_size, from_frame
from fair_envs.tables.summaries import summary_rows
from fair_envs.tables.words import fold, listed

_TYPED_FORMATS = {".parquet": pd.read_parquet, ".dta": pd.read_stata}


class Request(NamedTuple):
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
        self.sheet, self.kept = sheet, np.arange(len(sheet.row_names))
        self.columns: dict[int, Column] = {}
        self.roles: dict[str, list[tuple[Column, Reference]]] = {role: [] for role, _ in request.columns}
        #: reason -> rows
        self.dropped: dict[str, int] = {}
        find = partial(resolve, sheet.source, sheet.header)
        for role, text in request.columns:
            self.roles[role] += [self._column(*find(column_readings(text)))] if text != THE_REST else []
        conditions = {text: self._column(*find(condition_readings(text))) for text in request.where}
        self.drop(summary_rows(sheet, self.columns.values()), "for a total or the like, not a record")
        rest = [(at, Reference(name)) for at, name in enumerate(sheet.header) if name and at not in self.columns]
        for role in [role for role, text in request.columns if text == THE_REST]:
            self.roles[role] += [self._column(*each) for each in rest]
            if not self.roles[role]:
                raise InputError(f"{role}={THE_REST} stands for the columns with no other use, and there are none.")
        for text, (column, condition) in conditions.items():
            if condition.sign not in ("=", "==") or column.holds_numbers(self.kept) or column.holds_dates(self.kept):
                self.drop_missing(column)
            self.drop(~meets(column, self.kept, condition), f"not meeting {text}", show_rows=False)
        for column, _ in [each for role in self.roles if role not in request.may_be_empty for each in self.roles[role]]:
            self.drop_missing(column)

    def account(self) -> str:
        read, used = len(self.sheet.row_names), len(self.kept)
        reasons = ": " * bool(self.dropped) + "; ".join(f"{count:,} {why}" for why, count in self.dropped.items())
        return f"{self.sheet.source}: read {read:,} rows, used {used:,}, dropped {read - used:,}{reasons}."

    def _column(self, at: int, reference: Reference) -> tuple[Column, Reference]:
        column = self.columns.setdefault(at, Column(self.sheet, self.sheet.header[at], self.sheet.cells[at]))
        column.format = reference.format or column.format
        return column, reference

    def drop_missing(self, column: Column) -> None:
        missing = column.missing(self.kept)
        spellings = [text for text in dict.fromkeys(column.texts(self.kept[missing][:1000])) if text]
        self.drop(missing, f"with no {column.name!r}" + f", written {listed(spellings, 4)}" * bool(spellings))

    def drop(self, unwanted: np.ndarray, reason: str, show_rows: bool = True) -> None:
        if count := int(unwanted.sum()):
            self.dropped = self.dropped | {reason + f" ({self.sheet.rows(self.kept[unwanted])})" * show_rows: count}
            self.kept = self.kept[~unwanted]
        if not len(self.kept):
            raise InputError(f"No row is left. {self.account()}")


def select(data: Any, request: Request) -> Selection:
    if isinstance(data, pd.DataFrame):
        return Selection(from_frame("The DataFrame", data, partial(request.positions, "The DataFrame")), request)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"data must be a file's path or a pandas DataFrame, not a {type(data).__name__}.")
    path, sheet_name = Path(data).expanduser(), ""
    if not os.path.isfile(path) and "#" in path.name:
        book, _, sheet_name = path.name.rpartition("#")
        path = path.parent / book
    if not os.path.isfile(path):
        raise InputError(f"There is no file {os.fspath(data)[:300]}. Give the path of a table, such as a CSV file.")
    return _select_from_file(path.absolute(), sheet_name, (path.stat().st_size, path.stat().st_mtime_ns), request)


@lru_cache(maxsize=2)
def _select_from_file(path: Path, sheet_name: str, version: tuple[int, int], request: Request) -> Selection:
    """Cached, since one run builds its env many times."""
    check_size(path.name, version[0], MAX_BYTES, "bytes")
    choose = partial(request.positions, path.name)
    if path.suffix.lower() not in _TYPED_FORMATS:
        names = frozenset(fold(reading.name) for readings in request.readings() for reading in readings)
        return Selection(read_file(path, sheet_name, names, choose), request)
    try:
        frame = _TYPED_FORMATS[path.suffix.lower()](path)
    except Exception as error:  # each reader has kinds of its own
        raise InputError(f"{path.name} cannot be read as a {path.suffix} file: {error}. Save it as CSV.") from None
    # Widened as it is, a single-precision 0.7 would miss a cutoff of 0.7.
    single = frame.select_dtypes("float32").columns
    frame[single] = frame[single].astype(str).astype(float)
    return Selection(replace(from_frame(path.name, frame, choose), row_names=np.arange(1, len(frame) + 1)), request)
