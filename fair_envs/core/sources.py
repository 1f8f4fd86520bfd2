"""From ``scenario``, ``data``, ``columns`` and ``where`` to where an env's instances come from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from fair_envs.core.checks import one_of, only_for
from fair_envs.core.errors import InputError

Instance = TypeVar("Instance")
CUSTOM = "custom"


class TableArguments(NamedTuple):
    data: Any
    columns: Any
    where: Any


@dataclass(frozen=True, eq=False)
class Source(Generic[Instance]):
    """A built-in scenario, a table, a fixed instance, or a user's function that draws one for each episode."""

    kind: type[Instance]
    #: a built-in scenario's, or ``CUSTOM``
    name: str = CUSTOM
    table: TableArguments | None = None
    #: the user's fixed instance, or a first draw from which the env takes its shapes and bounds
    instance: Instance | None = None
    generator: Callable[[np.random.Generator], Any] | None = None

    def draw(self, rng: np.random.Generator) -> Instance:
        """The instance for one episode, from the user's function."""
        assert self.generator is not None
        instance = self.generator(rng)
        if not isinstance(instance, self.kind):
            wanted = f"{self.kind.__module__.removesuffix('.instance')}.{self.kind.__name__}"
            raise InputError(f"scenario(rng) must return a {wanted}, not {type(instance).__name__}.")
        return instance


def read_source(
    kind: type[Instance],
    names: Iterable[str],
    default: str,
    scenario: Any,
    data: Any = None,
    columns: Any = None,
    where: Any = None,
) -> Source[Instance]:
    """``kind`` is the room's ``Instance``, and ``names`` are its built-in scenarios."""
    only_for("a table given as data=", data is not None, columns=columns, where=where or None)
    if data is not None:
        if scenario not in (None, default):
            raise InputError("data= builds the scenario from a table. Leave scenario out.")
        return Source(kind, table=TableArguments(data, columns, where))
    if isinstance(scenario, kind):
        return Source(kind, instance=scenario)
    if callable(scenario):
        return Source(
            kind, instance=Source(kind, generator=scenario).draw(np.random.default_rng(0)), generator=scenario
        )
    return Source(kind, one_of("scenario", scenario, names))
