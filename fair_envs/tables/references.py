"""How users name a column: ``price``, ``price:decimal-comma``, ``age<=25``, ``age:25,40``, ``region=West``.

A name may itself hold those signs, so a text has several readings, and the table's header picks among them.
Nothing here is evaluated.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fair_envs.core.errors import InputError
from fair_envs.tables.words import clean, fold, not_found

FORMATS = ("decimal-comma", "decimal-point", "day-first", "month-first", "text")
#: as a column's name: every column that has no other use
THE_REST = "*"

_SIGN = re.compile(r"<=|>=|!=|==|[<>=:]")


@dataclass(frozen=True)
class Reference:
    name: str
    format: str = ""
    #: a comparison, or ":" before a list of cuts
    sign: str = ""
    value: str = ""


def _with_format(name: str, sign: str, value: str) -> list[Reference]:
    stem, colon, suffix = name.rpartition(":")
    formatted = [Reference(stem, fold(suffix), sign, value)] if colon and fold(suffix) in FORMATS else []
    return [Reference(name, "", sign, value), *formatted]


def _split_readings(text: str) -> list[Reference]:
    return [
        reading
        for sign in _SIGN.finditer(text)
        if sign[0] != ":" or not fold(text[sign.end() :]).startswith(FORMATS)
        for reading in _with_format(text[: sign.start()], sign[0], text[sign.end() :].strip())
    ]


def column_readings(text: str) -> tuple[Reference, ...]:
    return (*_with_format(text, "", ""), *_split_readings(text))


def condition_readings(text: str) -> tuple[Reference, ...]:
    readings = tuple(reading for reading in _split_readings(text) if reading.sign != ":")
    if not readings:
        raise InputError(
            f"{text!r} is not a condition. Write a column, one of = != < <= > >=, and a value: Position=Captain. "
            "In a shell, put quotes around one with < or >."
        )
    return readings


def resolve(source: str, header: Sequence[str], readings: Sequence[Reference]) -> tuple[int, Reference]:
    """The first reading that names a column, and that column's position."""
    for reading in readings:
        for same in (clean, fold):
            found = [index for index, name in enumerate(header) if name and same(name) == same(reading.name)]
            if len(found) > 1:
                raise InputError(f"{source} has {len(found)} columns named {reading.name!r}. Rename all but one.")
            if found:
                return found[0], reading
    shortest = min((reading.name for reading in readings), key=len)
    raise not_found(f"{source} has no column", shortest.strip(), [name for name in header if name])
