"""Decide once which rows are independent observations. docs/units.md describes the method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa

from tabee.columns.covariates import as_covariates
from tabee.columns.readings import Column
from tabee.columns.schema import Schema
from tabee.data.keys import joint_codes
from tabee.data.record import Data
from tabee.model.dependence import Dependence, without_placeholders
from tabee.model.keys import decides, find_key, holds_labels
from tabee.model.sample import Sample
from tabee.options import MAX_K
from tabee.stats.arrays import Floats, centred
from tabee.stats.bins import FEW_VALUES
from tabee.stats.copies import copies
from tabee.stats.reduction import KMEANS_DIMENSIONS, principal_axes
from tabee.stats.sampling import FAIR_ROWS, FINE_ROWS, subsample
from tabee.stats.serial import ALPHA, block_length, is_serial, slow_columns
from tabee.stats.significance import SMALL_SAMPLE
from tabee.stats.steps import ColumnSteps, shortened
from tabee.stats.units import CONSTANT, Units

QUANTISED = 0.25  # the intraclass correlation of a column that a few vectors encode coarsely
FILLED = 0.8  # individuals fill this share of their attributes' combinations only by sharing some


def find_dependence(data: Data, schema: Schema, sample: Sample) -> Dependence:
    """From a uniform sample. Steps between two rows of one unit show the `related` columns."""
    dependence = _source_of_units(data, schema, sample)
    if not dependence.key or dependence.lookup:
        return dependence
    units = sample.with_units(dependence).units
    rows = np.argsort(units.labels, kind="stable")
    before, after = rows[:-1:2], rows[1::2]
    pairs = np.flatnonzero(units.labels[before] == units.labels[after])
    pairs = pairs[subsample(len(pairs), FAIR_ROWS)]
    if not (units.matter and len(pairs) and schema.with_target):
        return dependence
    covariates = as_covariates(schema.with_target, sample.table)
    steps = sample.points[after[pairs]] - sample.points[before[pairs]]
    steps = shortened(steps @ principal_axes(steps, KMEANS_DIMENSIONS, np.random.default_rng(0)))
    changes = ColumnSteps(covariates, before[pairs], after[pairs])
    agree = changes.p_values(changes.statistics(steps), steps) < ALPHA / len(covariates)
    return replace(dependence, related=tuple(c.name for c in compress(covariates, agree)))


def _source_of_units(data: Data, schema: Schema, sample: Sample) -> Dependence:
    """The user's key, else an inferred one, else the copies of a vector."""
    # A bare table's columns make its vectors, so copies and order cause no spurious link.
    embedded, table, size = bool(sample.space) and not data.bare, sample.table, len(sample.points)
    vectors = copies(sample.points) if embedded else np.arange(size)
    repeats = Units.of(without_placeholders(vectors), size / sample.rows)
    entity = data.keys[0] if len(data.on) == len(data.keys) == 1 and not data.bare else None
    if key := _declared_key(data, table):
        lookup = embedded and decides(joint_codes(table, key), vectors)
        entity = key[0] if lookup and not key[1:] else entity
        return Dependence(key, True, repeats.matter, lookup, entity)
    if data.bare or (repeats.matter and _are_categories(repeats, schema, table)):
        return Dependence(entity=entity)
    rows = subsample(size, size if repeats.matter else FINE_ROWS)
    some = table if len(rows) == size else sample.batch.select(rows).table
    found = find_key(schema, some, sample.points[rows], vectors if repeats.matter else None)
    if found is None or (found.is_lookup and not found.is_label):
        return Dependence(copies=repeats.matter, entity=entity)
    entity = found.name if found.is_entity else entity
    return Dependence((found.name,), False, repeats.matter, found.is_lookup, entity)


def with_row_order(
    dependence: Dependence, data: Data, columns: Sequence[Column], sample: Sample, points: Floats
) -> Dependence:
    """With the columns that change slowly along a uniform sample, whose centred `points` do too.

    Vectors that come with keys have no order, and the user's units need no more.
    """
    rows = sample.units.first if sample.units.matter else slice(None)
    series = centred(points[rows]) if sample.units.matter else points
    if dependence.declared or data.on or data.bare or not is_serial(series):
        return dependence
    slow = slow_columns(series, [c.select(rows) for c in as_covariates(columns, sample.table)])
    block = block_length(series) * (np.ptp(sample.batch.row_numbers) + 1) / len(series)
    return replace(dependence, slow=slow, block=math.ceil(block)) if slow else dependence


def _declared_key(data: Data, table: pa.Table) -> tuple[str, ...]:
    if "unit" in data.roles:
        return (data.roles["unit"],)
    repeats = data.on and joint_codes(table, data.keys).max() + 1 < len(table)
    return data.keys if repeats else ()


def _are_categories(vectors: Units, schema: Schema, table: pa.Table) -> bool:
    """Whether a few vectors stand for kinds of rows, as a one-hot does, and not for individuals.

    Individuals have attributes: columns that are constant on a vector's rows. Kinds have only
    their name, or quantise some columns, or are nearly all the combinations of a few attributes.
    """
    if len(vectors) > MAX_K or vectors.sizes.mean() < min(SMALL_SAMPLE, len(vectors)):
        return False
    codes = {column.reading: column.encode(table) for column in schema.columns}
    alike = {reading: vectors.correlation(row_codes) for reading, row_codes in codes.items()}
    attributes = {r: Units.of(codes[r][vectors.first]) for r in codes if alike[r] >= CONSTANT}
    if all(len(attr) == len(vectors) for attr in attributes.values()):
        return len(vectors) <= FEW_VALUES or max(alike.values(), default=0) >= QUANTISED
    labels = (attr for reading, attr in attributes.items() if holds_labels(reading, table))
    cells, combinations = Units.of(np.zeros(len(vectors), np.intp)), 1
    for attr in sorted((attr for attr in labels if len(attr) <= FEW_VALUES), key=len, reverse=True):
        finer = Units.of(cells.labels * len(attr) + attr.labels)
        if len(finer) > len(cells) and FILLED * combinations * len(attr) <= len(vectors):
            cells, combinations = finer, combinations * len(attr)
    return len(cells) == len(vectors)
