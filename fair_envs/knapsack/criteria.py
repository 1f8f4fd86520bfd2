"""The six criteria, each as rates that should agree between groups."""

from dataclasses import dataclass

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.knapsack.instance import Instance

PARITY, CALIBRATION, PREDICTIVE_PARITY = "demographic-parity", "group-calibration", "predictive-parity"
OPPORTUNITY = "equal-opportunity"
#: the names that ``criterion=`` takes
CRITERIA = (PARITY, OPPORTUNITY, "equalized-odds", PREDICTIVE_PARITY, CALIBRATION, "equal-risk")
LABELS = np.array([0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Rate:
    """A group's mean of ``value`` over its rounds in ``among``. Both are indexed by (action, label)."""

    name: str
    value: np.ndarray
    among: np.ndarray


def rates_of(criterion: str, instance: Instance, forecasts: np.ndarray, centred: bool) -> list[Rate]:
    if criterion != PARITY and instance.labels is None:
        raise InputError(f"{criterion} is about labels, and this Instance has none. Give it labels=.")
    names = instance.action_names
    everyone = np.ones((len(names), 2))
    took = {name: everyone * (np.arange(len(names)) == action)[:, None] for action, name in enumerate(names)}
    decisions = {name: took[name] for name in reversed(names[1:])}
    if criterion == PARITY:
        sizes = decisions if instance.offers is None else {"offer": everyone * instance.offers[:, None]}
        return [Rate(name, size - centred * (size.min() + size.max()) / 2, everyone) for name, size in sizes.items()]
    if criterion == PREDICTIVE_PARITY:
        return [Rate(f"precision of {name}", everyone * LABELS, among) for name, among in decisions.items()]
    if criterion == CALIBRATION:
        return [Rate(f"error of {name}", took[name] * (forecasts[:, None] - LABELS), everyone) for name in names]
    if criterion == "equal-risk":
        return [Rate("mistakes", np.abs(sum(decisions.values()) - LABELS), everyone)]
    return [
        Rate(f"{name} given label {label}", value, everyone * (label == LABELS))
        for label in ((1,) if criterion == OPPORTUNITY else (0, 1))
        for name, value in decisions.items()
    ]


def counted_gap(criterion: str, rates: list[Rate], counts: np.ndarray) -> np.ndarray:
    """The widest gap between two groups' counted rates; for calibration, the largest error.

    ``counts`` is (..., strata, groups, actions, labels). The gap is NaN where there is nothing to compare.
    """
    gaps = []
    for rate in rates:
        rounds = (counts * rate.among).sum(axis=(-2, -1))
        means = (counts * rate.among * rate.value).sum(axis=(-2, -1)) / np.where(rounds > 0, rounds, np.nan)
        if criterion == CALIBRATION:
            gap = np.fmax.reduce(np.abs(means), axis=-1)
        else:
            spread = np.fmax.reduce(means, axis=-1) - np.fmin.reduce(means, axis=-1)
            gap = np.where((rounds > 0).sum(axis=-1) > 1, spread, np.nan)
        gaps.append(np.fmax.reduce(gap, axis=-1))
    return np.fmax.reduce(gaps, axis=0)
