"""Settings that the contract tests also run."""

import math

from fair_envs.pricing import Instance, Line


def falling(price):
    return 40 * math.exp(-price / 12)


def own_market(rng):
    return Instance([falling, Line(rng.uniform(20, 30), -1.5)], ["a", "b"], 10, 2, unit_cost=1, noise=rng.uniform(1, 3))


VARIANTS = {
    "moving": {"scenario": "fish", "price_ratio": 1.25, "own_slack": 0.1, "window": 5, "gouging_cap": 1.05},
    "curved": {"scenario": "curved", "segments": 2},
    "generator": {"scenario": own_market, "two_sided": True, "decay": 0.05, "training_reward": True},
}
