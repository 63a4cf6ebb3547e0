"""A column's typical value among some rows."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns.values import cut_texts
from tabee.inputs.arrow import decoded, to_numpy


def median(values: pa.Array) -> Any:
    """Of numbers, dates or durations, as a NumPy value; None if all are missing."""
    numbers, missing = to_numpy(values)
    present = numbers[~np.isnan(numbers) & (True if missing is None else ~missing)]
    if not len(present):
        return None
    if present.dtype.kind in "mM":
        return np.partition(present, (len(present) - 1) // 2)[(len(present) - 1) // 2]
    with np.errstate(invalid="ignore", over="ignore"):
        return np.median(present.astype(float))


def median_text(values: pa.Array, kind: str, estimated: bool) -> str:
    """An `estimated` one, from a sample, keeps fewer digits and says so."""
    if (middle := median(values)) is None or np.isnan(middle):
        return "missing"
    if kind == "number":
        middle = float(f"{middle:.{4 if estimated else 6}g}")
    return f"{'about ' if estimated else ''}{cut_texts(np.array([middle]), kind)[0]}"


def commonest(values: pa.Array) -> tuple[Any, float]:
    """The commonest level, which may be None for missing, and its share of the rows."""
    tally = pc.value_counts(decoded(values))
    top = tally[int(tally.field("counts").to_numpy().argmax())].as_py()
    return top["values"], top["counts"] / len(values)
