"""A table with its embedding and any other per-row arguments, aligned row for row."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch, light
from tabee.backends.memory import MemorySource
from tabee.data.keys import with_row_counts
from tabee.data.record import Data, Select, case_twins, check_size, check_width
from tabee.errors import TabeeError, counted
from tabee.inputs.arrow import decoded, plain
from tabee.inputs.column_names import find_column
from tabee.inputs.conversion import Kind, as_table, kind_of
from tabee.inputs.embeddings import Embedding
from tabee.inputs.files import FileOptions
from tabee.inputs.frames import pandas_labels
from tabee.inputs.matching import Match, find_vectors, match
from tabee.inputs.sequences import to_column
from tabee.inputs.table import Table
from tabee.inputs.vectors import Vectors, untensored


def read_into_memory(
    table: Any,
    embedding: Any,
    per_row: Mapping[str, Any],
    keys: tuple[str, ...],
    files: FileOptions,
    select: Select,
) -> Data:
    """Read the inputs and match their rows. `per_row` holds arguments such as `cohorts`."""
    source = as_table(table, files)
    names = source.data.column_names
    check_size(len(source.data), len(names))
    reserved = {name for name in names if name.casefold() in map(str.casefold, keys)}
    data, roles, key_names = source.data, {}, sorted(reserved, key=names.index)
    if source.index is not None and not key_names:  # kept to say which row a label belongs to
        for name, labels in zip(source.index.column_names, source.index.columns, strict=True):
            key_names.append(_unused(name or "index", data.column_names))
            data = data.append_column(key_names[-1], labels)
    notes = (*source.notes, *_index_notes(source, keys))
    for role, values in per_row.items():
        if isinstance(values, str | int):
            roles[role] = find_column(values, names, role)
        elif values is not None:
            roles[role] = _unused(role, data.column_names)
            cells, found = _per_row(role, values, source)
            data = data.append_column(roles[role], cells)
            if found.order is not None:
                notes += (f"The values of {role} were matched to rows {found.how}.",)
    reserved |= set(roles.values())
    vectors, order, how = None, None, None
    if embedding is not None:
        vectors, found = find_vectors(source, embedding, keys, files.encoding)
        check_width(vectors.dimensions)
        order, how, notes = found.order, found.how, notes + found.notes
        data = data.drop_columns([name for name in found.columns if name not in reserved])
        reserved.update(found.columns)
    counted_by: dict[str, tuple[str, ...]] = {}
    if keys and order is not None and {*key_names} <= {*names}:
        data, counted_by = with_row_counts(data, key_names, order)
    batch = Batch(light(data), vectors, range(len(data)))
    if order is not None and (order < 0).any():
        batch = batch.select(np.flatnonzero(order >= 0))
    return Data(
        MemorySource(batch),
        len(data),
        *select([*names, *counted_by], reserved),
        roles,
        tuple(key_names),
        keys,
        how,
        notes,
        vectors.names if vectors else (),
        source.converted,
        source.records,
        case_twins(names, source.records),
        source.formats,
        source.classes,
        counted_by,
    )


def _index_notes(table: Table, keys: Sequence[str]) -> list[str]:
    """A named index whose values repeat is likely an attribute that the user expects to see."""
    index = pa.table({}) if table.index is None else table.index[:10_000]
    return [
        f"The index {name!r} is a row key, so it explains nothing. To use it, call reset_index()."
        for name in index.column_names
        if name not in ("", "None", *keys, *table.data.column_names)
        and 2 * len(decoded(index[name]).unique()) <= len(index)
    ]


def _unused(name: str, names: Sequence[str]) -> str:
    return _unused(f"{name}*", names) if name in names else name


def _per_row(role: str, values: Any, table: Table) -> tuple[pa.Array, Match]:
    values = untensored(values)
    if len(getattr(values, "shape", ())) > 1:
        raise TabeeError(
            f"{role} has shape {values.shape}. Pass one value per row, in one dimension."
        )
    column = plain(to_column(values))
    labelled = kind_of(values) is Kind.PANDAS_SERIES
    labels = pandas_labels(values.index) if labelled else None
    if labels is None and len(column) != len(table.data):
        raise TabeeError(
            f"the table has {counted(len(table.data), 'row')} but {role} has "
            f"{counted(len(column), 'value')}. Pass one value per row, or the name of a column."
        )
    rows = Vectors(len(column), 0, lambda _: np.empty(0))
    with suppress(TabeeError):
        found = match(table, Embedding(rows, labels, labelled), [])
        if found.order is None:
            return column, found
        if table.index is not None:  # 0, 1, 2... may be the work of reset_index
            return column.take(found.order), found
    raise TabeeError(
        f"the index of {role} is not the table's, so its rows cannot be matched for sure. Pass "
        f"{role}.to_numpy() to match by position, or {role}.loc[table.index] to match by label."
    )
