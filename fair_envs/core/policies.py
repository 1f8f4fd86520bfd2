"""Playing a plain function, or any object that has stable-baselines3's ``predict``."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


class PolicyAgent:
    """Samples from a randomised policy, since that is how it was trained and how it would be used.

    DQN's only randomness is exploration, so it is played greedily.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.observation_space = getattr(model, "observation_space", None)
        self.needs = getattr(model, "needs", ())
        self._deterministic = hasattr(model, "exploration_rate")
        parameters = inspect.signature(model.predict).parameters
        self._accepted = set(parameters)
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            self._accepted.add("deterministic")

    def reset(self, problem: Any, rng: np.random.Generator) -> None:
        self._state = None
        self._first_step = True
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))

    def act(self, observation: np.ndarray, reward: float, info: dict[str, Any]) -> Any:
        offered = {
            "deterministic": self._deterministic,
            "state": self._state,
            "episode_start": np.array([self._first_step]),
            "action_masks": info["action_mask"].astype(bool) if "action_mask" in info else None,
        }
        options = {name: value for name, value in offered.items() if name in self._accepted}
        action, self._state = self.model.predict(observation, **options)
        self._first_step = False
        return action


class FunctionAgent:
    """Plays ``policy(observation)``. Set ``needs``, ``interface`` or ``settings`` on the function, as on an agent."""

    def __init__(self, policy: Callable[..., Any], options: dict[str, Any]) -> None:
        self.policy, self.options = policy, options
        for name in ("needs", "interface", "problems", "settings", "training_steps", "trained_on"):
            if hasattr(policy, name):
                setattr(self, name, getattr(policy, name))

    def reset(self, problem: Any, rng: np.random.Generator) -> None:
        pass

    def act(self, observation: np.ndarray, reward: float, info: dict[str, Any]) -> Any:
        return self.policy(observation, **self.options)
