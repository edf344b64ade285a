"""Share the prefixes of token sequences.

In a causal tower a token's state depends only on the tokens before it. So sequences that start alike can be merged
into a tree and each node computed once, with depth as its position and its ancestors as all that it attends to.

Sequences are the rows of an integer array, filled out on the right with `EMPTY`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np
from torch import Tensor

Array = TypeVar("Array", np.ndarray, Tensor)

EMPTY = -1


def as_rows(sequences: Sequence[Sequence[int]]) -> np.ndarray:
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    rows = np.full((len(sequences), lengths.max(initial=1)), EMPTY, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(sequences), np.int32)
    return rows


def lengths_of(rows: np.ndarray) -> np.ndarray:
    return (rows != EMPTY).sum(axis=1)


def trimmed(rows: np.ndarray) -> np.ndarray:
    return rows[:, : np.count_nonzero((rows != EMPTY).any(axis=0))]


def ended_at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each sequence up to and with its token at the place beside it."""
    return np.where(np.tri(rows.shape[1], dtype=bool).take(places, axis=0), rows, EMPTY)


def sort_by_prefix(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order that puts shared prefixes together and, in it, each row's length and the tokens that it adds."""
    # As big-endian bytes, rows sort as strings do, and several times faster than column by column.
    packed = np.zeros((len(rows), rows.shape[1] + 1), ">u2" if rows.max(initial=0) < 2**16 - 1 else ">u4")
    np.subtract(rows, EMPTY, out=packed[:, :-1], casting="unsafe")
    order = np.argsort(packed.view(f"V{packed.strides[0]}").ravel(), kind="stable")
    ranked = packed.view(f"u{packed.itemsize}").take(order, axis=0)
    parted = ranked == 0
    lengths = parted.argmax(axis=1)
    parted[0] = True
    parted[1:] |= ranked[1:] != ranked[:-1]
    return order, lengths, lengths - parted.argmax(axis=1)


def token_batches(rows: np.ndarray, budget: int, shares_prefixes: bool) -> list[np.ndarray]:
    """Indices of the sequences in each batch, of about `budget` computed tokens."""
    if shares_prefixes:
        order, _, costs = sort_by_prefix(rows)
    else:
        order = np.argsort(lengths_of(rows), kind="stable")
        costs = lengths_of(rows)[order]
    batch = (np.cumsum(costs) - 1) // budget
    return np.split(order, np.flatnonzero(np.diff(batch)) + 1)


@dataclass(frozen=True)
class Tree:
    """The nodes of a prefix tree, in depth-first order."""

    tokens: np.ndarray
    depths: np.ndarray
    owners: np.ndarray  # for each node, a sequence that passes through it
    ends: np.ndarray  # each sequence's last node

    @classmethod
    def of(cls, rows: np.ndarray) -> "Tree":
        order, lengths, added = sort_by_prefix(rows)
        totals, ends = np.cumsum(added), np.empty(len(rows), np.int64)
        ends[order] = totals - 1
        owners, depths = order.repeat(added), np.arange(totals[-1]) - (totals - lengths).repeat(added)
        return cls(rows[owners, depths].astype(np.int64), depths, owners, ends)

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        """The nodes at each depth."""
        small = self.depths.astype(np.min_scalar_type(self.depths.max()))  # so that they sort by radix
        return np.split(np.argsort(small, kind="stable"), np.cumsum(np.bincount(self.depths))[:-1])

    def _lineage(self, nodes: np.ndarray, width: int) -> np.ndarray:
        """[node, depth] -> the last node of that depth up to it, which is its ancestor or itself; then EMPTY."""
        found = np.full((width, len(nodes)), EMPTY)
        for depth, level in enumerate(self._levels[:width]):
            found[depth] = level[level.searchsorted(nodes, "right") - 1]
        return np.where((np.arange(width) <= self.depths[nodes, None]) & (nodes != EMPTY)[:, None], found.T, EMPTY)

    @cached_property
    def paths(self) -> np.ndarray:
        """[sequence, depth] -> node, or EMPTY past the sequence's end."""
        return self._lineage(self.ends, len(self._levels))

    @cached_property
    def last_descendants(self) -> np.ndarray:
        """For each node, the last node below it, or itself. The nodes between the two are below it too."""
        last = np.full(len(self.tokens), len(self.tokens) - 1)
        for level in self._levels:  # it stands before the next node of the same depth,
            last[level[:-1]] = level[1:] - 1
        for above, level in pairwise(self._levels):  # and is below the parent too
            last[level] = np.minimum(last[level], last[above[above.searchsorted(level) - 1]])
        return last

    def runs(self, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cut the nodes into runs of `width`, so that attention costs little however large the tree is.

        In depth-first order, an ancestor of a node is either in the node's own run or an ancestor of the run's first
        node. Returns the nodes [run, width], with the last repeated to fill its run; the places in that flattened
        array that each run attends to [run, key]; and the last node that sees each of those [run, key].
        """
        count = len(self.tokens)
        places = np.arange(-(-count // width) * width).reshape(-1, width)
        nodes = places.clip(max=count - 1)
        first = nodes[:, 0]
        reach = -(-self.depths[first].max() // 8) * 8  # GPU kernels want a multiple of 8
        keys = np.hstack([self._lineage(first, reach).clip(min=0), nodes])
        real = np.hstack([np.arange(reach) < self.depths[first, None], places < count])
        return nodes, keys, np.where(real, self.last_descendants[keys], EMPTY)


def visibility(nodes: Array, first_readers: Array, last_readers: Array) -> Array:
    """[..., node] and [..., key] twice -> whether each node sees each key. On the host or on a device."""
    queries = nodes[..., :, None]
    return (first_readers[..., None, :] <= queries) & (queries <= last_readers[..., None, :])
