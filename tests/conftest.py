import os
import sys

import matplotlib
import numpy as np
import pytest
from helpers import require_program
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from planted import planted

import tabee
from tabee.cli import main

matplotlib.use("agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# Hypothesis also draws constants from every imported module outside site-packages, so its cases
# would depend on the kind of install and on which tests ran before. It has no setting for this.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)


@pytest.fixture(scope="session")
def three_groups():
    """A table whose `segment` column names the embedding's three groups."""
    return planted(3, rows=900)


@pytest.fixture(scope="session")
def explained(three_groups):
    table, vectors, _ = three_groups
    return tabee.explain(table, vectors)


@pytest.fixture(scope="session")
def spark():
    require_program("java", purpose="the Spark tests")
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
    session = builder.config("spark.sql.shuffle.partitions", 3).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `tabee ...` and return its exit status, its output and its errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tabee", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def files(three_groups, tmp_path):
    table, vectors, _ = three_groups
    table.to_parquet(tmp_path / "table.parquet")
    np.save(tmp_path / "vectors.npy", vectors)
    return tmp_path / "table.parquet", tmp_path / "vectors.npy"
