"""Writing an assignment's files into a student's folder."""

import json
import re
import tomllib
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from fair_envs import __version__
from fair_envs.core.errors import InputError
from fair_envs.course.notebooks import notebook_of
from fair_envs.course.rubric import TEMPLATES, template_folder

WHEEL = f"fair_envs-{__version__}-py3-none-any.whl"


def _installed_wheel() -> Path | None:
    """The wheel that this copy was installed from, if it is still there."""
    origin = urlsplit(json.loads(distribution("fair-envs").read_text("direct_url.json") or "{}").get("url", ""))
    path = Path(url2pathname(origin.path))
    return path if origin.scheme == "file" and path.name == WHEEL and path.is_file() else None


def assignment_files(assignment: str) -> dict[str, bytes]:
    """By name. What all the assignments share is in ``templates/shared``, with ``{{blanks}}``."""
    blanks = {"assignment": assignment, "wheel": WHEEL}
    texts = {
        file.name: file.read_text(encoding="utf-8")
        for folder in (TEMPLATES / "shared", template_folder(assignment))
        for file in sorted(folder.iterdir())
        if file.is_file()
    }
    blanks |= {name: texts.pop(f"{name}.md").strip() for name in ("setup", "marking")}
    texts["rubric.toml"] = texts.pop("rubric-guide.txt") + texts["rubric.toml"]
    for _ in range(2):  # the shared passages have blanks of their own
        texts = {name: re.sub(r"\{\{(\w+)\}\}", lambda found: blanks[found[1]], text) for name, text in texts.items()}
    texts["notebook.ipynb"] = notebook_of(texts.pop("notebook.md"))
    files = {name: text.encode("utf-8") for name, text in sorted(texts.items())}
    if wheel := _installed_wheel():
        files[WHEEL] = wheel.read_bytes()
    return files


def write_assignment(assignment: str, folder: Path) -> tuple[list[str], list[str]]:
    """Writes only the files that are not there. Returns the names of those written, and of those kept."""
    files = assignment_files(assignment)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the assignment.")
    held = assignment
    with suppress(FileNotFoundError, UnicodeDecodeError, tomllib.TOMLDecodeError):
        held = tomllib.loads((folder / "rubric.toml").read_text(encoding="utf-8-sig")).get("assignment", assignment)
    if held != assignment:
        raise InputError(f"{folder} holds the assignment {held!r}. Give {assignment!r} a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for name, content in files.items():
        with suppress(FileExistsError), (folder / name).open("xb") as file:
            file.write(content)
            written.append(name)
    return written, [name for name in files if name not in written]
