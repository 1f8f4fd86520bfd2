"""How many earlier arrivals, and how many picks, lie above and below the current candidate.

Short streams and general orders keep a table: entering an arrival adds it to the counts of every later one, in
a loop that vectorises. Long range orders use Fenwick trees over ranked endpoints, at O(log n) a step.
"""

from typing import cast

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.secretary.layout import BLOCK, HIGH, LOW

#: The first of two slots, (above, below), each a tree or a bit field of the table. Numba would compile a function
#: again for each plain int that it is called with.
ARRIVED, PICKED = cast(tuple[int, int], (np.int64(0), np.int64(2)))
#: fields of ``ranks[row, field, t]``: the two ends of the range, and of its block
LOW_RANK, HIGH_RANK, BLOCK_START, BLOCK_END = range(4)
LONGEST_TABLE = 600
#: per slot of the table; enough for the largest general order
_BITS = 15
SCRATCH_SIZE = 6 * 640
_LOWS, _HIGHS, _BLOCKS, _ABOVE, _BELOW, _UNSURE = range(0, SCRATCH_SIZE, 640)


def new_counters(size: int, n: int, attributes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``table``, ``trees`` and ``ranks``. Either the first is empty, or the other two are."""
    ranked = n if attributes == 1 and n > LONGEST_TABLE else 0
    return (
        np.zeros((size, n - ranked), dtype=np.int64),
        np.zeros((size, 4, 2 * ranked + 1 if ranked else 0), dtype=np.int32),
        np.zeros((size, 4, ranked), dtype=np.int32),
    )


def rank_endpoints(fields: np.ndarray) -> np.ndarray:
    """Rank all 2n ends by block, then value. Lows sort first among equals: touching is not preceding."""
    n = fields.shape[1]
    blocks = np.tile(fields[BLOCK], 2)
    order = np.lexsort((fields[LOW : HIGH + 1].ravel(), blocks))
    ranks = np.empty(2 * n, dtype=np.int32)
    ranks[order] = np.arange(2 * n)
    edges = [np.searchsorted(blocks[order], fields[BLOCK], side) for side in ("left", "right")]  # type: ignore[call-overload]
    return np.array([ranks[:n], ranks[n:], *edges])


@inlined
def in_ranges(fields: np.ndarray, a: int, b: int) -> bool:
    """Whether arrival a ≺ arrival b in a range order."""
    result = fields[BLOCK, a] == fields[BLOCK, b]
    for low in range(LOW, len(fields), 2):
        result &= fields[low + 1, a] < fields[low, b]
    return result


@lean_kernel
def enter_in_table(
    stream: np.ndarray, relation: np.ndarray, members: np.ndarray, table: np.ndarray, row: int, slot: int, t: int
) -> None:
    n, counts, fields = stream.shape[2], table[row], stream[row]
    one_above, one_below = 1 << _BITS * slot, 1 << _BITS * (slot + 1)
    if len(relation):
        order, numbers = relation[row % len(relation)], members[row]
        for later in range(t + 1, n):
            counts[later] += one_above * order[numbers[later], numbers[t]]
            counts[later] += one_below * order[numbers[t], numbers[later]]
    elif len(fields) > HIGH + 1:
        for later in range(t + 1, n):
            counts[later] += one_above * in_ranges(fields, later, t) + one_below * in_ranges(fields, t, later)
    else:
        block, low, high = fields[BLOCK, t], fields[LOW, t], fields[HIGH, t]
        # An unsigned index cannot wrap around, which lets the loop vectorise.
        for other in range(np.uint64(t + 1), np.uint64(n)):
            change = (one_above if fields[HIGH, other] < low else 0) | (one_below if high < fields[LOW, other] else 0)
            counts[other] += change if fields[BLOCK, other] == block else 0


@lean_kernel
def fill_interval_table(fields: np.ndarray, counts: np.ndarray, scratch: np.ndarray) -> None:
    """Enter every arrival of a one-attribute order, which is most of a reset's work.

    Ends are rounded down to 16 bits, so that one instruction compares many. Rounding keeps every strict
    inequality that it shows; an arrival with an end that rounds onto another's is counted again exactly.
    The six arrays lie at fixed offsets in ``scratch``, so the compiler can see that they do not overlap.
    """
    n, least, most = fields.shape[1], fields[LOW, 0] / 2, fields[HIGH, 0] / 2
    for t in range(n):
        least, most = min(least, fields[LOW, t] / 2), max(most, fields[HIGH, t] / 2)
    scale = 65_000 / max(most - least, 1e-300)
    for t in range(n):
        scratch[_LOWS + t] = int((fields[LOW, t] / 2 - least) * scale) - 32_500
        scratch[_HIGHS + t] = int((fields[HIGH, t] / 2 - least) * scale) - 32_500
        scratch[_BLOCKS + t] = int(fields[BLOCK, t])
        scratch[_ABOVE + t] = scratch[_BELOW + t] = scratch[_UNSURE + t] = 0
    for t in range(n):
        above, below = int(scratch[_ABOVE + t]), int(scratch[_BELOW + t])
        if scratch[_UNSURE + t]:
            above = below = 0
            for earlier in range(t):
                same = fields[BLOCK, earlier] == fields[BLOCK, t]
                above += same & (fields[HIGH, t] < fields[LOW, earlier])
                below += same & (fields[HIGH, earlier] < fields[LOW, t])
        counts[t] = np.int64(above) + (np.int64(below) << _BITS)
        low, high, block = scratch[_LOWS + t], scratch[_HIGHS + t], scratch[_BLOCKS + t]
        # Whole groups of 32, which may touch entries that are already read or never will be.
        for other in range(t // 32 * 32 & 1023, (n + 31) // 32 * 32 & 1023):
            its_low, its_high, same = scratch[_LOWS + other], scratch[_HIGHS + other], scratch[_BLOCKS + other] == block
            scratch[_ABOVE + other] += np.int16(same & (its_high < low))
            scratch[_BELOW + other] += np.int16(same & (high < its_low))
            scratch[_UNSURE + other] |= np.int16((its_high == low) | (high == its_low))


@inlined
def read_table(table: np.ndarray, row: int, slot: int, t: int) -> tuple[int, int]:
    packed, mask = table[row, t] >> _BITS * slot, (1 << _BITS) - 1
    return packed & mask, packed >> _BITS & mask


@lean_kernel
def enter_in_trees(ranks: np.ndarray, trees: np.ndarray, row: int, slot: int, t: int) -> None:
    """The tree of lows counts who is above a later arrival, and the tree of highs who is below."""
    for side in (LOW_RANK, HIGH_RANK):
        node = ranks[row, side, t] + 1
        while node < trees.shape[2]:
            trees[row, slot + side, node] += 1
            node += node & -node


@lean_kernel
def _between(trees: np.ndarray, row: int, tree: int, start: int, end: int) -> int:
    total = 0
    while end > start:
        total += trees[row, tree, end]
        end &= end - 1
    while start > end:
        total -= trees[row, tree, start]
        start &= start - 1
    return total


@lean_kernel
def read_trees(ranks: np.ndarray, trees: np.ndarray, row: int, slot: int, t: int) -> tuple[int, int]:
    above = _between(trees, row, slot, int(ranks[row, HIGH_RANK, t]), int(ranks[row, BLOCK_END, t]))
    below = _between(trees, row, slot + 1, int(ranks[row, BLOCK_START, t]), int(ranks[row, LOW_RANK, t]))
    return above, below
