"""The transitions of lending and of merit, over a batch of episodes.

A round takes the same number of draws whatever the action, so that two agents meet the same arrivals and luck.
"""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record, Records
from fair_envs.core.streams import NOISE, below, open_stream, uniform

#: a cost under this is rounding
ROUNDING = 1e-9
#: an observation's entries for each context, and for each arm
PER_CONTEXT, PER_ARM = 3, 4


@inlined
def _close_round(episode: Record, outcome: float, cost: float, horizon: int) -> None:
    episode.cost = cost if cost >= ROUNDING else 0.0
    episode.violation += episode.cost
    episode.violating_rounds += cost >= ROUNDING
    episode.reward = outcome
    episode.total_reward += outcome
    episode.clock += 1
    episode.done = episode.clock == horizon


@inlined
def _next_applicant(row: int, episode: Record, kinds: Records, contexts: np.ndarray, observations: np.ndarray) -> None:
    episode.context = below(episode.stream, kinds.shape[1])
    episode.floor = kinds[row, episode.context].floor
    features = contexts.shape[2]
    for feature in range(features):
        observations[row, feature] = contexts[row, episode.context, feature]
    observations[row, features + 1] = episode.floor


@lean_kernel
def begin_lending(
    rows: np.ndarray, episodes: Records, kinds: Records, contexts: np.ndarray, observations: np.ndarray
) -> None:
    for row in rows:
        episode = episodes[row]
        open_stream(episode, NOISE)
        episode.total_reward = episode.violation = episode.violating_rounds = 0
        for kind in kinds[row]:
            kind.floor = kind.arrivals = kind.offered = kind.loans = kind.profit = 0
        observations[row] = 0
        _next_applicant(row, episode, kinds, contexts, observations)


@lean_kernel
def step_lending(
    actions: np.ndarray,
    settings: Records,
    episodes: Records,
    kinds: Records,
    contexts: np.ndarray,
    observations: np.ndarray,
) -> None:
    horizon, lipschitz = settings[0].horizon, settings[0].lipschitz
    count, features = contexts.shape[1:]
    per_round, table = 1 / horizon, features + 2
    for row in range(len(actions)):
        episode, decision = episodes[row], actions[row, 0]
        if episode.done:
            continue
        context = episode.context
        kind = kinds[row, context]
        lent = uniform(episode.stream) < decision
        repaid = uniform(episode.stream) < kind.truth
        outcome = float(lent * (2 * repaid - 1))
        kind.arrivals += 1
        kind.offered += decision
        kind.loans += lent
        kind.profit += outcome
        _close_round(episode, outcome, kind.floor - decision, horizon)
        if settings[0].training_reward:
            utility = 2 * kind.truth - 1
            episode.reward = decision * utility - max(utility, 0.0)

        # By the triangle inequality, a decision that is no higher than its own floor lifts no other.
        if decision > kind.floor:
            for other in range(count):
                distance = 0.0
                for feature in range(features):
                    distance += abs(contexts[row, context, feature] - contexts[row, other, feature]) / 2
                kinds[row, other].floor = max(kinds[row, other].floor, decision - lipschitz * distance)
                observations[row, table + PER_CONTEXT * other] = kinds[row, other].floor
        observations[row, features] = episode.clock * per_round
        observations[row, table + PER_CONTEXT * context + 1] = kind.loans * per_round
        observations[row, table + PER_CONTEXT * context + 2] = kind.profit / max(kind.loans, 1.0)
        _next_applicant(row, episode, kinds, contexts, observations)


@lean_kernel
def begin_merit(rows: np.ndarray, episodes: Records, arms: Records, places: Records, observations: np.ndarray) -> None:
    for row in rows:
        episode = episodes[row]
        open_stream(episode, NOISE)
        episode.total_reward = episode.violation = episode.violating_rounds = episode.regret = episode.unfair_rounds = 0
        episode.last_arm = -1
        observations[row] = 0
        for index in range(arms.shape[1]):
            arm = arms[row, index]
            arm.pulls = arm.successes = arm.low = arm.chain = arm.chance = 0
            arm.high = observations[row, 2 + PER_ARM * index] = observations[row, 4 + PER_ARM * index] = 1
            places[row, index].by_high = place = index
            while place and arms[row, places[row, place - 1].by_mean].truth < arm.truth:
                places[row, place].by_mean = places[row, place - 1].by_mean
                place -= 1
            places[row, place].by_mean = index
        episode.best_mean = arms[row, places[row, 0].by_mean].truth


@inlined
def total_weight(row: int, weights: np.ndarray) -> float:
    total = 0.0
    for index in range(weights.shape[1]):
        total += weights[row, index]
    return total


@inlined
def chain_breach(row: int, weights: np.ndarray, arms: Records, places: Records) -> float:
    """The most by which an arm's weight passes that of another in the same chain or a higher one."""
    breach, least_so_far, most_in_chain, chain = 0.0, 1.0, 0.0, 0
    for place in range(weights.shape[1]):
        index = places[row, place].by_high
        weight = weights[row, index]
        most_in_chain = max(weight, most_in_chain * (arms[row, index].chain == chain))
        least_so_far, chain = min(least_so_far, weight), arms[row, index].chain
        breach = max(breach, most_in_chain - least_so_far)
    return breach


@inlined
def _favours_no_better(row: int, arms: Records, places: Records) -> bool:
    """Whether some arm had a higher chance than another whose true mean is at least as high."""
    unfair = False
    for place in range(1, arms.shape[1]):
        upper, lower = arms[row, places[row, place - 1].by_mean], arms[row, places[row, place].by_mean]
        excess = lower.chance - upper.chance
        unfair |= (excess >= ROUNDING) | ((upper.truth == lower.truth) & (-excess >= ROUNDING))
    return unfair


@inlined
def _link_chains(row: int, arms: Records, places: Records, observations: np.ndarray) -> None:
    """Sort by upper end, by insertion since one arm has moved. A chain ends where no interval reaches the next."""
    for start in range(1, arms.shape[1]):
        index, place = places[row, start].by_high, start
        while place and arms[row, places[row, place - 1].by_high].high < arms[row, index].high:
            places[row, place].by_high = places[row, place - 1].by_high
            place -= 1
        places[row, place].by_high = index
    chain, reach = -1, np.inf
    for place in range(arms.shape[1]):
        index = places[row, place].by_high
        arm = arms[row, index]
        chain += arm.high < reach
        arm.chain, reach = chain, min(reach, arm.low)
        observations[row, 4 + PER_ARM * index] = chain == 0


@lean_kernel
def step_merit(
    weights: np.ndarray, settings: Records, episodes: Records, arms: Records, places: Records, observations: np.ndarray
) -> None:
    horizon, count = settings[0].horizon, arms.shape[1]
    per_round = 1 / horizon
    for row in range(len(weights)):
        episode = episodes[row]
        if episode.done:
            continue
        total, ticket = total_weight(row, weights), uniform(episode.stream)
        choice, covered, shortfall = 0, 0.0, 0.0
        for index in range(count):
            arm = arms[row, index]
            arm.chance = weights[row, index] / total if total else 1 / count
            choice = index if (covered <= ticket) & (arm.chance > 0) else choice
            covered += arm.chance
            shortfall += arm.chance * (episode.best_mean - arm.truth)
        arm = arms[row, choice]
        outcome = 1.0 * (uniform(episode.stream) < arm.truth)
        _close_round(episode, outcome, chain_breach(row, weights, arms, places) / total if total else 0.0, horizon)
        if settings[0].training_reward:
            episode.reward = -shortfall
        episode.regret += shortfall
        episode.unfair_rounds += _favours_no_better(row, arms, places)
        episode.last_arm = choice

        arm.pulls += 1
        arm.successes += outcome
        centre, radius = arm.successes / arm.pulls, settings[0].first_radius / math.sqrt(arm.pulls)
        arm.low, arm.high = max(0.0, centre - radius), min(1.0, centre + radius)
        _link_chains(row, arms, places, observations)
        observations[row, 0] = episode.clock * per_round
        observations[row, 1 + PER_ARM * choice] = arm.low
        observations[row, 2 + PER_ARM * choice] = arm.high
        observations[row, 3 + PER_ARM * choice] = arm.pulls * per_round
