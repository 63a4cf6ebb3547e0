"""A key that decides where its rows lie, but has too many values to list: 100,000 stores, say.

The sample holds too few of its rows to give each value a bin, so it can be in no rule. The rows
that happen to share a value still tell how much of the variance it accounts for.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.columns.covariates import as_covariates
from tabee.columns.readings import Column
from tabee.columns.schema import Schema, Skip
from tabee.data.record import Data
from tabee.model.many_levels import MOSTLY_SEEN, WORTH_LISTING, Pairs
from tabee.stats.arrays import Floats, Ints, centred
from tabee.stats.keys import SURE
from tabee.surrogate.additive import least_squares
from tabee.surrogate.design import make_design
from tabee.surrogate.drivers import Driver


def with_deciding_key(
    schema: Schema,
    drivers: tuple[Driver, ...],
    deciding: Sequence[Pairs],
    table: pa.Table,
    points: Floats,
    data: Data,
) -> tuple[Schema, tuple[Driver, ...]]:
    """The drivers with the best key that cannot be listed, if it adds enough; and their schema.

    `table` and `points` are those of a uniform sample of the `data`.
    """
    if not (keys := [pairs for pairs in deciding if not pairs.is_seen]):
        return schema, drivers
    points, by_name = centred(points), {driver.column: driver for driver in drivers}
    residuals = _residuals(schema, drivers, table, points)
    left = 1 - sum(driver.share for driver in drivers)
    measured = (_as_driver(key, table, points, residuals, left, data.source) for key in keys)
    best = max(measured, key=lambda driver: driver.share)
    name = best.column
    if best.share <= WORTH_LISTING:
        return schema, drivers
    if name in by_name:  # its commonest levels or its ranges explain already
        best = replace(best, share=best.share + by_name.pop(name).share)
    elif any(column.name != name for column in schema.columns):
        columns = tuple(column for column in schema.columns if column.name != name)
        schema = replace(schema, columns=columns, skipped={**schema.skipped, name: Skip.UNLISTED})
    others = [*by_name.values()]
    place = next((i for i, driver in enumerate(others) if driver.share < best.share), len(others))
    return schema, (*others[:place], best, *others[place:])


def _residuals(
    schema: Schema, drivers: Sequence[Driver], table: pa.Table, points: Floats
) -> Floats:
    from scipy.sparse import vstack

    if not drivers:
        return points
    names = {driver.column for driver in drivers}
    design = make_design([c for c in as_covariates(schema.columns, table) if c.name in names])
    features = vstack([design.indicators, design.within]).T
    residuals: Floats = points - features @ least_squares(features, points)
    return residuals


def _as_driver(
    key: Pairs, table: pa.Table, points: Floats, residuals: Floats, left: float, source: Source
) -> Driver:
    """Only a count of all rows tells stores of ten rows each from unique keys and a placeholder."""
    column, rate = key.column, len(table) / source.rows
    counts, codes = source.total(functools.partial(_counts, column)), column.encode(table)
    counts[column.bins.size - 1] = 0  # missing is no key
    repeated, sizes = np.mean(counts[codes] > 1), counts[codes[key.rows]]
    # The sampled rows that each pair stands for, since large levels give more than their share.
    weights = sizes * rate / (sizes * rate - 1 + (1 - rate) ** sizes)
    (share, error), (alone, _) = (key.likeness(vectors, weights) for vectors in (residuals, points))
    is_sure = share > SURE * error and weights.sum() >= MOSTLY_SEEN * repeated * len(table)
    return Driver(column.name, float(share * repeated * left * is_sure), float(alone * repeated))


def _counts(column: Column, batch: Batch) -> Ints:
    return np.bincount(column.encode(batch.table), minlength=column.bins.size)
