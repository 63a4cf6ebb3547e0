"""The audit names a flaw's cause, once, and leaves sound designs alone."""

import numpy as np
import pandas as pd
import pytest

import tabee

ROWS = 3000


def grave(audit):
    return [(f.kind, *f.columns[:1]) for f in audit.findings if f.severity != "info"]


def sole_cause(audit):
    """The first finding, from which all the others must follow."""
    (cause,), others = audit.findings, audit.consequences
    assert others
    assert all((other.severity, other.cause) == ("info", cause) for other in others)
    return cause


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, 5)), columns=[*"abcde"])


@pytest.mark.parametrize("share", [0.5, 0.02])
def test_a_column_that_gives_the_target_away(table, rng, share):
    y = rng.random(ROWS) < share
    leaky = table.assign(refund=5 * y + rng.random(ROWS))
    assert grave(tabee.audit(leaky, leaky.to_numpy(), target=y)) == [("target_leak", "refund")]
    kept_out = tabee.audit(leaky, table.to_numpy(), target=y)
    assert [(f.kind, f.severity) for f in kept_out.findings] == [("target_leak", "info")]


def test_a_leak_through_missing_values(table, rng):
    y = rng.random(ROWS) < 0.3
    leaky = table.assign(closed=np.where(y, rng.normal(size=ROWS), np.nan))
    audit = tabee.audit(leaky, np.c_[table, 0.3 * y], target=y)
    assert grave(audit) == [("target_leak", "closed")]


def test_a_stretch_off_by_one_is_named_but_not_on_a_page(table):
    order = np.r_[:1700, 1699 : ROWS - 1]
    audit = tabee.audit(table, table.to_numpy()[order])
    (finding,) = audit.findings
    assert finding.evidence["first_row"] == pytest.approx(1700, abs=10)
    assert finding.evidence["last_row"] == ROWS - 1
    assert "that of the row before it" in finding.message
    assert "to 2,999" in finding.message
    assert "to 2,999" not in audit.to_html()


def test_reversed_vectors_are_one_cause(table):
    finding = sole_cause(tabee.audit(table, table.to_numpy()[::-1]))
    assert (finding.kind, "reverse order" in finding.message) == ("misaligned", True)


@pytest.mark.parametrize("spread", [lambda z: 9000 * z, lambda z: 9000 * np.exp(1.5 * z)])
def test_an_unscaled_column_is_one_cause(table, spread):
    table = table.assign(a=spread(table.a), b=table.a + 0.7 * table.b)
    audit = tabee.audit(table, table.to_numpy())
    assert audit.summary == "The audit found 1 warning: dominant column (a)."
    assert sum(meter.value for meter in audit.findings[0].picture) == pytest.approx(1)


@pytest.mark.parametrize("value", [-200, 999])
def test_a_sentinel_is_one_cause(table, rng, value):
    table.loc[rng.random(ROWS) < 0.05, ["a", "b"]] = value
    finding = sole_cause(tabee.audit(table, table.to_numpy()))
    assert (finding.kind, set(finding.columns)) == ("sentinel", {"a", "b"})
    assert finding.evidence["value"] == value
    assert not grave(tabee.audit(table, table[[*"cde"]].to_numpy()))


def test_what_follows_from_a_cause_is_folded_under_it(table, rng):
    table.loc[rng.random(ROWS) < 0.05, "a"] = 999
    audit = tabee.audit(table, table.to_numpy())
    assert [(own["kind"], own["cause"]) for own in audit.to_dict()["consequences"]] == [
        ("dominant_column", 0),
        ("collapse", 0),
    ]
    for shown in (str(audit), audit.to_html()):
        assert shown.count("follows from the placeholder in a") == shown.count("To do:") == 1
        assert "lies along one direction" in shown
    assert "a is 999" not in audit.to_html(hide="a")


def test_groups_that_only_a_combination_tells_apart_are_sound(table, rng):
    table = table.assign(p=rng.choice([*"uv"], ROWS), q=rng.choice([*"uv"], ROWS))
    vectors = np.c_[table[[*"abcde"]], 12 * (table.p == table.q)]
    assert tabee.audit(table, vectors).findings == []


def test_a_pocket_is_a_flaw_only_if_nothing_explains_it(table):
    odd = np.arange(ROWS) % 120 == 7
    vectors = np.c_[table, 60 * odd]
    assert grave(tabee.audit(table, vectors)) == [("unexplained_cohort",)]
    assert not grave(tabee.audit(table.assign(odd=odd), vectors))


def test_missing_values_that_split_every_group(rng):
    shop, x, absent = rng.integers(12, size=ROWS), rng.normal(size=ROWS), rng.random(ROWS) < 0.3
    table = pd.DataFrame({"shop": [f"s{n}" for n in shop], "x": np.where(absent, np.nan, x)})
    vectors = np.c_[40 * np.eye(12)[shop], x, 15 * absent]
    assert grave(tabee.audit(table, vectors)) == [("missingness", "x")]


@pytest.mark.parametrize("key", ["product", "product_id", "integers", "on"])
def test_one_vector_for_each_key_is_no_collapse(rng, key):
    product, lookup = rng.integers(300, size=ROWS), rng.normal(size=(300, 6))
    names = np.array([f"p{n}" for n in range(300)])

    def audit(lookup):
        table = pd.DataFrame({"weight": lookup[product, 0], "quantity": rng.normal(size=ROWS)})
        table[key] = product if key == "integers" else names[product]
        if key == "on":
            return tabee.audit(table, pd.DataFrame(lookup).add_prefix("e").assign(on=names), on=key)
        return tabee.audit(table, lookup[product])

    assert not grave(audit(lookup))
    lookup[:90] = 0  # unknown products, all on one default vector
    assert [kind for kind, *_ in grave(audit(lookup))] == ["collapse"]


@pytest.mark.parametrize(
    ("name", "spell"), [("store", "s{}".format), ("store_id", "s{}".format), ("store", int)]
)
def test_thousands_of_levels_that_decide_the_groups_are_recovered(rng, name, spell):
    store, other = rng.integers(2000, size=(2, 12_000))
    table = pd.DataFrame({name: map(spell, store), "other": map(spell, other)})
    group = rng.integers(4, size=2000)[store]
    vectors = 3 * rng.normal(size=(4, 8))[group] + rng.normal(0, 0.3, (12_000, 8))
    audit = tabee.audit(table, vectors)
    assert not grave(audit)
    for coverage in (tabee.coverage(table, vectors), audit.coverage):
        assert coverage[name] > 0.9
        assert coverage["other"] < 0.01


def test_a_text_that_the_model_reads_is_neither_ignored_nor_a_leak(table, rng):
    happy = rng.random(ROWS) < 0.5
    words = rng.choice([f"word{letter}" for letter in "abcdefghijklmnopqrst"], (ROWS, 5))
    texts = [" ".join([*own, "good" if h else "bad"]) for own, h in zip(words, happy, strict=True)]
    y = happy ^ (rng.random(ROWS) < 0.1)
    audit = tabee.audit(table.assign(review=texts), np.c_[table, 6 * happy], target=y, errors=y)
    (errors,) = audit.findings
    assert errors.columns == ("review",)
