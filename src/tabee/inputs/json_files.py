"""JSON Lines, and JSON as pandas and vector stores write tables in it."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabee.inputs.frames import from_arrow, from_columns
from tabee.inputs.replies import columns_in, holds_objects, unwrapped
from tabee.inputs.sequences import MOST_FIELDS, by_field, to_column
from tabee.inputs.table import Table, assemble, own_labels

_SPACE = re.compile(r"\s*")
_ANY_FILE_CELLS = 1 << 27  # beyond this, a file needs a character for each cell of its table
_CELL_CHARACTERS = len('"a":1')
_PLAIN_TYPES = ("boolean", "bigint", "ubigint", "double")


def read_json(text: str) -> Table:
    """A record on each line, a list of records, or an object that holds a table."""
    values = _values(text)
    if re.match(r"\s*\{", text):
        first = next(values)
        if next(values, None) is None:
            return _table_in(first)
    has_nameless_key = '"":' in text  # DuckDB would leave its record as text
    if not has_nameless_key and (data := _read_quickly(text)) is not None:
        return from_arrow(data)
    records = list(_values(text))
    return _table_in(records[0] if len(records) == 1 else records)


def _values(text: str) -> Iterator[Any]:
    """The JSON values that follow one another in a text."""
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"it is not JSON at line {error.lineno:,}, character {error.colno:,} "
                f"({error.msg}). Correct or delete that line"
            ) from error
        yield value


def _read_quickly(text: str) -> pa.Table | None:
    """The records as DuckDB reads them, which is several times faster than Python.

    None where it fails, as it does on keys that differ only in case.
    """
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        copy = Path(folder, "records.json")
        copy.write_bytes(text.encode())
        with suppress(duckdb.Error):
            # By default, many or sparse keys would be folded into one column.
            found = database.read_json(
                str(copy),
                sample_size=-1,
                map_inference_threshold=-1,
                field_appearance_threshold=0.0,
            )
            if _is_faithful(found.columns):
                _check_cells(len(found.columns), text.count("{"), len(text))
                types = zip(found.columns, found.types, strict=True)
                columns = {name: str(_as_written(kind, database)) for name, kind in types}
                return database.read_json(str(copy), columns=columns).to_arrow_table()
    return None


def _is_faithful(names: list[str]) -> bool:
    """Whether DuckDB kept the file's own names.

    It invents "json" if it finds no records, and "A_1" for "A" if it has seen "a".
    """
    lowered = {name.lower() for name in names}
    renamed = any(name.lower().removesuffix("_1") in lowered - {name.lower()} for name in names)
    return names != ["json"] and not renamed


def _as_written(kind: Any, database: Any) -> Any:
    """DuckDB's type, with text left as text. It would move times to UTC and quote mixed values.

    The module's own functions would open a lasting database, whose threads a forked child lacks.
    """
    if kind.id == "list":
        return database.list_type(_as_written(kind.child, database))
    if kind.id == "struct" and len(kind.children) <= MOST_FIELDS:
        return database.struct_type({n: _as_written(child, database) for n, child in kind.children})
    if kind.id in ("struct", "map"):
        return database.sqltype("MAP(VARCHAR, VARCHAR)")
    return kind if kind.id in _PLAIN_TYPES else database.sqltype("VARCHAR")


def _check_cells(keys: int, records: int, characters: int) -> None:
    if keys * records > max(_ANY_FILE_CELLS, characters):
        raise ValueError(
            f"its records have {keys:,} different keys, and few of them each. Give all records "
            "the same keys, or pass a data frame of the columns that matter"
        )


def _table_in(value: Any) -> Table:
    value = unwrapped(value)
    if isinstance(value, list):
        return _from_records(value)
    if not isinstance(value, dict) or not value:
        raise ValueError("it holds no table. Write a record on each line, or a list of records")
    if isinstance(value.get("columns"), list) and _are(value.get("data"), list):
        columns = map(to_column, zip(*value["data"], strict=True))  # pandas' orient="split"
        return _with_keys(Table(assemble(value["columns"], columns)), value.get("index"))
    if lists := columns_in(value):
        return from_columns(lists)
    return _from_objects(value) if holds_objects(value) else _from_records([value])


def _from_records(records: list[Any]) -> Table:
    if not any(isinstance(record, dict) for record in records):
        return Table(assemble(["json"], [to_column(records)]))
    if odd := [n for n, record in enumerate(records) if not isinstance(record, dict | None)]:
        raise ValueError(f"its entry {odd[0] + 1:,} is not a record like the others. Delete it")
    keys = [key for record in records for key in record or ()]
    _check_cells(len(set(keys)), len(records), _CELL_CHARACTERS * len(keys))
    return from_columns(by_field(records))


def _from_objects(objects: dict[str, dict[str, Any]]) -> Table:
    """An object for each column, as pandas writes by default, or one for each row."""
    inner = dict.fromkeys(key for record in objects.values() for key in record)
    if not all(map(str.isdecimal, inner)) and len(inner) <= len(objects):
        return _with_keys(_from_records([*objects.values()]), [*objects])
    _check_cells(len(objects), len(inner), _CELL_CHARACTERS * sum(map(len, objects.values())))
    columns = {name: [*map(record.get, inner)] for name, record in objects.items()}
    return _with_keys(from_columns(columns), [*inner])


def _with_keys(table: Table, keys: list[Any] | None) -> Table:
    """The table with its JSON keys: whole numbers as row labels, others as a new `id` column."""
    if not isinstance(keys, list) or len(keys) != len(table.data):
        return table
    if all(re.fullmatch(r"0|[1-9]\d{0,17}", str(key)) for key in keys):
        return replace(table, index=own_labels(pa.table({"": [*map(int, keys)]})), labelled=True)
    if "id" in table.data.column_names:
        return table
    return replace(table, data=table.data.add_column(0, "id", to_column(keys)))


def _are(values: Any, kind: type) -> bool:
    return isinstance(values, list) and {*map(type, values)} == {kind}
