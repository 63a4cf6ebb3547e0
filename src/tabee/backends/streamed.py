"""Rows that lie in partitions: Parquet files, or a Dask or Spark frame.

An engine (Dask, Spark or the Parquet reader) only has to run a function on each partition.
Sampling, filtering and adding up are written here once.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch, joined, light
from tabee.backends.memory import MOST_BATCH_ROWS
from tabee.backends.source import Addable, Advance, add_up
from tabee.errors import TabeeError
from tabee.inputs.embeddings import column_vectors
from tabee.inputs.naming import VectorColumns, as_tuple
from tabee.inputs.table import Table
from tabee.inputs.vectors import from_array
from tabee.stats.arrays import Bools, Ints, blocks
from tabee.stats.sampling import draw
from tabee.threads import single_blas

UNSTABLE = (
    "the frame gives its rows differently each time that it is computed. Persist it, or write it "
    "to Parquet and read it back."
)

Visit = Callable[[int, Iterable[Table]], Any]  # a partition's number and its rows, in pieces
# The same, to labels for each piece. A frame that the user computes later may be cut anew, so
# its partitions have no numbers.
Label = Callable[[int | None, Iterable[Table]], Iterator[Ints]]


class Partitions(Protocol):
    """An engine's table."""

    @property
    def names(self) -> list[str]: ...

    @property
    def nested(self) -> list[str]:
        """Columns that are known to hold lists or records."""

    @property
    def tag_lists(self) -> list[str]:
        """Those of them that hold lists of text or of whole numbers."""

    def sizes(self) -> list[int]: ...

    def describe(self, number: int) -> str: ...

    def width(self, column: str) -> int:
        """The length of the first vector in a column."""

    def map(self, visit: Visit, columns: Sequence[str], *, lazily: bool) -> Iterable[Any]:
        """`visit` on each partition, in order. With `lazily`, few results are held at a time."""

    def labels(self, label: Label, columns: Sequence[str]) -> Any:
        """The labels, in the engine's own kind of frame."""


@contextmanager
def engine_errors(engine: str) -> Iterator[None]:
    """An engine's own failure, as of a damaged file, cut down to the line that says why."""
    try:
        yield
    except TabeeError:
        raise
    except Exception as error:  # engines raise whatever their readers and workers do
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        cause = next(
            (line for line in lines if re.search(r"(?i)file:|Error: ", line)), "".join(lines[:1])
        )
        raise TabeeError(
            f"{engine} could not compute the frame: {type(error).__name__}: {cause[:600]}"
        ) from error


@dataclass(frozen=True, eq=False)
class Layout:
    """How a partition becomes batches. It travels to the workers.

    vectors: the column or columns that hold them, or the path of a .npy file.
    unread: nested columns, which are only named, to be skipped.
    """

    columns: tuple[str, ...]
    unread: tuple[str, ...]
    vectors: VectorColumns | Path | None
    dimensions: int
    starts: Ints
    filters: tuple[Callable[[Batch], Bools], ...] = ()

    @property
    def needed(self) -> list[str]:
        vector_columns = () if isinstance(self.vectors, Path) else as_tuple(self.vectors)
        return list(dict.fromkeys([*self.columns, *vector_columns]))

    def pieces(self, number: int | None, tables: Iterable[Table]) -> Iterator[Batch]:
        """A partition's rows, before the filters."""
        start, stop = self.starts.take(np.arange(2) + (number or 0), mode="clip").tolist()
        for table in tables:
            rows = range(start, start + len(table.data))
            data = light(table.data.select(self.columns))
            for name in self.unread:
                data = data.append_column(name, pa.nulls(len(rows), pa.struct([])))
            yield Batch(data, self._vectors(table, rows) if rows else None, rows, streamed=True)
            start = rows.stop
        if number is not None and start != stop:
            raise TabeeError(UNSTABLE)

    def batches(self, piece: Batch) -> Iterator[Batch]:
        for rows in blocks(len(piece), MOST_BATCH_ROWS):
            batch = piece.select(rows)
            for keep in self.filters:
                batch = batch.select(np.flatnonzero(keep(batch))) if len(batch) else batch
            yield batch

    def _vectors(self, table: Table, rows: range) -> Any:
        if isinstance(self.vectors, Path):  # mapped anew for each piece, so its pages are let go
            return from_array(np.load(self.vectors, mmap_mode="r")[rows.start : rows.stop])
        vectors = None if self.vectors is None else column_vectors(table, self.vectors)
        if vectors and vectors.dimensions != self.dimensions:
            raise TabeeError(
                f"the vectors have {vectors.dimensions:,} numbers here and {self.dimensions:,} in "
                "the first row. Embed all rows with one model."
            )
        return vectors


@dataclass(frozen=True, eq=False)
class StreamedSource:
    partitions: Partitions
    layout: Layout
    # Drawing a sample takes a pass, and the model and its rules are fitted on the same one.
    _samples: dict[tuple[int, int], Batch] = field(init=False, default_factory=dict)

    @cached_property
    def _starts(self) -> Ints:
        """How many rows pass the filters before each partition."""
        if not self.layout.filters:
            return self.layout.starts
        return np.cumsum([0, *self._map(lambda _, batches: sum(map(len, batches)))])

    @property
    def rows(self) -> int:
        return int(self._starts[-1])

    @property
    def dimensions(self) -> int:
        return self.layout.dimensions

    def sample(self, size: int, seed: int, advance: Advance | None = None) -> Batch:
        if (size, seed) in self._samples:
            return self._samples[size, seed]
        drawn, starts = draw(self.rows, size, seed), self._starts

        def pick(number: int, batches: Iterable[Batch]) -> tuple[int, list[Batch]]:
            seen = before = int(starts.take(number, mode="clip"))
            picked = []
            for batch in batches:
                first, last = np.searchsorted(drawn, [seen, seen + len(batch)])
                picked.append(batch.select(drawn[first:last] - seen).copied())
                seen += len(batch)
            return seen - before, picked

        sample = joined(add_up(self._map(pick), advance))
        if not self._samples:
            self._samples[size, seed] = sample
        return sample

    def gather(self) -> Batch:
        return joined(
            [
                piece
                for pieces in self._map(lambda _, batches: [*map(Batch.copied, batches)])
                for piece in pieces
            ]
        )

    def filter(self, keep: Callable[[Batch], Bools]) -> StreamedSource:
        return replace(self, layout=replace(self.layout, filters=(*self.layout.filters, keep)))

    def total[Part: Addable](
        self, work: Callable[[Batch], Part], advance: Advance | None = None
    ) -> Part:
        def add(_: int, batches: Iterable[Batch]) -> tuple[int, Part | None]:
            rows, total = 0, None
            for batch in filter(len, batches):
                rows, total = (
                    rows + len(batch),
                    work(batch) if total is None else total + work(batch),
                )
            return rows, total

        return add_up(self._map(add), advance)

    def each[Value](self, work: Callable[[Batch], Value]) -> Iterator[Value]:
        for results in self._map(
            lambda _, batches: [*map(work, filter(len, batches))], lazily=True
        ):
            yield from results

    def labels(self, number: Callable[[Batch], Ints]) -> Any:
        """`number` for the rows that pass the filters, and -1 for the others."""
        layout = self.layout

        def label(partition: int | None, tables: Iterable[Table]) -> Iterator[Ints]:
            for piece in layout.pieces(partition, tables):
                labels = np.full(len(piece), -1, np.int8)
                with single_blas():
                    for batch in filter(len, layout.batches(piece)):
                        labels[batch.row_numbers - piece.positions[0]] = number(batch)
                yield labels

        return self.partitions.labels(label, layout.needed)

    def _map[Value](
        self, task: Callable[[int, Iterable[Batch]], Value], *, lazily: bool = False
    ) -> Iterator[Value]:
        visit = functools.partial(_visit, self.layout, task)
        for number, result in enumerate(
            self.partitions.map(visit, self.layout.needed, lazily=lazily)
        ):
            if isinstance(result, TabeeError):
                where = self.partitions.describe(number)
                raise result if where in str(result) else TabeeError(f"in {where}, {result}")
            yield result


def _visit(
    layout: Layout,
    task: Callable[[int, Iterable[Batch]], Any],
    number: int,
    tables: Iterable[Table],
) -> Any:
    """An error comes back as a value, so that no engine retries it or buries its message."""
    try:
        with single_blas():
            return task(
                number,
                (b for piece in layout.pieces(number, tables) for b in layout.batches(piece)),
            )
    except TabeeError as error:
        return TabeeError(str(error))
