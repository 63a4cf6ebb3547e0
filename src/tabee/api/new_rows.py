"""Read rows and vectors that were not among the explained ones."""

from typing import Any

import pyarrow as pa

from tabee.backends.batch import Batch
from tabee.errors import TabeeError, counted
from tabee.inputs.conversion import Kind, as_table, kind_of
from tabee.inputs.embeddings import as_embedding
from tabee.inputs.files import FileOptions
from tabee.inputs.vectors import Vectors, from_array
from tabee.model.count import place, refuse_broken
from tabee.model.model import Model
from tabee.stats.arrays import Ints
from tabee.threads import single_blas


def new_vectors(given: Any, model: Model, table: Any = None) -> Vectors:
    """Vectors from the same model, less its `control`. A flat array of its width is one vector."""
    if model.projection:
        rows = _new_rows(given if table is None else table, model)
        vectors = model.controlled(Batch(rows, None, range(len(rows)))).vectors
        assert vectors is not None
        return vectors
    names, width = model.dimensions, model.require_geometry("a new vector").space.dimensions
    if kind_of(given) is Kind.PANDAS_SERIES and len(given) == len(names) > 1:
        given = given if given.dtype == object else given.to_frame().T  # one row of such a frame
    vectors = as_embedding(given, ()).vectors.in_order(names)
    if (vectors.rows, vectors.dimensions) == (width, 1):
        vectors = from_array(vectors.read(slice(0, width)).T)
    if vectors.dimensions != width:
        raise TabeeError(
            f"these vectors have {counted(vectors.dimensions, 'dimension')}, but the explained "
            f"embedding has {width:,}. Pass vectors from the same model."
        )
    if model.control is None:
        return vectors
    rows = pa.table({}) if table is None else _new_rows(table, model)
    if table is not None and len(rows) != vectors.rows:
        raise TabeeError(
            f"the table has {counted(len(rows), 'row')} for {counted(vectors.rows, 'vector')}. "
            "Pass one for each."
        )
    controlled = model.controlled(Batch(rows, vectors, range(vectors.rows))).vectors
    assert controlled is not None
    return controlled


def one_new_row(row: Any, vector: Any, model: Model) -> tuple[pa.Table, Vectors]:
    """The values of a dict, a Series or a one-row frame, and that row's `new_vectors`."""
    model.require_geometry("a new row")
    if model.projection and vector is not None:
        raise TabeeError("this explains a PCA of the table, so a new row takes no vector.")
    if vector is None and not model.projection:
        raise TabeeError(
            "a new row needs its vector, as in explain_row(values, vector). For a row of the "
            "table, pass its position."
        )
    if kind_of(row) in (Kind.COLUMNS, Kind.PANDAS_SERIES):
        import pandas as pd

        row = pd.DataFrame([dict(row.items())])  # pandas knows the types of its own scalars
    values: pa.Table = as_table(row).data
    vectors = new_vectors(vector, model, values)
    if (len(values), vectors.rows) != (1, 1):
        raise TabeeError(
            f"explain_row got {counted(len(values), 'row')} and {counted(vectors.rows, 'vector')}. "
            "Pass one of each, or use assign for many."
        )
    return values, vectors


@single_blas()
def assign(vectors: Vectors, model: Model, k: int) -> Ints:
    """The cohort of each of the `new_vectors`."""
    placed = place(vectors, model.require_geometry("assign"))
    refuse_broken(tuple(placed.broken.tolist()))
    return model.partition(k).number(placed.labels)


def _new_rows(table: Any, model: Model) -> pa.Table:
    spelled = [column.name for column in model.schema.with_target if column.reading.spelling]
    return as_table(table, FileOptions(as_text=spelled)).data
