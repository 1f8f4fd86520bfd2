"""Give each shift to a worker of unknown skill, and every worker at least half of an even share."""

import fair_envs


def register() -> None:
    fair_envs.register("shifts", "Shifts-v0", package="shifts")
