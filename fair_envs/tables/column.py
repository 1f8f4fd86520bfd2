"""One column's cells, read as numbers, dates or labels.

The way of writing is settled on the whole column, so that it does not depend on which rows are kept. A bad cell
is an error only in a kept row.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from fair_envs.core.errors import InputError
from fair_envs.tables import dates, numbers
from fair_envs.tables.numbers import COMMA, MARK_NAMES, POINT
from fair_envs.tables.sheet import Sheet
from fair_envs.tables.words import MISSING, MISSING_AMONG_NUMBERS, clean, fold


@dataclass(eq=False, repr=False)
class Column:
    sheet: Sheet
    position: int
    #: one of ``references.FORMATS``, if the user gave one
    format: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.sheet.header[self.position]

    @property
    def cells(self) -> np.ndarray:
        """Texts, or a DataFrame's own numbers."""
        return self.sheet.cells[self.position]

    def texts(self, rows: np.ndarray) -> list[str]:
        return ["" if cell != cell else clean(str(cell)) for cell in self.cells[rows].tolist()]

    def complain(self, row: int, fault: str) -> InputError:
        text = self.texts(np.array([row]))[0]
        return InputError(f"{self.sheet.place(row)}: {self.name!r} is {text[:80]!r}, {fault}")

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The distinct texts, and each row's index among them."""
        typed = self.cells.dtype.kind in "iuf"
        codes, cells = pd.factorize(self.cells if typed else self.cells.astype(object), use_na_sentinel=False)
        return ["" if cell != cell else clean(str(cell)) for cell in cells.tolist()], codes.astype(np.int32)

    @cached_property
    def missing(self) -> np.ndarray:
        if self._plain_numbers is not None:
            return np.isnan(self._plain_numbers)
        texts, codes = self.distinct
        if self.format == "text":
            return np.array([not text for text in texts])[codes]
        words = {index: fold(text) for index, text in enumerate(texts) if not text[:1].isdigit()}
        absent = np.zeros(len(texts), dtype=np.bool_)
        absent[[index for index, word in words.items() if word in MISSING]] = True
        if doubtful := [index for index, word in words.items() if word in MISSING_AMONG_NUMBERS]:
            absent[doubtful] = True
            others = [texts[index] for index in np.flatnonzero(~absent)[:100]]
            absent[doubtful] = 2 * sum(_is_numeral(text) or dates.looks_like_date(text) for text in others) > len(
                others
            )
        return absent[codes]

    def holds_numbers(self, rows: np.ndarray) -> bool:
        """Whether most of these rows do, which makes any other cell a mistake."""
        if self.format == "text" or self._plain_numbers is not None:
            return self.format != "text"
        sample = self.texts(rows[:: len(rows) // 1000 + 1])
        return 2 * sum(map(_is_numeral, sample)) > len(sample)

    def holds_dates(self, rows: np.ndarray) -> bool:
        sample = self.texts(rows[:: len(rows) // 1000 + 1])
        return self.format != "text" and 2 * sum(map(dates.looks_like_date, sample)) > len(sample)

    def numbers(
        self, rows: np.ndarray, cure: str = "Correct it, or empty the cell to leave the row out."
    ) -> np.ndarray:
        values = self._numbers[rows]
        if len(bad := rows[~np.isfinite(values)]):
            others = f" ({len(bad):,} rows have this fault)" * (len(bad) > 1)
            numeral = _is_numeral(self.texts(bad[:1])[0]) and np.isnan(self._numbers[bad[0]])
            fault = "is not written like the column's other numbers" if numeral else "is not a finite number"
            raise self.complain(bad[0], f"which {fault}{others}. {cure}")
        return values

    def dates(self, rows: np.ndarray) -> np.ndarray:
        values = self._dates[rows]
        if len(bad := rows[np.isnat(values)]):
            raise self.complain(bad[0], "which is not a date in the column's format. Write dates like 2024-01-31.")
        return values

    @cached_property
    def _plain_numbers(self) -> np.ndarray | None:
        """The quick way, for a column that Python reads as it stands and that can mean nothing else."""
        cells = self.cells
        if cells.dtype.kind in "iuf":
            return cells.astype(np.float64)
        if self.format in ("text", "decimal-comma"):
            return None
        values, filled = np.full(len(cells), np.nan), cells != ""
        try:
            values[filled] = cells[filled].astype(np.float64)
        except ValueError:
            return None
        pointed = cells[np.strings.find(cells, POINT) >= 0]
        if len(pointed) and all(numbers.reads_two_ways(text.strip()) for text in pointed):
            return None
        return None if (np.strings.find(cells, "_") >= 0).any() else values

    @cached_property
    def _numbers(self) -> np.ndarray:
        if self._plain_numbers is not None:
            return self._plain_numbers
        texts, codes = self.distinct
        bare, units = zip(*map(numbers.split_unit, texts), strict=True)
        mark = self._decimal_mark(bare)
        values = np.array([numbers.to_number(text, mark) for text in bare])
        if signs := Counter(unit for unit, value in zip(units, values, strict=True) if unit and value == value):
            # $5 beside 5 is the same money, but 5% beside 0.05, or beside €5, is not.
            unit = signs.most_common(1)[0][0]
            values[[each != unit and (each != "" or unit == "%") for each in units]] = np.nan
            self.notes.append(f"{self.name!r} is in {unit}: the sign is left off, and the numbers are not rescaled.")
        return values[codes]

    def _decimal_mark(self, texts: tuple[str, ...]) -> str:
        if self.format in MARK_NAMES.values():
            return COMMA if self.format == MARK_NAMES[COMMA] else POINT
        if proofs := Counter(numbers.proven_marks(texts)):
            return proofs.most_common(1)[0][0]
        index = next((index for index, text in enumerate(texts) if numbers.reads_two_ways(text)), None)
        if index is None:
            return POINT
        text, mark = texts[index], self.sheet.decimal_mark
        if not mark and COMMA not in text and self.sheet.separator != ";":
            # 950 beside 1.250 suggests thousands, except where commas part the fields.
            mark = POINT if self.sheet.separator == "," or not any(map(str.isdigit, texts)) else ""
        if not mark:
            ways = " or ".join(
                f"'{self.name}:{name}' for {numbers.to_number(text, each):g}" for each, name in MARK_NAMES.items()
            )
            raise self.complain(self._first_row_of(index), f"which reads two ways. Name the column as {ways}.")
        other = MARK_NAMES[COMMA if mark == POINT else POINT]
        self.notes.append(
            f"In {self.name!r}, {text} is read as {numbers.to_number(text, mark):g}. "
            f"If that is wrong, name the column as '{self.name}:{other}'."
        )
        return mark

    @cached_property
    def _dates(self) -> np.ndarray:
        texts, codes = self.distinct
        order = self.format if self.format.endswith("-first") else dates.proven_order(texts)
        index = next((index for index, text in enumerate(texts) if dates.reads_two_ways(text)), None)
        if not order and index is not None:
            cure = f"Name the column as '{self.name}:day-first' or '{self.name}:month-first'."
            raise self.complain(self._first_row_of(index), f"and no date shows whether the day comes first. {cure}")
        return dates.to_dates(texts, order)[codes]

    def _first_row_of(self, index: int) -> int:
        return int(np.argmax(self.distinct[1] == index))


def _is_numeral(text: str) -> bool:
    return bool(numbers.marks_of(numbers.split_unit(text)[0]))
