"""The class list, and matching it to the names on the submissions."""

import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from fair_envs.core.errors import InputError
from fair_envs.course.marks import Grade
from fair_envs.course.submissions import Submission
from fair_envs.tables.files import read_file
from fair_envs.tables.words import clean, fold

_FULL_NAMES = ("student", "name", "full name", "student name", "students", "names")
_FIRST_NAMES = ("first name", "firstname", "first", "given name")
_LAST_NAMES = ("last name", "lastname", "last", "surname", "family name")
_IDS = (
    *("username", "user name", "login", "sis login id", "netid", "email", "email address", "e-mail"),
    *("id", "student id", "student number", "id number", "sid", "user id", "sis user id"),
)
_HEADERS = frozenset((*_FULL_NAMES, *_FIRST_NAMES, *_LAST_NAMES, *_IDS))
#: rows of a Canvas gradebook that are nobody
_NOT_PEOPLE = ("points possible", "student, test")


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    #: every way in which a submission may be named after them
    keys: frozenset[str]


def _words(text: str) -> list[str]:
    """Without letter case, punctuation or Latin accents, which platforms drop from file names."""
    plain = "".join(
        letter for letter in unicodedata.normalize("NFKD", fold(text)) if not "\u0300" <= letter <= "\u036f"
    )
    words = ["".join(run) for kept, run in groupby(plain, lambda c: unicodedata.category(c)[0] in "LMN") if kept]
    return words or [plain]


def _person(names: Sequence[str]) -> Person:
    """A name matches with either part first, as "lovelaceada" does "Ada Lovelace"; an email, without its host."""
    forms = [_words(form) for name in names for form in (name, name.partition("@")[0]) if form]
    keys = {"".join(words[turn:] + words[:turn]) for words in forms for turn in range(len(words))}
    return Person(names[0], frozenset(keys))


def read_roster(path: Path) -> list[Person]:
    """A table with a column of names, usernames or emails; or a plain list, one name a line."""
    if not path.is_file():
        raise InputError(f"The roster {path} does not exist.")
    sheet = read_file(path, "", _HEADERS, lambda header: range(len(header)), separators=",;\t")
    for note in sheet.notes:
        warnings.warn(note, stacklevel=2)
    header = [fold(name).replace("_", " ") for name in sheet.header]
    rows = [
        [clean(cell) for cell in row] for row in zip(*(each.tolist() for each in sheet.cells.values()), strict=True)
    ]
    if len(header) == 1 and header[0] not in _HEADERS:
        header, rows = ["name"], [sheet.header, *rows]
    if _HEADERS.isdisjoint(header):
        raise InputError(f"The roster {path.name} needs a header row with a column called name, username or email.")
    people = []
    for row in rows:
        cells = dict(zip(header, row, strict=True))
        full, first, last, ids = (
            [cells[key] for key in keys if cells.get(key)] for keys in (_FULL_NAMES, _FIRST_NAMES, _LAST_NAMES, _IDS)
        )
        names = [*full, " ".join([*first[:1], *last[:1]]), *ids]
        if last and not first:  # beside a surname, a column called "name" holds the rest of it
            names.insert(0, " ".join([*full[:1], last[0]]))
        names = [name for name in names if name]
        if names and fold(names[0]) not in _NOT_PEOPLE:
            people.append(_person(names))
    return people


def _matches(submission: Submission, roster: Sequence[Person]) -> list[Person]:
    """By name, then by the platform's number, which also tells namesakes apart."""
    found: list[Person] = []
    for text in submission.known_as:
        key = "".join(_words(text))
        found = [person for person in found or roster if key in person.keys] or found
    return found


def against_roster(grades: Sequence[Grade], submissions: Sequence[Submission], roster: Sequence[Person]) -> list[Grade]:
    """Flags submissions from strangers, and adds a row for everybody who handed in nothing."""
    matches = [_matches(submission, roster) for submission in submissions]
    checked = []
    for grade, people in zip(grades, matches, strict=True):
        doubt = "matches several on the roster" if people else "not on the roster"
        checked.append(grade if len(people) == 1 else replace(grade, flags=(*grade.flags, doubt)))
    present = {person for people in matches for person in people}
    absent = [person.name for person in roster if person not in present]
    return [*checked, *(Grade(name, 0.0, ("No submission was found.",), flags=("missing",)) for name in absent)]
