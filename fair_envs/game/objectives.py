"""The criteria: each is a vector payoff, and a convex set that its running mean should approach."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.core.checks import number
from fair_envs.core.errors import InputError

GROUPS = (-1, 1)
#: the shapes of target
ORTHANT, SLAB, BALL, CUSTOM = range(4)

#: f(action, outcome, context, group), with the action's value, an outcome of 0 or 1, and a group of -1 or +1
Payoff = Callable[[float, int, int, int], Any]


@dataclass(frozen=True, eq=False)
class Objective:
    """One aim of the learner. Build it with a function below, such as ``demographic_parity``."""

    name: str
    shape: int
    #: the most that the criterion may reach, in its own units
    limit: float = 0.0
    payoff: Payoff | None = None
    project: Callable[[np.ndarray], Any] | None = None


def demographic_parity(delta: float) -> Objective:
    """The groups' mean actions differ by at most ``delta``."""
    return Objective("demographic-parity", SLAB, number("delta", delta, 0))


def equal_payoffs(delta: float, reward: Payoff | None = None) -> Objective:
    """The groups' mean rewards differ by at most ``delta``. The reward defaults to 1 - |action - outcome|."""
    return Objective("equal-payoffs", SLAB, number("delta", delta, 0), reward)


def no_regret(reward: Payoff | None = None) -> Objective:
    """No constant action would have earned more."""
    return Objective("no-regret", ORTHANT, payoff=reward)


def group_no_regret(reward: Payoff | None = None) -> Objective:
    """No constant action would have earned more within either group."""
    return Objective("group-no-regret", ORTHANT, payoff=reward)


def context_no_regret(reward: Payoff | None = None) -> Objective:
    """No constant action would have earned more within any context of either group."""
    return Objective("context-no-regret", ORTHANT, payoff=reward)


def group_calibration(epsilon: float) -> Objective:
    """The two groups' calibration errors add up to at most ``epsilon``."""
    return Objective("group-calibration", BALL, number("epsilon", epsilon, 0))


def custom(payoff: Payoff, project: Callable[[np.ndarray], Any], name: str = "custom") -> Objective:
    """An aim of your own: ``payoff(action, outcome, context, group)`` gives a vector, whose mean must reach a target.

    ``project(vector)`` gives the nearest point of that target, a closed convex set.
    """
    if not callable(payoff) or not callable(project):
        raise InputError("custom() takes two functions: payoff(action, outcome, context, group) and project(vector).")
    return Objective(str(name), CUSTOM, payoff=payoff, project=project)


def coordinate_groups(objective: Objective, width: int) -> np.ndarray:
    """Per coordinate, the group (0 or 1) by whose share it is divided, or -1."""
    pooled = objective.shape == CUSTOM or objective.name == "no-regret"
    return np.full(width, -1) if pooled else np.repeat([0, 1], width // 2)


def tabulate(objective: Objective, contexts: int, actions: np.ndarray) -> np.ndarray:
    """The objective's unweighted payoffs, indexed by context, group, action, outcome and coordinate."""
    cells = (contexts, 2, len(actions), 2)
    values = np.broadcast_to(actions[:, None, None], (*cells, 1))
    errors = values - np.arange(2)[:, None]
    if objective.shape == CUSTOM:
        return _called(objective, cells, actions)
    rewards = 1 - np.abs(errors) if objective.payoff is None else _called(objective, cells, actions)
    if rewards.shape[-1] != 1:
        raise InputError(f"The reward of {objective.name} has shape {rewards.shape[-1:]}. It must be one number.")
    regrets = rewards - rewards[..., 0].swapaxes(2, 3)[:, :, None]
    if objective.name == "no-regret":
        return regrets
    if objective.name == "context-no-regret":
        regrets = np.einsum("xc,xsayd->xsaycd", np.eye(contexts), regrets).reshape(*cells, -1)
    within_group = {
        "demographic-parity": values,
        "equal-payoffs": rewards,
        "group-no-regret": regrets,
        "context-no-regret": regrets,
        "group-calibration": errors * np.eye(len(actions))[:, None],
    }[objective.name]
    return np.einsum("sg,xsayd->xsaygd", np.eye(2), within_group).reshape(*cells, -1)


def _called(objective: Objective, cells: tuple[int, ...], actions: np.ndarray) -> np.ndarray:
    assert objective.payoff is not None
    vectors: list[np.ndarray] = []
    for context, group, action, outcome in np.ndindex(cells):
        arguments = (float(actions[action]), outcome, context, GROUPS[group])
        given = objective.payoff(*arguments)
        where = f"The payoff of {objective.name} at (action, outcome, context, group) = {arguments}"
        try:
            vector = np.atleast_1d(np.array(given, dtype=np.float64))
        except (TypeError, ValueError):
            raise InputError(f"{where} is {given!r}. It must be a flat vector of numbers.") from None
        if vector.ndim != 1 or vector.size == 0 or (vectors and vector.shape != vectors[0].shape):
            raise InputError(f"{where} has shape {vector.shape}. It must be a flat vector, always of the same length.")
        if not np.isfinite(vector).all():
            raise InputError(f"{where} is {given!r}. It must be finite.")
        vectors.append(vector)
    return np.reshape(vectors, (*cells, -1))
