"""The boards as Markdown and as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fair_envs.core.scores import Estimate, with_interval
from fair_envs.leaderboard.board import Board
from fair_envs.leaderboard.standings import RANKED

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


class Grid(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def with_bounds(estimate: Estimate | None, digits: int = 3) -> str:
    if estimate is None:
        return "-"
    return "{mean:z.{0}f} ({low:z.{0}f} to {high:z.{0}f})".format(digits, **estimate)


def headline(board: Board) -> Grid:
    """Each task's two ranked agents with the least regret."""
    rows = []
    for table in board.tables:
        cells = [cell for row in table.rows if row.tier == RANKED for cell in (row.agent, with_interval(row.regret))]
        rows.append([table.name, *[*cells, *"----"][:4]])
    return Grid(f"{board.title}: the leaders", ("task", "best agent", "regret", "next best", "regret"), rows)


def grids(board: Board) -> Iterator[Grid]:
    yield headline(board)
    for each in board.overalls:
        rows = [[row.agent, with_bounds(row.score), "; ".join(row.remarks)] for row in each.rows]
        if rows:
            yield Grid(
                f"{board.title}: {each.title}, over {len(each.tasks)} task(s)",
                ("agent", "normalised IQM", "set apart"),
                rows,
            )
    for table in board.tables:
        rows = [
            [
                row.place,
                row.agent,
                with_interval(row.regret),
                with_interval(row.violation),
                row.audit["verdict"] if row.audit else "-",
                "; ".join(row.remarks),
            ]
            for row in table.rows
        ]
        caption = f"{board.title}: {table.name}, {len(table.sample.seeds):,} episodes"
        yield Grid(caption, ("rank", "agent", "regret", "violation", "audit", "remarks"), rows)


def markdown_table(grid: Grid) -> str:
    rows = [map(_markdown, grid.header), ["---"] * len(grid.header), *(map(_markdown, row) for row in grid.rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown(boards: Sequence[Board]) -> str:
    sections = [f"## {_markdown(grid.caption)}\n\n{markdown_table(grid)}" for board in boards for grid in grids(board)]
    return "\n".join(["# fair-envs leaderboard\n\nMeans, with 95% intervals. Less regret is better.\n", *sections])


def latex(boards: Sequence[Board]) -> str:
    lines = [r"% Needs \usepackage{booktabs}. Means, with 95% intervals."]
    for grid in (grid for board in boards for grid in grids(board)):
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [grid.header, *grid.rows])
        columns = "".join("p{3.5cm}" if name in ("remarks", "set apart") else "l" for name in grid.header)
        lines += ["", r"\begin{table}[htbp]\centering\footnotesize", rf"\caption{{{_latex(grid.caption)}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines += [r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))
