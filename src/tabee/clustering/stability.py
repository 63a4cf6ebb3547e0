"""How well each cohort recurs when the rows are resampled (Hennig's clusterboot)."""

from typing import Literal

import numpy as np

from tabee.clustering.clusterers import mixtures
from tabee.clustering.cohorts import Cloud
from tabee.stats.arrays import Floats, Ints
from tabee.stats.neighbours import nearest
from tabee.stats.units import Units

REFITS = 10  # a cohort that recurs half of the time then gets its mean to within about 0.1


Method = Literal["kmeans", "gmm", "groups"]


def stability(
    points: Floats,
    labels: Ints,
    k: int,
    pockets: int = 0,
    method: Method = "kmeans",
    seed: int = 0,
    units: Units | None = None,
) -> Floats:
    """For each of k cohorts, its mean Jaccard index with its best match among refitted ones.

    Each refit sees the distinct `units` of one bootstrap sample, and divides them as `labels` were
    made: by k-means, by a Gaussian mixture, or into its clear groups. The last `pockets` cohorts
    are set aside first, and recur if they are among the clear groups. 1 means that a cohort always
    comes back exactly, and under 0.5 that it dissolves. One with none of the `points` gets NaN.

    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(3, size=600)
    >>> stability(20 * np.eye(3)[labels] + rng.normal(size=(600, 3)), labels, 3).tolist()
    [1.0, 1.0, 1.0]
    """
    rng, units = np.random.default_rng(seed), units or Units.separate(len(points))
    total, refits = np.zeros(k), np.zeros(k)
    for _ in range(REFITS):
        drawn = np.isin(units.labels, rng.integers(len(units), size=len(units)))
        cloud = Cloud(points[drawn].astype(np.float32), int(drawn.sum()), rng, units.select(drawn))
        kept = labels[drawn]
        bulk = kept < (0 if method == "groups" else k - pockets)
        matches: Floats = np.zeros(k)
        if bulk.any():
            matches += _best_matches(kept[bulk], _refit(cloud.only(bulk), k - pockets, method), k)
        if not bulk.all():
            matches += _best_matches(kept, cloud.groups.labels, k) * np.isin(range(k), kept[~bulk])
        total += matches
        refits += np.bincount(kept, minlength=k) > 0
    return total / np.where(refits > 0, refits, np.nan)


def _refit(cloud: Cloud, k: int, method: Method) -> Ints:
    if (k := min(k, cloud.distinct)) == 1:
        return np.zeros(len(cloud.points), np.intp)
    if method == "gmm":
        labels: Ints = mixtures(cloud.points, [k], cloud.rng, cloud.groups.labels).label(
            cloud.points
        )[0]
        return labels
    return nearest(cloud.points, cloud.kmeans([k], cloud.groups.labels)[0])


def _best_matches(labels: Ints, refitted: Ints, k: int) -> Floats:
    """For each of the k cohorts, its highest Jaccard index with a refitted one."""
    shared = np.zeros((k, int(refitted.max()) + 1))
    np.add.at(shared, (labels, refitted), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    best: Floats = (shared / np.maximum(either, 1)).max(axis=1)
    return best
