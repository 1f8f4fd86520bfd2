"""One column's cells, read as numbers, dates or labels.

The way of writing is settled on the whole column, so that it does not depend on which rows are kept. A bad cell
is an error only in a kept row.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.tables import dates, numbers
from fair_envs.tables.numbers import COMMA, MARK_NAMES, POINT, is_numeral
from fair_envs.tables.sheet import Sheet
from fair_envs.tables.words import MAYBE_MISSING, MISSING, UNCOMPUTED, clean, fold, listed


@dataclass(eq=False, repr=False)
class Column:
    sheet: Sheet
    name: str
    #: texts, or a DataFrame's own numbers
    cells: np.ndarray
    #: one of ``references.FORMATS``, if the user gave one
    format: str = ""
    #: by subject, so that a later reading replaces an earlier one's
    notes: dict[str, str] = field(default_factory=dict)

    def texts(self, rows: np.ndarray) -> list[str]:
        return ["" if cell != cell else clean(str(cell)) for cell in self.cells[rows].tolist()]

    def complain(self, row: int, fault: str) -> InputError:
        place, text = f"{self.sheet.source}, row {self.sheet.row_names[row]}", self.texts(np.array([row]))[0]
        if text == UNCOMPUTED:
            text, fault = "=...", "a formula that was never computed. Open the file in a spreadsheet, and save it."
        return InputError(f"{place}: {self.name!r} is {text[:80]!r}, {fault}")

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The distinct texts, and each row's index among them."""
        seen: dict[object, int] = {}
        each = (seen.setdefault(cell if cell == cell else "", len(seen)) for cell in self.cells)
        codes = np.fromiter(each, np.int32, len(self.cells))  # with no Python string kept for each row
        return [clean(str(cell)) for cell in seen], codes

    def missing(self, rows: np.ndarray) -> np.ndarray:
        if self._plain_numbers is not None:
            return np.isnan(self._plain_numbers[rows])
        texts, codes = self.distinct
        if UNCOMPUTED in texts and (unknown := codes[rows] == texts.index(UNCOMPUTED)).any():
            raise self.complain(rows[unknown.argmax()], "")
        keys = [text if text[:1].isdigit() or self.format == "text" else fold(text) for text in texts]
        others = [text for text, key in zip(texts, keys, strict=True) if key not in MAYBE_MISSING][:100]
        typed = 2 * sum(is_numeral(text) or dates.looks_like_date(text) for text in others) > len(others)
        words = {""} if self.format == "text" else MAYBE_MISSING if typed else MISSING
        among_codes = not (self.format or typed) and any(re.fullmatch("(?!NO|YES)[A-Z]{2,5}", text) for text in others)
        if among_codes and (na := np.array([key == "na" for key in keys])[codes[rows]]).any():
            cure = f"Name the column as '{self.name}:text' if it is a value, or '{self.name}:na-missing' if it is not."
            raise self.complain(rows[na.argmax()], f"which may be missing, or a code like {listed(others, 3)}. {cure}")
        return np.array([key in words for key in keys])[codes[rows]]

    def holds_numbers(self, rows: np.ndarray) -> bool:
        """Whether most of these rows do, which makes any other cell a mistake."""
        if self.format == "text" or self._plain_numbers is not None:
            return self.format != "text"
        sample = self.texts(rows[:: len(rows) // 1000 + 1])
        return 2 * sum(map(is_numeral, sample)) > len(sample)

    def holds_dates(self, rows: np.ndarray) -> bool:
        sample = self.texts(rows[:: len(rows) // 1000 + 1])
        return self.format != "text" and 2 * sum(map(dates.looks_like_date, sample)) > len(sample)

    def numbers(self, rows: np.ndarray, cure: str = "Correct it, or empty it to leave the row out.") -> np.ndarray:
        if len(bad := rows[~np.isfinite(values := self.values[rows])]):
            others = f" ({len(bad):,} rows have this fault)" * (len(bad) > 1)
            numeral = is_numeral(self.texts(bad[:1])[0]) and np.isnan(self.values[bad[0]])
            fault = "is not written like the column's other numbers" if numeral else "is not a finite number"
            raise self.complain(bad[0], f"which {fault}{others}. {cure}")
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
    def values(self) -> np.ndarray:
        """Every row's number, or NaN."""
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
            self.notes["unit"] = f"{self.name!r} is in {unit}: the sign is left off, and nothing is rescaled."
        return values[codes]

    def _decimal_mark(self, texts: tuple[str, ...]) -> str:
        if self.format in MARK_NAMES.values():
            return COMMA if self.format == MARK_NAMES[COMMA] else POINT
        if proofs := Counter(numbers.proven_marks(texts)):
            return proofs.most_common(1)[0][0]
        if (index := next((at for at, text in enumerate(texts) if numbers.reads_two_ways(text)), None)) is None:
            return POINT
        # The other columns may show which it is. A workbook's typed numbers say nothing of how a text was meant.
        cells = (cell for row in self.sheet.sample.values() for cell in row if self.sheet.separator)
        marks = set(numbers.proven_marks(numbers.split_unit(clean(cell))[0] for cell in cells))
        text, mark = texts[index], marks.pop() if len(marks) == 1 else ""
        if not mark and COMMA not in text and self.sheet.separator != ";":
            # 950 beside 1.250 suggests thousands, except where commas part the fields.
            mark = POINT if self.sheet.separator == "," or not any(map(str.isdigit, texts)) else ""
        if not mark:
            ways = (f"'{self.name}:{name}' for {numbers.to_number(text, at):g}" for at, name in MARK_NAMES.items())
            fault = f"which reads two ways. Name the column as {' or '.join(ways)}."
            raise self.complain(int(np.argmax(self.distinct[1] == index)), fault)
        read, other = numbers.to_number(text, mark), f"'{self.name}:{MARK_NAMES[COMMA if mark == POINT else POINT]}'"
        self.notes["mark"] = f"In {self.name!r}, {text} is read as {read:g}. If that is wrong, name it {other}."
        return mark

    def dates(self, rows: np.ndarray) -> np.ndarray:
        texts, codes = self.distinct
        order = self.format if self.format.endswith("-first") else dates.proven_order(texts)
        index = next((index for index, text in enumerate(texts) if dates.reads_two_ways(text)), None)
        if not order and index is not None:
            cure = f"Name the column as '{self.name}:day-first' or '{self.name}:month-first'."
            raise self.complain(int(np.argmax(codes == index)), f"and no date shows if the day comes first. {cure}")
        values = dates.to_dates(texts, order)[codes[rows]]
        if len(bad := rows[np.isnat(values)]):
            raise self.complain(bad[0], "which is not a date in the column's format. Write dates like 2024-01-31.")
        return values
