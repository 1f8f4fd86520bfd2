"""The best policy that ignores feedback."""

from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.pricing.base import Plan, Planner
from fair_envs import Hold
from fair_envs.core.seeds import training_seed
from fair_envs.core.state import Records
from fair_envs.core.vector import vector_base_of
from fair_envs.pricing import PricingProblem
from fair_envs.pricing.curves import mean_demands
from fair_envs.pricing.oracle import best_discounts
from fair_envs.pricing.scenarios import SCENARIOS

MARKETS = 2048
#: by market and rules, since every episode asks again
_SOLVED: dict[tuple[object, ...], np.ndarray] = {}


@lru_cache(maxsize=8)
def _training_curves(scenario: str, segments: int, list_price: float) -> Records:
    prices: dict[str, Any] = {"list_price": list_price} if scenario == "fish" else {}
    envs = gym.make_vec("CFTDPricing-v0", MARKETS, scenario=scenario, segments=segments, horizon=1, **prices)
    envs.reset(seed=training_seed(0))
    return vector_base_of(envs).batch.segments["curve"].copy()  # type: ignore[attr-defined]


class BestBlind(Planner):
    """The fair prices with the highest mean revenue over training markets of the scenario, held throughout.

    No schedule does better: without feedback, every period poses this same problem. On a fixed market they are
    the optimum. On a user's own market, of which it knows nothing, it charges the middle of the range.
    """

    def plan(self, problem: PricingProblem) -> Plan:
        rules, margin = problem.rules, 1 - problem.unit_cost / problem.list_price
        family = problem.scenario, rules.segments, problem.list_price
        key = *family, margin, rules.max_discount, rules.pairs.tobytes(), rules.terms.tobytes()
        if problem.scenario in SCENARIOS and key not in _SOLVED:
            curves = _training_curves(*family)
            _SOLVED[key] = best_discounts(
                lambda x: (margin - x) * mean_demands(curves, x).mean(0), rules, rules.nearest
            )
        discounts = rules.down(_SOLVED.get(key, rules.max_discount / 2))
        yield Hold(discounts, problem.horizon)
        return discounts
