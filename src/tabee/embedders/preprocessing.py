"""The preprocessing that all embedders share: a raw table as fields, typed as `explain` does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns.readings import Column
from tabee.columns.schema import fit_schema
from tabee.data.opening import open_data
from tabee.embedders.fields import Field
from tabee.errors import TabeeError, counted, listing, option
from tabee.inputs import spellings
from tabee.inputs.arrow import is_text, plain
from tabee.inputs.column_names import as_names, unique_names
from tabee.inputs.conversion import as_table
from tabee.inputs.files import FileOptions
from tabee.inputs.libraries import is_instance
from tabee.inputs.sequences import to_column
from tabee.inputs.table import Table
from tabee.options import Options
from tabee.probing.features import feature
from tabee.stats.arrays import Array, Ints
from tabee.stats.bins import Levels
from tabee.stats.encodings import z_scores


@dataclass(frozen=True)
class Target:
    """The rows that have a target, and its value on each: a class from 0, or a z-score."""

    rows: Ints
    values: Array
    classes: int | None


@dataclass(frozen=True)
class Training:
    """A table to learn from, with its usable columns and the reason for skipping each other one."""

    table: pa.Table
    fields: list[Field]
    skipped: dict[str, str]
    target: Column | None


def prepare(
    table: Any,
    y: Any,
    options: Options,
    most_rows: int | None = None,
    *,
    columns: Any,
    exclude: Any,
    kinds: Any,
) -> Training:
    """Read a table and fit its fields. `y` is a column's name, one value per row, or None."""
    source = read(table, kinds)
    if y is not None and not isinstance(y, str | int):
        source, y = _with_target(source, y)
    opened = open_data(source, None, {"target": y}, columns=columns, exclude=exclude, kinds=kinds)
    data = opened.source.sample(most_rows or opened.source.rows, options.seed).table
    schema = fit_schema(data, len(data), opened, options)
    fields = [Field.fit(column, data) for column in schema.columns]
    constant = {f.column.name: "the same on every row" for f in fields if f.size < 2}
    skipped = {**schema.skipped, **constant}
    if len(constant) == len(fields):
        reasons = listing([f"{name!r} is {reason}" for name, reason in skipped.items()])
        raise TabeeError(
            f"no column is left to learn from{reasons and f' ({reasons})'}. Pass columns whose "
            f"values vary; naming one in {option('columns')} keeps it from being skipped."
        )
    return Training(data, [field for field in fields if field.size > 1], skipped, schema.target)


def read(table: Any, kinds: Any) -> Table:
    return as_table(table, FileOptions(as_text=as_names(kinds)))


def conform(table: pa.Table, fields: list[Field]) -> pa.Table:
    """The columns that the fields read, in the types that they had in training."""
    needed = [name for field in fields for name in field.column.reading.sources]
    if absent := [repr(name) for name in needed if name not in table.column_names]:
        raise TabeeError(
            f"the table lacks {listing(absent)}, which the embedder was fitted on. Pass a table "
            "with the same columns."
        )
    retyped = {f.column.name: _retyped(f.column, table) for f in fields if f.column.name in needed}
    return pa.table({name: retyped.get(name, table[name]) for name in needed})


def _retyped(column: Column, table: pa.Table) -> pa.Array:
    """A column in the type that it had in training: a CSV holds as text what Parquet types."""
    values, bins = plain(table[column.name]), column.bins
    # A column with no value at all arrives in any type, as in a table of one row.
    if pc.all(pc.is_null(values, nan_is_null=True), min_count=0).as_py():
        return pa.nulls(len(values), values.type)
    if column.reading.spelling or column.reading.classes:
        return values
    if isinstance(bins, Levels) and all(isinstance(level, str) for level in bins.levels):
        return values.cast(pa.string()) if pa.types.is_integer(values.type) else values
    texts = {column.name: values} if is_text(values.type) else {}
    found = spellings.detect_all(texts, {}).get(column.name)
    return spellings.parse(values, found.spelling) if found and found.spelling else values


def tokens(table: pa.Table, fields: list[Field]) -> Ints:
    """Each cell's token, of shape (rows, fields). No two fields share a number."""
    starts = np.cumsum([0, *(field.size for field in fields[:-1])], dtype=np.int32)
    numbered: Ints = np.column_stack([field.tokens(table) for field in fields]) + starts
    return numbered


def read_target(column: Column, table: pa.Table) -> Target:
    """The target as a network learns it, on the rows where it is not missing."""
    target = feature(column, table)
    rows = np.flatnonzero(~target.missing)
    values = (target.codes if target.numbers is None else target.numbers)[rows]
    distinct, classes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        raise TabeeError(
            f"the target has {counted(len(distinct), 'value')} to tell apart, so there is nothing "
            "to predict. Pass a target with classes that repeat, or with numbers that vary."
        )
    if target.holds_classes:
        return Target(rows, classes, len(distinct))
    return Target(rows, z_scores(values.astype(float)).astype(np.float32), None)


def _with_target(source: Table, y: Any) -> tuple[Table, str]:
    """The table with `y` as a column, matched by position as in scikit-learn."""
    if is_instance(y, "torch", "Tensor"):
        y = y.detach().cpu().numpy()
    if len(getattr(y, "shape", ())) > 1:
        raise TabeeError(f"y has shape {y.shape}. Pass one value per row, in one dimension.")
    values, data = to_column(y), source.data
    if len(values) != len(data):
        raise TabeeError(
            f"the table has {counted(len(data), 'row')} but y has {counted(len(values), 'value')}. "
            "Pass one value per row, or the name of a column."
        )
    name = unique_names([*data.column_names, "y"])[-1]
    return replace(source, data=data.append_column(name, values)), name
