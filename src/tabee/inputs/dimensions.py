"""Which of an embedding's columns are its dimensions, when the user has not named them.

A key, a year or a price among them would decide the cohorts by its scale alone. What is plainly
such a column is left out, and what may be one is refused.
"""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import as_floats, is_text, plain
from tabee.inputs.naming import numbered, stem
from tabee.inputs.sizes import PROBE_ROWS
from tabee.inputs.vectors import Vectors, from_columns, is_number
from tabee.stats.arrays import Array, Bools, Floats, Ints
from tabee.stats.sampling import subsample

_FEWEST_ROWS = 10  # fewer values may all be round, or equal another column's, by chance
_OUTWEIGHS = 10  # with this many times the others' spread, a column holds 99% of the variance
_SINGLE_DIGITS = 1 << 21  # above this, single precision has at most two bits for a fraction
_KEY_NAME = re.compile(r"((^|[^A-Za-z])(?i:id|key|index)|[a-z](ID|Id|Key|Index))$")


def dimension_columns(data: pa.Table, table: pa.Table | None) -> list[str]:
    """The columns of `data` that are dimensions. `table` is the table that they embed."""
    for name, column in zip(data.column_names, data.columns, strict=True):
        if is_text(column.type) and _mostly_fractions(plain(column[:PROBE_ROWS])):
            raise TabeeError(
                f"the embedding's column {name!r} holds text among its numbers, or numbers as "
                "text. Make every cell a number."
            )
    numbers = data.select([field.name for field in data.schema if is_number(field.type)])
    if not (names := numbers.num_columns and among_numbers(from_columns(numbers), table)):
        raise TabeeError(
            "the embedding has no dimensions among its columns "
            f"{listing(list(map(repr, data.column_names)))}. Pass one column of numbers per "
            "dimension, or one column of lists."
        )
    return names


def among_numbers(columns: Vectors, table: pa.Table | None) -> list[str]:
    """The names of the numeric columns that are dimensions.

    Keys are always left out. Other stray columns are only looked for if there is a `table`.
    """
    names = np.array(columns.names, object)
    if not columns.rows or not len(names):
        return list(names)
    rows = subsample(columns.rows, PROBE_ROWS)
    with np.errstate(all="ignore"):
        values = np.nan_to_num(columns.read(rows).astype(float), posinf=0, neginf=0)
        used = ~_keys(names, values)
        if table is None or not used.any():
            return list(names[used])
        series = set(numbered(list(names[used])))
        in_series = np.array([name in series for name in names])
        copies = _copies(names, values, table, rows if len(table) == columns.rows else None)
        if series:
            used &= in_series
        if not copies[used].all():  # if all are copies, the user chose them from the table
            used[used] = ~_rounder_than_most(values[:, used])
            # The table may hold a few of the dimensions as well, for a plot.
            doubtful = copies & used & ~(in_series & np.isin(names, table.column_names))
            _refuse(names[doubtful], "also in the table", names[used & ~doubtful])
            heavy = _outweighs(values[:, used], [*map(stem, names[used])])
            _refuse(names[used][heavy], "on a far larger scale", names[used][~heavy])
    return list(names[used])


def _keys(names: Array, values: Floats) -> Bools:
    """Whole numbers that are named like a key, or are all distinct and unlike the other columns."""
    whole = _are_round(values, 0)
    keys: Bools = whole & np.array([bool(_KEY_NAME.search(name)) for name in names])
    if len(values) < _FEWEST_ROWS:
        return keys
    distinct: Bools = np.zeros(len(names), bool)
    distinct[whole] = np.diff(np.sort(values[:, whole], axis=0), axis=0).all(axis=0)
    if whole.all():  # such as quantised vectors
        distinct &= _outweighs(values, names) | (
            len(values) > 256 and 2 * distinct.sum() < len(names)
        )
    return keys | distinct


def _rounder_than_most(values: Floats) -> Bools:
    """Which columns hold whole numbers or prices, while most hold finer fractions.

    Columns within ±1 are exempt, since they may be flags or saturated units.
    """
    found = np.zeros(values.shape[1], bool)
    for decimals in (0, 2) if len(values) >= _FEWEST_ROWS else ():
        round_ = _are_round(values, decimals) & (np.abs(values).max(axis=0) > 1)
        if 2 * (~_are_round(values, decimals) | found).sum() >= len(found):
            found |= round_ & (np.ptp(values, axis=0) > 0)
    return found


def _are_round(values: Floats, decimals: int) -> Bools:
    """Which columns have at most this many decimals, allowing for float32's rounding."""
    rounded = values.round(decimals)
    single = (values.astype(np.float32) == values).all(axis=0)
    same = (np.where(single, rounded.astype(np.float32), rounded) == values).all(axis=0)
    blurred = single & ((np.abs(values) * 10**decimals > _SINGLE_DIGITS).mean(axis=0) > 0.5)
    may_be_key = (decimals == 0) & (values.min(axis=0) >= 0)
    return np.asarray(same & (may_be_key | ~blurred))


def _outweighs(values: Floats, groups: Iterable[str]) -> Bools:
    """Which columns are in a group whose variance dwarfs that of the smaller half of all groups."""
    homes = np.unique([*groups], return_inverse=True)[1]
    variances = np.bincount(homes, values.var(axis=0))
    lighter = np.sort(variances)[: (len(variances) + 1) // 2].sum()
    return np.asarray((variances[homes] > _OUTWEIGHS**2 * lighter) & (lighter > 0))


def _copies(names: Array, values: Floats, table: pa.Table, rows: Ints | None) -> Bools:
    """Which columns repeat one of the table's: by name in any order, or else row for row."""
    ours = {field.name: table[field.name] for field in table.schema if is_number(field.type)}
    theirs, seen = values.astype(np.float32).T, set()
    if rows is not None and len(rows) >= _FEWEST_ROWS:
        seen = {_single(column.take(rows)).tobytes() for column in ours.values()}
    return np.array(
        [
            (dimension.tobytes() in seen and np.ptp(dimension) > 0)
            or (name in ours and np.isin(dimension, _single(ours[name])).mean() > 0.5)
            for name, dimension in zip(names, theirs, strict=True)
        ]
    )


def _single(column: pa.ChunkedArray) -> Array:
    return np.nan_to_num(as_floats(column), posinf=0, neginf=0).astype(np.float32)


def _refuse(doubtful: Array, why: str, others: Array) -> None:
    if len(doubtful) and len(others):
        example = ",".join(others[:3]) + ",..." * (len(others) > 3)
        raise TabeeError(
            f"the embedding's {listing(list(map(repr, doubtful)))} may not belong with its other "
            f"dimensions, being {why}. Drop what does not belong, or name the dimensions after a "
            f"file's name, as in 'vectors.csv:{example}'. If every column is one, pass "
            "embedding.to_numpy(), or 'vectors.csv:*'."
        )


def _mostly_fractions(texts: pa.Array) -> bool:
    return bool(
        2 * pc.match_substring_regex(texts, r"^-?\d*[.,]\d+(e.\d+)?$").true_count > len(texts)
    )
