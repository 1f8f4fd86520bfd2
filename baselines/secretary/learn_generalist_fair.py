"""Learn ``generalist-fair``'s demands: ``python -m baselines.secretary.learn_generalist_fair --out FILE.json``."""

import argparse
import json
from itertools import cycle
from pathlib import Path

import numpy as np

from baselines.pretrained.fair_secretary import EXTRA_PARAMETERS, KNOTS, shipped
from baselines.pretrained.fair_simulator import Episodes
from baselines.pretrained.learn_fair import POPULATION, evolve
from baselines.secretary.generalist_fair import FILE_NAME, FORMAT
from fair_envs.core.seeds import digest, training_seed

#: scenario -> generations. In the rest the order is made of chains, and ranking does better.
GENERATIONS = dict.fromkeys(("grades", "raters", "bias-ranges", "network", "boxes", "admissions"), 70) | {
    "interval": 220
}
#: (n, k, episodes). Each generation plays the usual size, and two of the others.
USUAL = (200, 10, 512)
OTHERS = ((40, 4, 128), (300, 30, 24), (150, 3, 96), (80, 16, 48), (60, 1, 192), (400, 8, 32))
_WEIGHT_OF_OTHERS = 0.12


def learn(scenario: str, generations: int) -> np.ndarray:
    """Goes on from ``pretrained-fair``'s first run."""
    key = digest("generalist-fair", 0, scenario)
    usual, *others = [
        (Episodes.stream(scenario, count, n, training_seed(key + n)), k) for n, k, count in (USUAL, *OTHERS)
    ]
    turns = cycle(others)

    def score(population: np.ndarray) -> np.ndarray:
        ratios = [next(each).ratios(population, k).mean(axis=1) for each, k in (usual, next(turns), next(turns))]
        return ratios[0] + _WEIGHT_OF_OTHERS * (ratios[1] + ratios[2])

    extra = np.where(np.arange(EXTRA_PARAMETERS) < len(KNOTS), 0.5, 0.0)
    return evolve(score, np.append(shipped()["runs"][0][scenario], extra), generations, np.random.default_rng(key))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    arrivals = USUAL[0] * USUAL[2] + 2 * sum(n * count for n, _, count in OTHERS) // len(OTHERS)
    document = {
        "format": FORMAT,
        "command": f"python -m baselines.secretary.learn_generalist_fair --out {FILE_NAME}",
        # the most for one scenario, counting the run that it began from
        "steps": max(GENERATIONS.values()) * POPULATION * arrivals + shipped()["episodes"] * USUAL[0],
        "parameters": {name: learn(name, count).round(4).tolist() for name, count in GENERATIONS.items()},
    }
    out.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
