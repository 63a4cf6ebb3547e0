"""Count and name each cohort's entities, where there is one vector for each key."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.columns.readings import Reading
from tabee.columns.schema import Schema, Skip, fit_bins
from tabee.inputs.arrow import decoded
from tabee.model.keys import level_codes
from tabee.model.sample import Sample
from tabee.options import Options
from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.bins import FEW_VALUES, Level, Levels

MEMBERS = 3


def typical_members(table: pa.Table, entity: str, points: Floats) -> tuple[Level, ...]:
    """The keys of some rows that lie nearest to the mean of their `points`."""
    codes, keys = level_codes(Reading(entity, "category"), table)
    nearest = codes[np.argsort(squared_norms(points - points.mean(axis=0)), kind="stable")]
    distinct = [*dict.fromkeys(nearest[nearest >= 0].tolist())]
    return tuple(keys.take(pa.array(distinct[:MEMBERS], pa.int64())).to_pylist())


def count_entities(
    source: Source, entity: str, cohort_of: Callable[[Batch], Ints], k: int
) -> tuple[int, ...]:
    """The number of distinct keys in each cohort."""
    pairs = source.total(functools.partial(_pairs, entity, cohort_of)).table
    cohorts = pairs.filter(pc.is_valid(pairs["key"]))["cohort"].to_numpy()
    return tuple(np.bincount(cohorts[cohorts >= 0], minlength=k).tolist())


@dataclass(frozen=True)
class _Distinct:
    """Distinct rows, which add up to their union."""

    table: pa.Table

    def __add__(self, other: _Distinct) -> _Distinct:
        return _distinct([self.table, other.table])


def _pairs(entity: str, cohort_of: Callable[[Batch], Ints], batch: Batch) -> _Distinct:
    keys = decoded(Reading(entity, "category").read(batch.table))
    return _distinct([pa.table({"key": keys, "cohort": cohort_of(batch)})])


def _distinct(tables: Sequence[pa.Table]) -> _Distinct:
    whole = pa.concat_tables(tables, promote_options="permissive")
    return _Distinct(whole.group_by(whole.column_names, use_threads=False).aggregate([]))


def with_levels_of_entities(
    schema: Schema, sample: Sample, key: Collection[str], options: Options
) -> Schema:
    """The schema, with an attribute's levels binned by their count of entities, not of rows.

    Otherwise the listed postcodes would be those of the busiest customers, and tell only that.
    """
    table, units = sample.table, sample.units
    entities, columns, skipped = table.take(units.first), [], dict(schema.skipped)
    for column in schema.columns:
        is_long = isinstance(column.bins, Levels) and len(column.bins.levels) > FEW_VALUES
        if not is_long or column.name in key or not units.hold_constant(column.encode(table)):
            columns.append(column)
            continue
        rebinned = fit_bins(column.reading, entities, len(units), len(units), options, kept=True)
        if isinstance(rebinned.bins, Levels) and rebinned.bins.levels:
            columns.append(rebinned)
        else:
            skipped[column.name] = Skip.FEW_ENTITIES
    return replace(schema, columns=tuple(columns), skipped=skipped) if columns else schema
