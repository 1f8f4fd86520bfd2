"""From a file to its rows: text with any usual separator, compressed or not, and xlsx."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import charset_normalizer

from fair_envs.core.errors import InputError
from fair_envs.tables.limits import MAX_BYTES, check_bytes, check_rows
from fair_envs.tables.sheet import Chooser, Sheet, cell_text, from_rows
from fair_envs.tables.words import fold, listed, not_found

#: The header is looked for this far down.
HEAD_ROWS = 60
SEPARATORS = ",;\t| "
#: What spreadsheets save. Among all encodings, a few accents fit too many.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949", "cp950"]
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".json", ".pdf", ".dta", ".sav"}


def read_file(
    path: Path, sheet_name: str, names: frozenset[str], choose: Chooser, separators: str = SEPARATORS
) -> Sheet:
    """``names`` are folded column names, by which the header is recognised."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path.name} is not in a format that can be read. Save it as CSV or xlsx.")
    check_bytes(path.name, path.stat().st_size)
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _read_workbook(path, sheet_name, names, choose)
        return _read_text(path.name, _unpacked(path), names, choose, separators)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, ParseError) as error:
        raise InputError(f"{path.name} cannot be read as a {path.suffix} file: {error}. Save it again.") from None


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".zip":
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1 or archive.getinfo(members[0]).flag_bits & 1:
            raise InputError(f"{path.name} must hold one table, with no password. Unpack it: {listed(members)}.")
        with archive.open(members[0]) as file:
            return file.read(MAX_BYTES + 1)


def _read_text(source: str, raw: bytes, names: frozenset[str], choose: Chooser, separators: str) -> Sheet:
    check_bytes(source, len(raw))
    check_rows(source, max(raw.count(b"\n"), raw.count(b"\r")) - 1)
    encoding = _encoding_of(source, raw)
    lines = io.TextIOWrapper(io.BytesIO(raw), encoding=encoding, newline="")
    head = [line.removeprefix("\ufeff") for line in islice(lines, HEAD_ROWS)]
    if not "".join(head).strip():
        raise InputError(f"{source} is empty.")
    declared = re.match(r'(?i)"?sep=([^\r\n"])', head[0])
    layouts = {
        separator: _find_header(list(_split(source, head, separator, strict=False)), names)
        for separator in (declared[1] if declared else separators)
    }
    separator = max(layouts, key=lambda each: layouts[each][1])
    sheet = from_rows(source, _split(source, chain(head, lines), separator), layouts[separator][0], choose, separator)
    if not encoding.startswith("utf"):
        sheet.notes.append(f"{source} is read as {encoding}. If its letters look wrong, save it as CSV UTF-8.")
    return sheet


def _encoding_of(source: str, raw: bytes) -> str:
    """The library ranks by how much a text looks like prose, which a table does not. So UTF-8 wins if it fits."""
    matches = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{source} is not text in a known encoding. Save it as CSV UTF-8, or as xlsx.")
    return min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset).encoding


def _split(source: str, lines: Any, separator: str, strict: bool = True) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error as error:
        raise InputError(f"{source}, line {finished + 1}: {error}. Is a quotation mark there left open?") from None


def _find_header(rows: Sequence[list[str]], names: frozenset[str]) -> tuple[int, tuple[float, ...]]:
    """The first row with the most of the wanted names and the most cells, and how well these rows form a table."""
    folded = [[fold(cell) for cell in row if cell.strip()] for row in rows]
    at = max(range(len(rows)), key=lambda index: (len(names.intersection(folded[index])), len(folded[index])))
    found, width = len(names.intersection(folded[at])), len(rows[at])
    below = [len(row) == width for row in rows[at + 1 :] if row]
    regularity = sum(below) / len(below) if below and (found or width > 1) else 0
    return at, (found, regularity, width)


def _read_workbook(path: Path, sheet_name: str, names: frozenset[str], choose: Chooser) -> Sheet:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_bytes(path.name, sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" not in archive.namelist():
            raise zipfile.BadZipFile("it holds no workbook")
    with warnings.catch_warnings(), open(path, "rb") as file:
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which do not matter here
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            pages = {page.title: page for page in book.worksheets if sheet_name or page.sheet_state == "visible"}
            wanted = [title for title in pages if not sheet_name or fold(title) == fold(sheet_name)]
            if not wanted:
                raise not_found(f"{path.name} has no sheet", sheet_name, list(pages))
            heads = {title: list(islice(_rows_of(pages[title]), HEAD_ROWS)) for title in wanted}
            layouts = {title: _find_header(head, names) for title, head in heads.items() if any(map(any, head))}
            if not layouts:
                raise InputError(f"{path.name} is empty.")
            title = max(layouts, key=lambda each: layouts[each][1][0])
            sheet = from_rows(path.name, _rows_of(pages[title]), layouts[title][0], choose)
    sheet.decimal_mark = ""  # typed numbers say nothing of how a text was meant
    if len(layouts) > 1:
        sheet.notes.append(f"Of the sheets {listed(list(layouts))}, {title!r} is read. {path.name}#NAME picks another.")
    return sheet


def _rows_of(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # some programs record a wrong size, at which reading would stop
    return ([cell_text(value) for value in row] for row in page.iter_rows(values_only=True))
