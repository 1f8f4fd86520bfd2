"""From a file to its rows: text with any usual separator, compressed or not, and xlsx."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer

from fair_envs.core.errors import InputError
from fair_envs.tables.sheet import MAX_BYTES, MAX_ROWS, Chooser, Sheet, check_size, from_rows
from fair_envs.tables.words import fold, listed, not_found
from fair_envs.tables.workbooks import Rows, sheets_of

#: The header is looked for this far down.
HEAD_ROWS = 60
#: What spreadsheets save. Among all encodings, a few accents fit too many.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949", "cp950"]
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OTHER_FORMATS = {".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".json", ".pdf", ".dta", ".sav"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_file(path: Path, sheet_name: str, names: frozenset[str], choose: Chooser, separators: str = ",;\t| ") -> Sheet:
    """``names`` are folded column names, by which the header is recognised; ``#1``, ``#2`` say that there is none."""
    check_size(path.name, path.stat().st_size, MAX_BYTES, "bytes")
    try:
        with path.open("rb") as file:
            if path.suffix.lower() in _OTHER_FORMATS or file.read(4) == _OLD_EXCEL:
                raise InputError(f"{path.name} is in another format, or has a password. Save it as CSV or xlsx.")
        if path.suffix.lower() != ".zip" and zipfile.is_zipfile(path):
            return _read_workbook(path, sheet_name, names, choose)
        return _read_text(path.name, _unpacked(path), names, choose, separators)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, SyntaxError) as error:
        raise InputError(f"{path.name} cannot be read as a {path.suffix} file: {error}. Save it again.") from None


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".zip":
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1 or archive.getinfo(members[0]).flag_bits & 1:
            raise InputError(f"{path.name} must hold one table, with no password. Unpack it: {listed(members)}.")
        return archive.open(members[0]).read(MAX_BYTES + 1)


def _read_text(source: str, raw: bytes, names: frozenset[str], choose: Chooser, separators: str) -> Sheet:
    check_size(source, len(raw), MAX_BYTES, "bytes")
    check_size(source, max(raw.count(b"\n"), raw.count(b"\r")) - 1, MAX_ROWS, "rows")
    matches = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{source} is not text in a known encoding. Save it as CSV UTF-8, or as xlsx.")
    # The library ranks by how much a text looks like prose, which a table does not. So UTF-8 wins if it fits.
    encoding = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset).encoding
    del matches  # each holds the whole text
    lines = io.TextIOWrapper(io.BytesIO(raw), encoding=encoding, newline="")
    head = [line.removeprefix("\ufeff") for line in islice(lines, HEAD_ROWS)]
    if not "".join(head).strip():
        raise InputError(f"{source} is empty.")
    if declared := re.match(r'(?i)"?sep=([^\r\n"])', head[0]):
        separators = declared[1]
    used = [each for each in separators if each in "".join(head)] or separators[:1]
    layouts = {each: _find_header(_split(source, head, each, strict=False), names) for each in used}
    separator = max(layouts, key=lambda each: layouts[each][1])
    sheet = _read(source, _split(source, chain(head, lines), separator), layouts[separator], choose, separator)
    if not encoding.startswith("utf"):
        sheet.notes.append(f"{source} is read as {encoding}. If its letters look wrong, save it as CSV UTF-8.")
    return sheet


def _split(source: str, lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    reader, finished = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error as error:
        if strict:
            raise InputError(f"{source}, line {finished + 1}: {error}. Is a quotation mark there left open?") from None


def _find_header(head: Rows, names: frozenset[str]) -> tuple[int, tuple[int, float, int]]:
    """The first row with the most of the wanted names and the most cells, and how well these rows form a table."""
    rows = list(islice(head, HEAD_ROWS)) or [[]]
    # Folding every number would be most of the work on a wide file.
    folded = [[fold(cell) if cell.strip("0123456789.-") else cell for cell in row if cell.strip()] for row in rows]
    scores = [(len(names.intersection(cells)), len(cells)) for cells in folded]
    at = scores.index(max(scores))
    found, width = scores[at][0], len(rows[at])
    below = [len(row) == width for row in rows[at + 1 :] if row]
    regularity = sum(below) / len(below) if below and (found or width > 1) else 0
    return -1 if not found and any(re.fullmatch(r"#\d+", name) for name in names) else at, (found, regularity, width)


def _read(source: str, rows: Rows, layout: tuple[int, Any], choose: Chooser, separator: str = "") -> Sheet:
    made_up = [[f"#{position + 1}" for position in range(layout[1][2])]] * (layout[0] < 0)
    return from_rows(source, chain(made_up, rows), layout[0], choose, separator)


def _read_workbook(path: Path, sheet_name: str, names: frozenset[str], choose: Chooser) -> Sheet:
    pages = sheets_of(path, hidden_too=bool(sheet_name))
    if not (wanted := [title for title in pages if not sheet_name or fold(title) == fold(sheet_name)]):
        raise not_found(f"{path.name} has no sheet", sheet_name, list(pages))
    layouts = {title: _find_header(pages[title](), names) for title in wanted if any(map(any, pages[title]()))}
    if not layouts:
        raise InputError(f"{path.name} is empty.")
    title = max(layouts, key=lambda each: layouts[each][1][0])
    sheet = _read(path.name, pages[title](), layouts[title], choose)
    if len(layouts) > 1:
        sheet.notes.append(f"Of the sheets {listed(list(layouts))}, {title!r} is read. {path.name}#NAME picks another.")
    return sheet
