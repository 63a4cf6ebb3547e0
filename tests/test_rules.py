"""Bins and rules: every sentence is true of the table."""

import operator
import re

import numpy as np
import pandas as pd
import pytest
from helpers import explain_selection
from hypothesis import given
from hypothesis import strategies as st

import tabee

SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge, "=": operator.eq}
COLUMNS = {
    "float": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-9, 18),
    "float32": lambda rng, n: rng.normal(size=n).round(2).astype("f4"),
    "int": lambda rng, n: rng.integers(-40, 40, n),
    "large": lambda rng, n: 2**62 + rng.integers(50, size=n),
    "few": lambda rng, n: rng.choice([0.1, 2.5, 7, 1e6], n),
    "zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.2),
    "infinite": lambda rng, n: np.where(rng.random(n) < 0.1, np.inf, rng.normal(size=n)),
    "date": lambda rng, n: (
        np.datetime64("2020-01-01", "s")
        + rng.integers(10 ** rng.integers(2, 10), size=n).astype("m8[s]")
    ),
    "level": lambda rng, n: rng.choice(list("abcdefg"), n),
}


def filter_by_sentence(values, text):
    """What a reader would type into pandas after reading the rule."""
    if text == "x is missing":
        return values.isna()
    if text.endswith(", or is missing"):
        return filter_by_sentence(values, text.removesuffix(", or is missing")) | values.isna()
    if text == "x is not missing":
        return values.notna()

    def value(spelled):
        if values.dtype.kind == "M":
            return pd.Timestamp(spelled)
        if values.dtype.kind not in "if":
            return spelled
        return (int if re.fullmatch(r"-?[\d,]+", spelled) else float)(spelled.replace(",", ""))

    if listed := re.fullmatch(r"x is (not )?(.*?)(, nor missing)?", text):
        levels = [value(spelled) for spelled in re.split(", | or ", listed[2])]
        return (values.isin(levels) != bool(listed[1])) & values.notna()
    if " or " in text:
        return operator.or_(*(filter_by_sentence(values, part) for part in text.split(" or ")))
    low, low_sign, sign, bound = re.fullmatch(r"(?:(.+) ([<≤]) )?x (.) (.+)", text).groups()
    holds = SIGNS[sign](values, value(bound))
    return (holds & SIGNS[low_sign](value(low), values) if low else holds).fillna(False)


@given(
    kind=st.sampled_from(sorted(COLUMNS)),
    rows=st.sampled_from([30, 400, 400, 20_000]),
    missing=st.sampled_from([0, 0.2]),
    binning=st.sampled_from(["quantile", "width"]),
    seed=st.integers(0, 10**6),
)
@pytest.mark.parametrize("bins", [3, 10, 25])
def test_a_rules_percentages_are_what_a_filter_gives(kind, rows, missing, binning, seed, bins):
    rng = np.random.default_rng(seed)
    values = pd.Series(COLUMNS[kind](rng, rows))
    values = values.astype("Int64") if values.dtype.kind == "i" else values
    table = pd.DataFrame({"x": values.mask(rng.random(rows) < missing)})
    wave = np.sin(table.x.rank(pct=True).fillna(rng.random()).to_numpy(float) * rng.uniform(2, 9))
    labels = np.digitize(wave + rng.normal(0, 0.3, rows), [0.1, 0.7])
    result = tabee.explain(table, cohorts=labels, bins=bins, binning=binning, columns="x")
    for number, cohort in enumerate(result.cohorts):
        (evidence,) = cohort.ranking
        text, *shares = re.fullmatch(
            r"(.*): (.*)% of the cohort, (.*)% of all rows", evidence.rule
        ).groups()
        holds, inside = evidence.condition.mask(table), result.labels == number
        if "values (" not in text:
            assert np.array_equal(holds, filter_by_sentence(table.x, text))
        for spelled, share in zip(shares, (holds[inside].mean(), holds.mean()), strict=True):
            assert abs(float(spelled) - 100 * share) <= 0.5 + 1e-9
            assert (float(spelled) in (0, 100)) == (share in (0, 1))
        assert evidence.condition.recall == pytest.approx(holds[inside].mean())
        assert evidence.condition.precision == pytest.approx(inside[holds].mean())


def test_quantile_bins_are_even_and_their_edges_round():
    x = np.random.default_rng(0).normal(3000, 300, 10_000)
    histogram = explain_selection({"x": x}, x > 3100).histogram
    assert len(histogram.labels) == 10
    assert all(950 <= count <= 1050 for count in histogram.table)
    assert not any("." in label for label in histogram.labels)


def test_width_bins_have_equal_width():
    x = np.linspace(0, 100, 1001)
    labels = explain_selection({"x": x}, x > 50, bins=4, binning="width").histogram.labels
    assert labels == ("< 25", "25 to <50", "50 to <75", "≥ 75")


def test_a_mostly_zero_column_explains_its_other_rows():
    rng = np.random.default_rng(0)
    gain = rng.lognormal(8, 1, 5000) * (rng.random(5000) < 0.06)
    vectors = rng.normal(size=(5000, 4)) + 9 * (gain > 0)[:, None]
    (evidence,) = tabee.explain({"gain": gain, "x": rng.random(5000)}, vectors).cohorts[1].evidence
    assert evidence.rule == "gain > 0: 100% of the cohort, 6% of all rows"
    assert (evidence.histogram.labels[0], len(evidence.histogram.labels)) == ("0", 10)


def test_both_ends_of_a_circular_column_make_one_rule():
    angle = np.arange(3600) % 360
    evidence = explain_selection({"angle": angle}, (angle < 72) | (angle >= 288))
    assert evidence.condition.text == "angle < 72 or angle ≥ 288"
    assert [(i.low, i.high) for i in evidence.condition.intervals] == [(None, 72), (288, None)]


def test_a_single_number_reads_alike_at_the_end_and_in_the_middle():
    a = np.repeat([0, 1, 2], [300, 180, 120])
    cohorts = tabee.explain(pd.DataFrame({"a": a}), cohorts=a).cohorts
    assert [cohort.rule.text for cohort in cohorts[:2]] == ["a = 0", "a = 1"]


def test_a_cohort_of_many_levels_gets_them_all():
    town = np.arange(6000) % 60
    table = {"town": [f"t{n}" for n in town]}
    condition = explain_selection(table, town < 25).condition
    assert condition.text == "town is one of 25 values (t0, t1, t2, …)"
    assert (len(condition.levels), condition.precision, condition.recall) == (25, 1, 1)


def test_a_rule_applies_to_another_table(explained):
    condition = explained.cohorts[0].evidence[0].condition
    new = pd.DataFrame({"segment": [*condition.levels, "never seen", None]})
    assert condition.mask(new).tolist() == [True, False, False]
    with pytest.raises(tabee.TabeeError, match="'segment', which is not a column"):
        condition.mask({"other": [1]})
    with pytest.raises(tabee.TabeeError, match="holds int64 here"):
        condition.mask({"segment": [1]})


@pytest.mark.parametrize(("fitted", "applied"), [("f4", "f8"), ("f8", "f4")])
def test_a_rule_holds_in_either_precision(fitted, applied):
    values = np.tile([0.1, 0.2, 0.7], 50)
    condition = explain_selection({"x": values.astype(fitted)}, values == 0.7).condition
    assert np.array_equal(condition.mask({"x": values.astype(applied)}), values == 0.7)


@pytest.mark.parametrize(("rows", "far"), [(2000, 10), (200_000, 20)])
@pytest.mark.parametrize("shift", [1e6, -1099])
def test_a_small_far_group_gets_an_exact_rule(rows, far, shift):
    selected = np.arange(rows) < far
    amount = np.random.default_rng(0).normal(100, 10, rows) + shift * selected
    condition = explain_selection({"amount": amount}, selected).condition
    assert (condition.precision, condition.recall) == (1, 1)
