"""What an agent knows in advance of a bandit with biased feedback."""

from dataclasses import dataclass

import numpy as np

from fair_envs.core.agent import Problem


@dataclass(frozen=True, kw_only=True, eq=False)
class BiasedProblem(Problem):
    """What a biased-feedback agent knows in advance."""

    #: one row per arm: its features, then its group (-1 or +1)
    arms: np.ndarray
    #: the standard deviation of the feedback's noise
    noise: float
