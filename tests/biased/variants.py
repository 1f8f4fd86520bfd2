"""Settings that the contract tests also run."""

from fair_envs.biased import Instance


def wide_arms(rng):
    return Instance(rng.uniform(-4, 4, (5, 2)), [1, 1, -1, -1, 1], [0.1, -0.1], rng.normal(), noise=rng.uniform(0, 30))


VARIANTS = {"generator": {"scenario": wide_arms, "training_reward": True}, "shuffled": {"scenario": "shuffled"}}
