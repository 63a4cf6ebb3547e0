"""Columns of thousands of levels, such as stores, that decide where their rows lie.

Such a column is usually skipped, cut down to its commonest levels, or read as numbers. It gets a
bin for every level only when the rows of a level are much more alike than other columns explain.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column, Reading, natural_order
from tabee.columns.schema import Schema, Skip
from tabee.model.keys import level_codes, pairs_of_a_level
from tabee.stats.arrays import Floats, Ints, centred, squared_norms
from tabee.stats.bins import FEW_VALUES, Levels
from tabee.stats.keys import SURE
from tabee.stats.sampling import ROUGH_ROWS, subsample

FEWEST_PAIRS, FEWEST_PAIRS_TO_LIST = 30, 100
# The share of the variance that the levels must add. It pays for rules that are long lists.
WORTH_LISTING = 0.25
# With more of the rows on levels that the sample saw once, a list would miss many.
MOSTLY_SEEN = 0.5
FEW_POOLED = 0.02  # of the variance; levels that hold less may stay pooled


@dataclass(frozen=True, eq=False)
class Pairs:
    """Some sampled `rows`, each paired with a row in `fellows` that has the same level.

    is_seen: whether the sample holds the levels of most rows twice, so that they can be listed.
    """

    reading: Reading
    levels: pa.Array
    rows: Ints
    fellows: Ints
    is_seen: bool

    @property
    def column(self) -> Column:
        """The column with a bin for every level."""
        return Column(
            self.reading, Levels(tuple(sorted(self.levels.to_pylist(), key=natural_order)))
        )

    def likeness(self, points: Floats, weights: Floats | float = 1.0) -> tuple[float, float]:
        """The share of the centred points' variance that a pair has in common, and its error."""
        ones, others = points[self.rows], points[self.fellows]
        products = weights * np.einsum("ij,ij->i", ones, others)
        lengths = weights * (squared_norms(ones) + squared_norms(others)) / 2
        total = float(lengths.sum()) or 1.0
        share = float(products.sum()) / total
        return share, float(np.linalg.norm(products - share * lengths)) / total


def with_deciding_levels(
    schema: Schema,
    table: pa.Table,
    points: Floats,
    units: Ints | None,
    accounted: Callable[[], float],
) -> Schema:
    """The schema, with all the levels of each column that adds to what is `accounted` for."""
    return with_all_levels(schema, deciding_pairs(schema, table, points, units, accounted, ()))


def with_all_levels(schema: Schema, deciding: Sequence[Pairs]) -> Schema:
    promoted = {pairs.reading.name: pairs.column for pairs in deciding if pairs.is_seen}
    if not promoted:
        return schema
    columns = {column.name: column for column in schema.columns} | promoted
    skipped = {name: why for name, why in schema.skipped.items() if name not in promoted}
    return replace(schema, columns=tuple(columns.values()), skipped=skipped)


def deciding_pairs(
    schema: Schema,
    table: pa.Table,
    points: Floats,
    units: Ints | None,
    accounted: Callable[[], float],
    kept: Collection[str],
    *,
    pooled_only: bool = False,
) -> list[Pairs]:
    """The pairs of each column whose levels add to what is `accounted` for.

    `points` are the centred vectors of the table's rows, and rows with equal `units` share one.
    `pooled_only` tries just the columns whose commonest levels have bins already, or were `kept`.
    """
    deciding = []
    # A pooled column's rules are long lists as it is, so a small gain is worth having.
    candidates = [(reading, FEW_POOLED) for reading in _pooled(schema, table, points, kept)]
    if not pooled_only:
        candidates += [(reading, WORTH_LISTING) for reading in _without_levels(schema, table)]
    for reading, least_gain in candidates:
        codes, levels = level_codes(reading, table)
        rows, fellows = pairs_of_a_level(codes)
        is_seen = len(rows) >= MOSTLY_SEEN * len(codes)
        if units is not None:  # copies of a vector are alike whatever their level
            rows, fellows = (side[units[rows] != units[fellows]] for side in (rows, fellows))
        if len(rows) < (FEWEST_PAIRS_TO_LIST if is_seen else FEWEST_PAIRS):
            continue
        pairs, some = (
            Pairs(reading, levels, rows, fellows, is_seen),
            subsample(len(rows), ROUGH_ROWS),
        )
        share, error = replace(pairs, rows=rows[some], fellows=fellows[some]).likeness(points)
        least = max(least_gain if is_seen else WORTH_LISTING, SURE * error)
        if share > WORTH_LISTING and share - accounted() > least:
            deciding.append(pairs)
    return deciding


def _pooled(
    schema: Schema, table: pa.Table, points: Floats, kept: Collection[str]
) -> Iterator[Reading]:
    """Columns whose rows of pooled levels still differ enough from each other."""
    for column in schema.columns:
        bins = column.bins
        if not isinstance(bins, Levels) or bins.ordered or column.reading.members:
            continue
        may_pool = len(bins.levels) >= FEW_VALUES or column.name in kept
        if may_pool and (other := column.encode(table) == bins.other).any():
            left = squared_norms(centred(points[other])).sum()
            if left > FEW_POOLED * squared_norms(points).sum():
                yield column.reading


def _without_levels(schema: Schema, table: pa.Table) -> Iterator[Reading]:
    """Skipped identifiers, and whole numbers that may be codes."""
    for name in schema.identifiers:
        if schema.skipped[name] != Skip.ROW_KEY and name in table.column_names:
            yield Reading(name, "category")
    yield from _possible_codes(schema)


def _possible_codes(schema: Schema) -> Iterator[Reading]:
    """The columns of many whole numbers, read as categories."""
    for column in schema.columns:
        reading, bins = column.reading, column.bins
        if isinstance(bins, Levels) or reading.is_length or reading.count_of:
            continue
        # Codes come as floats too, from text or beside missing values.
        is_whole = reading.kind == "number" and not (bins.extremes % 1).any()
        if is_whole and len(np.unique(bins.cuts)) * 2 > len(bins.cuts):
            yield replace(reading, kind="category")
