"""`tabee.load`."""

from dataclasses import replace
from typing import Any

from tabee.api.analysis import Analysis
from tabee.api.explanation import Explanation
from tabee.data.opening import input_files, open_data
from tabee.data.record import Data
from tabee.errors import TabeeError, listing, load_with_rows, option
from tabee.model import storage
from tabee.model.rows import CountedRows
from tabee.results.scorecard import score
from tabee.writing import as_path

BORDER_ROWS = 1e-4  # the share of rows that another processor may round into a neighbouring cohort


def load(
    path: Any,
    table: Any = None,
    embedding: Any = None,
    *,
    cohorts: Any = None,
    unit: Any = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Explanation:
    """Open an explanation that `Explanation.save` wrote.

    On its own it prints, rescores, contrasts, assigns and draws. For `labels`, `drill` and the
    table's own rows, pass the `table` and `embedding` that it explained, and `cohorts` and `unit`
    if those were arrays. A table that was explained by its PCA needs no embedding. The rows are
    counted again and must give the saved counts.

    >>> explanation.save("forest.tabee")
    >>> tabee.load("forest.tabee").summary == explanation.summary
    True
    """
    saved = storage.unpack(as_path(path))
    model, rows = saved.model, None
    if model.projection and embedding is not None:
        raise TabeeError(f"{str(path)!r} explains a PCA of its table. Pass the table alone.")
    if (table is None and embedding is not None) or (
        table is not None and embedding is None and model.geometry and not model.projection
    ):
        raise TabeeError(f"pass the embedding with the table: {load_with_rows()}.")
    if table is not None:
        if model.parent:
            raise TabeeError(
                f"{str(path)!r} explains only cohort {model.parent}, so it cannot take the whole "
                "table. Load its parent with the table, and drill again."
            )
        as_text = [column.name for column in model.schema.with_target if column.reads_text]
        per_row = {
            "cohorts": model.grouping.name if model.grouping and cohorts is None else cohorts
        }
        sources = [name for c in model.schema.with_target for name in c.reading.sources]  # genes
        data = open_data(
            table,
            embedding,
            per_row,
            keep=[*sources, *model.dependence.key],
            on=model.on,
            unit=unit,
            as_text=as_text,
            sheet=sheet,
            encoding=encoding,
        )
        rows = _reattach(replace(data, kept=frozenset()), saved)
    card, files = score(model, saved.counts, saved.options), input_files(path, table, embedding)
    # A file in format 1 has no rules, which its rows can still give.
    known = {k: rules for k, rules in saved.descriptions.items() if rules or not rows}
    shared = {"sample": saved.sample, "descriptions": known, "verdicts": saved.verdicts}
    return Explanation(Analysis(card, saved.k, saved.options, rows, files, shared))


def _reattach(data: Data, saved: storage.Saved) -> CountedRows:
    """The rows of a saved explanation, after checking that they give its counts."""
    model, present = saved.model, set(data.source.sample(1, 0).table.column_names)
    needed = [*model.schema.columns, *filter(None, [model.grouping])]
    if absent := [name for c in needed for name in c.reading.sources if name not in present]:
        raise TabeeError(
            f"the table lacks {listing(list(map(repr, absent)))}. Pass the table that was "
            "explained, and cohorts= too if they were an array."
        )
    if model.unit and "unit" not in data.roles:
        if model.unit not in present:
            raise TabeeError(f"the table lacks the rows' units. Pass them as {option('unit')}.")
        data = replace(data, roles={**data.roles, "unit": model.unit})
    if model.schema.target and model.schema.target.name in present:
        data = replace(data, roles={**data.roles, "target": model.schema.target.name})
    embedded = model.geometry if not model.projection else None
    fits = not embedded or embedded.space.dimensions == data.source.dimensions
    if fits and (rows := CountedRows(data, model, saved.counts).recounted(BORDER_ROWS)):
        return rows
    raise TabeeError(
        "this table and embedding do not give the saved counts, so they are not the ones that "
        "were explained. Pass those, or use assign to place new vectors."
    )
