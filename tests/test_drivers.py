"""Drivers, the vectors' length, and control=."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.cluster import KMeans

from tabee import TabeeError
from tabee.backends.batch import Batch
from tabee.clustering.length import length_makes_cohorts
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import fit_schema
from tabee.data.opening import open_data
from tabee.inputs.vectors import from_array
from tabee.options import Options
from tabee.stats.covariates import Covariate
from tabee.stats.reduction import reduced
from tabee.stats.units import Units
from tabee.surrogate.drivers import find_drivers, shares_alone
from tabee.transforms.control import fit_control


def fitted(**columns):
    table = pa.table(columns)
    data = open_data(table, np.zeros(len(table)), {}, columns=list(columns))
    return fit_schema(table, len(table), data, Options()).columns, table


def covariates(**columns):
    return as_covariates(*fitted(**columns))


def names(drivers):
    return [driver.column for driver in drivers]


def adjusted_r2(points, used):
    """The slow way: least squares on a dense matrix."""
    parts = [np.eye(c.codes.max() + 1)[c.codes] for c in used]
    parts += [c.values[:, None] for c in used if c.values is not None]
    design = np.hstack(parts)
    fit, _, rank, _ = np.linalg.lstsq(design, points, rcond=1e-9)
    left = np.square(points - design @ fit).sum() / (len(points) - rank)
    return 1 - left / points.var(axis=0, ddof=1).sum()


@pytest.mark.parametrize("seed", range(4))
def test_shares_are_the_steps_of_an_adjusted_r2(seed):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, 1500))
    b, kind = b + a, (a + rng.normal(size=1500) * 2).round().clip(-2, 2).astype(int) + 2
    points = np.c_[a, np.sin(b), np.eye(5)[kind]] + rng.normal(size=(1500, 7)) * 0.3
    given = covariates(a=a, noise=noise, b=b, kind=np.array(list("vwxyz"))[kind])
    drivers = find_drivers(points, given)
    assert sorted(names(drivers)) == ["a", "b", "kind"]
    used = [next(c for c in given if c.name == name) for name in names(drivers)]
    for i, driver in enumerate(drivers):
        so_far = sum(d.share for d in drivers[: i + 1])
        assert so_far == pytest.approx(adjusted_r2(points, used[: i + 1]), abs=1e-4)
        assert driver.alone == pytest.approx(adjusted_r2(points, [used[i]]), abs=1e-4)
    assert shares_alone(points, used) == pytest.approx([d.alone for d in drivers])


@pytest.mark.parametrize("rows", [5, 12, 40, 300])
def test_unrelated_tables_have_no_driver(rows):
    rng, alarms = np.random.default_rng(rows), 0
    for draw in range(100):
        tail = rng.lognormal(0, 2, rows)
        given = [
            Covariate("tail", tail.argsort().argsort() * 10 // rows, tail),
            Covariate("rare", (rng.random(rows) < 0.05).astype(int)),
            Covariate("many", rng.integers(rows // 2, size=rows)),
        ]
        points = rng.normal(size=(rows, 1 + draw % 8)) * rng.lognormal(0, draw % 3, (rows, 1))
        alarms += bool(find_drivers(points, given))
    assert alarms <= 1


def test_repeated_vectors_are_not_independent_evidence():
    rng, alarms, naive = np.random.default_rng(0), 0, 0
    for _ in range(30):
        units = np.repeat(np.arange(80), rng.zipf(1.6, 80).clip(1, 100))
        points = rng.normal(size=(80, 4))[units]
        given = covariates(age=rng.normal(size=80)[units], kind=rng.choice(list("abc"), 80)[units])
        alarms += bool(find_drivers(points, given, units=Units.of(units)))
        naive += bool(find_drivers(points, given))
    assert (alarms, naive) == (0, 30)


def test_repeated_vectors_keep_their_true_drivers():
    rng = np.random.default_rng(0)
    units, kind = rng.integers(120, size=3000), rng.integers(3, size=120)
    points = (np.eye(3)[kind] + rng.normal(size=(120, 3)) * 0.3)[units]
    assert names(find_drivers(points, covariates(kind=kind[units]), units=Units.of(units))) == [
        "kind"
    ]


def test_names_come_before_their_codes_and_genres_before_subgenres():
    rng = np.random.default_rng(0)
    level = rng.integers(30, size=3000)
    points = np.eye(3)[level // 10] + rng.normal(size=(3000, 3)) * 0.1
    genre = np.array(["folk", "jazz", "punk"])[level // 10]
    given = covariates(code=level // 10, subgenre=[f"s{i}" for i in level], genre=genre)
    (driver,) = find_drivers(points, given)
    assert (driver.column, set(driver.twins)) == ("genre", {"code", "subgenre"})


def test_a_faint_column_shows_when_a_dominant_one_leaves_little_else():
    rng = np.random.default_rng(0)
    big, faint, other = rng.normal(size=(3, 1000))
    given = covariates(big=big, faint=faint, other=other)
    points = np.c_[big, faint / 20, rng.normal(size=1000) / 50]
    assert names(find_drivers(points, given)) == ["big", "faint"]


def test_equal_but_separate_columns_are_not_twins():
    a, b = values = np.random.default_rng(0).normal(size=(2, 2000))
    drivers = find_drivers(values.T, covariates(a=a, b=b))
    assert [(round(d.share, 1), d.twins) for d in drivers] == [(0.5, ())] * 2


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_long_tail_drives_from_within_its_top_bin(scale):
    rng = np.random.default_rng(0)
    amount = rng.lognormal(0, 1.5, 3000)
    known = np.where(amount < 0.1, np.nan, amount * scale)
    (driver,) = find_drivers(np.c_[amount, rng.normal(size=3000)], covariates(amount=known))
    assert driver.share == pytest.approx(amount.var() / (amount.var() + 1), abs=0.01)


def test_components_give_shares_of_the_whole_variance():
    rng = np.random.default_rng(0)
    kind = rng.integers(20, size=6000)
    points = (rng.normal(size=(20, 100))[kind] + rng.normal(size=(6000, 100))).astype("f4")
    given = covariates(kind=kind)
    (driver,) = find_drivers(reduced(points, 8, rng), given, full=points)
    assert driver.share == pytest.approx(adjusted_r2(points, given), abs=0.01)


def test_thousands_of_columns_and_of_levels():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(2000, 500))
    given = [Covariate(f"c{j}", own) for j, own in enumerate(codes)]
    assert set(names(find_drivers(codes[[7, 1999]].T.astype(float), given))) == {"c7", "c1999"}
    shop, other = rng.integers(1200, size=4000), rng.integers(3000, size=4000)
    points = rng.normal(size=(1200, 4))[shop]
    (driver,) = find_drivers(points, [Covariate("other", other), Covariate("shop", shop)])
    assert (driver.column, driver.share > 0.9) == ("shop", True)


def test_nothing_varies():
    assert find_drivers(np.ones((50, 2)), covariates(a=np.arange(50))) == ()
    assert find_drivers(np.eye(50), covariates(a=np.ones(50))) == ()


@pytest.mark.parametrize("seed", range(3))
def test_length_is_blamed_only_when_direction_does_not_tell_it(seed):
    rng = np.random.default_rng(seed)
    taste = rng.normal(size=(4, 32))[rng.integers(4, size=1500)] + rng.normal(size=(1500, 32)) * 0.3
    layer = (rng.lognormal(0, 1, (1500, 2)) @ rng.normal(size=(2, 32)) + taste[0]).clip(0)
    popular = taste * rng.lognormal(0, 1, (1500, 1))
    for vectors, expected in [(popular, True), (taste, False), (layer, False)]:
        labels = KMeans(6, n_init=1, random_state=0).fit_predict(vectors)
        assert length_makes_cohorts(vectors, labels) is expected


def controlled(control, table, vectors):
    batch = control.apply(Batch(table, from_array(vectors), range(len(table))))
    return batch.vectors.read(slice(0, len(table)))


@pytest.fixture
def batches():
    """Vectors that hold a batch, a curve of age with a missing value's own effect, and the rest."""
    rng = np.random.default_rng(0)
    batch, age = rng.integers(4, size=4000), rng.uniform(20, 80, 4000)
    age[rng.random(4000) < 0.1] = np.nan
    rest = rng.normal(size=(4000, 3)) * 0.1
    curve = np.where(np.isnan(age), 3, np.sin(age / 10))
    vectors = rest + np.c_[batch * 2.0, curve, np.nan_to_num(age) / 10]
    return *fitted(batch=np.array(list("abcd"))[batch], age=age), vectors.astype("f4"), rest


def test_control_leaves_the_rest_and_no_steps(batches):
    columns, table, vectors, rest = batches
    control = pickle.loads(pickle.dumps(fit_control(columns, table[:3000], vectors[:3000])))
    left = controlled(control, table[3000:], vectors[3000:])
    assert left.dtype == np.float32
    assert (left - rest[3000:]).std(axis=0).max() < 0.015
    assert left.mean(axis=0) == pytest.approx(vectors[:3000].mean(axis=0), abs=0.02)


def test_control_reads_any_rows_in_any_order(batches):
    columns, table, vectors, _ = batches
    control = fit_control(columns, table, vectors)
    batch = control.apply(Batch(table, from_array(vectors), range(500, 4500)))
    rows = np.array([30, 2, 30, 999])
    part = pickle.loads(pickle.dumps(batch.select(slice(1000, 2000)))).vectors
    assert np.array_equal(part.read(rows), controlled(control, table, vectors)[1000 + rows])


def test_control_of_values_that_the_sample_did_not_hold():
    rng = np.random.default_rng(0)
    batch, x = rng.choice(["a", "b"], 1000), rng.normal(size=1000)
    vectors = np.c_[batch == "a", x] + rng.normal(size=(1000, 2)) * 1e-3
    control = fit_control(*fitted(batch=batch, x=x), vectors)
    new = pa.table({"batch": ["new", None, "a"], "x": [10, None, np.inf]})
    left = controlled(control, new, np.array([[7, 10], [7, 7], [1, x.max()]]))
    assert left == pytest.approx(np.array([[7, x.mean()], [7, 7], vectors.mean(axis=0)]), abs=0.02)
    with pytest.raises(TabeeError, match="needs its row's 'x'"):
        controlled(control, new.select(["batch"]), left)
    with pytest.raises(TabeeError, match="1 dimension"):
        controlled(control, new, left[:, :1])
    with pytest.raises(TabeeError, match="explained as a number"):
        controlled(control, pa.table({"batch": ["a"], "x": ["high"]}), left[:1])


def test_control_of_many_levels_dates_and_an_outlier():
    rng = np.random.default_rng(0)
    shop, day = rng.integers(400, size=8000), rng.integers(1000, size=8000)
    vectors = np.c_[rng.normal(size=400)[shop], day / 300] + rng.normal(size=(8000, 2)) * 0.01
    vectors[0] = 1e6
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    columns, table = fitted(shop=[f"shop {i}" for i in shop], day=dates.as_unit("ns"))
    control = fit_control(columns, table, vectors)
    in_seconds = table.set_column(1, "day", pa.array(dates.as_unit("s")))
    assert controlled(control, in_seconds, vectors)[1:].std(axis=0).max() < 0.011


def test_control_with_the_cosine_metric_ignores_length(batches):
    columns, table, vectors, _ = batches
    vectors[0] = 0
    longer = vectors * np.random.default_rng(1).lognormal(0, 1, (4000, 1))
    left = controlled(fit_control(columns, table, longer, cosine=True), table, longer)
    plain = controlled(fit_control(columns, table, vectors, cosine=True), table, vectors)
    assert left == pytest.approx(plain, abs=1e-5)
    assert not left[0].any()


def test_control_that_leaves_nothing_is_refused():
    kind = np.arange(300) % 3
    with pytest.raises(TabeeError, match="nothing is left"):
        fit_control(*fitted(kind=kind), np.eye(3, dtype="f4")[kind])
