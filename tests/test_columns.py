"""Every type of column, from every library, with no cleaning step."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import explain_selection
from hypothesis import given
from hypothesis import strategies as st

import tabee

ROWS = 200
STEP = np.arange(ROWS) // 2  # 0, 0, 1, 1, ... 99, 99
UPPER = STEP >= 50
DAYS = pd.Timestamp("2024-01-11") + pd.to_timedelta(STEP, "D")  # the upper half starts on 1 March
WORDS = np.where(UPPER, "high", "low")

CASES = {
    "int8": (STEP.astype("i1"), "x ≥ 50"),
    "big-endian": (STEP.astype(">f4"), "x ≥ 50"),
    "float16": (STEP.astype("f2"), "x ≥ 50"),
    "uint64": (np.uint64(2**63) + STEP.astype("u8"), "x ≥ 9,223,372,036,854,775,858"),
    "huge integers": ([10**30 * (1 + int(upper)) for upper in UPPER], f"x is {2 * 10**30}"),
    "nullable": (pd.array(STEP, "Int64"), "x ≥ 50"),
    "arrow-backed": (pd.array(STEP / 10, "float64[pyarrow]"), "x ≥ 5"),
    "sparse": (pd.arrays.SparseArray(UPPER * 3.5), "x = 3.5"),
    "decimal": ([Decimal(int(n)) / 100 for n in STEP], "x ≥ 0.5"),
    "years": (STEP + 1920, "x ≥ 1970"),
    "boolean": (UPPER, "x is True"),
    "nullable boolean": (pd.array(np.where(UPPER, None, False), "boolean"), "x is missing"),
    "text": (WORDS, "x is high"),
    "bytes": ([word.encode() for word in WORDS], "x is b'high'"),
    "uuids": ([uuid.UUID(int=int(upper)) for upper in UPPER], f"x is {uuid.UUID(int=1)}"),
    "mixed objects": ([("a" if upper else 1.5) for upper in UPPER], "x is a"),
    "numbers mixed with text": ([int(n) if n % 2 else f" {n} " for n in STEP], "x ≥ 50"),
    "dates mixed with numbers": (
        [7 if upper else dt.date(2024, 1, 1) for upper in UPPER],
        "x is 7",
    ),
    "category": (pd.Categorical(WORDS), "x is high"),
    "always null": (pd.Categorical(np.where(UPPER, None, STEP % 3)), "x is missing"),
    "ordered": (
        pd.Categorical.from_codes(STEP // 10, list("qwertyuiop"), ordered=True),
        "x is from y to p",
    ),
    "intervals": (pd.cut(STEP, [-1, 49, 99]), 'x is "(49, 99]"'),
    "timestamp": (DAYS, "x ≥ 2024-03-01"),
    "time zone": (DAYS.tz_localize("Asia/Tokyo"), "x ≥ 2024-03-01"),
    "date": (DAYS.date, "x ≥ 2024-03-01"),
    "period": (DAYS.to_period("D"), "x ≥ 2024-03-01"),
    "duration": (pd.to_timedelta(STEP * 6, "min"), "x ≥ 5 h"),
    "time": ([dt.time(n // 5, n % 5 * 12) for n in STEP], "x ≥ 10:00"),
    "leading zeros": (np.where(UPPER, "01234", "1234"), "x is 01234"),
    "numbers as text": ([f"{n * 100.5:,}" for n in STEP], "x ≥ 5,000"),
    "decimal commas": ([f"{n},5" for n in STEP], "x ≥ 50"),
    "money": ([f"${n:,.2f}" for n in STEP * 100], "x ≥ 5,000"),
    "booleans as text": (np.where(UPPER, ["TRUE", "true"] * 100, "False"), "x is True"),
    "iso dates": (DAYS.strftime("%Y-%m-%dT%H:%M:%S+02:00"), "x ≥ 2024-03-01"),
    "day first": (DAYS.strftime("%d.%m.%y"), "x ≥ 2024-03-01"),
    "month first": (DAYS.strftime("%m/%d/%Y %I:%M %p"), "x ≥ 2024-03-01"),
    "month names": (DAYS.strftime("%a, %d %B %Y"), "x ≥ 2024-03-01"),
    "month names first": (DAYS.strftime("%b %d, %Y"), "x ≥ 2024-03-01"),
    "string view": (pa.array(WORDS, pa.string_view()), "x is high"),
    "run ends": (pa.RunEndEncodedArray.from_arrays([100, 200], ["low", "high"]), "x is high"),
    "polars enum": (pl.Series(WORDS, dtype=pl.Enum(["low", "high"])), "x is high"),
    "polars objects": (pl.Series(list(WORDS.tolist()), dtype=pl.Object), "x is high"),
    "polars int128": (pl.Series(STEP, dtype=pl.Int128), "x ≥ 50"),
}


def as_frame(values):
    if isinstance(values, pa.Array):
        return pa.table({"x": values})
    return (
        pl.DataFrame({"x": values})
        if isinstance(values, pl.Series)
        else pd.DataFrame({"x": values})
    )


@pytest.mark.parametrize("case", CASES)
def test_each_type_gives_a_true_rule_that_survives_saving(case, tmp_path):
    values, rule = CASES[case]
    table = as_frame(values)
    result = tabee.explain(table, cohorts=UPPER)
    result.save(tmp_path / "saved")
    for explanation in (result, tabee.load(tmp_path / "saved")):
        (evidence,) = explanation.cohorts[1].evidence
        assert evidence.rule == f"{rule}: 100% of the cohort, 50% of all rows"
        assert np.array_equal(evidence.condition.mask(table), UPPER)
    assert result.explain_row(150).evidence[0].follows_rule


def test_the_libraries_agree(three_groups):
    table, vectors, group = three_groups
    table = table.assign(
        holes=pd.array(np.where(group == 1, None, table["count"] * 7 + group), "Int64")
    )
    chunked = pa.concat_tables([pa.table(table[:100]), pa.table(table[100:])])
    forms = [
        table.astype({"holes": float, "segment": object}),
        pl.from_pandas(table).lazy(),
        chunked,
    ]
    expected = tabee.explain(table, vectors).to_frame(ranking=True)
    for form in forms:
        pd.testing.assert_frame_equal(tabee.explain(form, vectors).to_frame(ranking=True), expected)


def test_useless_columns_are_skipped_with_their_reasons():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "good": UPPER,
            "same": 1.5,
            "empty": None,
            "nans": np.nan,
            "lists": [[n] for n in STEP],
            "ticket": [f"t{n}" for n in range(ROWS)],
            "CustomerID": rng.choice(10**9, ROWS, replace=False),
            "when": [f"0{1 + n % 9}/0{1 + n // 12}/2024" for n in STEP],
        }
    )
    skipped = tabee.explain(table, cohorts=UPPER).skipped
    assert {name: reason.split()[0] for name, reason in skipped.items()} == {
        "same": "constant",
        "empty": "all",
        "nans": "all",
        "lists": "nested",
        "ticket": "an",
        "CustomerID": "a",
        "when": "ambiguous:",
    }
    kept = tabee.explain(table, cohorts=UPPER, columns=["same", "ticket", "CustomerID", "lists"])
    assert (kept.skipped, len(kept.cohorts[0].ranking)) == ({}, 4)
    assert kept.explaining_columns == ["lists"]


def test_an_ambiguous_spelling_is_settled_by_its_neighbours_or_by_the_user():
    table = {"x": np.where(UPPER, "01/02/2024", "03/02/2024")}
    with pytest.raises(tabee.TabeeError, match=r"ambiguous.*day-first.*01/02/2024|03/02/2024"):
        tabee.explain(table, cohorts=UPPER)
    for kind, day in (("day-first", "02-01"), ("month-first", "01-02"), ("%m/%d/%Y", "01-02")):
        assert (
            explain_selection(table, UPPER, kinds={"x": kind}).condition.text == f"x = 2024-{day}"
        )
    clear = table | {"y": ["31/01/2024"] * ROWS}
    assert explain_selection(clear, UPPER).condition.text == "x = 2024-02-01"


def test_conversions_are_disclosed_and_lose_no_level():
    table = {
        "x": ["oops", "NA", *STEP[2:].astype(str)],
        "rooms": ["4+", *(STEP[1:] % 3 + 1).astype(str)],
    }
    result = tabee.explain(table, cohorts=UPPER)
    assert result.converted == {
        "x": "text read as numbers; other text counts as missing [such as 'oops']"
    }
    assert result.cohorts[0].ranking[1].histogram.labels == ("1", "2", "3", "4+")


def test_a_kind_can_be_overridden():
    zips = np.where(UPPER, STEP % 2 * 20 + 10, 20)
    assert (
        explain_selection({"zip": zips}, UPPER, kinds={"zip": "category"}).condition.text
        == "zip is 10 or 30"
    )
    with pytest.raises(tabee.TabeeError, match="'high' do not fit|'low' do not fit"):
        tabee.explain({"x": WORDS}, cohorts=UPPER, kinds={"x": "number"})


def test_thousands_of_levels_keep_the_commonest():
    town = np.random.default_rng(0).zipf(1.1, 50_000) % 4000
    evidence = explain_selection({"town": [f"t{n}" for n in town]}, town == 3)
    assert evidence.condition.text == "town is t3"
    assert (len(evidence.histogram.labels), evidence.histogram.labels[-1]) == (256, "other")


@pytest.mark.parametrize("style", [{}, {"dtype": float, "drop_first": True}, {"prefix_sep": ""}])
def test_one_hot_groups_fold_back(style):
    rng = np.random.default_rng(0)
    raw = pd.DataFrame(
        {"Soil_Type": np.where(UPPER, 7, STEP % 5), "Soil_Depth": rng.integers(3, size=ROWS)}
    )
    table = pd.get_dummies(raw, columns=list(raw), **style).assign(
        is_new=STEP == 3, is_odd=STEP == 70
    )
    result = tabee.explain(table, cohorts=UPPER)
    assert {e.column for e in result.cohorts[1].ranking} == {*raw, "is_new", "is_odd"}
    assert result.converted["Soil_Type"].startswith("folded from")
    (evidence,) = result.cohorts[1].evidence
    assert evidence.condition.text == "Soil_Type is 7"
    assert np.array_equal(evidence.condition.mask(table), UPPER)


def test_a_folded_group_takes_the_name_of_its_source(three_groups):
    table, vectors, _ = three_groups
    assert tabee.explain(pd.get_dummies(table), vectors).explaining_columns == ["segment"]


def test_any_name_works():
    names = [0, "a", "a", "cluster", "cohorts", "[b]<i>{x}", "", ("two", "rows"), "\x1b[31m"]
    table = pd.DataFrame(
        np.outer(UPPER, np.arange(2, 11)), columns=pd.Index(names, tupleize_cols=False)
    )
    result = tabee.explain(table, cohorts=UPPER, candidates="all", per_cohort=9)
    texts = ["0", "a", "a (2)", "cluster", "cohorts", "[b]<i>{x}", "", "two rows", "\x1b[31m"]
    assert [evidence.column for evidence in result.cohorts[1].evidence] == texts
    assert all(np.array_equal(e.condition.mask(table), UPPER) for e in result.cohorts[1].evidence)
    assert "\x1b" not in str(result)
    assert explain_selection(table.to_numpy(), UPPER, columns=[3]).condition.text == "column 3 = 5"


CELLS = [
    st.floats(),
    st.floats(width=32),
    st.integers(),
    st.integers(-3, 3),
    st.booleans(),
    st.text(max_size=4),
    st.from_regex(r"[-+$ ]?\d{1,4}([.,/:]\d{1,4}){0,2}%?", fullmatch=True),
    st.datetimes(),
    st.dates(),
    st.times(),
    st.timedeltas(),
    st.decimals(places=2, allow_nan=False, allow_infinity=False),
    st.binary(max_size=2),
    st.lists(st.integers(0, 1), max_size=2),
]


@st.composite
def generated_cases(draw):
    rows = draw(st.sampled_from([1, 2, 5, 40, 90]))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    table = {}
    for name in draw(st.lists(st.text(max_size=3), min_size=1, max_size=4, unique=True)):
        cell = st.one_of(
            *draw(st.lists(st.sampled_from([*CELLS, st.none()]), min_size=1, max_size=2))
        )
        pool = draw(st.lists(cell, min_size=1, max_size=draw(st.sampled_from([3, 60]))))
        table[name] = pd.Series(
            [pool[i] for i in np.sort(rng.integers(len(pool), size=rows))], dtype=object
        )
    pool = draw(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=9))
    vectors = np.sort(rng.choice(pool, (rows, draw(st.integers(1, 3)))), axis=0)
    choices = {
        "metric": ["euclidean", "cosine"],
        "binning": ["quantile", "width"],
        "scoring": ["calibrated", "paper"],
        "clustering": ["kmeans", "kmeans", "gmm"],
    }
    return (
        pd.DataFrame(table),
        vectors,
        {name: draw(st.sampled_from(own)) for name, own in choices.items()},
    )


@pytest.mark.parametrize("batch", range(4))
@given(case=generated_cases())
def test_any_table_gives_a_valid_result_or_a_clear_error(case, batch, tmp_path_factory):
    table, vectors, options = case
    try:
        result = tabee.explain(table, vectors, seed=batch, **options)
    except tabee.TabeeError:
        return
    json.dumps(result.to_dict(), allow_nan=False)
    assert np.bincount(result.labels).tolist() == [cohort.size for cohort in result.cohorts]
    assert min(cohort.size for cohort in result.cohorts) > 0
    assert 0 <= result.score.total <= 1
    assert str(result.explain_row(0))
    for evidence in result.cohorts[0].ranking:
        assert evidence.condition.mask(table).mean() == pytest.approx(evidence.condition.support)
    path = tmp_path_factory.getbasetemp() / "generated"
    result.save(path)
    assert str(tabee.load(path)) == str(result)


@pytest.mark.parametrize("other", ["ÉTÉ", " été", "été.", "e\u0301te\u0301", "\u00e9\uff54\u00e9"])
def test_levels_that_look_alike_are_named(other):
    season = np.where(UPPER, "été", "hiver").astype(object)
    assert tabee.explain({"season": season}, cohorts=UPPER).notes == []
    season[-1] = other
    result = tabee.explain({"season": season}, cohorts=UPPER)
    (note,) = result.notes
    assert note.startswith("Some values of 'season' differ only in letter case")
    assert repr(other) in note
    assert sorted(result.cohorts[1].ranking[0].histogram.cohort)[-2:] == [1, 99]


@pytest.mark.parametrize("texts", [("3.1", "3.10"), ("$10", "€10"), ("10%", "$10")])
def test_distinct_texts_are_not_merged_into_one_number(texts):
    evidence = explain_selection({"v": np.array(texts)[UPPER.astype(int)]}, UPPER)
    assert evidence.condition.levels == (texts[1],)
    assert evidence.condition.precision == 1


def test_many_amounts_in_mixed_currencies_are_skipped(tmp_path):
    prices = [f"{'$€'[int(upper)]}{n % 50}" for n, upper in enumerate(UPPER)]
    pd.DataFrame({"price": prices, "word": WORDS}).to_csv(tmp_path / "t.csv", index=False)
    skipped = tabee.explain(tmp_path / "t.csv", cohorts=UPPER).skipped
    assert skipped == {"price": "in mixed units, $ and €. Convert it to one"}


@pytest.mark.parametrize("shared", [70, 150, 5000])
def test_long_levels_stay_apart_wherever_they_differ(shared):
    levels = np.array([f"{'word ' * (shared // 5)}{n}{' end' * 20}" for n in range(4)])
    group = np.arange(400) % 4
    result = tabee.explain({"plan": levels[group]}, cohorts=group)
    assert len({cohort.rule.text for cohort in result.cohorts}) == 4
    assert max(map(len, str(result).splitlines())) <= 100
