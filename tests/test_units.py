"""Which rows are separate evidence, and that every call goes by it."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import flat, same_partition
from sklearn.metrics import adjusted_rand_score

import tabee
from tabee.api.reporting import inner
from tabee.stats.copies import copies
from tabee.stats.keys import tie
from tabee.stats.units import Units

SIGNS = np.array([*"abcdefghijkl"])


def customers(count=200, rows=4000, noise=0.0, seed=0):
    """Each row's customer, attributes that are drawn at random for each, and their vectors."""
    rng = np.random.default_rng(seed)
    who = rng.integers(count, size=rows)
    table = pd.DataFrame(
        {"sign": rng.choice(SIGNS, count)[who], "shoe": rng.integers(36, 46, count)[who]}
    )
    return who, table, rng.normal(size=(count, 8))[who] + noise * rng.normal(size=(rows, 8))


def has_pattern(result):
    return result.found or bool(result.drivers)


def warnings(result):
    return {finding.kind for finding in result.findings if finding.severity != "info"}


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-5, 1e-3])
@pytest.mark.parametrize(("count", "width"), [(30, 2), (300, 8), (2000, 64)])
def test_copies_are_found_through_noise(noise, count, width):
    rng = np.random.default_rng(count)
    who = rng.integers(count, size=6000)
    points = rng.normal(size=(count, width))[who] + noise * rng.normal(size=(6000, width))
    assert adjusted_rand_score(copies(points.astype(np.float32)), who) > 0.95


@pytest.mark.parametrize("width", [1, 2, 3, 50])
def test_a_continuum_has_next_to_no_copies(width):
    points = np.random.default_rng(width).normal(size=(16_000, width)).astype(np.float32)
    assert len(np.unique(copies(points))) > 0.99 * len(points)


def test_many_exact_copies_do_not_join_their_near_neighbours():
    rng = np.random.default_rng(0)
    who = rng.integers(30, size=1500)
    assert same_partition(
        copies((rng.normal(size=(30, 3)) + 60 * np.eye(3)[who[:30] % 3])[who]), who
    )


@pytest.mark.parametrize("agreement", [0, 0.5, 0.8, 1])
def test_the_design_effect_is_the_inflation_of_a_count(agreement):
    rng, labels = np.random.default_rng(0), np.arange(3000) // 15

    def draw():
        shared = rng.random(3000) < agreement
        return np.where(shared, rng.integers(2, size=200)[labels], rng.integers(2, size=3000))

    inflation = np.var([draw().sum() for _ in range(1500)]) / (3000 / 4)
    units, codes = Units(labels), draw()
    assert units.design_effect(codes) == pytest.approx(inflation, rel=0.2)
    assert units.thinned(codes).sum() == pytest.approx(3000 / inflation, rel=0.4)


def test_a_unit_lies_in_one_fold():
    units = Units.of(np.random.default_rng(0).integers(50, size=900))
    assert pd.Series(units.folds(3)).groupby(units.labels).nunique().max() == 1


def test_a_key_ties_its_rows_and_a_strong_smooth_effect_does_not():
    rng = np.random.default_rng(0)
    codes, noise = rng.integers(300, size=4000), rng.normal(size=(4000, 8))
    assert tie(codes, rng.normal(size=(300, 8))[codes] + noise) == pytest.approx(0.5, abs=0.06)
    assert tie(codes, codes[:, None] / 10 + noise) == tie(codes, noise) == 0


@pytest.mark.parametrize(("count", "noise"), [(300, 0), (300, 1e-6), (36, 0), (37, 0), (12, 0)])
def test_customers_with_random_attributes_show_no_pattern(count, noise):
    cases = (customers(count, noise=noise, seed=seed)[1:] for seed in range(5))
    assert not any(has_pattern(tabee.explain(*case)) for case in cases)


@pytest.mark.parametrize("how", ["name", "array", "an identifier", "an amount"])
def test_customers_whose_vectors_vary_are_named_or_found(how):
    who, table, vectors = customers(noise=0.5)
    assert has_pattern(tabee.explain(table, vectors))  # nothing tells of the customers
    key = (
        np.random.default_rng(1).lognormal(size=200)[who] if how == "an amount" else who.astype(str)
    )
    given = {"name": {"unit": "user"}, "array": {"unit": who}}.get(how, {})
    result = tabee.explain(table if how == "array" else table.assign(user=key), vectors, **given)
    assert not {"sign", "shoe"} & {*result.explaining_columns, *(d.column for d in result.drivers)}
    assert "count as a single row" in flat(result)


def test_units_keep_what_is_real_and_are_saved(tmp_path, command):
    who, table, vectors = customers(noise=0.5)
    table, vectors = table.assign(customer=who), vectors + np.outer(table.shoe - 40, np.ones(8))
    result = tabee.explain(table, vectors, unit="customer")
    assert [driver.column for driver in result.drivers] == result.explaining_columns == ["shoe"]
    result.save(tmp_path / "saved")
    again = tabee.load(tmp_path / "saved", table, vectors)
    assert str(again.drill(0)) == str(result.drill(0))
    table.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "v.npy", vectors)
    _, output, _ = command(
        "explain", tmp_path / "t.parquet", tmp_path / "v.npy", "--unit", "customer"
    )
    assert flat(output).startswith(result.summary)


def test_a_few_units_hide_nothing_that_holds_within_each():
    rng = np.random.default_rng(0)
    hospital = rng.integers(4, size=3000)
    age, sex = rng.normal(40 + 8 * hospital, 10), rng.integers(2, size=3000)
    table = pd.DataFrame({"hospital": hospital, "age": age, "sex": sex})
    vectors = np.c_[age / 5, 2 * sex] + rng.normal(size=(4, 2))[hospital] / 2
    assert "age" in tabee.explain(table, vectors, unit="hospital").explaining_columns
    assert tabee.explain(table, cohorts=age > 55, unit="hospital").cohorts[1].rule.f1 > 0.99
    assert "sensitive" in warnings(tabee.audit(table, vectors, unit="hospital", sensitive="sex"))
    later = table.assign(hospital=hospital + 4, age=table.age.mask(rng.random(3000) < 0.4))
    assert "missingness" in warnings(tabee.explain(table, vectors, unit="hospital").drift(later))


def test_quantised_vectors_are_explained_by_what_they_quantise():
    rng = np.random.default_rng(0)
    table, centres = (
        pd.DataFrame(rng.normal(size=(4000, 2)), columns=[*"ab"]),
        rng.normal(size=(24, 2)),
    )
    code = np.linalg.norm(table.to_numpy()[:, None] - centres, axis=2).argmin(axis=1)
    assert {*tabee.explain(table, np.eye(24)[code]).explaining_columns} == {"a", "b"}


def test_units_that_were_an_array_are_asked_for_again(tmp_path):
    who, table, vectors = customers(noise=0.5)
    result = tabee.explain(table, vectors, unit=who)
    result.save(tmp_path / "saved")
    for call in (result.drift, lambda *rows, **unit: tabee.load(tmp_path / "saved", *rows, **unit)):
        with pytest.raises(tabee.TabeeError, match=" as unit="):
            call(table, vectors)
        call(table, vectors, unit=who)


def test_a_monthly_index_is_no_key():
    rng = np.random.default_rng(0)
    month = rng.integers(26, size=5000)
    table = pd.DataFrame(rng.normal(size=(26, 3))[month], columns=["prices", "jobs", "rate"])
    result = tabee.explain(table, table.to_numpy() + rng.normal(size=(5000, 3)) / 5)
    assert result.accounted > 0.9
    assert result.fidelity > 0.9


def test_a_unit_of_single_rows_turns_the_search_off():
    _, table, vectors = customers()
    assert has_pattern(tabee.explain(table, vectors, unit=np.arange(len(table))))


def test_given_cohorts_have_units_too():
    who, table, _ = customers(60)
    assert tabee.explain(table, cohorts=who % 2).found
    assert not tabee.explain(table, cohorts=who % 2, unit=who).found


@pytest.mark.parametrize("levels", [(3,), (2, 2), (3, 3, 4), (40,)])
def test_a_one_hot_is_still_a_finding(levels):
    rng = np.random.default_rng(0)
    codes = {f"c{n}": rng.integers(size, size=3000) for n, size in enumerate(levels)}
    vectors = np.hstack([np.eye(own.max() + 1)[own] for own in codes.values()])
    result = tabee.explain(
        {n: np.char.add("v", own.astype(str)) for n, own in codes.items()}, vectors
    )
    assert {driver.column for driver in result.drivers} == {*codes}


@pytest.fixture(scope="module")
def event_log():
    rng = np.random.default_rng(0)
    events = 5 + rng.exponential(20, 900).astype(int)
    user = rng.permutation(np.repeat(np.arange(900), events))
    zips = np.char.add("z", rng.integers(2500, size=900).astype(str))
    log = pd.DataFrame({"user_id": user, "zip": zips[user], "stars": rng.integers(1, 6, len(user))})
    vectors = rng.normal(size=(900, 8)) + np.outer(events / 5, np.eye(8)[0])
    return log, vectors, tabee.explain(log, dict(enumerate(vectors)), on="user_id")


def test_an_event_log_counts_each_entity_once(event_log):
    log, vectors, result = event_log
    (driver,) = result.drivers
    expected = np.var(log.user_id.value_counts() / 5) / vectors.var(axis=0).sum()
    assert (driver.column, driver.share) == (
        "number of user_id rows",
        pytest.approx(expected, abs=0.03),
    )
    assert (result.explaining_columns, [*result.skipped]) == (["number of user_id rows"], ["zip"])


def test_a_rule_on_the_number_of_rows_selects_them(event_log):
    log, _, result = event_log
    rule = result.cohorts[0].rule
    mask = rule.mask(log)
    assert rule.conditions[0].intervals
    assert (mask & (result.labels == 0)).sum() / mask.sum() == pytest.approx(rule.precision)
    rows = duckdb.from_df(log.reset_index()).select(f"index, {rule.to_sql()}").order("index")
    assert [own for _, own in rows.fetchall()] == [*mask]


def test_the_number_of_rows_can_be_excluded_or_controlled_and_is_no_drift(event_log, tmp_path):
    log, vectors, result = event_log
    keyed = dict(enumerate(vectors))
    for option in ("exclude", "control"):
        assert not tabee.explain(
            log, keyed, on="user_id", **{option: "number of user_id rows"}
        ).drivers
    assert not warnings(result.drift(log[: len(log) // 2], keyed))
    result.save(tmp_path / "saved")
    assert np.array_equal(tabee.load(tmp_path / "saved", log, keyed).labels, result.labels)


def test_keyed_vectors_have_no_row_order():
    rng = np.random.default_rng(0)
    tier, family = np.divmod(np.arange(108), 18)
    bends = np.c_[np.cos(family / 4), np.sin(family / 4), tier / 4] @ rng.normal(size=(3, 100))
    table = pd.DataFrame({"item": np.arange(108), "tier": tier, "family": family})
    keyed = dict(enumerate(bends + rng.normal(0, 1.6, (108, 100))))
    result = tabee.explain(table, keyed, on="item")
    assert (result.drivers[0].column, inner(result).model.dependence.slow) == ("family", ())


def test_fresh_customers_are_no_drift_and_a_new_model_still_is():
    def batch(seed):
        who, table, vectors = customers(noise=0.3, seed=seed)
        return table.assign(customer=who + 1000 * seed), vectors + np.outer(table.shoe, np.ones(8))

    before = tabee.explain(*batch(0), unit="customer")
    assert not any(warnings(before.drift(*batch(seed))) for seed in range(1, 5))
    table, vectors = batch(5)
    changed = before.drift(table, vectors[:, ::-1] * np.resize([1, -1], 8))
    assert "mapping_change" in warnings(changed)
    assert "count as one" in flat(changed)


def repeated_rows(seed, daily_effect):
    """500 individuals in 2,000 rows. Some of them share a rate, whose values recur in any draw."""
    rng, days = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(250, 5))
    day, own = rng.integers(250, size=500), rng.normal(size=(500, 4))
    table = pd.DataFrame(own.round(), columns=[*"abcd"]).assign(rate=days[day, 4], month=day // 10)
    who = rng.integers(500, size=2000)
    return table.iloc[who].reset_index(drop=True), (own + daily_effect * days[day, :4])[who]


def test_repeated_rows_make_no_key_of_a_number():
    table, vectors = repeated_rows(1, daily_effect=0)
    dependence = inner(tabee.explain(table, vectors)).model.dependence
    assert dependence.copies
    assert not dependence.key


@pytest.mark.parametrize("daily_effect", [0, 1])
def test_fresh_repeated_rows_are_no_drift_though_a_number_recurs(daily_effect):
    draws = [repeated_rows(seed, daily_effect) for seed in range(1, 11)]
    pairs = zip(draws[::2], draws[1::2], strict=True)
    assert not any(tabee.explain(*old).drift(*new).fails() for old, new in pairs)


def test_units_that_recur_do_not_hide_a_shift():
    def month(seed, shift=0.0):
        rng = np.random.default_rng(seed)
        store = rng.integers(10, size=5000)
        table = pd.DataFrame({"store": store, "sales": store / 3 + rng.normal(shift, 1, 5000)})
        table["store"] = table.store.mask(table.index == 0) if seed else table.store  # now floats
        return table, table[["sales"]].to_numpy() + rng.normal(size=(5000, 3))

    before = tabee.explain(*month(0), unit="store")
    assert (warnings(before.drift(*month(1))), warnings(before.drift(*month(2, 0.4)))) == (
        set(),
        {"column_shift"},
    )


def test_the_audit_blames_no_attribute_for_a_customer_s_errors():
    who, table, vectors = customers(noise=0.3)
    vectors = np.c_[vectors, table.shoe - 40]
    wrong = (np.random.default_rng(1).random(200) < 0.2)[who]
    options = {"errors": wrong, "sensitive": "sign"}
    false = {"error_cohort", "sensitive", "group_gap"}
    assert warnings(tabee.audit(table, vectors, **options)) >= false
    assert not warnings(tabee.audit(table, vectors, unit=who, **options)) & false


def test_compare_holds_out_whole_units():
    who, table, vectors = customers(noise=0.1)
    label = np.random.default_rng(1).integers(2, size=200)[who]
    models = {"remembers": vectors, "noise": np.random.default_rng(2).normal(size=vectors.shape)}
    by_rows, by_units = (
        tabee.compare(table, models, target=label, unit=unit) for unit in (np.arange(4000), who)
    )
    assert by_rows.downstream["remembers"] > 0.9 > 0.6 > by_units.downstream["remembers"]
    with pytest.raises(tabee.TabeeError, match="make 2 units"):
        tabee.compare(table, models, target=label, unit=who % 2)


@pytest.mark.parametrize("sensitive", [None, "group"])
def test_a_column_that_the_model_never_saw_is_no_collapse(sensitive):
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.integers([50, 6, 2], size=(4000, 3)), columns=[*"abc"])
    table = inputs.assign(group=rng.choice([*"pqr"], 4000))
    vectors = (inputs / inputs.std()).to_numpy()
    assert "collapse" not in warnings(tabee.audit(table, vectors, sensitive=sensitive))
    assert "collapse" in warnings(tabee.audit(table, np.sign(vectors - vectors.mean(axis=0))))
