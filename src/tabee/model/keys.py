"""Find the column that says which rows belong together, if the user named none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tabee.columns.keys import may_hold_people, names_a_key, names_a_person
from tabee.columns.readings import Reading
from tabee.columns.schema import Schema, Skip
from tabee.inputs.arrow import as_floats, decoded
from tabee.options import MAX_K
from tabee.stats.arrays import Floats, Ints
from tabee.stats.bins import FEW_VALUES, Levels
from tabee.stats.keys import tie
from tabee.stats.significance import NEARLY_ALL
from tabee.stats.units import Units


@dataclass(frozen=True)
class Key:
    """A column of many values, where rows that share a value have similar vectors.

    is_label: its values name something, and are no amounts.
    is_lookup: each of them has one vector.
    is_entity: and no two share one, so these are what was embedded.
    """

    name: str
    is_label: bool
    is_lookup: bool
    is_entity: bool


def find_key(schema: Schema, table: pa.Table, points: Floats, vectors: Ints | None) -> Key | None:
    """The column that ties the rows' `points` most. Equal `vectors` are copies, if there are any.

    An amount is a key only beside a column that is constant with it, as an income is with a
    customer's other attributes.
    """
    found: dict[Key, float] = {}
    is_original = vectors is None or np.isin(np.arange(len(vectors)), Units.of(vectors).first)
    for reading in _candidates(schema, table):
        codes = key_codes(reading, table)
        sizes = np.bincount(codes + 1)[1:]
        if len(sizes) <= FEW_VALUES or 2 * sizes.max() > len(codes):
            continue
        is_lookup = vectors is not None and decides(codes, vectors)
        if not is_lookup and _is_category(reading, len(sizes), schema, table):
            continue
        if not is_lookup:  # a repeated row shares all its values anyway
            codes = np.where(is_original, codes, -1)
        if not (strength := tie(codes, points) * sizes[sizes > 1].sum()):
            continue
        is_label = holds_labels(reading, table)
        if is_label or _has_attributes(reading.name, codes, schema, table):
            is_entity = is_lookup and vectors is not None and decides(vectors, codes)
            found[Key(reading.name, is_label, is_lookup, is_label and is_entity)] = strength
    best = (key for key, strength in found.items() if strength >= NEARLY_ALL * max(found.values()))
    return max(best, key=lambda key: (key.is_entity, key.is_label), default=None)


def key_codes(reading: Reading, table: pa.Table) -> Ints:
    """Each row's place among the column's distinct values, or -1 if it has none."""
    if reading.kind == "category":
        return level_codes(reading, table)[0]
    numbers = _numbers(reading, table)
    return np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])


def level_codes(reading: Reading, table: pa.Table) -> tuple[Ints, pa.Array]:
    """Each row's position among the distinct levels, or -1 if it is missing, and those levels."""
    coded = decoded(reading.read(table)).dictionary_encode()
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary


def pairs_of_a_level(codes: Ints) -> tuple[Ints, Ints]:
    """Each row that is not its level's last, and that last row. A code of -1 is no level."""
    last = np.empty(codes.max(initial=0) + 2, np.intp)
    last[codes] = np.arange(len(codes))
    rows = np.flatnonzero((last[codes] != np.arange(len(codes))) & (codes >= 0))
    return rows, last[codes[rows]]


def _candidates(schema: Schema, table: pa.Table) -> Iterator[Reading]:
    for name in schema.identifiers:
        if schema.skipped[name] != Skip.ROW_KEY and name in table.column_names:
            yield Reading(name, "category")
    for column in schema.columns:
        reading, bins = column.reading, column.bins
        is_few = isinstance(bins, Levels) and len(bins.levels) <= FEW_VALUES
        if not (is_few or reading.members or reading.text or reading.count_of):
            yield reading


def _is_category(reading: Reading, values: int, schema: Schema, table: pa.Table) -> bool:
    """Whether its many values are kinds of rows, such as job titles, texts or a monthly index."""
    name = reading.name
    if name in schema.texts or values**2 < len(table):  # more rows of each value than values
        return True
    if values <= MAX_K:
        return _is_whole(reading, table)
    is_listed = reading.kind == "category" and name not in schema.identifiers
    return is_listed and not (names_a_key(name) or names_a_person(name) or may_hold_people(name))


def _numbers(reading: Reading, table: pa.Table) -> Floats:
    numbers = as_floats(reading.read(table))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def decides(codes: Ints, others: Ints) -> bool:
    """Whether the rows that share a code nearly always share the other one too."""
    rows, fellows = pairs_of_a_level(codes)
    return bool(len(rows) and np.mean(others[rows] == others[fellows]) >= NEARLY_ALL)


def holds_labels(reading: Reading, table: pa.Table) -> bool:
    """Whether it is a category, or whole numbers that fill their range, as an amount's do not."""
    if reading.kind != "number" or not _is_whole(reading, table):
        return reading.kind == "category"
    numbers = _numbers(reading, table)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    seen = 1 - np.count_nonzero(counts == 1) / max(int(counts.sum()), 1)  # Good-Turing coverage
    return bool(len(values) and np.ptp(values) * seen <= 2 * len(values))


def _is_whole(reading: Reading, table: pa.Table) -> bool:
    return reading.kind == "category" or not np.nansum(_numbers(reading, table) % 1)


def _has_attributes(name: str, codes: Ints, schema: Schema, table: pa.Table) -> bool:
    units, known = Units.of(codes[codes >= 0]), codes >= 0
    others = (column for column in schema.columns if column.name != name)
    return any(units.hold_constant(column.encode(table)[known]) for column in others)
