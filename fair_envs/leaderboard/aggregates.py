"""Statistics over several tasks, after Agarwal et al. (arXiv 2108.13264). Arrays are (training runs, episodes)."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr
from scipy.stats import bootstrap

from fair_envs.bench.intervals import squared_margin, student
from fair_envs.core.scores import Estimate

RESAMPLES = 2000


def interquartile_mean(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Of every run's score on every task, with tasks weighing alike. Each array is one task's (runs, ...)."""
    values = np.concatenate(scores)
    weights = np.concatenate([np.full(len(each), 1 / len(each) / len(scores)) for each in scores])
    order = values.argsort(axis=0)
    inside = np.diff(weights[order].cumsum(axis=0).clip(0.25, 0.75), axis=0, prepend=0.25)
    return 2 * (inside * np.take_along_axis(values, order, axis=0)).sum(axis=0)


def normalised_iqm(regrets: Sequence[np.ndarray], floors: Sequence[np.ndarray]) -> Estimate:
    """A run's score on a task is 0 at the floor's mean regret, and 1 at none. ``floors`` are (episodes,)."""

    def scores(*episodes: np.ndarray) -> list[np.ndarray]:
        return [
            1 - regret[:, chosen].mean(axis=-1) / floor[chosen].mean(axis=-1)
            for regret, floor, chosen in zip(regrets, floors, episodes, strict=True)
        ]

    whole = scores(*(np.arange(len(floor)) for floor in floors))
    by_run = [
        np.array([interquartile_mean([*whole[:task], run[None], *whole[task + 1 :]]) for run in runs])
        for task, runs in enumerate(whole)
    ]
    return _stratified(lambda *episodes: interquartile_mean(scores(*episodes)), [len(each) for each in floors], by_run)


def probability_of_improvement(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Estimate:
    """The chance that ``first`` has less regret in one episode of a task drawn at random. A tie counts half."""
    wins = [(np.sign(theirs[None] - ours[:, None]) + 1) / 2 for ours, theirs in zip(first, second, strict=True)]
    by_episode = [each.mean(axis=(0, 1)) for each in wins]

    def chance(*episodes: np.ndarray) -> np.ndarray:
        return np.mean([each[chosen].mean(axis=-1) for each, chosen in zip(by_episode, episodes, strict=True)], axis=0)

    by_run = [each.mean(axis=axes) / len(wins) for each in wins for axes in ((1, 2), (0, 2))]
    return _stratified(chance, [len(each) for each in by_episode], by_run, (0, 1))


def _stratified(
    statistic: Callable[..., np.ndarray],
    counts: Sequence[int],
    by_run: Sequence[np.ndarray],
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Estimate:
    """Episodes are resampled within each task. Three training runs are too few for that, so Student covers them."""
    episodes = [np.arange(count) for count in counts]
    mean = float(statistic(*episodes))
    # Plain percentiles are too narrow on few episodes, by this much.
    widened = student(min(counts)) * math.sqrt(min(counts) / (min(counts) - 1))
    low, high = bootstrap(
        episodes,
        lambda *chosen, axis: statistic(*(each.astype(np.int64) for each in chosen)),
        n_resamples=RESAMPLES,
        batch=max(1, 10**6 // sum(counts)),
        vectorized=True,
        confidence_level=min(2 * ndtr(widened) - 1, 0.999),
        method="percentile",
        rng=0,
    ).confidence_interval
    training = math.sqrt(sum(map(squared_margin, by_run)))
    low, high = np.clip([mean - math.hypot(mean - low, training), mean + math.hypot(high - mean, training)], *bounds)
    return {"mean": mean, "low": float(low), "high": float(high)}
