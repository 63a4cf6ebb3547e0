"""A batch: some rows of the table as Arrow columns, with their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from tabee.errors import TabeeError
from tabee.inputs.arrow import is_tag_list, plain
from tabee.inputs.vectors import Vectors, from_array
from tabee.stats.arrays import Ints


@dataclass(frozen=True)
class Batch:
    """Some rows, with their vectors and their positions in the user's table.

    A `streamed` batch is one of many that are never in memory together.
    """

    table: pa.Table
    vectors: Vectors | None
    positions: Ints | range
    streamed: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def select(self, rows: slice | Ints) -> Batch:
        vectors = self.vectors and self.vectors.select(rows)
        if isinstance(rows, slice):
            return Batch(self.table[rows], vectors, self.positions[rows], self.streamed)
        return Batch(_take(self.table, rows), vectors, self.positions_of(rows), self.streamed)

    @cached_property
    def row_numbers(self) -> Ints:
        """The positions as an array."""
        at = self.positions
        return np.arange(at.start, at.stop) if isinstance(at, range) else at

    def positions_of(self, rows: Ints) -> Ints:
        if isinstance(self.positions, range):
            return rows + self.positions.start
        return self.positions[rows]

    def copied(self) -> Batch:
        """These rows with their own copy of the vectors, so that a larger array can be let go."""
        values = self.vectors.read(slice(0, len(self))) if self.vectors and len(self) else None
        vectors = None if values is None else from_array(np.array(values))
        return Batch(self.table, vectors, self.row_numbers)


def joined(batches: Sequence[Batch]) -> Batch:
    """The batches as one. Their types may differ harmlessly, as when a column is all null."""
    filled = [batch for batch in batches if len(batch)] or batches
    try:
        table = pa.concat_tables((batch.table for batch in filled), promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise TabeeError(
            f"the partitions differ in a column's type ({error}). Give it one."
        ) from error
    parts = [batch.vectors.read(slice(0, len(batch))) for batch in filled if batch.vectors]
    vectors = from_array(np.concatenate(parts)) if parts else None
    return Batch(table.combine_chunks(), vectors, np.concatenate([b.row_numbers for b in filled]))


def _take(table: pa.Table, rows: Ints) -> pa.Table:
    """Ascending rows. Arrow's own `take` would first join every column's chunks."""
    parts, start = [], 0
    for batch in table.to_batches():
        first, last = np.searchsorted(rows, [start, start + len(batch)])
        if last > first:
            parts.append(batch.take(rows[first:last] - start))
        start += len(batch)
    return pa.Table.from_batches(parts, table.schema)


def light(data: pa.Table) -> pa.Table:
    """The table in types that Arrow can sample from. Nested values but tags are emptied."""
    columns = []
    for column in data.columns:
        kind = getattr(column.type, "storage_type", column.type)
        if pa.types.is_run_end_encoded(kind) or kind in (pa.string_view(), pa.binary_view()):
            columns.append(plain(column))
        elif pa.types.is_nested(kind) and not is_tag_list(kind):
            columns.append(pa.nulls(len(column), pa.struct([])))
        else:
            columns.append(column)
    return pa.Table.from_arrays(columns, data.column_names)
