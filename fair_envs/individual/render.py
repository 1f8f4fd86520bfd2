"""Floors and intervals, as text and as pictures. What is hidden appears once the episode has ended."""

from typing import TYPE_CHECKING

import numpy as np

from fair_envs.core.state import Record, Records
from fair_envs.individual.problem import LendingProblem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LABELLED = 49


def title(episode: Record, horizon: int, regret: float) -> str:
    progress = f"{episode['clock']:,} of {horizon:,} rounds, violation {episode['violation']:,.2f}"
    return f"{progress}, regret {regret:,.1f}" if episode["done"] else progress


def _per(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, np.nan)


def _table(heading: str, columns: dict[str, tuple[np.ndarray, str]]) -> str:
    """``columns`` maps a name to its values and their format."""
    cells = [
        [name, *("-" if value != value else format(value, style) for value in values)]
        for name, (values, style) in columns.items()
    ]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
    return "\n".join([heading, *("  ".join(line) for line in zip(*padded, strict=True))]) + "\n"


def describe_lending(heading: str, problem: LendingProblem, episode: Record, kinds: Records, best: np.ndarray) -> str:
    columns = {
        "context": (np.arange(len(kinds)), "d"),
        **{f"c{index + 1}": (feature, ".2f") for index, feature in enumerate(problem.contexts.T)},
        "floor": (kinds["floor"], ".3f"),
        "loans": (kinds["loans"], ",.0f"),
        "reward per loan": (_per(kinds["profit"], kinds["loans"]), "+.2f"),
    }
    if not episode["done"]:
        return _table(f"{heading}; context {episode['context']} is waiting", columns)
    return _table(heading, columns | {"repays": (kinds["truth"], ".3f"), "best fair rule": (best, ".3f")})


def draw_lending(figure: "Figure", problem: LendingProblem, episode: Record, kinds: Records, best: np.ndarray) -> None:
    """Each context is a disc, placed by its first two features."""
    across, up = np.vstack([problem.contexts.T, np.zeros(len(kinds))])[:2]
    panels = [
        ("mean reward per loan so far", _per(kinds["profit"], kinds["loans"]), "RdBu", -1),
        ("floor: the least chance allowed now", kinds["floor"], "Greens", 0),
    ]
    if episode["done"]:
        panels.append(("the best fair rule", best, "Greens", 0))
    size = 2300 * min(1, 25 / len(kinds))
    every_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (name, values, colours, lowest) in zip(every_axes, panels, strict=True):
        axes.scatter(across, up, size, np.nan_to_num(values), cmap=colours, vmin=lowest, vmax=1, edgecolors="grey")
        for x, y, value in zip(across, up, values, strict=True):
            if len(kinds) <= MOST_LABELLED and not np.isnan(value):
                ink = "white" if abs(value) > 0.6 else "black"
                axes.text(x, y, f"{value:z.2f}", ha="center", va="center", size=12, color=ink)
        if not episode["done"]:
            waiting = episode["context"]
            axes.scatter(across[waiting], up[waiting], 1.2 * size, "none", edgecolors="#E69F00", linewidths=4)
        axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), xticks=[-1, 0, 1], yticks=[-1, 0, 1], aspect="equal")
        axes.set_title(name)
        axes.set_xlabel("first feature")
    every_axes[0].set_ylabel("second feature" * (problem.contexts.shape[1] > 1))


def describe_merit(heading: str, episode: Record, arms: Records) -> str:
    columns = {
        "arm": (np.arange(len(arms)), "d"),
        "pulls": (arms["pulls"], ",.0f"),
        "low": (arms["low"], ".3f"),
        "high": (arms["high"], ".3f"),
        "chain": (arms["chain"], "d"),
        "latest chance": (arms["chance"], ".3f"),
    }
    return _table(heading, columns | ({"true mean": (arms["truth"], ".3f")} if episode["done"] else {}))


def draw_merit(figure: "Figure", episode: Record, arms: Records) -> None:
    from matplotlib.ticker import MaxNLocator

    from fair_envs.core.plots import COLOURS, colour, tidy

    left, right = figure.subplots(1, 2, sharex=True)
    for chain in np.unique(arms["chain"]):
        own = np.flatnonzero(arms["chain"] == chain)
        label = (f"chain {chain}" if chain else "top chain") if chain < len(COLOURS) else None
        left.bar(own, (arms["high"] - arms["low"])[own], 0.4, arms["low"][own], color=colour(chain), label=label)
        right.bar(own, arms["chance"][own], color=colour(chain))
    if episode["done"]:
        left.scatter(range(len(arms)), arms["truth"], s=60, c="black", zorder=3, label="true mean")
    for axes, name in ((left, "interval for the mean"), (right, "chance in the latest lottery")):
        axes.set_ylim(0, 1.02)
        axes.set_ylabel(name)
        axes.set_xlabel("arm")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        tidy(axes)
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
