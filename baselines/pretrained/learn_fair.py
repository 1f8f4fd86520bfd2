"""Learn the fair secretary's parameters: ``python -m baselines.pretrained.learn_fair --out FILE.json``."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from baselines.pretrained.fair_secretary import FORMAT, GENERAL, KNOTS
from baselines.pretrained.fair_simulator import Episodes
from fair_envs.core.seeds import digest, training_seed
from fair_envs.secretary.scenarios import SCENARIOS

GENERATIONS, POPULATION, EPISODES = 150, 48, 384
#: what the general parameters are trained on
GENERAL_SCENARIOS = ("total", "group", "interval", "boxes")
#: close to the pace rule: take whoever's estimated quantile is within the share of places left
START = np.concatenate([np.repeat([0.0, 1.0, 0.1, 0.1], len(KNOTS)), [0.0, 1.0]])
_FIRST_SPREAD, _COVARIANCE_RATE = 0.3, 0.12


def evolve(
    score: Callable[[np.ndarray], np.ndarray], start: np.ndarray, generations: int, rng: np.random.Generator
) -> np.ndarray:
    """An evolution strategy with a rank-μ covariance update. ``score`` rates a population on fresh episodes."""
    weights = np.log(POPULATION / 2 + 0.5) - np.log(np.arange(1, POPULATION // 2 + 1))
    weights /= weights.sum()
    means, covariance = [start], _FIRST_SPREAD**2 * np.eye(len(start))
    for _ in range(generations):
        steps = rng.multivariate_normal(np.zeros(len(start)), covariance, POPULATION // 2, method="cholesky")
        steps = np.concatenate([steps, -steps])
        best = steps[np.argsort(-score(means[-1] + steps))[: len(weights)]]
        means.append(means[-1] + weights @ best)
        covariance += _COVARIANCE_RATE * ((best.T * weights) @ best - covariance)
    # Late generations differ mostly by noise, which averaging removes.
    return np.mean(means[-1 - generations // 10 :], axis=0)


def learn(scenarios: Sequence[str], seed: int, generations: int = GENERATIONS, n: int = 200, k: int = 10) -> np.ndarray:
    streams = [Episodes.stream(name, EPISODES // len(scenarios), n, training_seed(seed)) for name in scenarios]
    for stream in streams:
        next(stream)  # the shipped runs began with each env's second episode

    def score(population: np.ndarray) -> np.ndarray:
        return np.mean([next(stream).ratios(population, k) for stream in streams], axis=(0, 2))

    return evolve(score, START, generations, np.random.default_rng(digest("fair", seed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    plans = {GENERAL: GENERAL_SCENARIOS} | {name: (name,) for name in SCENARIOS}
    runs = []
    for seed in range(3):
        learned = Parallel(arguments.jobs)(delayed(learn)(scenarios, seed) for scenarios in plans.values())
        runs.append({name: values.round(4).tolist() for name, values in zip(plans, learned, strict=True)})
    command = "python -m baselines.pretrained.learn_fair --out fair_secretary.json"
    document = {"format": FORMAT, "command": command, "episodes": GENERATIONS * POPULATION * EPISODES, "runs": runs}
    arguments.out.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
