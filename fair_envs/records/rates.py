"""Selection rates by group, and the four-fifths check."""

from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

import numpy as np

from fair_envs.tables.labels import NOT_STATED, Groups
from fair_envs.tables.words import listed

FOUR_FIFTHS = 0.8
#: A rate from fewer rows has an interval wider than ±17 points.
SMALL_GROUP = 30
Z_95 = 1.959963984540054
DISCLAIMER = (
    "This is a diagnostic. It is not legal advice, and the four-fifths check neither proves nor rules out "
    "discrimination."
)
WHY_UNSTATED = (
    f"{NOT_STATED} is left out of the ratio, because it is no group: it holds the people whose group is missing, "
    "and they may belong to any."
)


@dataclass(frozen=True)
class GroupRate:
    """How many of one group were selected."""

    candidates: int
    #: for the lottery, the expected number
    selected: float
    rate: float
    #: Wilson's 95% interval, which treats the candidates as a sample of those who might apply
    low: float
    high: float


@dataclass(frozen=True)
class Stage:
    """The groups' selection rates at one stage of a selection, and their four-fifths check."""

    title: str
    selected: float
    rates: dict[str, GroupRate]
    #: the lowest rate over the highest; ``None`` without two stated groups, or if none of them has a pick
    ratio: float | None

    @property
    def meets_four_fifths(self) -> bool | None:
        return None if self.ratio is None else self.ratio >= FOUR_FIFTHS - 1e-12

    @property
    def unstated_could_change(self) -> bool:
        """Whether the verdict might be the other one, if we knew the groups of those who have none."""
        if NOT_STATED not in self.rates or self.ratio is None:
            return False
        counts = {name: (each.selected, each.candidates) for name, each in self.rates.items()}
        unstated = counts.pop(NOT_STATED)
        return (_could_fail if self.meets_four_fifths else _could_meet)(list(counts.values()), *unstated)

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return "no ratio"
        # 0.797 must not read as "0.80, below four-fifths".
        shown = self.ratio if self.meets_four_fifths else min(self.ratio, 0.79)
        verdict = f"{shown:.2f}, {'meets' if self.meets_four_fifths else 'below'} four-fifths"
        if self.unstated_could_change:
            return f"{verdict}; the {self.rates[NOT_STATED].candidates:,} with no stated group could change that"
        return verdict

    def to_json(self) -> dict[str, Any]:
        return {
            "selected": self.selected,
            "rates": {name: asdict(rate) for name, rate in self.rates.items()},
            "four_fifths_ratio": self.ratio,
            "meets_four_fifths": self.meets_four_fifths,
            "unstated_could_change": self.unstated_could_change,
        }


def stage_of(title: str, chances: np.ndarray, groups: Groups | None) -> Stage:
    rates = {}
    if groups is not None:
        picks = np.bincount(groups.indices, chances, len(groups.names)).round(9)
        rates = dict(zip(groups.names, map(_group_rate, picks.tolist(), groups.sizes.tolist()), strict=True))
    stated = [each.rate for name, each in rates.items() if name != NOT_STATED]
    ratio = min(stated) / max(stated) if len(stated) > 1 and max(stated) > 0 else None
    return Stage(title, round(float(chances.sum()), 9), rates, ratio)


def wilson(selected: float, count: float, z: float = Z_95) -> tuple[float, float]:
    # SciPy's binomtest takes whole numbers only, and the lottery's are expected ones.
    centre = (selected + z**2 / 2) / (count + z**2)
    half = z * (selected * (count - selected) / count + z**2 / 4) ** 0.5 / (count + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def small_groups(names: tuple[str, ...], sizes: np.ndarray) -> list[str]:
    """A warning, or nothing."""
    small = {name: size for name, size in zip(names, sizes, strict=True) if size < SMALL_GROUP and name != NOT_STATED}
    if not small:
        return []
    least, most = min(small.values()), max(small.values())
    rows = f"{least} to {most} rows" if least < most else f"{least} row{'s' * (int(least) > 1)}"
    return [f"Warning: only {rows} for {listed(list(small))}. Figures from so few are largely chance."]


def _group_rate(selected: float, count: int) -> GroupRate:
    return GroupRate(count, selected, selected / count, *wilson(selected, count))


def _could_fail(stated: list[tuple[float, int]], picks: float, people: int) -> bool:
    """At worst, the rejected all join one group and the picked another. A few or more may also be a group apart."""
    cases = [[a / (m + people - picks), (b + picks) / (n + picks)] for (a, m), (b, n) in permutations(stated, 2)]
    if people >= min(5, *(size for _, size in stated)):
        cases += [sorted([picks / people, selected / size]) for selected, size in stated]
    return any(low < (FOUR_FIFTHS - 1e-12) * high for low, high in cases)


def _could_meet(stated: list[tuple[float, int]], picks: float, people: int) -> bool:
    """Whether the rejected can bring every rate down to some top, and the picked lift all to four fifths of it.

    People are split freely here, so this may say yes where whole people would just miss, but never the reverse.
    """
    selected, sizes = np.array(stated).T
    overall = (selected.sum() + picks) / (sizes.sum() + people)
    # The lowest top that the rejected can reach: the highest groups share them, and the others need none.
    order = np.argsort(-selected / sizes)
    top = max(overall, (selected[order].cumsum() / (sizes[order].cumsum() + people - picks)).max())
    floor = FOUR_FIFTHS * top
    return bool(floor <= overall + 1e-9 and (floor * sizes - selected).clip(0).sum() / (1 - floor) <= picks + 1e-9)
