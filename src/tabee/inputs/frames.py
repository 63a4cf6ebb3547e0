"""Tables in memory (pandas, Polars, Arrow, arrays), as Arrow columns with unique text names."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import without_null_levels
from tabee.inputs.hugging_face import dataset_table
from tabee.inputs.metadata import Classes, class_names, interpreted, interval_texts, saved_index
from tabee.stats.arrays import Array

MOST_FIELDS = 1000  # a record with more is a lookup, as of word counts, and stays one column
_MOST_TAGS = 16  # lists that all have one length above this are vectors, even of whole numbers
_DATA_SETS = ("Dataset", "DatasetDict", "IterableDataset", "IterableDatasetDict")
_REFUSALS = (pa.ArrowException, OverflowError, TypeError, ValueError)


@dataclass(frozen=True)
class Table:
    """A user's table.

    index: the row labels, if it has any besides 0, 1, 2 and so on.
    labelled: whether its rows have labels at all, as those of pandas always do.
    objects: pandas columns of Python lists or arrays. Those that look like vectors stay
    unconverted until needed, and are null in `data`.
    converted: for each column that the reader turned from text into another type, how.
    records: for each column that is a field of a nested record, the stored column.
    formats: for each `converted` column, the format of its text in the file.
    """

    data: pa.Table
    index: pa.Table | None = None
    labelled: bool = False
    objects: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    converted: Mapping[str, str] = field(default_factory=dict)
    records: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=dict)


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` for a library that tabee does not import unless the user has."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, c) for c in classes))


def is_spark_vector(value: object) -> bool:
    return any(is_instance(value, f"pyspark.{part}.linalg", "Vector") for part in ("ml", "mllib"))


def from_memory(table: Any) -> Table:
    if is_instance(table, "pandas", "Series") or is_instance(table, "polars", "Series"):
        table = table.to_frame()
    if is_instance(table, "pandas", "DataFrame"):
        return _from_pandas(table)
    if is_instance(table, "polars", "DataFrame", "LazyFrame"):
        table = table.lazy().collect() if hasattr(table, "collect") else table
        return Table(assemble(table.columns, map(_from_polars, table.get_columns())))
    if "datasets.arrow_dataset" in sys.modules and is_instance(table, "datasets", *_DATA_SETS):
        return from_arrow(dataset_table(table))
    if hasattr(table, "__arrow_c_stream__"):
        return from_arrow(table)
    if isinstance(table, np.ndarray) and table.dtype.names and table.ndim == 1:
        table = {name: table[name] for name in table.dtype.names}
    elif isinstance(table, np.ndarray) and table.ndim in (1, 2):
        table = dict(enumerate(np.atleast_2d(np.asarray(table).T)))
    elif isinstance(table, list) and _are_records(table):
        table = _by_field(table)
    if isinstance(table, Mapping):
        return Table(assemble(table, map(to_column, table.values())))
    raise TabeeError(
        f"the table is a {type(table).__name__}, which tabee cannot read. Pass a pandas, Polars "
        "or Arrow table, a 2-D array, or the path of a file."
    )


def from_arrow(source: Any) -> Table:
    """An Arrow table or stream. Columns that hold a saved pandas index become its row labels."""
    try:
        data = source if isinstance(source, pa.Table) else pa.table(source)
    except _REFUSALS as error:
        raise TabeeError(f"the table is not made of named columns: {error}.") from error
    data = interpreted(data)
    keys, index, labelled = saved_index(data)
    data = data.drop_columns(keys)
    columns = assemble(data.column_names, data.columns)
    return Table(columns, own_labels(index), labelled, classes=class_names(data.schema))


def assemble(names: Iterable[object], columns: Iterable[pa.Array]) -> pa.Table:
    arrays = [*map(without_null_levels, columns)]
    if len(lengths := sorted({len(array) for array in arrays})) > 1:
        raise TabeeError(f"the table's columns have {listing(lengths)} rows. Make them equal.")
    return pa.Table.from_arrays(arrays, unique_names(names))


def unique_names(names: Iterable[object]) -> list[str]:
    """Names as text; the second "a" becomes "a (2)"."""
    texts = [as_name(name) for name in names]
    taken, seen = set(texts), set()
    for position, text in enumerate(texts):
        copy = 1
        while text in seen and texts[position] in taken:
            copy += 1
            texts[position] = f"{text} ({copy})"
        seen.add(text)
        taken.add(texts[position])
    return texts


def as_name(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return _valid_text(" ".join(text for part in parts if (text := str(part))))


def as_names(names: object) -> list[str]:
    """One column name or several."""
    if names is None:
        return []
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [as_name(name) for name in names]
    return [as_name(names)]


def find_column(name: object, names: Sequence[str], option: str) -> str:
    """The column that an option names; letter case matters only where it tells two apart."""
    text = as_name(name)
    alike = [text] if text in names else [n for n in names if n.casefold() == text.casefold()]
    if len(alike) == 1:
        return alike[0]
    close = difflib.get_close_matches(text, names, 1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise TabeeError(
        f"{option} names {text!r}, which is not a column of the table. "
        f"{hint}Its columns are {listing([repr(n) for n in names], 30)}."
    )


def to_column(values: Any) -> pa.Array | pa.ChunkedArray:
    """Any sequence as an Arrow column. Values of mixed types become text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if is_instance(values, "polars", "Series"):
        return _from_polars(values)
    if is_instance(values, "pandas", "Series", "Index"):
        values = values.array
    if is_instance(values, "pandas.api.extensions", "ExtensionArray"):
        values = _from_extension(values)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        native = float if values.dtype.itemsize > 8 else values.dtype.newbyteorder("=")
        return pa.array(values.astype(native, copy=False))
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise TabeeError(f"{values!r} is not a column of values. Pass one value per row.")
    if _are_records(values):
        return _from_dicts(values)
    with suppress(*_REFUSALS):
        column = pa.array(values, from_pandas=True)
        if not (pa.types.is_temporal(column.type) and _has_mixed_types(values)):
            return column
    from pandas import isna

    texts = [None if isna(value) is True else _valid_text(str(value)) for value in values]
    return pa.array(texts, pa.large_string())


def _are_records(values: Any) -> bool:
    if getattr(values, "dtype", np.dtype(object)) != np.dtype(object):
        return False
    cells = (cell for cell in values if not _is_missing(cell))
    return isinstance(next(cells, None), Mapping) and all(isinstance(c, Mapping) for c in cells)


def _is_missing(cell: object) -> bool:
    from pandas import isna

    return cell is None or (not isinstance(cell, Sized) and isna(cell) is True)


def _from_dicts(values: Any) -> pa.Array:
    """Field by field, since Arrow refuses the whole column for one field of mixed types."""
    keys = {key for cell in values if isinstance(cell, Mapping) for key in cell}
    if not 0 < len(keys) <= MOST_FIELDS:
        return pa.nulls(len(values), pa.struct([]))
    return from_memory(_by_field(values)).data.to_struct_array().combine_chunks()


def _by_field(cells: Iterable[Any]) -> dict[Any, list[Any]]:
    """From records, some of which may be missing, to a list for each key."""
    records = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _has_mixed_types(values: Any) -> bool:
    """Arrow would read a number among dates as a date, and cut a time of day off among dates."""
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


def _from_pandas(frame: Any) -> Table:
    columns, objects = [], {}
    for name, (_, series) in zip(unique_names(frame.columns), frame.items(), strict=True):
        if series.dtype == object and any(map(_is_sequence, series.to_numpy()[:100])):
            objects[name] = series.to_numpy()
            columns.append(_as_lists(objects[name]))
        else:
            columns.append(to_column(series))
    return Table(assemble(frame.columns, columns), pandas_labels(frame.index), True, objects)


def _is_sequence(cell: object) -> bool:
    kinds = (list, tuple, set, frozenset, np.ndarray)
    return isinstance(cell, kinds) or is_instance(cell, "torch", "Tensor") or is_spark_vector(cell)


def _as_lists(cells: Array) -> pa.Array:
    """Lists of tags as an Arrow column. Vectors are large, so they are left as nulls."""
    vectors = pa.nulls(len(cells), pa.list_(pa.null()))
    if any(map(is_spark_vector, cells[:100])):
        return vectors
    with suppress(*_REFUSALS):
        head = _list_array(cells[:100])
        tags = head.type.value_type
        widths = pc.list_value_length(head).drop_null().unique().to_pylist()
        is_long = len(widths) == 1 and widths[0] > _MOST_TAGS
        if not (pa.types.is_floating(tags) or pa.types.is_nested(tags) or is_long):
            return _list_array(cells)
    return vectors


def _list_array(cells: Array) -> pa.Array:
    """A lone tag among lists is a list of one."""
    lists = [
        None if _is_missing(cell) else list(cell) if _is_sequence(cell) else [cell]
        for cell in cells
    ]
    return pa.array(lists, from_pandas=True)


def pandas_labels(index: Any) -> pa.Table | None:
    if is_instance(index, "pandas", "RangeIndex") and (index.start, index.step, index.name) == (
        0,
        1,
        None,
    ):
        return None
    levels = [to_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return own_labels(assemble(index.names, levels))


def own_labels(index: pa.Table | None, first: tuple[int, ...] = (0,)) -> pa.Table | None:
    """The index, unless it is nameless and only counts the rows up from one of `first`."""
    if index is None or index.column_names not in (["None"], ["__index_level_0__"], [""]):
        return index
    if pa.types.is_integer(index[0].type) and any(
        np.array_equal(index[0], np.arange(start, start + len(index))) for start in first
    ):
        return None
    return index.rename_columns([""])


def _from_polars(series: Any) -> pa.Array:
    import polars as pl

    if series.dtype == pl.Object:
        return to_column(series.to_list())
    if str(series.dtype) in ("Int128", "UInt128"):
        series = series.cast(pl.Float64)
    return series.to_arrow()


def _valid_text(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
