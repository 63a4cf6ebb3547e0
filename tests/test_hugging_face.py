"""Hugging Face data sets, with their classes by name."""

import datasets
import duckdb
import numpy as np
import pyarrow as pa
import pytest

import tabee
from tabee.inputs.conversion import as_table

PETS = ["cat", "dog", "owl"]
GROUP = np.arange(90) % 3
VECTORS = np.eye(3)[GROUP] * 9 + np.random.default_rng(0).normal(size=(90, 3))


def data_set(names=PETS):
    numbers = [names.index(PETS[n]) for n in GROUP]
    data = datasets.Dataset.from_dict({"pet": numbers, "e": VECTORS.tolist()})
    return data.cast_column("pet", datasets.ClassLabel(names=names))


def rules(table, embedding="e", **options):
    return sorted(c.evidence[0].rule for c in tabee.explain(table, embedding, **options).cohorts)


def test_classes_are_named_in_memory():
    expected = [f"pet is {pet}: 100% of the cohort, 33% of all rows" for pet in PETS]
    assert rules(data_set()) == rules(datasets.DatasetDict(train=data_set())) == expected
    assert rules(data_set().with_format("numpy")) == expected


def test_a_selection_gives_its_own_rows_in_its_own_order():
    chosen = data_set().select([5, 0, 1])
    assert as_table(chosen).data["pet"].to_pylist() == ["owl", "cat", "dog"]


def test_each_parquet_file_names_its_own_classes(tmp_path):
    data_set().to_parquet(tmp_path / "a.parquet")
    data_set(PETS[::-1]).to_parquet(tmp_path / "b.parquet")
    assert rules(tmp_path) == rules(tmp_path / "b.parquet") == rules(data_set())
    assert as_table(tmp_path).data["pet"].to_pylist() == PETS * 60


@pytest.mark.parametrize("names", [PETS, ["1", "2", "3"]])
@pytest.mark.parametrize("column", ["one", "all"])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_rule_selects_its_class_where_only_numbers_are_stored(names, column, streamed, tmp_path):
    label, group = datasets.ClassLabel(names=names), np.arange(200) % 4
    features = datasets.Features({"one": label, "all": datasets.List(label)})
    cells = {
        "one": [[0, 1, 2, -1, 0, 1, 2, None][n % 8] for n in range(200)],
        "all": [[[0], [1], [2], []][n] for n in group],
    }
    data = datasets.Dataset.from_dict(cells, features).add_column("group", group)
    data.to_parquet(path := tmp_path / "in" / "a.parquet")
    result = tabee.explain(path.parent if streamed else path, cohorts="group", columns=column)
    result.save(tmp_path / "saved")
    for n, cohort in enumerate(tabee.load(tmp_path / "saved").cohorts):
        selected = duckdb.read_parquet(str(path)).select(cohort.rule.to_sql()).fetchall()
        assert [own for (own,) in selected] == [*(group == n)]
        for copy in (path, data, data.to_pandas()):
            assert np.array_equal(cohort.rule.mask(copy), group == n)


def test_an_embedder_reads_class_numbers_as_the_names_that_it_was_fitted_on():
    data = data_set().remove_columns("e").add_column("size", VECTORS[:, 0].tolist())
    embedder = tabee.embedders.PCA(dimensions=2).fit(data)
    assert np.array_equal(embedder.transform(data.to_pandas()), embedder.transform(data))


def test_files_that_number_their_classes_differently_get_no_sql(tmp_path):
    data_set().to_parquet(tmp_path / "a.parquet")
    data_set(PETS[::-1]).to_parquet(tmp_path / "b.parquet")
    for vectors in ("e", np.vstack([VECTORS, VECTORS])):
        with pytest.raises(tabee.TabeeError, match="number the classes in different ways"):
            tabee.explain(tmp_path, vectors, exclude="e").to_sql()


def test_a_saved_folder_gives_its_shards_and_not_its_caches(tmp_path):
    data_set().save_to_disk(tmp_path / "set", num_shards=3)
    datasets.load_from_disk(tmp_path / "set").map(lambda row: {"pet": 0})
    assert as_table(tmp_path / "set").data["pet"].to_pylist() == PETS * 30
    assert rules(tmp_path / "set", None, cohorts=GROUP) == rules(data_set())


def test_several_splits_ask_which(tmp_path):
    both = datasets.DatasetDict(train=data_set(), test=data_set())
    both.save_to_disk(tmp_path)
    for table in (both, tmp_path):
        with pytest.raises(tabee.TabeeError, match="splits 'train' and 'test'. .* as in .*train"):
            as_table(table)
    assert len(as_table(tmp_path / "train").data) == 90


def test_a_streaming_data_set_has_a_remedy_that_works():
    data = data_set().to_iterable_dataset()
    with pytest.raises(tabee.TabeeError, match="Dataset.from_list"):
        rules(data)
    held = datasets.Dataset.from_list(list(data.take(100_000)), data.features)
    assert rules(held) == rules(data_set())


def test_classes_in_lists_and_records_and_unlabelled_rows():
    pet = datasets.ClassLabel(names=PETS)
    features = datasets.Features({"one": pet, "all": datasets.List(pet), "m": {"pet": pet}})
    cells = {"one": [0, -1, 2], "all": [[0], None, [1, 2]], "m": [{"pet": 0}, None, {"pet": 1}]}
    stored = pa.table(cells, features.arrow_schema)
    assert as_table(stored[1:]).data.to_pydict() == {
        "one": [None, "owl"],
        "all": [None, ["dog", "owl"]],
        "m.pet": [None, "dog"],
    }
