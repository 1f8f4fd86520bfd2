"""Writing a handout's notebook, and finding the agent in one that is handed in."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

DEFINES_AGENT = re.compile(rb"(?m)^(class Agent\b|Agent *=|from .* import .*\bas Agent\b)")
_MAGIC = re.compile(r"(?m)^(%|!).*$")


def notebook_of(markdown: str) -> str:
    """Each ``python`` block becomes a code cell, and the text between them Markdown cells."""
    cells = []
    code: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
    for index, source in enumerate(re.split(r"(?ms)^```python\n(.*?)^```$", markdown)):
        kind = code if index % 2 else {"cell_type": "markdown"}
        if source.strip():
            cells.append({**kind, "id": f"cell-{index}", "metadata": {}, "source": source.strip()})
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"


def agent_cell(notebook: Path) -> bytes | None:
    """The last cell that defines ``Agent``, after the other cells' imports of the names that it uses."""
    try:
        listed = json.loads(notebook.read_bytes())["cells"]
        cells = [_MAGIC.sub("", "".join(cell["source"])) for cell in listed if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    for cell in reversed(cells):
        if DEFINES_AGENT.search(cell.encode(errors="replace")):
            own = {name for name, _ in _imports(cell)} | {"Agent"}
            used = {node.id for node in ast.walk(_tree(cell)) if isinstance(node, ast.Name)} - own
            imports = {name: line for other in cells for name, line in _imports(other) if name in used}
            return "".join([*imports.values(), cell]).encode(errors="replace")
    return None


def _tree(cell: str) -> ast.Module:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(cell)
    return ast.Module([], [])


def _imports(cell: str) -> Iterator[tuple[str, str]]:
    """Each name that the cell imports, with a line that imports it alone."""
    for node in _tree(cell).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], f"{source}import {ast.unparse(alias)}\n"
