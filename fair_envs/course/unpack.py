"""Copying one submission into a scratch folder, so that running it cannot damage what was handed in."""

import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fair_envs.course.limits import Stopped
from fair_envs.course.members import Member, in_zip
from fair_envs.course.notebooks import DEFINES_AGENT, agent_cell
from fair_envs.course.platforms import before_resubmission
from fair_envs.course.submissions import Submission

MAX_MEGABYTES = 200
MAX_FILES = 2000
MAX_NESTED_ZIPS = 3
#: handed out with the assignment, and so never the agent
_TOOLS = ("check.py", "train.py")
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class AgentFile:
    """Where the file to mark now lies, as ``agent.py``, and what is to be said of the choice."""

    folder: Path
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def unpack(submission: Submission, scratch: Path, starter: Path) -> AgentFile:
    """Raises ``Stopped``, with feedback, if there is no agent."""
    try:
        files = _copy(submission.members, scratch, [])
        for _ in range(MAX_NESTED_ZIPS):
            # Beside an agent, a zip is its weights, and stays as it is.
            if _sources(files):
                break
            for packed in [file for file in files if file.suffix.lower() == ".zip"]:
                files.remove(packed)
                with zipfile.ZipFile(packed) as archive:
                    files = _copy(in_zip(archive), packed.with_name(f"{packed.stem}-unzipped"), files)
        sources = _sources(files)
        agent = _choose(sources, files, scratch, starter)
        agent.with_name("agent.py").write_bytes(sources[agent])
        for file in sorted(files, key=_copy_number, reverse=True):
            first_name = file.with_name(before_resubmission(file.name))
            if not first_name.exists():
                shutil.copyfile(file, first_name)
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise Stopped(f"Its files could not be unpacked: {cause}. Hand in plain files, or an ordinary zip.") from None
    name, notes, flags = _names([agent], scratch), [], []
    if others := _names([file for file in sources if file != agent], scratch):
        notes.append(f"Marked {name}, and not {others}.")
        flags.append(f"several files: marked {name}")
    if agent.suffix.lower() == ".ipynb":
        notes.append(f"Of {name}, only the last cell that defines Agent was run, after the imports that it uses.")
    return AgentFile(agent.parent, tuple(notes), tuple(flags))


def _copy(members: Iterable[Member], folder: Path, earlier: list[Path]) -> list[Path]:
    """Sizes are checked before anything is read. A zip member never yields more than the size that it states."""
    files = [each for each in members if each.open and not each.escapes]
    if len(files) + len(earlier) > MAX_FILES:
        raise Stopped(f"It holds more than {MAX_FILES:,} files. Hand in only agent.py and what it loads.")
    if sum(each.size for each in files) + sum(file.stat().st_size for file in earlier) > MAX_MEGABYTES * 2**20:
        raise Stopped(f"It unpacks to more than {MAX_MEGABYTES} MB. Hand in only agent.py and what it loads.")
    targets = {folder.joinpath(*each.path): each.open for each in files if each.open}
    for target, read in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with read() as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return [*earlier, *targets]


def _sources(files: list[Path]) -> dict[Path, bytes]:
    """The code of each file that may be the agent: those named so, or else the student's scripts; and notebooks."""
    scripts = [file for file in files if file.suffix.lower() == ".py" and _first_name(file) not in _TOOLS]
    named = [file for file in scripts if _first_name(file) == "agent.py"]
    sources = {file: file.read_bytes() for file in named or scripts}
    cells = {file: agent_cell(file) for file in files if file.suffix.lower() == ".ipynb"}
    cells_found = {file: cell for file, cell in cells.items() if cell}
    defining = {file: code for file, code in sources.items() if named or DEFINES_AGENT.search(code)}
    return (defining | cells_found) or sources


def _first_name(file: Path) -> str:
    return before_resubmission(file.name).lower()


def _copy_number(file: Path) -> int:
    return int(re.findall(r"\d+", file.stem)[-1]) if before_resubmission(file.name) != file.name else 0


def _choose(sources: dict[Path, bytes], files: list[Path], scratch: Path, starter: Path) -> Path:
    """The student's own work before the starter; then agent.py, its latest copy, a script, a notebook."""
    if not sources:
        notebook = any(file.suffix.lower() == ".ipynb" for file in files)
        lack = "There is no agent.py" + ", and no notebook with a cell that defines the class Agent" * notebook
        raise Stopped(f"{lack}. The submission holds {_names(files, scratch) or 'no files'}.")
    handed_out = starter.read_bytes().split()

    def rank(file: Path) -> tuple[object, ...]:
        kind = file.name != "agent.py", _first_name(file) != "agent.py", file.suffix.lower() == ".ipynb"
        return sources[file].split() == handed_out, kind, len(file.parts)

    best = min(map(rank, sources))
    tied = sorted((file for file in sources if rank(file) == best), key=_copy_number)
    if len({file.with_name(_first_name(file)) for file in tied}) > 1:
        raise Stopped(f"Any of {_names(tied, scratch)} could be the agent. Hand in exactly one file named agent.py.")
    return tied[-1]


def _names(files: list[Path], scratch: Path) -> str:
    return ", ".join(sorted(file.relative_to(scratch).as_posix() for file in files)[:10])
