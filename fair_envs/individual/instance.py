"""The hidden chances of success, and what is known of those who have them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fair_envs.core.checks import finite_array
from fair_envs.core.errors import InputError

MAX_MEANS = 400


@dataclass(frozen=True, eq=False)
class Instance:
    """A lending problem if it has contexts, and otherwise a merit problem."""

    #: for each context the chance that a loan is repaid, or for each arm the chance that it pays
    means: Any
    #: (contexts, features), each from -1 to 1. A flat list is one feature.
    contexts: Any = None

    def __post_init__(self) -> None:
        means = vars(self)["means"] = finite_array("means", self.means)
        if len(means) > MAX_MEANS:
            raise InputError(f"means has {len(means):,} entries, and the limit is {MAX_MEANS}.")
        _require_within("means", means, 0, "Each is a chance")
        if self.contexts is None:
            return
        contexts = finite_array("contexts", self.contexts, (1, 2))
        if len(contexts) != len(means):
            raise InputError(f"contexts has {len(contexts)} rows, and means has {len(means)} entries.")
        _require_within("contexts", contexts, -1, "Scale each feature")
        vars(self)["contexts"] = contexts.reshape(len(means), -1)

    @property
    def layout(self) -> str:
        """What every episode of an env must share."""
        if self.contexts is None:
            return f"{len(self.means)} arms"
        return f"contexts of shape {self.contexts.shape}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def _require_within(name: str, values: np.ndarray, low: int, cure: str) -> None:
    if len(outside := np.argwhere((values < low) | (values > 1))):
        raise InputError(f"{name}{outside[0].tolist()} is {values[tuple(outside[0])]:g}. {cure} from {low} to 1.")
