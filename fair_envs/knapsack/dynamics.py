"""The knapsack bandit's transition, over a batch of episodes."""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.old_streams import INSTANCE, below, between, seed_stream, uniform

#: families of contexts
CELLS, COURT, LINE = range(3)
#: fields of a cell, and of a row's current context, which needs no ``CUMULATIVE``; mean rewards follow
CUMULATIVE, KIND, LABEL, REWARDS = range(4)
#: fields of a row's totals; its ledger follows
EARNED, EXPECTED, LEDGER = range(3)
#: fields of a row's law; its line, each action's coupling to the label, and its dual prices follow
SCALE, ROUNDING, LINE_START = range(3)
COUPLINGS = LINE_START + 5
#: whole-number settings
FAMILY, HORIZON, GROUPS, STRATA, WIDTH, EQUAL_WEIGHTS, SHAPED = range(7)
#: the observation's pacing error, and its remaining budget, are clipped to this size
BOUND = 10.0


@inlined
def court_logits(age: float, proximity: float, poverty: float, group: int) -> tuple[float, float, float]:
    return -age, (1 + group) * proximity - age, (1 + group) * 2 * poverty - age


@lean_kernel
def draw_lines(rows: np.ndarray, keys: np.ndarray, episodes: np.ndarray, states: np.ndarray, laws: np.ndarray) -> None:
    for row in rows:
        seed_stream(states, row, keys[row], episodes[row], INSTANCE)
        laws[row, LINE_START] = between(states, row, 0.4, 0.6)
        laws[row, LINE_START + 1] = between(states, row, 0.4, 0.6)
        laws[row, LINE_START + 2] = between(states, row, 0.3, 0.5) * (2 * below(states, row, 2) - 1)
        laws[row, LINE_START + 3] = between(states, row, -0.15, 0.15)
        laws[row, LINE_START + 4] = between(states, row, 0.2, 0.8)


@inlined
def _arrive(
    row: int,
    settings: np.ndarray,
    laws: np.ndarray,
    cells: np.ndarray,
    states: np.ndarray,
    current: np.ndarray,
    observations: np.ndarray,
) -> None:
    actions, width, groups = current.shape[1] - REWARDS, settings[WIDTH], settings[GROUPS]
    if settings[FAMILY] == COURT:
        age, proximity, poverty = uniform(states, row), uniform(states, row), uniform(states, row)
        kind = group = below(states, row, 2)
        observations[row, 0], observations[row, 1], observations[row, 2] = age, proximity, poverty
        for action, logit in enumerate(court_logits(age, proximity, poverty, group)):
            current[row, REWARDS + action] = 1 / (1 + math.exp(-logit))
        current[row, LABEL] = 1 - current[row, REWARDS]
    elif settings[FAMILY] == LINE:
        x = observations[row, 0] = uniform(states, row)
        kind = group = int(uniform(states, row) < laws[row, LINE_START + 4])
        chance = (
            laws[row, LINE_START + 1]
            + laws[row, LINE_START + 2] * (x - 0.5)
            + laws[row, LINE_START + 3] * (2 * group - 1)
        )
        current[row, LABEL], current[row, REWARDS], current[row, REWARDS + 1] = chance, laws[row, LINE_START], chance
    else:
        own, draw = min(row, len(cells) - 1), uniform(states, row)
        cell, last = 0, cells.shape[1] - 1
        if settings[EQUAL_WEIGHTS]:
            cell = last = int(draw * cells.shape[1])
        while cell < last:
            middle = (cell + last) // 2
            cell, last = (middle + 1, last) if cells[own, middle, CUMULATIVE] <= draw else (cell, middle)
        for field in range(LABEL, REWARDS + actions):
            current[row, field] = cells[own, cell, field]
        for feature in range(width):
            observations[row, feature] = cells[own, cell, REWARDS + actions + feature]
        kind = group = int(cells[own, cell, KIND])
        if settings[STRATA] > 1:
            group = kind % groups
            for stratum in range(settings[STRATA]):
                observations[row, width + groups + stratum] = stratum == kind // groups
    current[row, KIND] = kind
    for other in range(groups):
        observations[row, width + other] = other == group


@lean_kernel
def begin(
    rows: np.ndarray,
    settings: np.ndarray,
    laws: np.ndarray,
    cells: np.ndarray,
    states: np.ndarray,
    current: np.ndarray,
    observations: np.ndarray,
    kinds: np.ndarray,
) -> None:
    for row in rows:
        _arrive(row, settings, laws, cells, states, current, observations)
        kinds[row] = current[row, KIND]


@inlined
def _shortfall(row: int, own: int, taken: int, laws: np.ndarray, tables: np.ndarray, current: np.ndarray) -> float:
    """The action's reward less its cost at the optimum's prices, against the best action's."""
    actions, kind, chance = tables.shape[2], int(current[row, KIND]), current[row, LABEL]
    best, chosen = -np.inf, 0.0
    for action in range(actions):
        value = current[row, REWARDS + action]
        for index in range(tables.shape[4]):
            cost = (1 - chance) * tables[own, kind, action, 0, index] + chance * tables[own, kind, action, 1, index]
            value -= laws[row, COUPLINGS + actions + index] * cost
        best, chosen = max(best, value), value if action == taken else chosen
    return chosen - best


@lean_kernel
def step(
    actions: np.ndarray,
    settings: np.ndarray,
    limits: np.ndarray,
    laws: np.ndarray,
    cells: np.ndarray,
    tables: np.ndarray,
    states: np.ndarray,
    current: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
    history: np.ndarray,
    clock: np.ndarray,
    done: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    cost: np.ndarray,
    costs: np.ndarray,
    kinds: np.ndarray,
) -> None:
    horizon, count, choices = settings[HORIZON], len(limits), tables.shape[2]
    pacing = observations.shape[1] - 2 * count
    per_round, per_root = 1 / horizon, 1 / math.sqrt(horizon)
    for row in range(len(actions)):
        if done[row]:
            continue
        action, kind, own = actions[row], kinds[row], min(row, len(tables) - 1)
        # Both are drawn whatever the action, so that later contexts do not depend on it.
        luck, other_luck = uniform(states, row), uniform(states, row)
        mean, coupling, label = (
            current[row, REWARDS + action],
            laws[row, COUPLINGS + action],
            int(luck < current[row, LABEL]),
        )
        reward = 1.0 * ((luck if coupling > 0 else 1 - luck if coupling < 0 else other_luck) < mean)
        totals[row, EARNED] += reward
        totals[row, EXPECTED] += mean
        outcome = (kind * choices + action) * 2 + label
        counts[row, outcome] += 1
        if history.shape[1]:
            history[row, clock[row]] = outcome
        clock[row] = rounds = clock[row] + 1
        observations[row, pacing - 1] = rounds * per_round
        per_cost = 1 / laws[row, SCALE]
        for index in range(count):
            costs[row, index] = spent = tables[own, kind, action, label, index]
            totals[row, LEDGER + index] = ledger = totals[row, LEDGER + index] + spent
            observations[row, pacing + index] = min(
                BOUND, max(-BOUND, (ledger - rounds * limits[index]) * per_cost * per_root)
            )
            observations[row, pacing + count + index] = min(
                BOUND, max(-BOUND, (limits[index] - ledger * per_round) * per_cost)
            )
        rewards[row] = _shortfall(row, own, action, laws, tables, current) if settings[SHAPED] else reward
        if rounds == horizon:
            done[row] = True
            for index in range(count):
                excess = totals[row, LEDGER + index] - horizon * limits[index]
                if excess > laws[row, ROUNDING]:
                    cost[row] = max(cost[row], excess)
                if settings[SHAPED]:
                    rewards[row] += laws[row, COUPLINGS + choices + index] * excess
        _arrive(row, settings, laws, cells, states, current, observations)
        kinds[row] = current[row, KIND]
