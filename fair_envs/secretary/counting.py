"""How many earlier arrivals, and how many picks, lie above and below each candidate.

Short streams and general orders keep a table: entering an arrival adds it to the tally of every later one, in
a loop that vectorises. Long range orders use Fenwick trees over ranked endpoints, at O(log n) a step.
"""

from functools import partial

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record, Records, record
from fair_envs.secretary.state import State, range_of, tally_for

LONGEST_TABLE = 600
_CACHE_LINE = 64
#: Arrays at fixed offsets, so that the compiler can see that they do not overlap.
_ROUNDED = record(**dict.fromkeys(("low", "high", "block", "above", "below", "unsure"), (np.int16, 640)))
#: the ranks of a range's two ends among all ends, and the ranks that its block spans
_RANKS = record(low=np.int32, high=np.int32, block_start=np.int32, block_end=np.int32)


class Counter:
    """Keeps ``state.arrived`` and ``state.picked`` right for the current candidate. This one serves any order."""

    def __init__(self, state: State) -> None:
        self.state = state

    def begin(self, rows: np.ndarray) -> None:
        state = self.state
        _tally_all(rows, state.ranges, state.relation, state.members, state.arrived)

    def entering(self, actions: np.ndarray) -> partial[None]:
        """The call that counts the current candidates, before the clock moves on."""
        state = self.state
        return partial(_tally_picks, actions, state.episodes, state.ranges, state.relation, state.members, state.picked)


class _IntervalCounter(Counter):
    def __init__(self, state: State) -> None:
        space = np.zeros(_ROUNDED.itemsize + _CACHE_LINE, dtype=np.uint8)
        # Vector instructions take twice as long across a cache line.
        self.state, self.rounded = state, np.frombuffer(space, _ROUNDED, 1, -space.ctypes.data % _CACHE_LINE)

    def begin(self, rows: np.ndarray) -> None:
        _tally_all_intervals(rows, self.state.episodes, self.state.ranges, self.rounded, self.state.arrived)

    def entering(self, actions: np.ndarray) -> partial[None]:
        return partial(_tally_picked_intervals, actions, self.state.episodes, self.state.ranges, self.state.picked)


class _TreeCounter(Counter):
    def __init__(self, state: State) -> None:
        size, n = state.candidates.shape
        self.state, self.ranks = state, np.zeros((size, n), _RANKS)
        self.arrivals, self.picks = (np.zeros((size, 2 * n + 1), tally_for(n)) for _ in range(2))

    def begin(self, rows: np.ndarray) -> None:
        for row in rows:
            self.arrivals[row].view(np.uint8)[:] = self.picks[row].view(np.uint8)[:] = 0
            _rank_endpoints(self.state.ranges[row], self.ranks[row])

    def entering(self, actions: np.ndarray) -> partial[None]:
        state = self.state
        return partial(
            _tally_by_trees, actions, state.episodes, self.ranks, self.arrivals, self.picks, state.arrived, state.picked
        )


def counter_for(state: State) -> Counter:
    _, lanes, n = state.ranges.shape
    return (Counter if lanes != 3 else _IntervalCounter if n <= LONGEST_TABLE else _TreeCounter)(state)


@inlined
def in_ranges(ranges: np.ndarray, a: int, b: int) -> bool:
    """Whether arrival a ≺ arrival b in a range order."""
    result = True
    for attribute in range(len(ranges) // 2):
        block, low, high = range_of(ranges, attribute)
        result &= (block[a] == block[b]) & (high[a] < low[b])
    return result


@lean_kernel
def _enter(row: int, t: int, ranges: np.ndarray, relation: np.ndarray, members: np.ndarray, tallies: Records) -> None:
    if len(relation):
        order, numbers = relation[row % len(relation)], members[row]
        for later in range(t + 1, len(tallies)):
            tallies[later].above += order[numbers[later], numbers[t]]
            tallies[later].below += order[numbers[t], numbers[later]]
    else:
        for later in range(t + 1, len(tallies)):
            tallies[later].above += in_ranges(ranges[row], later, t)
            tallies[later].below += in_ranges(ranges[row], t, later)


@lean_kernel
def _tally_all(rows: np.ndarray, ranges: np.ndarray, relation: np.ndarray, members: np.ndarray, out: Records) -> None:
    for row in rows:
        for tally in out[row]:
            tally.above = tally.below = 0
        for t in range(out.shape[1]):
            _enter(row, t, ranges, relation, members, out[row])


@lean_kernel
def _tally_picks(
    actions: np.ndarray, episodes: Records, ranges: np.ndarray, relation: np.ndarray, members: np.ndarray, out: Records
) -> None:
    for row in range(len(actions)):
        if actions[row] and not episodes[row].done:
            _enter(row, episodes[row].clock, ranges, relation, members, out[row])


@lean_kernel
def _tally_picked_intervals(actions: np.ndarray, episodes: Records, ranges: np.ndarray, out: Records) -> None:
    for row in range(len(actions)):
        if actions[row] and not episodes[row].done:
            t, tallies, one_block = episodes[row].clock, out[row], episodes[row].one_block
            block, low, high = range_of(ranges[row], 0)
            its_block, its_low, its_high = block[t], low[t], high[t]
            # An unsigned index cannot wrap around, which lets the loop vectorise.
            for later in range(np.uint64(t + 1), np.uint64(len(tallies))):
                same = one_block or block[later] == its_block
                tallies[later].above += same & (high[later] < its_low)
                tallies[later].below += same & (its_high < low[later])


@lean_kernel
def _tally_all_intervals(
    rows: np.ndarray, episodes: Records, ranges: np.ndarray, scratch: Records, out: Records
) -> None:
    """Most of a reset's work.

    Ends are rounded down to 16 bits, so that one instruction compares many. Rounding keeps every strict
    inequality that it shows; an arrival with an end that rounds onto another's is counted again exactly.
    """
    n, rounded = out.shape[1], scratch[0]
    for row in rows:
        block, low, high = range_of(ranges[row], 0)
        least, most = low[0], high[0]
        for t in range(n):
            least = low[t] if low[t] < least else least
            most = high[t] if high[t] > most else most
        # Halved, so that no difference overflows.
        least, scale = least / 2, 65_000 / max(most / 2 - least / 2, 1e-300)
        blocks = 0
        for t in range(n):
            rounded.low[t] = int((low[t] / 2 - least) * scale) - 32_500
            rounded.high[t] = int((high[t] / 2 - least) * scale) - 32_500
            rounded.block[t] = int(block[t])
            rounded.above[t] = rounded.below[t] = rounded.unsure[t] = 0
            blocks |= rounded.block[t]
        episodes[row].one_block = blocks == 0
        for t in range(n):
            above, below = int(rounded.above[t]), int(rounded.below[t])
            if rounded.unsure[t]:
                above = below = 0
                for earlier in range(t):
                    above += (block[earlier] == block[t]) & (high[t] < low[earlier])
                    below += (block[earlier] == block[t]) & (high[earlier] < low[t])
            out[row, t].above, out[row, t].below = above, below
            its_block, its_low, its_high = rounded.block[t], rounded.low[t], rounded.high[t]
            # Whole groups of 32, which may touch entries that are already read or never will be.
            for other in range(t // 32 * 32 & 1023, (n + 31) // 32 * 32 & 1023):
                same, other_low, other_high = rounded.block[other] == its_block, rounded.low[other], rounded.high[other]
                rounded.above[other] += np.int16(same & (other_high < its_low))
                rounded.below[other] += np.int16(same & (its_high < other_low))
                rounded.unsure[other] |= np.int16((other_high == its_low) | (its_high == other_low))


def _rank_endpoints(ranges: np.ndarray, out: Records) -> None:
    """Rank all 2n ends by block, then value. Lows sort first among equals: touching is not preceding."""
    block, ends = ranges[0], ranges[1:].ravel()
    blocks = np.tile(block, 2)
    order = np.lexsort((ends, blocks))
    ranks = np.empty(len(ends), dtype=np.int32)
    ranks[order] = np.arange(len(ends))
    out["low"], out["high"] = ranks.reshape(2, -1)
    out["block_start"] = np.searchsorted(blocks[order], block, "left")
    out["block_end"] = np.searchsorted(blocks[order], block, "right")


@lean_kernel
def _plant(tree: Records, ranks: Record) -> None:
    """``above`` is a tree of lows, which counts who is above a later arrival; ``below`` is one of highs."""
    node = ranks.low + 1
    while node < len(tree):
        tree[node].above += 1
        node += node & -node
    node = ranks.high + 1
    while node < len(tree):
        tree[node].below += 1
        node += node & -node


@lean_kernel
def _between(tree: Records, start: int, end: int) -> tuple[int, int]:
    """The lows and the highs whose ranks lie from ``start`` to just before ``end``."""
    lows = highs = 0
    while end > start:
        lows, highs = lows + tree[end].above, highs + tree[end].below
        end &= end - 1
    while start > end:
        lows, highs = lows - tree[start].above, highs - tree[start].below
        start &= start - 1
    return lows, highs


@lean_kernel
def _read(tree: Records, ranks: Record, out: Record) -> None:
    out.above = _between(tree, ranks.high, ranks.block_end)[0]
    out.below = _between(tree, ranks.block_start, ranks.low)[1]


@lean_kernel
def _tally_by_trees(
    actions: np.ndarray,
    episodes: Records,
    ranks: Records,
    arrival_trees: Records,
    pick_trees: Records,
    arrived: Records,
    picked: Records,
) -> None:
    for row in range(len(actions)):
        t = episodes[row].clock
        if not episodes[row].done and t + 1 < ranks.shape[1]:
            _plant(arrival_trees[row], ranks[row, t])
            if actions[row]:
                _plant(pick_trees[row], ranks[row, t])
            _read(arrival_trees[row], ranks[row, t + 1], arrived[row, t + 1])
            _read(pick_trees[row], ranks[row, t + 1], picked[row, t + 1])
