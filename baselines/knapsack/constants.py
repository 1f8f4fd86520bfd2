"""What ``constants="tuned"`` stands for, and the defaults of our own agents.

``python -m baselines.knapsack.tune`` chose these.
"""

from fair_envs.core.checks import number, one_of, positive

TUNED = {
    "primal-dual": {"bonus": 0.053, "margin": 1.0, "step": 1.9},
    "doubling": {"bonus": 0.095, "margin": 1.0, "step": 1.5},
    "free-adagrad": {"bonus": 0.053, "margin": 0.078, "step": 0.63},
    "empirical-lp": {"bonus": 0.067, "margin": 0.14},
    "thompson": {"spread": 0.53, "step": 1.3},
    "paced-ucb": {"optimism": 1.0, "step": 1.2},
}


class Usual(float):
    """A default, which tuned constants replace. A value that the user gave stays."""


BONUS, MARGIN, STEP = Usual(0.025), Usual(1.0), Usual(1.0)


def choose(agent: str, constants: str, also: tuple[str, ...] = (), **given: float) -> dict[str, float]:
    """``also`` names the agent's other kinds of constants."""
    if one_of("constants", constants, ("practical", *also, "tuned")) == "tuned":
        given = {name: TUNED[agent][name] if isinstance(value, Usual) else value for name, value in given.items()}
    return {name: positive(name, value) if name == "step" else number(name, value, 0) for name, value in given.items()}
