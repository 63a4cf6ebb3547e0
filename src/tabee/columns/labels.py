"""The label of each of a column's bins."""

from functools import lru_cache

from tabee.columns import terms
from tabee.columns.readings import Column
from tabee.columns.values import cut_texts, level_text
from tabee.stats.bins import Levels


@lru_cache(maxsize=256)
def bin_labels(column: Column) -> tuple[list[str], list[str | None]]:
    """Each bin's label; and where it starts, if it is a range and not a single value."""
    bins = column.bins
    if column.reading.split and column.reading.term is not None:
        term = terms.spelled(column.reading.term, column.reading.split)
        return [f"without {term}", f"with {term}", "other", "missing"], [None] * bins.size
    if isinstance(bins, Levels):
        return [*map(level_text, bins.levels), "other", "missing"], [None] * bins.size
    cuts, above = cut_texts(bins.cuts, column.reading.kind), bins.above.tolist()
    ends = [*zip(["", *cuts], [*cuts, ""], [False, *above], [*above, False], strict=True)]
    starts = [None if low == high != "" else low for low, high, _, _ in ends]
    return [*(_label(*interval) for interval in ends), "missing"], [*starts, None]


def _label(low: str, high: str, excludes_low: bool, includes_high: bool) -> str:
    if low == high:
        return low or "present"
    if not high:
        return f"{'>' if excludes_low else '≥'} {low}"
    if not low:
        return f"{'≤' if includes_high else '<'} {high}"
    return f"{'>' if excludes_low else ''}{low} to {'' if includes_high else '<'}{high}"
