"""Users' text on its way to a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters, which could move the cursor or reverse a line, become escapes. Line breaks stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
