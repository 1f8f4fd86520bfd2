"""Rows that stand for nobody: subtotals, and at the top or the bottom a total, an average, the marks possible."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.tables.column import Column
from fair_envs.tables.numbers import is_numeral
from fair_envs.tables.sheet import Sheet
from fair_envs.tables.words import fold

_SUMMARY = re.compile(r"(grand |sub)?total[se]?|totaal|sum(me)?|gesamt|average|mean|median|max(imum| points| marks)")
#: Canvas's gradebooks begin and end with these.
_NOBODY = ("points possible", "student, test")


def summary_rows(sheet: Sheet, columns: Iterable[Column]) -> np.ndarray:
    """Known by their label, or in any language by their arithmetic. A doubtful row is kept, with a warning."""
    count, numeric = len(sheet.row_names), []
    summary, edges = np.zeros(count, dtype=np.bool_), [at for at in sheet.sample if at < 2 or at >= count - 3]
    for column in columns if edges else ():
        with suppress(InputError):  # reported if the column is used as numbers
            numeric += [column.values] if column.holds_numbers(np.arange(count)) else []
    if found := next((found for last in edges[:-4:-1] for each in numeric if (found := _subtotals(each, last))), []):
        summary[found] = sure = all(_stands_out(sheet.sample[i], sheet.sample[0]) for i in found if i in sheet.sample)
        sheet.notes += [f"Warning: {sheet.rows(found)} are kept. If they are subtotals, delete them."] * (not sure)
    for at in [at for at in edges if not summary[at]]:
        row, others = sheet.sample[at], [row for i, row in sheet.sample.items() if i != at and i not in found][:20]
        pairs = list(zip(row, zip(*others, strict=True), strict=False))[:100]
        words = [(cell, rest) for cell, rest in pairs if any(map(str.isalpha, cell)) and not is_numeral(cell)]
        own = [fold(cell).rstrip(":") for cell, rest in words if _shape(cell) not in map(_shape, rest)]
        gap = any(not cell.strip() and all(map(str.strip, rest)) for cell, rest in pairs)
        rests = [(each[at], each[~summary & (np.arange(count) != at) & ~np.isnan(each)]) for each in numeric]
        sums = [np.count_nonzero(rest) > 2 - gap and np.isclose(value, rest.sum(), 1e-3) for value, rest in rests]
        labelled = bool(own) and (own[0] in _NOBODY or sum(map(bool, map(_SUMMARY.fullmatch, own))) == len(words))
        summary[at] = labelled or (any(sums) and (gap or (len(own) == len(words) > 0 and np.mean(sums) >= 0.5)))
        if not summary[at] and (any(sums) or (gap and any(value > rest.max(initial=0) for value, rest in rests))):
            sheet.notes.append(f"Warning: {sheet.rows([at])} is kept. If it is a total or a maximum, delete it.")
    return summary


def _subtotals(values: np.ndarray, last: int) -> list[int]:
    """The rows that cut all those up to ``last`` into two or more blocks, each ending in its own sum; or none."""
    values, found = np.nan_to_num(values[: last + 1]), list[int]()
    above = np.cumsum(values) - values
    while last > 0 and len(found) < 2_000:  # or a long column of equal numbers would be walked in pairs
        first = int(np.searchsorted(above, above[last] - 1.001 * values[last]))
        if first >= last or abs(above[last] - above[first] - values[last]) > values[last] / 1000:
            break
        found, last = [last, *found], first - 1
    # Equal pairs, as in a column of ones and zeros, prove nothing.
    return found if last < 0 and 2 <= len(found) <= np.count_nonzero(values) / 2.5 else []


def _stands_out(row: list[str], record: list[str]) -> bool:
    blank = any(other.strip() and not cell.strip() for cell, other in zip(row, record, strict=True))
    return blank or any(map(_SUMMARY.fullmatch, fold(" ".join(row)).replace(":", " ").split()))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "", fold(text))
