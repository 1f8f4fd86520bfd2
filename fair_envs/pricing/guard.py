"""Moving a proposal into the period's feasible set."""

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.guard import Guard
from fair_envs.core.state import Records
from fair_envs.pricing.feasible import project
from fair_envs.pricing.rules import Rules


@lean_kernel
def _project_rows(discounts: np.ndarray, rules: Records, segments: Records, up: bool) -> None:
    for row in range(len(discounts)):
        for i, segment in enumerate(segments[row]):
            segment.proposed = discounts[row, i]
        project(segments[row], rules, up)
        for i, segment in enumerate(segments[row]):
            discounts[row, i] = segment.allowed


class PricingGuard(Guard):
    """Repeating the last prices, or cutting them, is always allowed, so the feasible set is never empty."""

    def __init__(
        self, rules: Rules, projection: str, episodes: Records, segments: Records, history: np.ndarray
    ) -> None:
        self.rules, self.records, self.projection = rules, rules.records(), projection
        self.episodes, self.segments, self.history = episodes, segments, history

    def repair(self, proposed: np.ndarray) -> np.ndarray:
        repaired = proposed.copy()
        _project_rows(repaired, self.records, self.segments, self.projection == "up")
        if self.projection == "euclidean":
            for row in np.flatnonzero((repaired != proposed).any(axis=1)):
                market = self.segments[row]
                repaired[row] = self.rules.nearest(proposed[row], market["floor"], market["ceiling"])
        return repaired

    def steady_periods(self, proposed: np.ndarray, periods: int) -> int:
        rules, ring = self.rules, self.history[0]
        if not rules.decay and not len(ring):
            return periods  # the set only shrinks, around the point that was played
        repaired = self.repair(proposed)[0]
        at_rest = self.episodes["clock"].item(0) >= len(ring) and (ring == repaired).all()
        without_past = {"down": rules.down, "up": rules.up, "euclidean": rules.nearest}[self.projection](proposed[0])
        unbound = np.abs(without_past - repaired).max() <= 1e-10
        steady = (at_rest and not rules.decay) or (unbound and (at_rest or not rules.gouging_window))
        return periods if steady else 1
