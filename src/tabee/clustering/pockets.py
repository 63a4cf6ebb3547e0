"""Pockets: small groups that lie far from the rest.

Pockets that the sample holds are found among its clear groups. For the others, the pass over all
rows keeps those farthest from every centre, and `PocketSearch` clusters them afterwards.
"""

from dataclasses import dataclass
from typing import final

import numpy as np

from tabee.clustering.assigners import Centres
from tabee.clustering.gaps import FEWEST_ROWS, gaps
from tabee.clustering.groups import Groups
from tabee.clustering.space import BODY_SHARE, FAR_GROUP_ROWS
from tabee.stats.arrays import (
    Bools,
    Floats,
    Ints,
    cohort_means,
    one_hot,
    squared_distances,
    squared_norms,
)
from tabee.stats.neighbours import nearest, neighbours
from tabee.stats.sampling import FAIR_ROWS, subsample

FAR_GAP = 3.0  # islands of real embeddings with a gap from 2.4 to this come and go with the sample
# A pocket has at most this share of the rows of the group in which the median row lies. Without
# that, 80 equal groups would all be pockets.
OF_A_TYPICAL_GROUP = 0.1
MOST_POCKETS = 10  # as many again as the cohorts that they are shown beside
MOST_FAR_ROWS = 1024  # a larger group among a million rows has enough of them in the sample
ROWS_PER_POCKET = 256  # enough for the pocket's values to get bins
_WILD = 1e10  # past this many times the reach, squared distances overflow; such rows are outliers
_ALIKE = 0.2**2  # of the reach: rows within a fifth of that distance are copies but for noise
_SEEDS = 64  # one far row in 16 at least, in order of distance, where a group's rows lie together


def pockets_among(groups: Groups, rows: int, independent: Floats) -> Ints:
    """Which groups of a sample from this many `rows` are pockets, the largest first.

    `independent` holds each sampled row's weight: many copies of one vector are no group.
    """
    sizes, sampled = groups.rows, len(groups.labels)
    typical = float(np.median(sizes.take(groups.labels)))
    small = sizes <= min((1 - BODY_SHARE) * sampled, OF_A_TYPICAL_GROUP * typical)
    enough = sizes * rows >= FAR_GROUP_ROWS * sampled
    enough &= np.bincount(groups.labels, independent) >= FEWEST_ROWS
    found = np.flatnonzero(small & enough & (groups.gaps >= FAR_GAP))
    return found[np.argsort(-sizes[found], kind="stable")][:MOST_POCKETS]


@final
@dataclass(frozen=True, eq=False)
class FarRows:
    """The rows farthest from every centre: their positions, points and squared distances."""

    positions: Ints
    points: Floats
    distances: Floats

    def __add__(self, other: FarRows) -> FarRows:
        return FarRows(
            np.concatenate([self.positions, other.positions]),
            np.concatenate([self.points, other.points]),
            np.concatenate([self.distances, other.distances]),
        ).bounded()

    def bounded(self) -> FarRows:
        """The farthest, in an order that does not depend on how the rows were batched."""
        kept = np.lexsort([self.positions, -self.distances])[:MOST_FAR_ROWS]
        return FarRows(self.positions[kept], self.points[kept], self.distances[kept])


@final
@dataclass(frozen=True, eq=False)
class MissedPockets:
    """Pockets that a sample missed, and the `positions` of some rows of each.

    The last `count` of the `rivals` are their centres, and the others are those of the rest.
    """

    rivals: Floats
    count: int
    positions: Ints

    @property
    def centres(self) -> Floats:
        return self.rivals[-self.count :]

    def hold(self, points: Floats) -> Bools:
        """Which points lie in one of the pockets."""
        return nearest(points, self.rivals) >= len(self.rivals) - self.count


@dataclass(frozen=True, eq=False)
class PocketSearch:
    """Picks out the far rows while it labels them, and then finds the pockets among them.

    sample: the points that the assigner was fitted on.
    sound: marks the finest cohorts that have enough sampled rows. k-means may have spent one of
        the others on two or three rows of the very pocket that is sought.
    reach: the squared distance from the nearest sound centre past which a row is far.
    """

    assigner: Centres
    sample: Floats
    sound: Bools
    reach: float

    @property
    def centres(self) -> Floats:
        return self.assigner.finest[self.sound]

    def label(self, points: Floats, lengths: Floats, start: int) -> tuple[Ints, FarRows]:
        """The labels and the far ones of points with these squared `lengths`, from row `start`."""
        labels, rough = self.assigner.locate(points)
        rough += lengths
        suspect = rough > 0.99 * self.reach  # rounding depends on the batch, so it must not decide
        if not self.sound.all():
            suspect |= ~self.sound.take(labels[-1])
        rows = np.flatnonzero(suspect)
        some = points[rows].astype(float)
        distances = squared_norms(some - self.centres[nearest(some, self.centres)])
        far = (distances > self.reach) & (distances < _WILD * self.reach)
        return labels, FarRows(start + rows[far], points[rows[far]], distances[far]).bounded()

    def missed(self, far: FarRows, rows: int) -> MissedPockets | None:
        """The pockets that the sample has missed, from the `far` ones among this many `rows`."""
        pockets = _pockets_in(far, self.sample, self.centres, len(self.sample) / rows)
        pockets = [group for group in pockets if not self._is_tail_of_copies(far, group)]
        if not (pockets := pockets[:MOST_POCKETS]):
            return None
        centres = np.vstack([self.centres, *(far.points[group].mean(axis=0) for group in pockets)])
        positions = [np.sort(far.positions[group]) for group in pockets]
        some = [group[subsample(len(group), ROWS_PER_POCKET)] for group in positions]
        return MissedPockets(centres, len(pockets), np.concatenate(some))

    def _is_tail_of_copies(self, far: FarRows, members: Ints) -> bool:
        """Copies of a few vectors are always tight, so they must lie twice as far out to count."""
        points = far.points[members] - far.points[members[0]]
        copies = np.tril(squared_distances(points, points) < _ALIKE * self.reach, -1).any(axis=1)
        few = np.count_nonzero(~copies) < FAR_GROUP_ROWS
        return bool(few and np.median(far.distances[members]) < 4 * self.reach)


def fit_pocket_search(assigner: Centres, sample: Floats, labels: Ints) -> PocketSearch:
    """The search for pockets, from sampled points with these `labels` in the finest partition."""
    size = assigner.sizes[-1]
    sound = np.bincount(labels, minlength=size) >= FAR_GROUP_ROWS
    sound[size - assigner.pockets :] = True
    some = subsample(len(sample), FAIR_ROWS)
    to_centre = squared_norms(sample[some] - assigner.finest[labels[some]])
    # The reach is q + (q - median) of the squared distances, where q is their BODY_SHARE quantile.
    # At most 0.1% of a Gaussian lies past it. Repeated vectors have no spread, so there is a floor.
    median, edge = np.quantile(to_centre, [0.5, BODY_SHARE])
    floor = 1e-4 * np.median(squared_norms(sample[some])) + 1e-12
    return PocketSearch(assigner, sample, sound, float(max(2 * edge - median, floor)))


def _pockets_in(far: FarRows, sample: Floats, centres: Floats, rate: float) -> list[Ints]:
    """The pockets among the `far` rows, each as the indices of its members, the largest first.

    `sample` holds the share `rate` of all points, and `centres` are those of its cohorts. A pocket
    must have empty space around it: a centre of its own would draw next to no sampled rows. That
    tells it from the tail of a cohort, which is also far.
    """
    if len(far.positions) < FAR_GROUP_ROWS:
        return []
    to_centre = squared_distances(centres, sample).min(axis=0)
    seeds = _dense_spots(far.points)
    to_seeds, remaining = squared_distances(seeds, far.points), far.distances.copy()
    rim = np.argpartition(-to_centre, min(FAIR_ROWS, len(sample) - 1))[:FAIR_ROWS]
    drawn = (squared_distances(seeds, sample[rim]) < to_centre[rim]).sum(axis=1)
    nearer = (to_seeds < remaining).sum(axis=1)
    hopeful = to_seeds[(nearer >= FAR_GROUP_ROWS) & (drawn <= _allowed(nearer, rate))]
    pockets, untried = [], np.ones(len(remaining), bool)
    for to_seed in sorted(hopeful, key=lambda row: np.median(row[row < far.distances])):
        members = _members(to_seed, remaining)
        if untried[members].sum() < max(FAR_GROUP_ROWS, len(members) / 2):
            continue
        untried[members] = False
        to_pocket = squared_norms(far.points - far.points[members].mean(axis=0))
        members = _members(to_pocket, remaining)
        if len(members) >= FAR_GROUP_ROWS and _is_far(far.points[members], sample, centres, rate):
            pockets.append(members)
            remaining = np.minimum(remaining, to_pocket)
            remaining[members] = 0
    return sorted(pockets, key=len, reverse=True)


def _members(to_pocket: Floats, to_others: Floats) -> Ints:
    """The rows nearest to a pocket, but for outliers at over three times the median distance."""
    nearer = np.flatnonzero(to_pocket < to_others)
    return nearer[to_pocket[nearer] <= 9 * np.median(to_pocket[nearer])] if len(nearer) else nearer


def _is_far(members: Floats, sample: Floats, centres: Floats, rate: float) -> bool:
    points, size = np.vstack([sample, members]), len(centres) + 1
    labels = nearest(points, np.vstack([centres, members.mean(axis=0)]))
    if (labels[: len(sample)] == len(centres)).sum() > _allowed(len(members), rate):
        return False
    means, belongs = cohort_means(points, labels[None], [size]), one_hot(labels[None], [size])
    to_cohorts = gaps(means, squared_distances(means, points), belongs)[-1, :-1]
    return bool((to_cohorts[belongs[:-1].sum(axis=1) >= FEWEST_ROWS] >= FAR_GAP).all())


def _dense_spots(points: Floats) -> Floats:
    """For some of the points, the mean of their nearest neighbours."""
    fellows = neighbours(points[subsample(len(points), _SEEDS)], points, FAR_GROUP_ROWS)
    means: Floats = points[fellows].mean(axis=1)
    return means


def _allowed(members: Ints | int, rate: float) -> Floats | float:
    """How many sampled rows a pocket may draw: thrice its own share of the sample, and a few."""
    return 3 * rate * members + FEWEST_ROWS
