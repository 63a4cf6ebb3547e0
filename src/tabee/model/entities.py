"""Embeddings with one vector for each key, such as a product, on all of that key's rows."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.columns.readings import Reading
from tabee.columns.schema import Schema
from tabee.inputs.arrow import as_floats, decoded
from tabee.model.many_levels import level_codes, pairs_of_a_level, possible_codes
from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.bins import FEW_VALUES, Level, Levels

FEWEST_PAIRS = 20
ONE_TO_ONE = 0.9  # two spellings of a name can share a vector, and a few rows may be stale
MEMBERS = 3


def find_entity(schema: Schema, table: pa.Table, units: Ints) -> str | None:
    """The column of many values that has one for each vector. Equal `units` share a vector."""
    listed = (
        c.name for c in schema.columns if isinstance(c.bins, Levels) and not c.reading.members
    )
    return next(_one_to_one((*schema.identifiers, *listed), table, units), None)


def find_numbered_entity(
    schema: Schema, table: pa.Table, units: Ints, drivers: Collection[str]
) -> str | None:
    """`find_entity` among whole numbers that are no `drivers`, and that fill their range.

    An amount, such as an income, is one to one with the vectors only if its values are sparse.
    """
    codes = {own.name: own for own in possible_codes(schema) if own.name not in drivers}
    for name in _one_to_one(codes, table, units):
        numbers = as_floats(codes[name].read(table))
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        seen = 1 - np.count_nonzero(counts == 1) / counts.sum()  # Good and Turing's coverage
        if np.ptp(values) * seen <= 2 * len(values):
            return name
    return None


def _one_to_one(names: Iterable[str], table: pa.Table, units: Ints) -> Iterator[str]:
    copies, originals = pairs_of_a_level(units, len(units))
    if len(copies) < FEWEST_PAIRS:
        return
    for name in (name for name in names if name in table.column_names):
        codes, keys = level_codes(Reading(name, "category"), table)
        if len(keys) > FEW_VALUES and np.mean(codes[copies] == codes[originals]) >= ONE_TO_ONE:
            rows, fellows = pairs_of_a_level(codes, len(keys))
            if len(rows) and np.mean(units[rows] == units[fellows]) >= ONE_TO_ONE:
                yield name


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

    def __add__(self, other: "_Distinct") -> "_Distinct":
        return _distinct([self.table, other.table])


def _pairs(entity: str, cohort_of: Callable[[Batch], Ints], batch: Batch) -> _Distinct:
    keys = decoded(Reading(entity, "category").read(batch.table))
    return _distinct([pa.table({"key": keys, "cohort": cohort_of(batch)})])


def _distinct(tables: Sequence[pa.Table]) -> _Distinct:
    whole = pa.concat_tables(tables, promote_options="permissive")
    return _Distinct(whole.group_by(whole.column_names, use_threads=False).aggregate([]))
