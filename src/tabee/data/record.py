"""The one record of a call's input."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tabee.backends.source import Source
from tabee.errors import TabeeError, counted
from tabee.inputs.matching import BY_POSITION
from tabee.inputs.metadata import Classes

MAX_COLUMNS = 20_000
MAX_DIMENSIONS = 100_000

# From the table's column names, and those that play another part: `columns`, `kept` and `kinds`.
Select = Callable[
    [Sequence[str], Collection[str]], tuple[tuple[str, ...], frozenset[str], dict[str, str]]
]


@dataclass(frozen=True)
class Data:
    """The rows to explain, the part that each column plays, and where they came from.

    source: the rows that have a vector, out of the user's `table_rows`.
    columns: the names of those that may explain.
    kept: columns that the user asked for, which are never skipped.
    kinds: how the user asked to read some columns.
    roles: for each per-row argument, such as "target" or "cohorts", the column that holds it.
    keys: the columns that identify a row; `on` holds those that the user named.
    matched: how rows were matched to vectors, in words.
    converted: how the file's reader turned some columns from text into another type.
    records: for each column that is a field of a nested record, the stored column.
    twins: see `case_twins`.
    formats, classes: those of `Table`.
    counted_by: for the added column that holds each key's number of rows, that key.
    files: the files that were read, which no output may replace.
    dimensions: the names of the vectors' dimensions, if they came as columns.
    parent: for a drill-down, the cohort that these rows are, such as "2" or "2.0".
    """

    source: Source
    table_rows: int
    columns: tuple[str, ...]
    kept: frozenset[str]
    kinds: Mapping[str, str]
    roles: Mapping[str, str]
    keys: tuple[str, ...]
    on: tuple[str, ...]
    matched: str | None
    notes: tuple[str, ...]
    dimensions: tuple[str, ...]
    converted: Mapping[str, str] = field(default_factory=dict)
    records: Mapping[str, str] = field(default_factory=dict)
    twins: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=dict)
    counted_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    parent: str = ""

    @property
    def bare(self) -> bool:
        """Whether the table came with neither vectors nor cohorts, so its PCA is explained."""
        return not self.source.dimensions and "cohorts" not in self.roles

    @property
    def by_position(self) -> bool:
        """Whether only their order ties the vectors to the rows, and all rows are here."""
        return self.matched == BY_POSITION.how and self.source.rows == self.table_rows


def case_twins(names: Sequence[str], records: Mapping[str, str]) -> dict[str, str]:
    """For each stored column whose name differs from another's only in case, that other."""
    first: dict[str, str] = {}
    twins: dict[str, str] = {}
    for name in (records.get(name, name) for name in names):
        if (other := first.setdefault(name.lower(), name)) != name:
            twins |= {name: other, other: name}
    return twins


def check_size(rows: int, columns: int) -> None:
    if not 0 < columns <= MAX_COLUMNS:
        raise TabeeError(
            f"the table has {columns:,} columns, and tabee takes 1 to {MAX_COLUMNS:,}. "
            "Pass the columns that should explain the embedding."
        )
    if rows < 2:
        raise TabeeError(
            f"the table has {counted(rows, 'row')}, so there is nothing to compare. "
            "Check that it was read and filtered as you meant."
        )


def check_width(dimensions: int) -> None:
    if not 0 < dimensions <= MAX_DIMENSIONS:
        raise TabeeError(
            f"the embedding has {dimensions:,} dimensions, and tabee takes 1 to "
            f"{MAX_DIMENSIONS:,}. Check its shape, or reduce it first, with TruncatedSVD for "
            "example."
        )
