"""The k-means cohorts of a sample: pockets set aside, each usual k, and any more clear groups."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabee.clustering.assigners import Centres
from tabee.clustering.gaps import FEWEST_ROWS
from tabee.clustering.groups import MANY_PIECES, Groups, find_groups
from tabee.clustering.kmeans import CellSummary, fit_kmeans, summarise
from tabee.clustering.pockets import MOST_POCKETS, pockets_among
from tabee.clustering.space import FAR_GROUP_ROWS
from tabee.options import MAX_K
from tabee.stats.arrays import Bools, Floats, Ints, cohort_means, renumbered, squared_distances
from tabee.stats.copies import copies
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.stats.sampling import ROUGH_ROWS, subsample
from tabee.stats.units import Units

GROUP_DIMENSIONS = 96  # 80 planted groups in 256 dimensions blur in 32 components, and not in these
# Many groups are the cohorts only if their inertia is at most this times that of the largest usual
# k. Otherwise one of them is a large continuum, which the usual cohorts divide and they would not.
AS_FINE = 1.1
PURE = 0.8  # a pocket's centre must draw mostly its own rows, or it lies amid the rest


@dataclass(frozen=True, eq=False)
class Cloud:
    """Sampled points, with what clustering them needs, worked out once and when asked for.

    units: rows that are one individual's, and so make no group however many they are.
    """

    points: Floats
    rows: int
    rng: np.random.Generator
    units: Units

    @cached_property
    def narrow(self) -> Floats:
        return reduced(self.points, KMEANS_DIMENSIONS, self.rng)

    @cached_property
    def distinct(self) -> int:
        """The number of distinct vectors, or only a lower bound if they are more than any k."""
        some = len(np.unique(copies(self.points[subsample(len(self.points), ROUGH_ROWS)])))
        return some if some > MAX_K else len(np.unique(copies(self.points)))

    @cached_property
    def summary(self) -> CellSummary:
        return summarise(self.narrow, self.rng)

    @cached_property
    def groups(self) -> Groups:
        rng = self.rng.spawn(1)[0]
        wider = functools.partial(reduced, self.points, GROUP_DIMENSIONS, rng)
        groups = find_groups(self.narrow, self.summary.cells, wider, rng)
        if len(groups) == 1 or not self.units.matter:
            return groups
        vectors = np.bincount(groups.labels, self.units.worth)
        clumps = (vectors > FEWEST_ROWS - 0.5) & (vectors < FAR_GROUP_ROWS)
        if len(groups) <= MANY_PIECES and not clumps.any():
            return groups
        # Copies make every clump of a few vectors look tight, so each vector counts once.
        first = np.unique(self.units.labels, return_index=True)[1]
        distinct = Cloud(self.points[first], len(first), rng, Units.separate(len(first))).groups
        labels = distinct.labels[self.units.labels]
        return Groups(labels, np.bincount(labels).astype(float), distinct.gaps)

    @property
    def group_count(self) -> int:
        """The number of clear groups. The copies of one customer's vector are no group."""
        real = len(self.units) >= FEWEST_ROWS * len(self.groups)
        return len(self.groups) if real else 1

    def only(self, kept: Bools) -> Cloud:
        return (
            self
            if kept.all()
            else replace(self, points=self.points[kept], units=self.units.select(kept))
        )

    def kmeans(self, ks: Sequence[int], groups: Ints) -> list[Floats]:
        """Centres for each k, fitted on principal components and mapped back to all dimensions."""
        points, narrow, sizes = self.points, self.narrow, tuple(ks)
        centres = np.concatenate(fit_kmeans(narrow, ks, self.rng, self.summary, groups))
        if narrow.shape == points.shape:
            centres += points[0] - narrow[0]
        else:
            for space in (narrow, points):
                centres = cohort_means(points, Centres(sizes, centres).label(space), sizes)
        return np.split(centres, np.cumsum(sizes)[:-1])


def given_ks(cloud: Cloud, ks: Sequence[int]) -> Centres:
    """Plain k-means for each k."""
    return Centres(tuple(ks), np.concatenate(cloud.kmeans(ks, cloud.groups.labels)))


def natural(cloud: Cloud, ks: Sequence[int], missed: Floats) -> Centres:
    """Each of `ks` with the pockets beside it, and the clear groups if they are more than that.

    `missed` holds the centres of pockets that have no rows in the cloud.
    """
    groups = cloud.groups
    pockets = pockets_among(groups, cloud.rows, cloud.units.worth)
    pockets = pockets[: MOST_POCKETS - len(missed)]
    while True:
        centres = _beside_pockets(cloud, ks, pockets, missed)
        if not len(pockets):
            return centres
        labels = Centres(centres.sizes[-1:], centres.finest).label(cloud.points)[0]
        drawn = np.bincount(labels, minlength=centres.sizes[-1])[-centres.pockets :]
        pure = groups.rows[pockets] >= PURE * drawn[: len(pockets)]
        if pure.all():
            return centres
        pockets = pockets[pure]


def _beside_pockets(cloud: Cloud, ks: Sequence[int], pockets: Ints, missed: Floats) -> Centres:
    groups = cloud.groups
    means = cloud.points[:0]
    if len(pockets) or len(groups) > ks[-1]:
        means = cohort_means(cloud.points, groups.labels[None], [len(groups)])
    kept = np.isin(range(len(groups)), pockets, invert=True).take(groups.labels)
    bulk, labels = cloud.only(kept), renumbered(groups.labels[kept])
    apart = np.vstack([means[pockets], missed])
    models = dict(zip(ks, bulk.kmeans(ks, labels), strict=True))
    # Past the limit, the largest groups are cohorts, and each of the others joins its nearest.
    largest = np.argsort(-groups.rows, kind="stable")
    many = largest[~np.isin(largest, pockets)][: MAX_K - len(apart)]
    more = min(len(many), cloud.group_count) > ks[-1]
    if more and _as_fine(means[many], models[ks[-1]], bulk.points):
        models[len(many)] = means[many]
    if not len(apart):
        return Centres(tuple(models), np.concatenate(list(models.values())))
    # A k too small for the pockets has none, and the next has the bulk in one piece.
    by_k = {k: centres for k, centres in models.items() if k <= len(apart)}
    by_k[len(apart) + 1] = bulk.points.mean(axis=0, keepdims=True)
    by_k |= {k + len(apart): centres for k, centres in models.items()}
    return Centres(tuple(by_k), np.concatenate([*by_k.values(), apart]), len(apart))


def _as_fine(centres: Floats, others: Floats, points: Floats) -> bool:
    inertia, other_inertia = (
        squared_distances(model, points).min(axis=0).sum() for model in (centres, others)
    )
    return bool(inertia <= AS_FINE * other_inertia)
