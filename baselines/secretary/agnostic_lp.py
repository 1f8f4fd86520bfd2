"""The structure-agnostic linear program (section 3.4), for one place: at which times to take a record.

The program's value is a success probability on chains only, contrary to Prop. 3.3, whose proof takes records to be
independent. The thesis enumerates arrival orders for μ; we count them in closed form.
"""

from functools import lru_cache

import numpy as np

from baselines.secretary.base import Info, Secretary
from fair_envs import UnfitAgent
from fair_envs.secretary.problem import Feature, SecretaryProblem

#: The counting is cubic, and is done for each new poset.
MAX_N = 500


def _all_within(slots: np.ndarray, total: int, most: int) -> np.ndarray:
    """[i, m]: the chance that m elements, placed at random in ``total`` positions, all land in ``slots[i]`` of them."""
    placed = np.arange(most)
    factors = (slots[:, None] - placed).clip(0) / np.maximum(total - placed, 1)
    return np.column_stack([np.ones(len(slots)), factors.cumprod(axis=1)])


def record_chances(order: np.ndarray) -> np.ndarray:
    """μ[i, j], for j < i: the chance that arrival j is a record, given that arrival i is.

    With a at time i and b at time j, everyone above a must come after i, and everyone else above b after j.
    """
    n = len(order)
    above = order.sum(axis=1)
    later = n - 1 - np.arange(n)
    shared = (order.astype(np.float32) @ order.T.astype(np.float32)).astype(np.int64)
    only_above_b = above - shared - order.T
    possible = ~order & ~np.eye(n, dtype=np.bool_)
    after_i = _all_within(later, n - 2, n)
    both = np.zeros((n, n))
    for count in np.unique(above):
        pairs = np.bincount(only_above_b[possible & (above == count)[:, None]], minlength=1)
        after_j = _all_within(later - 1 - count, n - 2 - count, len(pairs) - 1) @ pairs
        both += np.outer(after_i[:, count], after_j)
    single = _all_within(later, n - 1, n)[:, above].sum(axis=1)
    return np.tril(both, -1) / (max(n - 1, 1) * single[:, None])


def solve(order: np.ndarray) -> tuple[float, np.ndarray]:
    """The program's value, and for each time the probability of taking a record."""
    from scipy.optimize import linprog

    n, chances = len(order), record_chances(order)
    mass = linprog(-np.ones(n), A_ub=np.eye(n) + chances, b_ub=np.ones(n)).x
    unspent = 1 - chances @ mass
    return float(mass.sum() / n), np.divide(mass, unspent, out=np.ones(n), where=unspent > 1e-9).round(9).clip(0, 1)


@lru_cache(maxsize=16)
def _acceptance(n: int, order: bytes) -> list[float]:
    return solve(np.frombuffer(order, dtype=np.bool_).reshape(n, n))[1].tolist()


class AgnosticLP(Secretary):
    """For one place: take a record with the chance that a linear program gives for its position."""

    needs = ("poset",)

    def reset(self, problem: SecretaryProblem, rng: np.random.Generator) -> None:
        if problem.k != 1:
            raise UnfitAgent(f"agnostic-lp fills one place, not {problem.k}. Set k=1.")
        if problem.n > MAX_N:
            raise UnfitAgent(f"agnostic-lp is limited to {MAX_N} candidates, and this task has {problem.n:,}.")
        super().reset(problem, rng)

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        if self.t == 0:
            order = info["poset"]
            best_first = np.argsort(order.sum(axis=1), kind="stable")  # so that every chain is one cache entry
            self.acceptance = _acceptance(len(order), order[np.ix_(best_first, best_first)].tobytes())
        return bool(observation[Feature.IS_RECORD] and self.rng.binomial(1, self.acceptance[self.t]))
