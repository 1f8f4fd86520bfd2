"""Each action's costs before it is taken: as given where they are known, else a lower confidence bound."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from baselines.knapsack.model import Model
from fair_envs.knapsack import KnapsackProblem
from fair_envs.knapsack.features import context_maps


class KnownCosts:
    """``table`` is (rows, kinds, actions, labels, costs), in units of each row's largest cost."""

    def __init__(self, problems: Sequence[KnapsackProblem], table: np.ndarray) -> None:
        self.table, self.rows = table, np.arange(len(problems))

    def add(self, observations: np.ndarray, kinds: np.ndarray, actions: np.ndarray, costs: np.ndarray) -> None:
        """Take in the costs that followed the actions."""

    def label_chances(self, observations: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        return np.zeros(len(self.rows))

    def lower_bounds(self, observations: np.ndarray, infos: dict[str, Any], widths: np.ndarray) -> np.ndarray:
        """(rows, actions, costs)"""
        return self.table[self.rows, infos["kind"], :, 0]

    def frozen(self) -> Self:
        """A copy that later rounds leave as it is."""
        other = copy.copy(self)
        other.table = self.table.copy()
        return other


class LabelCosts(KnownCosts):
    """Costs that depend on the label: a model of the label learns from each cost that gives it away."""

    def __init__(self, problems: Sequence[KnapsackProblem], table: np.ndarray, model_class: type[Model]) -> None:
        super().__init__(problems, table)
        self.groups = len(problems[0].groups)
        maps = context_maps(problems[0].context_size, self.groups)[:, None]
        self.model = model_class([maps] * len(problems), [each.link for each in problems])
        self.slopes = table[:, :, :, 1] - table[:, :, :, 0]
        self.telling = np.abs(self.slopes).argmax(axis=3)

    def add(self, observations: np.ndarray, kinds: np.ndarray, actions: np.ndarray, costs: np.ndarray) -> None:
        rows, telling = self.rows, self.telling[self.rows, kinds, actions]
        slopes = self.slopes[rows, kinds, actions, telling]
        rises = costs[rows, telling] - self.table[rows, kinds, actions, 0, telling]
        self.model.add(
            observations, kinds % self.groups, 0 * actions, np.rint(rises / np.where(slopes, slopes, np.nan))
        )

    def label_chances(self, observations: np.ndarray, infos: dict[str, Any], widths: Any = None) -> np.ndarray:
        if "label_chance" in infos:
            return infos["label_chance"]
        widths = np.zeros(len(self.rows)) if widths is None else widths
        return self.model.bounds(observations, infos["kind"] % self.groups, widths)[:, 0]

    def lower_bounds(self, observations: np.ndarray, infos: dict[str, Any], widths: np.ndarray) -> np.ndarray:
        slopes = self.slopes[self.rows, infos["kind"]]
        low, high = (self.label_chances(observations, infos, each)[:, None, None] for each in (-widths, widths))
        return super().lower_bounds(observations, infos, widths) + np.minimum(low * slopes, high * slopes)

    def frozen(self) -> Self:
        other = super().frozen()
        other.model = self.model.frozen()
        return other


class HiddenCosts(KnownCosts):
    """With no table of costs: the mean of those seen for each kind and action."""

    def __init__(self, problems: Sequence[KnapsackProblem]) -> None:
        first = problems[0]
        shape = len(problems), first.kinds, len(first.actions)
        super().__init__(problems, np.zeros((*shape, 2, len(first.cost_limits))))
        self.seen = np.zeros((*shape, 1))

    def add(self, observations: np.ndarray, kinds: np.ndarray, actions: np.ndarray, costs: np.ndarray) -> None:
        place = self.rows, kinds, actions
        self.seen[place] += 1
        self.table[place] += (costs[:, None] - self.table[place]) / self.seen[place][:, None]

    def lower_bounds(self, observations: np.ndarray, infos: dict[str, Any], widths: np.ndarray) -> np.ndarray:
        doubts = widths[:, None, None] / np.sqrt(0.1 + self.seen[self.rows, infos["kind"]])
        return super().lower_bounds(observations, infos, widths) - doubts


def cost_estimate(problems: Sequence[KnapsackProblem], model_class: type[Model]) -> KnownCosts:
    if problems[0].cost_table is None:
        return HiddenCosts(problems)
    table = np.array([np.asarray(each.cost_table) / each.cost_scale for each in problems])
    if np.array_equal(table[:, :, :, 0], table[:, :, :, 1]):
        return KnownCosts(problems, table)
    return LabelCosts(problems, table, model_class)
