"""Rows that share a key, and the column that says how many they are."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import decoded, plain
from tabee.stats.arrays import Ints


def joint_codes(table: pa.Table, key: Sequence[str]) -> Ints:
    """A number from 0 for each distinct value of the key's columns, or -1 where one is missing."""
    codes, missing = np.zeros(len(table), np.int64), np.zeros(len(table), bool)
    for number, name in enumerate(key):
        cells = decoded(plain(table[name]))
        if pa.types.is_nested(cells.type):
            raise TabeeError(f"{name!r} holds lists or records, so it is no key. Name another.")
        coded = cells.dictionary_encode("encode")
        codes = codes * len(coded.dictionary) + coded.indices.to_numpy()
        codes = np.unique(codes, return_inverse=True)[1] if number else codes
        missing |= pc.is_null(cells, nan_is_null=True).to_numpy(False)
    return np.where(missing, -1, codes)


def with_row_counts(
    table: pa.Table, key: Sequence[str], matches: Ints
) -> tuple[pa.Table, dict[str, tuple[str, ...]]]:
    """The table with each key's number of rows, if that varies; and `Data.counted_by`.

    `matches` holds the place of each row's vector, or -1 if it has none.
    """
    name, counts = f"number of {listing(key, len(key))} rows", rows_per_code(matches)
    if name in table.column_names or not np.ptp(counts[matches >= 0]):
        return table, {}
    return table.append_column(name, pa.array(counts)), {name: tuple(key)}


def rows_per_code(codes: Ints) -> Ints:
    """For each row, how many rows have its code. Those of -1 count together, as nulls do in SQL."""
    return np.bincount(codes + 1)[codes + 1]
