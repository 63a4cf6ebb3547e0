"""An embedding in any container, read a block at a time so that it is never copied whole."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError, listing
from tabee.inputs.libraries import is_instance, is_spark_vector
from tabee.inputs.naming import stem
from tabee.stats.arrays import Array, Ints
from tabee.threads import single_openmp

Rows = slice | Ints

_NARROW_FLOAT = re.compile("bfloat16|float8_")  # types that NumPy itself lacks


@dataclass(frozen=True)
class Vectors:
    """`read` gives the 2-D array of some rows, in the embedding's own number type.

    It is never a closure, so that a result can be pickled. `names` are those of a frame's columns.
    """

    rows: int
    dimensions: int
    read: Callable[[Rows], Array]
    names: tuple[str, ...] = ()

    def select(self, rows: Rows) -> Vectors:
        """These rows, in this order, without reading them."""
        size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        return Vectors(size, self.dimensions, partial(self._read_within, rows), self.names)

    def in_order(self, names: Sequence[str]) -> Vectors:
        """Just these dimensions and in this order, if it has them all and no more like them."""
        if not names or self.names == tuple(names) or not set(names) <= set(self.names):
            return self
        if not {*map(stem, names)}.isdisjoint(map(stem, set(self.names) - set(names))):
            return self
        places = {name: place for place, name in enumerate(self.names)}
        read = partial(self._read_dimensions, [places[name] for name in names])
        return Vectors(self.rows, len(names), read, tuple(names))

    def _read_within(self, rows: Rows, part: Rows) -> Array:
        return self.read(_shift(part, rows.start) if isinstance(rows, slice) else rows[part])

    def _read_dimensions(self, order: list[int], rows: Rows) -> Array:
        return self.read(rows)[:, order]


def _shift(rows: Rows, by: int) -> Rows:
    return slice(rows.start + by, rows.stop + by) if isinstance(rows, slice) else rows + by


def from_array(embedding: Any) -> Vectors:
    """Vectors from an array, a memory map, a tensor, a sparse matrix or a list of rows."""
    if is_instance(embedding, "scipy.sparse", "sparray", "spmatrix") and embedding.ndim == 2:
        matrix = embedding.tocsr()
        _check_numbers(matrix.dtype)
        return Vectors(matrix.shape[0], matrix.shape[1], partial(_read_sparse, matrix))
    if isinstance(embedding, tuple | list) and any(
        np.ndim(untensored(p)) > 1 for p in embedding[:2]
    ):
        raise TabeeError(
            f"the embedding is a {type(embedding).__name__} of {len(embedding)} arrays, not one "
            "vector per row. For a model's steps, add them up, as in sum(steps); for batches, "
            "join them with np.concatenate; for a model's outputs, pass only the embedding."
        )
    array = as_numbers(embedding)
    if array.ndim not in (1, 2):
        raise TabeeError(
            f"the embedding has shape {array.shape}, but it must be (rows, dimensions). If each "
            "row has several vectors (tokens, steps), pool them, as in embedding.mean(axis=1), or "
            "join them with embedding.reshape(len(embedding), -1)."
        )
    return from_chunks([array[:, None] if array.ndim == 1 else array])


def from_chunks(chunks: Sequence[Array]) -> Vectors:
    """Vectors held in consecutive 2-D arrays."""
    starts = np.cumsum([0, *map(len, chunks)])
    return Vectors(int(starts[-1]), chunks[0].shape[1], partial(_read_chunks, chunks, starts))


def from_columns(table: pa.Table) -> Vectors:
    """Vectors with one dimension in each column of a table."""
    if odd := [repr(field.name) for field in table.schema if not is_number(field.type)]:
        raise TabeeError(
            f"the embedding's columns {listing(odd)} hold more than numbers. Name only the "
            "dimensions, and make every cell of theirs a number."
        )
    exact = [
        c.cast(pa.float64(), safe=False) if pa.types.is_decimal(c.type) or c.null_count else c
        for c in table.columns
    ]
    columns = [column.to_numpy() for column in exact]
    return Vectors(
        len(table), len(columns), partial(_read_columns, columns), tuple(table.column_names)
    )


def is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests)


def _read_sparse(matrix: Any, rows: Rows) -> Array:
    dense: Array = matrix[rows].toarray()
    return dense


def _read_chunks(chunks: Sequence[Array], starts: Ints, rows: Rows) -> Array:
    if len(chunks) == 1:
        return chunks[0][rows]
    if isinstance(rows, slice):
        first, last = np.searchsorted(starts, [rows.start, rows.stop - 1], "right") - 1
        if first == last:
            return chunks[int(first)][_shift(rows, -starts[first])]
        rows = np.arange(rows.start, rows.stop)
    homes = np.searchsorted(starts, rows, "right") - 1
    block = np.empty((len(rows), chunks[0].shape[1]), chunks[0].dtype)
    for home in np.unique(homes):
        block[homes == home] = chunks[home][rows[homes == home] - starts[home]]
    return block


def _read_columns(columns: Sequence[Array], rows: Rows) -> Array:
    return np.stack([column[rows] for column in columns]).T


def untensored(values: Any) -> Any:
    """Tensors, Spark vectors and masked arrays as NumPy arrays. Anything else stays as it is."""
    if is_instance(values, "torch", "Tensor"):
        tensor = values.detach().to_dense().cpu()
        if _NARROW_FLOAT.search(str(tensor.dtype)):
            with single_openmp():
                tensor = tensor.float()
        return tensor.numpy()
    if is_spark_vector(values):
        return values.toArray()
    first = values[0] if isinstance(values, list | tuple) and values else None
    if is_instance(first, "torch", "Tensor") or is_spark_vector(first):
        return [untensored(value) for value in values]
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, np.nan, values.data) if values.mask.any() else values.data
    return values


def as_numbers(values: Any) -> Array:
    try:
        array = np.asarray(untensored(values))
        if array.dtype == object and array.ndim:
            array = np.array(untensored(array.tolist()), float)
    except (TypeError, ValueError, OverflowError) as error:
        raise TabeeError(
            f"the embedding is not a grid of numbers ({error}). Pass one vector per row, all of "
            "the same length."
        ) from error
    if array.ndim == 0:
        raise TabeeError(
            f"the embedding is a {type(values).__name__}, which tabee cannot read. Pass an array, "
            "a frame, a path, or the name of a vector column."
        )
    if _NARROW_FLOAT.match(array.dtype.name):  # as JAX and safetensors give them
        array = array.astype(np.float32)
    _check_numbers(array.dtype)
    return array.astype(float) if array.dtype.kind == "f" and array.itemsize > 8 else array


def _check_numbers(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biuf":
        raise TabeeError(f"the embedding holds {dtype} values. Convert it to real numbers.")
