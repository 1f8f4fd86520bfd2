"""Writing a file so that nothing is lost."""

import os
import shutil
import uuid
from itertools import count
from pathlib import Path

DRAFT_SUFFIX = ".draft"


def write_atomically(path: Path, content: bytes) -> None:
    """The file is the old one or the new one, whenever the process dies and whoever else writes it."""
    draft = path.with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_keeping_backup(path: Path, content: bytes) -> Path | None:
    """An earlier, different file is kept as ``NAME.backup-N.SUFFIX``, which is returned."""
    backup = None
    if path.is_file() and path.read_bytes() != content:
        names = (path.with_stem(f"{path.stem}.backup-{number}") for number in count(1))
        backup = next(name for name in names if not name.exists())
        shutil.copy2(path, backup)
    write_atomically(path, content)
    return backup
