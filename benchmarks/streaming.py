"""Parquet, Dask and Spark, each beside its engine's own bare pass.

Usage: python benchmarks/streaming.py SCRATCH_FOLDER [parquet] [dask] [spark]

It writes 20M rows × 32 dimensions (4 GB) there, unless they are there already.
"""

import multiprocessing
import os
import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import generated, race

import tabee
from tabee.api.reporting import inner

FILES, FILE_ROWS = 40, 500_000
SIZES = {"2M": "part-0[0-3].parquet", "20M": "*.parquet"}


def write(folder):
    folder.mkdir(exist_ok=True)
    table, vectors = generated(FILE_ROWS, 32, columns=10)
    for number in range(FILES):
        if not (path := folder / f"part-{number:02}.parquet").exists():
            values = vectors + np.random.default_rng(number).normal(0, 0.1, vectors.shape).astype(
                "f4"
            )
            lists = pa.ListArray.from_arrays(
                np.arange(FILE_ROWS + 1, dtype="i4") * 32, values.ravel()
            )
            pq.write_table(
                pa.table(table).append_column("e", lists).replace_schema_metadata(), path
            )


def read_once(path):
    for file in sorted(path.parent.glob(path.name)):
        for _ in pq.ParquetFile(file).iter_batches():
            pass


def in_fresh_process(path):
    """Seconds to explain and to read, and the peak resident memory of explaining, in MB."""
    tabee.explain({"x": np.arange(99) % 3}, np.eye(99))  # imports are not part of the scaling
    seconds = race(3, tabee=lambda: tabee.explain(path, "e"))
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
    return seconds["tabee"], race(3, read=lambda: read_once(path))["read"], peak


def parquet(folder):
    for rows, pattern in SIZES.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            ours, bare, peak = pool.submit(in_fresh_process, folder / pattern).result()
        print(f"Parquet, {rows} rows: {ours:.2f} s, {ours / bare:.2f}× iter_batches, {peak:.0f} MB")
    result = tabee.explain(folder / SIZES["2M"], "e")
    model, sample = inner(result).model, inner(result).counted.data.source.sample(16_384, 0)
    out = len(pickle.dumps(model))
    out += sample.row_numbers.nbytes  # the first pass is told which rows to pick
    back = sum(table.nbytes for table in inner(result).card.counts.tables.values())
    once = sample.table.nbytes + 16_384 * 32 * 4
    print(
        f"Per partition {out / 1e3:.0f} kB out and {back / 1e3:.0f} kB back; the sample is "
        f"{once / 1e6:.1f} MB"
    )


def files(folder, pattern):
    return sorted(map(str, folder.glob(pattern)))


def report(name, explain, bare):
    ours, theirs = race(3, explain=explain, bare=bare).values()
    print(f"{name}: {ours:.2f} s, {ours / theirs / 3:.2f}× a bare pass for each of its three")
    return ours


def dask(folder):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    def measure(rows, paths):
        def frame():
            return dd.read_parquet(paths, dtype_backend="pyarrow")

        report(
            f"Dask, {rows} rows",
            lambda: tabee.explain(frame(), "e"),
            lambda: frame().map_partitions(lambda part, _: len(part), time.time()).compute(),
        )

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),
    ):
        for rows, pattern in SIZES.items():
            measure(rows, files(folder, pattern))


def spark(folder):
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = SparkSession.builder.master("local[2]").config("spark.ui.showConsoleProgress", False)
    session = builder.config("spark.driver.memory", "6g").getOrCreate()
    frame = session.read.parquet(*files(folder, SIZES["2M"]))

    def count(batches):
        yield pa.record_batch({"rows": [sum(map(len, batches))]})

    ours = report(
        "Spark, 2M rows",
        lambda: tabee.explain(frame, "e"),
        lambda: frame.mapInArrow(count, "rows long").collect(),
    )
    start = time.perf_counter()
    features = frame.select(array_to_vector("e").alias("features")).cache()
    for k in range(2, 11):
        KMeans(k=k, seed=0).fit(features)
    print(f"Spark ML's KMeans: {(time.perf_counter() - start) / ours:.0f}× as long")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
    for name in sys.argv[2:] or ("parquet", "dask", "spark"):
        globals()[name](Path(sys.argv[1]))
