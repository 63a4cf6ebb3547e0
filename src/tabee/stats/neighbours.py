"""Exact nearest neighbours, by brute force on a block of queries at a time."""

import numpy as np

from tabee.stats.arrays import CACHED_VALUES, Floats, Ints, blocks, squared_norms
from tabee.threads import thread_map

_BLOCK_ROWS = 128  # with fewer, the matrix product is slow


def neighbours(
    queries: Floats, points: Floats, count: int, units: tuple[Ints, Ints] | None = None
) -> Ints:
    """For each query, the indices of its `count` nearest points, in no order.

    `units` holds a number for each query and for each point. A point with the query's own number,
    such as the query itself, is taken only when no others are left.
    """
    count = min(count, len(points))
    slopes = np.ascontiguousarray(-2 * points.T, queries.dtype)
    bias = squared_norms(points).astype(queries.dtype)

    def search(block: slice) -> Ints:
        scores = queries[block] @ slopes
        scores += bias
        if units:
            np.putmask(scores, units[0][block, None] == units[1], np.inf)
        order = scores.argpartition(count - 1) if count > 1 else scores.argmin(1, keepdims=True)
        found: Ints = order[:, :count].copy()
        return found

    parts = [*blocks(len(queries), max(_BLOCK_ROWS, CACHED_VALUES // len(points)))]
    found = thread_map(search, parts) if count > 1 and parts[1:] else map(search, parts)
    return np.concatenate([np.zeros((0, count), np.intp), *found])


def nearest(queries: Floats, points: Floats, units: tuple[Ints, Ints] | None = None) -> Ints:
    """For each query, the index of its one nearest point."""
    return neighbours(queries, points, 1, units)[:, 0]


def nearest_and_distance(
    queries: Floats, points: Floats, units: tuple[Ints, Ints] | None = None
) -> tuple[Ints, Floats]:
    found = nearest(queries, points, units)
    return found, np.linalg.norm(queries - points[found], axis=1)
