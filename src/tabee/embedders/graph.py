"""EmbDI's graph of rows, values and columns, and random walks through it."""

from collections.abc import Hashable

import numpy as np

from tabee.embedders.fields import Field
from tabee.stats.arrays import Ints
from tabee.stats.bins import Levels


class Graph:
    """Each value is joined to the rows and the columns that hold it.

    `cells` holds tokens, in shape (rows, fields). The nodes are numbered: rows, values, columns.
    """

    def __init__(self, cells: Ints, fields: list[Field]) -> None:
        rows, width = cells.shape
        nodes: dict[Hashable, int] = {}
        names = (_value(field, code) for field in fields for code in field.seen.tolist())
        values = rows + np.array([nodes.setdefault(name, len(nodes)) for name in names])
        columns = rows + len(nodes) + np.repeat(np.arange(width), [f.size for f in fields])
        holders = np.concatenate([np.repeat(np.arange(rows), width), columns])
        held = np.concatenate([values[cells.ravel()], values])
        tails, heads = np.concatenate([holders, held]), np.concatenate([held, holders])
        self.degrees = np.bincount(tails)
        self._first = np.cumsum(self.degrees) - self.degrees
        self._neighbours = heads[np.argsort(tails, kind="stable")].astype(np.int32)

    def walks(self, length: int, rng: np.random.Generator) -> Ints:
        """One uniform random walk from every node, in shape (nodes, length)."""
        walks = np.empty((length, len(self.degrees)), np.int32)
        walks[0] = rng.permutation(len(self.degrees))
        for step in range(1, length):
            here = walks[step - 1]
            walks[step] = self._neighbours[self._first[here] + rng.integers(self.degrees[here])]
        return walks.T


def _value(field: Field, code: int) -> Hashable:
    """The same text is one node in whichever column it stands; bins belong to their column."""
    bins = field.column.bins
    if isinstance(bins, Levels) and code < bins.other and isinstance(bins.levels[code], str):
        return bins.levels[code]
    return field.column.name, code
