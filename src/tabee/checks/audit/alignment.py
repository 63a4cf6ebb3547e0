"""Whether each row has its own vector, and not another row's."""

from collections.abc import Iterator

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.memory import MemorySource
from tabee.backends.sampling import rows_at
from tabee.checks.audit.case import Case
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import Schema
from tabee.columns.values import percent
from tabee.errors import option
from tabee.model.row_order import PAIRS, Misalignment, find_misalignment
from tabee.phrases import with_examples
from tabee.results.findings import Finding, Meter
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.surrogate.stretches import misaligned_stretch
from tabee.views.headline import MISTAKES


def misaligned(case: Case) -> Iterator[Finding]:
    if case.explanation is None:
        return
    total, by_key = case.data.table_rows, f"or match rows to vectors by a key, with {option('on')}"
    if mistake := case.explanation.model.misalignment:
        what, remedy = MISTAKES[mistake]
        yield _finding(
            f"The vectors seem to be {what}.", f"{remedy}, {by_key}.", range(total), total
        )
    elif rows := _stretch(case, case.explanation.model.schema):
        message = (
            f"The vectors stop matching the table from {percent(rows.start / total)} to "
            f"{percent(rows.stop / total)} of the way down it."
        )
        if mistake := _shift(case, rows):
            message += f" There they seem to be {MISTAKES[mistake][0]}."
        yield _finding(
            with_examples(message, f"rows {rows.start:,} to {rows.stop - 1:,}"),
            f"Look for a row or a batch that was dropped, added or shuffled there, {by_key}.",
            rows,
            total,
        )


def _stretch(case: Case, schema: Schema) -> range | None:
    model = case.model
    batch = model.batch.select(np.flatnonzero(model.inside))
    points = reduced(model.points[model.inside], KMEANS_DIMENSIONS, np.random.default_rng(0))
    covariates = as_covariates(schema.columns, schema.with_flags(batch.table))
    return misaligned_stretch(points, covariates, batch.row_numbers)


def _shift(case: Case, rows: range) -> Misalignment | None:
    """The mistake within a stretch, from some consecutive rows in its middle."""
    if not case.data.by_position:
        return None
    middle = len(rows) // 2
    some = rows_at(case.data.source, np.array(rows[max(middle - PAIRS, 0) : middle + PAIRS]))
    alone = MemorySource(Batch(some.table, some.vectors, range(len(some))))
    return find_misalignment(alone, case.sample.schema.columns)


def _finding(message: str, advice: str, rows: range, total: int) -> Finding:
    share = len(rows) / total
    return Finding(
        "misaligned",
        "error",
        (),
        message,
        advice,
        {"first_row": rows.start, "last_row": rows.stop - 1, "share": share},
        (
            Meter("rows out of step", share, figure=percent(share)),
            Meter("rows in step", 1 - share, False, percent(1 - share)),
        ),
    )
