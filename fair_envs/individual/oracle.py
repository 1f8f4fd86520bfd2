"""The best fixed rule that treats similar people alike."""

from functools import lru_cache
from typing import Any

import numpy as np

from fair_envs.individual.problem import LendingProblem, distances

_ROUNDING = 1e-12


@lru_cache(maxsize=8)
def _neighbours(contexts: bytes, count: int) -> tuple[Any, np.ndarray]:
    """The pairs with no context between them, as rows of differences, and their distances. They imply the rest."""
    from scipy.sparse import eye_array

    apart = distances(np.frombuffer(contexts).reshape(count, -1))
    implied = np.zeros((count, count), dtype=bool)
    for via in apart:
        on_the_way = via[:, None] + via <= apart + _ROUNDING
        implied |= on_the_way & (np.maximum(via[:, None], via) < apart - _ROUNDING)
    first, second = np.nonzero(np.triu(~implied, 1))
    unit = eye_array(count, format="csr")
    return (unit[first] - unit[second]).tocsc(), apart[first, second]


def best_fair_rule(problem: LendingProblem, values: np.ndarray, least: np.ndarray | float = 0.0) -> np.ndarray:
    """The x that maximises ``values @ x``, with ``least <= x <= 1`` and any two contexts within their slack."""
    from scipy.optimize import milp  # with no integer variable it solves the LP, in a third of linprog's time

    differences, apart = _neighbours(problem.contexts.tobytes(), len(problem.contexts))
    slacks = problem.lipschitz * apart
    scaled = np.asarray(values) / (np.abs(values).max() or 1)  # the solver's tolerances are absolute
    found = milp(-scaled, constraints=(differences, -slacks, slacks), bounds=(least, 1), options={"presolve": False})
    if not found.success:
        raise ValueError(f"No fair rule lies between {least} and 1: {found.message}")
    return found.x.clip(least, 1) + 0.0  # no negative zero
