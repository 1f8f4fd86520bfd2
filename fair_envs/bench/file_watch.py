"""Which of the user's files an agent really opens, so that new weights under an old name count as a change."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import fair_envs

_CACHE_SUFFIXES = (".pyc", ".nbi", ".nbc")


class FileWatch:
    """An audit hook cannot be removed, so this is for a process that serves one agent."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._earlier_modules = set(sys.modules)
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            writing = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (self._written if writing else self._read).add(os.path.abspath(os.fsdecode(arguments[0])))

    def read_under(self, folders: list[Path]) -> set[str]:
        """What was read or imported from these folders, apart from installed packages and caches."""
        modules = [module for name, module in list(sys.modules.items()) if name not in self._earlier_modules]
        imported = {
            file for module in modules if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        }
        inside = tuple(os.path.join(folder, "") for folder in folders)
        installed = tuple(os.path.join(folder, "") for folder in (sys.prefix, sys.base_prefix, *fair_envs.__path__))
        installed = tuple(folder for folder in installed if not inside[0].startswith(folder))
        return {
            path
            for path in self._read | imported
            if path.startswith(inside) and not path.startswith(installed) and not path.endswith(_CACHE_SUFFIXES)
        }

    def written(self) -> set[str]:
        return set(self._written)


@cache
def file_watch() -> FileWatch:
    return FileWatch()
