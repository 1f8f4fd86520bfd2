"""Pricing against CartPole-v1, and what a long horizon costs."""

import time
import tracemalloc

import numpy as np

import fair_envs
from benchmarks.timing import against_cartpole


def discounts(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.uniform(0, 0.6, (*shape, 3))


def increments(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.uniform(-1, 1, (*shape, 3)).astype(np.float32)


def main() -> None:
    for vector in (False, True):
        against_cartpole("pricing/linear, 3 segments", "CFTDPricing-v0", discounts, vector=vector)
        against_cartpole("pricing/linear, epochs", "CFTDPricingEpochs-v0", increments, vector=vector)
    fair_envs.evaluate("pricing", "c2-lgd", 2)
    for horizon in (10**4, 10**6):
        started = time.process_time()
        fair_envs.evaluate("pricing", "c2-lgd", 200, horizon=horizon)
        seconds = time.process_time() - started
        tracemalloc.start()
        fair_envs.evaluate("pricing", "c2-lgd", 200, horizon=horizon)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"200 episodes of c2-lgd at T = {horizon:>9,}: {seconds:.1f} s, peak {peak / 1e6:.2f} MB")
