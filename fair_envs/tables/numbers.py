"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, R$ 12, (12) and 12%."""

import re
from collections.abc import Iterable

import numpy as np

POINT, COMMA = ".", ","
MARK_NAMES = {POINT: "decimal-point", COMMA: "decimal-comma"}

_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|TRY|RUB|KRW|SGD|HKD"
_UNIT = rf"(?:[A-Z]{{0,3}}[$¥]|[%£₠-₿円元]|(?:{_CODES}|Rs|Rp|RM|Fr|Ft|kr|zł|Kč|lei|руб)\.?)?"
_WITH_UNIT = re.compile(rf"([+-]?)(\(?)({_UNIT}) ?(\(?)(.*?)(\)?) ?({_UNIT})(\)?)")


def _grammar(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_GRAMMARS = {POINT: _grammar(POINT, COMMA), COMMA: _grammar(COMMA, POINT)}
_TO_PYTHON = {POINT: str.maketrans("", "", ", '’"), COMMA: str.maketrans(",", ".", ". '’")}


def split_unit(text: str) -> tuple[str, str]:
    """A cleaned text without its currency or per cent sign, and that sign. In accounts, (5) is -5 and $- is 0."""
    text = text.replace("−", "-")
    if (text[:1].isdigit() and text[-1:].isdigit()) or not (parts := _WITH_UNIT.fullmatch(text)):
        return text, ""
    bare, unit, brackets = parts[1] + parts[5], parts[3] + parts[7], parts[2] + parts[4] + parts[6] + parts[8]
    bare = "0" if unit and bare in ("-", "–") else bare
    return {"": bare, "()": f"-{bare}"}.get(brackets, text), unit


def to_number(text: str, mark: str) -> float:
    """NaN unless it is a number with this decimal mark."""
    return float(text.translate(_TO_PYTHON[mark])) if _GRAMMARS[mark].fullmatch(text) else np.nan


def marks_of(text: str) -> list[str]:
    """The decimal marks with which it is a number: both for 12 and for 1.234, and one for 1.5."""
    return [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(text)]


def proven_marks(texts: Iterable[str]) -> list[str]:
    """One entry for each text that is a number with only one of the marks."""
    return [marks[0] for marks in map(marks_of, texts) if len(marks) == 1]


def is_numeral(text: str) -> bool:
    return bool(marks_of(split_unit(text.strip())[0]))


def reads_two_ways(text: str) -> bool:
    return (POINT in text or COMMA in text) and len(marks_of(text)) == 2
