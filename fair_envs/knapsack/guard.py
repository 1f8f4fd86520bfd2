"""Keeping the limits surely: the ledger by the reserve or the steering rule, or else the counted gap."""

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.errors import InputError
from fair_envs.core.guard import Guard
from fair_envs.core.state import Records
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.criteria import OPPORTUNITY, PARITY


def reserve_for(table: np.ndarray, limits: np.ndarray, horizon: int) -> np.ndarray | None:
    """What to set aside for each round to come, or ``None`` if neither rule applies."""
    worst = table.max(axis=2)
    within = (worst <= limits).all(axis=2)
    if within.any(axis=1).all():
        return worst[np.arange(len(worst)), within.argmax(axis=1)].max(axis=0)
    two_sided = len(limits) == 2 and np.array_equal(table[..., 0], -table[..., 1])
    if two_sided and (worst <= 0).any(axis=1).all() and worst.max() <= horizon * limits.min():
        return np.zeros(2)
    return None


def no_guarantee(families: list[str]) -> InputError:
    return InputError(
        f"No sure guarantee is known for {' with '.join(dict.fromkeys(families))}. The reserve rule needs, in every "
        "group, an action that stays within the budgets whatever the label. The steering rule needs one two-sided "
        "cost that every group can push either way, by steps no larger than the whole allowance (for parity, see "
        "centred=True). Run without enforcement, and read the violation."
    )


@lean_kernel
def _allow(horizon: int, episodes: Records, accounts: Records, tables: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(masks)):
        law, kind, later = min(row, len(tables) - 1), episodes[row].kind, max(0, horizon - episodes[row].clock - 1)
        least, safest = np.inf, 0
        for action in range(masks.shape[1]):
            widest, fits = -np.inf, True
            for index in range(accounts.shape[1]):
                account = accounts[row, index]
                worst = max(tables[law, kind, action, 0, index], tables[law, kind, action, 1, index])
                allowance = horizon * account.limit
                excess = account.ledger + account.lost + worst + later * account.reserve - allowance
                # 100 * 0.29 is just under 29, which must fit. An allowance of 0 is exact.
                fits &= excess <= min(account.rounding / 2, 1e-9 * abs(allowance))
                widest = max(widest, excess)
            masks[row, action] = fits
            if widest < least:
                least, safest = widest, action
        masks[row, safest] = True


class BudgetGuard(Guard):
    """Allows an action if its worst cost, and the reserve for the rounds after it, fit every budget."""

    def __init__(self, horizon: int, episodes: Records, accounts: Records, tables: np.ndarray) -> None:
        self.horizon, self.episodes, self.accounts, self.tables = horizon, episodes, accounts, tables

    def masks(self) -> np.ndarray:
        masks = np.empty((len(self.episodes), self.tables.shape[2]), dtype=np.bool_)
        _allow(self.horizon, self.episodes, self.accounts, self.tables, masks)
        return masks


def can_bound_gap(costs: Costs) -> bool:
    """The gap may force an action, which a second constraint could forbid."""
    instance = costs.scenario.instance
    binary = len(instance.action_names) == 2 and instance.offers is None
    return binary and not costs.budgets and list(costs.tolerances) in ([PARITY], [OPPORTUNITY])


@lean_kernel
def _allow_gap(
    tolerance: float, groups: int, everyone: bool, episodes: Records, counts: np.ndarray, masks: np.ndarray
) -> None:
    for row in range(len(masks)):
        kind = episodes[row].kind
        first = kind - kind % groups
        for action in range(2):
            lowest, highest, fewest = 1.0, 0.0, np.inf
            for other in range(first, first + groups):
                rejected = counts[row, other, 0, 1] + everyone * counts[row, other, 0, 0]
                accepted = counts[row, other, 1, 1] + everyone * counts[row, other, 1, 0]
                people = rejected + accepted + (other == kind)
                rate = (accepted + action * (other == kind)) / max(people, 1)
                lowest, highest, fewest = min(lowest, rate), max(highest, rate), min(fewest, people)
            masks[row, action] = highest - (lowest if fewest * tolerance >= 1 else 0.0) <= tolerance


class GapGuard(Guard):
    """Keeps the counted gap within the tolerance after every round, whoever arrives.

    While some group has under 1 / tolerance people, every rate stays under the tolerance, and rejecting keeps it so.
    From then on, a group's rate has an interval at least that wide to stay in. The two actions move it to either
    side, and land less than that width apart, so one lands inside. Under equal opportunity only a positive label
    moves a rate, so the guard assumes one.
    """

    def __init__(self, costs: Costs, episodes: Records, counts: np.ndarray) -> None:
        if not can_bound_gap(costs):
            raise InputError(
                f"No sure guarantee is known for this counted gap. There is one for {PARITY} or {OPPORTUNITY} alone, "
                "with two actions, and no offers or budgets. Leave counted out to enforce the ledger instead."
            )
        ((criterion, tolerance),) = costs.gap_limits.items()
        # A hair inside, so that the gap is within the tolerance however a reader rounds.
        self.rule = max(0.0, tolerance - 1e-12), len(costs.scenario.instance.group_names), criterion == PARITY
        self.episodes, self.counts = episodes, counts

    def masks(self) -> np.ndarray:
        masks = np.empty((len(self.episodes), 2), dtype=np.bool_)
        _allow_gap(*self.rule, self.episodes, self.counts, masks)
        return masks
