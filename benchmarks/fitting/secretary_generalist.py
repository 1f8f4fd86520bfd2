"""Train the secretary's generalist: ``python -m benchmarks.fitting.secretary_generalist --out generalist.npz``.

An arrival's demand does not depend on earlier decisions. So if a demand is met with a smooth chance, a recorded
episode's mean ratio and its gradient follow exactly from a recursion over the places left, with no sampled action.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from baselines.pretrained.fair_simulator import Episodes, worths
from baselines.secretary.comparing import Standings
from baselines.secretary.generalist import FILE_NAME, FORMAT, RUNS, Describer
from fair_envs.core.compiled import kernel
from fair_envs.core.seeds import digest, training_seed

SCENARIOS = ("total", "grades", "group", "interval", "network", "boxes")
#: (fewest candidates, most, places): episodes of each scenario. None has 50 or 500 candidates, or 2 or 50 places.
SIZES = {
    (12, 12, 1): 256,
    (12, 12, 4): 256,
    (30, 30, 3): 1024,
    (40, 40, 1): 1024,
    (70, 70, 3): 1024,
    (100, 100, 1): 512,
    (100, 100, 10): 1024,
    (120, 120, 30): 256,
    (200, 200, 10): 6144,
    (250, 250, 3): 768,
    (300, 300, 25): 256,
    (600, 600, 64): 256,
    (100, 300, 10): 768,
    (20, 200, 5): 768,
}
UPDATES, HIDDEN, LEARNING_RATE = 5_000, 32, 0.01
#: over how wide a range of ln(places / demand) the chance of being taken rises, at first and at last
FIRST_SOFTNESS, LAST_SOFTNESS = 0.25, 0.06
_DRAWN_TOGETHER, _PER_LESSON, _LESSONS_PER_UPDATE = 256, 16, 16


class Lesson(NamedTuple):
    """A few episodes' contenders, in order of arrival, one episode after another."""

    inputs: np.ndarray
    worth: np.ndarray
    #: the most candidates who may be left, this one included
    remaining: np.ndarray
    #: for each episode, its contenders and its places
    lengths: np.ndarray
    places: np.ndarray


def lessons_from(episodes: Episodes, fewest: int, k: int, rng: np.random.Generator) -> Iterator[Lesson]:
    count, n = episodes.scores.shape
    standings, describe = Standings(count, n), Describer(count, (fewest, n), k)
    contends, described = np.zeros((count, n), dtype=bool), []
    for t in range(n):
        standings.enter(episodes.comparisons[:, t])
        rows, inputs = describe(standings)
        contends[rows, t] = True
        described.append(np.zeros((count, inputs.shape[1]), dtype=np.float32))
        described[t][rows] = inputs
    arrives = np.arange(n) < rng.integers(fewest, n + 1, (count, 1))
    columns = np.stack(described, axis=1), worths(episodes.scores * arrives, k), np.tile(n - np.arange(n), (count, 1))
    for rows in np.arange(count).reshape(-1, _PER_LESSON):
        kept = (contends & arrives)[rows]
        inputs, worth, remaining = (each[rows][kept] for each in columns)
        yield Lesson(inputs, worth, remaining, kept.sum(axis=1), np.full(len(rows), k))


@kernel
def ratio_and_gradient(log_demands: np.ndarray, lesson: Lesson, softness: float) -> tuple[float, np.ndarray]:
    """The episodes' total mean ratio, if the odds of a pick are (places left / demand) ** (1 / softness)."""
    total, gradient, first = 0.0, np.zeros(len(log_demands)), 0
    for episode in range(len(lesson.lengths)):
        length, k = lesson.lengths[episode], lesson.places[episode]
        eagerness = np.arange(k + 1) ** (1 / softness)
        chance, to_gain = np.zeros((length, k + 1)), np.zeros((length + 1, k + 1))
        for i in range(length - 1, -1, -1):
            reluctance = np.exp(log_demands[first + i] / softness)
            for left in range(1, k + 1):
                forced = left >= lesson.remaining[first + i]
                chance[i, left] = 1.0 if forced else eagerness[left] / (eagerness[left] + reluctance)
                advantage = lesson.worth[first + i] + to_gain[i + 1, left - 1] - to_gain[i + 1, left]
                to_gain[i, left] = to_gain[i + 1, left] + chance[i, left] * advantage
        total += to_gain[0, k]
        reached = np.zeros(k + 1)
        reached[k] = 1.0
        for i in range(length):
            for left in range(1, k + 1):
                advantage = lesson.worth[first + i] + to_gain[i + 1, left - 1] - to_gain[i + 1, left]
                taken = reached[left] * chance[i, left]
                gradient[first + i] -= taken * (1 - chance[i, left]) * advantage / softness
                reached[left] -= taken
                reached[left - 1] += taken
        first += length
    return total, gradient


def draw_lessons(seed: int, rng: np.random.Generator) -> list[Lesson]:
    lessons: list[Lesson] = []
    for scenario in SCENARIOS:
        for (fewest, most, k), count in SIZES.items():
            first_seed = training_seed(digest("generalist", seed, scenario, fewest, most, k))
            stream = Episodes.stream(scenario, _DRAWN_TOGETHER, most, first_seed)
            for _ in range(count // _DRAWN_TOGETHER):
                lessons += lessons_from(next(stream), fewest, k, rng)
    return lessons


def learn(lessons: list[Lesson], rng: np.random.Generator, updates: int = UPDATES) -> dict[str, np.ndarray]:
    torch.manual_seed(int(rng.integers(2**63)))
    layers = [
        torch.nn.Linear(*shape) for shape in [(lessons[0].inputs.shape[1], HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, 1)]
    ]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    # The inputs are nearly collinear, and what tells scenarios apart lies in their small differences.
    sample = torch.from_numpy(np.concatenate([lesson.inputs[::50] for lesson in lessons]))
    variances, axes = torch.linalg.eigh(sample.T.cov())
    centre, whitening = sample.mean(dim=0), axes / (variances + 1e-3).sqrt()
    optimiser = torch.optim.Adam(network.parameters())
    for progress in np.arange(updates) / updates:
        chosen = [lessons[index] for index in rng.integers(len(lessons), size=_LESSONS_PER_UPDATE)]
        lesson = Lesson(*map(np.concatenate, zip(*chosen, strict=True)))
        inputs = torch.from_numpy(lesson.inputs)
        log_demands = inputs[:, 0] + network((inputs - centre) @ whitening)[:, 0]
        softness = FIRST_SOFTNESS * (LAST_SOFTNESS / FIRST_SOFTNESS) ** progress
        gradient = ratio_and_gradient(log_demands.detach().double().numpy(), lesson, softness)[1]
        # Episodes with few places are the noisiest.
        gradient *= np.repeat(np.sqrt(lesson.places.clip(max=20)), lesson.lengths)
        # Denormal numbers would slow the backward pass many times over.
        gradient[np.abs(gradient) < 1e-12] = 0
        optimiser.zero_grad()
        log_demands.backward(torch.from_numpy(-gradient).float())
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        optimiser.step()
    layers[0].weight.data = layers[0].weight.data @ whitening.T
    layers[0].bias.data -= layers[0].weight.data @ centre
    weights = {f"weights{index}": layer.weight.detach().numpy().T for index, layer in enumerate(layers)}
    return weights | {f"biases{index}": layer.bias.detach().numpy() for index, layer in enumerate(layers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    torch.set_num_threads(1)
    rng = np.random.default_rng(digest("generalist", 0))
    # The runs share their episodes, and differ in their first weights and in the order of their lessons.
    lessons = draw_lessons(0, rng)
    runs = [learn(lessons, rng) for _ in range(RUNS)]
    record: dict[str, Any] = {
        "format": FORMAT,
        "command": f"python -m benchmarks.fitting.secretary_generalist --out {FILE_NAME}",
        "trained_on": [f"secretary/{name}" for name in (*SCENARIOS, "unknown-n")],
        "sizes": list(SIZES),
        "training_steps": len(SCENARIOS) * sum(most * count for (_, most, _), count in SIZES.items()),
    }
    np.savez(out, allow_pickle=False, **record, **{name: [run[name] for run in runs] for name in runs[0]})


if __name__ == "__main__":
    main()
