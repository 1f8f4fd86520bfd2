"""One game: who arrives, what the learner may do, and what it must achieve."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fair_envs.core.checks import finite_array
from fair_envs.core.errors import InputError
from fair_envs.game.objectives import GROUPS, Objective, coordinate_groups, tabulate
from fair_envs.game.rule import TargetRule
from fair_envs.game.target import Target

MAX_CONTEXTS = 1000
MAX_ACTIONS = 100
#: contexts × actions², which sets the size of the payoff table
MAX_TABLE = 1_000_000


def checked_law(law: Any) -> np.ndarray:
    joint = finite_array("law", law, 2)
    if joint.shape[1] != 2 or len(joint) > MAX_CONTEXTS:
        raise InputError(
            f"law must have a row per context (at most {MAX_CONTEXTS:,}) and a column for each of the groups "
            f"-1 and +1, not shape {joint.shape}."
        )
    if joint.min() < 0:
        raise InputError(f"law holds a negative chance, {joint.min():g}.")
    if abs(joint.sum() - 1) > 1e-6:
        raise InputError(
            f"law must sum to 1, and sums to {joint.sum():.7g}. Each entry is the joint chance of a context and a "
            "group: multiply each group's law of contexts by the group's share."
        )
    for group, share in zip(GROUPS, joint.sum(axis=0), strict=True):
        if share == 0:
            raise InputError(f"law gives the group {group:+} no chance of arriving.")
    return finite_array("law", joint / joint.sum(), 2)


def witness_outcomes(law: np.ndarray, aware: bool) -> np.ndarray:
    """By context and group, the outcome that sets the groups furthest apart. Takes a stack of laws too."""
    outcomes = np.array([[0.0, 1.0]]) if aware else np.diff(law / law.sum(axis=-2, keepdims=True)) > 1e-12
    return np.broadcast_to(outcomes, law.shape).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Instance:
    """One game: who arrives, what the learner may play, and what it aims at."""

    #: the joint chance of each context (row) and group (columns -1 and +1); Q in the paper
    law: Any
    #: each action's value, such as the probability that it forecasts
    actions: Any
    objectives: Sequence[Objective]
    #: indexed by context, group, action, outcome and coordinate
    payoffs: np.ndarray = field(init=False, repr=False)
    target: Target = field(init=False, repr=False)
    #: ``payoffs`` before each group's coordinates are divided by its share
    unweighted: np.ndarray = field(init=False, repr=False)
    rule: TargetRule = field(init=False, repr=False)

    def __post_init__(self) -> None:
        law, actions = checked_law(self.law), finite_array("actions", self.actions)
        if not 2 <= len(actions) <= MAX_ACTIONS or len(law) * len(actions) ** 2 > MAX_TABLE:
            raise InputError(
                f"There must be 2 to {MAX_ACTIONS} actions, and contexts × actions² at most {MAX_TABLE:,}. This game "
                f"has {len(actions):,} actions and {len(law):,} contexts."
            )
        if len(set(actions)) < len(actions):
            raise InputError(f"actions must all differ, not {actions.tolist()}.")
        objectives = tuple(self.objectives) if isinstance(self.objectives, list | tuple) else (self.objectives,)
        if not objectives or not all(isinstance(each, Objective) for each in objectives):
            raise InputError(
                f"objectives must be a list such as [fair_envs.game.no_regret()], not {self.objectives!r}."
            )
        names = [each.name for each in objectives if isinstance(each, Objective)]
        if len(set(names)) < len(names):
            raise InputError(f"objectives must have different names, not {names}.")
        if "context-no-regret" in names and (len(law) * len(actions)) ** 2 > MAX_TABLE:
            raise InputError(
                f"With context-no-regret, (contexts × actions)² must be at most {MAX_TABLE:,}. This game has "
                f"{len(actions):,} actions and {len(law):,} contexts."
            )
        object.__setattr__(self, "objectives", objectives)
        tables = [tabulate(each, len(law), actions) for each in self.objectives]
        widths = [table.shape[-1] for table in tables]
        target = Target.of(self.objectives, widths)
        groups = np.concatenate(list(map(coordinate_groups, self.objectives, widths)))
        groups.flags.writeable = False
        rule, unweighted = TargetRule(groups, target), finite_array("payoffs", np.concatenate(tables, axis=-1), 5)
        payoffs = finite_array("payoffs", unweighted * rule.weights(law), 5)
        if target.own:
            target.excess(payoffs[0, 0, 0, 0])  # a user's projection fails here, and not in mid-episode
        made = dict(law=law, actions=actions, payoffs=payoffs, target=target, unweighted=unweighted, rule=rule)  # noqa: C408
        for name, value in made.items():
            object.__setattr__(self, name, value)
