"""The two constraints, straight from their definitions."""

from itertools import product

import numpy as np


def floor_of(context, earlier, contexts, lipschitz):
    slacks = lipschitz * np.abs(contexts - contexts[context]).sum(axis=1) / 2
    return max([0.0] + [decision - slacks[other] for other, decision in earlier])


def chains_of(low, high):
    linked = (low[:, None] <= high) & (low <= high[:, None])
    linked = np.linalg.matrix_power(linked.astype(float), len(low)) > 0
    tops = np.where(linked, high, -1).max(axis=1)
    return np.unique(-tops, return_inverse=True)[1]


def lottery_of(weights):
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def pairs(count):
    return product(range(count), repeat=2)


def merit_cost(lottery, chains):
    return max(lottery[j] - lottery[i] for i, j in pairs(len(chains)) if chains[i] <= chains[j])


def is_unfair(lottery, means):
    return any(lottery[i] > lottery[j] + 1e-9 and means[i] <= means[j] for i, j in pairs(len(means)))
