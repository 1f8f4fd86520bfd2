"""Carrying a user's files to a worker on another machine."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from fair_envs.bench.entrants import Run
from fair_envs.bench.files import LIMIT, files_of
from fair_envs.bench.playing import JobPart
from fair_envs.bench.suite import SuiteTask
from fair_envs.core.errors import InputError


@dataclass(frozen=True)
class FileBundle:
    #: absolute path -> content
    files: dict[str, bytes]
    #: the absolute paths that the agent's text names
    named: tuple[str, ...] = ()

    @classmethod
    def pack(cls, task: SuiteTask, run: Run | None, outputs: frozenset[Path]) -> "FileBundle":
        files: dict[str, bytes] = {}
        for root in [*(run.roots if run else []), *([Path(os.path.abspath(task.data))] if task.data else [])]:
            if (found := files_of(root, outputs)) is None:
                raise InputError(
                    f"{root} holds more than the {LIMIT} that can go to the workers. Move the agent to a folder of "
                    "its own, or run without --scheduler."
                )
            files |= {str(path): path.read_bytes() for path in found}
        return cls(files, tuple(filter(os.path.isabs, run.paths if run else [])))

    def is_here(self, folder: str) -> bool:
        """As on a shared file system."""
        same = all(os.path.isfile(path) and Path(path).read_bytes() == data for path, data in self.files.items())
        return same and (not self.files or os.path.isdir(folder))

    def unpack(self, scratch: Path, folder: str) -> "BundleCopy":
        contents = repr([(path, hashlib.sha256(data).hexdigest()) for path, data in self.files.items()])
        mirror = BundleCopy(scratch / hashlib.sha256(contents.encode("utf-8")).hexdigest()[:12], self.named)
        Path(mirror.path(folder)).mkdir(parents=True, exist_ok=True)
        for path, data in self.files.items():
            copy = Path(mirror.path(path))
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(data)
        return mirror


@dataclass(frozen=True)
class BundleCopy:
    """A copy of the user's folders under ``root``, in which relative paths work as they are."""

    root: Path
    named: tuple[str, ...]

    def path(self, absolute: str) -> str:
        return str(self.root.joinpath(*re.split(r"[\\/:]+", absolute)))

    def task(self, task: SuiteTask) -> SuiteTask:
        if task.data is None or not os.path.isabs(task.data):
            return task
        return replace(task, settings={**task.settings, "data": self.path(task.data)})

    def part(self, part: JobPart) -> JobPart:
        spec = part.spec
        if self.named:
            spec = re.sub(
                "|".join(map(re.escape, sorted(self.named, reverse=True))), lambda found: self.path(found[0]), spec
            )
        source = part.source and self.path(part.source)
        return replace(part, task=self.task(part.task), spec=spec, source=source, folder=self.path(part.folder))
