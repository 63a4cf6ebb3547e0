import json

import numpy as np
import pandas as pd
import pytest
from flaws import FLAWS, generated, trial
from helpers import HOSTILE, flat, hostile_case

import tabee


@pytest.fixture(scope="module")
def sound():
    return generated(0, rows=2000)


def of_kind(audit, kind):
    return [finding for finding in audit.findings if finding.kind == kind]


@pytest.mark.parametrize("seed", range(8))
def test_a_sound_embedding_raises_no_warning(seed):
    assert not generated(seed, rows=1500).audit().fails("warning")


@pytest.mark.parametrize("seed", [0, 3])
@pytest.mark.parametrize("flaw", FLAWS, ids=lambda flaw: flaw.plant.__name__)
def test_a_clear_flaw_is_caught_with_its_column(flaw, seed):
    assert trial(generated(seed, rows=2000), flaw, flaw.clear[-1], seed)[0]


@pytest.mark.parametrize("by", ["x0", "kind", "y"])
def test_a_sorted_table_is_not_a_row_order_flaw(sound, by):
    order = np.argsort(sound.table[by].to_numpy(), kind="stable")
    table = sound.table.iloc[order].assign(id=range(len(order)))
    assert not of_kind(tabee.audit(table, sound.vectors[order], target="y"), "row_order")


def test_an_encoded_id_is_named(sound):
    ids = np.random.default_rng(0).permutation(len(sound.table))
    audit = tabee.audit(sound.table.assign(id=ids), np.c_[sound.vectors, ids / 1000])
    assert [finding.columns for finding in of_kind(audit, "row_order")] == [("id",)]


def test_test_rows_tell_supervision_from_a_leak(sound):
    seen = np.arange(len(sound.table)) < 1400
    vectors = np.c_[sound.vectors, np.where(seen, sound.table.y, 0.5)]
    (finding,) = of_kind(tabee.audit(sound.table, vectors, target="y"), "target_leak")
    assert "leaked" in finding.message
    assert "trained on these rows" in finding.message
    assert not of_kind(tabee.audit(sound.table, vectors, target="y", test=~seen), "target_leak")


def test_a_sensitive_column_comes_with_its_proxies(sound):
    rng = np.random.default_rng(0)
    sex = np.where(sound.table.kind.isin(["a", "b"]) ^ (rng.random(2000) < 0.1), "f", "m")
    table = sound.table.assign(sex=sex, faith=rng.choice(list("uvw"), 2000))
    audit = tabee.audit(table, sound.vectors, sensitive=["sex", "faith"], exclude="sex")
    assert [finding.columns for finding in of_kind(audit, "sensitive")] == [("sex", "kind")]
    assert not of_kind(audit, "ignored_column")
    with pytest.raises(tabee.TabeeError, match="sensitive names 'sx'"):
        tabee.audit(table, sound.vectors, sensitive="sx")


@pytest.mark.parametrize(
    ("spoil", "severity"),
    [
        (np.zeros_like, "error"),
        (lambda v: 1 + 1e-5 * v, "warning"),
        (lambda v: v[:, :1] * np.arange(1, 9) + 0.01 * v[:, 8:], "warning"),
        (lambda v: np.c_[v, np.zeros((len(v), 5))], "info"),
    ],
)
def test_kinds_of_collapse(sound, spoil, severity):
    audit = tabee.audit(sound.table, spoil(sound.vectors))
    assert [finding.severity for finding in of_kind(audit, "collapse")] == [severity]
    assert audit.summary in audit.to_html()
    json.dumps(audit.to_dict(), allow_nan=False)


def test_the_page_of_collapsed_vectors_checks_names_and_says_that_it_shows_no_value(sound):
    audit = tabee.audit(sound.table, np.zeros_like(sound.vectors), target="y")
    page = audit.to_html(hide=["kind", "y"])
    assert ("shows none of their values" in page, "read this list" in page) == (True, False)
    with pytest.raises(tabee.TabeeError, match="hide names 'nope'"):
        audit.to_html(hide="nope")


def test_the_views_agree_and_keep_markup_as_text():
    audit = tabee.audit(*hostile_case(), sensitive=HOSTILE[0])
    html = audit.to_html()
    assert (html.count("</script>"), "secret" in html, "<img" in html) == (1, False, False)
    for finding, data in zip(audit.findings, audit.to_dict()["findings"], strict=True):
        assert finding.message == data["message"]
        assert finding.message in flat(audit)
        assert finding.advice
        assert finding.evidence
        assert finding.picture


def test_fail_on_sets_its_own_exit_status(command, files):
    statuses = [
        command("audit", *files, *flags.split())[0]
        for flags in (
            "--fail-on warning",
            "--sensitive segment",
            "--sensitive segment --fail-on error",
            "--sensitive nope --fail-on error",
            "--fail-on always",
        )
    ]
    assert statuses == [0, 0, 1, 2, 2]
    assert json.loads(command("audit", *files, "--json")[1]) == tabee.audit(*files).to_dict()


def shops(levels, rows=20_000):
    """An honest embedding that knows each shop's effect on the target."""
    rng = np.random.default_rng(0)
    shop, x, effect = (
        rng.integers(levels, size=rows),
        rng.normal(size=rows),
        rng.normal(size=levels),
    )
    y = effect[shop] + 0.3 * x + rng.normal(0, 0.5, rows)
    table = pd.DataFrame({"shop": [f"s{n}" for n in shop], "x": x, "y": y})
    return table, np.c_[effect[shop], x]


def test_a_category_of_many_levels_is_not_a_leak():
    table, vectors = shops(600)
    assert not tabee.audit(table, vectors, target="y").fails("warning")
    (lost,) = of_kind(tabee.audit(table, vectors[:, 1:], target="y"), "ignored_column")
    assert (lost.columns, lost.severity) == (("shop",), "warning")
    (finding,) = of_kind(tabee.audit(table, np.c_[vectors, table.y], target="y"), "target_leak")
    assert finding.severity == "error"
    assert finding.evidence["columns"] == pytest.approx(1.09 / 1.34, abs=0.05)


def test_a_lead_that_could_be_honest_says_how(sound):
    (finding,) = of_kind(tabee.audit(*shops(8000), target="y"), "target_leak")
    assert (finding.severity, "learned shop from more rows" in finding.message) == ("warning", True)
    audit = tabee.audit(sound.table, sound.vectors, target="y", columns="kind")
    (finding,) = of_kind(audit, "target_leak")
    assert (finding.severity, "this audit left out" in finding.message) == ("warning", True)


def test_a_copy_of_a_predictable_target_is_a_leak(sound):
    table = sound.table.assign(y=sound.table.x0 + np.random.default_rng(1).normal(0, 0.2, 2000))
    assert not of_kind(tabee.audit(table, sound.vectors, target="y"), "target_leak")
    audit = tabee.audit(table, np.c_[sound.vectors, table.y], target="y")
    (finding,) = of_kind(audit, "target_leak")
    assert (finding.evidence["lead"] < 0.1, finding.severity) == (True, "error")


def test_a_lookup_of_a_sensitive_column_is_found():
    rng = np.random.default_rng(0)
    country = rng.integers(60, size=3000)
    table = pd.DataFrame({"country": [f"c{n}" for n in country], "x": rng.normal(size=3000)})
    table["name"] = [f"n{n}" for n in range(3000)]
    audit = tabee.audit(table, rng.normal(size=(60, 8))[country], sensitive=["country", "name"])
    assert audit.coverage == {"country": 1, "x": pytest.approx(0, abs=0.02)}
    assert [finding.columns for finding in of_kind(audit, "sensitive")] == [("country",)]
    assert "'name' was not checked" in flat(audit)


def test_an_infinite_loss_is_refused(sound):
    loss = np.where(np.arange(2000) == 7, np.inf, 1.0)
    with pytest.raises(tabee.TabeeError, match="infinite in row 7"):
        tabee.audit(sound.table, sound.vectors, errors=loss)


@pytest.mark.parametrize("formula", ["a + b", "a * b", "a > b", "(kind == 'u') & (a > 1)"])
def test_a_target_that_follows_from_the_columns_is_not_a_leak(formula):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(3000, 3)), columns=[*"abc"])
    table["kind"] = rng.choice([*"uvw"], 3000)
    vectors = np.c_[table[[*"abc"]], pd.get_dummies(table.kind)].astype(float)
    assert not of_kind(tabee.audit(table, vectors, target=table.eval(formula)), "target_leak")
