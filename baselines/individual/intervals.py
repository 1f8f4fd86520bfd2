"""Lotteries from the merit problem's published intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.individual.base import require
from fair_envs import BatchAgent
from fair_envs.individual import MeritProblem


class FairChain(BatchAgent):
    """Uniform on the top chain, after Joseph, Kearns, Morgenstern and Roth. A dropped arm may return."""

    problems = ("individual",)

    def reset_batch(self, problems: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        require(self, problems[0], MeritProblem)

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        return (infos["chain"] == 0).astype(float)


class TopInterval(FairChain):
    """The unfair reference: uniform on the arms with the highest upper end, which is UCB."""

    def act_batch(self, observations: np.ndarray, rewards: np.ndarray, infos: dict[str, Any]) -> np.ndarray:
        return (infos["high"] == infos["high"].max(axis=1, keepdims=True)).astype(float)
