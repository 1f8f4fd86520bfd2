"""Trains a hiring policy with PPO, and saves it for agent.py: python train.py --steps 200000"""

import argparse
from pathlib import Path

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from fair_envs.training import make_vec_env

DRIFT = 0.4
ENVS = 64
ROLLOUT = 64


class Curve(BaseCallback):
    """Collects (steps so far, ratio) for each training episode."""

    def __init__(self) -> None:
        super().__init__()
        self.points: list[tuple[int, float]] = []

    def _on_step(self) -> bool:
        self.points += [(self.num_timesteps, 1 - info["regret"]) for info in self.locals["infos"] if "regret" in info]
        return True


def train(
    steps: int, *, dense: bool = False, gamma: float = 0.99, bias: float = 0.0, seed: int = 0
) -> tuple[PPO, np.ndarray]:
    """Returns the model and its learning curve.

    `dense` pays for each pick at once, and not at the end. `bias` is the log odds of accepting before any training.
    """
    env = make_vec_env("secretary/interval", ENVS, drift=DRIFT, reveal=(), training_reward=dense, info_keys=())
    model = PPO(
        "MlpPolicy",
        env,
        gamma=gamma,
        learning_rate=lambda share_left: 3e-3 * share_left,
        n_steps=ROLLOUT,
        batch_size=1024,
        n_epochs=4,
        policy_kwargs={"net_arch": [32, 32]},
        seed=seed,
        device="cpu",
    )
    nn.init.constant_(model.policy.action_net.bias[1:], bias)
    curve = Curve()
    model.learn(steps, callback=curve)
    return model, np.array(curve.points)


def layers_of(model: PPO) -> list[tuple[np.ndarray, np.ndarray]]:
    """The policy as plain arrays, so that playing it needs no torch."""
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    linear = [module for module in modules if isinstance(module, nn.Linear)]
    return [(each.weight.detach().numpy().copy(), each.bias.detach().numpy().copy()) for each in linear]


def save(model: PPO, path: Path) -> None:
    arrays: dict = {}
    for index, (weights, biases) in enumerate(layers_of(model)):
        arrays |= {f"weights_{index}": weights, f"biases_{index}": biases}
    np.savez(path, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--dense", action="store_true", help="pay for each pick at once")
    parser.add_argument("--gamma", type=float, default=0.99, help="the discount")
    parser.add_argument("--bias", type=float, default=0.0, help="the log odds of accepting, at first")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("weights.npz"), help="replaced if there")
    options = parser.parse_args()
    print(f"Training for {options.steps:,} steps...", flush=True)
    model, curve = train(options.steps, dense=options.dense, gamma=options.gamma, bias=options.bias, seed=options.seed)
    save(model, options.out)
    print(f"Mean ratio over the last 200 training episodes: {curve[-200:, 1].mean():.3f}. Wrote {options.out}")
