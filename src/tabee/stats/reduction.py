"""A few principal components, in which wide embeddings are clustered and mapped."""

import numpy as np

from tabee.stats.arrays import Floats, blocks
from tabee.stats.sampling import FINE_ROWS, subsample

KMEANS_DIMENSIONS = 32  # k centres span k - 1 dimensions, so these hold ten cohorts with room over
FOLDED_DIMENSIONS = 64  # these keep a distance to within about a tenth
_SPARE = 8  # extra directions, which make the wanted ones converge in two iterations


def principal_axes(points: Floats, most: int, rng: np.random.Generator) -> Floats:
    """Orthonormal directions of greatest variance, as columns, strongest first."""
    some = points[subsample(len(points), FINE_ROWS)]
    some = some - some.mean(axis=0)
    width = points.shape[1]
    if width <= 4 * most:
        basis = np.eye(width, dtype=np.float32)
    else:  # subspace iteration (Halko, Martinsson and Tropp, 2011)
        basis = rng.standard_normal((width, most + _SPARE), np.float32)
        for _ in range(2):
            basis = np.linalg.qr(some.T @ (some @ basis)).Q
    projected = some @ basis
    rotation = np.linalg.eigh((projected.T @ projected).astype(float)).eigenvectors
    axes: Floats = (basis @ rotation[:, ::-1][:, :most]).astype(np.float32)
    return axes


def reduced(points: Floats, most: int, rng: np.random.Generator) -> Floats:
    """The points, centred, in at most `most` dimensions."""
    narrow = points @ principal_axes(points, most, rng) if points.shape[1] > most else points
    centred: Floats = narrow - narrow.mean(axis=0, dtype=float).astype(np.float32)
    return centred


def folded(points: Floats) -> Floats:
    """Wide points in fewer dimensions, by a fixed count sketch, which roughly keeps distances.

    Saved files hold such points, so the signs come from a hash that no release may change.
    """
    width = points.shape[1]
    if width <= FOLDED_DIMENSIONS:
        return points
    hashes = np.arange(1, width + 1, dtype=np.uint64) ** 2 * np.uint64(0x9E3779B97F4A7C15)
    signs = np.where(hashes >> np.uint64(63), np.float32(-1), np.float32(1))
    sums = np.zeros((len(points), FOLDED_DIMENSIONS), np.float32)
    for block in blocks(width, FOLDED_DIMENSIONS):
        sums[:, : block.stop - block.start] += points[:, block] * signs[block]
    return sums
