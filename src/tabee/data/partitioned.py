"""Tables that are read where they lie: which inputs those are, and which columns to read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tabee.backends.on_dask import DaskPartitions
from tabee.backends.on_parquet import ParquetPartitions
from tabee.backends.on_spark import SparkPartitions
from tabee.backends.streamed import Layout, Partitions, StreamedSource
from tabee.data.record import Data, Select, case_twins, check_size, check_width
from tabee.errors import OtherLengthError, TabeeError, counted
from tabee.inputs.column_names import find_column, unique_names
from tabee.inputs.conversion import Kind, kind_of
from tabee.inputs.embeddings import as_embedding
from tabee.inputs.files import is_path
from tabee.inputs.folders import refuse_foreign_folder
from tabee.inputs.matching import BY_POSITION
from tabee.inputs.naming import VectorColumns, as_tuple, own_columns, whereabouts
from tabee.inputs.parquet import PARQUET, find_files, is_parquet_set

HELD_VALUES = 1 << 26  # a single file with fewer values is read whole, which is faster

Cluster = DaskPartitions | SparkPartitions


def find_partitions(
    table: Any, embedding: Any, per_row: Mapping[str, Any], on: Sequence[str]
) -> Partitions | None:
    """The table's partitions, or None if it is to be held in memory."""
    if frame := _on_cluster(table):
        return frame
    if not is_path(table) or not all(isinstance(given, str | None) for given in per_row.values()):
        return None
    path = Path(table).expanduser()
    refuse_foreign_folder(path)
    several = is_parquet_set(path)
    if not (several or (path.suffix.lower() in PARQUET and path.is_file())):
        return None
    files = find_files(path)
    partitions = ParquetPartitions(files)
    beside = (
        embedding is None
        or own_columns(embedding, partitions.names)
        or (_is_npy(embedding) and not on)
    )
    return partitions if beside and (several or files.values > HELD_VALUES) else None


def stream(
    partitions: Partitions,
    embedding: Any,
    per_row: Mapping[str, Any],
    on: tuple[str, ...],
    select: Select,
) -> Data:
    names, sizes = partitions.names, partitions.sizes()
    check_size(sum(sizes), len(names))
    roles = {
        role: _column_for(role, given, names)
        for role, given in per_row.items()
        if given is not None
    }
    keys = tuple(find_column(key, names, "on") for key in on)
    vectors: VectorColumns | Path | None = None
    matched, notes, width = None, [], 0
    if embedded := own_columns(embedding, names):
        vectors = (
            embedded[0] if len(embedded) == 1 and embedded[0] in partitions.nested else embedded
        )
        matched = whereabouts(embedded)
    elif isinstance(partitions, ParquetPartitions) and embedding is not None:
        vectors, matched = Path(embedding).expanduser(), BY_POSITION.how
        width = _width_of_file(vectors, sum(sizes))
    elif embedding is not None:
        before = sum(sizes)
        partitions, vectors = _join(partitions, _on_cluster(embedding), keys)
        sizes, matched = partitions.sizes(), f"by the key {', '.join(map(repr, keys))}"
        if sum(sizes) < 2:
            raise TabeeError(
                f"rows cannot be matched {matched}: the embedding has other keys. Name the right "
                "one."
            )
        if sum(sizes) < before:
            notes.append(
                f"Left out {counted(before - sum(sizes), 'row')} of the table's {before:,}, for "
                "want of a vector."
            )
    if isinstance(vectors, str):
        width = partitions.width(vectors)
    elif isinstance(vectors, tuple):
        width = len(vectors)
    if vectors is not None:
        check_width(width)
    columns, kept, kinds = select(names, {*roles.values(), *keys, *as_tuple(embedded)})
    nested = set(partitions.nested) - set(partitions.tag_lists)
    unread = tuple(name for name in columns if name in nested)
    read = dict.fromkeys(name for name in (*columns, *roles.values(), *keys) if name not in unread)
    layout = Layout(tuple(read), unread, vectors, width, np.cumsum([0, *sizes]))
    source = StreamedSource(partitions, layout)
    dimensions = vectors if isinstance(vectors, tuple) else ()
    records = partitions.records if isinstance(partitions, ParquetPartitions) else {}
    return Data(
        source,
        source.rows,
        columns,
        kept,
        kinds,
        roles,
        keys,
        on,
        matched,
        tuple(notes),
        dimensions,
        records=records,
        twins=case_twins(names, records),
        classes=partitions.classes if isinstance(partitions, ParquetPartitions) else {},
    )


def _on_cluster(frame: Any) -> Cluster | None:
    if (kind := kind_of(frame)) is Kind.DASK:
        return DaskPartitions(frame)
    return SparkPartitions(frame) if kind is Kind.SPARK else None


def _is_npy(embedding: Any) -> bool:
    return is_path(embedding) and Path(embedding).suffix.lower() == ".npy"


def _column_for(role: str, given: Any, names: Sequence[str]) -> str:
    if not isinstance(given, str):
        raise TabeeError(
            f"with a Dask or Spark frame, {role} must be the name of a column. Add it as one."
        )
    return find_column(given, names, role)


def _width_of_file(path: Path, rows: int) -> int:
    vectors = as_embedding(path, ()).vectors
    if vectors.rows != rows:
        raise OtherLengthError(
            f"the table has {counted(rows, 'row')} but the embedding has {vectors.rows:,}. It "
            "needs one vector per row, for the files in order of name."
        )
    return vectors.dimensions


def _join(table: Any, vectors: Any, keys: Sequence[str]) -> tuple[Partitions, str]:
    if vectors is None or type(vectors) is not type(table) or not keys:
        raise TabeeError(
            "with a Dask or Spark frame, the embedding must be the name of its vector column, or "
            'a frame of the same kind with the key that joins them, as in on="id".'
        )
    others = [name for name in vectors.names if name not in keys]
    found = vectors.nested if len(others) > 1 else others
    if len(found) != 1 or not set(keys) <= set(vectors.names):
        raise TabeeError(
            "the embedding's frame must hold the key and one column of vectors. Select those."
        )
    if repeated := vectors.repeated(keys):
        raise TabeeError(
            f"the embedding repeats a key on {counted(repeated, 'row')}. Keep one vector for each."
        )
    name = unique_names([*table.names, found[0]])[-1]
    return table.join(vectors, keys, found[0], name), name
