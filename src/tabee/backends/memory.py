"""Rows that are held in this process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.source import Addable, Advance, add_up
from tabee.stats.arrays import Bools, blocks
from tabee.stats.sampling import draw
from tabee.threads import thread_map

MOST_BATCH_ROWS = 1 << 17
FEWEST_BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class MemorySource:
    batch: Batch

    @property
    def rows(self) -> int:
        return len(self.batch)

    @property
    def dimensions(self) -> int:
        return self.batch.vectors.dimensions if self.batch.vectors else 0

    def sample(self, size: int, seed: int, advance: Advance | None = None) -> Batch:
        return self.batch if size >= self.rows else self.batch.select(draw(self.rows, size, seed))

    def gather(self) -> Batch:
        return self.batch

    def filter(self, keep: Callable[[Batch], Bools]) -> MemorySource:
        kept = np.concatenate(list(self.each(keep)))
        return MemorySource(self.batch.select(np.flatnonzero(kept)))

    def total[Part: Addable](
        self, work: Callable[[Batch], Part], advance: Advance | None = None
    ) -> Part:
        return add_up(self.each(lambda batch: (len(batch), work(batch))), advance)

    def each[Value](self, work: Callable[[Batch], Value]) -> Iterator[Value]:
        # Equal batches in a multiple of eight keep two, four or eight threads equally busy.
        batches = 8 * -(-self.rows // (8 * MOST_BATCH_ROWS))
        slices = blocks(self.rows, max(FEWEST_BATCH_ROWS, -(-self.rows // batches)))
        return thread_map(lambda rows: work(self.batch.select(rows)), slices)
