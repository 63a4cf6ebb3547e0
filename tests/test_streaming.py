"""Parquet, Dask and Spark give what memory gives, under any partitioning."""

import os
import re
from itertools import pairwise
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from helpers import flat
from planted import planted, with_pocket

import tabee
from tabee.api.reporting import inner
from tabee.backends import streamed
from tabee.data.opening import open_data
from tabee.model.count import count

ROWS = 24_000
pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

CUTS = [0, 3, 3, 900, 20_500, ROWS]  # very uneven, and one file is empty


@pytest.fixture(scope="module")
def whole():
    """A table that is sorted by its groups, with a column of vectors."""
    table, vectors, group = planted(4, "noisy", rows=ROWS)
    order = np.argsort(group, kind="stable")
    table = table.iloc[order].reset_index(drop=True).assign(id=np.arange(ROWS) * 3)
    lists = pa.ListArray.from_arrays(np.arange(ROWS + 1) * 16, vectors[order].astype("f4").ravel())
    return pa.table(table).append_column("e", lists).replace_schema_metadata()


@pytest.fixture(scope="module")
def expected(whole):
    return tabee.explain(whole, "e", target="flag")


def write(table, folder):
    folder.mkdir(exist_ok=True)
    for number, (start, stop) in enumerate(pairwise(CUTS)):
        pq.write_table(table[start:stop], folder / f"part-{8 + number}.parquet", row_group_size=700)
    (folder / "_SUCCESS").touch()
    return folder


@pytest.fixture(scope="module")
def folder(whole, tmp_path_factory):
    return write(whole, tmp_path_factory.mktemp("parts"))


@pytest.fixture(scope="module")
def client():
    any_port = "127.0.0.1:0"  # with None, the scheduler still serves HTTP on port 8787
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=any_port,
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["parquet", "dask", "spark"])
def read(request):
    """From a folder of Parquet files to the engine's own table."""
    if request.param == "dask":
        request.getfixturevalue("client")
        return lambda path: dd.read_parquet(path, dtype_backend="pyarrow")
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return lambda path: session.read.parquet(str(path))
    return Path


def labels_by_id(result):
    """Labels in the order of the `id` column, from any engine."""
    labels = result.labels
    if hasattr(labels, "mapInArrow"):
        return labels.select("id", "cohort").toArrow().sort_by("id")["cohort"].to_numpy()
    return labels.compute().to_numpy() if dask.is_dask_collection(labels) else labels


def test_the_same_bins_and_centres_give_identical_counts(read, folder, expected, tmp_path):
    expected.save(tmp_path / "saved")
    loaded = tabee.load(tmp_path / "saved", read(folder), "e")
    labels = labels_by_id(loaded)
    assert np.array_equal(labels, expected.labels)
    ours, theirs = (
        count(inner(expected).model, inner(own).counted.data.source) for own in (loaded, expected)
    )
    assert all(np.array_equal(ours.tables[name], table) for name, table in theirs.tables.items())


def test_each_engine_finds_the_planted_groups_and_answers_questions(
    read, folder, expected, whole, tmp_path
):
    result = tabee.explain(read(folder), "e", target="flag")
    # Shares of variance come from a sample, and Spark's is another: it orders files as it likes.
    ours, theirs = (re.sub(r"\([\d.]+%", "(", own.summary) for own in (result, expected))
    assert (ours, result.rows) == (theirs, ROWS)
    ours, theirs = ({d.column: d.share for d in own.drivers} for own in (result, expected))
    assert ours == pytest.approx(theirs, abs=0.04)
    within = result.drill(1, k=2)
    assert np.array_equal(labels_by_id(within) >= 0, labels_by_id(result) == 1)
    assert len(result.explain_row(5).neighbours) == 5
    assert "Inside:" in result.to_html()
    result.save_labels(tmp_path / "labels.parquet")
    assert np.bincount(pq.read_table(tmp_path / "labels.parquet")["cohort"]).tolist() == [
        c.size for c in result.cohorts
    ]


def test_each_engine_explains_a_bare_table(read, folder, whole):
    result, held = tabee.explain(read(folder), exclude="e"), whole.drop_columns("e")
    # Spark orders the files as it likes, so its sample is another.
    assert result.drivers[0].share == pytest.approx(tabee.explain(held).drivers[0].share, abs=0.02)
    assert np.mean(labels_by_id(result) == result.assign(held)) > 0.9999


def test_a_bad_vector_is_traced_to_its_file_or_partition(read, whole, tmp_path):
    for cell, message in (([np.nan] * 16, "non-finite"), ([1.0], "another length")):
        cells = pa.chunked_array(
            [
                *whole["e"][:21_000].chunks,
                pa.array([cell], whole["e"].type),
                *whole["e"][21_001:].chunks,
            ]
        )
        write(whole.set_column(len(whole.schema) - 1, "e", cells), tmp_path)
        with pytest.raises(
            tabee.TabeeError, match=rf"in (.*part-12.parquet'|partition \d), .*{message}"
        ):
            tabee.explain(read(tmp_path), "e")


def test_parquet_gives_exactly_what_memory_gives(folder, expected, whole, tmp_path, monkeypatch):
    assert (
        tabee.explain(folder / "part-*.parquet", "e", target="flag").to_dict() == expected.to_dict()
    )
    np.save(tmp_path / "e.npy", np.stack(whole["e"].to_numpy()))
    beside = tabee.explain(folder, tmp_path / "e.npy", target="flag")
    assert (beside.cohorts, beside.skipped["e"][:6]) == (expected.cohorts, "nested")
    assert (
        tabee.explain(folder, cohorts="segment").to_dict()
        == tabee.explain(whole, cohorts="segment").to_dict()
    )
    monkeypatch.setattr("tabee.data.partitioned.HELD_VALUES", 0)
    pq.write_table(whole, tmp_path / "one.parquet")
    assert (
        tabee.explain(tmp_path / "one.parquet", "e", target="flag").to_dict() == expected.to_dict()
    )


def test_compare_and_audit_stream(whole, tmp_path, command):
    table = whole.append_column("other", pa.compute.list_slice(whole["e"], 0, 3))
    write(table, tmp_path)
    options = {"target": "colour", "test": "flag", "sample": 2000}
    assert (
        tabee.compare(tmp_path, {"a": "e", "b": "other"}, **options).to_dict()
        == tabee.compare(table, {"a": "e", "b": "other"}, **options).to_dict()
    )
    audit = tabee.audit(table, "e", errors="count", sensitive="segment")
    assert flat(
        command("audit", tmp_path, "e", "--errors", "count", "--sensitive", "segment")[1]
    ) == flat(audit)


def test_hive_folders_are_columns(whole, tmp_path):
    pq.write_to_dataset(whole, tmp_path, partition_cols=["segment"])
    for path in (tmp_path, tmp_path / "*" / "*.parquet"):
        assert "groups, told apart by segment," in tabee.explain(path, "e").summary
    assert (
        tabee.explain(tmp_path, cohorts=np.arange(ROWS) < 3000).cohorts[1].evidence[0].column
        == "segment"
    )


@pytest.mark.parametrize("damage", ["footer", "pages", "column", "type"])
def test_a_bad_file_is_named_and_no_output_is_left(whole, tmp_path, command, damage):
    bad = write(whole, tmp_path / "in") / "part-12.parquet"
    contents = bad.read_bytes()
    if damage in ("footer", "pages"):
        bad.write_bytes(
            contents[:-99] if damage == "footer" else b"PAR1" + bytes(999) + contents[1003:]
        )
    else:
        other = whole.drop_columns("count")
        pq.write_table(
            other if damage == "column" else other.append_column("count", whole["letter"]), bad
        )
    status, _, errors = command(
        "explain", tmp_path / "in", "e", "--labels", tmp_path / "out.parquet"
    )
    assert (status, "part-12.parquet" in errors, [path.name for path in tmp_path.iterdir()]) == (
        2,
        True,
        ["in"],
    )


def test_an_interrupted_write_leaves_nothing(folder, tmp_path, monkeypatch):
    result = tabee.explain(folder, "e")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(pq.ParquetWriter, "write_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.save_labels(tmp_path / "labels.parquet")
    assert [path.name for path in tmp_path.iterdir()] == []
    with pytest.raises(tabee.TabeeError, match="overwrite an input"):
        tabee.explain(folder / "*.parquet", "e").save(folder / "part-8.parquet")


def test_frames_held_apart_are_joined_by_key(read, whole, tmp_path):
    table = read(write(whole.drop_columns("e"), tmp_path / "table"))
    shuffled = whole.select(["id", "e"]).take(np.random.default_rng(0).permutation(ROWS))
    result = tabee.explain(table, read(write(shuffled[7:], tmp_path / "vectors")), on="id")
    assert "4 clearly separate groups, told apart by segment," in result.summary
    assert (result.rows, "Left out 7 rows" in flat(result)) == (ROWS - 7, True)
    if not isinstance(result.labels, np.ndarray):  # the labels come with their rows
        frame = result.labels.compute() if dask.is_dask_collection(result.labels) else None
        frame = result.labels.drop("e").toArrow().to_pandas() if frame is None else frame
        vectors = np.stack(whole["e"].to_numpy())[frame["id"].to_numpy(int) // 3]
        assert np.array_equal(frame["cohort"], result.assign(vectors))
    repeats = read(write(pa.concat_tables([shuffled[:1], shuffled]), tmp_path / "repeats"))
    with pytest.raises(tabee.TabeeError, match="repeats"):
        tabee.explain(table, repeats, on="id")


def test_dask_strings_are_explained(client, whole):
    frame = whole[:500].to_pandas()
    with pytest.raises(tabee.TabeeError, match="dataframe.convert-string"):
        tabee.explain(dd.from_pandas(frame, npartitions=2), "e")
    with dask.config.set({"dataframe.convert-string": False}):
        assert (
            tabee.explain(dd.from_pandas(frame, npartitions=2), "e").cohorts
            == tabee.explain(frame, "e").cohorts
        )


@pytest.mark.parametrize("visit", [1, 2], ids=["sampling", "counting"])
def test_a_killed_dask_worker_changes_nothing(client, folder, expected, tmp_path, visit):
    def die_once(part):
        if len(part) > 10_000:
            with (tmp_path / "visits").open("a") as log:
                log.write("x")
            if (
                len((tmp_path / "visits").read_text()) == visit + 1
            ):  # the first visit only counts rows
                os._exit(1)
        return part

    frame = dd.read_parquet(folder, dtype_backend="pyarrow")
    result = tabee.explain(frame.map_partitions(die_once, meta=frame._meta), "e", target="flag")
    assert result.to_dict() == expected.to_dict()
    assert len((tmp_path / "visits").read_text()) > 3
    client.wait_for_workers(2)


def test_a_sample_holds_on_to_no_batch(whole, tmp_path, monkeypatch):
    coded = whole.set_column(0, "normal0", whole["colour"].dictionary_encode())
    source = open_data(write(coded, tmp_path), "e", {}).source
    held = []
    monkeypatch.setattr(streamed, "joined", lambda pieces: held.append(pa.total_allocated_bytes()))
    before = pa.total_allocated_bytes()
    source.sample(100, 0)
    assert held[0] - before < whole["e"].nbytes / 4


def test_hive_codes_keep_their_zeros(whole, tmp_path):
    for number, code in enumerate(["01234", "1234", "02139"]):
        (folder := tmp_path / f"_zip={code}" / f"year={2020 + number // 2}").mkdir(parents=True)
        pq.write_table(whole[100 * number :][:100], folder / "part.parquet")
    result = tabee.explain(tmp_path, cohorts="_zip")
    assert [cohort.name for cohort in result.cohorts] == ["01234", "02139", "1234"]
    assert result.cohorts[1].evidence[0].rule.startswith("year = 2021")
    with pytest.raises(tabee.TabeeError, match="not a valid glob|no Parquet files"):
        tabee.explain(tmp_path / "**.pq", "e")


def test_spark_takes_any_name_and_labels_rows_by_their_keys(spark, whole, tmp_path):
    names = {"segment": "the.seg`ment", "id": "row.id", "e": "e.1", "colour": "Cohort"}
    frame = spark.read.parquet(str(write(whole.rename_columns(names), tmp_path / "in")))
    result = tabee.explain(frame, "e.1")
    assert result.explaining_columns[0] == "the.seg`ment"
    assert result.labels.columns == [*frame.columns, "cohort (2)"]
    result.save_labels(tmp_path / "labels.parquet")
    labels = pq.read_table(tmp_path / "labels.parquet").sort_by("row.id")["cohort"]
    assert np.array_equal(labels, result.assign(whole["e"]))
    apart = tabee.explain(frame.drop("`e.1`"), frame.select("`row.id`", "`e.1`"), on="row.id", k=4)
    assert (apart.rows, apart.labels.count()) == (ROWS, ROWS)


def test_dask_keys_of_two_types_are_refused(client, folder):
    frame = dd.read_parquet(folder, dtype_backend="pyarrow")
    with pytest.raises(tabee.TabeeError, match="Dask could not"):
        tabee.explain(frame.drop(columns="e"), frame[["id", "e"]].astype({"id": str}), on="id")


def test_spark_keeps_ml_vectors_and_takes_any_zone_and_named_dimensions(spark, request):
    from pyspark.ml.linalg import Vectors
    from pyspark.sql.functions import timestamp_seconds

    zone = spark.conf.get("spark.sql.session.timeZone")
    request.addfinalizer(lambda: spark.conf.set("spark.sql.session.timeZone", zone))
    spark.conf.set("spark.sql.session.timeZone", "GMT+8")
    forms = [Vectors.dense(9.0, 1.0), Vectors.sparse(2, {1: 1.0})]
    rows = [(n, n % 2 * 86400, forms[n % 2], 9.0 * (n % 2), 1.0) for n in range(40)]
    frame = spark.createDataFrame(rows, ["id", "seen", "features", "e0", "e1"])
    frame = frame.withColumn("seen", timestamp_seconds("seen"))
    result = tabee.explain(frame, "features", k=2, columns="seen")
    assert "1970-01-01 08:00" in str(result)
    labels = result.labels
    assert labels.dtypes[:-1] == frame.dtypes
    assert labels.drop("cohort").collect() == frame.collect()
    assert tabee.explain(frame, "e?", k=2).explaining_columns[0] == "seen"


def test_each_engine_finds_a_pocket_that_the_sample_misses(read, tmp_path, monkeypatch):
    monkeypatch.setattr("tabee.model.sample.SAMPLE_ROWS", 1024)
    table, vectors, group = with_pocket(ROWS, 30)
    lists = pa.ListArray.from_arrays(np.arange(ROWS + 1) * 16, vectors.ravel())
    table = pa.table(table.astype({"kind": str}).assign(id=range(ROWS))).append_column("e", lists)
    result = tabee.explain(read(write(table.replace_schema_metadata(), tmp_path)), "e")
    assert [cohort.pocket for cohort in result.cohorts] == [False, False, False, True]
    assert np.array_equal(labels_by_id(result) == 3, group == 3)
    assert np.array_equal(labels_by_id(result), tabee.explain(table, "e").labels)
