"""Least squares on sparse features, for effects that add up over columns."""

from typing import Any

import numpy as np

from tabee.stats.arrays import Floats

# Each column's features add up to 1, so they are dependent. This settles that and shrinks nothing.
_RIDGE = 1e-10


def least_squares(features: Any, points: Floats, penalty: float = 0) -> Floats:
    """The coefficients, of shape (features, dimensions), that best give the centred points.

    A ridge `penalty` shrinks each coefficient as that many more rows at the origin would.
    """
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    gram = features.T @ features
    squares = gram.diagonal()
    ridge = diags_array(np.where(squares > 0, _RIDGE * squares + penalty, 1))
    coefficients: Floats = splu((gram + ridge).tocsc()).solve(features.T @ points)
    return coefficients


def interpolation(values: Floats, knots: Floats) -> Any:
    """The sparse features of a linear spline: one for each knot, then one for "missing".

    Beyond the knots the line goes on, and an infinite value counts as the outermost knot.
    """
    from scipy.sparse import csr_array

    rows, size = len(values), len(knots) + 1
    missing = np.isnan(values) | (len(knots) == 0)
    left, along = np.zeros(rows, np.intp), np.zeros(rows)
    if len(knots) > 1:
        values = np.nan_to_num(values, nan=knots[0], neginf=knots[0], posinf=knots[-1])
        left = np.searchsorted(knots[1:-1], values, "right")
        along = (values / 2 - knots[left] / 2) / np.diff(knots / 2)[left]  # halves cannot overflow
    left[missing] = size - 1
    places = np.column_stack([left, np.minimum(left + 1, size - 1)]).ravel()
    weights = np.column_stack([1 - along, along]).ravel()
    return csr_array((weights, places, 2 * np.arange(rows + 1)), shape=(rows, size))
