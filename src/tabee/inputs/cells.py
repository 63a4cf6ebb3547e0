"""Vectors that lie in one column, a cell each: as lists, as Spark ML vectors, or printed."""

import re
import string
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, counted, listing
from tabee.inputs.arrow import decoded, is_text
from tabee.inputs.sizes import BLOCK_BYTES, PROBE_ROWS
from tabee.inputs.table import Table
from tabee.inputs.vectors import Rows, Vectors, as_numbers, from_array, from_chunks, is_number
from tabee.stats.arrays import Array, Ints, blocks
from tabee.threads import thread_map

_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
_SPARK_FIELDS = ["type", "size", "indices", "values"]
_SPARK_DENSE = 1
_PRINTED = re.compile(r"\s*([\w.]+\(\s*\[|[\[({])[\s\[]*([\w.]+\()?([-+.\d]|nan\b|inf\b)")
_CLOSING = ("]", ")", "}")


def holds_vectors(column: pa.ChunkedArray) -> bool:
    kind = _stored(column.type)
    if _is_spark_vector(kind):
        return True
    if not isinstance(kind, _LISTS):
        return _is_printed(column)
    while isinstance(kind, _LISTS):
        kind = kind.value_type
    return is_number(kind) or pa.types.is_null(kind)


def cell_vectors(table: Table, name: str) -> Vectors:
    if name in table.objects:
        return _from_objects(table.objects[name], name)
    column = table.data[name]
    if _is_printed(column):
        step = max(1, BLOCK_BYTES * len(column) // column.nbytes)
        parts = (column[rows] for rows in blocks(len(column), step))
        return _from_lists(list(thread_map(partial(_parse, name), parts)), name)
    kind = _stored(column.type)
    chunks = [getattr(chunk, "storage", chunk) for chunk in column.chunks if len(chunk)]
    if _is_spark_vector(kind) and chunks:
        return _from_spark(pa.concat_arrays(chunks), name)
    if not isinstance(kind, _LISTS):
        raise TabeeError(
            f"the column {name!r} holds {column.type}, not vectors. Name a column in which each "
            "cell is a list of numbers, or a column for each dimension, as in 'emb_*'."
        )
    return _from_lists(chunks, name)


def _stored(kind: pa.DataType) -> pa.DataType:
    return getattr(kind, "storage_type", kind)


def _from_lists(chunks: list[pa.Array], name: str) -> Vectors:
    """Vectors from a column of lists, without a copy if the lists are contiguous in memory."""
    if not chunks:
        return from_chunks([np.empty((0, 1))])
    width = _common_width(np.concatenate([_lengths(chunk) for chunk in chunks]), name)
    flat = [chunk.flatten() for chunk in chunks]
    if isinstance(flat[0].type, _LISTS):
        if width > 1:
            raise _not_flat(name)
        return _from_lists(flat, name)  # a batch of one vector
    if not is_number(flat[0].type):
        raise TabeeError(f"the lists in {name!r} hold {flat[0].type}. Convert them to numbers.")
    numbers = [as_numbers(values.to_numpy(zero_copy_only=False)) for values in flat]
    if len({values.dtype for values in numbers}) > 1:  # integers, some of them missing
        numbers = [values.astype(float) for values in numbers]
    return from_chunks([values.reshape(-1, width) for values in numbers])


def _lengths(lists: pa.Array) -> Ints:
    lengths: Ints = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lengths


def _from_objects(cells: Array, name: str) -> Vectors:
    lengths = np.array([_size(cell) for cell in cells])
    width = _common_width(lengths, name)
    if as_numbers(cells[0]).shape not in ((width,), (1, width)):
        raise _not_flat(name)
    return Vectors(len(cells), width, partial(_read_objects, cells, width))


def _size(cell: object) -> int:
    """The length of a vector, or of the only one in a batch."""
    try:
        size = len(cell)  # type: ignore[arg-type]
    except TypeError:
        return 0
    return int(np.size(as_numbers(cell))) if size == 1 else size


def _read_objects(cells: Array, width: int, rows: Rows) -> Array:
    return as_numbers(list(cells[rows])).reshape(-1, width)


def _is_spark_vector(kind: pa.DataType) -> bool:
    return bool(pa.types.is_struct(kind)) and {field.name for field in kind} == {*_SPARK_FIELDS}


def _from_spark(cells: pa.StructArray, name: str) -> Vectors:
    """Spark stores each vector in the shorter of two forms, so one column may hold both."""
    from scipy.sparse import csr_array

    form, size, indices, values = (pc.struct_field(cells, field) for field in _SPARK_FIELDS)
    dense = pc.equal(form, _SPARK_DENSE).fill_null(True).to_numpy(zero_copy_only=False)
    if dense.all():
        return _from_lists([values], name)
    lengths = _lengths(values)
    width = _common_width(np.where(dense, lengths, size.fill_null(0)).astype(int).clip(0), name)
    starts = np.cumsum([0, *lengths])
    places = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    try:
        places[np.repeat(~dense, lengths)] = indices.filter(~dense).flatten().to_numpy(False)
        matrix = csr_array((values.flatten().to_numpy(False), places, starts), (len(cells), width))
        matrix.check_format()
    except ValueError as error:
        raise TabeeError(
            f"the sparse vectors in {name!r} are damaged ({error}). Write them again."
        ) from error
    return from_array(matrix)


def _is_printed(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if not (is_text(kind) or kind == pa.string_view()):
        return False
    first = decoded(column[:PROBE_ROWS]).drop_null()[:1].to_pylist()
    return bool(first and _PRINTED.match(first[0]) and first[0].rstrip().endswith(_CLOSING))


def _parse(name: str, column: pa.ChunkedArray) -> pa.Array:
    """Lists from "[1, 2]", "[[1 2]]", "{1,2}", "tensor([1, 2], ...)" or "[np.float32(1), ...]".

    No step uses a regular expression, which would take several times as long as all of them.
    """
    cells = decoded(column)
    start = re.match(r"\[+[-+.\deE]+(, ?)", cells[0].as_py() or "")
    if start and not pc.ends_with(cells, "]").false_count:
        with suppress(pa.ArrowInvalid):  # plain JSON, the commonest form, in the fewest passes
            lists = pc.split_pattern(pc.ascii_trim(cells, "[]"), start[1])
            return lists.cast(pa.list_(pa.float64()))
    body = _within_brackets(_unless_empty(pc.ascii_trim_whitespace(cells)), name)
    wrapped = body.filter(pc.match_substring(body, "("))[:1].to_pylist()
    for wrapper in set(re.findall(r"\b[A-Za-z][\w.]*\(", "".join(wrapped))):
        body = pc.replace_substring(body, wrapper, "")
    try:
        return _numbers(body)
    except pa.ArrowInvalid as error:
        raise TabeeError(
            f"the lists in {name!r} hold more than numbers ({str(error)[:100]}). NumPy and PyTorch "
            "shorten long vectors when they print them, so save the vectors as Parquet or .npy."
        ) from error


def _within_brackets(cells: pa.Array, name: str) -> pa.Array:
    if pc.is_in(pc.utf8_slice_codeunits(cells, -1), pa.array([*_CLOSING, None])).false_count:
        raise TabeeError(
            f"some of the lists in {name!r} are missing their end, as when a spreadsheet cuts a "
            "long cell. Save the vectors again, as Parquet or .npy."
        )
    opened = pc.ascii_ltrim(pc.ascii_ltrim(cells, f"{string.ascii_letters}._"), "[({ \n")
    pieces = pc.split_pattern(opened, "]", max_splits=1)
    if pc.match_substring(pc.list_slice(pieces, 1).flatten(), "[").true_count:
        raise _not_flat(name)
    return _unless_empty(pc.list_element(pieces, 0))


def _unless_empty(texts: pa.Array) -> pa.Array:
    empty = pc.equal(texts, "")
    return pc.if_else(empty, None, texts) if empty.true_count else texts


def _numbers(texts: pa.Array) -> pa.Array:
    if pc.match_substring(texts, ",").true_count:
        lists = pc.split_pattern(pc.ascii_rtrim(texts, ",)} \n"), ",")
    else:
        lists = pc.ascii_split_whitespace(pc.ascii_rtrim(texts, ")} \n"))
    numbers = pc.ascii_trim(lists.values, f"){string.whitespace}").cast(pa.float64())
    return pa.ListArray.from_arrays(lists.offsets, numbers, mask=lists.is_null())


def _not_flat(name: str) -> TabeeError:
    return TabeeError(f"the cells of {name!r} are not flat vectors. Pool or flatten them.")


def _common_width(lengths: Ints, name: str) -> int:
    widths, counts = np.unique(lengths[lengths > 0], return_counts=True)
    width = int(widths[counts.argmax()]) if len(widths) else 1
    if len(odd := np.flatnonzero(lengths != width)):
        raise TabeeError(
            f"the vectors in {name!r} have {counted(width, 'number')}, but they are missing or of "
            f"another length in {counted(len(odd), 'row')}: {listing(odd.tolist())} (counting "
            "from 0). Drop those rows or embed them again."
        )
    return width
