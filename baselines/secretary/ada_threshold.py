"""AdaThreshold (Alg. 4): Kleinberg's recursion, with an antichain of the sample as the threshold.

Departures: the thesis allows any threshold that meets its Def. 3.9, and both rules here are ours. Its slack is 1 or
more at any practical size, so it is clamped; the practical constants drop it, and with it the guarantee.
"""

import math
from dataclasses import replace

import numpy as np

from baselines.secretary.base import Info, Secretary, order_among
from baselines.secretary.poset_label import PosetLabel
from fair_envs.core.checks import number, one_of, whole_number
from fair_envs.secretary.posets.poset import chains_by_matching
from fair_envs.secretary.problem import SecretaryProblem

RULES = ("calibrated", "minimal")


def threshold(order: np.ndarray, passing: int, rule: str) -> np.ndarray:
    """The maximal blockers of a sample. A blocker has at least ``depth`` of the sample above it.

    ``minimal`` shares ``passing`` (h) among the chains. ``calibrated`` takes the least depth at which more than
    ``passing`` of the sample have no blocker above them.
    """
    if len(order) <= (passing if rule == "calibrated" else 0):
        return np.zeros(0, dtype=np.int64)
    above = order.sum(axis=1)
    deepest_above = np.where(order, above, -1).max(axis=1)
    depth = passing // len(chains_by_matching(order)) if rule == "minimal" else np.sort(deepest_above)[passing] + 1
    return np.flatnonzero((above >= depth) & (deepest_above < depth))


class AdaThreshold(Secretary):
    """``kleinberg``'s stages, with a set of incomparable candidates as each one's bar (Alg. 4).

    ``rule`` chooses that set, and ``slack`` is a safety margin that raises it. The practical constants take
    ``"calibrated"`` and 0. Theory takes ``"minimal"`` and 4√(``width`` ln n / k), and without a ``width`` it asks to
    be shown the true one.
    """

    needs: tuple[str, ...] = ("comparisons",)

    def __init__(
        self,
        constants: str = "practical",
        rule: str | None = None,
        slack: float | None = None,
        width: int | None = None,
    ) -> None:
        theory = one_of("constants", constants, ("practical", "theory")) == "theory"
        self.rule = one_of("rule", rule or ("minimal" if theory else "calibrated"), RULES)
        self.slack = number("slack", slack, 0, 1) if slack is not None else None if theory else 0.0
        self.width = None if width is None else whole_number("width", width)
        if self.slack is None and width is None:
            self.needs = ("comparisons", "width")

    def reset(self, problem: SecretaryProblem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        n, k = problem.n, problem.k
        #: (start, end, places), last first
        self.coming: list[tuple[int, int, int]] = []
        while 1 < k < n:
            self.coming.append((int(rng.binomial(n, 1 / 2)), n, k))
            n, k = self.coming[-1][0], k // 2
        self.opening_size, self.opening = n, None
        if k < n:
            self.opening = PosetLabel(constants="theory")
            self.opening.reset(replace(problem, n=n, k=1), rng)
        self.seen: list[np.ndarray] = []

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        while self.coming and self.coming[-1][0] == self.t:
            _, end, self.places = self.coming.pop()
            self.blockers = threshold(order_among(self.seen), self._passing(end, info), self.rule).tolist()
        comparisons = info["comparisons"]
        if self.coming:
            self.seen.append(comparisons)
        if self.t < self.opening_size:
            return self.opening is None or bool(self.opening.act(observation, 0.0, info))
        return self.taken < self.places and all(comparisons[blocker] >= 0 for blocker in self.blockers)

    def _passing(self, n: int, info: Info) -> int:
        slack = self.slack
        if slack is None:
            slack = min(1.0, 4 * math.sqrt((self.width or info["width"]) * math.log(n) / self.places))
        return math.floor((1 - slack) * (self.places // 2) + 1e-9)
