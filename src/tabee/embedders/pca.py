"""Principal components: the baseline."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tabee.embedders.base import Embedder
from tabee.embedders.features import Features
from tabee.embedders.preprocessing import Training
from tabee.stats.arrays import Floats, blocks

_ROWS_AT_A_TIME = 2048  # all the one-hot rows may not fit in memory
_ROUNDING = 1e-6  # a variance below this share of the largest is float32's own noise


class PCA(Embedder):
    """Principal components of a raw table. It is quick and needs no extra, so try it first.

    Numbers are standardised and categories one-hot encoded. A row's vector is its position along
    the directions in which the rows vary most. It is fitted on at most 100,000 rows, which the
    seed draws, and dimensions beyond the table's rank are zero. `Embedder` describes the options.

    Examples:
        >>> from tabee.datasets import covertype
        >>> table = covertype().table[:300]
        >>> PCA(dimensions=4, exclude="Cover_Type").fit_transform(table).shape
        (300, 4)
    """

    most_rows = 100_000

    def _check(self) -> None:
        pass

    def _learn(self, training: Training) -> None:
        self._features = Features(training.fields, training.table, "standard")
        width = self._features.one_hot_width
        self._mean, moments = np.zeros(width), np.zeros((width, width))
        for rows in self._one_hot(training.table):
            self._mean += rows.sum(axis=0)
            moments += rows.T @ rows
        self._mean /= len(training.table)
        covariance = moments / len(training.table) - np.outer(self._mean, self._mean)
        variances, axes = np.linalg.eigh(covariance)
        axes = axes[:, variances > _ROUNDING * variances[-1]][:, ::-1][:, : self.dimensions]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        self._axes = np.pad(axes, [(0, 0), (0, self.dimensions - axes.shape[1])])

    def _embed(self, table: pa.Table) -> Floats:
        axes = self._axes.astype(np.float32)
        projected = np.vstack([rows @ axes for rows in self._one_hot(table)])
        vectors: Floats = projected - self._mean @ self._axes
        return vectors

    def _one_hot(self, table: pa.Table) -> Iterator[Floats]:
        matrix = self._features.matrix(table)
        for block in blocks(len(matrix), _ROWS_AT_A_TIME):
            yield self._features.one_hot(matrix[block])
