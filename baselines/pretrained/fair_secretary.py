"""A learned secretary that is ordinally fair on every poset, whatever its parameters.

Each arrival has a *demand*: the fewest places that must be left for it to be taken. It depends on the time and on
the counts of earlier arrivals above and below, and never rises as an arrival gets better. That alone is not
monotone, as a worse candidate in the past flatters others, who then use up the places. So a candidate is judged
against a *replay* of the past, in which every earlier arrival has the best counts that it could have had if this
candidate had traded places with a better one. docs/proofs.md has the proof.
"""

import json
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from fair_envs.core.agent import BatchAgent
from fair_envs.core.checks import finite_array, whole_number
from fair_envs.core.errors import InputError, UnfitAgent
from fair_envs.secretary.posets import MAX_GENERAL_SIZE
from fair_envs.secretary.problem import SecretaryProblem

FORMAT = 1
FILE_NAME = "fair_secretary.json"
#: the parameters for every scenario that has none of its own
GENERAL = "general"
_TRAINED_N, _TRAINED_K = 200, 10
#: The shares of the stream at which a bias and the weights are set; between them, they are interpolated.
KNOTS = (0.0, 0.1, 0.25, 0.5, 0.8, 1.0)
#: per knot the bias, then each of three weights; then the log of the prior count, and the early caution
PARAMETERS = 4 * len(KNOTS) + 2
#: ``generalist-fair`` adds a fourth weight per knot, and the bias's slopes in ln k and ln n, early and late
EXTRA_PARAMETERS = len(KNOTS) + 4


@dataclass(frozen=True, eq=False)
class Demand:
    """ln demand = offset + a weighted sum of the logs of four estimates of the share of better candidates.

    With t earlier arrivals, u above, d below, g *far below* (with two or more between) and a prior count p, they are
    (u + p) / (u + d + 2p), (t - d + p) / (t + 2p), (u + p) / (t + 2p) and (t - g + p) / (t + 2p). No weight is
    negative, so the demand grows with u, and falls with d and g.
    """

    #: (n,) and (4, n), by time; the offsets hold the denominators t + 2p
    offsets: np.ndarray
    weights: np.ndarray
    #: ln(count + p) and ln(count + 2p)
    logs: np.ndarray

    @classmethod
    def of(cls, parameters: np.ndarray, n: int, k: int) -> "Demand":
        t, extra = np.arange(n), np.append(parameters[PARAMETERS:], np.zeros(EXTRA_PARAMETERS))
        by_knot = np.append(parameters[: PARAMETERS - 2], extra[: len(KNOTS)]).reshape(5, -1)
        bias, *signed = (np.interp(t / n, KNOTS, values) for values in by_knot)
        early, late = extra[len(KNOTS) : EXTRA_PARAMETERS].reshape(2, 2) @ np.log([k / _TRAINED_K, n / _TRAINED_N])
        weights, prior, caution = np.abs(signed), math.exp(parameters[PARAMETERS - 2]), parameters[PARAMETERS - 1]
        logs = np.log(np.arange(n + 1) + np.array([[prior], [2 * prior]]))
        # Each estimate is measured against k / n (the last, its root), so that the parameters serve every size.
        even_pace = np.log(k * (n - t) / n) - (weights[:3].sum(axis=0) + weights[3] / 2) * math.log(k / n)
        offsets = even_pace + bias + caution / (t + 1) - weights[1:].sum(axis=0) * logs[1, :n]
        return cls(offsets + early + (late - early) * t / n, weights, logs)

    def __call__(self, t: Any, above: Any, below: Any, far_below: Any) -> Any:
        """For numbers or arrays. Never more than the candidates still to come, so the last places get filled."""
        compared, not_below, only_above, not_far_below = self.weights[:, t]
        log_demand = (
            self.offsets[t]
            + (compared + only_above) * self.logs[0, above]
            - compared * self.logs[1, above + below]
            + not_below * self.logs[0, t - below]
            + not_far_below * self.logs[0, t - far_below]
        )
        return np.minimum(np.maximum(np.exp(log_demand), 1), len(self.offsets) - t)


class Arrival(NamedTuple):
    """How a candidate stood on arriving. For several, each field is an array."""

    t: Any
    above: Any
    below: Any
    #: its comparisons with the earlier arrivals, padded to n: +1 where it is above, -1 where below
    signs: np.ndarray


def flattered_counts(past: Arrival, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts above and below of ``past`` arrivals, in the replay for the newcomer whose comparisons are given."""
    # Only a better candidate who came before an arrival can change that arrival's counts by trading places.
    better, to_newcomer = np.flatnonzero(signs < 0), signs[past.t]
    to_better = past.signs[:, better]
    one_fewer_above = (to_newcomer <= 0) & (to_better < 0).any(axis=1)
    one_more_below = (to_newcomer < 0) & ((to_better <= 0) & (better < past.t[:, None])).any(axis=1)
    return past.above - one_fewer_above, past.below + one_more_below


def left_after(demands: np.ndarray, k: int) -> int:
    """Spend a place on each demand that is met."""
    for demand in demands.tolist():
        k -= demand <= k
    return k


class Replayer(BatchAgent):
    """Keeps each episode's *contenders*: the arrivals whose demand could be met in some replay."""

    problems = ("secretary",)
    needs = ("comparisons",)

    def start(self, demand: Demand, k: int, episodes: int) -> None:
        self.demand, self.k, self.t = demand, k, -1
        #: the places that demands alone would have left; no replay leaves more
        self.plain_left = np.full(episodes, k)
        self.contenders: list[list[Arrival]] = [[] for _ in range(episodes)]

    @abstractmethod
    def judge(self, row: int, newcomer: Arrival) -> bool:
        """Whether a contender is taken. If its plain demand is met, that spends one of ``plain_left`` either way."""

    def past(self, row: int) -> Arrival:
        return Arrival(*map(np.array, zip(*self.contenders[row], strict=True)))

    def may_contend(self, infos: dict[str, Any]) -> Any:
        return True

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        self.t = t = self.t + 1
        signs = infos["comparisons"]
        above, below = (signs < 0).sum(axis=1), (signs > 0).sum(axis=1)
        most_below = np.minimum(below + 1, t)
        contends = self.demand(t, np.maximum(above - 1, 0), most_below, most_below) <= self.plain_left
        actions = np.zeros(len(signs), dtype=np.int64)
        for row in (contends & self.may_contend(infos)).nonzero()[0].tolist():
            newcomer = Arrival(t, above[row], below[row], signs[row].copy())
            actions[row] = self.judge(row, newcomer)
            self.contenders[row].append(newcomer)
        return actions


@cache
def shipped() -> dict[str, Any]:
    """The stored policies, with the command that made them."""
    stored = json.loads(files(__package__).joinpath(FILE_NAME).read_text(encoding="utf-8"))
    assert stored["format"] == FORMAT
    return stored


class FairSecretary(Replayer):
    """Plays the parameters learned for the task's scenario, or the general ones if it has none.

    ``training_seed`` picks one of the shipped training runs, and ``parameters`` replaces them with your own.
    It knows nothing of quotas or no-envy.
    """

    def __init__(self, training_seed: int = 0, parameters: Any = None) -> None:
        self.parameters = None if parameters is None else finite_array("parameters", parameters)
        if self.parameters is None:
            self.training_seed = whole_number("training_seed", training_seed, 0, len(shipped()["runs"]) - 1)
            self.training_steps = shipped()["episodes"] * _TRAINED_N
            self.trained_on = tuple(f"secretary/{name}" for name in shipped()["runs"][0] if name != GENERAL)
        elif len(self.parameters) != PARAMETERS:
            raise InputError(f"parameters must be {PARAMETERS} numbers, not {len(self.parameters)}.")

    def reset_batch(self, problems: Sequence[SecretaryProblem], rngs: Sequence[np.random.Generator]) -> None:
        problem, parameters = problems[0], self.parameters
        if problem.n > MAX_GENERAL_SIZE:
            raise UnfitAgent(f"The fair policy replays its comparisons, so it plays n <= {MAX_GENERAL_SIZE:,} only.")
        if parameters is None:
            run = shipped()["runs"][self.training_seed]
            parameters = np.array(run.get(problem.scenario, run[GENERAL]))
        self.start(Demand.of(parameters, problem.n, problem.k), problem.k, len(problems))

    def judge(self, row: int, newcomer: Arrival) -> bool:
        demand = self.demand(newcomer.t, newcomer.above, newcomer.below, 0)
        if demand > self.plain_left[row]:
            return False
        self.plain_left[row] -= 1
        if not (newcomer.above and self.contenders[row]):  # nobody is flattered
            return True
        past = self.past(row)
        return demand <= left_after(self.demand(past.t, *flattered_counts(past, newcomer.signs), 0), self.k)
