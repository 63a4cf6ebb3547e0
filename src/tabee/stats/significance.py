"""Tests against chance: for histograms, for rules, and for sums of squares."""

import math

import numpy as np

from tabee.stats.arrays import Array, Floats, Ints, squared_norms
from tabee.stats.metrics import x_log_ratio

ALPHA = 0.01
LEAST_Z = 3.0  # standard errors, where there is no exact test
SMALL_SAMPLE = 20  # with fewer observations, a mean is too far from normal to test
NEARLY_ALL = 0.9  # of the rows; a few cells may be stale or misspelled
LEAST_INTERESTINGNESS = 0.05  # at a million rows, a negligible shift is significant


def statistic(counts: Floats, totals: Floats) -> Floats:
    """For each cohort against the rest, the smaller of Pearson's χ² and the likelihood ratio G.

    Each alone is anti-conservative on small counts, in different cases.
    """
    share = (counts.sum(axis=1, keepdims=True) / totals.sum()).clip(1e-12, 1 - 1e-12)
    expected = share * totals
    pearson = (np.square(counts - expected) / (expected * (1 - share))).sum(axis=1)
    ratio = x_log_ratio(counts, expected) + x_log_ratio(totals - counts, totals - expected)
    smaller: Floats = np.minimum(pearson, 2 * ratio.sum(axis=1)).clip(0)
    return smaller


def p_values(statistics: Floats, freedom: Floats, tests: Ints | int) -> Floats:
    """χ² tail probabilities, with Bonferroni's correction for this many tests."""
    from scipy.special import chdtrc

    corrected: Floats = np.minimum(chdtrc(np.maximum(freedom, 1), statistics) * tests, 1)
    return corrected


def surprise(hits: int, matches: int, size: int, rows: int) -> float:
    """At most −log p, where p is the chance that random `matches` hit a cohort this often or more.

    The hypergeometric tail falls faster than the geometric series of its first two terms.
    """
    if hits * rows <= matches * size:
        return 0
    missed, strays = size - hits, matches - hits
    ratio = missed * strays / ((hits + 1) * (rows - size - strays + 1))
    ways = _log_choose(size, hits) + _log_choose(rows - size, strays)
    return _log_choose(rows, matches) - ways + math.log1p(-ratio)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def chance_of(statistics: Floats, freedom: Array, covariance: Floats) -> Floats:
    """P-values of sums of squares, each in units of one row's variance, under no relation.

    Such a sum is a mixture of χ² variables, weighted by the eigenvalues of the points'
    covariance. This is the χ² with the same three moments (Pearson, 1959).
    """
    from scipy.special import chdtrc

    shares = covariance / (np.trace(covariance) or 1)
    squared = shares @ shares
    second, third = max(np.trace(squared), 1e-9), max((squared * shares).sum(), 1e-18)
    matched = np.maximum(freedom, 1) * second**3 / third**2
    p_values: Floats = chdtrc(matched, ((statistics - freedom) * second / third + matched).clip(0))
    return np.where(freedom > 0, p_values, 1.0)


def robust_ratio(sums: Floats, observed: Floats, expected: Floats) -> Floats:
    """Each feature's squared sum over its variance, which is about 1 under no relation.

    The variance is the larger of the sandwich estimate from the feature's own rows and the usual
    pooled one. So a few far vectors that happen to meet a few rare values prove nothing.
    """
    variances = np.maximum(observed, expected)
    return squared_norms(sums) / np.where(variances > 0, variances, np.inf)
