"""A task's two pictures, as SVG files."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fair_envs.core import plots
from fair_envs.leaderboard.standings import FAILED, RANKED, Row, TaskTable

_MARKERS = "osD^v"
#: An axis is logarithmic when its largest value is this many times its least positive one.
_WIDE_RANGE = 50


def look_of(index: int) -> tuple[str, str]:
    """The colour and marker of a table's row. The table is the pictures' legend."""
    return plots.colour(index), _MARKERS[index // len(plots.COLOURS) % len(_MARKERS)]


def write_charts(table: TaskTable, curves: Path, trade_off: Path) -> None:
    rows = {index: row for index, row in enumerate(table.rows) if row.tier != FAILED}
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "fair-envs", "font.size": 10}
    with plots.plain_text(), matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text
        for path, draw in ((curves, _draw_curves), (trade_off, _draw_trade_off)):
            figure = plots.new_figure(5.6, 3.5)
            axes = figure.subplots()
            draw(axes, rows)
            plots.tidy(axes)
            figure.savefig(path, metadata={"Date": None})


def _draw_curves(axes: Axes, rows: dict[int, Row]) -> None:
    for index, row in rows.items():
        colour, marker = look_of(index)
        curve, line = row.result.curve, "-" if row.tier == RANKED else "--"
        axes.plot(curve["rounds"], curve["regret"], line, color=colour, marker=marker, markevery=[-1], markersize=5)
    ends = np.array([row.result.curve["regret"][-1] for row in rows.values()])
    if len(ends) and ends.min() > 0 and ends.max() > _WIDE_RANGE * ends.min():
        plots.log_scale(axes)
        axes.set_ylim(bottom=max(ends.min() / 100, axes.get_ylim()[0]))
    axes.set(xlabel="round", ylabel="mean regret so far")


def _draw_trade_off(axes: Axes, rows: dict[int, Row]) -> None:
    for index, row in rows.items():
        colour, marker = look_of(index)
        (x, x_margin), (y, y_margin) = (
            (each["mean"] or 0, (each["high"] or 0) - (each["mean"] or 0))
            for each in map(row.result.estimate, ("violation", "reward"))
        )
        face = colour if row.tier == RANKED else "white"
        axes.errorbar(x, y, y_margin, x_margin, marker=marker, color=colour, markerfacecolor=face, elinewidth=1)
    if not any(row.result.values("violation").any() for row in rows.values()):
        axes.set(xlim=(-0.1, 1), xticks=[0])
        axes.text(0.55, 0.5, "No agent broke a constraint.", ha="center", color="#596575", transform=axes.transAxes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.set(xlabel="mean violation", ylabel="mean reward")
