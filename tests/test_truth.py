"""The truth benchmark: its worlds are what they say, its judges are strict, and tabee's figures."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tabee
from evaluation.__main__ import main
from evaluation.truth import audit, compare, drift, explain, study
from evaluation.truth.claims import Claim, outcome, rates
from evaluation.truth.worlds import AXES, MAIN, Population, World

PLAIN = World(0, 1000, 8, "light", "none", "linear", "blob", "none")


def sample_of(world=PLAIN, **changes):
    return Population(replace(world, **changes)).sample(np.random.default_rng(0))


def faults(claims):
    """The names of the false claims, and of the missed ones."""
    outcomes = [*map(outcome, claims)]
    return tuple({own["claim"] for own in outcomes if own[key]} for key in ("false", "missed"))


def test_the_draws_reach_every_point_of_every_axis():
    worlds = study.draw(300)
    for axis, points in AXES.items():
        assert {getattr(world, axis) for world in worlds} >= {*points}


@pytest.mark.parametrize("geometry", ["blob", "groups", "long groups"])
def test_reliances_agree_with_least_squares(geometry):
    sample = sample_of(rows=20_000, geometry=geometry, seed=3)
    vectors = pd.DataFrame(sample.vectors.astype(float))
    for name, cells in sample.table.items():
        bins = cells if cells.nunique() < 50 else pd.qcut(cells.rank(), 50)
        means = vectors.groupby(bins, dropna=False, observed=True).transform("mean")
        share = means.var().sum() / vectors.var().sum()
        assert sample.reliances.get(name, 0) == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize(
    ("dependence", "least", "most"),
    [
        ("repeats", 0, 0),
        ("event log", 0, 0),
        ("near copies", 1e-14, 1e-5),
        ("customers", 0.005, 0.5),
    ],
)
def test_the_rows_of_a_unit_have_like_vectors(dependence, least, most):
    sample = sample_of(effect="none", dependence=dependence)
    vectors = pd.DataFrame(sample.vectors.astype(float))
    assert least <= vectors.groupby(sample.unit).var().mean().sum() / sample.variance <= most
    assert sample.table.groupby(sample.unit)[MAIN].nunique().tolist() == [1] * int(sample.units)


def test_time_ties_each_row_to_the_one_before():
    sample = sample_of(rows=20_000, effect="none", dependence="time")
    for series in (sample.table[MAIN], pd.Series(sample.vectors[:, 0])):
        assert series.autocorr() == pytest.approx(sample.population.memory, abs=0.02)


def test_what_is_open_or_faint_does_not_count_against_an_answer():
    cases = [(True, True), (True, False), (False, True), (False, False), (True, None)]
    claims = [Claim("c", *case) for case in cases] + [Claim("c", False, True, evident=False)]
    frame = pd.DataFrame(map(outcome, claims)).assign(call="explain", dependence="time")
    assert rates(frame).iloc[0].tolist() == ["explain", "c", "1 of 2 (50%)", "–", "1 of 2 (50%)"]


def test_the_judge_catches_the_explanation_of_another_world():
    related, unrelated, grouped = (
        sample_of(),
        sample_of(effect="none"),
        sample_of(geometry="groups"),
    )

    def judged(answered, asked):
        answer = tabee.explain(answered.table, answered.vectors)
        return faults(explain.judge(answer, explain.Scene(asked, asked)))

    assert judged(related, related) == (set(), set())
    assert {"a pattern", "organised by a column"} <= judged(related, unrelated)[0]
    false, missed = judged(unrelated, related)
    assert (false, "organised by a column" in missed) == ({"no pattern"}, True)
    assert {"slices of a continuum", "… by this one most"} <= judged(related, grouped)[0]


def test_the_judges_catch_a_false_alarm_and_a_false_all_clear():
    sample = sample_of()

    def answer(*kinds):
        fields = {"severity": "warning", "columns": (MAIN,), "evidence": {}}
        return SimpleNamespace(findings=[SimpleNamespace(kind=kind, **fields) for kind in kinds])

    gaps = drift.Scene(sample, "gaps", "missingness", MAIN)
    assert faults(drift.judge(answer("missingness"), gaps)) == (set(), set())
    assert faults(drift.judge(answer(), gaps)) == ({"no drift"}, {"missingness"})
    alarm = drift.judge(answer("mapping_change"), drift.Scene(sample))
    assert faults(alarm) == ({"mapping_change"}, {"no drift"})
    sentinel = audit.Scene(sample, "sentinel", MAIN)
    assert faults(audit.judge(answer("sentinel"), sentinel)) == (set(), set())
    assert faults(audit.judge(answer(), sentinel)) == ({"no flaw"}, {"sentinel"})
    assert faults(audit.judge(answer("misaligned"), audit.Scene(sample)))[0] == {"misaligned"}


def test_the_judge_catches_the_wrong_winner():
    sample = sample_of()
    answer = SimpleNamespace(
        verdict="new is ahead at predicting y. old loses hint.",
        association={compare.HINT: 0.7},
        agreement={("old", "new"): SimpleNamespace(rule=None)},
    )
    wrong = {"a model is ahead", "a model loses a column"}
    scene = compare.Scene(sample, sample.table, "blind", None)
    assert faults(compare.judge(answer, scene)) == (wrong, wrong)


# For each call: its worlds, and the claims that tabee is known to get wrong on independent rows.
SLICES = {
    "explain": (24, {"slices of a continuum", "the columns' share together", "… by this one most"}),
    "variants": (6, set()),
    "drift": (10, {"no drift"}),
    "audit": (8, set()),
    "compare": (4, set()),
}


@pytest.mark.parametrize("call", SLICES)
def test_claims_on_independent_rows_are_mostly_true(call):
    count, unsound = SLICES[call]
    worlds = study.draw(count, 0, rows=600, dimensions=8, dependence="none")
    outcomes = study.outcomes(call, worlds)
    totals = outcomes[~outcomes.claim.isin(unsound)][["made", "false", "due", "missed"]].sum()
    assert totals.due >= count / 4
    assert totals.false <= 1 + 0.03 * totals.made
    assert totals.missed <= 1 + 0.2 * totals.due


@pytest.mark.parametrize("dependence", dict.fromkeys(AXES["dependence"]))
def test_an_unrelated_table_seldom_shows_a_pattern(dependence):
    worlds = study.draw(25, 0, rows=250, dimensions=8, effect="none", dependence=dependence)
    assert sum(map(study.has_pattern, worlds)) <= 2


def test_the_command_prints_both_tables(monkeypatch, capsys):
    monkeypatch.setitem(AXES, "rows", (100,))
    monkeypatch.setitem(AXES, "dimensions", (3,))
    main(["--truth", "0.001"])
    output = capsys.readouterr().out
    assert "| explain | a pattern |" in output
    assert all(f"\n| {kind} | " in output for kind in AXES["dependence"])
