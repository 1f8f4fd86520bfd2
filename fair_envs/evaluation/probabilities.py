"""Reading a stable-baselines3 model's action probabilities, without importing torch."""

import inspect

import numpy as np
from gymnasium.spaces import Discrete

from fair_envs.core.policies import PolicyAgent


def is_readable(agent: PolicyAgent) -> bool:
    """Whether ``predict`` is the library's own, over discrete actions, and has no memory."""
    model = agent.model
    library = str(getattr(model.predict, "__module__", "")).partition(".")[0]
    policy = getattr(model, "policy", model)
    return (
        library in ("stable_baselines3", "sb3_contrib")
        and isinstance(model.action_space, Discrete)
        and not hasattr(policy, "lstm_actor")
        and (agent.deterministic or hasattr(policy, "get_distribution"))
    )


class ReadablePolicy(PolicyAgent):
    def action_probabilities(self, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        """(observations, actions): the chances with which ``act`` would choose each action."""
        observations = self.as_trained(observations)
        if self.deterministic:
            masked = {"action_masks": masks} if "action_masks" in self._accepted else {}
            return np.eye(self.model.action_space.n)[self.model.predict(observations, deterministic=True, **masked)[0]]
        policy = getattr(self.model, "policy", self.model)
        policy.set_training_mode(False)
        maskable = "action_masks" in inspect.signature(policy.get_distribution).parameters
        tensor = policy.obs_to_tensor(observations)[0]
        distribution = policy.get_distribution(tensor, **({"action_masks": masks} if maskable else {}))
        return distribution.distribution.probs.detach().cpu().numpy()
