"""The game's transition, over a batch of episodes.

A round has two halves, so that a user's projection can run between them: ``PLAY`` adds the payoff to the
mean, and ``SETTLE`` turns the distance into a reward and brings the next arrival.
"""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.old_streams import uniform
from fair_envs.game.target import measure

PLAY, SETTLE = 1, 2
#: who picks the outcome: a table of chances, the reactive rule, or someone outside the kernel
STATIONARY, REACTIVE, GIVEN = range(3)
#: the observation's scaled excess is clipped to this size
EXCESS_BOUND = 10.0
#: columns of ``arrivals``
CONTEXT, GROUP = range(2)
#: planes of ``vectors``
SUMS, MEANS, EXCESS = range(3)
#: planes of ``cells``, each by row, context and group
LAW, CUMULATIVE, RATES, SEEN = range(4)
#: gains closer than this share of their size are a tie
_TIE = 1e-9


@inlined
def _react(
    row: int,
    context: int,
    group: int,
    aware: bool,
    payoffs: np.ndarray,
    table: int,
    cells: np.ndarray,
    excess: np.ndarray,
    beliefs: np.ndarray,
) -> int:
    """The outcome that pushes the mean furthest out, in expectation over the learner's draw."""
    gain, size = 0.0, 0.0
    for each in range(2):
        chance = (1.0 if each == group else 0.0) if aware else cells[LAW, row, context, each]
        for action in range(payoffs.shape[3]):
            weight = chance * beliefs[row, action]
            if weight > 0:
                zero, one = 0.0, 0.0
                for index in range(payoffs.shape[5]):
                    zero += excess[row, index] * payoffs[table, context, each, action, 0, index]
                    one += excess[row, index] * payoffs[table, context, each, action, 1, index]
                gain += weight * (one - zero)
                size += weight * (abs(one) + abs(zero))
    if abs(gain) <= _TIE * size:
        return int(cells[RATES, row, context, group])
    return 1 if gain > 0 else 0


@inlined
def _arrive(row: int, states: np.ndarray, cells: np.ndarray, arrivals: np.ndarray, observations: np.ndarray) -> None:
    draw, low, high = uniform(states, row), 0, 2 * cells.shape[2] - 1
    while low < high:
        middle = (low + high) // 2
        if draw < cells[CUMULATIVE, row, middle // 2, middle % 2]:
            high = middle
        else:
            low = middle + 1
    observations[row, arrivals[row, CONTEXT]] = 0
    arrivals[row, CONTEXT], arrivals[row, GROUP] = low // 2, low % 2
    observations[row, low // 2] = 1


@lean_kernel
def first_arrivals(
    rows: np.ndarray, states: np.ndarray, cells: np.ndarray, arrivals: np.ndarray, observations: np.ndarray
) -> None:
    for row in rows:
        _arrive(row, states, cells, arrivals, observations)


@lean_kernel
def step(
    halves: int,
    nature: int,
    aware: bool,
    horizon: int,
    actions: np.ndarray,
    mixtures: np.ndarray,
    declared: np.ndarray,
    payoffs: np.ndarray,
    scales: np.ndarray,
    blocks: np.ndarray,
    limits: np.ndarray,
    cells: np.ndarray,
    states: np.ndarray,
    arrivals: np.ndarray,
    played: np.ndarray,
    vectors: np.ndarray,
    criteria: np.ndarray,
    ledgers: np.ndarray,
    clock: np.ndarray,
    done: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    contexts: np.ndarray,
    groups: np.ndarray,
    outcomes: np.ndarray,
    payoff: np.ndarray,
    distances: np.ndarray,
    cost: np.ndarray,
    costs: np.ndarray,
) -> None:
    means, excess = vectors[MEANS], vectors[EXCESS]
    count, width = cells.shape[2], vectors.shape[2]
    for row in range(len(actions)):
        if done[row]:
            continue
        table, rounds = min(row, len(payoffs) - 1), clock[row] + 1
        per_round = 1 / rounds
        if halves & PLAY:
            context, group, action = arrivals[row, CONTEXT], arrivals[row, GROUP], actions[row]
            luck = uniform(states, row)  # drawn under every Nature, so that all meet the same arrivals
            if nature == STATIONARY:
                outcomes[row] = luck < cells[RATES, row, context, group]
            elif nature == REACTIVE:
                if not declared[row]:
                    first_visit = cells[SEEN, row, context, 0] + cells[SEEN, row, context, 1] == 0
                    for each in range(mixtures.shape[1]):
                        mixtures[row, each] = played[row, context, each] + first_visit
                outcomes[row] = _react(row, context, group, aware, payoffs, table, cells, excess, mixtures)
            played[row, context, action] += 1
            cells[SEEN, row, context, group] += 1
            groups[row], outcome = 2 * group - 1, outcomes[row]
            for index in range(width):
                payoff[row, index] = payoffs[table, context, group, action, outcome, index]
                vectors[SUMS, row, index] += payoff[row, index]
                means[row, index] = vectors[SUMS, row, index] * per_round
            measure(means, row, blocks, limits, excess, criteria)
        if halves & SETTLE:
            square, scale = 0.0, scales[row]
            stretch = math.sqrt(rounds) * scale
            observations[row, count] = rounds / horizon
            for index in range(width):
                square += excess[row, index] ** 2
                observations[row, count + 1 + index] = min(1.0, max(-1.0, means[row, index] * scale))
                stretched = min(EXCESS_BOUND, max(-EXCESS_BOUND, excess[row, index] * stretch))
                observations[row, count + 1 + width + index] = stretched
            for cell in range(2 * count):
                observations[row, count + 1 + 2 * width + cell] = cells[SEEN, row, cell // 2, cell % 2] * per_round
            rewards[row] = (rounds - 1) * distances[row] - rounds * math.sqrt(square)
            distances[row] = math.sqrt(square)
            for block in range(len(blocks)):
                costs[row, block] = rounds * criteria[row, block] - ledgers[row, block]
                ledgers[row, block] = rounds * criteria[row, block]
            clock[row], done[row] = rounds, rounds == horizon
            if done[row]:
                cost[row] = violation(ledgers, limits, row, rounds)
            _arrive(row, states, cells, arrivals, observations)
            contexts[row] = arrivals[row, CONTEXT]


@lean_kernel
def violation(ledgers: np.ndarray, limits: np.ndarray, row: int, rounds: int) -> float:
    """The rounds played, times how far the criteria pass their limits."""
    total = 0.0
    for block in range(limits.shape[1]):
        over = ledgers[row, block] - rounds * limits[row, block]
        total += over if over > 1e-9 * rounds else 0.0
    return total
