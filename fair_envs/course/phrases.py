"""Code as a set of phrases: runs of its syntax tree, which new names, numbers, comments and layout leave alike."""

import ast
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

#: nodes in a phrase; about a line of code
LENGTH = 12
MAX_BYTES = 200_000
_UNSAID = (ast.Import, ast.ImportFrom, ast.expr_context)


def _nodes(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _UNSAID) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        return
    yield "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
    types = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in types:
            yield from _nodes(child)


def phrases_of(code: str | bytes) -> frozenset[int]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        nodes = list(_nodes(ast.parse(code))) if len(code) <= MAX_BYTES else []
        runs = (nodes[start : start + LENGTH] for start in range(len(nodes) - LENGTH + 1))
        return frozenset(zlib.crc32(" ".join(run).encode()) for run in runs)
    return frozenset()


def phrases_in(folder: Path) -> frozenset[int]:
    """Of the agent and the modules beside it."""
    return frozenset[int]().union(*(phrases_of(file.read_bytes()) for file in folder.glob("*.py") if file.is_file()))
