"""Name the mistake when the vectors are in the table's order but reversed, or off by one row."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from tabee.backends.memory import MemorySource
from tabee.backends.sampling import rows_at
from tabee.backends.source import Source
from tabee.columns.covariates import as_covariates
from tabee.columns.readings import Column
from tabee.stats.arrays import Array, Floats
from tabee.stats.sampling import FAIR_ROWS, ROUGH_ROWS, subsample
from tabee.stats.serial import is_serial
from tabee.stats.steps import ColumnSteps, shortened

FEWEST_ROWS = 5
DIMENSIONS = 16  # of a random projection, which bounds the cost of wide vectors
MOST_COLUMNS = 256  # and this bounds that of wide tables
LITTLE_ACCOUNTED = 0.05  # vectors out of step account for more only if neighbours are alike
ALPHA = 1e-4  # a false alarm blames the user's data, so it must be rare
MUCH_MORE = 2.0  # off by one, the rows still share a quarter of the evidence


class Misalignment(StrEnum):
    """How the vectors lie against the table's rows."""

    REVERSED = "reversed"  # row i has its vector at position rows - 1 - i
    LATE = "late"  # row i has its vector at position i + 1
    EARLY = "early"  # row i has its vector at position i - 1


def may_be_misaligned(points: Floats, accounted: float) -> bool:
    """Whether it is worth reading more rows. `points` are the sample's, centred and in order."""
    return accounted < LITTLE_ACCOUNTED or is_serial(points)


def find_misalignment(source: Source, columns: Sequence[Column]) -> Misalignment | None:
    """The mistake whose repair makes the columns explain much more, if there is one.

    It compares the steps between neighbouring rows, which works even under autocorrelation.
    The source must hold all the table's rows, matched by position. A streamed one is read once.
    """
    if source.rows < FEWEST_ROWS or not source.dimensions or not columns:
        return None
    columns = [columns[j] for j in subsample(len(columns), MOST_COLUMNS)]
    if isinstance(source, MemorySource):  # a quick look settles most sound tables
        _, evidence = _compare_orders(source, columns, ROUGH_ROWS)
        if evidence.pop(None) > MUCH_MORE * max(evidence.values()):
            return None
    best, evidence = _compare_orders(source, columns, FAIR_ROWS)
    return best if evidence[best] > MUCH_MORE * evidence[None] else None


def _compare_orders(
    source: Source, columns: Sequence[Column], pairs: int
) -> tuple[Misalignment | None, dict[Misalignment | None, float]]:
    """The best of the significant orders, and the evidence for each. None is the given order."""
    last = source.rows - 1
    first = 1 + 2 * subsample((last - 1) // 2, pairs)  # independent pairs share no row
    given = np.stack([first, first + 1])
    places = {
        None: given,
        Misalignment.REVERSED: last - given,
        Misalignment.LATE: given + 1,
        Misalignment.EARLY: given - 1,
    }
    positions, at = np.unique(np.stack(list(places.values())), return_inverse=True)
    in_memory = isinstance(source, MemorySource)
    batch = source.gather().select(positions) if in_memory else rows_at(source, positions)
    assert batch.vectors is not None
    points = _narrowed(batch.vectors.read(slice(0, len(batch))))
    changes = ColumnSteps(as_covariates(columns, batch.table), *at[0])
    evidence, significant = {}, []
    for order, (before, after) in zip(places, at, strict=True):
        steps = shortened(points[after] - points[before])
        statistics = changes.statistics(steps)
        evidence[order] = float((statistics - changes.freedom).max(axis=0).clip(0).sum())
        if changes.p_values(statistics, steps).min() < ALPHA / len(columns):
            significant.append(order)
    return max(significant, key=evidence.__getitem__, default=None), evidence


def _narrowed(vectors: Array) -> Floats:
    """A random projection keeps every share of variance, roughly. Broken values count as zero."""
    if vectors.shape[1] > DIMENSIONS:
        mixers = np.random.default_rng(0).standard_normal(
            (vectors.shape[1], DIMENSIONS), np.float32
        )
        with np.errstate(over="ignore", invalid="ignore"):
            vectors = vectors @ mixers
    points: Floats = np.nan_to_num(vectors.astype(float), posinf=0, neginf=0)
    points /= np.abs(points).max() or 1
    return points
