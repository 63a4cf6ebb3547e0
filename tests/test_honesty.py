"""It finds what is there, and nothing where there is nothing."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import chosen, flat
from planted import KS, NUISANCES, RECIPES, planted, unrelated, unrelated_columns

import tabee
from tabee.api.reporting import inner


def test_the_planted_k_is_found():
    cases = list(enumerate(itertools.product(RECIPES, KS)))
    hits = [
        tabee.explain(*planted(k, *recipe, seed=seed)[:2]).k == k for seed, (recipe, k) in cases
    ]
    assert np.mean(hits) >= 0.97


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_an_unrelated_embedding_rarely_raises_an_alarm(nuisance):
    cases = itertools.product((60, 300, 2000), range(14))
    assert (
        np.mean([tabee.explain(*unrelated(n, nuisance, seed)).found for n, seed in cases]) <= 0.05
    )


def test_no_pattern_is_said_plainly(three_groups):
    table, vectors, _ = three_groups
    result = tabee.explain(table, np.random.default_rng(0).permutation(vectors))
    assert (result.found, result.score.total, chosen(result)) == (False, 0, set())
    assert flat(result).startswith("No pattern")
    assert "row order" in flat(result)
    assert not result.rescore(scoring="paper").found


@pytest.mark.parametrize("rows", [60, 40_000])
def test_a_row_number_never_explains_a_sorted_table(rows):
    table, vectors, group = planted(3, "noisy", rows=rows)
    order = np.argsort(group)
    numbers = {
        "n": np.arange(rows),
        "as_float": np.arange(rows) + 1.0,
        "order_id": np.arange(rows) * 97,
    }
    numbers["as_text"] = numbers["n"].astype(str)
    result = tabee.explain(table.iloc[order].assign(**numbers), vectors[order])
    assert set(result.skipped) == set(numbers)


def test_a_few_rows_from_the_same_distribution_are_unexplained():
    table = unrelated_columns(1010, np.random.default_rng(0))
    result = tabee.explain(table, cohorts=np.arange(1010) < 10)
    assert result.cohorts[1].evidence == ()
    assert "Unexplained" in str(result)


def test_a_negligible_shift_is_not_a_pattern():
    rng = np.random.default_rng(0)
    side = rng.random(300_000) < 0.5
    result = tabee.explain({"x": rng.normal(size=len(side)) + 0.06 * side}, cohorts=side)
    assert result.cohorts[0].ranking[0].p_value < 1e-20
    assert not result.found


def test_repeats_of_related_vectors_are_still_explained():
    table, vectors, _ = planted(3, rows=150)
    owner = np.random.default_rng(0).integers(150, size=30_000)
    result = tabee.explain(table.iloc[owner].reset_index(drop=True), vectors[owner])
    assert (result.k, chosen(result)) == (3, {"segment"})
    assert "Vectors repeat" in flat(result)


def test_repeats_are_seen_even_when_the_sample_holds_few_of_them():
    table, vectors = unrelated(1500)
    owner = np.repeat(np.arange(1500), 100)
    noise = np.random.default_rng(0).normal(0, 1e-7, (len(owner), 8))
    assert not tabee.explain(table.iloc[owner].reset_index(drop=True), vectors[owner] + noise).found


def test_a_placeholder_vector_is_explained_by_what_its_rows_share():
    rng = np.random.default_rng(0)
    empty = rng.random(2000) < 0.3
    table = pd.DataFrame({"income": np.where(empty, np.nan, rng.normal(size=2000))})
    result = tabee.explain(table, np.where(empty[:, None], 0, rng.normal(5, 1, (2000, 6))))
    assert result.cohorts[1].evidence[0].rule.startswith("income is missing: 100% of the cohort")


@pytest.mark.parametrize("draw", ["normal", "uniform", "laplace"])
@pytest.mark.parametrize("shape", [(100, 3), (3000, 1), (3000, 2), (3000, 12), (400, 200)])
def test_one_blob_is_called_a_continuum(draw, shape):
    vectors = getattr(np.random.default_rng(1), draw)(size=shape) * np.linspace(3, 1, shape[1])
    result = tabee.explain({"x": vectors[:, 0]}, vectors)
    assert result.structure == "continuum"
    assert "slices of a continuum" in result.summary


def test_real_groups_are_called_groups(explained):
    assert explained.summary == (
        "The embedding is organised by segment (82% of its variance). It holds 3 clearly separate "
        "groups, told apart by segment, and their rules place 100% of the rows."
    )
    assert explained.rescore(k=7).structure == "touching"


def test_the_bundled_tabnet_is_explained_as_in_the_paper():
    table, embeddings = tabee.datasets.covertype()
    result = tabee.explain(table, embeddings["tabnet"], exclude="Cover_Type")
    # The paper: Elevation leads, and two cohorts each hold a different range of it.
    assert result.explaining_columns[0] == "Elevation"
    evidence = [e for cohort in result.cohorts for e in cohort.evidence if e.column == "Elevation"]
    first, second = (e.condition.mask(table) for e in evidence[:2])
    assert (first & second).sum() < 0.25 * min(first.sum(), second.sum())


def test_a_close_call_is_owned_up_to(explained):
    assert "another seed" not in flat(explained)
    assert explained.stability == {0: 1, 1: 1, 2: 1}
    table, embeddings = tabee.datasets.covertype()
    result = tabee.explain(table, embeddings["vime"], exclude="Cover_Type", k=range(2, 11))
    others = [result.refit(seed=seed) for seed in range(1, 5)]
    assert "is nearly as good, so another seed may differ" in flat(result)
    assert {other.k for other in others} & set(inner(result).facts.rivals)


def test_a_lookup_of_one_column_is_not_taken_for_misaligned_rows():
    rng = np.random.default_rng(0)
    state = rng.integers(50, size=5000)
    table, vectors = (
        {"state": [f"s{n}" for n in state], "x": rng.random(5000)},
        rng.normal(size=(50, 8))[state],
    )
    assert "Each is one value of state" in tabee.explain(table, vectors).summary
    assert "no_signal" not in {finding.kind for finding in tabee.audit(table, vectors).findings}
    assert "check that the vectors are in" in tabee.explain(table, rng.permutation(vectors)).summary


def test_tiny_cohorts_do_not_turn_groups_into_a_continuum(three_groups):
    assert tabee.explain(*three_groups[:2], k=100).structure == "touching"


def test_groups_that_share_a_rule_are_told_apart_only_in_part():
    rng = np.random.default_rng(0)
    shown, hidden = rng.integers(3, size=3000), rng.integers(2, size=3000)
    vectors = 12 * np.c_[np.eye(3)[shown], hidden] + rng.normal(size=(3000, 4))
    result = tabee.explain({"colour": np.array(["red", "green", "blue"])[shown]}, vectors, k=6)
    assert "told apart only in part by colour" in result.summary
