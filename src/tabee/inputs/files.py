"""The one reader of table files, shared by the library and the command."""

import csv
import lzma
import os
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeGuard, final

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError
from tabee.inputs.binary import refuse_binary as refuse_binary
from tabee.inputs.compression import COMPRESSED, unpack
from tabee.inputs.delimited import read_delimited
from tabee.inputs.folders import refuse_foreign_folder
from tabee.inputs.frames import from_arrow, from_numpy
from tabee.inputs.grids import from_grid
from tabee.inputs.hugging_face import dataset_files, is_saved_dataset
from tabee.inputs.json_files import read_json
from tabee.inputs.metadata import EXTENSION_ERRORS
from tabee.inputs.parquet import PARQUET, find_files, is_glob, read_file
from tabee.inputs.table import Table
from tabee.inputs.text import decode
from tabee.inputs.workbooks import sheet_cells, with_durations

ARROW = (".arrow", ".feather", ".ipc", ".arrows")
JSON = (".jsonl", ".ndjson", ".json")
WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CSV = (".csv", ".tsv", ".tab", ".psv")  # endings that name a separator
DELIMITED = (*CSV, ".txt", ".data", ".dat")
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RecursionError,
    NotImplementedError,  # from a ZIP archive of an unknown version
    pa.ArrowException,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    csv.Error,
)


@final
@dataclass(frozen=True)
class FileOptions:
    """`as_text` names columns whose text the reader must leave for the user's own `kinds`."""

    encoding: str | None = None
    sheet: str | int | None = None
    as_text: Collection[str] = ()


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def read_table(path: Path, options: FileOptions) -> Table:
    kind = path.suffix.lower()
    if is_saved_dataset(path):
        return from_arrow(pa.concat_tables(map(_read_arrow, dataset_files(path))))
    if not path.is_file():
        return from_arrow(find_files(path).read())
    if kind in PARQUET:
        return from_arrow(read_file(path))
    if kind in ARROW:
        return from_arrow(_read_arrow(path))
    if kind in JSON:
        refuse_binary(path)
        text = decode(path, options.encoding)
        table = read_json(text.utf8.decode())
        return replace(table, notes=text.notes + table.notes)
    if kind in WORKBOOK:
        return with_durations(from_grid(sheet_cells(path, options.sheet), options.as_text))
    if kind in DELIMITED:
        refuse_binary(path)
        text = decode(path, options.encoding)
        return read_delimited(text, as_text=options.as_text, is_csv=kind in CSV)
    if kind == ".npy":
        return from_numpy(_read_array(path))
    refuse_binary(path)
    raise ValueError(
        "its name does not end in .parquet, .csv, .tsv, .arrow, .jsonl, .xlsx or .npy. "
        "Give it the ending of its format"
    )


def _read_arrow(path: Path) -> pa.Table:
    source = pa.memory_map(str(path))
    is_file = source.read_at(6, 0) == b"ARROW1"
    try:
        data = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source).read_all()
        data.validate(full=True)  # Arrow trusts the file's offsets, and crashes on a wrong one
    except EXTENSION_ERRORS as error:
        raise ValueError(
            "a column's type cannot be rebuilt, as happens to the output of pandas.cut. Save "
            "that column as text, with column.cat.rename_categories(str)"
        ) from error
    except (OSError, pa.ArrowInvalid) as error:
        if not is_file and source.read_at(4, 0) != b"\xff" * 4:
            refuse_binary(path)
        raise ValueError(f"it is not a whole Arrow file ({error}). Save it again") from error
    return data


def _read_array(path: Path) -> Any:
    try:
        # Mapping checks the header's shape against the file's size before any memory is taken.
        return np.array(np.lib.format.open_memmap(path, "r"))
    except (
        ValueError,
        EOFError,
        TypeError,
        OverflowError,
        SyntaxError,
        tokenize.TokenError,
    ) as error:
        raise ValueError(
            "it is damaged, or holds Python objects, which tabee never unpickles. Save the table "
            "again, as Parquet if it has text"
        ) from error


@contextmanager
def opened(name: Any) -> Iterator[Path]:
    """The path of the file's plain contents. A failure to read becomes an error that names it."""
    path = Path(name).expanduser()
    try:
        if not (path.exists() or is_glob(path)):
            raise TabeeError(f"there is no file {str(name)!r}. Check the path.")
        refuse_foreign_folder(path)
        if path.is_file() and not path.stat().st_size:
            raise ValueError("it is empty")
        if path.suffix.lower() in COMPRESSED:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                yield unpack(path, Path(folder))
        else:
            yield path
    except TabeeError:
        raise
    except MemoryError as error:
        raise TabeeError(
            f"cannot read {str(name)!r}: it does not fit in memory. Convert it to Parquet, which "
            "tabee reads a part at a time."
        ) from error
    except _DAMAGE as error:
        cause = str(error).strip().rstrip(".")
        raise TabeeError(f"cannot read {str(name)!r}: {cause}.") from error
