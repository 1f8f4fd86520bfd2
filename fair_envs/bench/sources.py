"""The files that a score depends on, and their digests, by which a change is noticed."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym

from fair_envs.core.registry import DEFAULT_INTERFACE, ENV_IDS
from fair_envs.evaluation.agents import registered_agents

_SCORING_MODULES = ("fair_envs.evaluation.runner", "fair_envs.evaluation.audit", "fair_envs.bench.playing")


def file_digest(path: str | Path) -> str | None:
    """``None`` if there is no such file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def portable(path: str) -> str:
    """An absolute path as results store it: relative to the current folder if it lies under that."""
    found, here = Path(path), Path.cwd()
    return (found.relative_to(here) if found.is_relative_to(here) else found).as_posix()


def files_under(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts]


def _nodes(path: Path) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError):
        return iter(())  # loading the agent reports it


def _imported_by(path: Path, root: Path) -> Iterator[Path]:
    for node in _nodes(path):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = Path(os.path.normpath(path.joinpath(*[".."] * node.level))) if node.level else root
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            place = base
            for part in filter(None, name.split(".")):
                place /= part
                yield from (place.with_suffix(".py"), place / "__init__.py")


def imported_files(start: Path, root: Path, within: Path) -> list[Path]:
    """A source file, and those ``within`` a folder that it imports from ``root``, however indirectly."""
    found = [start]
    for path in found:
        for module in _imported_by(path, root):
            ours = module.is_relative_to(root / "fair_envs")
            if module not in found and module.is_relative_to(within) and not ours and module.is_file():
                found.append(module)
    return found


def quoted_files(source: Path) -> list[Path]:
    """Files that a source names in quotes, such as its weights: beside it, or in the current folder."""
    texts = [node.value for node in _nodes(source) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    places = [os.path.join(folder, text) for text in texts for folder in (source.parent, Path.cwd())]
    return [Path(os.path.abspath(place)) for place in places if os.path.isfile(place)]


def _digest(paths: Iterable[Path]) -> str:
    # Git may change line ends, and that changes no score.
    digests = sorted(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest() for path in set(paths))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def _origin(module: str) -> Path:
    spec = find_spec(module)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin)


@cache
def library_digest(problem: str) -> str:
    """Of our code that makes and scores this problem's episodes."""
    env_module = str(gym.spec(ENV_IDS[problem][DEFAULT_INTERFACE]).entry_point).partition(":")[0]
    packages = [_origin(name).parent for name in ("fair_envs.core", "fair_envs.wrappers", env_module)]
    modules = [_origin(name) for name in _SCORING_MODULES if find_spec(name)]
    return _digest([*modules, *(path for package in packages for path in files_under(package))])


@cache
def registered_digest(name: str) -> str | None:
    """Of a registered agent's module, what it imports from its package, and the data beside those files."""
    if name not in registered_agents():
        return None
    module = registered_agents()[name].module
    start = _origin(module)
    root = start.parents[module.count(".") + (start.name == "__init__.py")]
    package = root / module.partition(".")[0]
    code = imported_files(start, root, package)
    # A package's top folder also holds every other agent's data.
    folders = {path.parent for path in code} - {root}
    beside = [
        path
        for folder in folders
        for path in (folder.iterdir() if folder == package and "." in module else files_under(folder))
    ]
    return _digest([*code, *(path for path in beside if path.is_file() and path.suffix != ".py")])
