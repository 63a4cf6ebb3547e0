"""Principal components of a table's own columns: the embedding of a table that has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch
from tabee.columns.covariates import magnitudes
from tabee.columns.readings import Column
from tabee.errors import TabeeError, TooAlikeError, listing
from tabee.inputs.vectors import Rows, Vectors
from tabee.stats.arrays import Floats, blocks, spans
from tabee.stats.bins import Levels
from tabee.stats.encodings import indicators, standardised
from tabee.stats.reduction import principal_axes
from tabee.stats.sampling import FINE_ROWS

DIMENSIONS = 16  # ten cohorts span nine, and the later components add mostly noise
# Without arcsinh and clip, a rare large value outweighs its row and makes a cohort. Of the
# pairs tried on eight real tables, this one left no tiny cohort and gave the most stable ones.
KNEE = 2  # in median absolute deviations
LIMIT = 2  # in standard deviations
# A component with less variance than this is left out. It is a flag or a level on under 5% of the
# rows, or noise, and along it those few rows would lie clearly apart from all the others.
FAINT = 0.1
TAIL = 0.01  # the share of each tail that is winsorised for a number's mean and spread
LEVEL_DISTANCE = 2**0.5  # between two one-hot levels, and on average two standardised values
CORRELATED = 0.2  # a weaker correlation accounts for under 4% of a column's variance
EXACT_FEATURES = 1024  # the covariance of more takes longer than all the rest of an explanation
_BLOCK_ROWS = 4096  # all the one-hot rows may not fit in memory
_ROUNDING = 1e-6  # a variance below this share of the largest is float32's own noise


class Scale(NamedTuple):
    """A number becomes arcsinh((value - median) / knee), and is then standardised and clipped.

    That is nearly a straight line up to the knee, and a logarithm beyond it.
    """

    median: float
    knee: float
    mean: float
    spread: float


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted PCA. A number's features are its scaled value and a flag for "missing"; a category
    has one for each bin. A level that the sample did not hold counts as the column's average.

    scales: for each column, how it is scaled; None for a column of levels.
    axes: (features, dimensions), the columns' features in turn.
    centre: the mean of the projected features, which is taken off.
    uncorrelated: whether no two columns were seen to be correlated.
    """

    columns: tuple[Column, ...]
    scales: tuple[Scale | None, ...]
    axes: Floats
    centre: Floats
    uncorrelated: bool

    @cached_property
    def sources(self) -> list[str]:
        return [name for column in self.columns for name in column.reading.sources]

    def apply(self, batch: Batch) -> Batch:
        """The batch with vectors that are worked out from its rows as they are read."""
        if absent := set(self.sources).difference(batch.table.column_names):
            raise TabeeError(
                "the cohorts were found in a PCA of the table, so each row needs its "
                f"{listing([*map(repr, sorted(absent))])}. Pass rows that have those columns."
            )
        read = partial(self._read, Batch(batch.table, None, range(len(batch))))
        return replace(batch, vectors=Vectors(len(batch), len(self.centre), read))

    def project(self, table: pa.Table) -> Floats:
        vectors: Floats = np.tile(-self.centre, (len(table), 1))
        numbers, axes = [], []
        for column, scale, span in zip(self.columns, self.scales, self._spans, strict=True):
            if scale is None:
                vectors += self.axes[span].take(column.encode(table), axis=0)
            else:
                numbers += _scaled(column, scale, table)
                axes.append(self.axes[span])
        if numbers:
            vectors += np.array(numbers).T @ np.vstack(axes)
        return vectors

    @cached_property
    def _spans(self) -> list[slice]:
        return spans([*map(_width, self.columns)])

    def _read(self, batch: Batch, rows: Rows) -> Floats:
        if isinstance(rows, slice):
            return self.project(batch.table[rows])
        ascending, back = np.unique(rows, return_inverse=True)
        return self.project(batch.select(ascending).table)[back]


def fit_projection(
    columns: Sequence[Column], table: pa.Table, dimensions: int = DIMENSIONS, faint: float = FAINT
) -> Projection:
    """The leading components of a sample, without those that are `faint` or beyond its rank."""
    columns = tuple(column for column in columns if np.ptp(column.encode(table)))
    if not columns:
        raise TooAlikeError(
            "no column varies that a PCA could be made of, so the table has no cohorts. Pass "
            "columns whose values vary, or an embedding."
        )
    scales = tuple(
        None if isinstance(c.bins, Levels) else _scale(magnitudes(c, table)) for c in columns
    )
    feature_spans, features = spans([*map(_width, columns)]), partial(_features, columns, scales)
    if feature_spans[-1].stop <= max(EXACT_FEATURES, dimensions):
        mean, covariance = _moments(features, table, feature_spans[-1].stop)
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance))
        uncorrelated = _uncorrelated(covariance, feature_spans, len(table))
    else:
        some = features(table.take(np.arange(0, len(table), -(-len(table) // FINE_ROWS)))).T
        mean, axes = some.mean(axis=0), principal_axes(some, dimensions, np.random.default_rng(0))
        variances, uncorrelated = (some @ axes).var(axis=0), False
    least = max(faint * min(variances[0], 1), _ROUNDING * variances[0])
    axes = axes[:, variances > least][:, :dimensions]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    for span, scale in zip(feature_spans, scales, strict=True):
        if scale is None:
            axes[span][mean[span] == 0] = mean[span] @ axes[span]
    centre = (mean @ axes).astype(np.float32)
    return Projection(columns, scales, axes.astype(np.float32), centre, uncorrelated)


def _width(column: Column) -> int:
    return column.bins.size if isinstance(column.bins, Levels) else 2


def _scale(values: Floats) -> Scale:
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    median = float(np.quantile(known, 0.5, method="lower"))
    away = np.abs(known[known != median] - median)
    knee = KNEE * float(np.median(away)) if len(away) else 1.0
    bent = _bent(known, median, knee).astype(float)
    low, high = bent.min(), bent.max()
    # A flag weighs the same as 0 and 1 as it does as "no" and "yes".
    if np.isin(bent, [low, high]).all():
        return Scale(median, knee, float(bent.mean()), float(high - low) / LEVEL_DISTANCE or 1)
    ends = np.quantile(bent, [TAIL, 1 - TAIL], method="nearest")
    bulk = bent.clip(*ends) if ends[0] < ends[1] else bent
    return Scale(median, knee, float(bulk.mean()), float(bulk.std()))


def _bent(values: Floats, median: float, knee: float) -> Floats:
    with np.errstate(over="ignore"):
        bent: Floats = np.arcsinh(((values - median) / knee).astype(np.float32).clip(-1e30, 1e30))
    return bent


def _scaled(column: Column, scale: Scale, table: pa.Table) -> list[Floats]:
    """A number's two features. A missing one counts as the mean."""
    bent = _bent(magnitudes(column, table), scale.median, scale.knee)
    return [standardised(bent, scale.mean, scale.spread, LIMIT), np.isnan(bent).astype(np.float32)]


def _features(columns: Sequence[Column], scales: Sequence[Scale | None], table: pa.Table) -> Floats:
    """Of shape (features, rows)."""
    parts = (
        _scaled(c, scale, table) if scale else indicators(c.encode(table), _width(c)).T
        for c, scale in zip(columns, scales, strict=True)
    )
    return np.concatenate([*parts], dtype=np.float32)


def _moments(
    features: Callable[[pa.Table], Floats], table: pa.Table, width: int
) -> tuple[Floats, Floats]:
    """The features' mean and covariance."""
    sums, products = np.zeros(width), np.zeros((width, width))
    for rows in blocks(len(table), _BLOCK_ROWS):
        part = features(table[rows])
        sums += part.sum(axis=1, dtype=float)
        products += part @ part.T
    mean = sums / len(table)
    return mean, products / len(table) - np.outer(mean, mean)


def _uncorrelated(covariance: Floats, columns: Sequence[slice], rows: int) -> bool:
    """By the RV coefficient of each pair of columns, which for two numbers is their r²."""
    starts = [span.start for span in columns]
    shared = np.add.reduceat(np.add.reduceat(covariance**2, starts), starts, axis=1)
    variances, norms = np.add.reduceat(covariance.diagonal(), starts), np.sqrt(shared.diagonal())
    beyond_chance = np.triu(shared - np.outer(variances, variances) / rows, 1)
    # A tail bound on χ², by which the luckiest pair passes in about 1% of unrelated tables.
    luck = 2 * np.log(20 * len(starts) ** 2) / rows
    return bool((beyond_chance <= max(CORRELATED**2, luck) * np.outer(norms, norms)).all())
