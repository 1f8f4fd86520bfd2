"""A heuristic of ours for roles, caps and quotas: ``pace``, with the room that is left shared out among the types."""

import numpy as np

from baselines.secretary.base import Info, Secretary
from fair_envs import UnfitAgent
from fair_envs.secretary.problem import Counts, Limits, SecretaryProblem


def levels_of(limits: Limits, room: np.ndarray) -> np.ndarray:
    """Raise every type's level together, and freeze a limit's types once Σ share × level reaches its room."""
    types = len(limits.holds)
    shares = limits.shares if len(limits.shares) else np.full(types, 1 / types)
    levels, rising = np.zeros(types), np.ones(types, dtype=np.bool_)
    while (pressure := (shares * rising) @ limits.holds).any():
        spare = (room - (shares * levels * ~rising) @ limits.holds).clip(0)
        full_at = np.divide(spare, pressure, out=np.full(len(room), np.inf), where=pressure > 0)
        levels[rising] = full_at.min()
        rising &= ~limits.holds[:, full_at.argmin()]
    return levels


class RolePace(Secretary):
    """``pace`` for quotas, caps or roles: each type of candidate has a pace of its own, from the room that is left."""

    def reset(self, problem: SecretaryProblem, rng: np.random.Generator) -> None:
        if problem.limits is None:
            raise UnfitAgent("role-pace needs roles, caps or quotas, and this task has none. Use pace.")
        super().reset(problem, rng)
        self.limits, self.room = problem.limits, problem.limits.room.copy()
        self._plan()

    def _plan(self) -> None:
        fits = ~self.limits.holds[:, self.room == 0].any(axis=1)
        self.levels = (levels_of(self.limits, self.room) * fits).tolist()

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        roles = info.get("qualified")
        self.type = info["group"] if roles is None else sum(has << role for role, has in enumerate(roles.tolist()))
        counts = Counts.read(observation, self.problem)
        quantile = (counts.above + 1) / (counts.above + counts.below + 2)
        # Equality must not turn on rounding.
        return quantile * self.problem.to_come(counts.earlier) <= self.levels[self.type] * (1 + 1e-9)

    def took(self) -> None:
        super().took()
        self.room -= self.limits.holds[self.type]
        self._plan()
