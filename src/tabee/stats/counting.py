"""Count rows by cohort and bin, for all partitions together.

A row's labels in several partitions name one cell. Each column is counted once by bin and cell,
and the cells are summed for each partition, so one or two passes serve nine values of k.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tabee.stats.arrays import Floats, Ints, blocks, one_hot, spans

_TABLE_CELLS = 1 << 17  # one column's joint table stays in the processor's cache
_VALUES_AT_ONCE = 1 << 20  # bounds the memory for the bins of many columns

Cells = tuple[Ints, Floats]


def count(
    labels: Ints, sizes: Sequence[int], bins: Sequence[int], codes_of: Callable[[int], Ints]
) -> Floats:
    """Counts of shape (stacked cohorts, stacked bins), for under 2²⁴ rows.

    `labels` has shape (partitions, rows), `bins` holds each column's number of bins, and
    `codes_of(j)` gives each row's bin in column j.
    """
    rows, places = labels.shape[1], spans(bins)
    counts = np.empty((sum(sizes), sum(bins)))
    by_budget = defaultdict(list)
    for column, size in enumerate(bins):
        width = 1 << (max(size, 16) - 1).bit_length()
        by_budget[min(_TABLE_CELLS, 2 * rows) // width].append(column)
    for most_cells, columns in by_budget.items():
        groups = _merged(_cells(labels, sizes, most_cells), most_cells)
        for block in blocks(len(columns), max(1, _VALUES_AT_ONCE // rows)):
            some = columns[block]
            codes, width = np.stack([codes_of(j) for j in some]), max(bins[j] for j in some)
            tables = np.hstack([_count_group(codes, width, *group) for group in groups])
            for j, table in zip(some, tables.reshape(len(some), width, -1), strict=True):
                counts[:, places[j]] = table[: bins[j]].T
    return counts


def _cells(labels: Ints, sizes: Sequence[int], most: int) -> Iterator[Cells]:
    """For each group of partitions, every row's cell, and the cohorts that each cell lies in."""
    start = 0
    while start < len(sizes):
        cells, stop = labels[start].astype(np.uint16), start + 1
        while stop < len(sizes) and math.prod(sizes[start : stop + 1]) <= most:
            cells *= sizes[stop]
            cells += labels[stop]
            stop += 1
        used, renumbered = _occupied(cells, math.prod(sizes[start:stop]))
        yield renumbered, _memberships(tuple(sizes[start:stop]))[used]
        start = stop


def _merged(groups: Iterator[Cells], most: int) -> list[Cells]:
    """Join groups of partitions while at most `most` of their joint cells hold rows.

    The cohorts of one k mostly lie inside those of another, so most joint cells are empty.
    """
    merged = [next(groups)]
    for cells, memberships in groups:
        earlier, cohorts = merged[-1]
        if len(cohorts) * len(memberships) <= 64 * most:
            pairs = earlier * np.int32(len(memberships)) + cells
            used, renumbered = _occupied(pairs, len(cohorts) * len(memberships))
            if len(used) <= most:
                first, second = np.divmod(used, len(memberships))
                merged[-1] = (renumbered, np.hstack([cohorts[first], memberships[second]]))
                continue
        merged.append((cells, memberships))
    return merged


def _occupied(cells: Ints, size: int) -> tuple[Ints, Ints]:
    """The cells that hold rows, and each row's position among them."""
    cells = cells.astype(np.intp)
    seen = np.zeros(size, bool)
    seen[cells] = True
    used = np.flatnonzero(seen)
    positions = np.empty(size, np.int32)
    positions[used] = np.arange(len(used))
    return used, positions.take(cells)


@functools.lru_cache(maxsize=64)
def _memberships(sizes: tuple[int, ...]) -> Floats:
    return one_hot(np.indices(sizes).reshape(len(sizes), -1), sizes).T


def _count_group(codes: Ints, width: int, cells: Ints, memberships: Floats) -> Floats:
    from scipy.sparse import csr_array

    places = np.multiply(codes, len(memberships), dtype=np.int32)
    places += cells
    starts = np.arange(0, places.size + 1, len(cells), dtype=np.int32)
    # Densifying adds up repeated entries. Unlike np.bincount, it lets other threads run.
    entries = (_ones(max(places.size, _VALUES_AT_ONCE))[: places.size], places.ravel(), starts)
    joint = csr_array(entries, shape=(len(codes), width * len(memberships))).toarray()
    table: Floats = joint.reshape(-1, len(memberships)) @ memberships
    return table


@functools.lru_cache(maxsize=1)
def _ones(size: int) -> Floats:
    return np.ones(size, np.float32)
