"""Word2Vec, with rows as sentences."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tabee.embedders.base import Embedder
from tabee.embedders.preprocessing import Training, tokens
from tabee.embedders.skipgram import TokenVectors, skip_gram
from tabee.options import whole_number
from tabee.stats.arrays import Floats

MAX_WINDOW = 15  # the work grows with the window, so wide rows see a new part of it in each epoch


@dataclass(kw_only=True, eq=False, repr=False)
class Word2Vec(Embedder):
    """Skip-gram (Mikolov et al., 2013) on rows as sentences, with one token for each cell.

    A token is a column with one of its levels or bins, such as "city is Oslo". Tokens that occur
    in like rows get like vectors, and a row's vector is the mean of its tokens'. It needs no
    labels. `Embedder` describes the other options.

    Args:
        epochs: The passes over the rows.
        bins: The number of tokens for a column of numbers or dates.

    Examples:
        >>> from tabee.datasets import covertype
        >>> table = covertype().table[:300]
        >>> Word2Vec(dimensions=8, exclude="Cover_Type").fit_transform(table).shape
        (300, 8)
    """

    dimensions: int = 32
    epochs: int = 5
    bins: int = 10

    def _check(self) -> None:
        whole_number("epochs", self.epochs, 1)

    def _learn(self, training: Training) -> None:
        rng = np.random.default_rng(self.seed)
        cells = tokens(training.table, training.fields)
        # The order of rows and of columns means nothing, so it is drawn afresh for each pass.
        passes = (rng.permuted(rng.permutation(cells), axis=1) for _ in range(self.epochs))
        vectors = skip_gram(
            passes,
            len(cells) * self.epochs,
            np.bincount(cells.ravel()),
            dimensions=self.dimensions,
            window=min(cells.shape[1], MAX_WINDOW),
            seed=self.seed,
        )
        self._tokens = TokenVectors(training.fields, vectors / cells.shape[1])

    def _embed(self, table: pa.Table) -> Floats:
        return self._tokens.add_up(table)
