"""Test whether a column's steps (differences between paired rows) predict the vectors' steps."""

from collections.abc import Sequence

import numpy as np

from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.covariates import Covariate
from tabee.stats.significance import chance_of, robust_ratio

SHORT_SHARE = 0.9  # step lengths are clipped at this quantile, so that no outlier decides


class ColumnSteps:
    """How each column changes from the rows `before` to the rows `after`.

    A column has two tests: by the bins that it enters and leaves, which sees any relation, and by
    the step in its value, which also sees the small steps within a bin.
    """

    def __init__(self, covariates: Sequence[Covariate], before: Ints, after: Ints) -> None:
        from scipy.sparse import csr_array

        codes = np.stack([(c.codes[after], c.codes[before]) for c in covariates]).astype(np.intp)
        sizes = codes.max(axis=(1, 2)) + 1
        self._starts = sizes.cumsum() - sizes
        column, pair = np.nonzero(codes[:, 0] != codes[:, 1])
        bins = codes[column, :, pair] + self._starts[column, None]
        entries = np.tile([1.0, -1.0], len(pair)), (bins.ravel(), pair.repeat(2))
        self._crossings = csr_array(entries, shape=(sizes.sum(), len(before)))
        self._crossed = abs(self._crossings)
        self._moves = np.stack([_moves(c, before, after) for c in covariates])
        used = np.add.reduceat(np.diff(self._crossings.indptr) > 0, self._starts, dtype=float)
        # Each step enters one bin and leaves another, so half of the bins count as independent.
        self.freedom: Floats = np.stack([used / 2, self._moves.any(axis=1)])

    def statistics(self, steps: Floats) -> Floats:
        """(2, columns): χ² statistics of the two tests, against the vectors' `steps`."""
        squares = squared_norms(steps)
        sizes = np.column_stack([squares, np.full(len(steps), squares.mean())])
        by_bin = robust_ratio(self._crossings @ steps, *(self._crossed @ sizes).T)
        by_value = robust_ratio(self._moves @ steps, *(np.square(self._moves) @ sizes).T)
        return np.stack([np.add.reduceat(by_bin, self._starts) / 2, by_value])

    def p_values(self, statistics: Floats, steps: Floats) -> Floats:
        """For each column, the smaller p-value of its two tests, Bonferroni-corrected."""
        p_values: Floats = 2 * chance_of(statistics, self.freedom, steps.T @ steps).min(axis=0)
        return p_values


def shortened(steps: Floats) -> Floats:
    """Steps, of shape (pairs, dimensions), with their lengths clipped at `SHORT_SHARE`."""
    lengths = np.sqrt(squared_norms(steps))
    longest = _longest(lengths)
    cut: Floats = steps * (longest / np.maximum(lengths, longest))[:, None]
    return cut


def _longest(lengths: Floats) -> float:
    moved = np.sort(lengths[lengths > 0])
    return float(moved[int(len(moved) * SHORT_SHARE)]) if len(moved) else 1.0


def _moves(covariate: Covariate, before: Ints, after: Ints) -> Floats:
    if covariate.values is None:
        return np.zeros(len(before))
    with np.errstate(invalid="ignore", over="ignore"):
        moves = np.subtract(covariate.values[after], covariate.values[before], dtype=float)
    moves[~np.isfinite(moves)] = 0
    longest = _longest(np.abs(moves))
    scaled: Floats = moves.clip(-longest, longest) / longest
    return scaled
