"""The loops in which agents are scored: an episode at a time, or many on the native vector env."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gymnasium.vector import VectorEnv

from fair_envs.core.agent import Agent, BatchAgent
from fair_envs.core.batch import Metrics
from fair_envs.core.env import base_of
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
    observation, info = env.reset(seed=seed)
    started = time.perf_counter()
    agent.reset(base.problem, agent_rng(seed) if rng is None else rng)
    agent_seconds = time.perf_counter() - started
    reward, decisions, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated):
        started = time.perf_counter()
        action = agent.act(observation, reward, info)
        agent_seconds += time.perf_counter() - started
        decisions += 1
        observation, reward, terminated, truncated, info = env.step(action)
    return Episode(env.metrics, _curve(env.regret_curve, base.batch.horizon), decisions, agent_seconds)


def play_together(env: VectorEnv, agent: BatchAgent, seeds: Sequence[int]) -> list[Episode]:
    """What ``play_episode`` gives for each seed. The agent's time is shared out by decisions."""
    base = vector_base_of(env)
    batch, base.restarts = base.batch, False
    observations, infos = env.reset(seed=list(seeds))  # type: ignore[arg-type]
    recorder, problems = Recorder(batch, None, CURVE_POINTS), base.problems
    started = time.perf_counter()
    agent.reset_batch(problems, [agent_rng(seed) for seed in seeds])
    agent_seconds = time.perf_counter() - started
    rewards, decisions, ended = np.zeros(batch.size), np.zeros(batch.size, int), np.zeros(batch.size, bool)
    while not ended.all():
        started = time.perf_counter()
        actions = agent.act_batch(observations, rewards, {key: infos[key] for key in infos if key[0] != "_"})
        agent_seconds += time.perf_counter() - started
        decisions += ~ended
        if ended.any() and np.shape(actions)[:1] == ended.shape:
            actions = np.array(actions)
            actions[ended] = actions[ended.argmin()]  # ignored, but they must be valid
        observations, rewards, ended, _, infos = env.step(actions)
        for row in ((batch.clock >= recorder.due) & ~ended).nonzero()[0].tolist():
            recorder.mark(row)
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
