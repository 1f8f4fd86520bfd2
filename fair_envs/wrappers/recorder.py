"""What the single and vector ``RecordRegret`` share: curves, closing figures and the log."""

from bisect import bisect_right
from os import PathLike

import numpy as np

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import whole_number
from fair_envs.wrappers.episode_log import EpisodeLog

INFO_KEYS = ("regret", "realised_regret", "violation")
CURVE_POINTS, MAX_CURVE_POINTS = 64, 10_000


def curve_rounds(horizon: int, points: int = CURVE_POINTS) -> np.ndarray:
    """At most ``points`` rounds, half spaced evenly and half geometrically, to suit either kind of axis."""
    even = np.linspace(0, horizon, points // 2 + 1)[1:]
    geometric = np.geomspace(1, horizon, points - points // 2)
    return np.unique(np.concatenate([even, geometric]).round().clip(1)).astype(np.int64)


class Recorder:
    def __init__(self, batch: Batch, path: str | PathLike[str] | None, curve_points: int) -> None:
        points = whole_number("curve_points", curve_points, 0, MAX_CURVE_POINTS)
        self.batch = batch
        self._log = None if path is None else EpisodeLog(path)
        rounds = batch.step_ends if batch.step_ends and points else curve_rounds(batch.horizon, points).tolist()
        self._checkpoints = [*rounds, batch.horizon + 1]
        self._curves: list[dict[int, float]] = [{} for _ in range(batch.size)]
        #: per row, the round at which the curve gets its next point
        self.due = np.full(batch.size, self._checkpoints[0])
        #: per row, the latest finished episode
        self.metrics: list[Metrics] = [{} for _ in range(batch.size)]
        self.curves = [np.zeros((0, 2)) for _ in range(batch.size)]

    def restart(self, row: int) -> None:
        self._curves[row] = {}
        self.due[row] = self._checkpoints[0]

    def mark(self, row: int) -> None:
        rounds = self.batch.clock.item(row)
        self._curves[row][rounds] = self.batch.regret(row)
        self.due[row] = self._checkpoints[bisect_right(self._checkpoints, rounds)]

    def finish(self, row: int, seed: int | None, truncated: bool) -> Metrics:
        batch = self.batch
        self.mark(row)
        self.curves[row] = np.array(list(self._curves[row].items()))
        self.metrics[row] = metrics = batch.metrics(row)
        if self._log is not None:
            place = {"problem": batch.problem(row).name, "seed": seed, "episode": batch.episodes["number"].item(row)}
            self._log.append({**place, "rounds": batch.clock.item(row), "truncated": truncated, **metrics})
        return metrics
