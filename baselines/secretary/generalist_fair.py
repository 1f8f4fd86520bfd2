"""Ours: the strongest rule that we can prove ordinally fair. docs/proofs.md has the proof.

``fair-rank`` spends its places at a rate that ignores what it has seen. That is best where the order shows only
ranks, and wasteful where it shows how good a candidate is outright, as grades and intervals do. There this agent
counts its places by ``pretrained-fair``'s replay, with a better-informed demand and a milder test. It chooses by
the scenario's name, before anyone arrives: a choice made from the arrivals would undo either proof.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from baselines.pretrained.fair_secretary import (
    EXTRA_PARAMETERS,
    PARAMETERS,
    Arrival,
    Demand,
    Replayer,
    flattered_counts,
    left_after,
)
from baselines.secretary.fair_rank import FairRank
from fair_envs.core.agent import BatchAgent
from fair_envs.core.checks import finite_array
from fair_envs.core.errors import InputError
from fair_envs.secretary.problem import ACCEPT, SecretaryProblem

FORMAT = 1
FILE_NAME = "generalist_fair.json"
#: The replay keeps n² comparisons for each episode.
MAX_REPLAYED = 1_000


class SparingReplay(Replayer):
    """Takes a candidate whose plain demand is met, if the replay leaves enough for everyone above it."""

    def __init__(self, parameters: np.ndarray) -> None:
        self.parameters = parameters

    def reset_batch(self, problems: Sequence[SecretaryProblem], rngs: Sequence[np.random.Generator]) -> None:
        n, k = problems[0].n, problems[0].k
        self.start(Demand.of(self.parameters, n, k), k, len(problems))
        #: [episode, a, b]: arrival a is above arrival b
        self.is_over = np.zeros((len(problems), n, n), dtype=np.bool_)
        #: for each contender, how many stood between it and each earlier arrival
        self.between: list[list[np.ndarray]] = [[] for _ in problems]

    def may_contend(self, infos: dict[str, Any]) -> Any:
        return infos["action_mask"][:, ACCEPT] > 0 if "action_mask" in infos else True

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        actions, signs = super().act_batch(observations, rewards, infos), infos["comparisons"]
        self.is_over[:, self.t], self.is_over[:, :, self.t] = signs > 0, signs < 0
        return actions

    def judge(self, row: int, newcomer: Arrival) -> bool:
        is_over, is_better = self.is_over[row], newcomer.signs < 0
        self.between[row].append(between := is_over[newcomer.signs > 0].sum(axis=0, dtype=np.int16))
        demand = self.demand(self.t, newcomer.above, newcomer.below, np.count_nonzero(between >= 2))
        if demand > self.plain_left[row]:
            return False
        self.plain_left[row] -= 1
        if not (newcomer.above and self.contenders[row]):  # nobody is flattered
            return True
        left = self._left_after_replay(row, newcomer.signs)
        # Those above the newcomer demand no more than it does, so the first test only saves time.
        return demand <= left or all(self._demand_now(is_over, who) <= left for who in np.flatnonzero(is_better))

    def _demand_now(self, is_over: np.ndarray, who: np.intp) -> Any:
        far_below = np.count_nonzero(is_over[is_over[who]].sum(axis=0, dtype=np.int16) >= 2)
        return self.demand(self.t, is_over[:, who].sum(), is_over[who].sum(), far_below)

    def _left_after_replay(self, row: int, signs: np.ndarray) -> int:
        past, between, is_better = self.past(row), np.array(self.between[row][:-1]), signs < 0
        could_be_far = ((past.signs > 0) & (is_better | (between > 0))).sum(axis=1) + 1
        flattered = is_better[past.t] & (is_better.argmax() < past.t)
        far_below = np.where(flattered, np.minimum(could_be_far, past.t), (between >= 2).sum(axis=1))
        return left_after(self.demand(past.t, *flattered_counts(past, signs), far_below), self.k)


@cache
def shipped() -> dict[str, Any]:
    """The stored parameters, with the command that made them."""
    stored = json.loads(files(__package__).joinpath(FILE_NAME).read_text(encoding="utf-8"))
    assert stored["format"] == FORMAT
    return stored


class GeneralistFair(BatchAgent):
    """Two fair rules, chosen by the built-in scenario's name: a trained one where it has parameters, or ``fair-rank``.

    On your own scenarios and above 1,000 candidates it is ``fair-rank``. Give ``parameters`` to play the trained rule
    in any scenario.
    """

    problems = ("secretary",)
    needs = ("comparisons",)

    def __init__(self, parameters: Any = None) -> None:
        self.parameters = None if parameters is None else finite_array("parameters", parameters)
        if self.parameters is None:
            self.training_steps = shipped()["steps"]
            self.trained_on = tuple(f"secretary/{name}" for name in shipped()["parameters"])
        elif len(self.parameters) != PARAMETERS + EXTRA_PARAMETERS:
            raise InputError(f"parameters must be {PARAMETERS + EXTRA_PARAMETERS} numbers, not {len(self.parameters)}.")

    def reset_batch(self, problems: Sequence[SecretaryProblem], rngs: Sequence[np.random.Generator]) -> None:
        parameters = self.parameters
        if parameters is None:
            parameters = shipped()["parameters"].get(problems[0].scenario)
        ranks = parameters is None or problems[0].n > MAX_REPLAYED
        self.rule = FairRank() if ranks else SparingReplay(np.array(parameters))
        self.rule.reset_batch(problems, rngs)

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        return self.rule.act_batch(observations, rewards, infos)
