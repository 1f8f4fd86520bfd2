"""What the lending agents share: a rule for each episode, and a model of who repays."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs import BatchAgent, UnfitAgent
from fair_envs.individual import LendingProblem, MeritProblem

NEWTON_STEPS, NEWTON_TOLERANCE = 100, 1e-9


def require(agent: object, problem: Any, kind: type[LendingProblem | MeritProblem]) -> None:
    if not isinstance(problem, kind):
        wanted, other = ("lending", "merit") if kind is LendingProblem else ("merit", "lending")
        raise UnfitAgent(f"{type(agent).__name__} plays individual/{wanted}, and this is a {other} task.")


def fit_logits(contexts: np.ndarray, loans: np.ndarray, repaid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression on (1, context) with ridge 1: each context's logit, and its standard error."""
    features = np.column_stack([np.ones(len(contexts)), contexts])
    weights, ridge = np.zeros(features.shape[1]), np.eye(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(features @ weights / 2)) / 2
        hessian = features.T * (loans * chances * (1 - chances)) @ features + ridge
        step = np.linalg.solve(hessian, features.T @ (repaid - loans * chances) - weights)
        size = np.abs(features @ step).max()
        weights += step / max(1, size)  # a full step can overshoot where nearly all repay, or none
        if size < NEWTON_TOLERANCE:
            break
    return features @ weights, np.sqrt((features @ np.linalg.inv(hessian) * features).sum(axis=1))


class Lender(BatchAgent):
    """Starts by giving everyone the chance ε = 2 / T^⅓, since nothing is learned without a loan."""

    problems = ("individual",)
    #: whether a decision is raised to its floor, which for a fair rule absorbs only the solver's error
    keep_floor = True

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        require(self, problems[0], LendingProblem)
        self.tasks, self.rows = problems, np.arange(len(problems))
        self.least = min(1.0, 2 / problems[0].horizon ** (1 / 3))
        shape = len(problems), len(problems[0].contexts)
        self.rules, self.loans, self.repaid = np.full(shape, self.least), np.zeros(shape), np.zeros(shape)
        self.highest = np.zeros(shape)
        self.contexts, self.round = np.zeros(len(problems), dtype=int), 0

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        self.loans[self.rows, self.contexts] += rewards != 0
        self.repaid[self.rows, self.contexts] += rewards > 0
        self.revise(rewards != 0)
        self.contexts, self.round = infos["context"], self.round + 1
        here = self.rows, self.contexts
        decisions = np.maximum(self.rules[here], infos["floor"]) if self.keep_floor else self.rules[here]
        self.highest[here] = np.maximum(self.highest[here], decisions)
        return decisions[:, None]

    @abstractmethod
    def revise(self, lent: np.ndarray) -> None:
        """Change ``rules`` where it is time to. ``lent`` marks the rows whose latest round made a loan."""

    def utilities(self, row: int, errors: float) -> np.ndarray:
        """The mean reward of a loan to each context, if its logit lies ``errors`` standard errors above the fit."""
        logits, error = fit_logits(self.tasks[row].contexts, self.loans[row], self.repaid[row])
        return np.tanh((logits + errors * error) / 2)

    def floors(self, row: int) -> np.ndarray:
        """Every context's floor. The observation has them too, but rounded."""
        return (self.highest[row] - self.tasks[row].slacks).max(axis=1)
