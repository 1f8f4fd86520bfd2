"""A strict partial order, and what can be read from it."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fair_envs.core.errors import InputError

#: Anything that needs the whole relation is quadratic. Total, group and interval orders do not need it.
MAX_GENERAL_SIZE = 5_000


def check_general_size(size: int, what: str) -> None:
    if size > MAX_GENERAL_SIZE:
        raise InputError(
            f"{what} is quadratic in size, and limited to {MAX_GENERAL_SIZE:,} candidates; this has {size:,}."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Poset:
    """A strict partial order on 0 ... n-1. Make one with a builder, which checks its input.

    Most orders are stored as ranges, in memory linear in n: a ≺ b exactly when they share a ``block`` and
    ``high[a] < low[b]`` in every attribute. Any other order has no attributes, and an ``explicit`` matrix.
    """

    #: the ranges' low ends, by candidate and attribute; ``high`` has the other ends
    low: np.ndarray
    high: np.ndarray
    #: a number for each candidate; only those with the same one can be compared
    block: np.ndarray
    explicit: np.ndarray | None = None
    #: the single score that the order was built from, which agents that ignore the order are shown
    observed: np.ndarray | None = None

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if array is not None:
                array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.block)

    def __repr__(self) -> str:
        return f"<Poset of {len(self):,} elements>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def attributes(self) -> int:
        return self.low.shape[1]

    @cached_property
    def matrix(self) -> np.ndarray:
        """``matrix[a, b]`` is true when a ≺ b. Transitively closed, and read-only."""
        if self.explicit is not None:
            return self.explicit
        check_general_size(len(self), "The full relation")
        matrix = self.block[:, None] == self.block
        for low, high in zip(self.low.T, self.high.T, strict=True):
            matrix &= high[:, None] < low
        matrix.flags.writeable = False
        return matrix

    def precedes(self, a: Any, b: Any) -> Any:
        """Whether a ≺ b, for elements or for arrays of them."""
        if self.explicit is not None:
            return self.explicit[a, b]
        return (self.block[a] == self.block[b]) & (self.high[a] < self.low[b]).all(axis=-1)

    def subset(self, elements: Any) -> "Poset":
        """The order among ``elements``, which are renumbered as listed."""
        return Poset(
            low=self.low[elements],
            high=self.high[elements],
            block=self.block[elements],
            explicit=None if self.explicit is None else self.explicit[np.ix_(elements, elements)],
            observed=None if self.observed is None else self.observed[elements],
        )

    def width(self) -> int:
        """The size of the largest antichain, which by Dilworth's theorem is the fewest chains that cover it."""
        return len(self.chain_partition())

    def chain_partition(self) -> list[list[int]]:
        """The fewest chains that hold every element once, each listed from the bottom up."""
        return self._chains_by_sweep() if self.attributes == 1 else chains_by_matching(self.matrix)

    def hasse(self) -> list[tuple[int, int]]:
        """The edges of the Hasse diagram: pairs a ≺ b with nothing in between."""
        steps = self.matrix.astype(np.float32)
        return [(a, b) for a, b in np.argwhere(self.matrix & (steps @ steps == 0)).tolist()]

    def depths(self) -> np.ndarray:
        """Each element's layer: 0 for the maximal elements, 1 for those maximal once they are gone, ..."""
        if self.attributes == 1 and not self.block.any() and (self.low <= self.high).all():
            return self._depths_by_sweep()
        depths = np.zeros(len(self), dtype=np.int64)
        for element in np.argsort(self.matrix.sum(axis=1), kind="stable"):
            depths[element] = depths[self.matrix[element]].max(initial=-1) + 1
        return depths

    def _depths_by_sweep(self) -> np.ndarray:
        by_low = np.argsort(-self.low[:, 0], kind="stable")
        # Those above an element are a prefix of this order.
        counts_above = np.searchsorted(-self.low[by_low, 0], -self.high[by_low, 0]).tolist()
        layers_in_prefix = [0]
        for count in counts_above:
            layers_in_prefix.append(max(layers_in_prefix[-1], layers_in_prefix[count] + 1))
        depths = np.empty(len(self), dtype=np.int64)
        depths[by_low] = np.array(layers_in_prefix)[counts_above]
        return depths

    def _chains_by_sweep(self) -> list[list[int]]:
        low, high, block = self.low[:, 0].tolist(), self.high[:, 0].tolist(), self.block.tolist()
        chains: list[list[int]] = []
        tops_by_block: dict[int, list[tuple[float, int]]] = {}
        for element in np.argsort(self.low[:, 0], kind="stable").tolist():
            tops = tops_by_block.setdefault(block[element], [])
            if tops and tops[0][0] < low[element]:
                chain = heapq.heappop(tops)[1]
            else:
                chain = len(chains)
                chains.append([])
            chains[chain].append(element)
            heapq.heappush(tops, (high[element], chain))
        return chains


def chains_by_matching(matrix: np.ndarray) -> list[list[int]]:
    """A smallest chain partition of a transitively closed relation, from a maximum bipartite matching."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    if not len(matrix):
        return []
    successor = maximum_bipartite_matching(csr_array(matrix), perm_type="column").tolist()
    chains = [[bottom] for bottom in sorted(set(range(len(matrix))) - set(successor))]
    for chain in chains:
        while successor[chain[-1]] >= 0:
            chain.append(successor[chain[-1]])
    return chains
