"""Optimism on rewards, with costs ignored. The other agents add prices to this loop."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.knapsack.model import Model
from fair_envs.core.agent import BatchAgent
from fair_envs.core.checks import number
from fair_envs.knapsack import KnapsackProblem


class Greedy(BatchAgent):
    """Plays 50 uniform rounds, then the allowed action with the best upper confidence bound.

    The bound is the prediction plus ``bonus`` × (1 + ln t) × √(φᵀV⁻¹φ). V changes only when the model is refitted.
    """

    problems = ("knapsack",)
    warm_up = 50
    model_class = Model

    def __init__(self, bonus: float = 0.025) -> None:
        self.bonus = number("bonus", bonus, 0)

    def episode_bytes(self, problem: KnapsackProblem) -> int:
        """Every round is kept for refitting, by up to two models."""
        groups, actions, features, size = problem.feature_maps.shape
        return 2 * problem.horizon * (16 + 4 * size) + 48 * groups * actions * max(features, size) ** 2

    def reset_batch(self, problems: Sequence[KnapsackProblem], rngs: Sequence[np.random.Generator]) -> None:
        self.problem, self.rngs, self.rows = problems[0], rngs, np.arange(len(problems))
        self.horizon, self.played = self.problem.horizon, 0
        self.model = self.new_model(problems)
        self.bonuses = np.full(len(problems), self.bonus)
        shape = min(self.warm_up, self.horizon), len(self.problem.actions)
        self.first_scores = np.stack([rng.random(shape) for rng in rngs], axis=1)

    def new_model(self, problems: Sequence[KnapsackProblem]) -> Model:
        return self.model_class([each.feature_maps for each in problems], [each.link for each in problems])

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        if self.played:
            self.learn(infos.get("executed_action", self.actions), rewards, infos["costs"])
        self.played += 1
        self.observations, self.kinds = observations, infos["kind"]
        self.groups = self.kinds % len(self.problem.groups)
        self.widths = self.bonuses * (1 + math.log(self.played))
        scores = self.first_scores[self.played - 1] if self.played <= len(self.first_scores) else self.scores(infos)
        if "action_mask" in infos:
            scores = np.where(infos["action_mask"], scores, -np.inf)
        self.actions: np.ndarray = scores.argmax(axis=1)
        return self.actions

    def rewards(self) -> np.ndarray:
        """(rows, actions): what each action is taken to pay."""
        return self.model.bounds(self.observations, self.groups, self.widths)

    def scores(self, infos: dict[str, Any]) -> np.ndarray:
        return self.rewards()

    def learn(self, actions: np.ndarray, rewards: np.ndarray, costs: np.ndarray) -> None:
        self.model.add(self.observations, self.groups, actions, rewards)
