"""Bins: fitted once per column and shared by all cohorts. The last bin is always "missing"."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabee.options import Binning
from tabee.stats.arrays import Array, Bools, Ints
from tabee.stats.rounding import roundest

FEW_VALUES = 20
MAX_LEVELS = 255
RARE_LEVEL_ROWS = 5
EDGE_SLACK = 0.025  # the share of a bin by which an edge may move to become a round number

Level = str | int | float | bool


@dataclass(frozen=True, eq=False)
class Ranges:
    """Intervals that cover every number, date or duration.

    Bin i + 1 starts at `cuts[i]`, or just above it where `above[i]` is set. A value with a bin of
    its own is cut twice, so values that the sample missed fall in true intervals around it.
    `extremes` holds the sample's least and greatest value, if it had any.
    """

    cuts: Array
    above: Bools
    extremes: Array

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    @property
    def ordered_bins(self) -> int:
        return self.size - 1

    @cached_property
    def _comparisons(self) -> list[tuple[np.ufunc, Array]]:
        cuts = _comparable(self.cuts)[:, None]
        both = [(np.greater_equal, cuts[~self.above]), (np.greater, cuts[self.above])]
        return [(compare, edges) for compare, edges in both if len(edges)]

    def encode(self, values: Array, missing: Bools | None = None) -> Ints:
        """The bin of each value."""
        if values.dtype.kind in "mM":
            values = values.astype(self.cuts.dtype, copy=False)
        codes = np.zeros(len(values), np.uint8)
        # A few vectorised comparisons are twenty times faster than a binary search.
        for compare, edges in self._comparisons:
            passed = compare(*_equally_precise(_comparable(values), edges)).view(np.uint8)
            codes += np.add.reduce(passed, axis=0, dtype=np.uint8)
        for absent in (missing, np.isnan(values) if values.dtype.kind in "fmM" else None):
            if absent is not None and absent.any():
                np.maximum(codes, absent.view(np.uint8) * np.uint8(self.size - 1), out=codes)
        return codes

    def beyond(self, values: Array) -> Bools:
        """Whether each value lies outside all that the sample held."""
        if not len(self.extremes):
            return np.zeros(len(values), bool)
        reach = Ranges(self.extremes, np.array([False, True]), self.extremes)
        return np.isin(reach.encode(values), (0, 2))


@dataclass(frozen=True)
class Levels:
    """One bin per level, then one for every other value."""

    levels: tuple[Level, ...]
    ordered: bool = False

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    @property
    def ordered_bins(self) -> int:
        return len(self.levels) if self.ordered else 0

    @property
    def other(self) -> int:
        return len(self.levels)


Bins = Ranges | Levels


def fit_ranges(values: Array, counts: Ints, seen: Array, bins: int, binning: Binning) -> Ranges:
    """Bins for a column with these sorted, distinct, finite values and their counts.

    `seen` is every finite value known, sorted: those, and any from small cohorts.
    """
    if len(values) <= FEW_VALUES:
        alone, edges = values, []
    elif binning == "width":
        alone, edges = values[:0], _equal_width(values, bins)
    else:
        fills_a_bin = counts * bins >= counts.sum()
        alone = values[fills_a_bin]
        edges = _equal_frequency(values, np.where(fills_a_bin, 0, counts), bins - len(alone))
        edges += _far_edges(seen, edges, alone)
    starts = np.unique(np.concatenate([alone, np.array(edges, values.dtype)]))
    cuts = np.concatenate([starts, alone])
    order = np.argsort(cuts, kind="stable")
    return Ranges(cuts[order], order >= len(starts), seen[[0, -1]] if len(seen) else seen)


def common_levels(counts: Ints) -> Ints:
    """Positions of the levels that keep a bin of their own."""
    if len(counts) <= FEW_VALUES:
        return np.arange(len(counts))
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return np.sort(commonest[counts[commonest] >= RARE_LEVEL_ROWS])


def _equal_frequency(values: Array, counts: Ints, bins: int) -> list[Any]:
    total = counts.sum()
    if bins < 2 or total == 0:
        return []
    below = np.cumsum(counts)[:-1]  # rows below the gap that follows each value
    targets = np.arange(1, bins) * (total / bins)
    nearest = np.searchsorted((below[:-1] + below[1:]) / 2, targets)
    slack = EDGE_SLACK * total / bins
    first = np.minimum(nearest, np.searchsorted(below, targets - slack))
    last = np.maximum(nearest, np.searchsorted(below, targets + slack, "right") - 1)
    return [roundest(low, high) for low, high in zip(values[first], values[last + 1], strict=True)]


def _far_edges(seen: Array, edges: list[Any], alone: Array) -> list[Any]:
    """Edges that keep a small, far group, such as a code of -999, out of its neighbours' bin.

    Such a group lies beyond a gap that is wider than the range of the values on the other side.
    """
    halves = _comparable(seen).astype(float) / 2  # their differences cannot overflow
    gaps, below = np.diff(halves), np.arange(1, len(seen))
    above = len(seen) - below
    rest = np.where(below < above, halves[-1] - halves[1:], halves[:-1] - halves[0])
    wide = np.flatnonzero((gaps > rest) & (np.minimum(below, above) >= RARE_LEVEL_ROWS))
    ends = [(seen[i], seen[i + 1]) for i in wide[-2:]]
    return [
        roundest(low, high)
        for low, high in ends
        if not (low in alone or high in alone or any(low < edge <= high for edge in edges))
    ]


def _equal_width(values: Array, bins: int) -> list[Any]:
    low, high = _comparable(values)[[0, -1]].tolist()
    shares = (np.arange(1, bins)[:, None] + [-EDGE_SLACK, EDGE_SLACK]) / bins
    if values.dtype.kind == "f":
        windows = (low * (1 - shares) + high * shares).astype(values.dtype)
    else:  # in Python integers, which neither overflow nor round
        ends = [[low + int(np.ceil(share * (high - low))) for share in pair] for pair in shares]
        windows = np.array(ends, _comparable(values).dtype).view(values.dtype)
    return [roundest(*window) for window in windows]


def _comparable(values: Array) -> Array:
    return values.view(np.int64) if values.dtype.kind in "mM" else values


def _equally_precise(values: Array, edges: Array) -> tuple[Array, Array]:
    """Compare mixed float32 and float64 in float32, so that 0.7 equals 0.7."""
    if {values.dtype.char, edges.dtype.char} != {"f", "d"}:
        return values, edges
    with np.errstate(over="ignore"):
        return values.astype(np.float32), edges.astype(np.float32)
