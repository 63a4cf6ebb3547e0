"""The one place that decides what kind of table a user passed, and converts it to a `Table`.

Three kinds need more than the table itself, so their callers ask `kind_of` first: AnnData also
holds the vectors (`annotated`), and Dask and Spark frames stay on their cluster (`backends`).
"""

import sys
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

import numpy as np

from tabee.errors import TabeeError
from tabee.inputs import frames
from tabee.inputs.files import FileOptions, is_path, opened, read_table
from tabee.inputs.hugging_face import dataset_table
from tabee.inputs.libraries import is_instance
from tabee.inputs.records import flattened
from tabee.inputs.sequences import are_records, by_field
from tabee.inputs.table import Table


class Kind(Enum):
    PATH = auto()
    PANDAS = auto()
    PANDAS_SERIES = auto()
    POLARS = auto()
    POLARS_SERIES = auto()
    HUGGING_FACE = auto()
    ANNDATA = auto()
    DASK = auto()
    SPARK = auto()
    ARROW = auto()  # or any other object with Arrow's stream interface, such as a DuckDB relation
    NUMPY = auto()
    COLUMNS = auto()  # a dict of them
    RECORDS = auto()  # a list of dicts


_CLASSES = {
    Kind.PANDAS: ("pandas", "DataFrame"),
    Kind.PANDAS_SERIES: ("pandas", "Series"),
    Kind.POLARS: ("polars", "DataFrame", "LazyFrame"),
    Kind.POLARS_SERIES: ("polars", "Series"),
    Kind.ANNDATA: ("anndata", "AnnData"),
    Kind.DASK: ("dask.dataframe", "DataFrame"),
    Kind.SPARK: ("pyspark.sql", "DataFrame"),
}
_DATA_SETS = ("Dataset", "DatasetDict", "IterableDataset", "IterableDatasetDict")


def kind_of(table: object) -> Kind | None:
    """The kind of a table, or None for anything that is not one."""
    if is_path(table):
        return Kind.PATH
    for kind, classes in _CLASSES.items():
        if is_instance(table, *classes):
            return kind
    # Many projects have a module of their own that is called `datasets`.
    if "datasets.arrow_dataset" in sys.modules and is_instance(table, "datasets", *_DATA_SETS):
        return Kind.HUGGING_FACE
    if hasattr(table, "__arrow_c_stream__"):
        return Kind.ARROW
    if isinstance(table, np.ndarray):
        return Kind.NUMPY
    if isinstance(table, Mapping):
        return Kind.COLUMNS
    return Kind.RECORDS if isinstance(table, list) and are_records(table) else None


def as_table(table: Any, options: FileOptions | None = None) -> Table:
    """A table in memory or at a path, with the fields of its records as columns."""
    if isinstance(table, Table):
        return table
    match kind_of(table):
        case Kind.PATH:
            with opened(table) as path:
                return flattened(read_table(path, options or FileOptions()))
        case Kind.PANDAS_SERIES | Kind.POLARS_SERIES:
            return as_table(table.to_frame())
        case Kind.PANDAS:
            found = frames.from_pandas(table)
        case Kind.POLARS:
            found = frames.from_polars(table)
        case Kind.HUGGING_FACE:
            found = frames.from_arrow(dataset_table(table))
        case Kind.ARROW | Kind.SPARK:
            found = frames.from_arrow(table)
        case Kind.NUMPY:
            found = frames.from_numpy(table)
        case Kind.COLUMNS:
            found = frames.from_columns(table)
        case Kind.RECORDS:
            found = frames.from_columns(by_field(table))
        case _:
            raise TabeeError(
                f"the table is a {type(table).__name__}, which tabee cannot read. Pass a pandas, "
                "Polars or Arrow table, a 2-D array, or the path of a file."
            )
    return flattened(found)
