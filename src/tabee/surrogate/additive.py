"""Least squares on sparse features, for effects that add up over columns."""

from typing import Any

import numpy as np

from tabee.stats.arrays import Floats

# Each column's features add up to 1, so they are collinear. This tiny ridge makes them solvable.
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
