"""How far two embeddings of the same rows agree."""

import numpy as np

from tabee.stats.arrays import Bools, Floats, Ints, squared_distances
from tabee.stats.neighbours import neighbours
from tabee.stats.probes import NEIGHBOURS
from tabee.stats.sampling import FAIR_ROWS, subsample

# A row is uprooted if its former neighbours fall this many times as far down its ranking as the
# median row's do, and by this share of a typical distance: noise alone reshuffles a dense clump.
RANK_FACTOR, LEAST_DISPLACEMENT = 8, 0.2


def cross_table(a: Ints, b: Ints, shape: tuple[int, int]) -> Ints:
    """How many rows have each pair of labels: `a` down the side and `b` along the top."""
    return np.bincount(a * shape[1] + b, minlength=shape[0] * shape[1]).reshape(shape)


def overlap(ours: Ints, theirs: Ints) -> float:
    """The share of each row's nearest neighbours that both embeddings give it."""
    return float((ours[:, :, None] == theirs[:, None]).any(axis=2).mean())


class Neighbourhoods:
    """The nearest neighbours that one embedding gives the `queries`, among all its `points`."""

    def __init__(self, points: Floats, queries: Ints) -> None:
        self._points, self._queries = points, points[queries]
        self.neighbours = neighbours(
            self._queries,
            points,
            min(NEIGHBOURS, len(points) - 1),
            (queries, np.arange(len(points))),
        )
        self._typical = float(np.median(_random_distances(points)) or 1)
        self._to_others = squared_distances(
            self._queries, points[subsample(len(points), FAIR_ROWS)]
        )

    def displacement(self, other: Neighbourhoods) -> Floats:
        """For each query, how much farther the `other`'s neighbours lie here than its own.

        The unit is the median distance between two random rows.
        """
        farther: Floats = (self._reach(other) - self._reach(self)) / self._typical
        return farther

    def rank(self, other: Neighbourhoods) -> Floats:
        """For each query, the share of all rows that lie nearer here than the `other`'s."""
        nearer = (self._to_others < np.square(self._reach(other))[:, None]).sum(axis=1)
        shares: Floats = (nearer + 1) / self._to_others.shape[1]
        return shares

    def _reach(self, other: Neighbourhoods) -> Floats:
        """The median distance to the `other`'s neighbours, which is robust to one that moves."""
        distances = np.linalg.norm(self._points[other.neighbours] - self._queries[:, None], axis=2)
        middle: Floats = np.median(distances, axis=1)
        return middle


def uprooted(a: Neighbourhoods, b: Neighbourhoods) -> Bools:
    """The queries whose neighbours changed far more than most, as seen from either embedding."""
    marked = []
    for ours, theirs in ((a, b), (b, a)):
        ranks, farther = ours.rank(theirs), ours.displacement(theirs)
        marked.append((ranks > RANK_FACTOR * np.median(ranks)) & (farther > LEAST_DISPLACEMENT))
    either: Bools = marked[0] | marked[1]
    return either


def same_geometry(a: Floats, b: Floats) -> bool:
    """Whether one is the other, rotated, moved or scaled."""
    ours, theirs = (d / (np.median(d) or 1) for d in map(_random_distances, (a, b)))
    return bool(np.allclose(ours, theirs, rtol=2e-3, atol=2e-3))


def _random_distances(points: Floats) -> Floats:
    first, second = np.random.default_rng(0).integers(len(points), size=(2, 2000))
    distances: Floats = np.linalg.norm(points[first] - points[second], axis=1)
    return distances
