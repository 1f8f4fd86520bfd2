"""A set of arms, with their hidden worth and bias."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fair_envs.core.checks import finite_array, number
from fair_envs.core.errors import InputError

MAX_ARMS = 1000
#: Worth lies in [-1, 1], so a bias of 1 can already put one group wholly above the other.
MAX_BIAS = 5.0


@dataclass(frozen=True, eq=False)
class Instance:
    """Arm i is worth ``features[i] @ weights``; a pull shows that, plus ``groups[i] * bias``, plus noise."""

    #: (arms, features): x
    features: Any
    #: -1 or +1 for each arm: s
    groups: Any
    #: the hidden worth of each feature
    weights: Any
    #: what feedback adds for the group +1, and takes away for the group -1
    bias: float
    #: the standard deviation of the Gaussian noise: σ
    noise: float = 0.5

    def __post_init__(self) -> None:
        vars(self).update(
            features=finite_array("features", self.features, 2),
            groups=finite_array("groups", self.groups),
            weights=finite_array("weights", self.weights),
            bias=number("bias", self.bias, -MAX_BIAS, MAX_BIAS),
            noise=number("noise", self.noise, 0),
        )
        self._check_shapes()
        self._check_groups()
        if np.abs(self.worth).max() > 1 + 1e-9:
            arm = np.abs(self.worth).argmax()
            raise InputError(f"Arm {arm} is worth {self.worth[arm]:g}. Scale weights so that worth lies in [-1, 1].")

    @property
    def arms(self) -> np.ndarray:
        """Each arm's features, then its group."""
        return np.column_stack([self.features, self.groups])

    @property
    def worth(self) -> np.ndarray:
        """Each arm's true worth."""
        return self.features @ self.weights

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _check_shapes(self) -> None:
        arms, width = self.features.shape
        if arms > MAX_ARMS:
            raise InputError(f"features has {arms:,} arms, and the limit is {MAX_ARMS:,}.")
        if len(self.groups) != arms:
            raise InputError(f"groups has {len(self.groups)} entries, and features has {arms} arms.")
        if len(self.weights) != width:
            raise InputError(f"weights has {len(self.weights)} entries, and each arm has {width} features.")

    def _check_groups(self) -> None:
        if not np.isin(self.groups, (-1, 1)).all():
            raise InputError(f"groups must be -1 or +1 for each arm, not {np.unique(self.groups).tolist()}.")
        if np.ptp(self.groups) == 0:
            raise InputError(f"Group {-self.groups[0]:+g} is empty. Give it at least one arm.")
        # Columns of one length, so that the rank does not depend on the features' units.
        lengths = np.linalg.norm(self.arms, axis=0)
        scaled = self.arms / np.where(lengths > 0, lengths, 1)
        if np.linalg.matrix_rank(scaled, tol=1e-6) == np.linalg.matrix_rank(scaled[:, :-1], tol=1e-6):
            raise InputError(
                "The bias cannot be identified: the group is a linear function of the features, so no feedback "
                "can tell bias from worth. Add an arm that breaks the link, such as one with the same features "
                "as another and the other group."
            )
