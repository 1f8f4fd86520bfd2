"""``FairSecretary`` in compiled code, to score many parameter sets on the same episodes while learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baselines.pretrained.fair_secretary import Demand
from fair_envs.core.compiled import inlined, kernel
from fair_envs.core.vector import BatchVectorEnv

_FEWER_ABOVE, _MORE_BELOW, _UNKNOWN = 1, 2, -1


@dataclass(frozen=True, eq=False)
class Episodes:
    #: (episodes, n, n): what ``info["comparisons"]`` shows at each step
    comparisons: np.ndarray
    #: (episodes, n): each arrival's true score over the optimum
    worth: np.ndarray
    k: int

    @classmethod
    def draw(cls, envs: BatchVectorEnv, seed: int | Sequence[int] | None = None) -> "Episodes":
        """The next episode of each sub-env, seen whole by rejecting everybody."""
        problem = envs.problem
        comparisons = np.zeros((envs.num_envs, problem.n, problem.n), dtype=np.int8)
        envs.reset(seed=seed)
        scores = envs.batch.state.candidates["truth"].copy()  # type: ignore[attr-defined]
        for t in range(1, problem.n):
            comparisons[:, t] = envs.step(np.zeros(envs.num_envs, dtype=np.int64))[4]["comparisons"]
        return cls(comparisons, scores / np.sort(scores)[:, -problem.k :].sum(axis=1, keepdims=True), problem.k)

    def ratios(self, population: np.ndarray) -> np.ndarray:
        """(parameter sets, episodes)"""
        demands = [Demand.of(parameters, self.worth.shape[1], self.k) for parameters in population]
        by_time = np.array([np.column_stack([each.offsets, *each.weights]) for each in demands])
        return _play(self.comparisons, self.worth, self.k, by_time, np.array([each.logs for each in demands]))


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
def _play(comparisons: np.ndarray, worth: np.ndarray, k: int, by_time: np.ndarray, logs: np.ndarray) -> np.ndarray:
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
                    if demands[t, 0] <= left:
                        ratios[member, episode] += worth[episode, t]
                if not plain_left:
                    break
                contenders[count] = t
                count += 1
    return ratios
