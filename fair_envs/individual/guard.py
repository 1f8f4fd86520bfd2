"""Raising a decision to its floor, and evening out a lottery. Each has one repair, whatever the projection."""

import numpy as np

from fair_envs.core.compiled import kernel
from fair_envs.core.guard import Guard
from fair_envs.core.state import Records
from fair_envs.individual.dynamics import ROUNDING, chain_breach, total_weight


class LendingGuard(Guard):
    """A floor never passes 1, so it can always be met."""

    def __init__(self, episodes: Records) -> None:
        self.episodes = episodes

    def repair(self, proposed: np.ndarray) -> np.ndarray:
        floors = self.episodes["floor"][:, None]
        return np.where(floors - proposed < ROUNDING, proposed, floors)


@kernel
def pool_chains(weights: np.ndarray, arms: Records, places: Records) -> None:
    """Average each unfair lottery within chains, then pool neighbouring chains that are out of order."""
    count = weights.shape[1]
    masses, sizes = np.empty(count), np.empty(count, np.int64)
    for row in range(len(weights)):
        total = total_weight(row, weights)
        if total == 0 or chain_breach(row, weights, arms, places) / total < ROUNDING:
            continue
        top = -1
        for place in range(count):
            index = places[row, place].by_high
            if place == 0 or arms[row, index].chain != arms[row, places[row, place - 1].by_high].chain:
                top += 1
                masses[top], sizes[top] = 0.0, 0
            masses[top] += weights[row, index] / total
            sizes[top] += 1
            chain_ends = place == count - 1 or arms[row, index].chain != arms[row, places[row, place + 1].by_high].chain
            while chain_ends and top and masses[top] / sizes[top] > masses[top - 1] / sizes[top - 1]:
                masses[top - 1] += masses[top]
                sizes[top - 1] += sizes[top]
                top -= 1
        first = 0
        for pool in range(top + 1):
            for place in range(first, first + sizes[pool]):
                weights[row, places[row, place].by_high] = min(1.0, masses[pool] / sizes[pool])
            first += sizes[pool]


class MeritGuard(Guard):
    """Gives the nearest lottery that respects the chains."""

    def __init__(self, arms: Records, places: Records) -> None:
        self.arms, self.places = arms, places

    def repair(self, proposed: np.ndarray) -> np.ndarray:
        repaired = proposed.copy()
        pool_chains(repaired, self.arms, self.places)
        return repaired
