"""How large a table may be."""

from fair_envs.core.errors import InputError

MAX_ROWS = 2_000_000
#: after decompression
MAX_BYTES = 500_000_000
#: groups, or values of one text feature
MAX_LABELS = 100
#: rows times encoded features, at 8 bytes each
MAX_FEATURE_CELLS = 100_000_000


def check_rows(source: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has {rows:,} rows, and the limit is {MAX_ROWS:,}. Save a sample of it.")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} holds more than the limit of {MAX_BYTES:,} bytes. Save fewer rows or columns.")
