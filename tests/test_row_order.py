"""Rows in order: slow change is not evidence, and mistakes of order are named."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.signal import lfilter

from tabee.backends.batch import Batch
from tabee.backends.memory import MemorySource
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import fit_schema
from tabee.data.opening import open_data
from tabee.inputs.vectors import from_array
from tabee.model.row_order import Misalignment, find_misalignment, may_be_misaligned
from tabee.options import Options
from tabee.stats.arrays import centred
from tabee.stats.serial import slow_columns
from tabee.surrogate.drivers import find_drivers
from tabee.surrogate.stretches import misaligned_stretch

ROWS = 1500
SERIES = {
    "independent": lambda rng, width: rng.normal(size=(ROWS, width)),
    "walk": lambda rng, width: rng.normal(size=(ROWS, width)).cumsum(axis=0),
    "autoregressive": lambda rng, width: lfilter([1], [1, -0.95], rng.normal(size=(width, ROWS))).T,
    "blocks": lambda rng, width: (
        rng.normal(size=(50, width)).repeat(ROWS // 50, axis=0) + rng.normal(size=(ROWS, width)) / 5
    ),
}
MISTAKES = {
    None: lambda vectors: vectors,
    Misalignment.REVERSED: lambda vectors: vectors[::-1],
    Misalignment.LATE: lambda vectors: np.roll(vectors, 1, axis=0),
    Misalignment.EARLY: lambda vectors: np.roll(vectors, -1, axis=0),
}


def fitted(values):
    table = pa.table({f"c{j}": column for j, column in enumerate(values.T)})
    return fit_schema(
        table, len(table), open_data(table, np.zeros(len(table)), {}), Options()
    ).columns, table


def embedded(values, rng):
    return np.tanh(centred(values[:, :3]) / values[:, :3].std(axis=0) @ rng.normal(size=(3, 8)) / 2)


def drivers(values, vectors):
    covariates, points = as_covariates(*fitted(values)), centred(vectors)
    slow = slow_columns(points, covariates)
    return {d.column for d in find_drivers(points, [c for c in covariates if c.name not in slow])}


def misalignment(values, vectors):
    columns, table = fitted(values)
    source = MemorySource(Batch(table, from_array(vectors), range(len(table))))
    return find_misalignment(source, columns)


def stretch(values, vectors):
    return misaligned_stretch(vectors, as_covariates(*fitted(values)), np.arange(len(values)) * 10)


@pytest.mark.parametrize("kind", SERIES)
def test_unrelated_series_have_no_driver_and_no_mistake(kind):
    rng = np.random.default_rng(0)
    cases = [(SERIES[kind](rng, 5), SERIES[kind](rng, 8)) for _ in range(20)]
    assert sum(bool(drivers(*case)) for case in cases) <= 1
    assert not any(misalignment(*case) for case in cases)


@pytest.mark.parametrize("kind", SERIES)
def test_only_the_unrelated_series_are_slow(kind):
    rng = np.random.default_rng(1)
    values = SERIES[kind](rng, 5)
    slow = slow_columns(centred(embedded(values, rng)), as_covariates(*fitted(values)))
    assert set(slow) == (set() if kind == "independent" else {"c3", "c4"})


@pytest.mark.parametrize("classes", [2, 5, 10])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_table_sorted_by_class_stays_explained(classes, noise):
    """With noise, the class itself is not in the table."""
    rng = np.random.default_rng(classes)
    group = np.arange(ROWS) * classes // ROWS
    vectors = rng.normal(size=(classes, 8))[group] + rng.normal(size=(ROWS, 8)) * 0.3
    values = np.c_[group + noise * rng.normal(size=ROWS), rng.normal(size=ROWS)]
    assert drivers(values, vectors) == {"c0"}
    assert misalignment(values, vectors) is None
    assert stretch(values, vectors) is None


def test_a_table_sorted_by_a_column_with_rare_levels_stays_explained():
    rng = np.random.default_rng(0)
    shop = np.sort(rng.choice(80, ROWS, p=np.tile([0.024, 0.001], 40)))
    vectors = rng.normal(size=(80, 8)).cumsum(axis=0)[shop] + rng.normal(size=(ROWS, 8))
    assert drivers(np.array([[f"shop {i}"] for i in shop]), vectors) == {"c0"}


def test_a_table_sorted_by_a_number_stays_explained():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 5))
    values[:, 0].sort()
    vectors = embedded(values, rng)
    assert drivers(values, vectors) == {"c0", "c1", "c2"}
    assert stretch(values, vectors) is None


@pytest.mark.parametrize("kind", SERIES)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_mistake_is_named(kind, mistake):
    rng = np.random.default_rng(2)
    values = SERIES[kind](rng, 5)
    assert misalignment(values, MISTAKES[mistake](embedded(values, rng))) is mistake


def test_the_mistake_is_named_in_a_stream(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 4))
    columns, table = fitted(values)
    table = table.append_column("vector", pa.array(list(embedded(values, rng)[::-1])))
    for part in range(3):
        pq.write_table(table[500 * part : 500 * (part + 1)], tmp_path / f"{part}.parquet")
    source = open_data(tmp_path, "vector", {}).source
    assert not isinstance(source, MemorySource)
    assert find_misalignment(source, columns) is Misalignment.REVERSED


@pytest.mark.parametrize("rows", range(2, 9))
def test_a_few_rows_are_never_blamed(rows):
    values = np.random.default_rng(rows).normal(size=(rows, 2))
    assert misalignment(values, values[::-1]) is None
    assert drivers(values, values[::-1]) == set()


def test_more_rows_are_read_only_when_they_could_tell():
    points = np.random.default_rng(0).normal(size=(ROWS, 4))
    assert not may_be_misaligned(points, accounted=0.5)
    assert may_be_misaligned(points, accounted=0)
    assert may_be_misaligned(centred(points.cumsum(axis=0)), accounted=0.5)


@pytest.mark.parametrize(("start", "stop"), [(750, 1500), (0, 400), (600, 750)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_misaligned_stretch_is_found(start, stop, shuffled):
    rng = np.random.default_rng(start)
    values = rng.normal(size=(ROWS, 5))
    vectors = embedded(values, rng)
    assert stretch(values, vectors) is None
    part = vectors[start:stop]
    vectors[start:stop] = rng.permutation(part) if shuffled else np.roll(part, 1, axis=0)
    found = stretch(values, vectors)
    assert (found.start, found.stop) == pytest.approx((10 * start, 10 * stop), abs=150)


def test_a_stretch_with_a_relation_of_its_own_is_sound():
    values = np.random.default_rng(0).normal(size=(ROWS, 6))
    assert stretch(values, np.vstack([values[:1000, :3], values[1000:, 3:]])) is None


def test_an_unrelated_column_predicts_no_steps_for_a_quiet_stretch_to_miss():
    rng, found = np.random.default_rng(0), []
    for _ in range(10):
        values = rng.normal(size=(ROWS, 12))
        values[600:640, 0] = 0
        vectors = np.outer(values[:, 0], np.ones(8)) + rng.normal(size=(ROWS, 8))
        found.append(stretch(values, vectors))
    assert found == [None] * 10


@pytest.mark.parametrize("keys", [[0], [0, 1]])
def test_a_table_sorted_by_whole_numbers_stays_explained(keys):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        values = np.c_[rng.integers(18, 70, ROWS), rng.integers(2, size=ROWS)]
        values = values[np.lexsort(values.T[keys])]
        vectors = values * [1 / 13, 2] + rng.normal(size=(ROWS, 2)) / 5
        assert drivers(values, vectors) == {"c0", "c1"}
