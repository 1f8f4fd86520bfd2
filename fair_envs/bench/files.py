"""The files that a score depends on, and their digests, by which a change is noticed.

An agent's files are all those in or under the folder of its file, and whatever its options name. A registered agent's
are its package. Hidden files, ``__pycache__``, virtual environments and the results themselves are left out.
"""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fair_envs.core.registry import package_of
from fair_envs.evaluation.agents import registered_agents

MAX_FILES, MAX_BYTES = 10_000, 256 * 2**20
LIMIT = f"{MAX_FILES:,} files or {MAX_BYTES // 2**20} MB"


def file_digest(path: str | Path) -> str | None:
    """``None`` if there is no such file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def portable(path: str | Path) -> str:
    """An absolute path as results store it: relative to the current folder if it lies under that."""
    found, here = Path(path), Path.cwd()
    return (found.relative_to(here) if found.is_relative_to(here) else found).as_posix()


def _walk(folder: Path, skipped: frozenset[Path]) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            yield path
        elif not (path.name == "__pycache__" or path.resolve() in skipped or os.path.exists(path / "pyvenv.cfg")):
            yield from _walk(path, skipped | {path.resolve()})  # a link back up must not loop


def files_of(root: Path, results: frozenset[Path] = frozenset()) -> list[Path] | None:
    """``root`` is a file or a folder. ``None`` if it holds more than ``LIMIT``."""
    found, size = [], 0
    for path in [root] if root.is_file() else _walk(root, results | {root.resolve()}):
        found.append(path)
        size += path.stat().st_size
        if len(found) > MAX_FILES or size > MAX_BYTES:
            return None
    return found


def digest_of(root: Path, results: frozenset[Path] = frozenset()) -> str | None:
    if (files := files_of(root, results)) is None:
        return None
    whole = hashlib.sha256()
    for path in files:
        content = path.read_bytes() if os.access(path, os.R_OK) else b""
        if path.suffix == ".py":  # Git may change line ends, and that changes no score
            content = content.replace(b"\r\n", b"\n")
        whole.update(os.fsencode(path.relative_to(root).as_posix()) + hashlib.sha256(content).digest())
    return whole.hexdigest()[:16]


@cache
def package_digest(module: str) -> str:
    spec = find_spec(module.partition(".")[0])
    assert spec is not None
    return "".join(str(digest_of(Path(each))) for each in spec.submodule_search_locations or [str(spec.origin)])


def library_digest(problem: str) -> str:
    """Of fair-envs, and of the package that holds the problem."""
    return "".join(dict.fromkeys(map(package_digest, ("fair_envs", package_of(problem)))))


def registered_digest(name: str | None) -> str | None:
    return package_digest(registered_agents()[name].module) if name in registered_agents() else None
