"""The gap test: how far apart cohorts are, in units of their own width."""

import numpy as np

from tabee.stats.arrays import Bools, Floats, squared_distances

CLEAR_GAP = 2.4  # halves of a Gaussian have a gap of 1.3, and halves of a uniform 1.7
FEWEST_ROWS = 5  # fewer rows than this can look tight by luck


def gaps(means: Floats, distances: Floats, members: Floats) -> Floats:
    """The gap between each pair of cohorts (see `gap_ratios`), in any number of dimensions.

    `distances` (squared, to the `means`) and `members` (0 or 1) have shape (cohorts, rows).
    """
    rows = members.sum(axis=1).astype(float)
    to_centre = np.einsum("cn,cn->n", members, distances)
    between = squared_distances(means.astype(float), means.astype(float))
    # d_b - d_a is linear along the line from mean a to mean b, and has mean |a - b|² in a.
    offsets = distances - to_centre
    squares = members @ np.square(offsets, out=offsets).T - rows[:, None] * between**2
    along = squares.clip(0) / np.maximum(4 * between, 1e-30)
    return gap_ratios(rows, between, along, members @ to_centre)


def gap_ratios(rows: Floats, between: Floats, along: Floats, scatter: Floats) -> Floats:
    """The distance between two means, over the sum of the standard deviations along that line.

    `between[a, b]` is the squared distance between the means. `along[a, b]` is the sum of a's
    squared deviations along the line to b, and `scatter[a]` their sum in all directions. A cohort
    with very few rows has no gap to any other.
    """
    # Dividing by rows - 3 allows for the luck of a small cohort's width.
    widths = np.sqrt(along / np.maximum(rows - 3, 1)[:, None])
    # The means of few rows in many dimensions lie apart by chance, so that much is taken off.
    together = rows[:, None] + rows
    pooled = (scatter[:, None] + scatter) / np.maximum(together - 2, 1)
    apart = np.sqrt((between - pooled * together / np.maximum(rows[:, None] * rows, 1)).clip(0))
    ratios: Floats = apart / np.maximum(widths + widths.T, apart / 1000 + 1e-30)
    return np.where(np.minimum(rows[:, None], rows) >= FEWEST_ROWS, ratios, 0)


def islands(means: Floats, distances: Floats, members: Floats) -> Bools:
    """The sets of cohorts that are linked by having no clear gap, of shape (islands, cohorts)."""
    joined = (gaps(means, distances, members) < CLEAR_GAP) | np.eye(len(means), dtype=bool)
    judged = members.sum(axis=1) >= FEWEST_ROWS
    if judged.any():  # a cohort too small to judge goes with its nearest, and links no others
        nearest = np.flatnonzero(judged)[squared_distances(means, means[judged]).argmin(axis=1)]
        home = np.where(judged, np.arange(len(means)), nearest)
        joined = (joined & judged)[home][:, home]
    for _ in range(len(joined).bit_length()):
        joined = joined @ joined
    distinct: Bools = joined[~np.tril(joined, -1).any(axis=1)]
    return distinct


def silhouette(distances: Floats) -> float:
    """The mean of 1 - nearest / second nearest, from squared distances (cohorts, rows)."""
    nearest, second = np.minimum(*distances[:2]), np.maximum(*distances[:2])
    for row in distances[2:]:
        np.minimum(second, np.maximum(nearest, row), out=second)
        np.minimum(nearest, row, out=nearest)
    return float(1 - np.sqrt((nearest + 1e-30) / (second + 1e-30)).mean(dtype=float))


def compactness(to_centre: Floats, variance: float) -> float:
    """R, where R² is the share of the variance that lies between cohorts."""
    return float(np.sqrt(np.clip(1 - to_centre.mean(dtype=float) / max(variance, 1e-30), 0, 1)))
