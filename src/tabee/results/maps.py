"""A map: a place in two dimensions for each row of a sample. No explanation depends on it."""

import hashlib
import importlib.util
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabee.errors import TabeeError
from tabee.inputs.embeddings import as_embedding
from tabee.model.map_sample import MapSample
from tabee.model.model import Model
from tabee.stats.arrays import Floats, Ints, squared_distances
from tabee.stats.copies import copies as find_copies
from tabee.stats.reduction import principal_axes
from tabee.stats.sampling import subsample
from tabee.threads import single_blas, thread_count

FEWEST_FOR_UMAP = 50  # it joins each point to 15 neighbours, which among fewer says little


@dataclass(frozen=True, eq=False)
class Map:
    model: Model
    sample: MapSample
    xy: Floats
    method: str

    def labels(self, k: int) -> Ints:
        return self.model.partition(k).number(self.sample.labels)

    @cached_property
    def order(self) -> Ints:
        """The order to draw in: mixed, so that no cohort hides another, and by place alone."""
        by_place: Ints = np.lexsort([*self.sample.labels, *self.xy.T])
        return np.random.default_rng(0).permutation(by_place)

    def neighbourhoods(self, least: int) -> Ints:
        """Each point's group number, where a group is `least` or more points that lie together.

        Groups are halved across their longer side, at a wide gap near the middle, until small.
        """
        if least == 1:
            return np.argsort(self.order)
        numbers, pending, done = np.zeros(len(self.xy), np.intp), [self.order], 0
        while pending:
            group = pending.pop()
            if len(group) < 2 * least:
                numbers[group], done = done, done + 1
                continue
            along = self.xy[group, np.ptp(self.xy[group], axis=0).argmax()]
            order, cuts = np.argsort(along, kind="stable"), np.arange(least, len(group) - least + 1)
            gaps = np.diff(along[order])[cuts - 1] + 1e-12
            pending += np.split(group[order], [cuts[(gaps * cuts * (len(group) - cuts)).argmax()]])
        return numbers

    def unit_square(self) -> Floats:
        """The places, centred in [0, 1]² with their proportions kept."""
        low, high = self.xy.min(axis=0), self.xy.max(axis=0)
        scaled: Floats = (self.xy - (low + high) / 2) / ((high - low).max() or 1) + 0.5
        return scaled

    def anchors(self, k: int) -> list[int | None]:
        """For each cohort, the point amid most of its others, to which its name can point."""
        xy = self.unit_square()
        anchors: list[int | None] = []
        for some in self._some_of_each(k, 150):
            crowding = np.exp(-squared_distances(xy[some], xy[some]) / 0.02).sum(axis=1)
            anchors.append(int(some[crowding.argmax()]) if len(some) else None)
        return anchors

    def gaps(self, k: int) -> Floats:
        """About how near each two cohorts come; infinite for one that has no point."""
        groups = self._some_of_each(k, 15)
        xy, gaps = self.xy[np.concatenate(groups)], np.full((k, k), np.inf)
        cohorts = np.repeat(range(k), [*map(len, groups)])
        for cohort, points in enumerate(groups):
            distances = np.linalg.norm(xy[:, None] - self.xy[points], axis=2)
            np.minimum.at(gaps[cohort], cohorts, distances.min(axis=1, initial=np.inf))
        return gaps

    def _some_of_each(self, k: int, most: int) -> list[Ints]:
        labels = self.labels(k)[self.order]
        members = (self.order[labels == cohort] for cohort in range(k))
        return [points[subsample(len(points), most)] for points in members]

    def caption(self, rows: int) -> str:
        shown = len(self.xy)
        if shown == rows:
            return f"{self.method} of all {rows:,} rows."
        extra = shown - self.sample.uniform_rows
        small = f", and {extra:,} more from small cohorts" if extra else ""
        return f"{self.method} of {self.sample.uniform_rows:,} random rows out of {rows:,}{small}."


def make_map(model: Model, sample: MapSample) -> Map | None:
    """UMAP of the distinct vectors; principal components if there are few, or already in 2-D."""
    if not sample.points.size:
        return None
    seed = model.options.seed
    rng = np.random.default_rng(seed)
    first, vector, copies = np.unique(find_copies(sample.points), False, True, True)
    points = sample.points[first] / (sample.points.std() or 1)
    with single_blas():
        if len(points) >= FEWEST_FOR_UMAP and points.shape[1] > 2:
            xy, method = umap(points, seed), "UMAP"
        else:
            xy, method = points @ principal_axes(points, 2, rng), "Principal components"
    size = float(np.ptp(xy, axis=0).max()) or 1.0
    if xy.shape[1] == 1:
        xy, method = np.hstack([xy, rng.random(xy.shape) * size / 4]), "A jittered line"
    # Copies of a vector fill a small disc, so that their number shows. Their places in it are
    # shuffled by a seed that is not on the page, or they would give the rows' order away.
    secret = hashlib.sha256(sample.points.tobytes() + sample.codes.tobytes()).digest()
    mixed = np.random.default_rng(list(secret)).permutation(len(vector))
    turn = np.empty(len(vector))
    turn[mixed[np.argsort(vector[mixed], kind="stable")]] = np.concatenate(
        [*map(np.arange, copies)]
    )
    radius = size * np.minimum(0.003, 0.08 / np.sqrt(copies))[vector] * np.sqrt(turn)
    angle = turn * np.pi * (3 - np.sqrt(5))  # the golden angle spreads them evenly
    offsets = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return Map(model, sample, xy[vector] + offsets, method)


def umap(points: Floats, seed: int) -> Floats:
    """manifolds-rs is faster, but has no wheels for Windows or Linux on Arm."""
    if importlib.util.find_spec("manifolds_rs"):
        from manifolds_rs import UMAP, set_num_threads

        set_num_threads(thread_count())  # starts a new pool: in a forked child, the old one is dead
        return np.asarray(
            UMAP(min_dist=0.1, n_epochs=200, optimiser="sgd", seed=seed).fit_transform(points)
        )
    from fastumap import umap_project

    return np.asarray(umap_project(points.astype(float), n_epochs=200, random_state=seed))


def own_map(model: Model, sample: MapSample, coordinates: Any, table_rows: int | None) -> Map:
    """The user's own two coordinates for each row of the table."""
    vectors = as_embedding(coordinates, ()).vectors
    enough = vectors.rows == table_rows if table_rows else vectors.rows > sample.positions.max()
    if vectors.dimensions != 2 or not enough:
        raise TabeeError(
            f"coordinates has shape ({vectors.rows}, {vectors.dimensions}). Pass two numbers for "
            "each row of the table, in its order."
        )
    xy = vectors.read(sample.positions).astype(float)
    if not np.isfinite(xy).all():
        raise TabeeError("coordinates has NaN or infinite values. Give every row a place.")
    return Map(model, sample, xy, "Your coordinates")
