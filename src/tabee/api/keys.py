"""Find a row by its key."""

import functools
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.columns.readings import Reading
from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import decoded
from tabee.model.rows import CountedRows


def find_key(rows: CountedRows, key: Any) -> int:
    """The position of the first row that has this key."""
    if isinstance(key, tuple):
        return _find_composite_key(rows, key)
    model, text = rows.model, str(key)
    names = [
        *dict.fromkeys(filter(None, [model.entity, *rows.data.keys, *model.schema.identifiers]))
    ]

    def search(batch: Batch) -> list[tuple[int, int]]:
        places = (
            pc.index(read_keys(batch, name).cast(pa.string()), text).as_py() for name in names
        )
        return [(n, int(batch.row_numbers[place])) for n, place in enumerate(places) if place >= 0]

    if found := rows.data.source.total(search):
        return min(found)[1]
    where = f"No row has it in {listing([*map(repr, names)])}" if names else "The table has no key"
    raise TabeeError(f"there is no row with the key {key!r}. {where}; give the row's position.")


def _find_composite_key(rows: CountedRows, key: tuple[Any, ...]) -> int:
    names = rows.data.keys
    if len(names) != len(key):
        columns = listing([*map(repr, names)]) or "no column"
        raise TabeeError(f"{key!r} is not a key: the rows are keyed by {columns}.")

    def search(batch: Batch) -> list[int]:
        matches = (
            pc.equal(read_keys(batch, name).cast(pa.string()), str(part))
            for name, part in zip(names, key, strict=True)
        )
        place = pc.index(functools.reduce(pc.and_, matches), True).as_py()
        return [int(batch.row_numbers[place])] if place >= 0 else []

    if found := rows.data.source.total(search):
        return min(found)
    raise TabeeError(f"no row has the key {key!r} in {listing([*map(repr, names)])}.")


def read_keys(batch: Batch, name: str) -> pa.Array:
    """The values of one key column."""
    return decoded(Reading(name, "category").read(batch.table))
