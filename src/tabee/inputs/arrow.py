"""Arrow columns in the few types that tabee computes on, and as NumPy arrays."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.stats.arrays import Array, Bools, Floats

# What Arrow raises for values that it cannot convert.
REFUSALS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, of a type that Arrow's kernels and NumPy both handle."""
    column = without_null_levels(column)
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    kind = column.type
    if pa.types.is_dictionary(kind):
        levels = plain(column.dictionary)
        return pa.DictionaryArray.from_arrays(
            column.indices, levels, ordered=kind.ordered, safe=False
        )
    if kind == pa.uuid():
        return spelled_out(column)
    if isinstance(kind, pa.BaseExtensionType):
        return plain(column.storage)
    if pa.types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(column))
    if pa.types.is_decimal(kind):
        if not kind.scale:
            with suppress(pa.ArrowInvalid):  # unless one is too large
                return column.cast(pa.int64())
        return column.cast(pa.string()).cast(pa.float64())  # the float nearest to each value
    wider = {
        pa.float16(): pa.float32(),
        pa.string_view(): pa.large_string(),
        pa.binary_view(): pa.large_binary(),
    }
    return column.cast(wider[kind]) if kind in wider else column


def without_null_levels(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A null among the levels is not counted as missing, and keeps chunks from joining."""
    if not isinstance(getattr(column, "type", None), pa.DictionaryType):
        return column
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([*map(without_null_levels, column.chunks)], column.type)
    if not column.dictionary.null_count:
        return column
    valid = column.dictionary.is_valid().to_numpy(zero_copy_only=False)
    codes = pa.array(valid.cumsum() - 1, mask=~valid).take(column.indices)
    return pa.DictionaryArray.from_arrays(
        codes.cast(column.indices.type), column.dictionary.drop_null(), ordered=column.type.ordered
    )


def decoded(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The plain values, also of a dictionary."""
    values = plain(column)
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_tag_list(kind: pa.DataType) -> bool:
    """Whether it is a list of text or of whole numbers, which may be tags."""
    if not (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
        return False
    item = (
        kind.value_type.value_type if pa.types.is_dictionary(kind.value_type) else kind.value_type
    )
    return bool(is_text(item) or pa.types.is_integer(item) or pa.types.is_null(item))


def to_numpy(values: pa.Array) -> tuple[Array, Bools | None]:
    """The values in their own type, with zero where they are null, and where that is."""
    if not values.null_count:
        return values.to_numpy(zero_copy_only=False), None
    missing = values.is_null().to_numpy(zero_copy_only=False)
    zero = pa.scalar(False if pa.types.is_boolean(values.type) else 0, values.type)
    return values.fill_null(zero).to_numpy(zero_copy_only=False), missing


def as_floats(column: pa.Array | pa.ChunkedArray) -> Floats:
    """Numbers, booleans or times as floats, with NaN where they are missing."""
    values = decoded(column)
    if not pa.types.is_primitive(values.type):
        raise TypeError(values.type)
    if pa.types.is_null(values.type):
        return np.full(len(values), np.nan)
    numbers, missing = to_numpy(values)
    return np.where(False if missing is None else missing, np.nan, numbers.astype(float))


def spelled_out(values: pa.Array) -> pa.Array:
    texts = [None if value is None else str(value) for value in values.to_pylist()]
    return pa.array(texts, pa.large_string())


def valid_text(text: str) -> str:
    """Text that Arrow accepts: lone surrogates, which UTF-8 cannot hold, become escapes."""
    return text.encode(errors="backslashreplace").decode()
