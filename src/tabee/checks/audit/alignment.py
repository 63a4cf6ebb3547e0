"""Whether each row has its own vector, and not another row's."""

from collections.abc import Iterator

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.memory import MemorySource
from tabee.backends.sampling import rows_at
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import Misaligned, MisalignedStretch
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import Schema
from tabee.model.row_order import Misalignment, find_misalignment
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.stats.sampling import FAIR_ROWS
from tabee.surrogate.stretches import misaligned_stretch


def misaligned(case: Case) -> Iterator[Misaligned]:
    if case.explained is None:
        return
    model, total = case.explained.model, case.data.table_rows
    if model.misalignment:
        yield Misaligned("error", (), range(total), total, model.misalignment)
    elif rows := _stretch(case, model.schema):
        yield MisalignedStretch("error", (), rows, total, _shift(case, rows))


def _stretch(case: Case, schema: Schema) -> range | None:
    model = case.model
    rows = model.units.first[model.inside[model.units.first]]
    batch = model.batch.select(rows)
    points = reduced(model.points[rows], KMEANS_DIMENSIONS, np.random.default_rng(0))
    covariates = as_covariates(schema.columns, schema.with_flags(batch.table))
    return misaligned_stretch(points, covariates, batch.row_numbers)


def _shift(case: Case, rows: range) -> Misalignment | None:
    """How a range of rows is misaligned, judged on consecutive rows in its middle."""
    if not case.data.by_position:
        return None
    middle = len(rows) // 2
    some = rows_at(
        case.data.source, np.array(rows[max(middle - FAIR_ROWS, 0) : middle + FAIR_ROWS])
    )
    alone = MemorySource(Batch(some.table, some.vectors, range(len(some))))
    return find_misalignment(alone, case.sample.schema.columns)
