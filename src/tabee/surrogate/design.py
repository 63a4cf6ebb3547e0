"""Columns as the features of a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.bins import RARE_LEVEL_ROWS
from tabee.stats.covariates import Covariate
from tabee.stats.encodings import sparse_indicators, within_bins

MOST_LEVELS = 1024  # a column's fit takes the cube of this; rarer levels are pooled


@dataclass(frozen=True, eq=False)
class Design:
    """Each column as one indicator for each bin, and one feature for the value within its bin.

    Together they fit a straight line exactly, however long its tail, and any curve in steps.
    The features of one column are orthogonal.

    bins: (columns, rows), each row's bin, numbered through all the columns.
    within: (columns, rows), each value less its bin's mean, scaled to length 1; or zeros.
    starts: the number of each column's first bin, then the number of bins.
    counts: the rows in each bin.
    """

    bins: Ints
    within: Floats
    starts: Ints
    counts: Floats

    @cached_property
    def owners(self) -> Ints:
        """The column of each bin."""
        return np.repeat(np.arange(len(self.bins)), np.diff(self.starts))

    @cached_property
    def freedom(self) -> Ints:
        """Each column's degrees of freedom."""
        freedom: Ints = np.diff(self.starts) - 1 + self.within.any(axis=1)
        return freedom

    @cached_property
    def indicators(self) -> Any:
        """The sparse (bins, rows) matrix of ones."""
        return sparse_indicators(self.bins.T, len(self.counts)).T

    def by_column(self, per_bin: Floats) -> Floats:
        return np.add.reduceat(per_bin, self.starts[:-1])

    def explained(self, points: Floats) -> Floats:
        """The sum of squares of the centred points that each column accounts for by itself."""
        between = self.by_column(squared_norms(self.indicators @ points) / self.counts)
        return between + squared_norms(self.within @ points)


def make_design(covariates: Sequence[Covariate]) -> Design:
    bins = np.empty((len(covariates), len(covariates[0].codes)), np.intp)
    within, counts, starts = np.zeros(bins.shape), [], [0]
    for j, covariate in enumerate(covariates):
        codes, sizes = _pooled(covariate)
        if covariate.values is not None:
            within[j] = within_bins(covariate.values, codes)
        np.add(codes, starts[-1], out=bins[j])
        counts.append(sizes)
        starts.append(starts[-1] + len(sizes))
    return Design(bins, within, np.array(starts), np.concatenate(counts, dtype=float))


def _pooled(covariate: Covariate) -> tuple[Ints, Ints]:
    """Codes without gaps, in which the bins too small to have a mean are one; and their counts."""
    codes = covariate.codes.astype(np.intp)
    counts = np.bincount(codes)
    least = 2 if covariate.values is None else RARE_LEVEL_ROWS
    if counts.min() >= least and len(counts) <= MOST_LEVELS:
        return codes, counts
    kept = np.flatnonzero(counts >= least)
    if len(kept) > MOST_LEVELS:
        kept = kept[np.argsort(-counts[kept], kind="stable")[:MOST_LEVELS]]
    renumbered = np.full(len(counts), len(kept))
    renumbered[kept] = np.arange(len(kept))
    rest = len(codes) - counts[kept].sum()
    return renumbered[codes], np.append(counts[kept], rest) if rest else counts[kept]
