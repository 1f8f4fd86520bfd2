"""The ledger against its budgets, and each group's actions, as text and as a picture."""

import re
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


def _in_words(cost_name: str, groups: tuple[str, ...]) -> str:
    """``accept, b - a, low`` limits how far group a's rate of ``accept`` is over group b's."""
    group = "|".join(map(re.escape, groups))
    found = re.fullmatch(rf"(.*), ({group})(?: - ({group}))?( in stratum .*)?, (high|low)", cost_name)
    if found is None:
        return f"spent on {cost_name}"
    rate, first, second, stratum, side = found.groups("")
    if not second:
        return f"{rate}{stratum}:\ntoo {side} in group {first}"
    more, less = (first, second) if side == "high" else (second, first)
    return f"{rate}{stratum}:\ngroup {more} over group {less}"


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

    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    ledger, shares = _ledger(view), _shares(view)
    for place, (_, spent, allowed) in enumerate(ledger):
        left.barh(place, spent, color=colour(3) if spent > allowed else "#777777")
        left.vlines(allowed, place - 0.45, place + 0.45, color="black", linewidth=3)
    names = [_in_words(name, view.problem.groups) for name, _, _ in ledger]
    left.set_yticks(range(len(ledger)), names, size=15 if len(ledger) <= 8 else 11)
    left.invert_yaxis()
    left.set(xlabel="ledger: the cost so far", title="each must end left of its black line")
    for action, name in enumerate(view.problem.actions):
        right.bar(
            view.problem.groups,
            shares[:, action],
            bottom=shares[:, action + 1 :].sum(axis=1),
            color=colour(action),
            label=name,
        )
    right.set(xlabel="group", ylabel="share of the group", ylim=(0, 1), title="what each group got")
    legend(right, loc="upper left", bbox_to_anchor=(1, 1))
    tidy(left)
    tidy(right)
    figure.suptitle(_title(view))
