"""A Parquet file, folder or glob as one table. Hive folders such as year=2024 are columns."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from tabee.errors import TabeeError, listing
from tabee.inputs.binary import refuse_binary
from tabee.inputs.hugging_face import is_saved_dataset
from tabee.inputs.metadata import EXTENSION_ERRORS, class_names, interpreted, with_classes
from tabee.inputs.sizes import PROBE_ROWS

PARQUET = (".parquet", ".pq", ".parq")
_MARKER = re.compile(r"\.|_[^=]*$")  # Spark and Hive leave such as _SUCCESS and .part-0.crc
_PART_ROWS = 1 << 18
_BATCH_VALUES = 1 << 21
# Formats that keep deleted and replaced rows in their Parquet files, and a log of which count:
# what marks each one's folder, and a call that reads it.
_VERSIONED = {
    "a Delta Lake": ("_delta_log", "deltalake.DeltaTable({!r}).to_pyarrow_table()"),
    "an Iceberg": ("metadata/*.metadata.json*", "spark.read.format('iceberg').load({!r})"),
    "a Hudi": (".hoodie", "spark.read.format('hudi').load({!r})"),
    "a Paimon": ("snapshot/snapshot-*", "spark.read.format('paimon').load({!r})"),
}


def is_glob(path: Path) -> bool:
    return glob.has_magic(str(path)) and not path.exists()


def is_parquet_set(path: Path) -> bool:
    """Whether a path stands for several Parquet files."""
    return is_glob(path) or (path.is_dir() and not is_saved_dataset(path))


def read_file(path: Path) -> pa.Table:
    with _opened(str(path)) as file:
        return _checked(file.read())


@dataclass(frozen=True)
class Part:
    """Some row groups of one file, with the values that its folders give."""

    file: str
    groups: Sequence[int]
    rows: int
    values: int
    folders: pa.Table

    def read(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        stored = [name for name in columns if name not in self.folders.column_names]
        size = max(1024, min(_PART_ROWS, _BATCH_VALUES * self.rows // max(self.values, 1)))
        # Without a buffer, Arrow would hold a whole row group's bytes.
        with _opened(self.file, buffer_size=1 << 20, pre_buffer=False) as file:
            metadata = file.schema_arrow.metadata  # each file may number its classes its own way
            for batch in file.iter_batches(size, self.groups, stored, use_threads=False):
                # pa.table(batch) would tie every column's life to the vectors'.
                table = _checked(pa.Table.from_batches([batch]))
                table = interpreted(table.replace_schema_metadata(metadata))
                for name in (name for name in columns if name not in stored):
                    table = table.append_column(name, pa.repeat(self.folders[name][0], len(batch)))
                yield table


@dataclass(frozen=True)
class ParquetFiles:
    schema: pa.Schema
    parts: list[Part]

    @property
    def values(self) -> int:
        return sum(part.values for part in self.parts)

    def read(self) -> pa.Table:
        tables = [table for part in self.parts for table in part.read(self.schema.names)]
        whole = pa.concat_tables(
            tables or [self.schema.empty_table()], promote_options="permissive"
        )
        return whole.replace_schema_metadata(self.schema.metadata)


def find_files(path: Path) -> ParquetFiles:
    """The files in order of name, checked to agree on their columns. Few rows are read."""
    import pyarrow.dataset as ds

    base = next(folder for folder in (path, *path.parents) if not is_glob(folder))
    names = _file_names(path, base)
    footers, schemas = {}, {}
    if not path.is_file():
        _refuse_versioned(names)
        _refuse_other_formats(names, base)
    for name in names:
        with _opened(name) as file:
            footers[name] = file.metadata
            schemas[name] = interpreted(file.schema_arrow.empty_table()).schema
    filled = {name: schema for name, schema in schemas.items() if footers[name].num_rows}
    schema = _common_schema(filled) if filled else schemas[names[0]]
    width = _values_per_row(next(iter(filled))) if filled else 0
    if path.is_file():
        return ParquetFiles(schema, [*_parts(names[0], footers[names[0]], width, pa.table({}))])
    try:
        dataset = _hive_dataset(names, base)
    except pa.ArrowException as error:
        raise TabeeError(
            f"the folders of {str(path)!r} do not fit its files ({error}). Pass a glob for the "
            "files of one folder, or read the table with pandas."
        ) from error
    fragments = list(dataset.get_fragments())
    stored = {*schema.names, *fragments[0].physical_schema.names}
    folders = pa.schema(field for field in dataset.schema if field.name not in stored)
    parts: list[Part] = []
    for name, fragment in zip(names, fragments, strict=True):
        values = ds.get_partition_keys(fragment.partition_expression)
        parts += _parts(name, footers[name], width, pa.Table.from_pylist([values], folders))
    return ParquetFiles(pa.schema([*schema, *folders], schema.metadata), parts)


def _hive_dataset(names: list[str], base: Path) -> Any:
    """The files as a data set that keeps a folder's leading zeros, as in zip=01234."""
    import pyarrow.dataset as ds

    dataset = ds.dataset(names, partitioning="hive", partition_base_dir=str(base))
    folders = {folder for name in names for folder in Path(name).relative_to(base).parts[:-1]}
    codes = {unquote(found[1]) for folder in folders if (found := re.match(r"(.+)=0\d", folder))}
    if not codes:
        return dataset
    fields = (
        f.with_type(pa.string()) if f.name in codes else f for f in dataset.partitioning.schema
    )
    as_text = ds.partitioning(pa.schema(fields), flavor="hive")
    return ds.dataset(names, partitioning=as_text, partition_base_dir=str(base))


def _file_names(path: Path, base: Path) -> list[str]:
    try:
        matches = list(base.glob(str(path.relative_to(base)))) if is_glob(path) else [path]
    except ValueError as error:
        raise TabeeError(
            f"{str(path)!r} is not a valid glob. For all folders below, write **/*.parquet."
        ) from error
    names = {
        str(file)
        for match in matches
        for file in (match.rglob("*") if match.is_dir() else [match])
        if file.is_file() and not any(map(_MARKER.match, file.relative_to(base).parts))
    }
    if not names:
        raise TabeeError(f"there are no Parquet files at {str(path)!r}. Check the path.")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def _refuse_versioned(names: list[str]) -> None:
    for folder in sorted({above for name in names for above in Path(name).resolve().parents}):
        for kind, (marker, reader) in _VERSIONED.items():
            if any(folder.glob(marker)):
                raise TabeeError(
                    f"{str(folder)!r} is {kind} table, whose Parquet files also hold deleted and "
                    f"replaced rows. Pass its current rows: {reader.format(str(folder))}. For the "
                    "command, first write them as Parquet to another folder."
                )


def _refuse_other_formats(names: list[str], base: Path) -> None:
    """A file that is not Parquet may hold rows too, so it is not passed over in silence."""
    others = [name for name in names if not _is_parquet(Path(name))]
    if not others:
        return
    if saved := [folder for folder in Path(others[0]).parents if is_saved_dataset(folder)]:
        remedy = f"Name the data set's own folder, {str(saved[0])!r}"
    elif parquet := sorted(set(names) - set(others)):
        pattern = base / "**" / f"*{Path(parquet[0]).suffix}"
        remedy = f"Name the Parquet files alone, as in {str(pattern)!r}"
    else:
        remedy = "Name one file, or join the files with pandas.concat and pass the result"
    raise TabeeError(
        f"{others[0]!r} is not a Parquet file, and a folder or glob may hold no others. {remedy}."
    )


def _is_parquet(file: Path) -> bool:
    if file.suffix.lower() in PARQUET:
        return True
    with suppress(OSError), file.open("rb") as contents:  # Hive gives its files no ending
        return contents.read(4) == b"PAR1"
    return False


def _values_per_row(name: str) -> int:
    """An estimate from the first rows. PyArrow aborts on a damaged footer's own counts."""
    with _opened(name, buffer_size=1 << 20, pre_buffer=False) as file:
        schema = file.schema_arrow
        nested = [f.name for f in schema if getattr(f.type, "storage_type", f.type).num_fields]
        head = next(file.iter_batches(PROBE_ROWS, columns=nested), None) if nested else None
    inside = sum(map(_count_values, head.columns)) // len(head) if head else 0
    return len(schema) - len(nested) + inside


def _count_values(array: pa.Array) -> int:
    array = getattr(array, "storage", array)
    if isinstance(array, pa.StructArray):
        return sum(map(_count_values, array.flatten()))
    return _count_values(array.values) if array.type.num_fields else len(array)


def _parts(name: str, footer: Any, width: int, folders: pa.Table) -> Iterator[Part]:
    groups: list[int] = []
    rows = 0
    for number in range(footer.num_row_groups):
        groups.append(number)
        rows += footer.row_group(number).num_rows
        if rows >= _PART_ROWS or (rows and number == footer.num_row_groups - 1):
            yield Part(name, groups, rows, rows * width, folders)
            groups, rows = [], 0


def _common_schema(schemas: dict[str, pa.Schema]) -> pa.Schema:
    first = next(iter(schemas))
    known: dict[str, tuple[str, pa.DataType]] = {}
    for name, schema in schemas.items():
        if odd := sorted(set(schema.names) ^ set(schemas[first].names)):
            raise TabeeError(
                f"{name!r} and {first!r} do not both have the columns "
                f"{listing(list(map(repr, odd)))}. Write all files with one schema."
            )
        for field in (field for field in schema if not pa.types.is_null(field.type)):
            home, kind = known.setdefault(field.name, (name, field.type))
            if _family(kind) != _family(field.type):
                raise TabeeError(
                    f"{field.name!r} holds {field.type} in {name!r} but {kind} in {home!r}. "
                    "Write all files with one schema."
                )
    each = [*map(class_names, schemas.values())]
    classes = {
        column: names if all(file_classes.get(column) == names for file_classes in each) else ()
        for column, names in each[0].items()
    }
    return with_classes(schemas[first], classes)


def _family(kind: pa.DataType) -> str:
    """A type's name, without the flavours that different writers choose for the same data."""
    return re.sub(
        r"large_|fixed_size_|_view|(item|element): |\[\d+\]| not null|, indices=\w+", "", str(kind)
    )


def _checked(table: pa.Table) -> pa.Table:
    """The data, once validated: damage can leave invalid UTF-8 or dictionary codes."""
    table.validate(full=True)
    return table


@contextmanager
def _opened(name: str, **options: Any) -> Iterator[Any]:
    """The open file. A failure to read it becomes an error that names it."""
    import pyarrow.parquet as pq

    try:
        # As nanoseconds, Spark's timestamps would wrap around outside the years 1678 to 2261.
        with pq.ParquetFile(name, coerce_int96_timestamp_unit="us", **options) as file:
            yield file
    except (OSError, ValueError, pa.ArrowException, *EXTENSION_ERRORS) as error:
        raise TabeeError(f"cannot read {name!r} as Parquet: {_fault(Path(name), error)}") from error


def _fault(file: Path, error: Exception) -> str:
    """What is wrong with a file, and its remedy. Only a damaged one should be restored."""
    cause = str(error).strip().rstrip(".")
    if isinstance(error, TabeeError):
        return str(error)
    if isinstance(error, MemoryError | NotImplementedError):
        return f"{cause}. Write it again in smaller row groups, with default settings."
    try:
        with file.open("rb") as contents:
            head = contents.read(64)
        if head.strip(b"\0") and not head.startswith(b"PAR"):
            refuse_binary(file)
            if head.startswith(b"version https://git-lfs"):
                return "it only points to a file in Git LFS. Fetch that with git lfs pull."
            return "it holds text. Give it the ending of its format, such as .csv."
    except OSError as refusal:
        return f"{refusal.strerror}. Check the path and its permissions."
    except ValueError as other_format:
        return f"{other_format}."
    if head.startswith(b"PARE"):
        return "it is encrypted. Read it with its key, and pass the table."
    return f"{cause}. It is damaged or unfinished, so write or copy it again."
