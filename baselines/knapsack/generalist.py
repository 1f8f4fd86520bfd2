"""One trained policy for every knapsack task. ``python -m baselines.knapsack.learn_generalist`` made its arrays."""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from baselines.knapsack.model import times
from baselines.knapsack.paced_ucb import PacedUCB
from baselines.knapsack.posterior import Posterior
from fair_envs.core.checks import whole_number
from fair_envs.knapsack import KnapsackProblem

RUNS = 3
#: rounds between two decisions of the policy
PERIOD = 20
#: what weights of zero give: optimism and step; ridge and level
FIRST_STEERING, FIRST_PRIOR = np.array([1.0, 1.0]), np.array([1.0, 10.0])
SHAPES = {"steering": (2, 7), "prior": (2, 2)}


class Steered(PacedUCB):
    """``paced-ucb`` under a log-linear policy, which picks its prior, and every 20 rounds its optimism and step.

    The policy sees the link, the time, the horizon, whether there are over two actions, and how high the prices are.
    ``steering`` and ``prior`` are its weights; while it is being trained, each row has its own.
    """

    def __init__(self, steering: Any, prior: Any) -> None:
        super().__init__()
        self.steering, self.prior = np.asarray(steering), np.asarray(prior)

    def new_model(self, problems: Sequence[KnapsackProblem]) -> Posterior:
        links = [each.link for each in problems]
        self.inputs = np.ones((len(problems), SHAPES["steering"][1]))
        self.inputs[:, 1] = np.where(np.array(links) == "logistic", 0.7, -0.7)
        ridge, level = (FIRST_PRIOR * np.exp(times(self.prior, self.inputs[:, :2]))).T
        return Posterior([each.feature_maps for each in problems], links, ridge, level)

    def scores(self, infos: dict[str, Any]) -> np.ndarray:
        if self.played % PERIOD == 1:
            self.inputs[:, 2:-1] = (
                math.tanh(math.log(self.played / 500) / 3),
                self.played / self.horizon - 0.5,
                math.tanh(math.log(self.horizon / 4000) / 2),
                (len(self.problem.actions) > 2) - 0.3,
            )
            self.inputs[:, -1] = np.tanh(5 * self.prices.sum(axis=1)) - 0.5
            outputs = FIRST_STEERING * np.exp(times(self.steering, self.inputs))
            self.deviations, self.steps = outputs[:, 0].copy(), outputs[:, 1:]
        return super().scores(infos)


class Generalist(Steered):
    """``training_seed`` (0, 1 or 2) picks one of the shipped training runs."""

    def __init__(self, training_seed: int = 0) -> None:
        shipped = json.loads(files(__package__).joinpath("generalist.json").read_text(encoding="utf-8"))
        run = shipped["runs"][whole_number("training_seed", training_seed, 0, RUNS - 1)]
        super().__init__(run["steering"], run["prior"])
        self.trained_on, self.training_steps = tuple(shipped["trained_on"]), run["steps"]
