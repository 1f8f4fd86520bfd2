"""What grading writes: one CSV for the teacher, and a ``results.json`` per student for Gradescope."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from fair_envs.core.errors import InputError
from fair_envs.core.spreadsheet import write_csv
from fair_envs.course.marks import Grade, printable
from fair_envs.tables.files import read_file

FORMAT = 1
COLUMNS = ("student", "score", "feedback", "written_answers", "flags", "format")
_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def check_gradebook_path(path: Path) -> None:
    """Refuse before the work is done. Only an earlier gradebook, with nothing entered in it, is replaced."""
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"Cannot write the marks to {path}: name a file that ends in .csv.")
    if path.exists() and path.stat().st_size:
        sheet = read_file(path, "", frozenset(COLUMNS), lambda header: range(len(header)))
        if tuple(sheet.header) != COLUMNS:
            raise InputError(f"{path} exists, and is not a gradebook as this command wrote it. Choose another --out.")
        if any(sheet.cells[COLUMNS.index("written_answers")].tolist()):
            raise InputError(f"{path} holds your marks for written answers, which would be lost. Choose another --out.")
        path.open("ab").close()  # fails now if Excel has it open
    path.parent.mkdir(parents=True, exist_ok=True)


def write_gradebook(path: Path, grades: Sequence[Grade]) -> None:
    rows = [(each.student, each.score, "\n".join(each.lines), None, "; ".join(each.flags), FORMAT) for each in grades]
    write_csv(path, [COLUMNS, *([printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)])


def write_results(gradebook: Path, grades: Sequence[Grade]) -> Path:
    """Gradescope marks one student at a time, so a lone result goes beside the gradebook. Returns the place."""
    if len(grades) == 1:
        _write_result(lone := gradebook.with_name("results.json"), grades[0])
        return lone
    root = gradebook.with_name(f"{gradebook.stem}-results")
    taken: set[str] = set()
    for grade in grades:
        name = re.sub(r'[<>:"/\\|?*\n\t\r]', "_", printable(grade.student))[:60].strip(". ") or "_"
        name = f"_{name}" if re.fullmatch(_WINDOWS_DEVICE, name) else name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        (root / name).mkdir(parents=True, exist_ok=True)
        _write_result(root / name / "results.json", grade)
    return root


def _write_result(path: Path, grade: Grade) -> None:
    document = {
        "score": grade.score,
        "output": printable("\n".join(grade.notes)),
        "output_format": "text",
        "test_output_format": "text",
        "tests": [
            {
                "name": part.name,
                "score": round(part.score, 2),
                "max_score": round(part.worth, 2),
                "output": printable(part.feedback),
            }
            for part in grade.parts
        ],
        "extra_data": {"format": FORMAT, "student": printable(grade.student), "flags": grade.flags},
    }
    path.write_text(json.dumps(document, indent=2), encoding="utf-8")
