"""What the fairness rule remembers of earlier periods, and what it charges for this one.

``market`` is one episode's segments, and ``history`` a ring of its latest periods' discounts.
"""

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record, Records

#: a shortfall up to this is rounding, and counts as none
TOLERANCE = 1e-9


@inlined
def charge(market: Records, rules: Records) -> float:
    """Write how far each discount is from being allowed, and return the violation."""
    for segment in market:
        segment.shortfall = max(segment.floor - segment.discount, segment.discount - segment.ceiling)
    for rule in rules:
        if rule.payer != rule.other:
            payer, least = market[rule.payer], rule.gain * market[rule.other].discount - rule.offset
            payer.shortfall = max(payer.shortfall, least - payer.discount)
    worst = 0.0
    for segment in market:
        segment.shortfall *= (segment.shortfall < 0) | (segment.shortfall > TOLERANCE)  # a branch would be slower
        worst = max(worst, segment.shortfall)
    return worst


@lean_kernel
def _extreme(history: np.ndarray, i: int, t: int, window: int, sign: float, known: float, x: float) -> float:
    """The largest of ``sign * discount`` over the window that ends with x in period t; ``known`` ended in t - 1."""
    if x >= known or t < window or sign * history[(t - window) % len(history), i] < known:
        return max(known, x)
    for period in range(t - window + 1, t):
        x = max(x, sign * history[period % len(history), i])
        if x == known:
            break
    return x


@inlined
def remember(market: Records, history: np.ndarray, t: int, settings: Record) -> bool:
    """Add period t, and say whether a remembered extreme moved."""
    window, recent, moved = settings.window, settings.gouging_window, False
    for i, segment in enumerate(market):
        x, most, least = segment.discount, segment.most, segment.least
        if settings.full_memory:
            most, least = max(most, x) - settings.decay, min(least, x) + settings.decay
        elif window:
            most, least = (
                _extreme(history, i, t, window, 1.0, most, x),
                -_extreme(history, i, t, window, -1.0, -least, -x),
            )
        moved |= (most != segment.most) | (least != segment.least)
        segment.most, segment.least = most, least
        if recent:
            segment.recent_sum += x - (history[(t - recent) % len(history), i] if t >= recent else 0.0)
        if len(history):
            history[t % len(history), i] = x
    return moved


@inlined
def set_bounds(market: Records, rules: Records, t: int, settings: Record) -> None:
    """The floors and ceilings that hold after period t."""
    for segment in market:
        segment.floor, segment.ceiling = 0.0, settings.max_discount
        if settings.gouging_window:
            mean_price = 1 - segment.recent_sum / min(t + 1, settings.gouging_window)
            segment.floor = max(0.0, 1 - settings.gouging_cap * mean_price)
    for rule in rules:
        payer, other = market[rule.payer], market[rule.other]
        payer.floor = max(payer.floor, rule.gain * other.most - rule.offset)
        if settings.two_sided:
            other.ceiling = min(other.ceiling, (payer.least + rule.offset) / rule.gain)
