"""A record of an audit, for the terminal or for paper; and saving any record without losing an earlier one."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from fair_envs.core.errors import InputError
from fair_envs.core.files import write_keeping_backup
from fair_envs.core.pages import page_template
from fair_envs.core.text import printable

FORMAT = 1
PAGE_NAME = "audit.html"
#: rows of one list, on the page and in the terminal
MAX_LISTED, MAX_PRINTED = 200, 10


class Section(NamedTuple):
    title: str
    about: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: for a list that is cut short, how long it is in all
    total: int | None = None


class Document(NamedTuple):
    title: str
    verdict: str
    sections: Sequence[Section]
    notes: Sequence[str]
    disclaimer: str

    def __str__(self) -> str:
        lines = [*self.notes, "", self.verdict]
        for section in self.sections:
            rows = section.rows if section.total is None else section.rows[:MAX_PRINTED]
            table = [section.header, *rows] if rows else []
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines += ["", f"{section.title}. {section.about}"]
            lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
            if section.total is not None and section.total > len(rows):
                lines.append(f"  ... and {section.total - len(rows):,} more. --out or --json lists up to {MAX_LISTED}.")
        return printable("\n".join([*lines, "", self.disclaimer]))

    def save(self, folder: str | PathLike[str]) -> Path:
        page = page_template(__package__, "audit.html").render(document=self, format=FORMAT)
        return save_record(Path(folder, PAGE_NAME), page.encode("utf-8"))


def page_parts() -> Any:
    """The macros that every record's page uses."""
    return page_template(__package__, "parts.html").module


def save_record(path: Path, content: bytes) -> Path:
    if path.parent.is_file():
        raise InputError(f"A record goes into a folder, and {path.parent} is a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if backup := write_keeping_backup(path, content):
        logging.getLogger("fair_envs").info("The earlier %s was different, and is kept as %s.", path.name, backup)
    return path
