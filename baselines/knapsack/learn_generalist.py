"""Trains ``generalist`` by evolution strategies, and rewrites ``generalist.json``. It takes about seven CPU minutes."""

import itertools
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from baselines.knapsack.generalist import RUNS, SHAPES, Steered
from baselines.knapsack.practice import expected_rewards
from fair_envs.core.seeds import training_seed

SCENARIOS, HORIZONS = ("random", "drawn-court", "random", "drawn-mortgage"), (2000, 5000, 10_000)
GENERATIONS, ROUNDS_EACH = 36, 2_400_000
NOISE, RATE, LONGEST_MOVE = 0.25, 0.05, 0.2


def arrays(flat: np.ndarray) -> dict[str, np.ndarray]:
    parts = np.split(flat, [math.prod(SHAPES["steering"])], axis=-1)
    return {name: part.reshape(*flat.shape[:-1], *SHAPES[name]) for name, part in zip(SHAPES, parts, strict=True)}


def train(run: int, generations: int = GENERATIONS, rounds_each: int = ROUNDS_EACH) -> dict[str, Any]:
    """Each episode is played twice, with opposite changes to the weights. Returns the mean of the later weights."""
    rng, path = np.random.default_rng(run), [np.zeros(sum(map(math.prod, SHAPES.values())))]
    lessons = zip(range(generations), itertools.cycle(SCENARIOS), itertools.cycle(HORIZONS))
    for generation, scenario, horizon in lessons:
        pairs = rounds_each // horizon // 2
        seeds = [training_seed(1000 * (run + 1) + generation) + pair for pair in range(pairs)]
        changes = rng.standard_normal((pairs, len(path[0])))
        agent = Steered(**arrays(path[-1] + NOISE * np.vstack([changes, -changes])))
        up, down = expected_rewards(agent, scenario, seeds * 2, horizon=horizon).reshape(2, -1)
        gradient = (up - down) @ changes / (2 * NOISE * pairs)
        path.append(path[-1] + np.clip(RATE * gradient, -LONGEST_MOVE, LONGEST_MOVE))
    weights = arrays(np.mean(path[generations // 2 :], axis=0).round(4))
    return {"steps": generations * rounds_each, **{name: each.tolist() for name, each in weights.items()}}


if __name__ == "__main__":
    shipped = {
        "format": 1,
        "command": "python -m baselines.knapsack.learn_generalist",
        # The last is the same episodes as the first, under the suite's name for them without enforcement.
        "trained_on": [f"knapsack/{name}" for name in (*dict.fromkeys(SCENARIOS), "random-unenforced")],
        "horizons": HORIZONS,
        "runs": [train(run) for run in range(RUNS)],
    }
    Path(__file__).with_name("generalist.json").write_text(json.dumps(shipped) + "\n", encoding="utf-8")
