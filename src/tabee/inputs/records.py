"""Nested records, whose fields become columns such as "metadata.genre"."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from tabee.inputs.column_names import unique_names
from tabee.inputs.sequences import MOST_FIELDS
from tabee.inputs.table import Table

# Records that are one value each: Spark's vector, and Hugging Face's picture or sound.
_WHOLE = ({"type", "size", "indices", "values"}, {"bytes", "path"})


def flattened(table: Table) -> Table:
    """The table with each record's fields in the record's place."""
    if not any(map(_is_record, table.data.schema.types)):
        return table
    stored = zip(table.data.column_names, table.data.columns, strict=True)
    columns = [values for name, column in stored for _, values in fields_of(name, column)]
    places = field_places(table.data.schema)
    records = {name: home for name, (home, _) in places.items() if name != home}
    return replace(table, data=pa.table(columns, list(places)), records=records)


def field_places(schema: pa.Schema) -> dict[str, tuple[str, int]]:
    """For each column of the flattened table, the stored column and its number in `fields_of`."""
    places = [
        (name, field.name, number)
        for field in schema
        for number, (name, _) in enumerate(fields_of(field.name, pa.chunked_array([], field.type)))
    ]
    # A stored column keeps its name, even where a field would have the same.
    own_first = sorted(places, key=lambda place: place[0] != place[1])
    names = dict(zip(own_first, unique_names(place[0] for place in own_first), strict=True))
    return {names[place]: place[1:] for place in places}


def fields_of(name: str, column: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """A record's fields at any depth, or else the column itself."""
    if not _is_record(column.type):
        yield name, column
        return
    for field, values in zip(column.type, column.flatten(), strict=True):
        yield from fields_of(f"{name}.{field.name}", values)


def _is_record(kind: pa.DataType) -> bool:
    names = {field.name for field in kind} if pa.types.is_struct(kind) else set()
    return 0 < len(names) <= MOST_FIELDS and names not in _WHOLE
