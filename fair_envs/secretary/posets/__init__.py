"""Partial orders: builders, width, chain partitions and Hasse diagrams. a ≺ b means b is clearly better."""

from fair_envs.secretary.posets.builders import (
    bias_ranges,
    boxes,
    from_matrix,
    from_pairs,
    group,
    intervals,
    network,
    raters,
    total,
)
from fair_envs.secretary.posets.correction import ErrorCorrection
from fair_envs.secretary.posets.poset import MAX_GENERAL_SIZE, Poset

__all__ = [
    "MAX_GENERAL_SIZE",
    "ErrorCorrection",
    "Poset",
    "bias_ranges",
    "boxes",
    "from_matrix",
    "from_pairs",
    "group",
    "intervals",
    "network",
    "raters",
    "total",
]
