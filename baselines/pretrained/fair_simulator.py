"""``FairSecretary`` in compiled code, to score many parameter sets on the same episodes while learning."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from gymnasium import make_vec

from baselines.pretrained.fair_secretary import Demand
from fair_envs.core.compiled import inlined, kernel

_FEWER_ABOVE, _MORE_BELOW, _UNKNOWN = 1, 2, -1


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

    def ratios(self, population: np.ndarray, k: int, sparing: bool = False) -> np.ndarray:
        """(parameter sets, episodes). ``sparing`` is as in ``Replay``."""
        demands = [Demand.of(parameters, self.scores.shape[1], k) for parameters in population]
        by_time = np.array([np.column_stack([each.offsets, *each.weights]) for each in demands])
        logs = np.array([each.logs for each in demands])
        return _play(self.comparisons, worths(self.scores, k), k, by_time, logs, sparing)


def worths(scores: np.ndarray, k: int) -> np.ndarray:
    """Each score over its episode's optimum."""
    return scores / np.sort(scores)[:, -k:].sum(axis=1, keepdims=True)


@inlined
def _log_demand(by_time: np.ndarray, logs: np.ndarray, member: int, t: int, above: int, below: int) -> float:
    compared, not_below, only_above = by_time[member, t, 1], by_time[member, t, 2], by_time[member, t, 3]
    return (
        by_time[member, t, 0]
        + (compared + only_above) * logs[member, 0, above]
        - compared * logs[member, 1, above + below]
        + not_below * logs[member, 0, t - below]
    )


@kernel
def _flattery(comparisons: np.ndarray, t: int, earlier: int) -> int:
    """How the counts of ``earlier`` change in the replay for arrival ``t``."""
    under_a_better = not_over_a_better = False
    for other in range(earlier):
        is_better = comparisons[t, other] < 0
        under_a_better |= is_better & (comparisons[earlier, other] < 0)
        not_over_a_better |= is_better & (comparisons[earlier, other] <= 0)
    sign = comparisons[t, earlier]
    return _FEWER_ABOVE * (sign <= 0 and under_a_better) + _MORE_BELOW * (sign < 0 and not_over_a_better)


@kernel
def _highest_demand_above(comparisons: np.ndarray, t: int, by_time: np.ndarray, logs: np.ndarray, member: int) -> float:
    """Among those above arrival ``t``, were they arriving now; 0 if there are none."""
    highest = -math.inf
    for better in range(t):
        if comparisons[t, better] < 0:
            above = below = 0
            for other in range(t + 1):
                sign = comparisons[better, other] - comparisons[other, better]
                above += sign < 0
                below += sign > 0
            highest = max(highest, 0.0, _log_demand(by_time, logs, member, t, above, below))
    return min(math.exp(highest), len(comparisons) - t)


@kernel
def _play(
    comparisons: np.ndarray, worth: np.ndarray, k: int, by_time: np.ndarray, logs: np.ndarray, sparing: bool
) -> np.ndarray:
    episodes, n = worth.shape
    ratios = np.zeros((len(by_time), episodes))
    flattery = np.empty((n, n), dtype=np.int8)
    above, below, contenders = np.zeros((3, n), dtype=np.int64)
    demands = np.zeros((n, 4))
    log_k = math.log(k) + 1e-9
    for episode in range(episodes):
        flattery[:] = _UNKNOWN
        for t in range(n):
            up = down = 0
            for other in range(t):
                up += comparisons[episode, t, other] < 0
                down += comparisons[episode, t, other] > 0
            above[t], below[t] = up, down
        for member in range(len(by_time)):
            plain_left, count = k, 0
            for t in range(n):
                fewer, more = max(above[t] - 1, 0), min(below[t] + 1, t)
                # Most arrivals could not be taken in any replay, and need no further thought.
                if n - t > k and _log_demand(by_time, logs, member, t, fewer, more) > log_k:
                    continue
                for change in range(4):
                    up = fewer if change & _FEWER_ABOVE else above[t]
                    down = more if change & _MORE_BELOW else below[t]
                    demand = math.exp(_log_demand(by_time, logs, member, t, up, down))
                    demands[t, change] = min(max(demand, 1.0), n - t)
                if demands[t, 0] <= plain_left:
                    plain_left -= 1
                    left = k
                    for index in range(count):
                        earlier = contenders[index]
                        if demands[earlier, 0] <= left:
                            left -= 1
                        elif demands[earlier, _FEWER_ABOVE + _MORE_BELOW] <= left:
                            if flattery[t, earlier] == _UNKNOWN:
                                flattery[t, earlier] = _flattery(comparisons[episode], t, earlier)
                            left -= demands[earlier, flattery[t, earlier]] <= left
                    if demands[t, 0] <= left or (
                        sparing
                        and left
                        and _highest_demand_above(comparisons[episode], t, by_time, logs, member) <= left
                    ):
                        ratios[member, episode] += worth[episode, t]
                if not plain_left:
                    break
                contenders[count] = t
                count += 1
    return ratios
