"""Sets of points kept as their moments, so they are joined and compared without the points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabee.clustering.gaps import FEWEST_ROWS, gap_ratios
from tabee.stats.arrays import (
    Floats,
    Ints,
    group_sums,
    spans,
    squared_distances,
    squared_norms,
    with_ones,
)

# Each step of power iteration turns a direction towards a piece's longest axis. A rough one will
# do, because the halves are refined afterwards.
_POWER_STEPS = 8
# float32 distances cannot tell apart points that differ by less than this share of their length,
# so no piece counts as narrower than that.
_RESOLUTION = 1e-3


@dataclass(frozen=True, eq=False)
class Pieces:
    """`moments[p]` is the sum of (x, 1)(x, 1)ᵀ over the points x of piece p. None is empty."""

    moments: Floats

    @classmethod
    def of(cls, points: Floats, labels: Ints) -> Pieces:
        """One piece for each label that occurs, in the labels' order."""
        order = np.argsort(labels.astype(np.uint16), kind="stable")
        lifted = with_ones(points.take(order, axis=0), np.float64)
        rows = np.bincount(labels)
        return cls(
            np.stack([lifted[span].T @ lifted[span] for span in spans(rows[rows > 0].tolist())])
        )

    def __len__(self) -> int:
        return len(self.moments)

    @property
    def rows(self) -> Floats:
        return self.moments[:, -1, -1]

    @cached_property
    def means(self) -> Floats:
        means: Floats = self.moments[:, -1, :-1] / self.rows[:, None]
        return means

    @cached_property
    def _scatter(self) -> Floats:
        """Each piece's covariance matrix, times its rows."""
        squares: Floats = self.moments[:, :-1, :-1]
        return squares - self.moments[:, :-1, -1:] * self.means[:, None]

    @cached_property
    def gaps(self) -> Floats:
        """The gap between each pair of pieces (see `gap_ratios`); infinite from one to itself."""
        between = squared_distances(self.means, self.means)
        # (b - a)ᵀ S (b - a) for the scatter S of each piece a, in one matrix product.
        count, width = self.means.shape
        stretched = (self._scatter.reshape(-1, width) @ self.means.T).reshape(count, width, count)
        s_a = np.einsum("ada->ad", stretched)
        along = np.einsum("adb,db->ab", stretched, np.ascontiguousarray(self.means.T))
        along += np.einsum("ad,ad->a", s_a, self.means)[:, None] - 2 * s_a @ self.means.T
        variances = along.clip(0) / np.maximum(between, 1e-30)
        variances += (self.rows * _RESOLUTION**2 * squared_norms(self.means))[:, None]
        ratios = gap_ratios(self.rows, between, variances, np.einsum("add->a", self._scatter))
        np.fill_diagonal(ratios, np.inf)
        return ratios

    def joined(self, least_gap: float | Floats) -> Pieces:
        """Each piece joins the larger one with the smallest gap to it, if under `least_gap`.

        Joining only one keeps a piece that straddles two groups from linking them.
        """
        order = np.argsort(-self.rows, kind="stable")
        rank = np.argsort(order)
        gaps = np.where(rank < rank[:, None], self.gaps, np.inf)
        close = gaps.min(axis=1) < least_gap
        return self._linked(np.where(close, gaps.argmin(axis=1), np.arange(len(self))))

    def judgeable(self) -> Pieces:
        """Each piece with too few rows for the gap test joins its nearest, until none is left."""
        few = self.rows < FEWEST_ROWS
        if len(self) == 1 or not few.any():
            return self
        between = squared_distances(self.means, self.means)
        np.fill_diagonal(between, np.inf)
        return self._linked(np.where(few, between.argmin(axis=1), np.arange(len(self)))).judgeable()

    def halves(self, rng: np.random.Generator) -> Floats:
        """Two centres for each piece, which cut it across its longest axis."""
        axes = rng.standard_normal(self.means.shape)
        for _ in range(_POWER_STEPS):
            axes = np.einsum("pij,pj->pi", self._scatter, axes) / self.rows[:, None]
            variances = np.sqrt(squared_norms(axes))[:, None]
            axes /= np.maximum(variances, 1e-100)
        step = axes * np.sqrt(variances) / 2
        return np.vstack([self.means + step, self.means - step])

    def _linked(self, partners: Ints) -> Pieces:
        """The unions of pieces that follow from linking each to its partner."""
        itself = np.arange(len(self))
        roots = np.where(partners[partners] == itself, np.minimum(partners, itself), partners)
        if (roots == itself).all():
            return self
        for _ in range(len(self).bit_length()):
            roots = roots[roots]
        kept, unions = np.unique(roots, return_inverse=True)
        sums = group_sums(self.moments.reshape(len(self), -1), unions, len(kept))
        return Pieces(sums.reshape(len(kept), *self.moments.shape[1:]))
