"""Run every check for drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from tabee.checks.causes import Anomaly, ranked
from tabee.checks.drift import columns, levels, mapping, regions
from tabee.checks.drift.changes import Change
from tabee.checks.drift.sets import Sets
from tabee.columns.readings import Column
from tabee.results.cohorts import Cohort, Histogram, build_histogram
from tabee.stats.arrays import Floats
from tabee.stats.units import NEGLIGIBLE


class Lacking(Enum):
    """An input without which some checks could not run."""

    OLD_VECTORS = auto()
    NEW_VECTORS = auto()
    PCA_COLUMNS = auto()
    SAVED_SAMPLE = auto()  # a file in format 1 holds no sample of the vectors
    LABELS = auto()


@dataclass(frozen=True)
class Scope:
    """What was compared: so many `columns`, and perhaps the `cohorts` and the `vectors`.

    absent_target: the target's name, if the new table lacks it.
    identifiers: the columns that have too many values to compare.
    units: how many the sampled new rows make, if that weakened the tests.
    """

    columns: int
    cohorts: bool
    vectors: bool
    lacking: list[Lacking]
    absent_target: str | None
    identifiers: list[str]
    units: int | None


@dataclass(frozen=True, eq=False)
class ComparedColumn:
    """The explained (`old`) and the `new` rows in each of a column's bins, and their `distance`."""

    column: Column
    old: Floats
    new: Floats
    distance: float


@dataclass(frozen=True, eq=False)
class DriftResult:
    """The ranked `changes`, and every `compared` column from the most changed down."""

    changes: list[Anomaly]
    compared: list[ComparedColumn]
    rows: int
    explained_rows: int
    scope: Scope

    @property
    def size(self) -> float:
        return max((change.size for change in self.changes if change.severity != "info"), default=0)

    @property
    def distances(self) -> dict[str, float]:
        return {one.column.name: one.distance for one in self.compared}

    @cached_property
    def histograms(self) -> dict[str, Histogram]:
        return {
            one.column.name: build_histogram(
                one.column, one.new, one.old, np.zeros(len(one.old), bool)
            )
            for one in self.compared
        }


def run_drift(sets: Sets, cohorts: Sequence[Cohort], new_columns: Sequence[str]) -> DriftResult:
    """`cohorts` are the explained ones, and `new_columns` names those of the new table."""
    changes: list[Change] = [*levels.new_levels(sets)]
    changes += [*columns.shifts(sets, changes), *columns.missingness(sets)]
    changes += [
        *columns.absent_columns(sets),
        *columns.former_constants(sets),
        *mapping.other_width(sets),
        *mapping.mapping_change(sets, changes),
        *regions.new_region(sets),
        *regions.cohort_shares(sets, cohorts),
    ]
    compared = [
        ComparedColumn(one.column, one.counts.old, one.counts.new, one.pooled_counts.moved)
        for one in sets.columns
    ]
    compared.sort(key=lambda one: -one.distance)
    scope = _scope(sets, new_columns)
    return DriftResult(ranked(changes), compared, sets.source.rows, sets.old_rows, scope)


def _scope(sets: Sets, new_columns: Sequence[str]) -> Scope:
    model, schema, width = sets.model, sets.model.schema, sets.source.dimensions
    lacking = []
    if not model.geometry:
        lacking.append(Lacking.OLD_VECTORS)
    elif model.projection:
        if sets.points is None:
            lacking.append(Lacking.PCA_COLUMNS)
    elif not width:
        lacking.append(Lacking.NEW_VECTORS)
    elif sets.points is None and width == model.geometry.space.dimensions:
        lacking.append(Lacking.SAVED_SAMPLE)
    if model.grouping and sets.cohorts is None:
        lacking.append(Lacking.LABELS)
    shared, unused = {one.name for one in sets.columns}, {*schema.unused} & {*new_columns}
    return Scope(
        len({one.origin for one in sets.columns}),
        bool(sets.cohorts),
        bool(sets.points),
        lacking,
        schema.target.name if schema.target and schema.target.name not in shared else None,
        [name for name in schema.identifiers if name in unused],
        len(sets.units.new) if sets.units.new.matter and sets.inflation > 1 + NEGLIGIBLE else None,
    )
