"""The one way from a table's columns to the arrays that `stats/encodings.py` takes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tabee.columns import terms
from tabee.columns.readings import Column, with_flags
from tabee.inputs.arrow import as_floats
from tabee.stats.arrays import Floats
from tabee.stats.bins import Levels
from tabee.stats.covariates import Covariate


def as_covariates(columns: Sequence[Column], table: pa.Table) -> list[Covariate]:
    """One for each column, except that all the words or tags of a text make one, in its name."""
    plain = [column for column in columns if not column.reading.split]
    names, flags = {column.name for column in plain}, defaultdict(list)
    for column in columns:
        if split := column.reading.split:
            name = column.reading.origin
            if name in names:  # the text explains as a category too
                name = f"{'words' if split == terms.WORDS else 'tags'} of {name}"
            flags[name].append(column)
    covariates = [as_covariate(column, table) for column in plain]
    return covariates + [_first_term(name, group, table) for name, group in flags.items()]


def as_covariate(column: Column, table: pa.Table) -> Covariate:
    """Each row's bin, and for a number, date or duration, its value too."""
    codes = column.encode(table)
    if isinstance(column.bins, Levels):
        named = any(
            isinstance(level, str) and not level.isdecimal() for level in column.bins.levels
        )
        return Covariate(column.name, codes, named=named)
    return Covariate(column.name, codes, magnitudes(column, table))


def magnitudes(column: Column, table: pa.Table) -> Floats:
    """Numbers, dates or durations as floats, with NaN where one is missing.

    Times are in the unit of the bins, whatever they come in.
    """
    assert not isinstance(column.bins, Levels)
    column.encode(table.select(column.reading.sources)[:1024])  # refuses a type that has changed
    values = column.reading.read(table)
    if values.null_count == len(values):
        return np.full(len(values), np.nan)
    if column.bins.cuts.dtype.kind not in "mM":
        return as_floats(values)
    times = values.to_numpy(zero_copy_only=False).astype(column.bins.cuts.dtype)
    ticks: Floats = np.where(np.isnat(times), np.nan, times.astype(float))
    return ticks


def _first_term(name: str, flags: Sequence[Column], table: pa.Table) -> Covariate:
    """Each row's level is the first of these terms that it has, and so the most telling."""
    table = with_flags(table, (flag.reading for flag in flags))
    held = [*(flag.encode(table) == 1 for flag in flags), np.ones(len(table), bool)]
    return Covariate(name, np.argmax(held, axis=0), named=True)
