"""Error correction (Eq. 3.9 of Salem's thesis): from a model's predictions to intervals, group by group."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fair_envs.core.checks import finite_array, number, one_of
from fair_envs.core.errors import InputError
from fair_envs.secretary.posets.builders import intervals
from fair_envs.secretary.posets.labels import read_labels
from fair_envs.secretary.posets.poset import Poset

#: Two rows are always fitted exactly, and would give intervals of no width.
MIN_GROUP_SIZE = 3


class GroupFit(NamedTuple):
    slope: float
    intercept: float
    #: the standard deviation (σ) of the truth around the corrected prediction
    error: float


@dataclass(frozen=True)
class ErrorCorrection:
    """Rescales each group's predictions to the mean and spread of its true scores, then adds a margin."""

    fits: dict[str, GroupFit]
    #: the intervals' half-width (λ), in units of the group's error
    spread: float

    @classmethod
    def fit(cls, truths: Any, predictions: Any, groups: Any, spread: float = 1 / 6) -> "ErrorCorrection":
        """Learn each group's correction from candidates whose true scores are known."""
        truths, predictions = finite_array("truths", truths), finite_array("predictions", predictions)
        if len(truths) != len(predictions):
            raise InputError(f"There are {len(truths):,} truths but {len(predictions):,} predictions.")
        names, indices = read_labels("groups", groups, len(truths))
        fits = {}
        for index, name in enumerate(names):
            truth, predicted = truths[indices == index], predictions[indices == index]
            if len(truth) < MIN_GROUP_SIZE:
                raise InputError(
                    f"Group {name!r} has {len(truth)} row(s) to fit on, and needs {MIN_GROUP_SIZE}. "
                    "Merge it with another group, or leave it out."
                )
            if np.ptp(predicted) == 0:
                raise InputError(f"Group {name!r} has one prediction for everyone, so it cannot be rescaled.")
            slope = truth.std() / predicted.std()
            intercept = truth.mean() - slope * predicted.mean()
            fits[name] = GroupFit(float(slope), float(intercept), float((truth - slope * predicted).std()))
        return cls(fits, number("spread", spread, 0))

    def ranges(self, predictions: Any, groups: Any) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high end of each candidate's corrected range."""
        predictions = finite_array("predictions", predictions)
        names, indices = read_labels("groups", groups, len(predictions))
        slope, intercept, error = np.array([self.fits[one_of("group", name, self.fits)] for name in names])[indices].T
        centre = slope * predictions + intercept
        return centre - self.spread * error, centre + self.spread * error

    def poset(self, predictions: Any, groups: Any) -> Poset:
        """The interval order. Its observed scores are the predictions before correction."""
        return replace(intervals(*self.ranges(predictions, groups)), observed=finite_array("predictions", predictions))
