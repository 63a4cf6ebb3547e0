"""Array types and small array helpers that all the statistics share."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_WIDE = 128  # past this many dimensions, sorting the rows costs less than the products it saves
CACHED_VALUES = 1 << 17  # this many float32 stay in the processor's cache


def spans(sizes: Sequence[int]) -> list[slice]:
    """Where each part lies when parts of these sizes are stacked."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def blocks(rows: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` rows."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def squared_norms(points: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", points, points)
    return norms


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Squared Euclidean distances, of shape (len(a), len(b))."""
    distances: Floats = (-2 * a) @ b.T
    distances += squared_norms(a)[:, None]
    distances += squared_norms(b)
    return np.maximum(distances, 0, out=distances)


def with_ones(points: Floats, dtype: type[np.floating[Any]] = np.float32) -> Floats:
    """Each point x as (x, 1), so that one matrix product can add a constant too."""
    lifted = np.empty((len(points), points.shape[1] + 1), dtype)
    lifted[:, :-1], lifted[:, -1] = points, 1
    return lifted


def renumbered(labels: Ints) -> Ints:
    """The labels in their own order, but counting from 0 with none left out."""
    numbers: Ints = (np.cumsum(np.bincount(labels) > 0) - 1).take(labels)
    return numbers


def one_hot(labels: Ints, sizes: Sequence[int]) -> Floats:
    """Membership of each row in the stacked cohorts, from labels of shape (partitions, rows)."""
    members = np.empty((sum(sizes), labels.shape[1]), np.float32)
    for row, size, span in zip(labels, sizes, spans(sizes), strict=True):
        np.equal(row, np.arange(size, dtype=labels.dtype)[:, None], out=members[span])
    return members


def group_sums(values: Floats, groups: Ints, size: int, weights: Floats | None = None) -> Floats:
    """The sum of the rows of `values` in each of `size` groups."""
    from scipy.sparse import csc_array

    worth = np.ones(len(groups), values.dtype) if weights is None else weights
    members = csc_array((worth, groups, np.arange(len(groups) + 1)), shape=(size, len(groups)))
    sums: Floats = members @ values
    return sums


def least_tagged(scores: Floats, tags: Ints, bits: int, groups: Sequence[slice]) -> Floats:
    """The minimum and argmin of each group of rows at once, of shape (groups, columns).

    NumPy's argmin is slow across rows and its minimum is fast. So each row's tag replaces the last
    `bits` bits of its float32 `scores`, and `tags_of` reads it back from the minimum.
    """
    raw = scores.view(np.int32)
    raw &= -1 << bits
    raw |= tags.astype(np.int32)[:, None]
    least = np.empty((len(groups), scores.shape[1]), np.float32)
    for row, group in zip(least, groups, strict=True):
        np.minimum.reduce(scores[group], axis=0, out=row)
    return least


def tags_of(least: Floats, bits: int) -> Ints:
    tags: Ints = least.view(np.int32).astype(np.uint8) & np.uint8((1 << bits) - 1)
    return tags


def cohort_means(points: Floats, labels: Ints, sizes: Sequence[int]) -> Floats:
    """The mean point of each stacked cohort; an empty cohort gets the origin."""
    rows = np.ones(len(points), np.float32)
    if points.shape[1] > _WIDE:  # rows with the same label in every partition are added up once
        joint = np.ascontiguousarray(labels.T).view(f"V{labels.itemsize * len(labels)}").ravel()
        _, first, cells = np.unique(joint, return_index=True, return_inverse=True)
        points, labels = group_sums(points, cells, len(first)), labels[:, first]
        rows = np.bincount(cells).astype(np.float32)
    sums = np.zeros((sum(sizes), points.shape[1]), np.float32)
    totals = np.zeros(sum(sizes), np.float32)
    for block in blocks(len(points), 4096):
        members = one_hot(labels[:, block], sizes)
        sums += members @ points[block]
        totals += members @ rows[block]
    return sums / np.maximum(totals, 1)[:, None]


def centred(points: Array) -> Floats:
    """The points less their mean, in double precision."""
    exact = points.astype(float)
    exact -= np.ones(len(exact)) @ exact / len(exact)  # several times faster than `mean(axis=0)`
    return exact


def best_range(running: Floats) -> tuple[Any, Any]:
    """The start and stop of the consecutive gains with the largest sum, along the last axis.

    `running` holds their cumulative sums, from a first 0.
    """
    least = np.minimum.accumulate(running, axis=-1)
    stop = (running - least).argmax(axis=-1)
    return (least == np.take_along_axis(least, stop[..., None], -1)).argmax(axis=-1), stop
