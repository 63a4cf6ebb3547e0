"""Whether the vectors' length, and not their direction, makes the cohorts."""

import numpy as np

from tabee.stats.arrays import Array, Floats, Ints, centred, squared_norms
from tabee.stats.neighbours import nearest
from tabee.stats.sampling import subsample

ROWS = 1024  # every pair of these is compared
FEWEST_ROWS = 50  # with fewer, a correlation between neighbours is mostly noise
LEAST_SPREAD = 0.3  # of the logarithm of length; lengths that vary less leave the cohorts alone
LEAST_SHARE = 0.3  # of that logarithm's variance lies between the cohorts
MOST_TIED = 0.3  # the correlation of lengths between the vectors that point most alike


def length_makes_cohorts(vectors: Array, labels: Ints) -> bool:
    """Whether the cohorts divide the vectors by a length that has little to do with direction.

    That is so for recommender factors, whose length is popularity, and the cosine metric then
    finds other cohorts. The cohorts of a network's layer often differ in length too, but there
    the direction tells the length, so nothing is hidden.

    `vectors` are as the user gave them, not centred, and `labels` are their cohorts, from 0.
    """
    rows = subsample(len(vectors), ROWS)
    points = vectors[rows].astype(float)
    points /= np.abs(points).max() or 1
    lengths = np.sqrt(squared_norms(points))
    directed = lengths > 0
    if directed.sum() < FEWEST_ROWS or points.shape[1] < 2:
        return False
    logs = centred(np.log(lengths[directed]))
    if logs.std() < LEAST_SPREAD or _between(logs, labels[rows][directed]) < LEAST_SHARE:
        return False
    directions = (points[directed] / lengths[directed, None]).astype(np.float32)
    itself = np.arange(len(directions))
    return bool(
        logs @ logs[nearest(directions, directions, (itself, itself))] < MOST_TIED * (logs @ logs)
    )


def _between(values: Floats, labels: Ints) -> float:
    counts = np.bincount(labels).clip(1)
    return float((np.bincount(labels, values) ** 2 / counts).sum() / (values @ values))
