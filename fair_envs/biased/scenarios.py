"""The built-in scenarios."""

import numpy as np

from fair_envs.biased.instance import Instance
from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Records
from fair_envs.core.streams import INSTANCE, between, open_stream, uniform

DEFAULT_SCENARIO = "random"
SCENARIOS = {
    "misleading": "six arms; the one that looks best is not",
    "random": "the same arms, with worth and bias drawn anew each episode",
}

MISLEADING = Instance(
    features=[[1, 0], [0, 1], [0.5, 0], [0, 0.5], [-0.5, 0], [0, -0.5]],
    groups=[1, -1, 1, -1, 1, -1],
    weights=[0.5, 0.7],
    bias=0.3,
)


@lean_kernel
def draw_random(rows: np.ndarray, episodes: Records, arms: Records, features: np.ndarray) -> None:
    """``features[row, arm]`` ends with the arm's group."""
    for row in rows:
        stream = open_stream(episodes[row], INSTANCE)
        high = between(stream, 0.6, 1.0)
        low = high - between(stream, 0.1, 0.4)
        first, second = (high, low) if uniform(stream) < 0.5 else (low, high)
        bias = between(stream, -0.6, 0.6)
        for index, arm in enumerate(arms[row]):
            arm.worth = features[row, index, 0] * first + features[row, index, 1] * second
            arm.mean_feedback = arm.worth + features[row, index, 2] * bias
