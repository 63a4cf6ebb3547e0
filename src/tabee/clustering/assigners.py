"""Assigners put points in cohorts, for every partition at once, and are made of plain arrays.

`label(points)` has shape (partitions, rows); `sizes` holds each partition's number of cohorts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabee.stats.arrays import Floats, Ints, least_tagged, spans, squared_norms, tags_of, with_ones
from tabee.stats.neighbours import nearest


@dataclass(frozen=True, eq=False)
class Centres:
    """Each point joins its nearest centre. `centres` stacks those of all partitions.

    The last, finest partition ends with this many `pockets`, and it alone has centres for them.
    Their points form the last cohorts of every other partition that has room for them all.
    """

    sizes: tuple[int, ...]
    centres: Floats
    pockets: int = 0

    def pockets_in(self, size: int) -> int:
        return self.pockets if size > self.pockets else 0

    @property
    def finest(self) -> Floats:
        return self.centres[-self.sizes[-1] :]

    @cached_property
    def _scorers(self) -> Floats:
        """Rows whose product with (x, 1) ranks the centres by their distance from x."""
        # Measuring from the centres' own middle keeps precision when all are far from the origin.
        # The last row gives what that leaves out of a squared distance, apart from |x|².
        middle = np.median(self.centres, axis=0).astype(float)
        relative = self.centres - middle
        bias = np.append(squared_norms(relative) + 2 * relative @ middle, middle @ middle)
        return np.column_stack([-2 * np.vstack([relative, middle]), bias]).astype(np.float32)

    def label(self, points: Floats) -> Ints:
        return self.locate(points)[0]

    def locate(self, points: Floats) -> tuple[Ints, Floats]:
        """The labels, and each point's squared distance to its finest centre, less |x|²."""
        scorers = self._scorers
        if points.shape[1] < len(scorers):  # copying the points costs less than a pass over scores
            scores = scorers @ with_ones(points).T
        else:
            scores = scorers[:, :-1] @ points.T
            scores += scorers[:, -1:]
        *coarser, finest = self.sizes
        labels, least = _lowest(scores[:-1], (*(k - self.pockets_in(k) for k in coarser), finest))
        if self.pockets:
            rows = np.flatnonzero(labels[-1] >= finest - self.pockets)
            for partition, size in zip(labels, coarser, strict=False):
                if self.pockets_in(size):
                    partition[rows] = labels[-1, rows] - (finest - size)
        return labels, least[-1] + scores[-1]


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Each point joins its likeliest Gaussian, along a few `axes` from `origin`.

    A Gaussian's negative log-density is linear in `quadratic_terms`, with these `coefficients`.
    """

    sizes: tuple[int, ...]
    origin: Floats
    axes: Floats
    coefficients: Floats

    def label(self, points: Floats) -> Ints:
        narrow = self.axes.T @ points.T - (self.origin @ self.axes)[:, None]
        return _lowest(self.coefficients @ quadratic_terms(narrow.clip(-1e9, 1e9)), self.sizes)[0]


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each point takes the labels of its nearest example."""

    sizes: tuple[int, ...]
    examples: Floats
    labels: Ints

    def label(self, points: Floats) -> Ints:
        return self.labels[:, nearest(points, self.examples)]


Assigner = Centres | Mixtures | Neighbours


def pocket_counts(assigner: Assigner) -> list[int]:
    """How many of each partition's last labels are pockets."""
    return [assigner.pockets_in(k) if isinstance(assigner, Centres) else 0 for k in assigner.sizes]


def quadratic_terms(columns: Floats) -> Floats:
    """The upper triangle of (x, 1)(x, 1)ᵀ, row by row, for each column x."""
    lifted = np.vstack([columns, np.ones((1, columns.shape[1]), np.float32)])
    lengths = range(len(lifted), 0, -1)
    terms = np.empty((sum(lengths), columns.shape[1]), np.float32)
    for i, span in enumerate(spans(lengths)):
        np.multiply(lifted[i], lifted[i:], out=terms[span])
    return terms


def _lowest(scores: Floats, sizes: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Each partition's argmin and minimum over its rows of `scores`, which are overwritten."""
    bits = (max(sizes) - 1).bit_length()
    cohorts = np.array([cohort for size in sizes for cohort in range(size)])
    least = least_tagged(scores, cohorts, bits, spans(sizes))
    return tags_of(least, bits), least
