"""New rows against the explained ones: what is planted is named, and nothing else is."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from helpers import flat, hostile_case
from scipy.stats import fisher_exact

import tabee
from tabee.api.reporting import inner
from tabee.checks.drift.histograms import Histograms
from tabee.stats.reduction import folded

AIRLINES = ["Alba", "Borea", "Cielo", "Delta"]


def flights(seed, rows=3000):
    rng = np.random.default_rng(seed)
    distance = rng.lognormal(6.5, 0.6, rows).round()
    return pd.DataFrame(
        {
            "airline": rng.choice(AIRLINES, rows, p=[0.4, 0.3, 0.25, 0.05]),
            "distance": distance,
            "minutes": (distance / 8 + rng.normal(30, 12, rows)).round(),
            "celsius": rng.normal(12, 8, rows).round(1),
            "stops": rng.poisson(0.5, rows),
            "gate": rng.choice(["01", "02", "03"], rows),
        }
    )


def embed(table, seed=0, width=8):
    """A fixed model of the table's columns, which fills what is missing with zero."""
    airlines = [3.0 * (table.airline == name) for name in [*AIRLINES, "Eos"]]
    inputs = np.c_[*airlines, np.log(table.distance) * 2 - 13, table.celsius / 8 - 1.5]
    return np.nan_to_num(inputs) @ np.random.default_rng(seed).normal(size=(7, width))


def causes(drift):
    return [(f.kind, *f.columns) for f in drift.findings if f.severity != "info"]


def check(explanation, table):
    return explanation.drift(table, embed(table))


@pytest.fixture(scope="module")
def before():
    return tabee.explain(flights(0), embed(flights(0)))


@pytest.fixture(scope="module")
def flawed():
    """Kilometres for miles, a new airline, and a thermometer that fails."""
    table, rows = flights(1), np.arange(3000)
    return table.assign(
        distance=(table.distance * 1.609).round(),
        airline=table.airline.mask(rows % 50 == 0, "Eos"),
        celsius=table.celsius.mask(rows % 20 == 1),
    )


def test_one_population_has_no_drift():
    """With a category whose levels get their bins by luck, and with several rows to a vector."""
    warned = 0
    for seed in range(20):
        rng, sets = np.random.default_rng(seed), []
        for table in (flights(2 * seed, 400), flights(2 * seed + 1, 400)):
            table["town"] = rng.integers(90, size=400).astype(str)
            rows = rng.integers(100, size=400) if seed % 2 else np.arange(400)
            sets.append((table.iloc[rows].reset_index(drop=True), embed(table)[rows]))
        warned += tabee.explain(*sets[0], k=3).drift(*sets[1]).fails()
    assert warned <= 1


@pytest.mark.parametrize("decides", [False, True], ids=["pooled", "every level listed"])
def test_many_rare_new_levels_are_found_together(decides):
    rng = np.random.default_rng(0)

    def stores(first):
        store, x = first + rng.integers(600, size=3000), rng.random(3000)
        table = pd.DataFrame({"store": [f"S{number}" for number in store], "x": x})
        return table, np.eye(3)[store % 3 if decides else (x * 3).astype(int)] + x[:, None] / 9

    explanation = tabee.explain(*stores(0), k=3)
    assert not explanation.drift(*stores(0)).fails()
    drift = explanation.drift(*stores(300))
    assert causes(drift)[0] == ("new_level", "store")
    assert drift.size == pytest.approx(0.5, abs=0.12)


def test_many_new_levels_are_found_where_a_sample_chose_the_bins():
    rng = np.random.default_rng(0)

    def stores(first):
        store = first + rng.integers(1000, size=20_000)
        return pd.DataFrame({"store": [f"S{n}" for n in store], "x": rng.random(20_000)})

    table = stores(0)
    explanation = tabee.explain(table, cohorts=table.x > 0.5)
    assert not explanation.drift(stores(0)).fails()
    assert ("new_level", "store") in causes(explanation.drift(stores(500)))


def test_the_same_rows_are_no_different(before):
    drift = before.drift(flights(0), embed(flights(0)).astype(np.float16))
    assert (drift.findings, drift.size, max(drift.distances.values())) == ([], 0, 0)
    assert drift.summary.startswith("No drift")


def test_each_cause_leads_once_in_order_of_size(before, flawed):
    drift = check(before, flawed)
    assert causes(drift) == [
        ("column_shift", "distance"),
        ("missingness", "celsius"),
        ("new_level", "airline"),
    ]
    unit, missing, level = drift.findings[:3]
    assert "as from miles to kilometres" in unit.message
    assert (missing.evidence["now"], level.evidence["now"]) == (0.05, 0.02)
    assert "a new level, Eos, on 2%" in level.message
    assert drift.summary.startswith("The 3,000 new rows differ strongly")


@pytest.mark.parametrize(
    ("column", "factor", "offset"),
    [("celsius", 1.8, 32), ("minutes", 60, 0), ("stops", 100, 0), ("distance", 1 / 17, 0)],
)
def test_a_change_of_unit_is_measured(before, column, factor, offset):
    table = flights(1)
    drift = check(before, table.assign(**{column: table[column] * factor + offset}))
    assert causes(drift) == [("column_shift", column)]
    assert drift.findings[0].evidence["factor"] == pytest.approx(factor, rel=0.05)


def test_a_change_of_unit_shows_through_a_change_of_population(before):
    table = flights(1).query("minutes > 90").reset_index(drop=True)
    drift = check(before, table.assign(minutes=table.minutes * 60))
    assert drift.findings[0].columns == ("minutes",)
    assert "changed unit" in drift.findings[0].message


def test_a_changed_population_is_no_change_of_unit_or_model(before):
    table = flights(1, 20_000)
    chance = (table.distance / 4000).clip(upper=1) ** 1.3  # this shifts a lognormal as a unit would
    drift = check(before, table[np.random.default_rng(0).random(20_000) < chance])
    ((kind, leader),) = causes(drift)
    (twin,) = {"distance", "minutes"} - {leader}
    (follower,) = (f for f in drift.findings if (f.kind, *f.columns) == (kind, twin))
    assert f"follows from the change in {leader}" in follower.advice
    assert follower.cause is drift.findings[0]
    assert "unit" not in str(drift)


def test_a_new_region_is_described(before):
    table = flights(1)
    moved = (table.airline == "Delta").to_numpy()
    drift = before.drift(table, embed(table) + 30 * moved[:, None])
    assert [cause[:2] for cause in causes(drift)] == [("new_region", "airline")]
    assert np.mean(drift.findings[0].rule.mask(table) != moved) < 0.005
    assert {*np.flatnonzero(moved)} <= {*drift.findings[0].rows}


@pytest.mark.parametrize("width", [8, 200])
@pytest.mark.parametrize("seed", [0, 1], ids=["same rows", "other rows"])
def test_a_changed_model_is_caught(seed, width):
    old, new = flights(0, 600), flights(seed, 600)
    explanation = tabee.explain(old, embed(old, 0, width), k=3)
    assert causes(explanation.drift(new, embed(new, 0, width))) == []
    assert causes(explanation.drift(new, embed(new, 1, width))) == [("mapping_change",)]
    assert causes(explanation.drift(new, embed(new, 0, 5))) == [("mapping_change",)]


def test_same_rows_with_other_vectors_are_described(before):
    table = flights(0)
    drift = before.drift(table, embed(table) + (table.stops > 1).to_numpy()[:, None] / 4)
    assert causes(drift) == [("mapping_change", "stops")]
    assert drift.size == pytest.approx((table.stops > 1).mean())


def test_cohorts_that_no_column_tells_apart_are_counted():
    def rows(seed, share):
        rng = np.random.default_rng(seed)
        vectors = rng.normal(size=(2000, 3)) + 9 * (rng.random((2000, 1)) < share)
        return flights(seed, 2000), vectors

    explanation, new = tabee.explain(*rows(0, 0.2), k=2), rows(1, 0.3)
    drift = explanation.drift(*new)
    assert causes(drift) == [("cohort_share",)]
    assert drift.findings[0].evidence["now"] in np.bincount(explanation.assign(new[1])) / 2000


def test_given_cohorts_need_their_labels():
    old, new = flights(0), flights(1)
    explanation = tabee.explain(old, cohorts=old.index % 3)
    assert "The cohorts were not checked" in flat(explanation.drift(new))
    assert causes(explanation.drift(new, cohorts=new.index % 3)) == []
    drift = explanation.drift(new, cohorts=new.index % 4)
    assert "another label grew from 0% to 25%" in drift.findings[0].message


def test_columns_that_go_or_start_to_vary():
    old, new = flights(0).assign(fee=0, late=np.arange(3000) % 2), flights(1)
    new = new.assign(fee=np.arange(3000) % 10 == 0).drop(columns="gate")
    drift = check(tabee.explain(old, embed(old), target="late", k=2), new)
    assert causes(drift) == [("missingness", "gate"), ("new_level", "fee")]
    assert "The target was not checked" in flat(drift)


def test_a_column_that_was_empty_is_missing_less_often():
    old, new = flights(0).assign(fee=np.nan), flights(1).assign(fee=np.arange(3000) % 7)
    drift = check(tabee.explain(old, embed(old), k=2), new)
    assert drift.summary.endswith("fee is missing less often.")


def test_a_column_of_nothing_but_none_has_a_page(before):
    drift = before.drift(flights(1).assign(distance=None))
    assert "distance is missing on 100% of the rows" in drift.to_html()


def test_later_dates_are_no_warning():
    days = pd.to_timedelta(np.arange(3000) % 30, "D") + pd.Timestamp("2026-03-01")
    old, new = flights(0).assign(day=days), flights(1).assign(day=days + pd.Timedelta(31, "D"))
    drift = check(tabee.explain(old, embed(old), k=2), new)
    assert (causes(drift), drift.findings[0].columns) == ([], ("day",))


def test_a_control_is_applied_to_the_new_rows():
    explanation = tabee.explain(flights(0), embed(flights(0)), control="airline", k=3)
    assert causes(check(explanation, flights(1))) == []


def test_a_table_without_an_embedding_is_projected_again(flawed):
    explanation = tabee.explain(flights(0))
    assert causes(explanation.drift(flights(1))) == []
    assert "and the cohorts" in flat(explanation.drift(flawed))
    assert causes(explanation.drift(flights(1).drop(columns="stops"))) == [("missingness", "stops")]


def test_a_text_is_one_column_however_many_words_it_gives():
    def songs(seed, live):
        rng = np.random.default_rng(seed)
        kind = rng.choice(3, 900, p=[live, 0.3, 0.7 - live])
        words = np.array(["live show", "radio edit", "club remix"])[kind]
        titles = [f"{''.join(rng.choice([*'abcdefgh'], 6))} {own}" for own in words]
        table = pd.DataFrame({"title": titles, "year": rng.integers(9, size=900)})
        return table, 9 * np.eye(3)[kind] + rng.normal(size=(900, 3))

    explanation, (table, vectors) = tabee.explain(*songs(0, 0.2)), songs(1, 0.2)
    same = explanation.drift(table, vectors)
    assert causes(same) == []
    assert len(same.histograms) > 2
    assert same.notes[0].startswith("Counted 2 columns")
    without = explanation.drift(table.drop(columns="title"), vectors)
    assert causes(without) == [("missingness", "title")]
    (shift,) = causes(explanation.drift(*songs(1, 0.5)))
    assert shift == ("column_shift", "title")


def test_what_cannot_be_compared_is_refused(before):
    with pytest.raises(tabee.TabeeError, match="none of the explained columns"):
        before.drift({"other": range(50)})
    with pytest.raises(tabee.TabeeError, match="Check its parent"):
        before.drill(0).drift(flights(1))
    with pytest.raises(tabee.TabeeError, match="'distance' holds"):
        before.drift(flights(1).assign(distance="far"))


@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
@pytest.mark.parametrize("backend", ["parquet", "dask", "spark"])
def test_a_saved_explanation_gives_the_same_on_every_backend(
    before, flawed, backend, tmp_path, request
):
    before.save(tmp_path / "before.tabee")
    whole, folder = flawed.assign(e=list(embed(flawed))), tmp_path / "parts"
    folder.mkdir()
    for number in range(2):
        whole[1500 * number :][:1500].to_parquet(folder / f"part-{number}.parquet", index=False)
    readers = {
        "parquet": lambda: folder,
        "dask": lambda: dd.read_parquet(folder, dtype_backend="pyarrow"),
        "spark": lambda: request.getfixturevalue("spark").read.parquet(str(folder)),
    }
    streamed = tabee.load(tmp_path / "before.tabee").drift(readers[backend](), "e")
    held = check(before, flawed)
    assert (streamed.distances, streamed.findings[:3]) == (held.distances, held.findings[:3])


def test_format_1_says_what_it_cannot_check():
    for path in (Path(__file__).parent / "saved").glob("format-1-*.tabee"):
        explanation = tabee.load(path)
        model, column = inner(explanation).model, inner(explanation).model.schema.columns[0]
        width = model.geometry.space.dimensions if model.geometry else 1
        table = pd.DataFrame({name: [None] * 500 for name in column.reading.sources})
        drift = explanation.drift(table, np.random.default_rng(0).normal(size=(500, width)))
        assert ("missingness", column.name) in [(f.kind, *f.columns) for f in drift.findings]
        assert "not checked" in flat(drift)


def test_the_command(before, flawed, command, tmp_path):
    saved, table, vectors, page = (tmp_path / n for n in ("a.tabee", "t.csv", "v.npy", "d.html"))
    before.save(saved)
    for cells, status in ((flights(1), 0), (flawed, 1)):
        cells.to_csv(table, index=False)
        np.save(vectors, embed(cells))
        flags = "--fail-on", "warning", "--json", "--html", page
        result, expected = command("drift", saved, table, vectors, *flags), check(before, cells)
        assert (result[0], json.loads(result[1])) == (status, expected.to_dict())
        assert expected.summary in page.read_text("utf-8")


def test_a_page_lists_no_key_and_runs_no_markup():
    table, vectors = hostile_case()
    table = pd.DataFrame(table).assign(customer_id=np.repeat(["ann", "bob"], 250))
    explanation, rows = tabee.explain(table, vectors), np.arange(500) < 100
    new = table.assign(customer_id=table.customer_id.mask(rows, "secret"))
    drift = explanation.drift(
        new[::-1].reset_index(drop=True), (vectors + 30 * rows[:, None])[::-1]
    )
    assert "secret" in str(drift)
    assert "secret" in drift.to_html(row_level=True)
    assert not any(text in drift.to_html() for text in ("secret", "<img src=x", ">bob<"))


def test_a_key_that_grew_is_named_except_on_a_page():
    rng = np.random.default_rng(0)
    user = rng.integers(40, size=1000)
    table = pd.DataFrame({"email": [f"u{n}@corp.com" for n in user], "x": rng.random(1000)})
    later = table.assign(email=table.email.mask(table.index < 400, "u7@corp.com"))
    drift = tabee.explain(table, cohorts=user % 2).drift(later)
    assert "u7@corp.com" in str(drift)
    page = drift.to_html()
    assert "email is [key " in page
    assert "u7@" not in page


def test_the_exact_test_equals_scipys():
    rng = np.random.default_rng(0)
    for cells in rng.integers(0, [9, 400], (30, 2, 2)) + np.array([0.0, 1.0]):
        expected = fisher_exact(cells, alternative="less").pvalue
        assert Histograms(*cells).exact_p_value() == pytest.approx(expected)


def test_folding_keeps_distances_and_never_changes():
    points = np.random.default_rng(0).normal(1, 1, (500, 768)).astype(np.float32)
    ratios = np.linalg.norm(folded(points), axis=1) / np.linalg.norm(points, axis=1)
    assert 0.7 < ratios.min() < ratios.max() < 1.3
    assert folded(np.ones((1, 200), np.float32))[0, :6].tolist() == [0, 2, 0, -2, 4, 4]
