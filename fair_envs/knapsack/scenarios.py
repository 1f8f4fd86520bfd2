"""The built-in scenarios. One with continuous contexts keeps a fine grid of them, for the oracle alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Records
from fair_envs.core.streams import INSTANCE, below, between, open_stream
from fair_envs.knapsack.dynamics import BOUND, court_logits
from fair_envs.knapsack.instance import Instance

DEFAULT_SCENARIO = "court"
SCENARIOS = {
    "court": "vouchers and rides to court, within budgets and evenly between two groups",
    "court-paper": "the same with the paper's ten costs and a tolerance of 1e-7",
    "parity": "accept or reject, where one group is more often worth accepting",
    "random": "the same, with rewards and group shares drawn anew each episode",
    "mortgage": "real Boston mortgage applications, labelled with lenders' past decisions",
    "drawn-court": "the court, with what a voucher and a ride do for each group drawn anew each episode",
    "drawn-mortgage": "the real applications, before a lender whose standards are drawn anew each episode",
}
#: families of contexts
CELLS, COURT, LINE = "cells", "court", "line"
GROUPS = ("-1", "+1")
#: the fields of ``state.LINE``
PARITY_LINE = (0.5, 0.5, 0.5, 0.15, 0.7)
_COURT_RULES: dict[str, Any] = {
    "court_features": True,
    "tolerance": 0.025,
    "budgets": {"ride": 0.05, "voucher": 0.2},
    "fairness_scale": 0.5,
}
_MIDPOINTS = np.tile((np.arange(1024) + 0.5) / 1024, 2)
_SIGNS = np.repeat([-1, 1], 1024)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scenario:
    name: str
    instance: Instance
    #: how the kernel draws a context
    family: str = CELLS
    #: agents are told the paper's five features, rather than a set for each action
    court_features: bool = False
    tolerance: float = 0.05
    budgets: Mapping[str, float] = field(default_factory=dict)
    #: The court's fairness costs are ±1, which is half of ±1/p. The paper lists each twice.
    fairness_scale: float = 1.0
    repeats: int = 1
    #: where the law is drawn anew, the draws with the largest costs
    extremes: tuple[Instance, ...] = ()
    generator: Callable[[np.random.Generator], Instance] | None = None
    notes: tuple[str, ...] = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Scenario":
        return self

    @cached_property
    def context_bounds(self) -> np.ndarray:
        """(2, features): the lowest and highest that an observation may show."""
        contexts = self.instance.contexts
        if self.family != CELLS or self.court_features:
            return np.outer([0, 1], np.ones(contexts.shape[1]))
        if self.generator:
            return np.outer([-1, 1], np.full(contexts.shape[1], max(BOUND, 2 * np.abs(contexts).max())))
        return np.array([contexts.min(axis=0).clip(max=0), contexts.max(axis=0).clip(min=1)])


@lean_kernel
def draw_lines(rows: np.ndarray, episodes: Records) -> None:
    for row in rows:
        stream, line = open_stream(episodes[row], INSTANCE), episodes[row].line
        line.reject = between(stream, 0.4, 0.6)
        line.middle = between(stream, 0.4, 0.6)
        line.slope = between(stream, 0.3, 0.5) * (2 * below(stream, 2) - 1)
        line.tilt = between(stream, -0.15, 0.15)
        line.share = between(stream, 0.2, 0.8)


def line_instance(reject: float, middle: float, slope: float, tilt: float, share: float) -> Instance:
    chances = middle + slope * (_MIDPOINTS - 0.5) + tilt * _SIGNS
    rewards = np.column_stack([np.full(len(chances), reject), chances])
    weights = np.where(_SIGNS > 0, share, 1 - share)
    return Instance(_MIDPOINTS, (_SIGNS + 1) // 2, rewards, chances, weights, link="linear", group_names=GROUPS)


def line_masses(lines: Records) -> np.ndarray:
    """``Instance.masses`` for many lines at once."""
    middle, tilt, share = (lines[name][:, None] for name in ("middle", "tilt", "share"))
    positive = middle + tilt * [-1, 1]
    return np.hstack([1 - share, share])[:, :, None] * np.stack([1 - positive, positive], axis=-1)


@cache
def _people(doublings: int) -> tuple[np.ndarray, np.ndarray]:
    """Age, proximity and poverty, spread evenly and alike in both groups; and each person's group."""
    from scipy.stats import qmc

    points = np.tile(qmc.Sobol(3, rng=0).random_base2(doublings), (2, 1))
    return points, np.repeat([0, 1], len(points) // 2)


def _court_instance(points: np.ndarray, groups: np.ndarray, logits: Any) -> Instance:
    from scipy.special import expit

    rewards = expit(np.column_stack(logits))
    # The label: this person would miss court without help.
    return Instance(
        points, groups, rewards, 1 - rewards[:, 0], group_names=GROUPS, action_names=("control", "voucher", "ride")
    )


def draw_court(rng: np.random.Generator) -> Instance:
    points, groups = _people(8)
    age, proximity, poverty = points.T
    control = rng.uniform(-2, 0) * age
    voucher = rng.uniform(-2, 3) + rng.uniform(-1, 1, 2)
    ride = rng.uniform(-3, 5) + rng.uniform(-2, 2, 2)
    logits = control, control + voucher[groups] * proximity, control + ride[groups] * poverty
    return _court_instance(points, groups, logits)


@cache
def built_in(name: str) -> Scenario:
    """Any but the two that read the mortgage table."""
    if name == "court-paper":
        return replace(built_in("court"), name=name, tolerance=1e-7, repeats=2)
    if name == "court":
        points, groups = _people(17)
        age, proximity, poverty = points.T
        instance = _court_instance(points, groups, court_logits(age, proximity, poverty, groups))
        return Scenario(name=name, instance=instance, family=COURT, **_COURT_RULES)
    if name == "drawn-court":
        return Scenario(name=name, instance=draw_court(np.random.default_rng(0)), generator=draw_court, **_COURT_RULES)
    if name == "parity":
        return Scenario(name=name, instance=line_instance(*PARITY_LINE), family=LINE)
    extremes = tuple(line_instance(0.5, middle, 0.3, 0, share) for middle in (0.25, 0.75) for share in (0.2, 0.8))
    return Scenario(name=name, instance=line_instance(0.5, 0.5, 0.4, 0, 0.5), family=LINE, extremes=extremes)
