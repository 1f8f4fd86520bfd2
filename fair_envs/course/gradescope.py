"""Gradescope: each student's ``results.json``, and an autograder that writes one. It runs this module."""

import io
import json
import re
import secrets
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from fair_envs.core.files import write_atomically, write_keeping_backup
from fair_envs.course.grader import Grader
from fair_envs.course.handout import WHEEL
from fair_envs.course.marks import Grade, printable
from fair_envs.course.members import in_folder
from fair_envs.course.rubric import TEMPLATES, read_rubric
from fair_envs.course.submissions import Submission

FORMAT = 1
AUTOGRADER = "autograder.zip"
_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def write_results(gradebook: Path, grades: Sequence[Grade]) -> Path:
    """Gradescope marks one student at a time, so a lone result goes beside the gradebook. Returns the place."""
    if len(grades) == 1:
        write_result(lone := gradebook.with_name("results.json"), grades[0])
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
        write_result(root / name / "results.json", grade)
    return root


def write_result(path: Path, grade: Grade) -> None:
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
    write_atomically(path, json.dumps(document, indent=2).encode())


def write_autograder(assignment: str, folder: Path) -> Path:
    """Packs the folder's rubric and wheel as they now are. The zip holds no secret: its seed is drawn at set-up."""
    read_rubric(assignment, folder / "rubric.toml")
    files = {name: (folder / name).read_bytes() for name in ("rubric.toml", WHEEL) if (folder / name).exists()}
    for script in sorted((TEMPLATES / "gradescope").iterdir()):
        text = script.read_text(encoding="utf-8")  # which also undoes a Windows checkout's line ends
        files[script.name] = text.replace("{{assignment}}", assignment).replace("{{wheel}}", WHEEL).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    write_keeping_backup(folder / AUTOGRADER, packed.getvalue())
    return folder / AUTOGRADER


def autograde(assignment: str, root: Path, *, set_up: bool) -> None:
    """``root`` is ``/autograder``. Set-up fixes the class's seed, and compiles the env so that no student waits."""
    seed_file = root / "source" / "seed"
    if not seed_file.exists():
        seed_file.write_text(str(secrets.randbelow(10**15)), encoding="ascii")
    seed = int(seed_file.read_text(encoding="ascii"))
    grader = Grader(read_rubric(assignment, root / "source" / "rubric.toml"), seed)
    if set_up:
        print(f"Every submission will be marked on the seed {seed}.")
        return
    (grade,) = grader.mark_all([Submission("submission", tuple(in_folder(root / "submission")))])
    (root / "results").mkdir(exist_ok=True)
    write_result(root / "results" / "results.json", grade)
    print(f"Flags: {printable('; '.join(grade.flags)) or 'none'}")  # only teachers see what is printed


if __name__ == "__main__":
    autograde(sys.argv[1], Path.cwd(), set_up="--set-up" in sys.argv)
