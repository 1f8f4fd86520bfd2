"""Lagrangian PPO: ordinary PPO on the reward less priced costs, while the prices follow the costs."""

from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from fair_envs.training.vec_env import NativeVecEnv

#: how much of the excess's mean square is kept from one rollout to the next
MEMORY = 0.9


class PricedCosts(VecEnvWrapper):
    """Pays ``reward - multipliers @ (info["costs"] - cost_limits)``.

    That holds each signed cost to its limit on average over episodes, where one episode's room can hide another's
    breach. Given a ``violation_limit``, it pays ``reward - multiplier * info["cost"]`` instead, and holds the mean
    violation of an episode to that limit.
    """

    def __init__(self, venv: NativeVecEnv, rate: float, violation_limit: float | None = None) -> None:
        super().__init__(venv)
        self._native, self.rate, self._per_episode = venv, rate, violation_limit is not None
        self.limits = np.array([violation_limit] if self._per_episode else venv.base.problem.cost_limits)
        self.multipliers = np.zeros(len(self.limits))
        self._mean_square = np.zeros(len(self.limits))
        self._excesses: list[np.ndarray] = []

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        columns, key = self._native.columns, "cost" if self._per_episode else "costs"
        costs = columns[key].reshape(len(dones), len(self.limits))
        if dones.any():
            costs = np.where(dones[:, None], columns["final_info"][key].reshape(costs.shape), costs)
        if self._per_episode:
            self._excesses += [infos[row]["violation"] - self.limits for row in np.flatnonzero(dones)]
            return observations, rewards - costs @ self.multipliers, dones, infos
        excess = costs - self.limits
        self._excesses.append(excess.mean(axis=0))
        return observations, rewards - excess @ self.multipliers, dones, infos

    def ascend(self) -> None:
        """One projected step of dual ascent, divided by the excess's recent size so that its units do not matter."""
        if not self._excesses:
            return
        excess = np.mean(self._excesses, axis=0)
        self._excesses.clear()
        kept = np.where(self._mean_square > 0, MEMORY, 0.0)
        self._mean_square = kept * self._mean_square + (1 - kept) * excess**2
        self.multipliers = np.maximum(0, self.multipliers + self.rate * excess / (np.sqrt(self._mean_square) + 1e-12))


class DualAscent(BaseCallback):
    """Moves the multipliers between rollouts, so that each rollout sees one reward function."""

    def __init__(self, priced: PricedCosts) -> None:
        super().__init__()
        self.priced = priced

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self.priced.ascend()
        for index, multiplier in enumerate(self.priced.multipliers.tolist()):
            self.logger.record(f"fair/multiplier_{index}", multiplier)
