"""How well a partition follows the embedding: real groups, or slices of a continuum."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from tabee.clustering.gaps import FEWEST_ROWS, compactness, islands, silhouette
from tabee.clustering.kmeans import fit_kmeans
from tabee.stats.arrays import Floats, Ints, one_hot, spans, squared_distances, squared_norms
from tabee.stats.sampling import FAIR_ROWS


@final
@dataclass(frozen=True)
class Shape:
    """A partition's geometry on the fitting sample. The first two figures leave pockets out.

    separation: the centroid silhouette, from 0 to 1.
    compactness: R, where R² is the share of the variance that lies between cohorts.
    islands: how many separate groups the cohorts form, when those with no clear gap are joined.
    pockets: how many of the last cohorts are pockets.
    """

    separation: float
    compactness: float
    islands: int
    pockets: int = 0


@dataclass(frozen=True, eq=False)
class Spread:
    """The sample's variance along its leading components, and in all the others together."""

    rows: int
    leading: Floats
    rest: float


def measure_spread(points: Floats, narrow: Floats) -> Spread:
    leading = np.linalg.eigvalsh((narrow.T @ narrow).astype(float) / len(narrow)).clip(0)[::-1]
    total = squared_norms(points).mean(dtype=float) - np.square(points.mean(axis=0)).sum()
    rest = 0.0 if narrow.shape == points.shape else max(0.0, float(total - leading.sum()))
    return Spread(len(points), leading.copy(), rest)


def measure_shapes(
    points: Floats, labels: Ints, sizes: Sequence[int], means: Floats, spread: Spread
) -> list[Shape]:
    """The shape of each partition. `labels` has shape (partitions, rows)."""
    variance = float(spread.leading.sum()) + spread.rest
    distances = squared_distances(means, points)
    shapes = []
    for partition, size, span in zip(labels, sizes, spans(sizes), strict=True):
        members = one_hot(partition[None], [size])
        rows = members.sum(axis=1)
        used = slice(None) if rows.all() else rows > 0
        shapes.append(_shape(means[span][used], distances[span][used], members[used], variance))
    return shapes


def _shape(means: Floats, distances: Floats, members: Floats, variance: float) -> Shape:
    if len(means) < 2 or variance == 0:
        return Shape(0.0, 0.0, 1)
    to_centre = np.einsum("cn,cn->n", members, distances)
    separate = len(islands(means, distances, members))
    return Shape(silhouette(distances), compactness(to_centre, variance), separate)


def is_continuum(shape: Shape, spread: Spread, k: int) -> bool:
    """Whether k cohorts, pockets aside, are no better separated than slices of one Gaussian."""
    # The margin covers the differences between draws of one Gaussian.
    slices = k - shape.pockets
    joined = spread.rows >= FEWEST_ROWS * slices and shape.islands - shape.pockets == 1
    return joined and shape.separation <= 1.1 * _by_chance(spread, slices) + 0.015


@functools.lru_cache(maxsize=64)
def _by_chance(spread: Spread, k: int) -> float:
    rng = np.random.default_rng(0)
    size = (min(spread.rows, FAIR_ROWS), len(spread.leading))
    points = (rng.standard_normal(size) * np.sqrt(spread.leading)).astype(np.float32)
    (centres,) = fit_kmeans(points, [k], rng)
    return silhouette(squared_distances(centres, points) + spread.rest)
