"""A number, date or duration as floats."""

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column
from tabee.inputs.arrow import as_floats
from tabee.stats.arrays import Floats
from tabee.stats.bins import Levels


def magnitudes(column: Column, table: pa.Table) -> Floats:
    """NaN where a value is missing. Times are in the unit of the bins, whatever they come in."""
    assert not isinstance(column.bins, Levels)
    column.encode(table.select(column.reading.sources)[:1024])  # refuses a type that has changed
    values = column.reading.read(table)
    if values.null_count == len(values):
        return np.full(len(values), np.nan)
    if column.bins.cuts.dtype.kind not in "mM":
        return as_floats(values)
    times = values.to_numpy(zero_copy_only=False).astype(column.bins.cuts.dtype)
    return np.where(np.isnat(times), np.nan, times.astype(float))
