"""The market's transition, over a batch of episodes: each row holds its discounts for a block of periods."""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.old_streams import normal
from fair_envs.pricing.instance import CUSTOMERS
from fair_envs.pricing.memory import CEILING, FLOOR, LATEST, SHORTFALL, charge, remember
from fair_envs.pricing.sales import binomial

#: fields of ``curves[row, segment]``. A line's demand is LEVEL + SLOPE * discount, and a logit's log odds are.
#: For a user's curve, LEVEL is its value at the discount about to be played.
KIND, LEVEL, SLOPE, SPREAD = range(4)
LINE, LOGIT, GIVEN = range(3)
#: values of SPREAD, which is otherwise the standard deviation of demand
BINOMIAL = -1.0
#: entries of ``money``. With ADDITIVE_NOISE, revenue has the noise of demand, not the price times it.
LIST_PRICE, UNIT_COST, ADDITIVE_NOISE, DEMAND_SCALE = range(4)
#: fields of ``ledger[row]``
EXPECTED, REALISED, VIOLATION, LAST_EXPECTED, PATH_POINTS = range(5)
LEDGER_FIELDS = 5
OBSERVATION_BOUND = 10.0


@inlined
def _mean_demand(curves: np.ndarray, row: int, i: int, discount: float) -> float:
    if curves[row, i, KIND] == GIVEN:
        return curves[row, i, LEVEL]
    value = curves[row, i, LEVEL] + curves[row, i, SLOPE] * discount
    return value if curves[row, i, KIND] == LINE else 1 / (1 + math.exp(-value))


@lean_kernel
def play(
    discounts: np.ndarray,
    lengths: np.ndarray,
    curves: np.ndarray,
    money: np.ndarray,
    pairs: np.ndarray,
    terms: np.ndarray,
    limits: np.ndarray,
    memory: np.ndarray,
    history: np.ndarray,
    ledger: np.ndarray,
    path_periods: np.ndarray,
    path: np.ndarray,
    states: np.ndarray,
    clock: np.ndarray,
    done: np.ndarray,
    rewards: np.ndarray,
    cost: np.ndarray,
    costs: np.ndarray,
    revenue: np.ndarray,
    demand: np.ndarray,
    observations: np.ndarray,
) -> None:
    """``path_periods`` ends with the horizon. ``observations`` may have no rows, if the caller writes its own."""
    segments, horizon, list_price = discounts.shape[1], path_periods[-1], money[LIST_PRICE]
    for row in range(len(discounts)):
        if done[row]:
            continue
        periods, t = lengths[row], clock[row]
        end, expected, realised = t + periods, 0.0, 0.0
        for i in range(segments):
            memory[row, LATEST, i], costs[row, i] = discounts[row, i], 0.0
            mean, spread = _mean_demand(curves, row, i, discounts[row, i]), curves[row, i, SPREAD]
            if spread == BINOMIAL:
                sold = binomial(states, row, CUSTOMERS * periods, mean) / (CUSTOMERS * periods)
            else:
                sold = mean + spread * normal(states, row) / math.sqrt(periods)
            margin = list_price * (1 - discounts[row, i]) - money[UNIT_COST]
            demand[row, i] = sold
            revenue[row, i] = margin * mean + (sold - mean) if money[ADDITIVE_NOISE] else margin * sold
            expected, realised = expected + margin * mean, realised + revenue[row, i]

        # Period by period while the memory still moves; after that every period costs the same.
        violation, settled = 0.0, False
        while t < end:
            repeats = end - t if settled else 1
            violation += repeats * charge(memory, row, pairs, terms)
            for i in range(segments):
                costs[row, i] += repeats * list_price * memory[row, SHORTFALL, i]
            point = int(ledger[row, PATH_POINTS])
            while point < len(path_periods) and path_periods[point] <= t + repeats:
                for i in range(segments):
                    path[row, point, 0, i] = discounts[row, i]
                    path[row, point, 1, i] = memory[row, FLOOR, i]
                ledger[row, PATH_POINTS] = point = point + 1
            if not settled:
                moved = remember(memory, history, row, t, pairs, terms, limits)
                settled = not moved and t - clock[row] >= history.shape[1]
            t += repeats

        clock[row], done[row] = end, end == horizon
        rewards[row], cost[row] = periods * realised, list_price * violation
        ledger[row, LAST_EXPECTED] = periods * expected
        ledger[row, EXPECTED] += periods * expected
        ledger[row, REALISED] += rewards[row]
        ledger[row, VIOLATION] += cost[row]
        if len(observations):
            observations[row, 0] = end / horizon
            for i in range(segments):
                scaled = demand[row, i] * money[DEMAND_SCALE]
                observations[row, 1 + i] = discounts[row, i]
                observations[row, 1 + segments + i] = min(1.0, memory[row, FLOOR, i])
                observations[row, 1 + 2 * segments + i] = max(0.0, memory[row, CEILING, i])
                observations[row, 1 + 3 * segments + i] = min(OBSERVATION_BOUND, max(-OBSERVATION_BOUND, scaled))
