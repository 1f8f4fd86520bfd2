"""The adapter for safe-RL libraries."""

from typing import Any

import gymnasium as gym


class SafetyGymnasium(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """``step`` returns six values, as Safety-Gymnasium's does: observation, reward, cost, terminated, truncated, info.

    An episode's costs add up to its violation. Other wrappers expect five values, so this goes outside them all.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, info["cost"], terminated, truncated, info
