"""One row set against its cohort, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.columns import terms
from tabee.columns.labels import bin_labels
from tabee.columns.readings import Column, with_flags
from tabee.columns.values import cell_text
from tabee.errors import TabeeError
from tabee.inputs.arrow import to_numpy
from tabee.results.cohorts import Cohort, Evidence
from tabee.results.scorecard import Scorecard
from tabee.results.summary import Summary
from tabee.stats.bins import Level, Levels
from tabee.stats.metrics import shares

RARE = 0.03  # a value is untypical when under this share of the cohort has one as rare
MOST_UNTYPICAL = 5


@dataclass(frozen=True)
class Cell:
    """A value and the number of its bin, before they are worded. A page's mask needs both."""

    column: Column
    code: int
    value: Any


@dataclass(frozen=True)
class RowValue:
    """A row's value in one column, and how common its `bin` is.

    unseen: the explained table had no such value, too few to give it a bin, or
        next to none so far out.
    """

    column: str
    value: str
    bin: str
    cohort_share: float
    table_share: float
    unseen: bool
    cell: Cell = field(repr=False, compare=False)


@dataclass(frozen=True)
class RowEvidence(RowValue):
    """A row's value in a column that explains its cohort, at `position` in that histogram."""

    follows_rule: bool
    position: int | None
    evidence: Evidence = field(repr=False)


@dataclass(frozen=True)
class Neighbour:
    row: int
    distance: float
    cohort: int
    key: Level | None = None


@dataclass(frozen=True, repr=False)
class RowFacts:
    """The attributes of a `RowExplanation`, with all `cohorts` and the name of their `whole`."""

    row: int | None
    cohort: int
    firmness: float | None
    runner_up: int | None
    stray: bool
    sufficiency: float | None
    follows_rule: bool | None
    conditions: Mapping[str, bool | None]
    evidence: tuple[RowEvidence, ...]
    untypical: tuple[RowValue, ...]
    neighbours: tuple[Neighbour, ...]
    cohorts: Sequence[Cohort] = field(compare=False)
    whole: str = field(compare=False)


def bin_text(column: Column, code: int) -> str:
    """The label of a bin, as it reads after "the column is"."""
    label, split = bin_labels(column)[0][code], column.reading.split
    return f"a {'text' if split == terms.WORDS else 'list'} {label}" if split else label


def row_values(
    card: Scorecard, result: Summary, row: pa.Table, cohort: int, *, new: bool
) -> tuple[tuple[RowEvidence, ...], tuple[RowValue, ...]]:
    """The row's values in its cohort's explaining columns, and those that are rare there."""
    chosen = {e.column: e for e in result.cohorts[cohort].evidence}
    placed, rarities = {}, []
    readings = (column.reading for column in card.model.schema.columns)
    row = with_flags(row, (reading for reading in readings if reading.origin in row.column_names))
    for column, table in zip(card.model.schema.columns, card.tables, strict=False):
        if not set(column.reading.sources) <= set(row.column_names):
            if column.name in chosen:
                raise TabeeError(
                    f"the row has no {column.reading.origin!r}, which explains its cohort. Add it."
                )
            continue
        code = int(column.encode(row)[0])
        cohort_shares = shares(table.counts[card.places[result.k].start + cohort])
        cell, label = column.reading.read(row), bin_text(column, code)
        if isinstance(column.bins, Levels):
            strange = code == column.bins.other
        else:
            strange = code < column.bins.ordered_bins and column.bins.beyond(to_numpy(cell)[0])[0]
        value = RowValue(
            column.reading.origin if column.reading.split else column.name,
            label if column.reading.split else cell_text(cell, column.reading.kind),
            label,
            float(cohort_shares[code]),
            float(shares(table.totals)[code]),
            unseen=bool(table.totals[code] == 0 or (new and strange)),
            cell=Cell(column, code, cell[0].as_py()),
        )
        if evidence := chosen.get(column.name):
            position = int(np.count_nonzero(table.totals[:code])) if table.totals[code] else None
            placed[column.name] = RowEvidence(
                **vars(value),
                follows_rule=bool(evidence.condition.mask(row)[0]),
                position=position,
                evidence=evidence,
            )
        rarity = -1 if value.unseen else cohort_shares[cohort_shares <= cohort_shares[code]].sum()
        if rarity < RARE:
            rarities.append((rarity, value))
    rarest = [value for _, value in sorted(rarities, key=lambda item: item[0])]
    untypical = [v for rank, v in enumerate(rarest) if v.unseen or rank < MOST_UNTYPICAL]
    return tuple(placed[name] for name in chosen), tuple(untypical)
