"""The learning curve."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fair_envs.training.record import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BASELINES_SHOWN = 3


def draw_regret(axes: "Axes", records: Mapping[str, Record], baselines: Mapping[str, float]) -> None:
    """Runs' regrets in training, against the best few ``baselines``."""
    from fair_envs.core.plots import colour, legend, log_scale, tidy

    for index, (name, record) in enumerate(records.items()):
        steps, regrets, _ = np.reshape(record.curve, (-1, 3)).T
        axes.plot(steps, regrets, color=colour(index), marker="." if len(steps) < 20 else None, label=name)
    best = sorted(baselines, key=baselines.__getitem__)[:BASELINES_SHOWN]
    for name, style in zip(best, ("--", "-.", ":"), strict=False):
        axes.axhline(baselines[name], color="#555555", linestyle=style, linewidth=1, label=name)
    heights = np.concatenate([line.get_ydata() for line in axes.lines])
    if len(heights) and 0 < 20 * heights.min() < heights.max():
        log_scale(axes, "y")
    axes.set(xlabel="steps", ylabel="mean regret while exploring")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="x", nbins=4)
    legend(axes)
    tidy(axes)


def learning_curve(record: Record, baselines: Mapping[str, float]) -> "Figure":
    from fair_envs.core.plots import colour, new_figure, plain_text, tidy

    with plain_text():
        figure = new_figure(11, 4)
        left, right = figure.subplots(1, 2, sharex=True)
        draw_regret(left, {record.algorithm: record}, baselines)
        steps, _, violations = np.reshape(record.curve, (-1, 3)).T
        right.plot(steps, violations, color=colour(3), marker="." if len(steps) < 20 else None)
        right.set(xlabel="steps", ylabel="mean violation")
        tidy(right)
        figure.suptitle(record.task + ("" if record.curve else ": no training episode has ended yet"))
    return figure
