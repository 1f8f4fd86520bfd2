"""Compiled draws of pools and arrival orders. Synthetic true scores are exp(z), with z standard normal."""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.old_streams import (
    INSTANCE,
    NOISE,
    below,
    between,
    fill_normal,
    fill_uniform,
    normal,
    normal_pair,
    seed_stream,
    shuffle,
)
from fair_envs.secretary.layout import BLOCK, GROUP, HIGH, LOW, OBSERVED, TRUTH

TOTAL, GRADES, GROUP_BIAS, INTERVAL, RATERS, BIAS_RANGES, NETWORK, BOXES, LOWER_BOUND = range(9)
MINORITY_SHARE = 0.3
DISTANCES = 4


@lean_kernel
def draw_arrivals(
    rows: np.ndarray, keys: np.ndarray, episodes: np.ndarray, states: np.ndarray, members: np.ndarray, shuffled: bool
) -> None:
    """Draw each arrival order from a stream of its own, and leave ``states`` ready to draw the instance."""
    for row in rows:
        if shuffled:
            seed_stream(states, row, keys[row], episodes[row], NOISE)
            for t in range(members.shape[1]):
                members[row, t] = t
            shuffle(states, row, members[row])
        seed_stream(states, row, keys[row], episodes[row], INSTANCE)


@inlined
def _set_range(fields: np.ndarray, t: int, observed: float, low: float, high: float) -> None:
    fields[OBSERVED, t], fields[LOW, t], fields[HIGH, t] = observed, low, high


@lean_kernel
def draw_synthetic(
    rows: np.ndarray, states: np.ndarray, members: np.ndarray, stream: np.ndarray, kind: int, width: int
) -> None:
    """Candidates are exchangeable, so they are drawn straight into arrival order."""
    n = stream.shape[2]
    for row in rows:
        fields = stream[row]
        valued_chain = below(states, row, width)
        fill_normal(states, row, fields[OBSERVED])
        fill_uniform(states, row, fields[LOW])
        for t in range(n):
            fields[TRUTH, t] = math.exp(fields[OBSERVED, t])
        for t in range(n):
            z, truth, chance = fields[OBSERVED, t], fields[TRUTH, t], fields[LOW, t]
            if kind == TOTAL:
                _set_range(fields, t, z, z, z)
            elif kind == INTERVAL:
                centre = z + chance / 2 - 0.25
                _set_range(fields, t, centre, centre - 0.25, centre + 0.25)
            elif kind == GROUP_BIAS:
                minority = chance < MINORITY_SHARE
                fields[GROUP, t] = fields[BLOCK, t] = minority
                score = truth / (1.0 + minority)
                _set_range(fields, t, score, score, score)
            elif kind == GRADES:
                grade = min(2.0, max(-2.0, np.floor(z + 0.5)))
                _set_range(fields, t, grade, grade, grade)
            elif kind == RATERS:
                a, b = normal_pair(states, row)
                c = normal(states, row)
                _set_range(fields, t, z + 0.1 * (a + b + c), z + 0.3 * min(a, b, c), z + 0.3 * max(a, b, c))
            elif kind == BIAS_RANGES:
                fields[GROUP, t] = minority = chance < MINORITY_SHARE
                least = 1.25 if minority else 1.0
                score = truth / between(states, row, least, least + 0.25)
                _set_range(fields, t, score, score * least, score * (least + 0.25))
            elif kind == NETWORK:
                fields[GROUP, t] = distance = int(chance * DISTANCES)
                score = truth / (1 + 0.25 * distance)
                _set_range(fields, t, score, score, score)
                fields[LOW + 2, t], fields[HIGH + 2, t] = distance + 0.5, distance
            elif kind == BOXES:
                tilt = 0.5 * normal(states, row)
                first = z + tilt + chance / 2 - 0.25
                second = z - tilt + between(states, row, -0.25, 0.25)
                _set_range(fields, t, (first + second) / 2, first - 0.25, first + 0.25)
                fields[LOW + 2, t], fields[HIGH + 2, t] = second - 0.25, second + 0.25
            else:
                fields[GROUP, t] = fields[BLOCK, t] = chain = members[row, t] % width
                fields[TRUTH, t] = (chain == valued_chain) + 1e-9 * truth
                _set_range(fields, t, z, z, z)


@lean_kernel
def deal_from_pool(
    rows: np.ndarray, states: np.ndarray, members: np.ndarray, stream: np.ndarray, pool: np.ndarray, deck: np.ndarray
) -> None:
    """Fill each stream from a pool of (candidates, fields), without replacement if the pool is larger.

    ``deck`` counts from 0 to the pool's size. Shuffling only its top, and putting that back in order afterwards,
    costs O(n) however large the pool is.
    """
    n = stream.shape[2]
    for row in rows:
        fields = stream[row]
        if len(pool) > n:
            fill_uniform(states, row, fields[TRUTH])
            for t in range(n):
                other = t + int(fields[TRUTH, t] * (len(pool) - t))
                deck[t], deck[other] = deck[other], deck[t]
        for t in range(n):
            candidate = deck[t] if len(pool) > n else members[row, t]
            for field in range(len(fields)):
                fields[field, t] = pool[candidate, field]
        for t in range(n):
            # Every card moved below the top was swapped for one that is now in it.
            displaced = deck[t] if deck[t] >= n else t
            deck[t], deck[displaced] = t, displaced
