"""Find the rows whose vectors are equal but for noise, such as a GPU's or half precision's."""

import numpy as np

from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.bins import FEW_VALUES
from tabee.stats.sampling import FAIR_ROWS

# Distances to try, the largest first, as shares of the distance between two random points.
TOLERANCES = 0.02 / 4 ** np.arange(9)
ROUNDING = 1e-4  # above this, a handful of tight clusters may be real groups that lie far apart
TIGHT, EXACT = 1 / 3, 1 / 64  # of a tolerance: the spread of true copies, and that of exact ones
_DIMENSIONS = 9  # of a random projection: three for each pass


def copies(points: Floats) -> Ints:
    """For each point, the index of the first of its copies.

    Sorting along a random direction, within the cells of a coarse grid, puts copies side by side.
    A second and third pass, in other directions, join those that the first one parted.
    """
    first = np.arange(len(points))
    mixers = np.random.default_rng(0).standard_normal((points.shape[1], _DIMENSIONS), np.float32)
    narrow = (points @ mixers).astype(float)
    narrow /= typical_distance(narrow)
    tolerance = None
    for axes in np.arange(_DIMENSIONS).reshape(-1, 3):
        rows = np.flatnonzero(first == np.arange(len(points)))
        across, down, along = narrow[:, axes][rows].T
        cells = np.floor(across / (2 * TOLERANCES[0])) * np.pi + np.floor(
            down / (2 * TOLERANCES[0])
        )
        rows = rows[np.lexsort([along, cells])]
        line = narrow[rows]
        gaps = np.append(np.inf, np.sqrt(squared_norms(np.diff(line, axis=0))))
        tolerance = tolerance or _tolerance(line, gaps)
        if (starts := gaps > tolerance).all():
            break
        merged = np.arange(len(points))
        merged[rows] = np.minimum.reduceat(rows, np.flatnonzero(starts))[starts.cumsum() - 1]
        first = merged[first]
    return first


def typical_distance(points: Floats) -> float:
    """The median distance between two random points that differ, or 1 if none do."""
    ones, others = np.random.default_rng(0).integers(len(points), size=(2, FAIR_ROWS))
    distances = np.linalg.norm(points[ones] - points[others], axis=1)
    distances = distances[distances > 0]
    return float(np.median(distances)) if len(distances) else 1.0


def _tolerance(line: Floats, gaps: Floats) -> float:
    """The largest tolerance whose clusters are much tighter than it, unlike a continuum's."""
    for tolerance in TOLERANCES:
        starts = gaps > tolerance
        # Many exact copies would hide a few loose joins, so they are left out of the spread.
        joined, heads = np.flatnonzero(~starts & (gaps > EXACT * tolerance)), np.flatnonzero(starts)
        spread = squared_norms(line[joined] - line[heads[starts.cumsum()[joined] - 1]]).sum()
        is_tight = spread <= len(joined) * (TIGHT * tolerance) ** 2
        if is_tight and (len(heads) > FEW_VALUES or tolerance < ROUNDING):
            break
    return float(tolerance)
