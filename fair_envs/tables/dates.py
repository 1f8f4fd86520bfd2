"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024 and 01.2024, with any time."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[ T].+)?|\d{4}-\d\d|(?:19|20)\d{6}")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?:,?( .+))?")
_MONTH_FIRST = re.compile(r"(0?[1-9]|1[012])[-/.]((?:19|20)\d\d)")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MONTH_NAMED = re.compile(rf"(?i).*\b{_MONTH}\b.*\b\d{{4}}\b.*|\d\d?-{_MONTH}-\d\d")
_WORDED = re.compile(_MONTH_NAMED.pattern + r"|\d{4}-(0?\d|1[012])-.* ?[ap]m")


def looks_like_date(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_YEAR_FIRST, _YEAR_LAST, _MONTH_FIRST, _MONTH_NAMED))


def proven_order(texts: Sequence[str]) -> str:
    """``day-first`` or ``month-first`` if some date shows which, else nothing. Dots mean that the day is first."""
    for parts in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(parts[3]) > 12:
            return "month-first"
        if int(parts[1]) > 12 or parts[2] == ".":
            return "day-first"
    return ""


def reads_two_ways(text: str) -> bool:
    parts = _YEAR_LAST.fullmatch(text)
    return parts is not None and int(parts[1]) != int(parts[3])


def to_dates(texts: Sequence[str], order: str) -> np.ndarray:
    """``datetime64[s]``, with NaT for what is no date. A time with an offset becomes UTC."""
    spelt = [_year_first(text, order) if looks_like_date(text) else "" for text in texts]
    dates = pd.to_datetime(spelt, format="ISO8601", errors="coerce", utc=True).tz_localize(None).to_numpy("M8[s]", True)
    # pandas would swap a month above 12 with the day, so it gets only named months and twelve-hour clocks.
    rest = [index for index in np.flatnonzero(np.isnat(dates)) if _WORDED.fullmatch(spelt[index])]
    worded = pd.to_datetime([spelt[index] for index in rest], format="mixed", errors="coerce", utc=True)
    dates[rest] = worded.tz_localize(None).to_numpy("M8[s]")
    return dates


def _year_first(text: str, order: str) -> str:
    parts = _YEAR_LAST.fullmatch(text)
    if parts is None:
        return _MONTH_FIRST.sub(r"\2-\1-01", text) if _MONTH_FIRST.fullmatch(text) else text
    first, _, second, year, time = parts.groups("")
    day, month = (first, second) if order == "day-first" else (second, first)
    century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
    return f"{century}{year}-{int(month):02}-{int(day):02}{time}"
