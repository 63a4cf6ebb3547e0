"""The search for rules: planted rules come back, chance does not, and the figures hold."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import hypergeom

from tabee.columns.readings import Column, Reading
from tabee.rules.search import case_order, fit_rules, prepare
from tabee.rules.selectors import Baseline, best_runs, best_sets
from tabee.rules.wording import text
from tabee.stats.bins import Levels, Ranges
from tabee.stats.significance import surprise
from tabee.stats.units import Units


def columns_of(table):
    columns = []
    for name, values in table.items():
        if values.dtype.kind in "iufmM":
            kind = {"M": "date", "m": "duration"}.get(values.dtype.kind, "number")
            cuts = values.to_numpy()[:1]
            columns.append(Column(Reading(name, kind), Ranges(cuts, np.zeros(1, bool), cuts)))
        else:
            levels = Levels(tuple(sorted(set(values.dropna()))), values.dtype == "category")
            columns.append(Column(Reading(name, "category"), levels))
    return columns


def rules_for(table, labels, **options):
    labels = np.asarray(labels, int)
    prepared = prepare(columns_of(table), pa.table(table))
    return fit_rules(prepared, labels, max(labels.max() + 1, 2), **options)


def f1(matches, inside):
    return 2 * (matches & inside).sum() / (matches.sum() + inside.sum())


def draw(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {name: rng.normal(size=rows) for name in "abcd"}
        | {name: rng.integers(2, size=rows) for name in "xy"}
        | {f"word{i}": rng.random(rows) < 0.04 for i in range(5)}
        | {
            "plays": rng.exponential(17, rows).astype(int),
            "gain": np.where(rng.random(rows) < 0.8, 0, rng.uniform(114, 9000, rows)),
            "code": rng.integers(11, size=rows),
            "kind": rng.choice(list("pqrstu"), rows),
            "gaps": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=rows), "s"),
            "wait": pd.to_timedelta(rng.integers(10**5, size=rows), "s"),
        }
    )


@pytest.fixture(scope="module")
def tables():
    return draw(10_000), draw(10_000, seed=1)


@pytest.mark.parametrize(
    ("planted", "words"),
    [
        ("plays >= 60", "plays ≥ 60"),
        ("gain > 0", "gain > 0"),
        ("gain == 0", "gain = 0"),
        ("0.4 <= a < 0.5", "0.4 ≤ a < 0.5"),
        ("day >= '2022-03-01'", "day ≥ 2022-03-01"),
        ("wait.dt.total_seconds() < 7200", "wait < 2 h"),
        ("code in [2, 6, 7]", "code is 2, 6 or 7"),
        ("code in [3, 4]", "code is 3 or 4"),
        ("code >= 6", "code ≥ 6"),
        ("kind != 'q'", "kind is not q"),
        ("~word0", "word0 is False"),
        ("gaps != gaps", "gaps is missing"),
        ("gaps != gaps or gaps >= 1", "gaps ≥ 1, or is missing"),
    ],
)
def test_a_planted_condition_comes_back_in_its_own_words(tables, planted, words):
    rule = rules_for(tables[0], tables[0].eval(planted, engine="python"))[1]
    assert text(rule.predicate) == words


@pytest.mark.parametrize(
    ("planted", "conditions"),
    [
        ("a > 0 and b < 0 and c > 0 and d < 0", 4),
        ("a > -0.5 and plays < 30 and kind in ['p', 's']", 3),
        ("(a > 0 and b > 0) or (c > 0.5 and kind == 'q')", 4),
        ("(a > -0.5 and b > -0.5) or (c > -0.5 and d > -0.5)", 4),
        ("a > 1.5 or (b > 0 and c > 0 and x == 1)", 4),
        ("a < -2 or a > 2", 2),
        ("x != y", 4),
        ("(a > -0.5) != (b > 0)", 4),
        ("(kind in ['p', 'r', 't']) != (x == 1)", 4),
        ("word0 or word1 or word2 or word3", 4),
    ],
)
def test_a_planted_rule_holds_on_fresh_rows(tables, planted, conditions):
    table, fresh = tables
    rule = rules_for(table, table.eval(planted))[1]
    assert f1(rule.predicate.mask(pa.table(fresh)), fresh.eval(planted)) >= 0.97
    assert len(rule.predicate.conditions) == conditions
    assert np.array_equal(rule.matches, rule.predicate.mask(pa.table(table)))


def test_unrelated_tables_rarely_get_a_rule():
    alarms = 0
    for seed, (rows, k) in enumerate([*itertools.product((5, 30, 200, 2000), (2, 5))] * 10):
        labels = np.random.default_rng(seed + 1000).integers(k, size=rows)
        alarms += any(rules_for(draw(rows, seed), labels))
    assert alarms <= 1


def test_rows_of_one_unit_count_once():
    rng = np.random.default_rng(0)
    units = rng.integers(60, size=3000)
    table, labels = draw(60).iloc[units], rng.integers(2, size=60)[units]
    assert any(rules_for(table, labels))
    assert not any(rules_for(table, labels, units=Units.of(units)))
    assert text(rules_for(table, table.x, units=Units.of(units))[1].predicate) == "x = 1"


def test_weights_undo_oversampling():
    def cohort(table, seed):
        chance = np.select([table.a > 2, table.a > 1], [0.8, 0.1], 0)
        return np.random.default_rng(seed).random(len(table)) < chance

    table, fresh = draw(40_000), draw(40_000, seed=1)
    inside = cohort(table, 2)
    kept = inside | (np.arange(len(table)) % 10 == 0)
    rule = rules_for(table[kept], inside[kept], weights=np.where(inside[kept], 1.0, 10))[1]
    assert rule.predicate.low == pytest.approx(2, abs=0.1)
    assert rule.f1 == pytest.approx(f1(fresh.a > 2, cohort(fresh, 3)), abs=0.05)


def test_a_tiny_oversampled_cohort_may_list_many_levels():
    rng = np.random.default_rng(0)
    shop = np.concatenate([rng.integers(30, 100, size=5000), rng.integers(30, size=400)])
    table, weights = pd.DataFrame({"shop": shop.astype(str)}), np.where(shop < 30, 1.0, 1000)
    assert len(rules_for(table, shop < 30, weights=weights)[1].predicate.levels) == 30


@pytest.mark.parametrize("spread", [0.6, 1.5, 3])
def test_a_long_list_claims_what_fresh_rows_give(spread):
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(1.5 - spread * rng.normal(size=400)))
    shelves, fresh = rng.integers(400, size=6000), rng.integers(400, size=50_000)
    table, other = (pd.DataFrame({"shelf": codes.astype(str)}) for codes in (shelves, fresh))
    rule = rules_for(table, rng.random(6000) < chance[shelves])[1]
    if rule or spread > 1:
        truth = f1(rule.predicate.mask(pa.table(other)), rng.random(50_000) < chance[fresh])
        assert rule.f1 == pytest.approx(truth, abs=0.03)
        assert not rule.predicate.negated


def test_a_column_that_decides_may_list_hundreds_of_levels():
    shop = np.random.default_rng(0).integers(1500, size=15_000)
    for cohort, rule in enumerate(rules_for(pd.DataFrame({"shop": shop.astype(str)}), shop % 3)):
        assert f1(rule.matches, shop % 3 == cohort) > 0.99
        assert rule.f1 > 0.98


@pytest.mark.parametrize("levels", [2, 6, 30])
def test_names_are_preferred_to_their_codes(levels):
    code = np.arange(900) % levels
    table = pd.DataFrame({"encoded": code, "name": [f"n{value}" for value in code]})
    assert [rule.predicate.column for rule in rules_for(table, 2 * code >= levels)] == ["name"] * 2


def test_what_a_cohort_has_is_preferred_to_what_it_lacks():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=2000)
    genes = pd.DataFrame({f"gene{i}": (kind == i) * rng.gamma(3, size=2000) for i in range(2)})
    assert [text(rule.predicate) for rule in rules_for(genes, kind)] == ["gene0 > 0", "gene1 > 0"]


def test_a_short_list_leaves_out_a_level_of_a_handful_of_rows():
    status = np.repeat(["alone", "married", "single", "widowed"], [3, 500, 400, 90])
    rules = rules_for(pd.DataFrame({"status": status}), np.isin(status, ["alone", "married"]))
    assert text(rules[1].predicate) == "status is married"


def test_consecutive_levels_of_an_ordered_category_read_as_a_run():
    grade = pd.Categorical(np.repeat(list("abcdefghij"), 50), ordered=True)
    rules = rules_for(pd.DataFrame({"grade": grade}), (grade >= "c") & (grade <= "f"))
    assert text(rules[1].predicate) == "grade is from c to f"


def test_a_wide_table_is_screened():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 400))).add_prefix("c")
    labels = np.select([(table.c350 > 0) & (table.c7 > 0), table.c399 > 1], [1, 2], 0)
    rules = rules_for(table, labels)
    assert {leaf.column for leaf in rules[1].predicate.conditions} == {"c350", "c7"}
    assert rules_for(table, (table.c3 > 0) != (table.c200 > 0))[1].f1 > 0.97


@pytest.mark.parametrize("seed", range(40))
def test_awkward_columns_give_predicates_with_the_rows_that_were_counted(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([5, 40, 600])
    table = pd.DataFrame(
        {
            "ends": rng.choice([-np.inf, np.inf, np.nan, *rng.normal(size=seed)], rows),
            "single": rng.normal(size=rows).astype(np.float32),
            "huge": rng.integers(2**63, 2**63 + 50, rows, np.uint64),
            "small": rng.integers(-128, 128, rows, np.int8),
            "level": rng.choice(np.array(["a", "b", None]), rows),
            "constant": 1.5,
            "empty": np.nan,
        }
    )
    ranks = table.iloc[:, seed % 5].rank(na_option="top", pct=True)
    labels = np.digitize(ranks + 0.3 * (table.single > 0), np.sort(rng.random(3)))
    rules = rules_for(table, labels)
    assert rules == rules_for(table, labels)
    for rule in filter(None, rules):
        assert np.array_equal(rule.predicate.mask(pa.table(table)), rule.matches)
        assert 0 < rule.f1 <= 1


def test_the_case_order_tries_precise_rules_first(tables):
    table = tables[0]
    noise = np.random.default_rng(0).random(len(table)) < 0.5
    labels = np.select([table.a > 1, table.b > 0, noise], [3, 1, 2], 0)
    rules = rules_for(table, labels)
    order, default = case_order(rules, labels)
    placed = np.select([rules[cohort].matches for cohort in order], order, default)
    assert np.mean(placed == labels) > np.mean(labels % 2) + 0.48 * np.mean(labels % 2 == 0)
    assert case_order([None, None], np.array([0, 1, 1])) == ([], 1)


def test_surprise_bounds_fishers_exact_test_closely():
    for rows, size, matches in [(20, 10, 10), (300, 7, 40), (5000, 2000, 900)]:
        for hits in range(2 * size * matches // rows, min(size, matches) + 1, 3):
            exact = -hypergeom.logsf(hits - 1, rows, size, matches)
            assert exact - 0.2 < surprise(hits, matches, size, rows) < exact + 1e-6


def test_selectors_match_an_exhaustive_search():
    rng = np.random.default_rng(0)
    matches = rng.integers(50, 100, (30, 8)).astype(np.float32) * (np.arange(8) < 6)
    hits = np.floor(matches * rng.random(matches.shape) ** 2)
    size = hits.sum(axis=1, keepdims=True)
    baseline = Baseline(0 * size, size, size, 0 * size, 0 * size + 1e-9, 0 * size)

    def best(choices):
        return np.max([2 * (hits @ c) / (size[:, 0] + matches @ c) for c in choices], axis=0)

    steps = np.arange(8)
    runs = best_runs(hits[:, None], matches[:, None], baseline, np.zeros(1), rounds=6)
    ends = itertools.combinations(steps, 2)
    assert np.allclose(runs.f1[:, 0], best((a <= steps) & (steps < b) for a, b in ends))
    sets = best_sets(hits, matches, np.array([8]), baseline, np.zeros(8), rounds=6)
    assert np.allclose(sets.f1[:, 0], best(itertools.product([0, 1], repeat=8)))
