"""EmbDI: skip-gram on random walks through the graph of a table."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tabee.embedders.base import Embedder
from tabee.embedders.graph import Graph
from tabee.embedders.preprocessing import Training, tokens
from tabee.embedders.skipgram import TokenVectors, skip_gram
from tabee.options import whole_number
from tabee.stats.arrays import Floats, Ints

WINDOW = 3


@dataclass(kw_only=True, eq=False, repr=False)
class EmbDI(Embedder):
    """EmbDI (Cappuzzo, Papotti and Thirumuruganathan, 2020).

    Rows, values and columns are the nodes of a graph, and skip-gram learns a vector for each node
    from random walks. Rows that share values, even through other rows, end up close. It needs no
    labels. `Embedder` describes the other options.

    The published method has no vector for a row outside the graph. Here least squares finds what
    each cell adds to the vector of its row's node, and `transform` adds up a row's cells. It does
    so for every row, seen or unseen, so all lie in one space and equal rows get equal vectors.

    Args:
        epochs: The number of walks that start from each node.
        walk_length: The number of nodes in a walk.
        bins: The number of value nodes for a column of numbers or dates.

    Attributes:
        row_vectors_: The training rows' own nodes, as published. Beside what `transform` gives
            they hold the noise of the walks, so do not mix the two in one data set.

    Examples:
        >>> from tabee.datasets import covertype
        >>> table = covertype().table[:300]
        >>> EmbDI(epochs=1, exclude="Cover_Type").fit_transform(table).shape
        (300, 32)
    """

    dimensions: int = 32
    epochs: int = 10
    walk_length: int = 20
    bins: int = 10

    def _check(self) -> None:
        whole_number("epochs", self.epochs, 1)
        whole_number("walk_length", self.walk_length, 2, 10_000)

    def _learn(self, training: Training) -> None:
        rng = np.random.default_rng(self.seed)
        cells = tokens(training.table, training.fields)
        graph = Graph(cells, training.fields)
        nodes = skip_gram(
            (graph.walks(self.walk_length, rng) for _ in range(self.epochs)),
            len(graph.degrees) * self.epochs,
            graph.degrees,  # a walk visits each node in proportion to its degree
            dimensions=self.dimensions,
            window=WINDOW,
            seed=self.seed,
        )
        self.row_vectors_ = nodes[: len(cells)].copy()
        self._tokens = TokenVectors(training.fields, _contributions(cells, self.row_vectors_))

    def _embed(self, table: pa.Table) -> Floats:
        return self._tokens.add_up(table)


def _contributions(cells: Ints, rows: Floats) -> Floats:
    """A vector for each token, such that each row is nearly the sum of its cells' vectors."""
    from scipy.sparse import csr_array

    starts = np.arange(0, cells.size + 1, cells.shape[1])
    holds = csr_array((np.ones(cells.size), cells.ravel(), starts))
    mean = rows.mean(axis=0)
    # The ridge settles what the rows leave open, and draws rare tokens towards the mean.
    gram = (holds.T @ holds).toarray() + np.eye(holds.shape[1])
    vectors: Floats = np.linalg.solve(gram, holds.T @ (rows - mean)) + mean / cells.shape[1]
    return vectors
