"""Playing and recording episodes: an episode at a time, or many on the native vector env."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium.vector import VectorEnv

from fair_envs.core.agent import Agent, BatchAgent
from fair_envs.core.batch import Metrics
from fair_envs.core.env import base_of
from fair_envs.core.loops import play_many, play_one
from fair_envs.core.seeds import agent_rng
from fair_envs.core.vector import vector_base_of
from fair_envs.wrappers import RecordRegret
from fair_envs.wrappers.recorder import CURVE_POINTS, Recorder, curve_rounds


@dataclass(frozen=True, eq=False)
class Episode:
    metrics: Metrics
    #: regret at ``curve_rounds(horizon)``
    curve: np.ndarray
    decisions: int
    agent_seconds: float


def play_episode(env: RecordRegret, agent: Agent, seed: int, rng: np.random.Generator | None = None) -> Episode:
    """Reset the env with ``seed``, then the agent, and play to the end."""
    base = base_of(env)
    first = env.reset(seed=seed)
    decisions, agent_seconds = play_one(env, first, agent, base.problem, agent_rng(seed) if rng is None else rng)
    return Episode(env.metrics, _curve(env.regret_curve, base.batch.horizon), decisions, agent_seconds)


def play_together(env: VectorEnv, agent: BatchAgent, seeds: Sequence[int]) -> list[Episode]:
    """What ``play_episode`` gives for each seed. The agent's time is shared out by decisions."""
    base = vector_base_of(env)
    batch, first = base.batch, env.reset(seed=list(seeds))  # type: ignore[arg-type]
    recorder = Recorder(batch, None, CURVE_POINTS)

    def mark(ended: np.ndarray) -> None:
        for row in ((batch.clock >= recorder.due) & ~ended).nonzero()[0].tolist():
            recorder.mark(row)

    decisions, agent_seconds = play_many(env, first, agent, base.problems, list(map(agent_rng, seeds)), mark)
    metrics = [recorder.finish(row, seed, truncated=False) for row, seed in enumerate(seeds)]
    seconds_each = agent_seconds / decisions.sum()
    return [
        Episode(figures, _curve(points, batch.horizon), count, float(count * seconds_each))
        for figures, points, count in zip(metrics, recorder.curves, decisions.tolist(), strict=True)
    ]


def _curve(points: np.ndarray, horizon: int) -> np.ndarray:
    if points[0, 0] > 1:  # a first step of several rounds, over which regret is linear
        points = np.vstack([[0, 0], points])
    return np.interp(curve_rounds(horizon), *points.T)
