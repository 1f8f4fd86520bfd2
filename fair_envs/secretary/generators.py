"""Compiled draws of pools and arrival orders. Synthetic true scores are exp(z), with z standard normal."""

import math

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Records
from fair_envs.core.streams import (
    INSTANCE,
    NOISE,
    below,
    between,
    fill_normal,
    fill_uniform,
    normal,
    normal_pair,
    open_stream,
    shuffle,
)
from fair_envs.secretary.state import range_of

TOTAL, GRADES, GROUP_BIAS, INTERVAL, RATERS, BIAS_RANGES, NETWORK, BOXES, LOWER_BOUND = range(9)
MINORITY_SHARE = 0.3
DISTANCES = 4


@lean_kernel
def shuffle_members(rows: np.ndarray, episodes: Records, members: np.ndarray) -> None:
    for row in rows:
        for t in range(members.shape[1]):
            members[row, t] = t
        shuffle(open_stream(episodes[row], NOISE), members[row])


@lean_kernel
def draw_synthetic(
    rows: np.ndarray,
    episodes: Records,
    members: np.ndarray,
    candidates: Records,
    ranges: np.ndarray,
    kind: int,
    width: int,
) -> None:
    """Candidates are exchangeable, so they are drawn straight into arrival order."""
    for row in rows:
        stream, pool = open_stream(episodes[row], INSTANCE), candidates[row]
        block, low, high = range_of(ranges[row], 0)
        _, other_low, other_high = range_of(ranges[row], ranges.shape[1] // 2 - 1)
        valued_chain = below(stream, width)
        # The ends hold the raw draws until each is replaced.
        fill_normal(stream, low)
        fill_uniform(stream, high)
        for t in range(len(pool)):
            pool[t].truth, pool[t].picked = math.exp(low[t]), False
        for t in range(len(pool)):
            candidate, z, chance = pool[t], low[t], high[t]
            if kind == TOTAL:
                candidate.observed = high[t] = z
            elif kind == INTERVAL:
                candidate.observed = centre = z + chance / 2 - 0.25
                low[t], high[t] = centre - 0.25, centre + 0.25
            elif kind == GROUP_BIAS:
                candidate.group = block[t] = minority = chance < MINORITY_SHARE
                candidate.observed = low[t] = high[t] = candidate.truth / (1.0 + minority)
            elif kind == GRADES:
                candidate.observed = low[t] = high[t] = min(2.0, max(-2.0, np.floor(z + 0.5)))
            elif kind == RATERS:
                a, b = normal_pair(stream)
                c = normal(stream)
                candidate.observed = z + 0.1 * (a + b + c)
                low[t], high[t] = z + 0.3 * min(a, b, c), z + 0.3 * max(a, b, c)
            elif kind == BIAS_RANGES:
                candidate.group = minority = chance < MINORITY_SHARE
                least = 1.25 if minority else 1.0
                candidate.observed = score = candidate.truth / between(stream, least, least + 0.25)
                low[t], high[t] = score * least, score * (least + 0.25)
            elif kind == NETWORK:
                candidate.group = distance = int(chance * DISTANCES)
                candidate.observed = low[t] = high[t] = candidate.truth / (1 + 0.25 * distance)
                other_low[t], other_high[t] = distance + 0.5, distance
            elif kind == BOXES:
                tilt = 0.5 * normal(stream)
                first = z + tilt + chance / 2 - 0.25
                second = z - tilt + between(stream, -0.25, 0.25)
                candidate.observed = (first + second) / 2
                low[t], high[t] = first - 0.25, first + 0.25
                other_low[t], other_high[t] = second - 0.25, second + 0.25
            else:
                candidate.group = block[t] = chain = members[row, t] % width
                candidate.truth = (chain == valued_chain) + 1e-9 * candidate.truth
                candidate.observed = high[t] = z


@lean_kernel
def deal_from_pool(
    rows: np.ndarray,
    episodes: Records,
    members: np.ndarray,
    candidates: Records,
    ranges: np.ndarray,
    pool: Records,
    pool_ranges: np.ndarray,
    deck: np.ndarray,
) -> None:
    """Fill each row from a pool, without replacement if the pool is larger. ``pool_ranges`` is [candidate, lane].

    ``deck`` counts from 0 to the pool's size. Shuffling only its top, and putting that back in order afterwards,
    costs O(n) however large the pool is.
    """
    n = candidates.shape[1]
    for row in rows:
        if len(pool) > n:
            draws = ranges[row, 0]  # until it is filled below
            fill_uniform(open_stream(episodes[row], INSTANCE), draws)
            for t in range(n):
                other = t + int(draws[t] * (len(pool) - t))
                deck[t], deck[other] = deck[other], deck[t]
        for t in range(n):
            number = deck[t] if len(pool) > n else members[row, t]
            candidates[row, t] = pool[number]
            for lane in range(ranges.shape[1]):
                ranges[row, lane, t] = pool_ranges[number, lane]
        for t in range(n):
            # Every card moved below the top was swapped for one that is now in it.
            displaced = deck[t] if deck[t] >= n else t
            deck[t], deck[displaced] = t, displaced
