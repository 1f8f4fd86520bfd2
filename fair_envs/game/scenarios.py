"""The built-in scenarios, and the arguments that vary them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fair_envs.core.checks import number, one_of, only_for, whole_number
from fair_envs.core.compiled import lean_kernel
from fair_envs.core.errors import InputError
from fair_envs.core.state import Records
from fair_envs.core.streams import INSTANCE, below, between, open_stream, uniform
from fair_envs.game import objectives as build
from fair_envs.game.instance import MAX_ACTIONS, Instance, checked_law
from fair_envs.game.rule import TargetRule, Tolerances

DEFAULT_SCENARIO = "forecasting"
SCENARIOS = {
    "forecasting": "ten forecasts, calibrated in each group and close to parity",
    "matching": "guess the outcome, with no regret in either group",
    "drawn-forecasting": "forecasting with a new law each episode, against a Nature that watches recent play",
    "drawn-matching": "no regret in any context of either group, with a new law and Nature each episode",
}
DEFAULT_LAW = ((0.32, 0.12), (0.08, 0.48))
DEFAULT_FORECASTS = 10
DRAWN_CONTEXTS = 8


@dataclass(frozen=True)
class Family:
    """How a drawn scenario's Nature plays. The last three fields are those of ``state.NATURE``."""

    #: each context's chance of departing from the witness is uniform from 0 to this
    most_flips: float
    push: float
    contrary: float
    memory: float = 0.9


@dataclass(frozen=True)
class Scenario:
    objectives: tuple[str, ...]
    #: how many there are, or ``None`` for the actions 0 and 1
    forecasts: int | None = None
    tau: float = 0.5
    family: Family | None = None


_FAIR_FORECASTS = ("group-calibration", "demographic-parity")
BUILT_IN = {
    "forecasting": Scenario(_FAIR_FORECASTS, DEFAULT_FORECASTS),
    "matching": Scenario(("group-no-regret",)),
    "drawn-forecasting": Scenario(_FAIR_FORECASTS, 20, 0.9, Family(most_flips=0.2, push=0.5, contrary=0.0)),
    "drawn-matching": Scenario(("context-no-regret",), family=Family(most_flips=1.0, push=0.0, contrary=0.3)),
}


def forecast_grid(forecasts: int) -> np.ndarray:
    return (np.arange(whole_number("forecasts", forecasts, 2, MAX_ACTIONS)) + 0.5) / forecasts


def built_in(
    name: str, aware: bool, *, law: Any, objectives: Any, forecasts: Any, epsilon: Any, tau: Any, delta: Any
) -> tuple[Instance, TargetRule]:
    """For a drawn scenario, the instance is only an example."""
    scenario = BUILT_IN[name]
    only_for("the forecasting scenarios", scenario.forecasts is not None, forecasts=forecasts)
    only_for("a scenario that does not draw its own", scenario.family is None, law=law)
    if law is None:
        copies = DRAWN_CONTEXTS // len(DEFAULT_LAW) if scenario.family else 1
        law = np.tile(DEFAULT_LAW, (copies, 1)) / copies
    law, forecasts = checked_law(law), scenario.forecasts if forecasts is None else forecasts
    actions = (0, 1) if forecasts is None else forecast_grid(forecasts)
    chosen = scenario.objectives if objectives is None else objectives
    chosen = list(chosen) if isinstance(chosen, list | tuple) else [chosen]
    has_gap = "demographic-parity" in chosen or "equal-payoffs" in chosen
    only_for('the objectives named "demographic-parity" and "equal-payoffs"', has_gap, tau=tau, delta=delta)
    only_for('the objective named "group-calibration"', "group-calibration" in chosen, epsilon=epsilon)
    if tau is not None and delta is not None:
        raise InputError("Give delta, or tau for delta = tau × the groups' total variation, but not both.")
    tolerances = Tolerances(
        names=tuple(each for each in chosen if isinstance(each, str)),
        aware=aware,
        tau=scenario.tau if tau is None else number("tau", tau, 0, 1),
        delta=None if delta is None else number("delta", delta, 0),
        epsilon=None if epsilon is None else number("epsilon", epsilon, 0),
        # Rounding to 0 or 1 costs up to a half in each group, and to the grid half a step in each.
        rounding=1 if forecasts is None else 1 / len(actions),
    )
    named = [
        build.demographic_parity(0),
        build.equal_payoffs(0),
        build.no_regret(),
        build.group_no_regret(),
        build.context_no_regret(),
        build.group_calibration(0),
    ]
    limits = tolerances.under(law)
    by_name = {each.name: replace(each, limit=float(limits.get(each.name, 0))) for each in named}
    chosen = [
        each if isinstance(each, build.Objective) else by_name[one_of("objective", each, by_name)] for each in chosen
    ]
    instance = Instance(law, actions, chosen)
    return instance, instance.rule.following(tolerances)


@lean_kernel
def draw_laws(rows: np.ndarray, episodes: Records, laws: np.ndarray, flips: np.ndarray) -> None:
    """Fills ``laws[index]``, up to a factor, and ``flips[index]`` with a uniform number for each context.

    How often a context comes is independent of the group that it favours, so that arrivals alone give no hint.
    """
    contexts = laws.shape[1]
    for index, row in enumerate(rows):
        stream = open_stream(episodes[row], INSTANCE)
        left = 2 + below(stream, contexts - 3)  # so many contexts favour the group +1
        for context in range(contexts):
            favoured = int(below(stream, contexts - context) < left)
            left -= favoured
            size, others = between(stream, 0.5, 1.5), between(stream, 0.05, 0.3)
            laws[index, context, favoured], laws[index, context, 1 - favoured] = size * (1 - others), size * others
            flips[index, context] = uniform(stream)
