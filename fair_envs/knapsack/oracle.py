"""OPT and its dual prices, by cutting planes: each cut is the greedy policy at some prices."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fair_envs.core.batch import Optimum
from fair_envs.core.compiled import kernel
from fair_envs.core.errors import InputError
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.instance import Instance

#: on a price, per unit of the largest cost. Only budgets that cannot be met reach it.
PRICE_CAP = 1e4
ACCURACY = 1e-10
#: An optimum holds a row for every cell.
KEPT_OPTIMA, KEPT_BYTES = 1024, 2**25


class Law(NamedTuple):
    """Per cell, but for ``table``, which is (kinds, actions, labels, costs)."""

    weights: np.ndarray
    kinds: np.ndarray
    labels: np.ndarray
    rewards: np.ndarray
    table: np.ndarray


class Cut(NamedTuple):
    prices: np.ndarray
    #: per kind, under the greedy policy
    rewards: np.ndarray
    costs: np.ndarray


class Mixture(NamedTuple):
    """A kind of context is played greedily at ``price_list[j]`` with chance ``shares[j, kind]``."""

    price_list: np.ndarray
    shares: np.ndarray
    value: float
    #: the dual solution
    prices: np.ndarray
    #: mean cost beyond each limit
    excess: np.ndarray


@dataclass(frozen=True, eq=False)
class KnapsackOptimum(Optimum):
    """``solution`` holds each cell's action probabilities, and ``value`` is OPT, per round."""

    #: λ*
    prices: np.ndarray
    #: the best mean reward with no constraint
    unconstrained: float


@kernel
def _greedy(
    weights: np.ndarray, kinds: np.ndarray, labels: np.ndarray, rewards: np.ndarray, charges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    choices, earned, masses = np.zeros(len(kinds), dtype=np.int64), np.zeros(len(charges)), np.zeros(charges.shape)
    for cell, kind in enumerate(kinds):
        best, chance = -np.inf, labels[cell]
        for action in range(rewards.shape[1]):
            value = rewards[cell, action] - (1 - chance) * charges[kind, action, 0] - chance * charges[kind, action, 1]
            if value > best:
                best, choices[cell] = value, action
        earned[kind] += weights[cell] * rewards[cell, choices[cell]]
        masses[kind, choices[cell], 0] += weights[cell] * (1 - chance)
        masses[kind, choices[cell], 1] += weights[cell] * chance
    return choices, earned, masses


def _cut(law: Law, prices: np.ndarray) -> Cut:
    _, earned, masses = _greedy(*law[:4], law.table @ prices)
    return Cut(prices, earned, np.einsum("kal,kald->kd", masses, law.table))


def _mix(cuts: list[Cut], shares: np.ndarray, prices: np.ndarray, limits: np.ndarray) -> Mixture:
    value = sum(share @ cut.rewards for share, cut in zip(shares, cuts, strict=True))
    spent = sum(share @ cut.costs for share, cut in zip(shares, cuts, strict=True))
    return Mixture(np.array([cut.prices for cut in cuts]), shares, float(value), prices, spent - limits)


def _on_one_price(law: Law, limits: np.ndarray, cap: float) -> Mixture:
    """Prices only the worst overspend. If that meets every limit it is optimal, and no LP was needed."""
    over, everyone = _cut(law, np.zeros(len(limits))), np.ones(len(law.table))
    free = _mix([over], everyone[None], over.prices, limits)
    if free.excess.max(initial=0) <= 0:
        return free
    worst = free.excess.argmax()
    unit = np.eye(len(limits))[worst]
    under = _cut(law, cap * unit)
    if under.costs[:, worst].sum() > limits[worst]:
        return free
    while True:
        price = (over.rewards - under.rewards).sum() / (over.costs - under.costs)[:, worst].sum()
        new = _cut(law, price * unit)
        if (new.rewards - over.rewards - price * (new.costs - over.costs)[:, worst]).sum() <= ACCURACY:
            break
        over, under = (new, under) if new.costs[:, worst].sum() > limits[worst] else (over, new)
    share = (limits[worst] - under.costs[:, worst].sum()) / (over.costs - under.costs)[:, worst].sum()
    return _mix([over, under], np.outer([share, 1 - share], everyone), price * unit, limits)


def solve(law: Law, limits: np.ndarray, cap: float) -> Mixture:
    """The best policy when overspending a limit is charged at ``cap`` a unit."""
    mixture = _on_one_price(law, limits, cap)
    if mixture.excess.max(initial=0) <= ACCURACY:
        return mixture
    from scipy import sparse
    from scipy.optimize import linprog

    cuts, kinds, count = [_cut(law, prices) for prices in mixture.price_list], len(law.table), len(limits)
    while True:
        columns = len(cuts) * kinds
        each_kind = sparse.csc_array(
            (np.ones(columns), (np.arange(columns) % kinds, np.arange(columns))), (kinds, columns + count)
        )
        master = linprog(
            np.concatenate([*(-cut.rewards for cut in cuts), np.full(count, cap)]),
            sparse.csc_array(np.vstack([*(cut.costs for cut in cuts), -np.eye(count)]).T),
            limits,
            each_kind,
            np.ones(kinds),
            options={"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
        )
        prices = np.maximum(0, -master.ineqlin.marginals)
        new = _cut(law, prices)
        known = np.max([cut.rewards - cut.costs @ prices for cut in cuts], axis=0)
        if (new.rewards - new.costs @ prices - known).sum() <= ACCURACY * (1 + prices.sum()):
            return _mix(cuts, master.x[:-count].reshape(-1, kinds).clip(0), prices, limits)
        cuts.append(new)


_solved: dict[bytes, KnapsackOptimum] = {}


def solve_costs(costs: Costs, instance: Instance) -> KnapsackOptimum:
    """Envs share their answers, since the court's takes seconds and every agent meets the same episodes."""
    table, digest = costs.tables(instance.masses[None])[0], hashlib.sha256()
    for part in (table, costs.limits, instance.weights, instance.kinds, instance.label_chances, instance.rewards):
        digest.update(repr(part.shape).encode())
        digest.update(np.ascontiguousarray(part).data if part.size else b"")
    if (optimum := _solved.get(key := digest.digest())) is None:
        if len(_solved) >= KEPT_OPTIMA or sum(each.solution.nbytes for each in _solved.values()) > KEPT_BYTES:
            _solved.clear()
        optimum = _solved[key] = _optimum(costs, instance, table)
    return optimum


def _optimum(costs: Costs, instance: Instance, table: np.ndarray) -> KnapsackOptimum:
    limits = costs.limits
    # In units of each cost's own size, so that one cap and one accuracy serve money and rates alike.
    sizes = np.abs(table).max(axis=(0, 1, 2))
    sizes[sizes == 0] = 1
    law = Law(instance.weights, instance.kinds, instance.label_chances.copy(), instance.rewards, table / sizes)
    mixture = solve(law, limits / sizes, PRICE_CAP)
    if mixture.excess.max(initial=0) > 1e-7:
        worst = mixture.excess.argmax()
        raise InputError(
            f"No policy can meet these budgets. The nearest overspends '{costs.coordinates[worst].name}' by "
            f"{mixture.excess[worst] * sizes[worst]:.3g} a round. Raise tolerance or budgets."
        )
    solution = np.zeros(instance.rewards.shape)
    for prices, shares in zip(mixture.price_list, mixture.shares, strict=True):
        if shares.any():
            solution[np.arange(len(solution)), _greedy(*law[:4], law.table @ prices)[0]] += shares[law.kinds]
    prices = mixture.prices / sizes
    solution.flags.writeable = prices.flags.writeable = False
    return KnapsackOptimum(solution, mixture.value, prices, float(instance.weights @ instance.rewards.max(axis=1)))
