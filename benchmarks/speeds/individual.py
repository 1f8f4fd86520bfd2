"""Lending and merit against CartPole-v1."""

from functools import partial

import numpy as np

from benchmarks.timing import against_cartpole


def chances(rng: np.random.Generator, shape: tuple[int, ...], width: int) -> np.ndarray:
    return rng.random((*shape, width))


def main() -> None:
    for scenario, width in {"lending": 1, "merit": 5}.items():
        for vector in (False, True):
            actions = partial(chances, width=width)
            against_cartpole(
                f"individual/{scenario}", "IndividualFairness-v0", actions, vector=vector, scenario=scenario
            )
