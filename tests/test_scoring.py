"""The scores and the search, against slow and independent versions."""

import itertools

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from planted import planted
from scipy.stats import wasserstein_distance

import tabee
from tabee.api.reporting import inner
from tabee.scoring import search
from tabee.stats import counting, metrics


def small_case(seed, k, columns=5, rows=240):
    rng = np.random.default_rng(seed)
    labels = rng.choice(k, rows, p=rng.dirichlet(np.full(k, 6)))
    table = {}
    for j in range(columns):
        profiles = rng.dirichlet(np.full(rng.integers(2, 7), 0.4 + j), k)
        table[f"c{j}"] = [f"v{rng.choice(profiles.shape[1], p=profiles[c])}" for c in labels]
    return table, labels


def choice_of(explanation):
    return {c: [e.column for e in cohort.evidence] for c, cohort in enumerate(explanation.cohorts)}


def terms_of(score):
    return score.sufficiency, score.interestingness, score.diversity


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("k", "candidates", "per_cohort", "weights"),
    [
        (2, 3, 1, (1, 1, 1)),
        (5, 3, 1, (1, 1, 1)),
        (4, 3, 2, (1, 2, 0.3)),
        (4, 5, 1, (1, 1, 0.2)),
        (3, 4, 2, (0, 1, 3)),
        (3, 3, 3, (1, 1, 1)),
        (4, 2, 1, (1, 0, 0)),
    ],
)
def test_paper_scoring_equals_the_oracle(seed, k, candidates, per_cohort, weights):
    table, labels = small_case(seed, k)
    options = {"candidates": candidates, "per_cohort": per_cohort, "weights": weights}
    result = tabee.explain(table, cohorts=labels, scoring="paper", **options)
    oracle = Oracle(table, labels)
    assert result.exact
    assert result.score.total == pytest.approx(oracle.best_paper_score(**options), abs=1e-9)
    assert terms_of(result.score) == pytest.approx(oracle.paper_terms(choice_of(result)), abs=1e-9)
    for c, cohort in enumerate(result.cohorts):
        for e in cohort.ranking:
            assert e.interestingness == pytest.approx(oracle.interestingness[c, e.column], abs=1e-9)
            assert e.sufficiency == pytest.approx(oracle.sufficiency[c, e.column], abs=1e-9)


def test_paper_scoring_takes_the_best_k_of_the_sweep():
    table, labels = small_case(7, 3)
    vectors = np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.2, (len(labels), 3))
    result = tabee.explain(table, vectors, k=range(2, 6), scoring="paper")
    best = {
        k: Oracle(table, other.labels).best_paper_score(3, 1, (1, 1, 1))
        for k, other in result.sweep.items()
    }
    assert {k: other.score.total for k, other in result.sweep.items()} == pytest.approx(
        best, abs=1e-9
    )
    assert result.k == max(best, key=best.get)


@pytest.mark.parametrize("seed", range(4))
def test_calibrated_terms_and_p_values_equal_the_oracle(seed):
    table, labels = small_case(seed, 4)
    result, oracle = tabee.explain(table, cohorts=labels), Oracle(table, labels)
    terms = oracle.calibrated_terms(choice_of(result))
    assert terms_of(result.score) == pytest.approx(terms, abs=1e-9)
    assert result.score.total == pytest.approx(np.average(terms, weights=(1, 1, 0.5)), abs=1e-9)
    for c, cohort in enumerate(result.cohorts):
        for e in cohort.ranking:
            assert e.p_value == pytest.approx(oracle.p_value(c, e.column), rel=1e-6)


def search_case(seed, k, columns):
    """Gains for three candidates a cohort, and histograms whose diversity outweighs them."""
    rng = np.random.default_rng([seed, columns])
    gains = [
        dict(zip(rng.choice(columns, 3, False).tolist(), rng.random(3) / 4, strict=True))
        for _ in range(k)
    ]
    histograms = rng.dirichlet(np.ones(3), (columns, k))
    return gains, np.abs(histograms[:, :, None] - histograms[:, None]).sum(axis=-1) / 2


def totals_of_all_choices(gains, distances, per_cohort):
    """The total of every choice, with one axis for each cohort, and the choices along the axes."""
    k = len(gains)
    options = [list(itertools.combinations(sorted(own), per_cohort)) for own in gains]
    subsets = (np.arange(2**k)[:, None] >> np.arange(k)) & 1
    totals = 0
    for column, between in enumerate(distances):
        worth = metrics.diversity(between, subsets) + subsets @ [g.get(column, 0) for g in gains]
        bits = [[(column in one) << c for one in own] for c, own in enumerate(options)]
        totals = totals + worth[sum(np.ix_(*bits))]
    return totals, options


@pytest.mark.parametrize("per_cohort", [1, 2])
def test_the_search_is_exact_up_to_twelve_cohorts(per_cohort, monkeypatch):
    beaten = 0
    for seed, columns in itertools.product(range(2), (3, 4, 6, 9)):
        gains, distances = search_case(seed, 12, columns)
        totals, options = totals_of_all_choices(gains, distances, per_cohort)

        def run(gains=gains, distances=distances, totals=totals, options=options):
            picked, exact = search.search(
                gains, per_cohort, lambda j, users: distances[j][np.ix_(users, users)], 1.0
            )
            at = (own.index(tuple(sorted(one))) for own, one in zip(options, picked, strict=True))
            return totals[tuple(at)], exact

        assert run() == (pytest.approx(totals.max(), abs=1e-9), True)
        with monkeypatch.context() as patch:
            patch.setattr(search, "BUDGET", 0)
            beaten += run()[0] < totals.max() - 1e-6
    assert beaten, "a greedy search with swaps passes these cases, so they test too little"


@pytest.mark.parametrize("noise", [0, 0.3])
def test_forty_cohorts_with_nothing_to_gain_by_searching_are_exact(noise):
    rng = np.random.default_rng(0)
    labels = rng.integers(40, size=4000)
    shown = np.where(rng.random(4000) < noise, rng.integers(40, size=4000), labels)
    table = {"level": shown.astype(str)} | ({} if noise else {"half": labels < 20})
    assert tabee.explain(table, cohorts=labels, kinds={"level": "category"}).exact


def test_a_search_beyond_its_budget_says_so_and_still_beats_greed():
    table, labels = small_case(1, 24, columns=6, rows=4000)
    result = tabee.explain(table, cohorts=labels, candidates="all", scoring="paper")
    assert not result.exact
    assert "ran out of steps" in result.notes[-1]
    assert result.score.total > result.rescore(candidates=1).score.total


@pytest.mark.parametrize("seed", range(5))
def test_distances_equal_their_definitions(seed):
    p, q = np.random.default_rng(seed).dirichlet(np.ones(7), 2)
    ranks = np.arange(7) / 6
    assert metrics.distance(p, q, "tv") == pytest.approx(sum(abs(p - q)) / 2)
    assert metrics.distance(p, q, "hellinger") == pytest.approx((1 - sum((p * q) ** 0.5)) ** 0.5)
    moved = wasserstein_distance(ranks, ranks, p, q)
    assert metrics.distance(p, q, "wasserstein", 7) == pytest.approx(moved)
    assert metrics.distance(p, q, "wasserstein", 0) == pytest.approx(sum(abs(p - q)) / 2)


def test_wasserstein_counts_missing_mass_in_full():
    p, q = np.array([0.5, 0.5, 0.0]), np.array([0.3, 0.3, 0.4])
    assert metrics.distance(p, q, "wasserstein", 2) == pytest.approx(0.4)


@pytest.mark.parametrize("kind", ["js", "tv", "hellinger", "wasserstein"])
def test_almost_equal_histograms_are_near_zero_and_disjoint_ones_at_one(kind):
    p = np.array([0.1, 0.2, 0.7])
    assert 0 <= metrics.distance(p, p + np.array([1e-16, -1e-16, 0]), kind, 3) < 1e-7
    assert metrics.distance(np.eye(3)[0], np.eye(3)[2], kind, 3) == pytest.approx(1)


@pytest.mark.parametrize(("rows", "nested"), [(7, False), (3000, False), (70_000, True)])
def test_counting_equals_a_cross_tabulation(rows, nested):
    rng = np.random.default_rng(rows)
    sizes, bins = [2, 3, 5, 7, 9, 10, 40], [3, 12, 12, 40, 257]
    place = rng.random(rows) if nested else rng.random((len(sizes), rows))
    labels = (place * np.array(sizes)[:, None]).astype(np.uint8)
    codes = [rng.integers(size, size=rows).astype(np.uint16) for size in bins]
    expected = [[np.zeros((k, size)) for size in bins] for k in sizes]
    for i, j in itertools.product(range(len(sizes)), range(len(bins))):
        np.add.at(expected[i][j], (labels[i], codes[j]), 1)
    assert np.array_equal(
        counting.count(labels, sizes, bins, codes.__getitem__), np.block(expected)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"weights": (0, 1, 3)},
        {"scoring": "paper"},
        {"candidates": "all", "per_cohort": 2},
        {"distance": "wasserstein"},
    ],
)
def test_rescoring_equals_explaining_again(options):
    table, vectors, _ = planted(4, "shift1.2", rows=1500)
    again = tabee.explain(table, vectors).rescore(**options)
    assert again.to_dict() == tabee.explain(table, vectors, **options).to_dict()


def test_rescoring_another_k_leaves_the_original_alone(three_groups, explained):
    table, vectors, _ = three_groups
    before = explained.to_dict()
    five = explained.rescore(k=5)
    assert (five.k, len(five.cohorts)) == (5, 5)
    direct = tabee.explain(table, vectors, k=5)
    geometry = inner(direct).model.geometry
    # Only a row on the border of two cohorts may be rounded the other way.
    for point in geometry.space.place(vectors)[0][five.labels != direct.labels]:
        nearest, second = np.sort(np.linalg.norm(geometry.assigner.centres - point, axis=1))[:2]
        assert second == pytest.approx(nearest, rel=1e-4)
    assert five.rescore(k=None).to_dict() == before == explained.to_dict()
    assert five.rescore(k=range(2, 11)).cohorts == explained.cohorts
    with pytest.raises(tabee.TabeeError, match="k=11 was not fitted"):
        explained.rescore(k=11)
    with pytest.raises(tabee.TabeeError, match="cannot change bins=.*use refit"):
        explained.rescore(bins=4)


def test_more_columns_per_cohort_raise_the_candidates_unless_those_were_set():
    table, labels = small_case(0, 3, columns=7)
    result = tabee.explain(table, cohorts=labels, scoring="paper")
    assert [len(c.evidence) for c in result.rescore(per_cohort=5).cohorts] == [5, 5, 5]
    assert result.rescore(per_cohort=5).rescore(per_cohort=1).to_dict() == result.to_dict()


def test_renaming_and_reordering_columns_changes_no_score():
    table, vectors, _ = planted(4, "shift1.2", rows=1500)
    other = pd.DataFrame({f"<{n}>": table[name] for n, name in enumerate(table.columns[::-1])})
    scores = [
        [terms_of(r.score) for r in tabee.explain(t, vectors).sweep.values()]
        for t in (table, other)
    ]
    assert np.allclose(*scores, rtol=0, atol=1e-12)
