"""Playing many settings of an agent on the same training episodes, for tuning and training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs.core.agent import BatchAgent
from fair_envs.core.seeds import agent_rng
from fair_envs.evaluation.tasks import Task


def expected_rewards(agent: BatchAgent, scenario: str, seeds: Sequence[int], **settings: Any) -> np.ndarray:
    """Each row's total, under enforcement."""
    env: Any = Task.parse(f"knapsack/{scenario}", enforce=True, **settings).make_vec(len(seeds))
    observations, infos = env.reset(seed=list(seeds))
    agent.reset_batch(env.unwrapped.problems, [agent_rng(seed) for seed in seeds])
    rewards, ended = np.zeros(len(seeds)), np.zeros(len(seeds), bool)
    while not ended.all():
        observations, rewards, ended, _, infos = env.step(agent.act_batch(observations, rewards, infos))
    return env.unwrapped.batch.episodes["expected"].copy()
