"""Any sequence of values, from a list to a pandas or Polars series, as an Arrow column."""

from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError
from tabee.inputs.arrow import REFUSALS, valid_text
from tabee.inputs.libraries import is_instance
from tabee.inputs.metadata import interval_texts
from tabee.inputs.table import assemble

MOST_FIELDS = 1000  # a record with more is a lookup, as of word counts, and stays one column


def to_column(values: Any) -> pa.Array | pa.ChunkedArray:
    """Any sequence as an Arrow column. Values of mixed types become text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if is_instance(values, "polars", "Series"):
        return _from_polars_series(values)
    if is_instance(values, "pandas", "Series", "Index"):
        values = values.array
    if is_instance(values, "pandas.api.extensions", "ExtensionArray"):
        values = _from_extension(values)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        native = float if values.dtype.itemsize > 8 else values.dtype.newbyteorder("=")
        return pa.array(values.astype(native, copy=False))
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise TabeeError(f"{values!r} is not a column of values. Pass one value per row.")
    if are_records(values):
        return _from_dicts(values)
    with suppress(*REFUSALS):
        column = pa.array(values, from_pandas=True)
        if not (pa.types.is_temporal(column.type) and _has_mixed_types(values)):
            return column
    from pandas import isna

    texts = [None if isna(value) is True else valid_text(str(value)) for value in values]
    return pa.array(texts, pa.large_string())


def are_records(values: Any) -> bool:
    if getattr(values, "dtype", np.dtype(object)) != np.dtype(object):
        return False
    cells = (cell for cell in values if not is_missing(cell))
    return isinstance(next(cells, None), Mapping) and all(isinstance(c, Mapping) for c in cells)


def is_missing(cell: object) -> bool:
    from pandas import isna

    return cell is None or (not isinstance(cell, Sized) and isna(cell) is True)


def by_field(cells: Iterable[Any]) -> dict[Any, list[Any]]:
    """From records, some of which may be missing, to a list for each key."""
    records = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _from_dicts(values: Any) -> pa.Array:
    """Dicts as a struct column, field by field, so only a field of mixed types becomes text."""
    keys = {key for cell in values if isinstance(cell, Mapping) for key in cell}
    if not 0 < len(keys) <= MOST_FIELDS:
        return pa.nulls(len(values), pa.struct([]))
    fields = by_field(values)
    return assemble(fields, map(to_column, fields.values())).to_struct_array().combine_chunks()


def _has_mixed_types(values: Any) -> bool:
    """Whether cells differ in type. Arrow would read a number among dates as a date."""
    from pandas import isna

    if getattr(values, "dtype", np.dtype(object)) != np.dtype(object):
        return False
    cells = np.asarray(values, object)
    return len(set(map(type, cells[~isna(cells)]))) > 1


def _from_extension(values: Any) -> Any:
    import pandas as pd

    if isinstance(values, pd.Categorical):
        codes = pa.array(values.codes, mask=values.codes < 0)
        levels = pa.chunked_array([to_column(values.categories)]).combine_chunks()
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=values.ordered)
    if isinstance(values, pd.arrays.PeriodArray):
        return values.to_timestamp()
    if isinstance(values, pd.arrays.IntervalArray):
        return interval_texts(values)
    plain = (
        isinstance(values.dtype, pd.SparseDtype) or type(values) is pd.arrays.NumpyExtensionArray
    )
    return np.asarray(values) if plain else values


def _from_polars_series(series: Any) -> pa.Array:
    import polars as pl

    if series.dtype == pl.Object:
        return to_column(series.to_list())
    if str(series.dtype) in ("Int128", "UInt128"):
        series = series.cast(pl.Float64)
    return series.to_arrow()
