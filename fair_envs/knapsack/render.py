"""The ledger against its budgets, and each group's actions, as text and as a picture."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fair_envs.core.state import Record, Records
from fair_envs.knapsack.problem import KnapsackProblem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COSTS_SHOWN = 12


class View(NamedTuple):
    """One episode."""

    problem: KnapsackProblem
    episode: Record
    accounts: Records
    counts: np.ndarray


def _title(view: View) -> str:
    return f"round {view.episode['clock']:,} of {view.problem.horizon:,}, reward {view.episode['earned']:,.0f}"


def _ledger(view: View) -> list[tuple[str, float, float]]:
    """The costs nearest their allowance."""
    spent, allowed = view.accounts["ledger"], view.problem.horizon * view.accounts["limit"]
    shown = np.sort(np.argsort(allowed - spent, kind="stable")[:COSTS_SHOWN])
    return [(view.problem.cost_names[index], spent[index], allowed[index]) for index in shown]


def _shares(view: View) -> np.ndarray:
    counts = view.counts.reshape(-1, len(view.problem.groups), len(view.problem.actions), 2).sum(axis=(0, 3))
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def describe(view: View) -> str:
    lines = [_title(view)]
    for group, shares in zip(view.problem.groups, _shares(view), strict=True):
        lines.append(
            f"group {group}: "
            + ", ".join(f"{name} {share:.1%}" for name, share in zip(view.problem.actions, shares, strict=True))
        )
    lines += [f"{spent:>12,.1f} of {allowed:<10,.1f} {name}" for name, spent, allowed in _ledger(view)]
    return "\n".join(lines) + "\n"


def draw(figure: "Figure", view: View) -> None:
    from fair_envs.core.plots import colour, legend, tidy

    left, right = figure.subplots(1, 2)
    ledger, shares = _ledger(view), _shares(view)
    for place, (_, spent, allowed) in enumerate(ledger):
        left.barh(place, spent, color=colour(3) if spent > allowed else "#777777")
        left.vlines(allowed, place - 0.5, place + 0.5, color="black")
    left.set_yticks(range(len(ledger)), [name for name, _, _ in ledger])
    left.invert_yaxis()
    left.set_xlabel("ledger, and the allowance for the whole episode")
    for action, name in enumerate(view.problem.actions):
        right.bar(
            view.problem.groups,
            shares[:, action],
            bottom=shares[:, action + 1 :].sum(axis=1),
            color=colour(action),
            label=name,
        )
    right.set(xlabel="group", ylabel="share of the group's rounds", ylim=(0, 1))
    legend(right, loc="upper left", bbox_to_anchor=(1, 1))
    tidy(left)
    tidy(right)
    figure.suptitle(_title(view), size=16)
