"""The default k: many groups, pockets, `min_size`, and how well cohorts recur."""

import numpy as np
import pandas as pd
import pytest
from helpers import same_partition
from planted import many_groups, planted, unrelated_columns, with_pocket
from sklearn.cluster import AgglomerativeClustering, KMeans

import tabee
from tabee.api.reporting import inner
from tabee.clustering.gaps import gaps
from tabee.clustering.pieces import Pieces
from tabee.clustering.pockets import MOST_FAR_ROWS, FarRows
from tabee.clustering.stability import stability
from tabee.stats.arrays import cohort_means, one_hot, squared_distances


def pockets(result):
    return [cohort.size for cohort in result.cohorts if cohort.pocket]


def sizes(result):
    return [cohort.size for cohort in result.cohorts]


@pytest.fixture(scope="module")
def forty():
    table, vectors, group = many_groups(40)
    return table, vectors, group, tabee.explain(table, vectors)


@pytest.fixture(scope="module")
def continuum_and_pockets():
    """A cloud that follows `x`, and two far groups of 60 and 30 rows."""
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], [5910, 60, 30])
    vectors = rng.normal(size=(6000, 8)) * [4, *[1] * 7]
    table = pd.DataFrame({"x": vectors[:, 0], "kind": np.array(["usual", "odd", "rare"])[kind]})
    return table, vectors + 90 * np.eye(8)[[0, 1, 2]][kind] * (kind > 0)[:, None], kind


@pytest.mark.parametrize(
    "case",
    [
        (11, "even", "round", 16),
        (15, "uneven", "mixed", 2),
        (33, "uneven", "round", 64),
        (80, "even", "mixed", 16),
    ],
)
def test_the_default_finds_as_many_groups_as_there_are(case):
    table, vectors, group = many_groups(*case)
    result = tabee.explain(table, vectors)
    assert (result.k, inner(result).model.geometry.groups, result.structure) == (
        *[case[0]] * 2,
        "groups",
    )
    assert same_partition(result.labels, group)
    assert not pockets(result)


def test_the_usual_ks_stay_at_hand_and_a_given_k_is_obeyed(forty):
    table, vectors, _, result = forty
    assert list(result.sweep) == [*range(2, 11), 40]
    assert result.rescore(k=range(2, 11)).k <= 10
    assert result.rescore(k=5).rescore(k=None).k == result.refit(seed=1).k == 40
    given = tabee.explain(table, vectors, k=6)
    assert (given.k, inner(given).model.geometry.groups) == (6, 40)


def test_past_the_limit_the_result_knows_that_there_are_more():
    table, vectors, _ = many_groups(130, rows=8000)
    result = tabee.explain(table, vectors)
    assert result.k == 100 < inner(result).model.geometry.groups <= 130


def test_the_copies_of_a_customers_vector_are_no_group():
    rng = np.random.default_rng(0)
    owner = rng.integers(70, size=3000)
    result = tabee.explain(unrelated_columns(3000, rng), rng.normal(size=(70, 16))[owner])
    assert (result.k <= 10, inner(result).model.geometry.groups, pockets(result)) == (True, 1, [])


def test_pockets_come_last_and_the_rest_is_still_divided(continuum_and_pockets):
    table, vectors, kind = continuum_and_pockets
    result = tabee.explain(table, vectors)
    assert (result.k, sizes(result)[2:], pockets(result)) == (4, [60, 30], [60, 30])
    assert (result.structure, result.explaining_columns) == ("continuum", ["x", "kind"])
    assert np.array_equal(result.assign(vectors), result.labels)
    assert list(result.sweep) == list(range(2, 13))
    for k, other in result.sweep.items():
        assert np.array_equal(other.labels >= k - len(pockets(other)), (kind > 0) & (k > 2))


@pytest.mark.parametrize(
    ("size", "distance", "width"), [(25, 1, 16), (60, 1, 4), (40, 100, 16), (60, 1, 200)]
)
def test_a_pocket_that_the_sample_misses_is_a_cohort(size, distance, width, monkeypatch):
    monkeypatch.setattr("tabee.model.sample.SAMPLE_ROWS", 1024)
    table, vectors, group = with_pocket(60_000, size, distance, width)
    vectors[group == 0] += (np.arange((group == 0).sum()) < 3)[:, None] * np.float32(-1e6)
    result = tabee.explain(table, vectors)
    assert (result.k, pockets(result), len(result.outliers)) == (4, [size], 3)
    assert np.array_equal(result.labels == 3, group == 3)
    assert "kind is fraud" in result.cohorts[3].evidence[0].rule


def test_two_missed_pockets_in_one_direction_stay_apart(monkeypatch):
    monkeypatch.setattr("tabee.model.sample.SAMPLE_ROWS", 1024)
    table, vectors, group = with_pocket(60_000, 80, 3)
    farther = np.flatnonzero(group == 3)[:30]
    vectors[farther] += vectors[group == 3].mean(axis=0)
    assert pockets(tabee.explain(table, vectors)) == [50, 30]


@pytest.mark.parametrize("width", [1, 2, 16])
@pytest.mark.parametrize("tail", ["normal", "laplace", "lognormal", "exponential"])
def test_a_tail_is_no_pocket(tail, width):
    vectors = getattr(np.random.default_rng(0), tail)(size=(100_000, width))
    assert not pockets(tabee.explain({"x": vectors[:, 0]}, vectors))


def test_the_far_rows_do_not_depend_on_the_batches():
    rng = np.random.default_rng(0)
    distances = rng.integers(50, size=5000).astype(float)
    whole = FarRows(np.arange(5000), rng.normal(size=(5000, 2)), distances)
    parts = [
        FarRows(rows, whole.points[rows], distances[rows]).bounded()
        for rows in np.split(rng.permutation(5000), [1, 2500, 2600])
    ]
    total = sum(parts[1:], parts[0])
    assert total.positions.tolist() == sorted(range(5000), key=(-distances).take)[:MOST_FAR_ROWS]
    assert np.array_equal(total.points, whole.points[total.positions])


@pytest.mark.parametrize("seed", range(3))
def test_both_ways_to_measure_gaps_equal_the_definition(seed):
    _, points, labels = planted(3, spread="mixed", rows=200, seed=seed)
    pieces = Pieces.of(points, labels)
    a, b = points[labels == 0], points[labels == 2]
    line = a.mean(axis=0) - b.mean(axis=0)
    widths = sum((own @ line / np.linalg.norm(line)).std(ddof=3) for own in (a, b))
    pooled = sum(len(own) * own.var(axis=0).sum() for own in (a, b)) / (len(a) + len(b) - 2)
    expected = np.sqrt(line @ line - pooled * (1 / len(a) + 1 / len(b))) / widths
    members = one_hot(labels[None], [3])
    by_distances = gaps(pieces.means, squared_distances(pieces.means, points), members)
    assert (pieces.gaps[0, 2], by_distances[0, 2]) == pytest.approx((expected, expected), 1e-3)


@pytest.mark.parametrize("width", [3, 200])
def test_cohort_means_equal_plain_means(width):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(5000, width)), rng.integers([[2], [5]], size=(2, 5000))
    pairs = [(0, 0), (0, 1), *((1, cohort) for cohort in range(5))]
    expected = [*(points[labels[p] == cohort].mean(axis=0) for p, cohort in pairs), [0] * width]
    assert np.allclose(cohort_means(points, labels, [2, 6]), expected, atol=1e-5)


@pytest.mark.parametrize("clustering", ["kmeans", "gmm", AgglomerativeClustering()])
def test_min_size_merges_small_cohorts_into_their_neighbours(clustering):
    group = np.repeat(range(4), [500, 400, 99, 100])
    vectors = np.random.default_rng(0).normal(size=(1099, 2)) + np.c_[[0, 100, 120, -50]][group]
    options = {"k": 4, "clustering": clustering, "min_size": 100}
    result = tabee.explain({"group": group}, vectors, **options)
    assert np.array_equal(result.labels, np.array([0, 1, 1, 2])[group])
    assert np.array_equal(result.assign(vectors), result.labels)


def test_min_size_holds_for_every_k_and_for_pockets(continuum_and_pockets):
    table, vectors, _ = continuum_and_pockets
    assert pockets(tabee.explain(table, vectors, min_size=31)) == [60]
    result = tabee.explain(table, vectors, min_size=700)
    assert min(min(sizes(other)) for other in result.sweep.values()) >= 700
    with pytest.raises(tabee.TabeeError, match="min_size=5000 leaves all 6,000 rows in one"):
        tabee.explain(table, vectors, min_size=5000)
    with pytest.raises(tabee.TabeeError, match="yours are given"):
        tabee.explain(table, cohorts="kind", min_size=50)


def test_pockets_and_merges_are_saved(continuum_and_pockets, tmp_path):
    table, vectors, _ = continuum_and_pockets
    result = tabee.explain(table, vectors, min_size=31)
    result.save(tmp_path / "saved.tabee")
    loaded = tabee.load(tmp_path / "saved.tabee", table, vectors)
    assert (pockets(loaded), inner(loaded).model.geometry.groups) == ([60], 3)
    assert np.array_equal(loaded.labels, result.labels)


def recurrence(result):
    return result.stability and np.array([*result.stability.values()])


def test_groups_and_pockets_recur_in_a_saved_file_too(forty, continuum_and_pockets, tmp_path):
    forty[-1].save(tmp_path / "saved.tabee")
    assert recurrence(tabee.load(tmp_path / "saved.tabee")).min() > 0.95
    table, vectors, _ = continuum_and_pockets
    assert recurrence(tabee.explain(table, vectors)).min() > 0.9
    assert recurrence(tabee.explain(table, vectors, k=3, clustering="gmm")).shape == (3,)
    assert recurrence(tabee.explain(table, vectors, cohorts="kind")) is None


def test_slices_of_a_ball_recur_as_little_as_with_scikit_learn():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 8))
    labels = KMeans(4, random_state=0).fit_predict(points)
    matches = []
    for seed in range(20):
        drawn = np.unique(rng.integers(1000, size=1000))
        again = KMeans(4, n_init=3, random_state=seed).fit_predict(points[drawn])
        for ours in (set(drawn[labels[drawn] == c]) for c in range(4)):
            theirs = [set(drawn[again == c]) for c in range(4)]
            matches.append(max(len(ours & other) / len(ours | other) for other in theirs))
    assert stability(points, labels, 4).mean() == pytest.approx(np.mean(matches), abs=0.1)
    assert np.mean(matches) < 0.6


def looked_up(keys, copies, dimensions, groups, seed=0):
    rng = np.random.default_rng(seed)
    group, key = rng.integers(groups, size=keys), rng.integers(keys, size=keys * copies)
    lookup = rng.normal(size=(keys, dimensions)) + 12 * np.eye(dimensions)[group]
    return {"group": group[key].astype(str)}, lookup.astype(np.float32)[key]


@pytest.mark.parametrize(("dimensions", "groups"), [(32, 4), (128, 4), (128, 30)])
def test_clumps_of_repeated_vectors_are_no_groups(dimensions, groups):
    result = tabee.explain(*looked_up(2000, 30, dimensions, groups))
    assert result.k == inner(result).facts.groups == groups


@pytest.mark.parametrize("far_copies", [0, 30])
def test_copies_of_a_vector_are_a_pocket_only_far_beyond_the_tail(far_copies):
    table, vectors = looked_up(20_000, 20, 256, 3)
    vectors[:far_copies] = -4
    pockets = [cohort.size for cohort in tabee.explain(table, vectors).cohorts if cohort.pocket]
    assert pockets == [far_copies] * bool(far_copies)


def test_near_copies_of_a_vector_in_the_tail_are_no_pocket():
    table, vectors = looked_up(50_000, 30, 32, 3)
    vectors += 0.1 * np.random.default_rng(1).standard_normal(vectors.shape, np.float32)
    assert not any(cohort.pocket for cohort in tabee.explain(table, vectors).cohorts)
