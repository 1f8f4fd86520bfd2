"""The CSV file that ``RecordRegret`` appends to."""

import codecs
import csv
from collections.abc import Mapping
from os import SEEK_END, PathLike
from pathlib import Path

from fair_envs.core.errors import InputError

FORMAT = 1
COLUMNS = (
    *("format", "problem", "seed", "episode", "rounds", "truncated"),
    *("reward", "regret", "realised_regret", "violation"),
)
HEADER = ",".join(COLUMNS).encode()


class EpisodeLog:
    """Opens the file for each row, so that the wrapper can be pickled and a crash loses nothing."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._make_ready()

    def _make_ready(self) -> None:
        """Reads only the first line and the last byte, however long the log."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Envs in other processes may share the file. Each writes the same header at the same place.
            self.path.touch()
            with self.path.open("r+b") as file:
                first = file.readline(2 * len(HEADER)).removeprefix(codecs.BOM_UTF8)
                if not first:
                    file.write(HEADER + b"\n")
                    return
                file.seek(-1, SEEK_END)
                ends_a_line = file.read(1) == b"\n"
            if first.splitlines()[0] != HEADER:
                raise InputError(
                    f"{self.path} exists, and is not a RecordRegret log of format {FORMAT}. Choose another path."
                )
            if not ends_a_line:
                with self.path.open("ab") as file:
                    file.write(b"\n")
        except OSError as error:
            raise InputError(f"Cannot write the log {self.path}: {error.strerror}.") from None

    def append(self, row: Mapping[str, object]) -> None:
        self._make_ready()  # the file may have been moved away
        with self.path.open("a", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
            writer.writerow({"format": FORMAT, **row})
