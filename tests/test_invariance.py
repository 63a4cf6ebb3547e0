"""What does not change the rows or their distances does not change the story.

A continuum has no right cuts, so where a change may disturb the arithmetic, the cohorts are held
to this only in worlds of clear groups.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import same_partition

import tabee
from evaluation.truth.worlds import AXES, CATEGORY, MAIN, Population, World, labelled, rotation

WORLDS = [
    World.draw(seed, rows=800, dimensions=width, effect=effect, geometry=shape, dependence="none")
    for seed, (width, effect, shape) in enumerate(
        zip((3, 64, 16, 8) * 2, AXES["effect"] * 2, np.repeat(AXES["geometry"], 2), strict=True)
    )
]
GROUPS = [
    World.draw(
        seed, rows=800, dimensions=width, effect="linear", geometry="groups", dependence="none"
    )
    for seed, width in enumerate((2, 16, 200))
]


def name(world):
    return f"{world.effect} {world.geometry} {world.dimensions}"


def random():
    return np.random.default_rng(0)


MOTIONS = {
    "rotated": lambda vectors: vectors @ rotation(vectors.shape[1], random()),
    "shifted": lambda vectors: vectors + 10 * random().normal(size=vectors.shape[1]),
    "stretched": lambda vectors: vectors * 1000,
    "shrunk": lambda vectors: vectors / 1000,
}
TABLE_FILES = {
    "parquet": pd.DataFrame.to_parquet,
    "arrow": pd.DataFrame.to_feather,
    "csv": lambda table, path: table.to_csv(path, index=False),
    "jsonl": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso", double_precision=15
    ),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
}
VECTOR_FILES = {
    "npy": lambda vectors, path: np.save(path, vectors),
    "txt": lambda vectors, path: np.savetxt(path, vectors),
    "parquet": lambda vectors, path: pd.DataFrame(vectors).add_prefix("e").to_parquet(path),
}


@cache
def explained(world):
    sample = Population(world).sample(random())
    return sample.table, sample.vectors, tabee.explain(sample.table, sample.vectors)


def assert_same_drivers(ours, theirs):
    shares = [{driver.column: driver.share for driver in own.drivers} for own in (ours, theirs)]
    assert [*shares[0]] == [*shares[1]]
    assert shares[0] == pytest.approx(shares[1], abs=0.01)


def assert_same_story(ours, theirs, order=slice(None)):
    """`order` gives the positions that our rows have in their table."""
    assert_same_drivers(ours, theirs)
    assert (ours.found, ours.structure) == (theirs.found, theirs.structure)
    assert same_partition(ours.labels, theirs.labels[order])
    assert {*ours.explaining_columns} == {*theirs.explaining_columns}
    rules = [{c.rule and frozenset(c.rule.columns) for c in own.cohorts} for own in (ours, theirs)]
    assert rules[0] == rules[1]


def warnings(answer):
    return {(f.kind, *sorted(f.columns)) for f in answer.findings if f.severity != "info"}


@pytest.mark.parametrize("world", WORLDS[1::2] + GROUPS, ids=name)
@pytest.mark.parametrize("keyed", [False, True], ids=["by position", "keyed"])
def test_row_order(world, keyed):
    table, vectors, before = explained(world)
    order, keys = random().permutation(len(table)), labelled("k", np.arange(len(table)))
    if keyed:
        shuffled = table.assign(key=keys).iloc[order].reset_index(drop=True)
        after = tabee.explain(shuffled, dict(zip(keys, vectors, strict=True)), on="key")
    else:
        after = tabee.explain(table.iloc[order].reset_index(drop=True), vectors[order])
    assert_same_drivers(after, before)
    if world in GROUPS:
        assert_same_story(after, before, order)


@pytest.mark.parametrize("world", WORLDS + GROUPS, ids=name)
def test_column_order(world):
    table, vectors, before = explained(world)
    after = tabee.explain(table[table.columns[::-1]], vectors)
    # Of two columns that select the very same rows, a rule names the first.
    (assert_same_drivers if world.correlation == "twins" else assert_same_story)(after, before)


@pytest.mark.parametrize("world", WORLDS[::2] + GROUPS, ids=name)
@pytest.mark.parametrize("motion", MOTIONS)
def test_moved_vectors(world, motion):
    table, vectors, before = explained(world)
    after = tabee.explain(table, MOTIONS[motion](vectors.astype(float)))
    (assert_same_story if world in GROUPS else assert_same_drivers)(after, before)


@pytest.mark.parametrize("world", WORLDS[1::4], ids=name)
@pytest.mark.parametrize("ending", TABLE_FILES)
def test_format_of_the_table(world, ending, tmp_path):
    table, vectors, before = explained(world)
    TABLE_FILES[ending](table, path := tmp_path / f"table.{ending}")
    after = tabee.explain(path, vectors)
    assert_same_story(after, before)
    assert after.summary == before.summary


@pytest.mark.parametrize("ending", VECTOR_FILES)
def test_format_of_the_vectors(ending, tmp_path):
    table, vectors, before = explained(WORLDS[2])
    VECTOR_FILES[ending](vectors, path := tmp_path / f"vectors.{ending}")
    after = tabee.explain(table, path)
    assert_same_story(after, before)
    assert after.summary == before.summary


def reversed_columns(table, vectors):
    return table[table.columns[::-1]], vectors


def shuffled_rows(table, vectors):
    order = random().permutation(len(table))
    return table.iloc[order].reset_index(drop=True), vectors[order]


def moved(table, vectors):
    return table, MOTIONS["stretched"](MOTIONS["shifted"](MOTIONS["rotated"](vectors)))


@pytest.mark.parametrize("change", [reversed_columns, shuffled_rows, moved])
def test_the_audit(change):
    table, vectors, _ = explained(WORLDS[2])
    unscaled = np.c_[vectors, 10 * table[MAIN]]
    for inputs in ((table, vectors), (table, unscaled)):
        assert warnings(tabee.audit(*change(*inputs))) == warnings(tabee.audit(*inputs))
    assert tabee.audit(table, unscaled).findings[0].kind == "dominant_column"


@pytest.mark.parametrize("change", [reversed_columns, shuffled_rows, moved])
def test_drift(change):
    table, vectors, before = explained(WORLDS[2])
    new = Population(WORLDS[2]).sample(np.random.default_rng(1))
    broken = new.table.assign(**{CATEGORY: new.table[CATEGORY].mask(new.unit % 5 == 0)})
    after = tabee.explain(*change(table, vectors)).drift(*change(broken, new.vectors))
    assert warnings(after) == warnings(before.drift(broken, new.vectors))
    assert ("missingness", CATEGORY) in warnings(after)
