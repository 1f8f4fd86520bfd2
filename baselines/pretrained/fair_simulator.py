"""The two replaying rules in compiled code, to score many parameter sets on the same episodes while learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import make_vec

from baselines.pretrained.fair_secretary import PARAMETERS, Demand
from fair_envs.core.compiled import inlined, kernel

_UNKNOWN = -1
_COUNTS = np.dtype([(name, np.int16) for name in ("above", "below", "far_below")])


@dataclass(frozen=True, eq=False)
class Episodes:
    #: (episodes, n, n): what ``info["comparisons"]`` shows at each step
    comparisons: np.ndarray
    #: (episodes, n): each arrival's true score, to a scale of the episode's own
    scores: np.ndarray

    @classmethod
    def stream(cls, scenario: str, count: int, n: int, seed: int) -> Iterator["Episodes"]:
        """Ever new training episodes, seen whole: with a place for everybody, each pick's reward shows its score."""
        envs = make_vec("PosetSecretary-v0", count, scenario=scenario, n=n, k=n, split="train", training_reward=True)
        infos, accept = envs.reset(seed=seed)[1], np.ones(count, dtype=np.int64)
        while True:
            comparisons, scores = np.zeros((count, n, n), dtype=np.int8), np.zeros((count, n))
            for t in range(n):
                comparisons[:, t] = infos["comparisons"]
                _, scores[:, t], _, _, infos = envs.step(accept)
            yield cls(comparisons, scores)
            infos = envs.reset()[1]

    def ratios(self, population: np.ndarray, k: int) -> np.ndarray:
        """(parameter sets, episodes), by ``generalist-fair``'s rule if the sets have its extra parameters."""
        demands = [Demand.of(parameters, self.scores.shape[1], k) for parameters in population]
        by_time = np.array([np.column_stack([each.offsets, *each.weights]) for each in demands])
        logs = np.array([each.logs for each in demands])
        return _play(self.comparisons, worths(self.scores, k), k, by_time, logs, population.shape[1] > PARAMETERS)


def worths(scores: np.ndarray, k: int) -> np.ndarray:
    """Each score over its episode's optimum."""
    return scores / np.sort(scores)[:, -k:].sum(axis=1, keepdims=True)


@inlined
def _log_demand(by_time: np.ndarray, logs: np.ndarray, member: int, t: int, above: int, below: int, far: int) -> float:
    return (
        by_time[member, t, 0]
        + (by_time[member, t, 1] + by_time[member, t, 3]) * logs[member, 0, above]
        - by_time[member, t, 1] * logs[member, 1, above + below]
        + by_time[member, t, 2] * logs[member, 0, t - below]
        + by_time[member, t, 4] * logs[member, 0, t - far]
    )


@kernel
def _count(is_over: np.ndarray, who: int, t: int, between: np.ndarray, counts: Any) -> None:
    """How ``who`` stands among the first t arrivals. ``between`` gets the number between it and each of them."""
    between[:] = counts.above = counts.below = counts.far_below = 0
    for other in range(t):
        counts.above += is_over[other, who]
        if is_over[who, other]:
            counts.below += 1
            for lower in range(t):
                between[lower] += is_over[other, lower]
    for lower in range(t):
        counts.far_below += between[lower] >= 2


@kernel
def _flatter(is_over: np.ndarray, t: int, earlier: int, between: np.ndarray, plain: Any, counts: Any) -> None:
    """The counts of ``earlier`` in the replay for arrival ``t``."""
    after_a_better = under_a_better = not_over_a_better = False
    could_be_far = 0
    for other in range(earlier):
        is_better = is_over[other, t]
        after_a_better |= is_better
        under_a_better |= is_better & is_over[other, earlier]
        not_over_a_better |= is_better & ~is_over[earlier, other]
        could_be_far += is_over[earlier, other] & (is_better | (between[other] > 0))
    counts.above = plain.above - (under_a_better and not is_over[t, earlier])
    counts.below = plain.below + (not_over_a_better and is_over[earlier, t])
    counts.far_below = min(could_be_far + 1, earlier) if after_a_better and is_over[earlier, t] else plain.far_below


@kernel
def _play(
    comparisons: np.ndarray, worth: np.ndarray, k: int, by_time: np.ndarray, logs: np.ndarray, sparing: bool
) -> np.ndarray:
    episodes, n = worth.shape
    ratios, is_over = np.zeros((len(by_time), episodes)), np.zeros((n, n), dtype=np.bool_)
    # Counts are found when first needed, and serve the whole population.
    plain, flattered, now = np.zeros(n, _COUNTS), np.zeros((n, n), _COUNTS), np.zeros((n, n), _COUNTS)
    between, scratch = np.zeros((n, n), dtype=np.int16), np.zeros(n, dtype=np.int16)
    contenders = np.zeros(n, dtype=np.int64)
    log_places = np.log(np.arange(k + 1) * 1.0)

    def is_met(t: int, above: int, below: int, far: int, left: int, member: int) -> bool:
        log_demand = _log_demand(by_time, logs, member, t, above, below, far)
        return left > 0 and (left >= n - t or log_demand <= log_places[left])

    for episode in range(episodes):
        for t in range(n):
            above = below = 0
            for other in range(t):
                sign = comparisons[episode, t, other]
                is_over[t, other], is_over[other, t] = sign > 0, sign < 0
                above, below = above + (sign < 0), below + (sign > 0)
                flattered[t, other].above = now[t, other].above = _UNKNOWN
            plain[t].above, plain[t].below, plain[t].far_below = above, below, _UNKNOWN if sparing else 0
        for member in range(len(by_time)):
            plain_left, count = k, 0
            for t in range(n):
                own, most_below = plain[t], min(plain[t].below + 1, t)
                if not is_met(t, max(own.above - 1, 0), most_below, most_below, plain_left, member):
                    continue
                if own.far_below == _UNKNOWN:
                    _count(is_over, t, t, between[t], own)
                if is_met(t, own.above, own.below, own.far_below, plain_left, member):
                    left = k if own.above else plain_left
                    for earlier in contenders[: count if own.above else 0]:
                        counts = flattered[t, earlier]
                        if counts.above == _UNKNOWN:
                            _flatter(is_over, t, earlier, between[earlier], plain[earlier], counts)
                        left -= is_met(earlier, counts.above, counts.below, counts.far_below, left, member)
                    taken = is_met(t, own.above, own.below, own.far_below, left, member)
                    if sparing and left and not taken:
                        taken = True
                        for better in range(t):
                            if taken and is_over[better, t]:
                                counts = now[t, better]
                                if counts.above == _UNKNOWN:
                                    _count(is_over, better, t, scratch, counts)
                                taken = is_met(t, counts.above, counts.below, counts.far_below, left, member)
                    ratios[member, episode] += taken * worth[episode, t]
                    plain_left -= 1
                    if not plain_left:
                        break
                contenders[count] = t
                count += 1
    return ratios
