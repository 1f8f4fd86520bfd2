"""An xlsx file's sheets as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from fair_envs.tables.sheet import MAX_BYTES, cell_text, check_size
from fair_envs.tables.words import UNCOMPUTED

Rows = Iterator[list[str]]
_STRICT = rb"purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/", rb"schemas.openxmlformats.org/\1/2006/"
#: openpyxl stops at many a harmless style, such as an empty fill. Only number formats matter here.
_LOOKS = rb"(?s)<((?:\w+:)?(?:fonts|fills|borders|cellStyleXfs|cellStyles|dxfs|colors))\b[^>]*(?<!/)>.*?</\1>", b""
_FORMULA = rb'<c( r="\w+")?(?![^>]*t="str")[^>]*(?<!/)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%s</v>)?</c>'


def sheets_of(path: Path, hidden_too: bool) -> dict[str, Callable[[], Rows]]:
    import openpyxl

    mended, merged = io.BytesIO(), {}
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(mended, "w") as copy:
        check_size(path.name, sum(member.file_size for member in archive.infolist()), MAX_BYTES, "bytes")
        if not (books := [name for name in archive.namelist() if name.endswith("workbook.xml")]):
            raise zipfile.BadZipFile("it holds no workbook")
        # A program that cannot compute leaves no value, or stores 0 and asks the spreadsheet to compute it all.
        uncomputed = _FORMULA % (b"0?" if b'fullCalcOnLoad="1"' in archive.read(books[0]) else b"")
        for name in archive.namelist():
            xml = re.sub(uncomputed, rb'<c\1 t="e"><v>%s</v></c>' % UNCOMPUTED.encode(), archive.read(name))
            copy.writestr(name, re.sub(*_STRICT, re.sub(*_LOOKS, xml) if name.endswith("styles.xml") else xml))
            ranges = re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)
            merged[name] = [openpyxl.utils.range_boundaries(each.decode()) for each in ranges]
    with warnings.catch_warnings(action="ignore"):  # about styles
        pages = openpyxl.load_workbook(mended, read_only=True, data_only=True).worksheets
    shown = (page for page in pages if hidden_too or page.sheet_state == "visible")
    return {page.title: partial(_rows_of, page, merged[page._worksheet_path]) for page in shown}


def _rows_of(page: Any, merged: list[tuple[int, int, int, int]]) -> Rows:
    """A cell that is merged downwards belongs to each of its rows."""
    page.reset_dimensions()  # some programs record a wrong size, at which reading would stop
    ends, held = {(top, left): bottom for left, top, _, bottom in merged}, dict[int, tuple[int, str]]()
    for number, values in enumerate(page.iter_rows(values_only=True), 1):
        row = dict(enumerate(map(cell_text, values), 1))
        held |= {at: (ends[number, at], text) for at, text in row.items() if (number, at) in ends}
        row |= {at: text for at, (bottom, text) in held.items() if number <= bottom}
        yield [row.get(at, "") for at in range(1, max(row, default=0) + 1)]
