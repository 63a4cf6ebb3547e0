"""Fit the embedding's geometry and cohorts on the sample."""

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tabee.clustering import clusterers, cohorts
from tabee.clustering.assigners import Assigner, Centres, Neighbours, pocket_counts
from tabee.clustering.cohorts import Cloud
from tabee.clustering.merging import merge_small
from tabee.clustering.pockets import MissedPockets, PocketSearch, fit_pocket_search
from tabee.clustering.shapes import Shape, Spread, measure_shapes, measure_spread
from tabee.clustering.space import Space
from tabee.errors import TabeeError, TooAlikeError, counted, option
from tabee.options import MAX_K, USUAL_KS, Options, OwnClusterer
from tabee.progress import progress_bar
from tabee.stats.arrays import Bools, Floats, Ints, cohort_means, spans
from tabee.stats.bins import FEW_VALUES
from tabee.stats.sampling import subsample


@dataclass(frozen=True, eq=False)
class Geometry:
    """What is known of the embedding itself.

    means: those of the assigner's cohorts, stacked.
    groups: how many clearly separate groups it has, pockets included, whatever k is. It is 1 for a
        continuum, 0 if the user gave the cohorts, and only a lower bound past 100.
    merges: under `min_size`, the label that each of the assigner's stacked cohorts is given.
    """

    space: Space
    assigner: Assigner
    spread: Spread
    means: Floats
    groups: int = 0
    merges: tuple[int, ...] = ()

    def label(self, points: Floats) -> Ints:
        """Each point's cohort in each partition, of shape (partitions, points)."""
        return _merged(self.assigner.label(points), self.assigner.sizes, self.merges)


@final
@dataclass(frozen=True)
class Clustering:
    """The fitted geometry, and what it says of the sampled rows.

    noisy: marks the partitions whose last label means "unassigned".
    pocket_search: finds any pockets that the sample missed; None if they are not sought.
    """

    geometry: Geometry
    shapes: list[Shape]
    noisy: tuple[bool, ...]
    labels: Ints
    notes: tuple[str, ...]
    pocket_search: PocketSearch | None
    cloud: Cloud


@dataclass(frozen=True)
class Feedback:
    """What counting all rows showed, which the next fit of the same sample takes into account.

    missed: the pockets that the sample lacked. Some of their rows now follow its uniform ones.
    sizes: the rows in each of the assigner's stacked cohorts, if some fall short of `min_size`.
    """

    missed: MissedPockets | None = None
    sizes: Floats | None = None


def fit_clustering(
    space: Space,
    cloud: Cloud,
    uniform: Bools,
    options: Options,
    given: Ints | None,
    feedback: Feedback | None = None,
) -> Clustering:
    """Cluster a sample, unless its labels are `given`. `uniform` marks its randomly drawn rows."""
    missed, sizes = (feedback.missed, feedback.sizes) if feedback else (None, None)
    points = cloud.points
    notes: list[str] = []
    assigner: Assigner
    noisy: tuple[bool, ...]
    if given is not None:
        assigner, noisy, groups = _examples(points, given[None]), (False,), 0
    else:
        known = cloud.only(uniform & ~missed.hold(points)) if missed else cloud
        assigner, noisy = _assigner(known, space, options, missed, notes)
        groups = known.group_count + (missed.count if missed else 0)
    labels = assigner.label(points) if given is None else given[None]
    means = cohort_means(points, labels, assigner.sizes)
    merges: tuple[int, ...] = ()
    if sizes is not None and options.min_size:
        merges = _merges(assigner, noisy, sizes, means, options.min_size)
        labels = _merged(labels, assigner.sizes, merges)
        means = cohort_means(points, labels, assigner.sizes)
    spread, shapes = _shapes(cloud, uniform, labels, assigner, means)
    geometry, pocket_search = Geometry(space, assigner, spread, means, groups, merges), None
    if isinstance(assigner, Centres) and not (options.k or feedback) and len(points) < cloud.rows:
        pocket_search = fit_pocket_search(assigner, points, labels[-1])
    return Clustering(geometry, shapes, noisy, labels, (*notes,), pocket_search, cloud)


def _assigner(
    cloud: Cloud, space: Space, options: Options, missed: MissedPockets | None, notes: list[str]
) -> tuple[Assigner, tuple[bool, ...]]:
    """The fitted assigner, and for each of its partitions, whether it has a label for noise."""
    points, method = cloud.points, options.clustering
    ks = _possible_ks(options, cloud.distinct, len(points), notes)
    assigner: Assigner
    if isinstance(method, OwnClusterer):
        assigner, noisy = _own(method, points, space, ks, options.seed)
        if len(assigner.examples) < cloud.rows:
            notes.append(
                f"{method.name} saw {len(assigner.examples):,} sampled rows; every other row has "
                "the cohort of the nearest of those."
            )
        return assigner, noisy
    if method == "gmm":
        assigner = clusterers.mixtures(points, ks, cloud.rng, cloud.groups.labels)
    elif options.k is None:
        assigner = cohorts.natural(cloud, ks, missed.centres if missed else points[:0])
    else:
        assigner = cohorts.given_ks(cloud, ks)
    return assigner, (False,) * len(assigner.sizes)


def _shapes(
    cloud: Cloud, uniform: Bools, labels: Ints, assigner: Assigner, means: Floats
) -> tuple[Spread, list[Shape]]:
    """The geometry of the bulk: the uniformly drawn rows that are in no pocket."""
    bulk = uniform & (labels[-1] < assigner.sizes[-1] - pocket_counts(assigner)[-1])
    cloud = cloud.only(bulk)
    spread = measure_spread(cloud.points, cloud.narrow)
    shapes = measure_shapes(
        cloud.points, labels.compress(bulk, axis=1), assigner.sizes, means, spread
    )
    for slot, (k, pockets) in enumerate(zip(assigner.sizes, pocket_counts(assigner), strict=True)):
        left = len(np.unique(labels[slot][labels[slot] >= k - pockets]))  # `min_size` merges some
        shapes[slot] = replace(shapes[slot], islands=shapes[slot].islands + left, pockets=left)
    return spread, shapes


def _merges(
    assigner: Assigner, noisy: tuple[bool, ...], sizes: Floats, means: Floats, min_size: int
) -> tuple[int, ...]:
    merges: list[int] = []
    for span, pockets, noise in zip(
        spans(assigner.sizes), pocket_counts(assigner), noisy, strict=True
    ):
        apart = np.arange(span.start, span.stop) >= span.stop - pockets - noise
        merges += merge_small(sizes[span], means[span], apart, min_size).tolist()
    return tuple(merges)


def _merged(labels: Ints, sizes: tuple[int, ...], merges: tuple[int, ...]) -> Ints:
    if not merges:
        return labels
    lookup = np.array(merges, np.uint8)
    return np.stack(
        [lookup[span].take(partition) for span, partition in zip(spans(sizes), labels, strict=True)]
    )


def _possible_ks(options: Options, distinct: int, rows: int, notes: list[str]) -> list[int]:
    if distinct == 1:
        alike = "points the same way" if options.metric == "cosine" else "is the same"
        raise TooAlikeError(
            f"every vector {alike} (in {counted(rows, 'row')} examined), so the embedding has no "
            "cohorts. Check that the model was trained and that you saved the right layer."
        )
    wanted = options.k or USUAL_KS
    ks = [k for k in wanted if k <= distinct]
    if not ks:
        raise TabeeError(
            f"{option('k', wanted[0])} is more than the embedding's {distinct} distinct "
            f"vectors. Use a k of at most {distinct}."
        )
    if distinct <= min(FEW_VALUES, rows / 2):
        notes.append(
            f"The rows share just {distinct} vectors, so the cohorts describe those vectors and "
            "need not hold for others."
        )
    if len(ks) < len(wanted):
        notes.append(
            f"The embedding has only {distinct} distinct vectors, so no larger k was tried."
        )
    return ks


def _examples(points: Floats, labels: Ints) -> Neighbours:
    """A bounded set of labelled points, in which every cohort has its share."""
    size = int(labels.max()) + 1
    members = [np.flatnonzero(labels[0] == label) for label in range(size)]
    shares = [max(20, clusterers.EXAMPLE_ROWS * len(rows) // len(points)) for rows in members]
    kept = np.concatenate(
        [rows[subsample(len(rows), n)] for rows, n in zip(members, shares, strict=True)]
    )
    return Neighbours((size,), points[kept], labels[:, kept])


def _own(
    clusterer: OwnClusterer, points: Floats, space: Space, ks: list[int], seed: int
) -> tuple[Neighbours, tuple[bool, ...]]:
    examples = points[subsample(len(points), clusterers.EXAMPLE_ROWS)]
    runs = clusterers.own_labels(clusterer, space.restore(examples), ks, seed)
    labels, sizes, noisy = [], [], []
    with progress_bar(clusterer.name, len(ks), " fits") as bar:
        for run in runs:
            found, codes = np.unique(np.where(run < 0, run.max() + 1, run), return_inverse=True)
            if 2 <= len(found) <= MAX_K:
                labels.append(codes.astype(np.uint8))
                sizes.append(len(found))
                noisy.append(bool((run < 0).any()))
            bar.update()
    if not labels:
        raise TabeeError(
            f"{option('clustering', clusterer.name)} found {counted(len(found), 'cohort')}, and "
            f"tabee needs 2 to {MAX_K}. Change its settings, or use the default k-means."
        )
    return Neighbours(tuple(sizes), examples, np.stack(labels)), tuple(noisy)
