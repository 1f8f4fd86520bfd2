"""A platform's own export of its gradebook, with the marks filled in."""

import codecs
import csv
import html
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fair_envs.core.errors import InputError
from fair_envs.core.files import write_keeping_backup
from fair_envs.core.spreadsheet import safe_cell
from fair_envs.course.gradebook import Entry, number_in
from fair_envs.course.roster import Roster, is_canvas
from fair_envs.tables.words import fold, listed, not_found

_POINTS_ROW, _FEEDBACK = "Points Possible", "Feedback comments"
#: ``Homework 1 [Total Pts: 20 Score] |1672899``. A calculated column has "up to" before its number.
_BLACKBOARD_COLUMN = r".* \[Total Pts: (?P<points>[\d.,]+) (?P<display>[^]]*)\] ?\|\d+"
#: what Canvas writes for a student who is excused, or not set the assignment
_NOT_TO_BE_MARKED = ("EX", "N/A")


@dataclass(frozen=True)
class MarksColumn:
    """Where the marks go in an export."""

    platform: str
    title: str
    #: what 100 marks are worth there, if the export says
    points: float | None = None


def _points_row(roster: Roster) -> list[str]:
    return next((row for row in roster.rows if row[0].strip() == _POINTS_ROW), [""] * len(roster.header))


def _columns(roster: Roster) -> tuple[str, dict[str, float | None]] | None:
    """The platform, and each column that takes marks with its points. ``None`` for a plain list."""
    header = roster.header
    if is_canvas(header):
        pairs = zip(header, _points_row(roster), strict=True)
        return "Canvas", {title: number_in(cell) for title, cell in pairs if re.search(r" \(\d+\)$", title)}
    if "Identifier" in header and "Grade" in header:  # an assignment's grading worksheet
        most = dict(zip(map(fold, header), roster.rows[0], strict=True)).get("maximum grade", "")
        return "Moodle", {"Grade": number_in(most)}
    if "Last downloaded from this course" in header or any(title.endswith(" (Real)") for title in header):
        return "Moodle", {title: None for title in header if re.fullmatch(r".*(?<! total) \(Real\)", title)}
    found = [each for title in header if (each := re.fullmatch(_BLACKBOARD_COLUMN, title))]
    if "Username" in header and (found or "Last Access" in header):
        return "Blackboard", {
            each[0]: 100 if each["display"] == "Percentage" else number_in(each["points"]) for each in found
        }
    return None


def choose_column(roster: Roster, assignment: str, wanted: str | None) -> MarksColumn | None:
    """The one asked for, the only one, or the one named after the assignment. In doubt it is a new one."""
    if (export := _columns(roster)) is None:
        return None
    platform, columns = export
    word = re.escape(fold(wanted or assignment))
    fitting = [title for title in columns if re.fullmatch(rf"{word}( [(\[].*)?", fold(title))]
    fitting = fitting or [title for title in columns if re.search(rf"(?<!\w){word}(?!\w)", fold(title))]
    if wanted is not None and not fitting:
        raise not_found(f"{roster.path.name} has no column for marks called", wanted, list(columns))
    if wanted is not None and fitting[1:]:
        raise InputError(f"--column {wanted!r} fits {listed(fitting)}. Give more of the title.")
    fitting = fitting or list(columns)
    if len(fitting) == 1:
        return MarksColumn(platform, fitting[0], columns[fitting[0]])
    if columns:
        warnings.warn(
            f"The marks go in a new column, since they could belong in any of {listed(fitting)}. --column picks one.",
            stacklevel=2,
        )
    return MarksColumn(platform, f"fair-envs {assignment}", 100)


def _mark(entry: Entry, column: MarksColumn, points: float | None) -> str:
    score = number_in(entry.cells["score"])
    if score is None:
        return str(safe_cell(entry.cells["score"]))  # the teacher's own word, such as EX
    written = number_in(entry.cells["written_answers"]) or 0.0
    mark = score * (column.points or 100) / 100 if points is None else score * points / 100 + written
    return f"{mark:.2f}"


def write_upload(
    gradebook: Path, roster: Roster, column: MarksColumn, entries: Sequence[Entry], points: float | None
) -> str:
    """Returns what to tell the teacher. With ``points``, the agent is worth those, and written answers are added."""
    header, rows = list(roster.header), [list(row) for row in roster.rows]
    if column.title not in header:
        header.append(column.title)
        rows = [[*row, "100" if row[0].strip() == _POINTS_ROW else ""] for row in rows]
    at, filled = header.index(column.title), 0
    for entry in entries:
        row = rows[entry.roster_row] if entry.roster_row is not None and entry.has_mark else None
        if row is not None and row[at] not in _NOT_TO_BE_MARKED:
            row[at], filled = _mark(entry, column, points), filled + 1
            if _FEEDBACK in header and not row[header.index(_FEEDBACK)]:  # Moodle shows it as HTML
                row[header.index(_FEEDBACK)] = f"<p>{html.escape(entry.cells['feedback'])}</p>".replace("\n", "<br>")
    for row in rows:
        if row[0] == _POINTS_ROW:
            row[0] = f"    {_POINTS_ROW}"  # as Canvas wrote it
    with roster.path.open("rb") as file:
        start = file.read(3)
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if wide else "utf-8-sig" if start == codecs.BOM_UTF8 else "utf-8"
    text = io.StringIO()
    quoted = column.platform == "Blackboard"
    writer = csv.writer(text, delimiter=roster.separator or ",", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    writer.writerows([header, *rows])
    suffix = roster.path.suffix if roster.separator == "\t" else ".csv"
    path = gradebook.with_name(f"{gradebook.stem}-{column.platform.lower()}{suffix}")
    write_keeping_backup(path, text.getvalue().encode(encoding))
    if points is None and any(entry.cells["written_answers"] for entry in entries):
        warnings.warn(f"{path} leaves out written_answers. To add them, give the agent's --points.", stacklevel=2)
    if points is None and not column.points:
        warnings.warn(f"The export does not say what {column.title!r} is out of. --points does.", stacklevel=2)
    scale = f"out of {column.points or 100:g}" if points is None else f"out of {points:g}, plus written_answers"
    others = len(roster.people) - filled
    left = f" The cells of the other {others} are as they were." * bool(others)
    return (
        f"Upload {path} to {column.platform}: {column.title!r} has {filled} mark{'s' * (filled != 1)}, {scale}.{left}"
    )
