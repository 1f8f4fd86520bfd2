"""Carrying a user's files to a worker on another machine."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from fair_envs.bench.playing import Piece
from fair_envs.bench.suite import SuiteTask
from fair_envs.core.errors import InputError

MAX_BUNDLE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Bundle:
    #: absolute path -> content
    files: dict[str, bytes]
    #: the absolute paths that the agent's text names
    named: tuple[str, ...] = ()

    @classmethod
    def pack(cls, task: SuiteTask, files: list[Path], paths: list[str]) -> "Bundle":
        files = [*files, *([Path(os.path.abspath(task.data))] if task.data else [])]
        if sum(path.stat().st_size for path in files) > MAX_BUNDLE_BYTES:
            largest = max(files, key=lambda path: path.stat().st_size)
            raise InputError(
                f"At most {MAX_BUNDLE_BYTES // 2**20} MB of files go to the workers for one agent and task, and "
                f"{largest} takes it past that. Run without --scheduler."
            )
        return cls({str(path): path.read_bytes() for path in files}, tuple(filter(os.path.isabs, paths)))

    def is_here(self, folder: str) -> bool:
        """As on a shared file system."""
        same = all(os.path.isfile(path) and Path(path).read_bytes() == data for path, data in self.files.items())
        return same and (not self.files or os.path.isdir(folder))

    def unpack(self, scratch: Path, folder: str) -> "Mirror":
        contents = repr([(path, hashlib.sha256(data).hexdigest()) for path, data in self.files.items()])
        mirror = Mirror(scratch / hashlib.sha256(contents.encode("utf-8")).hexdigest()[:12], self.named)
        Path(mirror.path(folder)).mkdir(parents=True, exist_ok=True)
        for path, data in self.files.items():
            copy = Path(mirror.path(path))
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(data)
        return mirror


@dataclass(frozen=True)
class Mirror:
    """A copy of the user's folders under ``root``, in which relative paths work as they are."""

    root: Path
    named: tuple[str, ...]

    def path(self, absolute: str) -> str:
        return str(self.root.joinpath(*re.split(r"[\\/:]+", absolute)))

    def task(self, task: SuiteTask) -> SuiteTask:
        if task.data is None or not os.path.isabs(task.data):
            return task
        return replace(task, settings={**task.settings, "data": self.path(task.data)})

    def piece(self, piece: Piece) -> Piece:
        spec = piece.spec
        if self.named:
            spec = re.sub(
                "|".join(map(re.escape, sorted(self.named, reverse=True))), lambda found: self.path(found[0]), spec
            )
        source = piece.source and self.path(piece.source)
        return replace(piece, task=self.task(piece.task), spec=spec, source=source, folder=self.path(piece.folder))
