"""Cohorts that the user already has: one label per row."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.columns.readings import Column, Reading
from tabee.errors import TabeeError
from tabee.options import MAX_K
from tabee.stats.arrays import Ints
from tabee.stats.bins import Level, Levels

UNASSIGNED = "unassigned"


def given_labels(grouping: Column, batch: Batch) -> Ints:
    """Labels of shape (1, rows). `grouping` has a level per cohort; other rows are unassigned."""
    codes = np.minimum(grouping.encode(batch.table), grouping.bins.size - 2)
    labels: Ints = codes.astype(np.uint8)[None]
    return labels


def find_grouping(source: Source, name: str) -> tuple[Column, dict[Level, int]]:
    """The column that holds the labels, and each cohort's name and size."""
    reading = Reading(name, "category")

    def count(batch: Batch) -> Counter[Level | None]:
        if pa.types.is_nested(batch.table[name].type):
            raise TabeeError("cohorts holds lists. Pass one label or boolean per row.")
        tally = pc.value_counts(reading.read(batch.table))
        _check_count(len(tally) - 2)
        counts: Counter[Level | None] = Counter()
        for item in tally.to_pylist():
            label = item["values"]
            counts[None if label in (-1, "-1") or label != label else label] += item["counts"]
        return counts

    counts = source.total(count)
    _check_count(len(counts))
    if len(counts) < 2:
        raise TabeeError(
            f"cohorts gives every row the same label ({next(iter(counts))!r}), so there is nothing "
            "to compare. Pass at least two labels, or a selection that leaves some rows out."
        )
    levels = tuple(sorted(label for label in counts if label is not None))
    names = [int(n) if isinstance(n, float) and n.is_integer() else n for n in levels]
    sizes = [counts[label] for label in (*levels, None) if label in counts]
    return Column(reading, Levels(levels)), dict(zip([*names, UNASSIGNED], sizes, strict=False))


def _check_count(labels: int) -> None:
    if labels > MAX_K:
        raise TabeeError(
            f"cohorts has over {MAX_K} different labels, which is the limit. Merge the small ones "
            "or label them -1. To explain a selection, pass one boolean per row."
        )
