"""Columns of thousands of levels, and embeddings with one vector for each key."""

import numpy as np
import pandas as pd
import pytest
from helpers import flat

import tabee
from tabee.api.reporting import inner


def stores(count, rows, related=True, seed=0):
    rng = np.random.default_rng(seed)
    store = rng.integers(count, size=rows)
    group = rng.permutation(count)[store] % 4 if related else rng.integers(4, size=rows)
    return store, rng.normal(size=rows), 6 * np.eye(4)[group] + rng.normal(0, 0.5, (rows, 4))


@pytest.mark.parametrize(
    ("name", "as_text"),
    [("store", True), ("store_id", True), ("store", False), ("store_id", False)],
)
def test_two_thousand_stores_decide_the_cohorts(name, as_text):
    store, x, vectors = stores(2000, 40_000)
    table = pd.DataFrame({name: [f"s{n}" for n in store] if as_text else store, "x": x})
    result = tabee.explain(table, vectors)
    assert (result.k, result.drivers[0].column, result.skipped) == (4, name, {})
    assert result.fidelity > 0.95
    (condition,) = result.cohorts[0].rule.conditions
    assert not condition.negated
    assert set(condition.levels) <= set(table[name][result.labels == 0])
    assert len(condition.levels) > 450


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_stores_decide_nothing(seed):
    store, x, vectors = stores(1000, 6000, related=False, seed=seed)
    result = tabee.explain({"store_id": store, "shop": store.astype(str), "x": x}, vectors)
    assert (result.found, result.drivers) == (False, [])


def share_between(store, vectors):
    """The share of the variance that lies between stores, from all rows."""
    within = pd.DataFrame(vectors).groupby(store).var().mean().sum()
    return 1 - within / vectors.var(axis=0).sum()


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("store", "s{}".format, {}),
        ("store", int, {}),
        ("store", float, {}),
        ("store", str, {}),
        ("store_id", int, {}),
        ("store", "s{}".format, {"columns": ["store", "x"]}),
    ],
)
def test_stores_too_many_to_list_are_a_driver(name, form, options, tmp_path):
    store, x, vectors = stores(30_000, 300_000)
    table = {name: np.array([*map(form, range(30_000))])[store], "x": x}
    result = tabee.explain(table, vectors, **options)
    (driver,) = result.drivers
    assert driver.column == name
    assert driver.share == pytest.approx(share_between(store, vectors), abs=0.01)
    assert f"Rows with the same {name} tend to lie together" in result.summary
    result.save(tmp_path / "saved")
    assert str(tabee.load(tmp_path / "saved", table, vectors)) == str(result)
    assert "lie together" not in result.drill(0).summary


@pytest.mark.parametrize("of_the_store", [False, True])
def test_so_many_stores_get_only_what_other_columns_leave(of_the_store):
    store, x, vectors = stores(30_000, 300_000)
    x = x[store] if of_the_store else x
    vectors = np.c_[vectors, 3 * x]  # variances of 27 for the store, 9 for x and 1 for noise
    first, second = tabee.explain({"store": store, "x": x}, vectors).drivers
    assert (first.column, second.column) == ("store", "x")
    expected = np.array([27, 9, 36 if of_the_store else 27]) / 37
    assert [first.share, second.share, first.alone] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("related", [True, False])
def test_so_many_stores_may_decide_given_cohorts(related):
    store, x, vectors = stores(30_000, 300_000, related)
    result = tabee.explain({"store_id": store, "x": x}, cohorts=vectors.argmax(axis=1))
    assert result.summary.startswith("Rows with the same store_id" if related else "No pattern")


def test_a_few_keys_that_repeat_do_not_speak_for_the_unique_ones():
    store, x, vectors = stores(300, 300_000)
    key = np.where(store < 30, -store, np.arange(len(store)))
    result = tabee.explain({"key": np.char.add("k", key.astype(str)), "x": x}, vectors)
    assert result.accounted < 0.15
    assert "lie together" not in str(result)


@pytest.mark.parametrize(("step", "entity"), [(1, "n"), (50, None)])
def test_whole_numbers_that_fill_their_range_may_be_the_entity(step, entity):
    store, x, vectors = stores(30_000, 300_000)
    result = tabee.explain({"n": step * store, "x": x}, vectors[store])
    assert inner(result).facts.entity == entity


@pytest.fixture(scope="module")
def jobs():
    """200 titles in two trades, and one title that is far from both and on many rows."""
    rng = np.random.default_rng(0)
    title = np.r_[rng.integers(200, size=3000), np.full(400, 200)]
    lookup = 9 * np.eye(3)[np.r_[np.arange(200) % 2, 2]] + rng.normal(size=(201, 3))
    names = np.array(
        [*(f"job {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(200)), "Bus Operator"]
    )
    table = pd.DataFrame({"title": names[title], "trade": np.where(title % 2, "care", "roads")})
    return table, pd.DataFrame({"title": names, "e": list(lookup)}), lookup[title]


@pytest.mark.parametrize("how", ["on", "repeats"])
def test_entities_are_counted_named_and_asked_about(jobs, how, tmp_path):
    table, lookup, repeated = jobs
    result = (
        tabee.explain(table, lookup, on="title", k=3)
        if how == "on"
        else tabee.explain(table, repeated, k=3)
    )
    assert [cohort.entities for cohort in result.cohorts] == table.groupby(
        result.labels
    ).title.nunique().tolist()
    assert result.cohorts[2].rule.text == "title is Bus Operator"
    assert result.drivers[0].column == "trade"
    members = result.members(0)
    assert len(members) == 3
    assert set(members) <= set(table.title[result.labels == 0])
    assert "100 values of title" in flat(result)
    assert members[0] in str(result)
    assert str(members[0]) not in result._repr_mimebundle_()["text/plain"]
    answer = result.explain_row(members[0])
    assert table.title[answer.row] == members[0]
    vectors = np.stack(lookup.e)
    distances = np.linalg.norm(vectors - vectors[lookup.title == members[0]], axis=1)
    assert [own.key for own in answer.neighbours] == lookup.title[
        np.argsort(distances)[1:6]
    ].tolist()
    with pytest.raises(tabee.TabeeError, match="no row with the key 'nobody'"):
        result.explain_row(key="nobody")
    result.save(tmp_path / "saved")
    assert str(tabee.load(tmp_path / "saved")) == str(result)


@pytest.mark.parametrize("levels", [270, 300, 350, 400])
def test_the_rarer_stores_decide_too_and_outrank_a_proxy(levels):
    rng = np.random.default_rng(levels)
    store = rng.integers(levels, size=6000)
    proxy = np.where(rng.random(6000) < 0.8, store % 3, 3).astype(str)
    vectors = 9 * np.eye(3)[store % 3] + rng.normal(size=(6000, 3)) / 2
    result = tabee.explain({"shop": np.char.add("s", store.astype(str)), "proxy": proxy}, vectors)
    assert result.drivers[0].column == "shop"
    assert result.fidelity > 0.98


@pytest.mark.parametrize("related", [True, False])
def test_stores_explain_given_cohorts_only_if_they_decide_them(related):
    rng = np.random.default_rng(0)
    store = rng.integers(2000, size=8000)
    cohorts = store % 3 if related else rng.integers(3, size=8000)
    result = tabee.explain({"store_id": store + 770_000, "x": rng.random(8000)}, cohorts=cohorts)
    assert result.found == related


def test_control_takes_out_the_rarer_stores_too():
    store, x, vectors = stores(1000, 8000)
    table = {"store": np.char.add("s", store.astype(str)), "x": x}
    result = tabee.explain(table, vectors, control="store")
    assert not any(cohort.pocket for cohort in result.cohorts)
    assert not result.found


def test_a_row_is_found_by_a_key_of_two_columns():
    rng = np.random.default_rng(0)
    keys = pd.DataFrame({"a": np.arange(60) // 6, "b": [f"k{n % 6}" for n in range(60)]})
    table = keys.sample(600, replace=True, random_state=0).assign(x=rng.random(600))
    table = table.reset_index(drop=True)
    result = tabee.explain(table, keys.assign(v=list(rng.normal(size=(60, 3)))), on=["a", "b"])
    first = int(np.argmax((table.a == 1) & (table.b == "k3")))
    assert str(result.explain_row(key=(1, "k3"))) == str(result.explain_row(first))
    with pytest.raises(tabee.TabeeError, match="no row has the key"):
        result.explain_row(key=(99, "k3"))
