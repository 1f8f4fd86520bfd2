"""Rows at the top or the bottom of a table that stand for nobody: a total, an average, the marks possible."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.tables.column import Column
from fair_envs.tables.numbers import is_numeral
from fair_envs.tables.sheet import Sheet
from fair_envs.tables.words import fold

_SUMMARY = re.compile(r"(grand |sub)?total[se]?|totaal|sum|summe|gesamt|average|mean|median|maximum|max \w+s")
#: Canvas's gradebooks begin and end with these.
_NOBODY = ("points possible", "student, test")


def summary_rows(sheet: Sheet, columns: Iterable[Column]) -> np.ndarray:
    """Known by their label, or in any language by their arithmetic. A doubtful row is kept, with a warning."""
    count, numeric = len(sheet.row_names), []
    summary, edges = np.zeros(count, dtype=np.bool_), [at for at in sheet.sample if at < 2 or at >= count - 3]
    for column in columns if edges else ():
        with suppress(InputError):  # reported if the column is used as numbers
            numeric += [column.values] if column.holds_numbers(np.arange(count)) else []
    for at in edges:
        row, others = sheet.sample[at], [row for index, row in sheet.sample.items() if index != at][:20]
        pairs = list(zip(row, zip(*others, strict=True), strict=False))[:100]
        words = [(cell, rest) for cell, rest in pairs if any(map(str.isalpha, cell)) and not is_numeral(cell)]
        own = [fold(cell).rstrip(":") for cell, rest in words if _shape(cell) not in map(_shape, rest)]
        gap = any(not cell.strip() and all(map(str.strip, rest)) for cell, rest in pairs)
        rests = [(each[at], each[~summary & (np.arange(count) != at) & ~np.isnan(each)]) for each in numeric]
        sums = [np.count_nonzero(rest) > 2 - gap and np.isclose(value, rest.sum(), 1e-3) for value, rest in rests]
        labelled = bool(own) and (own[0] in _NOBODY or sum(map(bool, map(_SUMMARY.fullmatch, own))) == len(words))
        summary[at] = labelled or (any(sums) and (gap or (len(own) == len(words) > 0 and np.mean(sums) >= 0.5)))
        if not summary[at] and (any(sums) or (gap and any(value > rest.max(initial=0) for value, rest in rests))):
            sheet.notes.append(f"Warning: row {sheet.row_names[at]} is kept. If it is a total or a maximum, delete it.")
    return summary


def _shape(text: str) -> str:
    return re.sub(r"\d+", "", fold(text))
