"""Agents that plan many pulls at once, and decide again when all of them are in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from baselines.biased.designs import least_squares
from baselines.biased.runs import RunAgent
from fair_envs.biased import BiasedProblem


class Schedule:
    """Arm i is pulled ``pulls[i]`` times, in the order of the arms."""

    def __init__(self, pulls: np.ndarray) -> None:
        self.pulls = pulls
        #: summed for each arm
        self.feedback = np.zeros(len(pulls))
        self.waiting: list[int] = np.flatnonzero(pulls).tolist()

    def fit(self, arms: np.ndarray, chosen: np.ndarray | bool = True) -> np.ndarray:
        """Least squares on these pulls alone, of the ``chosen`` arms."""
        return least_squares(arms, self.pulls * chosen, self.feedback)


class Plan(ABC):
    """One episode's schedules, and then the ``choice`` that it keeps to for good."""

    schedule: Schedule
    choice: int | None = None

    @abstractmethod
    def decide(self) -> None:
        """The schedule is complete: set another, or the choice."""


class Planner(RunAgent):
    @abstractmethod
    def plan_for(self, problem: BiasedProblem) -> Plan: ...

    def reset_batch(self, problems: Sequence[BiasedProblem], rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(problems, rngs)
        self.plans = [self.plan_for(problem) for problem in problems]

    def next_runs(self, rows: np.ndarray) -> np.ndarray:
        return np.transpose([self._next_run(self.plans[row], self.total.item(row)) for row in rows.tolist()])

    def _next_run(self, plan: Plan, feedback: float) -> tuple[int, float]:
        if self.round:
            plan.schedule.feedback[plan.schedule.waiting.pop(0)] = feedback
            if not plan.schedule.waiting:
                plan.decide()
        if plan.choice is not None:
            return plan.choice, math.inf
        arm = plan.schedule.waiting[0]
        return arm, plan.schedule.pulls[arm]
