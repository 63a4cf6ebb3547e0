"""Vectors as stores and services export them: records, or an object from ID to vector."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError, listing
from tabee.inputs.frames import from_pandas
from tabee.inputs.replies import is_records, unwrapped
from tabee.inputs.sequences import to_column
from tabee.inputs.table import Table


def is_by_id(value: Any) -> bool:
    """Whether it maps IDs to vectors. Some may be missing, which is refused with their rows."""
    cells = [c for c in value.values() if c is not None] if isinstance(value, Mapping) else []
    return bool(cells) and all(_is_array(c) and shape(c)[:-1] in ((), (1,)) for c in cells)


def shape(value: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested lists as their first items suggest it."""
    if isinstance(value, list | tuple):
        return (len(value), *(shape(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))


def from_records(records: Any) -> Table:
    import pandas as pd

    if not all(isinstance(record, Mapping) for record in records):
        raise TabeeError("only some of the embedding's rows are records. Give all one form.")
    return replace(from_pandas(pd.DataFrame(map(dict, records))), labelled=False)


def from_ids(mapping: Mapping[Any, Any]) -> Table:
    """From each ID to its vector, or to a record that holds it."""
    cells = list(mapping.values())
    index = pa.table({"": to_column(list(mapping))})
    if is_records(cells):
        return replace(from_records(cells), index=index, labelled=True)
    if isinstance(cells[0], list):  # converted once, not on each pass
        return Table(pa.table({"embedding": to_column(cells)}), index, True)
    data = pa.table({"embedding": pa.nulls(len(cells), pa.list_(pa.null()))})
    return Table(data, index, True, {"embedding": np.fromiter(cells, object, len(cells))})


def _is_array(value: Any) -> bool:
    return hasattr(value, "shape") or (isinstance(value, list | tuple) and not is_records(value))


def json_by_id(text: str) -> Mapping[str, Any] | None:
    """The object from ID to vector, if the text holds one. Other JSON is read as a table."""
    if not re.match(r"\s*\{", text):
        return None
    try:
        found = unwrapped(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError:
        return None
    return found if is_by_id(found) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        repeated = [repr(key) for key, n in Counter(key for key, _ in pairs).items() if n > 1]
        raise ValueError(f"it repeats the keys {listing(repeated)}. Keep one vector for each")
    return found
