"""What pandas and Hugging Face keep beside an Arrow table: periods, intervals and class names."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError

# What the Python class of an extension type raises, through Arrow, for settings that it rejects.
EXTENSION_ERRORS = (TypeError, KeyError, AssertionError)
NO_CLASS = -1  # Hugging Face's label for a row that has none, as in a test split
# The names of periods in files written before pandas 2.2.
_OLD_PERIODS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_CLASSES = b"tabee.classes"

# For each column that is stored as class numbers, their names. It has none if its files disagree.
Classes = Mapping[str, tuple[str, ...]]


def interpreted(data: pa.Table) -> pa.Table:
    """The table with its periods as dates, its intervals as text and its classes by name."""
    classes = dict(class_names(data.schema))
    try:
        stored = json.loads((data.schema.metadata or {}).get(b"huggingface", "{}"))
        features = stored.get("info", {}).get("features") or {}
        for position, field in enumerate(data.schema):
            if (kind := _pandas_type(field)) or field.name in features:
                chunks = data.column(position).chunks or [pa.nulls(0, field.type)]
                read = [
                    _from_pandas_type(chunk, *kind)
                    if kind
                    else _named(chunk, features[field.name], field.name, classes)
                    for chunk in chunks
                ]
                if read[0].type != field.type:
                    data = data.set_column(position, field.name, pa.chunked_array(read))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise _damaged(error) from error
    if classes:
        data = data.replace_schema_metadata(with_classes(data.schema, classes).metadata)
    return data


def class_names(schema: pa.Schema) -> Classes:
    """The classes that `interpreted` has named in a table."""
    noted = json.loads((schema.metadata or {}).get(_CLASSES, "{}"))
    return {column: tuple(names) for column, names in noted.items()}


def with_classes(schema: pa.Schema, classes: Classes) -> pa.Schema:
    return schema.with_metadata((schema.metadata or {}) | {_CLASSES: json.dumps(classes)})


def saved_index(data: pa.Table) -> tuple[list[str], pa.Table | None, bool]:
    """The columns that hold a pandas index, its labels, and whether one was saved at all."""
    try:
        saved = (data.schema.pandas_metadata or {}).get("index_columns", [])
        keys = [key for key in saved if key in data.column_names]
        index = data.select(keys) if keys else None
        for span in (key for key in saved if isinstance(key, dict)):
            bounds = span["start"], span["stop"], span["step"]
            if len(range(*bounds)) == len(data):
                index = pa.table({str(span["name"]): np.arange(*bounds)})
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise _damaged(error) from error
    return keys, index, bool(saved)


def _damaged(error: Exception) -> TabeeError:
    return TabeeError(
        f"the metadata that pandas or Hugging Face saved with the table is damaged ({error}). "
        "Save the table again, or read it with PyArrow and pass table.replace_schema_metadata()."
    )


def _pandas_type(field: pa.Field) -> tuple[str, dict[str, Any]] | None:
    """The name and parameters of a pandas extension type, registered with Arrow or not."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if isinstance(kind, pa.ExtensionType):
        name, settings = kind.extension_name, kind.__arrow_ext_serialize__()
    else:
        tags = field.metadata or {}
        name = tags.get(b"ARROW:extension:name", b"").decode()
        settings = tags.get(b"ARROW:extension:metadata")
    return (name, json.loads(settings)) if name in ("pandas.period", "pandas.interval") else None


def _from_pandas_type(values: pa.Array, name: str, settings: dict[str, Any]) -> pa.Array:
    import pandas as pd

    if pa.types.is_dictionary(values.type):
        levels = _from_pandas_type(values.dictionary, name, settings)
        return pa.DictionaryArray.from_arrays(values.indices, levels, ordered=values.type.ordered)
    values = getattr(values, "storage", values)
    if name == "pandas.period":
        unit = re.sub(
            "[A-Za-z]+", lambda word: _OLD_PERIODS.get(word[0], word[0]), settings["freq"]
        )
        ordinals = values.fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=unit).to_timestamp())
    sides = (side.to_pandas() for side in values.flatten())
    return interval_texts(pd.arrays.IntervalArray.from_arrays(*sides, settings["closed"]))


def interval_texts(intervals: Any) -> pa.Array:
    return pa.array([*map(str, intervals)], pa.string(), mask=intervals.isna())


def by_name(values: pa.Array, names: Sequence[str]) -> pa.Array:
    """Class numbers, or lists of them, as their names. Other values stay as they are."""
    feature = {"_type": "ClassLabel", "names": names}
    return _named(values, [feature] if pa.types.is_nested(values.type) else feature, "", {})


def _named(
    values: pa.Array, feature: Any, column: str, found: dict[str, tuple[str, ...]]
) -> pa.Array:
    """Class numbers as names, also inside lists and records. The names are added to `found`."""
    kind = values.type
    if "ClassLabel" not in str(feature):
        return values
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
        lists = pa.concat_arrays([values.cast(pa.large_list(kind.value_type))])  # no offset
        items = _named(lists.values, inner, column, found)
        return pa.LargeListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
    if pa.types.is_struct(kind):
        if feature.get("_type") == "Sequence":  # a sequence of records is stored as their lists
            feature = {name: [inner] for name, inner in feature["feature"].items()}
        names = [field.name for field in kind]
        fields = [
            _named(child, feature.get(name), f"{column}.{name}", found)
            for name, child in zip(names, values.flatten(), strict=True)
        ]
        return pa.StructArray.from_arrays(fields, names, mask=values.is_null())
    if not (pa.types.is_integer(kind) and feature.get("_type") == "ClassLabel"):
        return values
    found[column] = tuple(map(str, feature["names"]))
    known = dict(enumerate(found[column]))
    numbers = [n for n in values.unique().drop_null().to_pylist() if n != NO_CLASS]
    levels = pa.array([known.get(n, str(n)) for n in numbers], pa.string())
    return pa.DictionaryArray.from_arrays(pc.index_in(values, pa.array(numbers, kind)), levels)
