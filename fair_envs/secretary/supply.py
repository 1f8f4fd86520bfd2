"""Where an episode's candidates come from: a compiled draw, a pool, or a user's generator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.core.sources import CUSTOM, Source
from fair_envs.secretary import generators
from fair_envs.secretary.instance import Instance
from fair_envs.secretary.state import State, lay_out

#: row -> that episode's generator
RngOf = Callable[[int], np.random.Generator]


class Supply(ABC):
    #: the scenario's name, the candidates per episode, and the ranges per candidate (0 for an explicit order)
    name: str = CUSTOM
    n: int
    attributes: int
    groups: tuple[str, ...] = ()
    group_shares: tuple[float, ...] = ()
    has_scores: bool = True
    #: the roles in ``Instance(qualified=)``, and the share of each set of them if it is known
    roles: int = 0
    role_shares: tuple[float, ...] = ()
    #: whether candidates are drawn alike, so that the order of drawing is already a uniform arrival order
    exchangeable: bool = False
    notes: tuple[str, ...] = ()

    def new_relation(self, size: int) -> np.ndarray:
        return np.zeros((0, 0, 0), dtype=np.bool_)

    @abstractmethod
    def fill(self, state: State, rows: np.ndarray, rng_of: RngOf) -> None:
        """Write each row's ``candidates`` and ``ranges``, in the arrival order that ``members`` already holds."""

    def _shape_like(self, instance: Instance) -> None:
        self.attributes = instance.poset.attributes
        self.groups = tuple(instance.group_names)
        self.has_scores = instance.observed is not None
        self.roles = _role_count(instance)


def _role_count(instance: Instance) -> int:
    return 0 if instance.qualified is None else instance.qualified.shape[1]


class Synthetic(Supply):
    def __init__(self, name: str, n: int, kind: int, attributes: int, shares: dict[str, float]) -> None:
        self.name, self.n, self.kind, self.attributes = name, n, kind, attributes
        self.groups, self.group_shares = tuple(shares), tuple(shares.values())
        self.exchangeable = kind != generators.LOWER_BOUND

    def fill(self, state: State, rows: np.ndarray, rng_of: RngOf) -> None:
        width = max(1, len(self.groups))
        generators.draw_synthetic(rows, state.episodes, state.members, state.candidates, state.ranges, self.kind, width)


class Pool(Supply):
    """Each episode draws ``n`` of a fixed pool without replacement. An explicit order is always played whole."""

    def __init__(self, instance: Instance, n: int, name: str = CUSTOM, notes: tuple[str, ...] = ()) -> None:
        assert n == len(instance) or (n < len(instance) and instance.poset.explicit is None)
        self.name, self.n, self.notes = name, n, notes
        self._shape_like(instance)
        self.candidates, ranges = lay_out(instance)
        self.ranges = np.ascontiguousarray(ranges.T)
        self.group_shares = self._shares("group", len(self.groups))
        self.role_shares = self._shares("qualified", 2**self.roles)
        self.deck = np.arange(len(instance))
        self.exchangeable = n < len(instance)
        self.explicit = instance.poset.explicit

    def _shares(self, field: str, count: int) -> tuple[float, ...]:
        return tuple((np.bincount(self.candidates[field], minlength=count)[:count] / len(self.candidates)).tolist())

    def new_relation(self, size: int) -> np.ndarray:
        return super().new_relation(size) if self.explicit is None else self.explicit[None].copy()

    def fill(self, state: State, rows: np.ndarray, rng_of: RngOf) -> None:
        generators.deal_from_pool(
            rows, state.episodes, state.members, state.candidates, state.ranges, self.candidates, self.ranges, self.deck
        )


class Generated(Supply):
    """Calls the user's ``scenario(rng)`` for each episode. One call at construction fixes the shapes."""

    def __init__(self, source: Source[Instance], first: Instance) -> None:
        self.source, self.n = source, len(first)
        self._shape_like(first)

    def new_relation(self, size: int) -> np.ndarray:
        return super().new_relation(size) if self.attributes else np.zeros((size, self.n, self.n), dtype=np.bool_)

    def fill(self, state: State, rows: np.ndarray, rng_of: RngOf) -> None:
        for row in rows:
            instance, members = self._conforming(self.source.draw(rng_of(row))), state.members[row]
            candidates, ranges = lay_out(instance)
            state.candidates[row], state.ranges[row] = candidates[members], ranges[:, members]
            if not self.attributes:
                state.relation[row] = instance.poset.matrix

    def _conforming(self, instance: Instance) -> Instance:
        for what, first, now in [
            ("number of candidates", self.n, len(instance)),
            ("number of ranges per candidate", self.attributes, instance.poset.attributes),
            ("number of roles", self.roles, _role_count(instance)),
            ("use of groups", bool(self.groups), instance.groups is not None),
            ("use of observed scores", self.has_scores, self.has_scores and instance.observed is not None),
        ]:
            if first != now:
                raise InputError(f"scenario(rng) changed its {what} from {first} to {now}. Shapes must stay fixed.")
        if tuple(instance.group_names) == self.groups:
            return instance
        if new := [name for name in instance.group_names if name not in self.groups]:
            raise InputError(f"scenario(rng) drew new groups {new}. List them all in Instance(group_names=...).")
        return replace(instance, group_names=self.groups)
