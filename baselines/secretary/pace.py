"""A heuristic of ours: accept whoever seems to be in the top share that the places left can afford.

It has order parity, but is not monotone.
"""

import numpy as np

from baselines.secretary.base import Info, Secretary
from fair_envs.core.checks import positive
from fair_envs.secretary.problem import Counts


class Pace(Secretary):
    """Accepts when the estimated share of better candidates is at most the share that the places left can afford.

    ``leniency`` multiplies the latter, so less is choosier. Under ``n_range`` it plans for the expected number to come.
    """

    def __init__(self, leniency: float = 1.0) -> None:
        self.leniency = positive("leniency", leniency)

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        counts = Counts.read(observation, self.problem)
        places, to_come = counts.places_left, self.problem.to_come(counts.earlier)
        compared = counts.above + counts.below
        return places >= to_come or (counts.above + 1) * to_come <= self.leniency * places * (compared + 2)
