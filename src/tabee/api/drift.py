"""`Explanation.drift`, and the object that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from tabee.api.analysis import Analysis
from tabee.api.reporting import Reportable
from tabee.checks.drift import causes, columns, levels, mapping, regions
from tabee.checks.drift.sets import Sets, gather
from tabee.columns.readings import Column
from tabee.data.opening import open_data
from tabee.data.record import Data
from tabee.errors import TabeeError, counted, listing, option
from tabee.model.model import Model
from tabee.model.sample import MAP_ROWS
from tabee.options import one_of
from tabee.results.cohorts import Histogram, build_histogram
from tabee.results.findings import SEVERITIES, Finding
from tabee.stats.arrays import Floats
from tabee.threads import single_blas
from tabee.views import drift as views
from tabee.views.findings import finding_data
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy
from tabee.views.privacy.survey import Survey


@dataclass(frozen=True, eq=False)
class ComparedColumn:
    """The explained (`old`) and the `new` rows in each of a column's bins, and their `distance`."""

    column: Column
    old: Floats
    new: Floats
    distance: float


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Reportable):
    """How new rows differ from the explained ones. Print it to read it.

    Attributes:
        findings: The causes, the largest first. Then, as "info", what follows from them. Each
            one's `evidence["size"]` is the share of the rows that it concerns. The rows in a
            new region or with other vectors have a `rule`, if one describes them.
        rows, explained_rows: The sizes of the new set and of the old.
    """

    findings: list[Finding]
    compared: list[ComparedColumn]
    rows: int
    explained_rows: int
    notes: list[str]
    files: tuple[Path, ...]
    explanation: Analysis
    cells: pa.Table  # of some new rows, by which a page judges their values

    def __repr__(self) -> str:
        return views.text(self)

    @property
    def distances(self) -> dict[str, float]:
        """For each column, the share of rows that changed bins, less chance."""
        return {own.column.name: own.distance for own in self.compared}

    @cached_property
    def histograms(self) -> dict[str, Histogram]:
        """For each column, the new rows (as `cohort`) and the explained ones (as `table`)."""
        return {
            own.column.name: build_histogram(
                own.column, own.new, own.old, np.zeros(len(own.old), bool)
            )
            for own in self.compared
        }

    @property
    def size(self) -> float:
        """The share of the rows that the largest warning or error concerns; 0 without any."""
        return max((f.evidence["size"] for f in self.findings if f.severity != "info"), default=0)

    @property
    def summary(self) -> str:
        """How different the two sets are, and in what."""
        return views.summary(self)

    def fails(self, severity: str = "warning") -> bool:
        """Whether any finding is at least this grave."""
        least = one_of("severity", severity, SEVERITIES)
        return any(least in SEVERITIES[: SEVERITIES.index(f.severity) + 1] for f in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "summary": self.summary,
            "size": self.size,
            "rows": self.rows,
            "explained_rows": self.explained_rows,
            "findings": [finding_data(finding) for finding in self.findings],
            "distances": self.distances,
            "notes": [*map(str, self.notes)],
        }

    def input_files(self) -> tuple[Path, ...]:
        return self.files

    def masked(self, policy: Policy) -> Self:
        mask = self.explanation.mask_for(policy)
        mask = replace(mask, policy=mask.policy.surveyed(Survey(mask.original, self.cells)))
        compared = []
        for own in self.compared:
            column, order = mask.column(own.column)
            compared.append(replace(own, column=column, old=own.old[order], new=own.new[order]))
        findings, notes = [*map(mask.finding, self.findings)], [*map(mask.text, self.notes)]
        return replace(self, findings=findings, compared=compared, notes=notes)

    def page(self, policy: Policy) -> Page:
        return views.report(self, policy)


def check_drift(
    explanation: Analysis, table: Any, embedding: Any, cohorts: Any, **reading: Any
) -> Drift:
    model = explanation.model
    data = _open(model, table, embedding, cohorts, reading)
    if "cohorts" in data.roles and model.grouping:
        reading_of_labels = replace(model.grouping.reading, name=data.roles["cohorts"])
        model = replace(model, grouping=Column(reading_of_labels, model.grouping.bins))
    card = replace(explanation.card, model=model)
    sets = gather(card, explanation.k, explanation.map_sample, data.source)
    with single_blas():
        changes = [*levels.new_levels(sets)]
        changes += [*columns.shifts(sets, changes), *columns.missingness(sets)]
        changes += [
            *columns.absent_columns(sets),
            *columns.former_constants(sets),
            *mapping.other_width(sets),
            *mapping.mapping_change(sets, changes),
            *regions.new_region(sets),
            *regions.cohort_shares(sets, explanation.cohorts),
        ]
    changes = causes.ranked(changes)
    by_distance = sorted(sets.columns, key=lambda own: -own.fair_counts.moved)
    return Drift(
        [change.finding for change in changes],
        [
            ComparedColumn(c.column, c.counts.old, c.counts.new, c.fair_counts.moved)
            for c in by_distance
        ],
        data.source.rows,
        sets.old_rows,
        [*_extent(sets, data), *data.notes],
        (*explanation.files, *data.files),
        explanation,
        sets.sample.table,
    )


def _open(model: Model, table: Any, embedding: Any, cohorts: Any, reading: dict[str, Any]) -> Data:
    """The new rows, read as the explained ones were."""
    if model.parent:
        raise TabeeError(
            f"this explains only cohort {model.parent}, so it cannot be set against a whole table. "
            "Check its parent for drift."
        )
    if cohorts is not None and not model.grouping:
        raise TabeeError(
            f"{option('cohorts')} is for an explanation of your own labels, and these cohorts "
            "were found in the vectors. Leave it out."
        )
    if model.projection and embedding is not None:
        raise TabeeError("this explains a PCA of its table. Pass the new table alone.")
    known = [*model.schema.with_target, *filter(None, [model.grouping])]
    if reading["on"] is None and embedding is not None:
        reading["on"] = model.on
    data = open_data(
        table,
        embedding,
        {"cohorts": cohorts},
        keep=[name for column in known for name in column.reading.sources],
        as_text=[column.name for column in known if column.reads_text],
        **reading,
    )
    if not any({*column.reading.sources} <= {*data.columns} for column in model.schema.columns):
        raise TabeeError(
            "the table has none of the explained columns, such as "
            f"{listing([*map(repr, model.schema.origins)], 3)}. Pass new rows "
            "of the same table."
        )
    return data


def _extent(sets: Sets, data: Data) -> Iterator[str]:
    """What was checked, and what could not be."""
    model, shared = sets.model, {own.name for own in sets.columns}
    origins = {own.column.reading.origin for own in sets.columns}
    checked = f"Counted {counted(len(origins), 'column')}{' and the cohorts' * bool(sets.cohorts)}"
    sampled = max(data.source.rows, sets.old_rows) > MAP_ROWS
    of_each = f" on samples of up to {MAP_ROWS:,} rows" * sampled
    yield f"{checked} on all rows{f', and compared the vectors{of_each}' * bool(sets.points)}."
    if not model.geometry:
        yield "The vectors were not checked: the explanation was made without any."
    elif model.projection:
        if sets.points is None:
            yield "The cohorts were not checked: the PCA needs all of its columns."
    elif not data.source.dimensions:
        yield "The vectors were not checked: no embedding was given."
    elif sets.points is None and data.source.dimensions == model.geometry.space.dimensions:
        yield (
            "New regions and a changed model were not checked, because the explanation was saved "
            "in format 1. Explain its rows again, and save that."
        )
    if model.grouping and sets.cohorts is None:
        yield f"The cohorts were not checked: pass the new rows' labels as {option('cohorts')}."
    if (target := model.schema.target) and target.name not in shared:
        yield f"The target was not checked: the new table has no column {target.name!r}."
    unchecked = {*model.schema.unused} & {*data.columns}
    if skipped := [name for name in model.schema.identifiers if name in unchecked]:
        yield f"Not checked, as they have too many values: {listing(skipped)}."
