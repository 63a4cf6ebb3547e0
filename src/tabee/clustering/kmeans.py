"""k-means for every k at once.

The sample is summarised by a few hundred weighted points. Many starts compete on those, and the
winner for each k is refined on the sample. One matrix product serves all starts and all k.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabee.clustering.gaps import compactness, silhouette
from tabee.stats.arrays import (
    Floats,
    Ints,
    cohort_means,
    group_sums,
    least_tagged,
    spans,
    squared_distances,
    squared_norms,
    tags_of,
    with_ones,
)

SUMMARY_CELLS = 192  # about two for each cohort at the largest k; a cell's number fits in a byte
SUMMARY_ROUNDS = 8  # each round draws an eighth of the cells, where the earlier ones left gaps
STARTS = 12  # with these, the inertia is within 1% of scikit-learn's on average
TOLERANCE = 5e-4  # a model has converged when a step gains less than this share of its inertia
MAX_STEPS = 30  # bounds the time on a continuum, where centres drift on for next to no gain
CENTRES_AT_ONCE = 256  # bounds the memory for the scores of many k


@dataclass(frozen=True, eq=False)
class CellSummary:
    """Small cells that cover some points: each point's cell, and each cell's mean and rows.

    `inertia` is the sum of the points' squared distances to their cells' means.
    """

    cells: Ints
    means: Floats
    rows: Floats
    inertia: float


def fit_kmeans(
    points: Floats,
    ks: Sequence[int],
    rng: np.random.Generator,
    summary: CellSummary | None = None,
    groups: Ints | None = None,
) -> list[Floats]:
    """Centres of shape (k, dimensions) for each k. Those of one k do not depend on the others.

    Inertia alone would sooner halve a large group than give a small one its own centre. So the
    means of the points' known `groups` replace the centres of that k, if they are better apart.
    """
    summary = summary or summarise(points, rng)
    means, weights = summary.means, summary.rows
    seeds = _seeds(means, weights, max(ks), rng)
    centres: dict[int, Floats] = {}
    for batch in _batches(ks):
        starts = _lloyd(means, weights, [seeds[:, :k] for k in batch], summary.inertia)
        winners = [_least_inertia(models, means, weights)[None] for models in starts]
        centres |= {len(model[0]): model[0] for model in _lloyd(points, None, winners)}
    if groups is not None and (k := int(groups.max()) + 1) in centres and k > 1:
        rivals = (centres[k], cohort_means(points, groups[None], [k]))
        centres[k] = max(rivals, key=lambda rival: _clarity(rival, points))
    return list(centres.values())


def _clarity(centres: Floats, points: Floats) -> float:
    distances, variance = squared_distances(centres, points), float(points.var(axis=0).sum())
    return silhouette(distances) * compactness(distances.min(axis=0), variance)


def _batches(ks: Sequence[int]) -> list[list[int]]:
    batches: list[list[int]] = [[]]
    for k in ks:
        if sum(batches[-1]) + k > CENTRES_AT_ONCE:
            batches.append([])
        batches[-1].append(k)
    return batches


def summarise(points: Floats, rng: np.random.Generator) -> CellSummary:
    """Each round seeds cells at points far from any cell so far, which finds small groups."""
    lifted = np.hstack([with_ones(points), squared_norms(points)[:, None]])
    columns = np.ascontiguousarray(lifted.T)
    gaps = np.full(len(points), np.inf, np.float32)
    chances = np.ones(len(points))
    for cells in np.arange(SUMMARY_CELLS).reshape(SUMMARY_ROUNDS, -1):
        ladder = np.cumsum(chances)
        drawn = np.searchsorted(ladder, rng.random(len(cells)) * ladder[-1])
        distances = with_ones(_scorers(points[drawn])) @ columns
        np.minimum(gaps, least_tagged(distances, cells, 8, [slice(None)])[0], out=gaps)
        chances = np.square(gaps, dtype=float)
    labels = tags_of(gaps, 8)
    sums = group_sums(lifted.astype(float), labels, SUMMARY_CELLS)
    sums = sums[sums[:, -2] > 0]
    sizes, means = sums[:, -2], sums[:, :-2] / sums[:, -2:-1]
    scatter = np.maximum(sums[:, -1] / sizes - squared_norms(means), 0)
    inertia = float(scatter @ sizes)
    return CellSummary(labels, means.astype(np.float32), sizes.astype(np.float32), inertia)


def _seeds(points: Floats, weights: Floats, most: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++ seeds of shape (starts, most, dimensions); the first k serve for k."""
    between = squared_distances(points, points)
    every = np.arange(STARTS)
    chosen = [rng.choice(len(points), STARTS, p=weights / weights.sum(dtype=float))]
    gaps = between[chosen[0]]
    for _ in range(1, most):
        ladder = np.cumsum(weights * gaps, axis=1)[:, None]
        trials = (ladder < rng.random((STARTS, 4, 1)) * ladder[..., -1:]).sum(axis=2)
        after = np.minimum(gaps[:, None], between[trials])
        best = (after @ weights).argmin(axis=1)
        chosen.append(trials[every, best])
        gaps = after[every, best]
    return points[np.stack(chosen, axis=1)]


def _lloyd(
    points: Floats, weights: Floats | None, models: list[Floats], floor: float = 0
) -> list[Floats]:
    """Lloyd's steps on models of shape (starts, k, dimensions), each until it converges.

    `floor` is the inertia that no centres can remove, because it lies inside weighted points.
    """
    lifted = with_ones(points)
    weighted = lifted if weights is None else lifted * weights[:, None]
    columns = np.ascontiguousarray(lifted.T)
    total = floor + float(squared_norms(points) @ weighted[:, -1])
    models, active = list(models), list(range(len(models)))
    for _ in range(MAX_STEPS):
        centres = np.concatenate([models[i].reshape(-1, points.shape[1]) for i in active])
        places = spans([models[i][..., 0].size for i in active])
        scores = _scorers(centres) @ columns
        for i, place in zip(active, places, strict=True):
            model_scores = scores[place].reshape(*models[i].shape[:2], -1)
            np.copyto(model_scores, model_scores == model_scores.min(axis=1, keepdims=True))
        sums = scores @ weighted
        sizes = sums[:, -1]
        moved = np.where(sums[:, -1:] > 0, sums[:, :-1] / np.maximum(sums[:, -1:], 1), centres)
        gains, explained = sizes * squared_norms(moved - centres), sizes * squared_norms(moved)
        moving = []
        for i, place in zip(active, places, strict=True):
            models[i] = moved[place].reshape(models[i].shape)
            inertia = len(models[i]) * total - explained[place].sum()
            if gains[place].sum() > TOLERANCE * max(inertia, 1e-6 * total):
                moving.append(i)
        if not (active := moving):
            break
    return models


def _least_inertia(models: Floats, points: Floats, weights: Floats) -> Floats:
    distances = squared_distances(models.reshape(-1, points.shape[1]), points)
    winner: Floats = models[
        (distances.reshape(*models.shape[:2], -1).min(axis=1) @ weights).argmin()
    ]
    return winner


def _scorers(centres: Floats) -> Floats:
    """Rows whose product with (x, 1) is the squared distance from x, less |x|²."""
    return np.hstack([-2 * centres, squared_norms(centres)[:, None]])
