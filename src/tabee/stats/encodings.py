"""The ways in which one column becomes the features of a regression.

A column comes as `codes`, each row's bin or level from 0, or as `values`, with NaN where one is
missing. `columns/covariates.py` reads both from a table. Every result has one entry for each row.
"""

from typing import Any

import numpy as np

from tabee.stats.arrays import Array, Floats, Ints


def indicators(codes: Ints, size: int) -> Floats:
    """One feature for each of `size` codes, which is 1 on that code's rows and 0 on the others."""
    return np.equal.outer(codes, np.arange(size)).astype(np.float32)


def sparse_indicators(codes: Ints, size: int) -> Any:
    """`indicators` as a sparse matrix. With codes of shape (rows, m), each row has m ones."""
    return _sparse(codes if codes.ndim > 1 else codes[:, None], np.ones(codes.size), size)


def spline(values: Floats, knots: Floats) -> Any:
    """The sparse features of a linear spline: one for each knot, then one for "missing".

    Beyond the knots the line goes on, and an infinite value counts as the outermost knot.
    """
    rows, size = len(values), len(knots) + 1
    missing = np.isnan(values) | (len(knots) == 0)
    left = np.zeros(rows, np.intp)
    along: Floats = np.zeros(rows)
    if len(knots) > 1:
        values = np.nan_to_num(values, nan=knots[0], neginf=knots[0], posinf=knots[-1])
        left = np.searchsorted(knots[1:-1], values, "right")
        along = (values / 2 - knots[left] / 2) / np.diff(knots / 2)[left]  # halves cannot overflow
    left[missing] = size - 1
    places = np.column_stack([left, np.minimum(left + 1, size - 1)])
    return _sparse(places, np.column_stack([1 - along, along]), size)


def within_bins(values: Array, codes: Ints) -> Floats:
    """Each value less its bin's mean, scaled to length 1. One that is not finite gives 0."""
    known = np.isfinite(values)
    left = np.where(known, values, 0).astype(float, copy=False)
    left /= _largest(left)
    left -= (np.bincount(codes, left) / np.bincount(codes, known).clip(1)).take(codes)
    left *= known
    length = np.sqrt(left @ left)
    left *= 1 / length if length > 1e-10 else 0  # less is only rounding
    return left


def mean_and_spread(known: Floats) -> tuple[float, float]:
    """The mean and standard deviation of finite values, however large they are."""
    size = _largest(known)
    return float((known / size).mean() * size), float((known / size).std() * size)


def standardised(
    values: Floats, origin: float, unit: float, limit: float = np.inf, fill: float | None = None
) -> Floats:
    """(value - origin) / unit, within ±`limit`. A missing value is `fill`, or else the origin."""
    filled = np.where(np.isnan(values), origin if fill is None else fill, values)
    scaled: Floats = ((filled - origin) / (unit or 1)).clip(-limit, limit)
    return scaled


def z_scores(known: Floats) -> Floats:
    """Finite values, standardised by their own mean and spread."""
    small = known / _largest(known)
    return standardised(small, *mean_and_spread(small))


def ranks(known: Floats) -> Floats:
    """Each value's place in their order. Ties share the mean of their places."""
    ordered = np.sort(known)
    return (np.searchsorted(ordered, known) + np.searchsorted(ordered, known, "right")) / 2


def winsorised(known: Floats, tail: float) -> Floats:
    """The values, with this share at each end moved in to the nearest of the others."""
    moved = int(len(known) * tail)
    return known.clip(*np.sort(known)[[moved, -1 - moved]])


def _largest(known: Floats) -> float:
    """What to divide by, so that no sum or square overflows."""
    return float(max(known.max(), -known.min())) or 1


def _sparse(places: Ints, weights: Floats, size: int) -> Any:
    """The matrix with each row's `weights` at its `places`, which have shape (rows, m)."""
    from scipy.sparse import csr_array

    rows, each = places.shape
    ends = np.arange(rows + 1, dtype=np.int32) * each
    entries = weights.ravel(), places.astype(np.int32, order="C").ravel(), ends
    return csr_array(entries, shape=(rows, size))
