"""Take the first k arrivals, which is a uniformly random slate."""

import numpy as np

from baselines.secretary.base import Info, Secretary


class FirstK(Secretary):
    """Take the first k arrivals."""

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        return True
