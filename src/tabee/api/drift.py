"""`Explanation.drift`, and the object that it returns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from tabee.api.analysis import Analysis
from tabee.api.checked import Checked, CheckReport
from tabee.checks.drift.run import DriftResult, run_drift
from tabee.checks.drift.sets import gather
from tabee.columns.readings import Column
from tabee.data.opening import open_data
from tabee.data.record import Data
from tabee.errors import TabeeError, listing, option
from tabee.model.model import Model
from tabee.results.cohorts import Histogram
from tabee.threads import single_blas
from tabee.views import drift as views
from tabee.views.findings import findings_data
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy
from tabee.views.privacy.survey import Survey


@dataclass(frozen=True, repr=False, eq=False)
class DriftReport(CheckReport):
    """The data behind a `Drift`, as text and as a page."""

    notes: list[str]
    result: DriftResult
    reference: Analysis
    files: tuple[Path, ...]
    cells: pa.Table  # of some new rows, by which a page judges their values

    def __repr__(self) -> str:
        return views.text(self.result, self.findings, self.notes)

    def input_files(self) -> tuple[Path, ...]:
        return (*self.reference.files, *self.files)

    def masked(self, policy: Policy) -> Self:
        mask = self.reference.mask_for(policy)
        mask = replace(mask, policy=mask.policy.surveyed(Survey(mask.original, self.cells)))
        compared = []
        for one in self.result.compared:
            column, order = mask.column(one.column)
            compared.append(replace(one, column=column, old=one.old[order], new=one.new[order]))
        result = replace(self.result, compared=compared)
        findings, notes = [*map(mask.finding, self.findings)], [*map(mask.text, self.notes)]
        return replace(self, findings=findings, notes=notes, result=result)

    def page(self, policy: Policy) -> Page:
        return views.report(self.result, self.findings, self.notes, policy)


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Checked[DriftReport]):
    """How new rows differ from the explained ones. Print it to read it.

    Attributes:
        findings: The causes, the largest first. Then, as "info", what follows from them. Each
            one's `evidence["size"]` is the share of the rows that it concerns. The rows in a
            new region or with other vectors have a `rule`, if one describes them.
    """

    @property
    def summary(self) -> str:
        """How different the two sets are, and in what."""
        return views.summary(self._inner.result, self.findings)

    @property
    def notes(self) -> list[str]:
        return self._inner.notes

    @property
    def size(self) -> float:
        """The share of the rows that the largest warning or error concerns; 0 without any."""
        return self._inner.result.size

    @property
    def rows(self) -> int:
        return self._inner.result.rows

    @property
    def explained_rows(self) -> int:
        return self._inner.result.explained_rows

    @property
    def distances(self) -> dict[str, float]:
        """For each column, the share of rows that changed bins, less chance."""
        return self._inner.result.distances

    @property
    def histograms(self) -> dict[str, Histogram]:
        """For each column, the new rows (as `cohort`) and the explained ones (as `table`)."""
        return self._inner.result.histograms

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "summary": self.summary,
            "size": self.size,
            "rows": self.rows,
            "explained_rows": self.explained_rows,
            "findings": findings_data(self.findings),
            "distances": self.distances,
            "notes": [*map(str, self.notes)],
        }


def check_drift(
    reference: Analysis, table: Any, embedding: Any, cohorts: Any, **reading: Any
) -> Drift:
    model = reference.model
    data = _open(model, table, embedding, cohorts, reading)
    if "cohorts" in data.roles and model.grouping:
        reading_of_labels = replace(model.grouping.reading, name=data.roles["cohorts"])
        model = replace(model, grouping=Column(reading_of_labels, model.grouping.bins))
    model = _with_units(model, data)
    card = replace(reference.card, model=model)
    sets = gather(card, reference.k, reference.map_sample, data.source)
    with single_blas():
        result = run_drift(sets, reference.cohorts, data.columns)
    notes = [*views.notes(result), *data.notes]
    findings, cells = views.findings(result), sets.sample.table
    return Drift(DriftReport(findings, notes, result, reference, data.files, cells))


def _with_units(model: Model, data: Data) -> Model:
    if "unit" in data.roles:
        return replace(model, dependence=replace(model.dependence, key=(data.roles["unit"],)))
    if (name := model.unit) and name not in data.columns:
        raise TabeeError(
            f"the explained rows had units, and the new table has no column {name!r}. Pass the new "
            f"rows' units as {option('unit')}."
        )
    return model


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
    counts = [c.name for c in model.control.columns if c.reading.count_of] if model.control else []
    if counts and embedding is not None:
        raise TabeeError(
            f"the effect of {counts[0]!r} was taken out, and a new batch has other counts. Check "
            f"an explanation that was made without that {option('control')}."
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
        keep=[
            *model.dependence.key,
            *(name for column in known for name in column.reading.sources),
        ],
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
