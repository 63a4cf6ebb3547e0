"""Where a downstream model errs, and how it treats sensitive groups."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

import tabee

ROWS = 4000


def of_kind(audit, kind):
    return [finding for finding in audit.findings if finding.kind == kind]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, ROWS),
            "hours": rng.normal(40, 8, ROWS),
            "sex": rng.choice(["f", "m"], ROWS),
        }
    )
    return table, np.c_[table.hours / 8, rng.normal(size=ROWS)]


def test_a_slice_need_not_follow_the_embedding(people):
    table, vectors = people
    planted = ((table.age >= 60) & (table.sex == "f")).to_numpy()
    wrong = np.random.default_rng(1).random(ROWS) < np.where(planted, 0.6, 0.1)
    audit = tabee.audit(table, vectors, errors=wrong)
    (finding,) = of_kind(audit, "error_cohort")
    assert set(finding.columns) == {"age", "sex"}
    assert np.mean(finding.rule.mask(table) == planted) > 0.98
    figures = finding.evidence
    assert figures["rows"] == pytest.approx(planted.sum() / 2, rel=0.15)
    interval = binomtest(round(figures["rate"] * figures["rows"]), figures["rows"]).proportion_ci(
        method="wilson"
    )
    assert (figures["low"], figures["high"]) == pytest.approx(interval)
    assert figures["low"] < 0.6 < figures["high"]
    assert figures["elsewhere"] == pytest.approx(0.1, abs=0.03)
    data = json.loads(json.dumps(audit.to_dict(), allow_nan=False))
    assert finding.rule.text in [own["rule"] for own in data["findings"]]


@pytest.mark.parametrize("seed", range(4))
def test_losses_that_follow_nothing_give_no_slice(people, seed):
    losses = np.random.default_rng(seed).lognormal(size=ROWS)
    audit = tabee.audit(*people, errors=losses > 3 if seed % 2 else losses, sensitive="age")
    assert not audit.fails("warning")


def test_errors_and_predictions_agree(three_groups):
    table, vectors, group = three_groups
    wrong = np.random.default_rng(0).random(900) < np.where(group == 1, 0.5, 0.1)
    predicted = table.colour.where(~wrong, "blue").where(~wrong | (table.colour != "blue"), "red")
    (first,), (second,) = (
        of_kind(tabee.audit(table, vectors, target="colour", **options), "error_cohort")
        for options in ({"errors": wrong}, {"predictions": predicted})
    )
    assert first == second
    assert "segment is s1" in first.message
    with pytest.raises(tabee.TabeeError, match="predictions has values such as '1'"):
        tabee.audit(table, vectors, target="colour", predictions=np.ones(900, int))


def test_errors_in_a_cohort_that_no_column_describes_are_found(people):
    table, vectors = people
    rng = np.random.default_rng(1)
    hidden = rng.random(ROWS) < 0.2
    losses = rng.exponential(np.where(hidden, 3.0, 1.0))
    audit = tabee.audit(table, np.c_[vectors, 20 * hidden], errors=losses, k=2)
    (finding,) = of_kind(audit, "error_cohort")
    assert "which no rule describes" in finding.message
    assert finding.evidence["rate"] == pytest.approx(losses[hidden].mean())


def test_a_slice_names_its_keys_except_on_a_page(people):
    table, vectors = people
    rng = np.random.default_rng(1)
    customer = rng.integers(30, size=ROWS)
    table = table.assign(email=[f"user{n}@example.org" for n in customer])
    wrong = rng.random(ROWS) < np.where(customer < 3, 0.8, 0.1)
    audit = tabee.audit(table, vectors, errors=wrong, sensitive="email")
    assert "email is user0@example.org, user1@" in of_kind(audit, "error_cohort")[0].message
    assert of_kind(audit, "group_gap")
    assert "example.org" not in audit.to_html()


@pytest.mark.parametrize("form", ["labels", "chances", "margins"])
def test_each_groups_rates_are_the_tables(people, form):
    table, vectors = people
    rng = np.random.default_rng(1)
    hired = (rng.random(ROWS) < 0.4).astype(int)
    chosen = rng.random(ROWS) < np.where(hired, np.where(table.sex == "f", 0.5, 0.9), 0.1)
    target, predictions = {
        "labels": (hired, chosen.astype(int)),
        "chances": (hired, 0.2 + 0.6 * chosen),
        "margins": (2 * hired - 1, np.where(chosen, 3.5, -0.1)),
    }[form]
    audit = tabee.audit(table, vectors, target=target, predictions=predictions, sensitive="sex")
    (finding,) = of_kind(audit, "group_gap")
    assert (finding.severity, finding.columns, len(finding.picture)) == ("warning", ("sex",), 6)
    for sex in "fm":
        rows = (table.sex == sex).to_numpy()
        for rate, events in {
            "error rate": (chosen != hired)[rows],
            "recall": chosen[rows & (hired == 1)],
            "selection rate": chosen[rows],
        }.items():
            interval = binomtest(events.sum(), len(events)).proportion_ci(method="wilson")
            found = [finding.evidence[f"{rate}, {sex}{end}"] for end in ("", ", low", ", high")]
            assert found == pytest.approx([events.mean(), *interval])


@pytest.mark.parametrize("distance", [0.7, 1.5])
def test_a_probes_auc_is_that_of_two_gaussians(people, distance):
    table, vectors = people
    shifted = vectors + np.outer(table.sex == "f", [0, distance])
    (finding,) = of_kind(tabee.audit(table, shifted, sensitive="sex"), "sensitive")
    assert finding.evidence["auc"] == pytest.approx(norm.cdf(distance / 2**0.5), abs=0.025)
