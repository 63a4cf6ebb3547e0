"""An embedding as users hold it: its vectors, and the keys that say whose they are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, listing
from tabee.inputs import archives, exports, vectors, word2vec
from tabee.inputs.arrow import decoded
from tabee.inputs.binary import refuse_binary
from tabee.inputs.cells import cell_vectors, holds_vectors
from tabee.inputs.column_names import unique_names
from tabee.inputs.conversion import Kind, as_table, kind_of
from tabee.inputs.delimited import read_delimited
from tabee.inputs.dimensions import among_numbers, dimension_columns
from tabee.inputs.files import ARROW, JSON, WORKBOOK, FileOptions, is_path, opened, read_table
from tabee.inputs.frames import from_columns, pandas_labels
from tabee.inputs.naming import VectorColumns, as_tuple, named_columns, split_path
from tabee.inputs.parquet import PARQUET
from tabee.inputs.records import flattened
from tabee.inputs.replies import is_records, unwrapped
from tabee.inputs.sizes import HEAD_BYTES
from tabee.inputs.spaces import evened
from tabee.inputs.table import Table, own_labels
from tabee.inputs.text import Text, decode, read_text
from tabee.inputs.vectors import Vectors

_ROW_TOKEN = rf"^{word2vec.ROW_PREFIX}(?P<row>\d{{1,18}})$"
# Kinds that hold vectors in ways of their own, and are not read as a table of columns.
_ARRAY_LIKE = (None, Kind.NUMPY, Kind.COLUMNS, Kind.RECORDS, Kind.DASK, Kind.ANNDATA)
_UNREAD = {
    **dict.fromkeys(
        (".pt", ".pth", ".pkl", ".pickle", ".joblib"),
        "tabee opens no pickles, because they can run code. Save the vectors with np.save",
    ),
    ".bin": "tabee opens no model files. Load it with its own library, such as gensim's "
    "KeyedVectors.load_word2vec_format, and save the vectors with np.save",
    ".bytes": "it holds raw float32 numbers, as for TensorBoard's Projector, and not their shape. "
    "Convert it with np.save('vectors.npy', np.fromfile(path, '<f4').reshape(rows, -1))",
    ".h5ad": "it holds AnnData. Pass it as the table, and a key of its obsm as the embedding",
}


@dataclass(frozen=True)
class Embedding:
    """Vectors, with whatever came beside them.

    index: its row labels, if it has any besides 0, 1, 2 and so on.
    labelled: whether its rows have labels at all, as those of pandas always do.
    keys: columns that are not dimensions, one of which `on=` may name.
    positions: for each vector, the number of its row in the table.
    """

    vectors: Vectors
    index: pa.Table | None = None
    labelled: bool = False
    keys: pa.Table | None = None
    positions: pa.Array | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Known:
    """What tells dimensions from other columns: the keys, the table, or the user's own names."""

    on: Sequence[str]
    table: pa.Table | None
    names: str | None = None


def as_embedding(
    embedding: Any, on: Sequence[str], encoding: str | None = None, table: pa.Table | None = None
) -> Embedding:
    """An embedding of `table`, in memory or at a path. `on` names its key columns."""
    if not is_path(embedding):
        return _from_memory(embedding, _Known(on, table))
    file, names = split_path(embedding)
    with opened(file) as path:
        return _read(path, _Known(on, table, names), encoding)


def column_vectors(table: Table, columns: VectorColumns) -> Vectors:
    """The vectors in some of a table's columns."""
    names = as_tuple(columns)
    if isinstance(columns, str) or (len(names) == 1 and holds_vectors(table.data[names[0]])):
        return cell_vectors(table, names[0])
    return vectors.from_columns(table.data.select(names))


def _from_memory(embedding: Any, known: _Known) -> Embedding:
    if isinstance(embedding, pa.Array | pa.ChunkedArray):
        embedding = pa.table({"embedding": embedding})
    kind = kind_of(embedding)
    if kind is Kind.PANDAS and (array := _one_array(embedding, known)):
        return Embedding(array, pandas_labels(embedding.index), labelled=True)
    if kind not in _ARRAY_LIKE:
        return _from_table(as_table(embedding), known)
    if isinstance(embedding, np.lib.npyio.NpzFile):
        return _from_arrays(archives.from_npz(embedding), known)
    embedding = unwrapped(embedding)
    if is_records(embedding):
        return _from_table(exports.from_records(embedding), known)
    if isinstance(embedding, Mapping):
        return _from_mapping(embedding, known)
    return Embedding(vectors.from_array(embedding))


def _one_array(frame: Any, known: _Known) -> Vectors | None:
    """pandas holds a frame of floats as one array, which is faster to read than its columns."""
    kinds, names = set(frame.dtypes), unique_names(frame.columns)
    one_type = len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind == "f"
    if not one_type or _besides(names, known.on) != names:
        return None
    array = replace(vectors.from_array(frame.to_numpy()), names=tuple(names))
    return array if among_numbers(array, known.table) == names else None


def _besides(names: Sequence[str], on: Sequence[str]) -> list[str]:
    keys = {key.casefold() for key in on}
    return [name for name in names if name.casefold() not in keys]


def _from_table(table: Table, known: _Known) -> Embedding:
    table = flattened(table)
    data = table.data
    names = _besides(data.column_names, known.on)
    if known.names is not None:
        used = as_tuple(_named(known.names, names))
    elif len(used := tuple(name for name in names if holds_vectors(data[name]))) > 1:
        raise TabeeError(
            f"the embedding has several columns of vectors: {listing([repr(n) for n in used])}. "
            f"Pass just one, or name it after the file's name, as in {f'FILE:{used[0]}'!r}."
        )
    used = used or tuple(dimension_columns(data.select(names), known.table))
    found, keys = column_vectors(table, used), data.drop_columns(list(used))
    if table.index is None and keys.column_names == ["0"] and is_distinct(keys[0]):
        # An index column with no header.
        return Embedding(found, own_labels(keys.rename_columns([""]), first=(0, 1)), labelled=True)
    return Embedding(found, table.index, table.labelled, keys if keys.num_columns else None)


def _named(text: str, names: Sequence[str]) -> VectorColumns:
    try:
        return named_columns(text, names)
    except TabeeError as error:
        raise TabeeError(str(error).replace("of the table", "of its file")) from error


def is_distinct(column: pa.ChunkedArray) -> bool:
    return not pa.types.is_nested(column.type) and len(decoded(column).unique()) == len(column)


def _from_mapping(mapping: Mapping[Any, Any], known: _Known) -> Embedding:
    """Named arrays, of which one holds the vectors, or else a vector for each ID."""
    if exports.is_by_id(mapping) or is_records([*mapping.values()]):
        return _from_table(exports.from_ids(mapping), known)
    used = archives.needed({name: exports.shape(array) for name, array in mapping.items()}, None)
    return _from_arrays({name: mapping[name] for name in used}, known)


def _from_arrays(arrays: archives.Arrays, known: _Known) -> Embedding:
    """The vectors and then their keys, or a vector for each name."""
    (_, first), *others = arrays.items()
    if others and len(exports.shape(first)) == 1:
        return _from_table(exports.from_ids(arrays), known)
    keys = from_columns({name: vectors.untensored(array) for name, array in others})
    return Embedding(vectors.from_array(first), keys=keys.data if others else None)


def _read(path: Path, known: _Known, encoding: str | None) -> Embedding:
    kind, options = path.suffix.lower(), FileOptions(encoding)
    if kind in archives.READERS:
        return _from_arrays(archives.READERS[kind](path, known.names), known)
    if kind in _UNREAD:
        raise ValueError(_UNREAD[kind])
    if kind in (*PARQUET, *ARROW, *WORKBOOK) or not path.is_file():
        return _from_table(read_table(path, options), known)
    refuse_binary(path)
    if kind in JSON:
        by_id = kind == ".json" and exports.json_by_id(read_text(path, encoding))
        return _from_table(exports.from_ids(by_id) if by_id else read_table(path, options), known)
    text = decode(path, encoding)
    start = text.utf8[:HEAD_BYTES].decode(errors="ignore").lstrip()
    if kind not in (".csv", ".tsv") and word2vec.is_word2vec(start):
        found = _from_tokens(*word2vec.read_word2vec(text.utf8.decode().strip()))
        return replace(found, notes=text.notes)
    ending = text.utf8[-HEAD_BYTES:].rstrip().rsplit(b"\n", 2)[-2:]  # the last may be a remark
    is_spaced = not re.search(rb"[,;\t|]|[\])]\Z", b"".join(ending))
    table = read_delimited(Text(evened(text.utf8)), " ") if is_spaced else read_delimited(text)
    return replace(_from_table(table, known), notes=text.notes)


def _from_tokens(tokens: pa.Array, array: Any) -> Embedding:
    found = vectors.from_array(array)
    if not tokens[0].as_py().startswith(word2vec.ROW_PREFIX):
        return Embedding(found, keys=pa.table({"": tokens}))
    numbers = pc.struct_field(pc.extract_regex(tokens, _ROW_TOKEN), "row").cast(pa.int64())
    return Embedding(found, positions=numbers)
