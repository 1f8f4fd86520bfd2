"""Importing a user's agent file, so that each agent gets its own neighbours, such as a ``helper.py``."""

import hashlib
import importlib.util
import site
import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from fair_envs.core.errors import InputError


def _is_installed(name: str) -> bool:
    if name in sys.stdlib_module_names or name in ("fair_envs", "baselines", "__main__"):
        return True
    return PathFinder.find_spec(name, [*site.getsitepackages(), site.getusersitepackages()]) is not None


class Neighbours:
    """The modules in one folder. ``import`` finds those of the folder that was entered last."""

    _entered: ClassVar["Neighbours | None"] = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: out of ``sys.modules``: this folder's modules, or while it is entered, their namesakes from elsewhere
        self._aside: dict[str, ModuleType] = {}
        self._found: set[str] = set()

    def _spec(self, name: str) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, [str(self.folder)])
        if spec is None or _is_installed(name) or (spec.origin is None and PathFinder.find_spec(name)):
            return None  # as in Python, a folder without __init__.py comes last
        return spec

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if spec := self._spec(name) if path is None else None:
            self._found.add(name)
        return spec

    def enter(self) -> None:
        if (earlier := Neighbours._entered) is self:
            return
        if earlier is not None:
            earlier._swap(earlier._found)
            sys.meta_path.remove(earlier)
        Neighbours._entered = self
        imported = {path.stem for path in self.folder.glob("*")} & sys.modules.keys()
        specs = {name: spec for name in imported if (spec := self._spec(name))}
        foreign = {name for name in specs if getattr(sys.modules[name], "__file__", None) != specs[name].origin}
        self._swap(foreign | self._found)
        sys.meta_path.insert(0, self)

    def _swap(self, names: set[str]) -> None:
        leaving = {key: sys.modules.pop(key) for key in list(sys.modules) if key.partition(".")[0] in names}
        sys.modules.update(self._aside)
        self._aside = leaving


neighbours_in = cache(Neighbours)


def load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"The agent file {path} does not exist.")
    source, path = path.read_bytes(), path.resolve()
    neighbours_in(path.parent).enter()
    name = "fair_envs_agent_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        importlib.invalidate_caches()
        try:
            # Compiled from the bytes just read: a .pyc can miss an edit made within the same second.
            exec(compile(source, path, "exec"), module.__dict__)
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"The agent file {path} failed to load: {type(error).__name__}: {error}") from error
    return sys.modules[name]
