"""The wrapper under which no agent can break a constraint."""

from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.agent import Hold
from fair_envs.core.env import base_of
from fair_envs.wrappers.shield import Shield

Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class EnforceConstraints(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Whatever the agent proposes, the episode ends with violation 0.

    A forbidden discrete action is replaced, and a continuous one is moved by ``projection`` (``"down"``,
    ``"up"`` or ``"euclidean"``). ``info`` gains ``overridden``, ``executed_action`` and, for discrete
    actions, the next step's ``action_mask``. Where no guarantee is possible, building it raises and says why.
    It goes inside any wrapper that changes, repeats or skips actions, and refuses to be built outside one.
    """

    def __init__(self, env: gym.Env[Any, Any], projection: str = "down") -> None:
        self._base = base_of(env)
        gym.utils.RecordConstructorArgs.__init__(self, projection=projection)
        gym.Wrapper.__init__(self, env)
        self._shield = Shield(env, self._base.batch, projection)

    def action_masks(self) -> np.ndarray:
        """True for each action allowed now, as sb3-contrib's ``MaskablePPO`` asks."""
        return self._shield.masks()[0].copy()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        nothing = 0 if self._shield.discrete else np.zeros_like(self._base.batch.actions[0])
        return observation, self._annotated(info, nothing, False)

    def step(self, action: Any) -> Step:
        batch, shield = self._base.batch, self._shield
        if batch.done.item(0):
            return self.env.step(action)  # raises the env's own error
        if type(action) is Hold:
            return self._hold(action)
        batch.reader.load_one(action)
        if not shield.discrete:
            executed = shield.guard.repair(batch.actions)[0]
            action, overridden = executed.copy(), executed.tolist() != batch.actions[0].tolist()
        else:
            action = batch.actions.item()
            if overridden := not shield.masks().item(action):
                action = shield.repair()[0].item()
            executed = action
        step = shield.watched(self.env.step, action, executed) if shield.suspects else self.env.step(action)
        self._annotated(step[4], executed, overridden)
        return step

    def _hold(self, hold: Hold) -> Step:
        """Play the block in pieces, cut wherever the feasible set moves, and report it as one step."""
        batch = self._base.batch
        periods, played = self._base.periods_of(hold), 0
        totals: dict[str, Any] = dict.fromkeys(("cost", "costs", *batch.averaged_infos), 0.0)
        total_reward, overridden, terminated, truncated = 0.0, False, False, False
        while played < periods and not (terminated or truncated):
            batch.reader.load_one(hold.action)
            piece = self._shield.guard.steady_periods(batch.actions, periods - played)
            executed, changed = self._shield.repair()
            block, shield = Hold(executed[0].copy(), piece), self._shield
            step = shield.watched(self.env.step, block, executed, piece) if shield.suspects else self.env.step(block)
            observation, reward, terminated, truncated, info = step
            played += piece
            total_reward += float(reward)
            overridden |= changed.item(0)
            for key in totals:
                totals[key] += info[key] * (piece if key in batch.averaged_infos else 1)
        if played > piece:
            info |= {key: total / played if key in batch.averaged_infos else total for key, total in totals.items()}
        return observation, total_reward, terminated, truncated, self._annotated(info, executed[0], overridden)

    def _annotated(self, info: dict[str, Any], executed: Any, overridden: bool) -> dict[str, Any]:
        info["overridden"], info["executed_action"] = overridden, executed
        if self._shield.discrete:
            info["action_mask"] = self._shield.masks()[0].astype(np.int8)  # what Discrete.sample(mask=) takes
        return info
