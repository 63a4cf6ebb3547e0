"""A column's features, against independent versions."""

import numpy as np
from scipy import stats

from tabee.stats import encodings

VALUES = np.random.default_rng(0).lognormal(size=400).round(1)
CODES = np.digitize(VALUES, [0.5, 1, 2])


def test_dense_and_sparse_indicators_agree():
    expected = np.eye(5)[CODES]
    assert (encodings.indicators(CODES, 5) == expected).all()
    assert (encodings.sparse_indicators(CODES, 5).toarray() == expected).all()
    both = encodings.sparse_indicators(np.c_[CODES, CODES + 5], 10).toarray()
    assert (both == np.tile(expected, 2)).all()


def test_a_spline_interpolates_and_has_a_feature_for_missing():
    knots, heights = np.array([0, 1, 3, 50.0]), np.array([2, -1, 4, 0, 9.0])
    fitted = encodings.spline(np.r_[VALUES, np.nan], knots) @ heights
    np.testing.assert_allclose(fitted, np.r_[np.interp(VALUES, knots, heights[:-1]), 9])


def test_bins_and_the_value_within_them_fit_a_line_exactly():
    within, bins = encodings.within_bins(VALUES, CODES), encodings.indicators(CODES, 4)
    np.testing.assert_allclose(within @ np.c_[bins, within], [0, 0, 0, 0, 1], atol=1e-12)
    assert np.linalg.lstsq(np.c_[bins, within], VALUES)[1] < 1e-20


def test_scores_ranks_and_tails_equal_scipy_s():
    for factor in (1, 1e306):
        np.testing.assert_allclose(encodings.z_scores(VALUES * factor), stats.zscore(VALUES))
    assert not encodings.z_scores(np.full(3, 7.0)).any()
    assert (encodings.ranks(VALUES) == stats.rankdata(VALUES) - 0.5).all()
    assert (encodings.winsorised(VALUES, 0.05) == stats.mstats.winsorize(VALUES, 0.05)).all()


def test_standardised_values_are_clipped_and_filled():
    values = np.array([3, 99, np.nan])
    assert encodings.standardised(values, 1, 2, 5).tolist() == [1, 5, 0]
    assert encodings.standardised(values, 1, 2, fill=0).tolist() == [1, 49, -0.5]
