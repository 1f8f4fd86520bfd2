"""One agent's results over many episodes, and their intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from fair_envs.core.batch import Batch, Metrics

CONFIDENCE = 0.95


class Estimate(TypedDict):
    mean: float | None
    low: float | None
    high: float | None


def estimate(values: Iterable[float | None]) -> Estimate:
    """The mean of the values that exist, with Student's 95% interval. One value has no interval."""
    from scipy.special import stdtrit

    sample = np.array([value for value in values if value is not None], dtype=np.float64)
    if len(sample) < 2:
        return {"mean": float(sample[0]) if len(sample) else None, "low": None, "high": None}
    mean = float(sample.mean())
    margin = float(stdtrit(len(sample) - 1, (1 + CONFIDENCE) / 2) * sample.std(ddof=1) / math.sqrt(len(sample)))
    return {"mean": mean, "low": mean - margin, "high": mean + margin}


def with_interval(estimate: Estimate | None) -> str:
    """The mean ± half its interval, to the digits that the interval supports."""
    if estimate is None or estimate["mean"] is None:
        return "-"
    mean, high = estimate["mean"], estimate["high"]
    if high is None or high - mean <= 1e-9 * abs(mean):
        return f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean:.4g}"
    decimals = min(6, max(0, math.ceil(math.log10(3 / (high - mean)))))
    return f"{mean:z,.{decimals}f} ±{high - mean:,.{decimals}f}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    #: each episode's metrics
    rows: list[Metrics]
    #: the rounds at which regret was noted
    curve_rounds: np.ndarray
    #: regret so far, with a row for each episode and a column for each of ``curve_rounds``
    curves: np.ndarray
    #: the first episode as it ended, in row 0, for pictures
    sample: Batch

    def summary(self) -> dict[str, Estimate]:
        """Each metric's mean over the episodes that have it, with its 95% interval."""
        return {name: estimate(row[name] for row in self.rows) for name in self.rows[0]}

    @property
    def violations(self) -> int:
        """How many episodes broke a constraint. If any did, a low or negative regret is no achievement."""
        return sum(bool(row["violation"]) for row in self.rows)

    @property
    def flagged(self) -> bool:
        """Whether it broke a constraint that could have been kept, which sets the agent apart."""
        return self.violations > 0 and not self.sample.asymptotic_constraints
