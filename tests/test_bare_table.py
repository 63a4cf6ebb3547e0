"""A table with neither vectors nor cohorts is explained by its own PCA."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import flat, same_partition
from sklearn import decomposition
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

import tabee
from evaluation.pca import PCA
from tabee import TabeeError
from tabee.api.reporting import inner
from tabee.transforms import projection

DRAWS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "uniform": lambda rng, rows: rng.random(rows),
    "skewed": lambda rng, rows: rng.lognormal(0, 1.5, rows),
    "mostly zero": lambda rng, rows: rng.lognormal(size=rows) * (rng.random(rows) < 0.2),
    "count": lambda rng, rows: rng.poisson(2, rows),
    "category": lambda rng, rows: rng.choice([*"abc"], rows),
}


def customers(rows=900, seed=0):
    """Three kinds of customer, and each row's kind."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    columns = {
        "id": np.arange(rows),
        "age": rng.normal(np.array([25, 45, 70])[kind], 3),
        "spend": rng.normal(np.array([30, 90, 40])[kind], 4),
        "visits": rng.normal(np.array([20, 8, 6])[kind], 1),
        "channel": np.array(["app", "web", "shop"])[kind],
        "replied": rng.random(rows) < 0.2,
    }
    return pd.DataFrame(columns), kind


@pytest.fixture(scope="module")
def segments():
    return tabee.explain(customers()[0], target="replied")


def test_the_groups_are_found_and_the_headline_names_the_pca(segments):
    assert same_partition(segments.labels, customers()[1])
    assert segments.summary.startswith("No embedding was given, so this explains a PCA of 4 col")
    assert "3 clearly separate groups" in segments.summary
    assert "by construction" in flat(str(segments))


def test_its_components_agree_with_scikit_learn():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(500, 8)) @ rng.normal(size=(8, 5))
    centred = table - np.quantile(table, 0.5, axis=0, method="lower")
    values = np.arcsinh(centred / (2 * np.median(np.sort(abs(centred), axis=0)[1:], axis=0)))
    bulk = values.clip(*np.quantile(values, [0.01, 0.99], axis=0, method="nearest"))
    theirs = decomposition.PCA().fit_transform(
        StandardScaler().fit(bulk).transform(values).clip(-2, 2)
    )
    frame = pd.DataFrame(table).add_prefix("x")
    ours = inner(tabee.explain(frame)).model.projection.project(pa.table(frame))
    np.testing.assert_allclose(abs(ours), abs(theirs[:, : ours.shape[1]]), atol=1e-4)


def test_the_target_and_excluded_columns_are_no_inputs(segments):
    table, _ = customers()
    other = tabee.explain(
        table.assign(replied=table.age * 9, noise=table.id % 2), target="replied", exclude="noise"
    )
    assert other.separation == segments.separation


def test_new_rows_need_no_vector(segments):
    new, kind = customers(50, seed=1)
    labels = segments.assign(new.drop(columns=["id", "replied"]))
    assert same_partition(labels, kind)
    assert segments.explain_row(new.iloc[7].to_dict()).cohort == labels[7]
    blank = new.iloc[7].to_dict() | {"channel": "post", "visits": None}
    assert segments.explain_row(blank).cohort == labels[7]
    with pytest.raises(TabeeError, match="each row needs its 'age'"):
        segments.assign(new.drop(columns="age"))
    with pytest.raises(TabeeError, match="takes no vector"):
        segments.explain_row(new.iloc[7], np.zeros(4))


def test_questions_and_the_report(segments):
    assert "PCA of 3 columns within cohort 0" in segments.drill(0).summary
    assert {own.cohort for own in segments.explain_row(3).neighbours} == {segments.labels[3]}
    assert "No embedding was given" in segments.to_html()
    assert pickle.loads(pickle.dumps(segments)).summary == segments.summary


def test_it_is_saved_with_its_pca(segments, tmp_path):
    table, path = customers()[0], tmp_path / "saved"
    segments.save(path)
    assert tabee.load(path).summary == segments.summary
    assert np.array_equal(tabee.load(path).assign(table), segments.labels)
    assert np.array_equal(tabee.load(path, table).labels, segments.labels)
    with pytest.raises(TabeeError, match="do not give the saved counts"):
        tabee.load(path, customers(seed=1)[0])
    with pytest.raises(TabeeError, match="the table alone"):
        tabee.load(path, table, np.zeros((900, 4)))


def test_the_command_takes_a_table_alone(command, tmp_path):
    table, _ = customers()
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.age.round() * 9, "D")
    path = tmp_path / "customers.csv"
    table.assign(joined=days.dt.strftime("%d/%m/%Y")).to_csv(path, index=False)
    status, output, _ = command("explain", path, "--target", "replied", "--save", tmp_path / "s")
    assert (status, "a PCA of 5 columns" in flat(output)) == (0, True)
    assert np.array_equal(
        tabee.load(tmp_path / "s").assign(path), tabee.load(tmp_path / "s", path).labels
    )


def test_control_looks_past_a_column():
    table, kind = customers()
    abroad = np.arange(len(table)) % 2
    table = table.assign(
        abroad=abroad, age=table.age + 60 * abroad, spend=table.spend + 99 * abroad
    )
    result = tabee.explain(table, target="replied", control="abroad")
    assert same_partition(result.labels, kind)
    assert np.array_equal(result.assign(table), result.labels)


@pytest.mark.parametrize("seed", range(3))
def test_rare_flags_wild_values_and_many_levels_outweigh_nothing(seed):
    table, kind = customers(2000, seed)
    rng = np.random.default_rng(seed)
    table = table.assign(
        **{f"flag{j}": (rng.random(2000) < 0.01).astype(int) for j in range(4)},
        balance=rng.pareto(0.7, 2000),
        street=[f"street {n}" for n in rng.integers(150, size=2000)],
    )
    table.loc[5, "spend"] = 1e12
    result = tabee.explain(table, target="replied")
    assert adjusted_rand_score(result.rescore(k=3).labels, kind) > 0.98
    assert not any("flag" in name or name == "street" for name in result.explaining_columns)


def test_a_flag_weighs_the_same_however_it_is_written():
    table, _ = customers(200)
    forms = [table.replied, table.replied * 7, table.replied.map({True: "yes", False: "no"})]
    first, *others = (abs(PCA().fit_transform(table.assign(replied=own))) for own in forms)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-3)


@pytest.mark.parametrize("width", [2, 6])
@pytest.mark.parametrize("kind", DRAWS)
def test_independent_columns_are_no_discovery(kind, width):
    rng = np.random.default_rng(width)
    result = tabee.explain({f"x{j}": DRAWS[kind](rng, 1000) for j in range(width)})
    assert result.structure == "continuum"
    assert "no discovery" in result.summary


def test_groups_among_uncorrelated_columns_are_still_groups():
    rng = np.random.default_rng(0)
    result = tabee.explain(8 * rng.integers(2, size=(800, 2)) + rng.normal(size=(800, 2)))
    assert "4 clearly separate groups" in result.summary


def test_a_series_explains_its_own_pca():
    walks = np.random.default_rng(0).normal(size=(2000, 4)).cumsum(axis=0)
    assert tabee.explain(walks).accounted > 0.9


def test_a_wide_table_gets_the_same_groups(monkeypatch):
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=300)
    monkeypatch.setattr(projection, "EXACT_FEATURES", 50)
    result = tabee.explain(rng.normal(size=(3, 60))[kind] + rng.normal(size=(300, 60)))
    assert same_partition(result.labels, kind)


def test_a_table_in_which_nothing_varies_is_refused():
    with pytest.raises(TabeeError, match="no column varies"):
        tabee.explain({"a": [1, 1, 1], "b": [*"xxx"]})
