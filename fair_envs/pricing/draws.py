"""The compiled draws of the scenarios whose market changes from episode to episode.

A segment's peak is the discount at which its own revenue is highest.
"""

import math

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Record, Records
from fair_envs.core.streams import INSTANCE, between, open_stream, uniform
from fair_envs.pricing.curves import mean_demand
from fair_envs.pricing.state import LINE, LOGIT, POWER

PEAKS, SLOPES = (0.1, 0.5), (0.4, 0.7)
#: ``logit``: demand is 1 / (1 + exp(STEEPNESS * (price - midpoint)))
STEEPNESS, MIDPOINTS = 8.0, (0.97, 1.1)

#: ``curved``: the range of peaks, the share who buy at the lowest price, and the bounds on revenue's curvature
CURVED_MIN_PRICE, CURVED_PEAKS, CURVED_SIZES, BENDS = 0.5, (0.05, 0.45), (0.5, 1.0), (0.3, 9.0)
#: A logit's share of its height at the peak. A power curve's concavity: 1 is a line, and near 0 an exponential.
LOGIT_SHARES, CONCAVITIES = (0.2, 0.9), (0.1, 3.0)
_CHECKS = 50

#: ``fish-markets``: the list and the lowest price, the range of best prices, and a segment's size over the fitted one
FISH_PRICES, FISH_BEST_PRICES, FISH_SIZES = (2.0, 0.8), (1.0, 1.9), (0.7, 1.3)
#: how far best prices move from the fitted ones, together and each
FISH_SHIFT, FISH_OWN_SHIFT = 0.4, 0.1


@lean_kernel
def _tier_peak(stream: Record, level: float, i: int, count: int) -> float:
    """Earlier tiers tend to want the larger discounts."""
    if count > 1:
        level += 0.1 - 0.2 * i / (count - 1) + between(stream, -0.1, 0.1)
    return min(PEAKS[1], max(PEAKS[0], level))


@lean_kernel
def tiers(
    rows: np.ndarray, episodes: Records, segments: Records, peaks: np.ndarray, slopes: np.ndarray, logit: bool
) -> None:
    """``peaks`` and ``slopes`` are the user's, with NaN for those to draw."""
    for row in rows:
        stream = open_stream(episodes[row], INSTANCE)
        level = between(stream, PEAKS[0], PEAKS[1])
        for i, segment in enumerate(segments[row]):
            curve, slope = segment.curve, between(stream, SLOPES[0], SLOPES[1])
            peak = _tier_peak(stream, level, i, len(peaks))
            peak, slope = peak if np.isnan(peaks[i]) else peaks[i], slope if np.isnan(slopes[i]) else slopes[i]
            if logit:
                keenness = (peak - PEAKS[0]) / (PEAKS[1] - PEAKS[0])
                midpoint = MIDPOINTS[1] - keenness * (MIDPOINTS[1] - MIDPOINTS[0])
                curve.form, curve.level, curve.slope = LOGIT, STEEPNESS * (midpoint - 1), STEEPNESS
            else:
                curve.form, curve.level, curve.slope = LINE, slope * (1 - 2 * peak), slope


@lean_kernel
def _shape(stream: Record, curve: Record, peak: float) -> None:
    """A logit or a power of a line, whose demand grows at the rate 1 / price at ``peak``, as a peak's must."""
    if uniform(stream) < 0.5:
        share = between(stream, LOGIT_SHARES[0], LOGIT_SHARES[1])
        curve.form, curve.slope = LOGIT, 1 / ((1 - peak) * (1 - share))
        curve.level = math.log(share / (1 - share)) - curve.slope * peak
    else:
        concavity = between(stream, CONCAVITIES[0], CONCAVITIES[1])
        curve.form, curve.power, curve.slope = POWER, 1 / concavity, concavity / (1 - peak)
        curve.level = 1 - curve.slope * peak
    curve.height = 1.0
    curve.height = between(stream, CURVED_SIZES[0], CURVED_SIZES[1]) / mean_demand(curve, 1 - CURVED_MIN_PRICE)


@lean_kernel
def _bends_within_bounds(curve: Record) -> bool:
    """On a grid that overlaps both ends, with a tenth to spare for what lies between its points."""
    step = (1 - CURVED_MIN_PRICE) / _CHECKS
    before, here = (1 + step) * mean_demand(curve, -step), mean_demand(curve, 0.0)
    for point in range(1, _CHECKS + 2):
        after = (1 - point * step) * mean_demand(curve, point * step)
        if not 1.1 * BENDS[0] <= (2 * here - before - after) / step**2 <= BENDS[1] / 1.1:  # NaN fails too
            return False
        before, here = here, after
    return True


@lean_kernel
def curved(rows: np.ndarray, episodes: Records, segments: Records) -> None:
    for row in rows:
        stream = open_stream(episodes[row], INSTANCE)
        level = between(stream, PEAKS[0], PEAKS[1])
        for i, segment in enumerate(segments[row]):
            peak = _tier_peak(stream, level, i, segments.shape[1]) + (CURVED_PEAKS[0] - PEAKS[0])
            _shape(stream, segment.curve, peak)
            while not _bends_within_bounds(segment.curve):
                _shape(stream, segment.curve, peak)


@lean_kernel
def fish_markets(rows: np.ndarray, episodes: Records, segments: Records, best: np.ndarray, sold: np.ndarray) -> None:
    """Lines, around those that sell ``sold`` at their ``best`` prices."""
    list_price = FISH_PRICES[0]
    for row in rows:
        stream = open_stream(episodes[row], INSTANCE)
        shift = between(stream, -FISH_SHIFT, FISH_SHIFT)
        for i, segment in enumerate(segments[row]):
            price = best[i] + shift + between(stream, -FISH_OWN_SHIFT, FISH_OWN_SHIFT)
            price = min(FISH_BEST_PRICES[1], max(FISH_BEST_PRICES[0], price))
            quantity = sold[i] * between(stream, FISH_SIZES[0], FISH_SIZES[1])
            segment.curve.level, segment.curve.slope = (
                quantity * (2 - list_price / price),
                quantity * list_price / price,
            )
