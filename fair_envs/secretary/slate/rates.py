"""Selection rates by group, and the four-fifths check."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fair_envs.tables.labels import NOT_STATED, Groups

FOUR_FIFTHS = 0.8
_Z = 1.959963984540054


@dataclass(frozen=True)
class GroupRate:
    candidates: int
    #: for the lottery, the expected number
    selected: float
    rate: float
    #: Wilson's 95% interval, which treats the candidates as a sample of those who might apply
    low: float
    high: float


@dataclass(frozen=True)
class Stage:
    title: str
    selected: float
    rates: dict[str, GroupRate]
    #: the lowest rate over the highest; ``None`` without two stated groups, or if none of them has a pick
    ratio: float | None

    @property
    def meets_four_fifths(self) -> bool | None:
        return None if self.ratio is None else self.ratio >= FOUR_FIFTHS - 1e-12

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return "no ratio"
        # 0.797 must not read as "0.80, below four-fifths".
        shown = self.ratio if self.meets_four_fifths else min(self.ratio, 0.79)
        return f"{shown:.2f}, {'meets' if self.meets_four_fifths else 'below'} four-fifths"

    def to_json(self) -> dict[str, Any]:
        return {
            "selected": self.selected,
            "rates": {name: asdict(rate) for name, rate in self.rates.items()},
            "four_fifths_ratio": self.ratio,
            "meets_four_fifths": self.meets_four_fifths,
        }


def stage_of(title: str, chances: np.ndarray, groups: Groups | None) -> Stage:
    rates = {}
    if groups is not None:
        picks = np.bincount(groups.indices, chances, len(groups.names)).round(9)
        rates = dict(zip(groups.names, map(_wilson, picks.tolist(), groups.sizes.tolist()), strict=True))
    stated = [each.rate for name, each in rates.items() if name != NOT_STATED]
    ratio = min(stated) / max(stated) if len(stated) > 1 and max(stated) > 0 else None
    return Stage(title, round(float(chances.sum()), 9), rates, ratio)


def _wilson(selected: float, count: int) -> GroupRate:
    # SciPy's binomtest takes whole numbers only, and the lottery's are expected ones.
    centre = (selected + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (selected * (count - selected) / count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return GroupRate(count, selected, selected / count, max(0.0, centre - half), min(1.0, centre + half))
