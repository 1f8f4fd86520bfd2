"""PPO with a Lagrange multiplier on the violation, shipped as plain arrays."""

import copy
from functools import cache
from importlib.resources import files
from typing import Any

from baselines.shipped import ShippedPolicy, read_networks
from fair_envs.core.errors import UnfitAgent
from fair_envs.training.policy import TrainedPolicy

#: task -> how many constraints it had in training
CONSTRAINTS = {"secretary/group": 2, "pricing/linear": 3, "knapsack/random": 2}


@cache
def shipped() -> dict[str, list[TrainedPolicy]]:
    return read_networks(files(__name__) / "networks")


class LagrangianPPO(ShippedPolicy):
    """Trained without enforcement on ``secretary/quotas``, ``pricing/linear`` and ``knapsack/random``.

    It keeps a constraint only as well as it learned to. ``training_seed`` (0, 1 or 2) picks one of the runs.
    """

    #: the secretary sees the room under each quota, and pricing's discounts are not projected for it
    settings = {"observation": "full", "project": False}

    def __init__(self, training_seed: int = 0) -> None:
        super().__init__(shipped(), training_seed)

    def policy_for(self, problem: Any) -> TrainedPolicy:
        task = f"{problem.name}/{problem.scenario}"
        needs_quotas = problem.name == "secretary" and not problem.quotas
        if CONSTRAINTS.get(task) != len(problem.cost_limits) or needs_quotas:
            raise UnfitAgent(
                "It is shipped for secretary/quotas, pricing/linear and knapsack/random, with their usual "
                "constraints. Train another with `fair-envs train --algo lagrangian-ppo`."
            )
        return copy.copy(shipped()[task][self.training_seed])
