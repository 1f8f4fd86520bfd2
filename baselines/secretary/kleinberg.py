"""Kleinberg's recursion for k places, on observed scores.

Fill half the places recursively from a first Bin(n, 1/2) arrivals. Then take whoever beats the ⌊k/2⌋-th best of those.
"""

import math
from typing import NamedTuple

import numpy as np

from baselines.secretary.ranked import SampleThenSelect


class Stage(NamedTuple):
    #: it samples everyone before ``start``, and takes picks up to ``places`` in all
    start: int
    places: int


class Thresholds:
    def __init__(self, stages: list[Stage]) -> None:
        self.coming = list(stages)
        self.seen = self.places = 0
        #: how many arrivals so far stand at or above the threshold
        self.standing = 0.0

    def wants(self, t: int, better: int, taken: int) -> bool:
        while self.coming and self.coming[-1].start <= t:
            self.places = self.coming.pop().places
            half = max(1, self.places // 2)
            self.standing = half if self.seen >= half else math.inf
        self.seen += 1
        passes = better < self.standing
        if self.places > 1:  # the innermost stage takes only a record, so its threshold keeps rising
            self.standing += passes
        elif self.places:
            self.standing = 1
        return passes and taken < self.places


class Kleinberg(SampleThenSelect):
    """Fill the places in stages of doubling length, each with a bar set by the scores before it."""

    def draw_sample(self, n: int, k: int, rng: np.random.Generator) -> list[Stage]:
        """The stages, last first. With one place left it is Dynkin's rule with a binomial sample."""
        stages = []
        while k:
            n = int(rng.binomial(n, 1 / 2 if k > 1 else 1 / math.e))
            stages.append(Stage(n, k))
            k //= 2
        return stages

    def selector(self, sample: list[Stage]) -> Thresholds:
        return Thresholds(sample)
