"""What a player knows in advance of the game."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.core.agent import Problem
from fair_envs.core.errors import InputError
from fair_envs.game.instance import checked_law
from fair_envs.game.rule import TargetRule
from fair_envs.game.target import Target


@dataclass(frozen=True, kw_only=True, eq=False)
class GameProblem(Problem):
    """The law of contexts is not here: the learner has to estimate it.

    With ``known_target=False``, ``group_shares`` and ``target`` are ``None``, and ``payoffs`` is unweighted.
    """

    #: whether Nature sees the current group
    aware: bool
    #: each action's value
    actions: np.ndarray
    #: of the groups -1 and +1
    group_shares: np.ndarray | None
    #: m in the paper, indexed by context, group (0 for -1, 1 for +1), action, outcome and coordinate
    payoffs: np.ndarray
    target: Target | None
    #: ``for_law`` in parts, which take many laws at once
    rule: TargetRule | None = None

    def for_law(self, law: Any) -> tuple[np.ndarray, Target]:
        """The weight of each coordinate, and the target, as they would be under this law."""
        assert self.rule is not None
        law = checked_law(law)
        if len(law) != len(self.payoffs):
            raise InputError(f"law must have a row for each of the {len(self.payoffs)} contexts, not {len(law)}.")
        return self.rule.weights(law), self.rule.outline.with_limits(self.rule.limits(law))
