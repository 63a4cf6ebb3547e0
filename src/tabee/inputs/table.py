"""`Table`, the one form that every table takes once it is read: Arrow columns with unique names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import without_null_levels
from tabee.inputs.column_names import unique_names
from tabee.inputs.metadata import Classes
from tabee.stats.arrays import Array


@dataclass(frozen=True)
class Table:
    """A user's table.

    index: the row labels, if it has any besides 0, 1, 2 and so on.
    labelled: whether its rows have labels at all, as those of pandas always do.
    objects: pandas columns of Python lists or arrays. Those that look like vectors stay
    unconverted until needed, and are null in `data`.
    converted: for each column that the reader turned from text into another type, how.
    records: for each column that is a field of a nested record, the stored column.
    formats: for each `converted` column, the format of its text in the file.
    """

    data: pa.Table
    index: pa.Table | None = None
    labelled: bool = False
    objects: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    converted: Mapping[str, str] = field(default_factory=dict)
    records: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=dict)


def assemble(names: Iterable[object], columns: Iterable[pa.Array]) -> pa.Table:
    arrays = [*map(without_null_levels, columns)]
    if len(lengths := sorted({len(array) for array in arrays})) > 1:
        raise TabeeError(f"the table's columns have {listing(lengths)} rows. Make them equal.")
    return pa.Table.from_arrays(arrays, unique_names(names))


def own_labels(index: pa.Table | None, first: tuple[int, ...] = (0,)) -> pa.Table | None:
    """The index, unless it is nameless and only counts the rows up from one of `first`."""
    if index is None or index.column_names not in (["None"], ["__index_level_0__"], [""]):
        return index
    if pa.types.is_integer(index[0].type) and any(
        np.array_equal(index[0], np.arange(start, start + len(index))) for start in first
    ):
        return None
    return index.rename_columns([""])
