"""The cells of a table before they are given a meaning, from rows of text or from a DataFrame."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd

from fair_envs.core.errors import InputError
from fair_envs.tables import numbers
from fair_envs.tables.limits import check_rows
from fair_envs.tables.words import clean, fold

#: Sixteen bytes a cell, where a Python string takes sixty.
TEXT = np.dtypes.StringDType()
_CHUNK = 2_000
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "totaal", "totale"}

#: header -> the positions of the columns to keep
Chooser = Callable[[Sequence[str]], Sequence[int]]


@dataclass(eq=False, repr=False)
class Sheet:
    source: str
    header: list[str]
    #: by position in the header
    cells: dict[int, np.ndarray]
    #: each row's number as a spreadsheet shows it, or its label in a DataFrame
    row_names: np.ndarray
    separator: str = ""
    #: the one that the first rows' numbers prove, if any
    decimal_mark: str = ""
    #: how many of the last rows sum up the others
    summary_rows: int = 0
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.source}, row {self.row_names[row]}"


def from_frame(frame: pd.DataFrame, choose: Chooser) -> Sheet:
    check_rows("The DataFrame", len(frame))
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        labels, frame = frame.index, frame.reset_index(allow_duplicates=True)
    else:
        labels = frame.index
    header = [clean(str(name)) for name in frame.columns]
    cells = {position: _cells_of(frame.iloc[:, position]) for position in choose(header)}
    return Sheet("The DataFrame", header, cells, labels.to_numpy())


def _cells_of(series: pd.Series) -> np.ndarray:
    series = series.infer_objects()
    if series.dtype.kind in "iu" and not series.hasnans:
        return series.to_numpy(np.int64 if series.dtype.kind == "i" else np.uint64, copy=True)
    if series.dtype.kind in "iuf":
        return series.to_numpy(np.float64, copy=True, na_value=np.nan)
    codes, distinct = pd.factorize(series)
    return np.array([*map(cell_text, distinct), ""], dtype=TEXT)[codes]


def cell_text(value: object) -> str:
    """A typed cell as text. A fourth decimal keeps a true 1.234 from looking like a thousand."""
    text = "" if value is None else str(value)
    return text + "0" if not isinstance(value, str) and numbers.reads_two_ways(text) else text


def from_rows(source: str, rows: Iterator[list[str]], header_at: int, choose: Chooser, separator: str = "") -> Sheet:
    """Keeps the chosen columns of the rows below the header. Empty rows are no rows."""
    header = [clean(name) for name in next(islice(rows, header_at, None))]
    parts: dict[int, list[np.ndarray]] = {position: [] for position in choose(header)}
    numbered = ((number, row) for number, row in enumerate(rows, header_at + 2) if "".join(row).strip())
    row_numbers: list[np.ndarray] = []
    last: deque[list[str]] = deque(maxlen=3)
    marks: set[str] = set()
    while chunk := list(islice(numbered, _CHUNK)):
        body = [row if len(row) == len(header) else _fit(source, at, row, header, separator) for at, row in chunk]
        if not row_numbers:
            marks = set(numbers.proven_marks(numbers.split_unit(clean(cell))[0] for row in body[:200] for cell in row))
        row_numbers.append(np.array([number for number, _ in chunk]))
        last.extend(body[-3:])
        for position, arrays in parts.items():
            arrays.append(np.array([row[position] for row in body], dtype=TEXT))
    if not row_numbers:
        raise InputError(f"{source} has a header and no rows below it.")
    cells = {position: np.concatenate(parts.pop(position)) for position in list(parts)}
    sheet = Sheet(source, header, cells, np.concatenate(row_numbers), separator, marks.pop() if len(marks) == 1 else "")
    while last and _is_summary(last.pop(), cells):
        sheet.summary_rows += 1
    if header_at:
        sheet.notes.append(f"The header is in row {header_at + 1}; what stands above it is skipped.")
    return sheet


def _fit(source: str, number: int, row: list[str], header: list[str], separator: str) -> list[str]:
    """A row of another length than the header. Extra cells, or a gap between spaces, would shift the columns."""
    extra = separator and "".join(row[len(header) :]).strip()
    if extra or (separator == " " and any(header[len(row) :])):
        raise InputError(
            f"{source}, row {number}: {len(row)} cells under a header of {len(header)}. "
            f"Give each row one cell per column, with quotes around any that holds {separator!r}."
        )
    return (row + [""] * len(header))[: len(header)]


def _is_summary(row: list[str], cells: dict[int, np.ndarray]) -> bool:
    """Its only text is a word like "Total", which is not a label that other rows have too."""
    texts = [(at, cell) for at, cell in enumerate(row) if any(map(str.isalpha, cell)) and not numbers.marks_of(cell)]
    if not texts or any(fold(cell).rstrip(":") not in _SUMMARIES for _, cell in texts):
        return False
    position, cell = texts[0]
    return position not in cells or np.count_nonzero(cells[position] == cell) == 1
