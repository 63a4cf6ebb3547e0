"""From each library's table in memory to a `Table`. `conversion` chooses among these."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError
from tabee.inputs.arrow import REFUSALS
from tabee.inputs.column_names import unique_names
from tabee.inputs.libraries import is_instance, is_spark_vector
from tabee.inputs.metadata import class_names, interpreted, saved_index
from tabee.inputs.sequences import is_missing, to_column
from tabee.inputs.sizes import PROBE_ROWS
from tabee.inputs.table import Table, assemble, own_labels
from tabee.stats.arrays import Array

_MOST_TAGS = 16  # lists that all have one length above this are vectors, even of whole numbers


def from_columns(columns: Mapping[Any, Any]) -> Table:
    return Table(assemble(columns, map(to_column, columns.values())))


def from_numpy(array: Array) -> Table:
    """A matrix, whose columns are numbered, a flat array, or a structured one."""
    if array.ndim not in (1, 2):
        raise TabeeError(f"the table has shape {array.shape}. Pass a 2-D array.")
    if array.dtype.names and array.ndim == 1:
        return from_columns({name: array[name] for name in array.dtype.names})
    return from_columns(dict(enumerate(np.atleast_2d(np.asarray(array).T))))


def from_polars(frame: Any) -> Table:
    frame = frame.collect() if hasattr(frame, "collect") else frame
    return Table(assemble(frame.columns, map(to_column, frame.get_columns())))


def from_arrow(source: Any) -> Table:
    """An Arrow table or stream. Columns that hold a saved pandas index become its row labels."""
    try:
        data = source if isinstance(source, pa.Table) else pa.table(source)
    except REFUSALS as error:
        raise TabeeError(f"the table is not made of named columns: {error}.") from error
    data = interpreted(data)
    keys, index, labelled = saved_index(data)
    data = data.drop_columns(keys)
    columns = assemble(data.column_names, data.columns)
    return Table(columns, own_labels(index), labelled, classes=class_names(data.schema))


def from_pandas(frame: Any) -> Table:
    columns, objects = [], {}
    for name, (_, series) in zip(unique_names(frame.columns), frame.items(), strict=True):
        if series.dtype == object and any(map(_is_sequence, series.to_numpy()[:PROBE_ROWS])):
            objects[name] = series.to_numpy()
            columns.append(_as_lists(objects[name]))
        else:
            columns.append(to_column(series))
    return Table(assemble(frame.columns, columns), pandas_labels(frame.index), True, objects)


def pandas_labels(index: Any) -> pa.Table | None:
    """A pandas index as row labels, or None if it only counts the rows."""
    import pandas as pd

    if isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None):
        return None
    levels = [to_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return own_labels(assemble(index.names, levels))


def _is_sequence(cell: object) -> bool:
    kinds = (list, tuple, set, frozenset, np.ndarray)
    return isinstance(cell, kinds) or is_instance(cell, "torch", "Tensor") or is_spark_vector(cell)


def _as_lists(cells: Array) -> pa.Array:
    """Lists of tags as an Arrow column. Vectors are large, so they are left as nulls."""
    vectors = pa.nulls(len(cells), pa.list_(pa.null()))
    if any(map(is_spark_vector, cells[:PROBE_ROWS])):
        return vectors
    with suppress(*REFUSALS):
        head = _list_array(cells[:PROBE_ROWS])
        tags = head.type.value_type
        widths = pc.list_value_length(head).drop_null().unique().to_pylist()
        is_long = len(widths) == 1 and widths[0] > _MOST_TAGS
        if not (pa.types.is_floating(tags) or pa.types.is_nested(tags) or is_long):
            return _list_array(cells)
    return vectors


def _list_array(cells: Array) -> pa.Array:
    """Cells as an Arrow list column. A lone tag becomes a list of one."""
    lists = [
        None if is_missing(cell) else list(cell) if _is_sequence(cell) else [cell] for cell in cells
    ]
    return pa.array(lists, from_pandas=True)
