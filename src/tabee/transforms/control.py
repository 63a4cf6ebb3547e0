"""`control=`: subtract some columns' effect from the vectors, to see what else they hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch
from tabee.clustering.space import directions_of, fit_space
from tabee.columns.covariates import magnitudes
from tabee.columns.readings import Column, natural_order
from tabee.errors import TabeeError, TooAlikeError, listing, option
from tabee.inputs.arrow import decoded
from tabee.inputs.vectors import Rows
from tabee.stats.arrays import Array, Floats, centred, spans
from tabee.stats.bins import RARE_LEVEL_ROWS, Levels
from tabee.stats.encodings import sparse_indicators, spline
from tabee.surrogate.additive import least_squares

MOST_PIECES = 32  # straight pieces of a number's effect; they follow a curve to within about 1%
ROWS_PER_PIECE = 50  # so that the pieces take only 2% of the variance by chance
_ROUNDING = 4  # units in the last place; what is left below this is not structure


@dataclass(frozen=True, eq=False)
class Control:
    """The fitted effect of some columns on the vectors. Their effects add up.

    A level has an effect of its own, and so has a missing value. A number's effect is a line that
    bends at its knots, so it leaves no steps. A level that the sample did not hold has the effect
    of the rare levels, or else the average effect, which is zero.

    knots: for each column, where its line bends; empty for a column of levels.
    effects: (features, dimensions), the columns' features in turn.
    cosine: whether the effects are on the vectors' directions.
    """

    columns: tuple[Column, ...]
    knots: tuple[Floats, ...]
    effects: Floats
    cosine: bool

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def apply(self, batch: Batch) -> Batch:
        """The batch with vectors that lose the effect as they are read."""
        vectors, needed = batch.vectors, [n for c in self.columns for n in c.reading.sources]
        if vectors is None:
            return batch
        if absent := [repr(name) for name in needed if name not in batch.table.column_names]:
            raise TabeeError(
                f"the cohorts were found with {option('control', listing(self.names))}, so each "
                f"vector needs its row's {listing(absent)}. Pass a table that has those columns."
            )
        if vectors.dimensions != self.effects.shape[1]:
            raise TabeeError(
                f"these vectors have {vectors.dimensions:,} dimensions, but the explained ones had "
                f"{self.effects.shape[1]:,}. Embed all rows with one model."
            )
        inputs = Batch(batch.table.select(needed), vectors, range(len(batch)))
        return replace(batch, vectors=replace(vectors, read=partial(self._read, inputs)))

    def subtract(self, table: pa.Table, vectors: Array) -> Floats:
        """The vectors of these rows without the effect. Their mean stays where it was."""
        effect = _features(self.columns, self.knots, table) @ self.effects
        if self.cosine:
            with np.errstate(invalid="ignore"):  # non-finite vectors are reported by the caller
                vectors = directions_of(vectors)
            effect[~vectors.any(axis=1)] = 0  # a zero vector has no direction, and gains none
        left: Floats = np.subtract(vectors, effect, out=effect)
        return left.astype(np.result_type(vectors.dtype, np.float32), copy=False)

    def _read(self, batch: Batch, rows: Rows) -> Floats:
        assert batch.vectors is not None
        if isinstance(rows, slice):
            return self.subtract(batch.table[rows], batch.vectors.read(rows))
        ascending, back = np.unique(rows, return_inverse=True)
        table = batch.select(ascending).table
        return self.subtract(table, batch.vectors.read(ascending))[back]


def fit_control(
    columns: Sequence[Column], table: pa.Table, vectors: Array, *, cosine: bool = False
) -> Control:
    """Fit the columns' effect on a sample's finite vectors. Outliers take no part."""
    _, outliers, _ = fit_space(vectors, cosine=cosine).place(vectors)
    directed = vectors.any(axis=1)  # a zero vector has no direction
    used = np.logical_or(directed, not (cosine and directed.any()))
    used[outliers] = False
    table, points = table.filter(used), directions_of(vectors[used]) if cosine else vectors[used]
    columns = tuple(_with_all_levels(column, table) for column in columns)
    knots = tuple(_knots(column, table) for column in columns)
    features, left = _features(columns, knots, table), centred(points)
    effects = least_squares(features, left)
    weights = features.sum(axis=0) / len(points)
    for span in spans([_size(*pair) for pair in zip(columns, knots, strict=True)]):
        effects[span] -= np.outer(weights[span] > 0, weights[span] @ effects[span])
    control = Control(columns, knots, effects, cosine)
    left -= features @ effects
    precision = np.finfo(vectors.dtype if vectors.dtype.kind == "f" else np.float32).eps
    if np.abs(left).max() <= max(_ROUNDING * float(precision), 1e-8) * float(np.abs(points).max()):
        raise TooAlikeError(
            f"{option('control', listing(control.names))} accounts for all of the embedding's "
            "variance, so nothing is left to explain. Control for fewer columns, or for none."
        )
    return control


def _with_all_levels(column: Column, table: pa.Table) -> Column:
    """A histogram shows only the commonest levels, but every batch has an effect to remove."""
    if not isinstance(column.bins, Levels) or not (column.encode(table) == column.bins.other).any():
        return column
    levels, counts = decoded(column.reading.read(table)).drop_null().value_counts().flatten()
    # A level of one row would have its whole vector taken out, and such rows would form a cohort.
    repeated = levels.filter(counts.to_numpy() > 1).to_pylist()
    return Column(column.reading, Levels(tuple(sorted(repeated, key=natural_order))))


def _knots(column: Column, table: pa.Table) -> Floats:
    """Every value if they are few, or else quantiles and the values next to any common one."""
    if isinstance(column.bins, Levels):
        return np.empty(0)
    values = magnitudes(column, table)
    values = values[np.isfinite(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= min(MOST_PIECES, max(len(values) // RARE_LEVEL_ROWS, 2)):
        return distinct
    pieces = int(np.clip(len(values) // ROWS_PER_PIECE, 1, MOST_PIECES))
    quantiles = np.quantile(values, np.linspace(0, 1, pieces + 1), method="nearest")
    # A common value, such as 0 or a code of 999, may have an effect unlike its neighbours'.
    common = np.flatnonzero(counts * pieces >= len(values))
    beside = distinct.take(np.concatenate([common - 1, common + 1]), mode="clip")
    return np.union1d(quantiles, beside)


def _size(column: Column, knots: Floats) -> int:
    return column.bins.size if isinstance(column.bins, Levels) else len(knots) + 1


def _features(columns: Sequence[Column], knots: Sequence[Floats], table: pa.Table) -> Any:
    from scipy.sparse import hstack

    parts = [
        sparse_indicators(column.encode(table), column.bins.size)
        if isinstance(column.bins, Levels)
        else spline(magnitudes(column, table), column_knots)
        for column, column_knots in zip(columns, knots, strict=True)
    ]
    return hstack(parts, format="csr")
