"""PosetLabel (Alg. 3): ProxyLabel with the width estimated from a first sample.

Departure: the practical constants scale both samples by 1/3, as the thesis's case study does. That gives up the
guarantee, but on a wide poset the full samples leave almost nobody to take.
"""

import numpy as np

from baselines.secretary.base import Info, order_among
from baselines.secretary.proxy_label import LabelRecords
from fair_envs.core.checks import number, one_of
from fair_envs.secretary.posets.poset import chains_by_matching
from fair_envs.secretary.problem import SecretaryProblem

SCALES = {"practical": 1 / 3, "theory": 1.0}


class PosetLabel(LabelRecords):
    """``proxy-label``, with the width estimated from a first sample (Alg. 3).

    ``scale`` shortens both samples, in place of ``constants``: 1 is theory's, and 1/3 the practical one.
    """

    def __init__(self, constants: str = "practical", scale: float | None = None) -> None:
        default = SCALES[one_of("constants", constants, SCALES)]
        self.scale = default if scale is None else number("scale", scale, 0, 1)

    def reset(self, problem: SecretaryProblem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.first_sample_size = int(rng.binomial(problem.n, self.scale / 2))
        self.first_sample: list[np.ndarray] = []

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        if self.t < self.first_sample_size:
            self.first_sample.append(info["comparisons"])
        elif self.t == self.first_sample_size:
            self.width = width = len(chains_by_matching(order_among(self.first_sample)))
            second = int(self.rng.binomial(self.problem.n, self.scale * 2 * width / (2 * width + 1)))
            self.sample_size = max(self.first_sample_size, second)
        return super().wants(observation, info)
