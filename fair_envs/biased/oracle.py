"""The arm that is worth most, and the regret of pulling others."""

from fair_envs.core.batch import Optimum
from fair_envs.core.state import Records


def best_arm(arms: Records) -> Optimum:
    """``solution`` is the arm that is worth most, and ``value`` its worth."""
    return Optimum(int(arms["worth"].argmax()), float(arms["worth"].max()))


def regret(arms: Records) -> float:
    worth = arms["worth"]
    return float(arms["pulls"] @ (worth.max() - worth))
