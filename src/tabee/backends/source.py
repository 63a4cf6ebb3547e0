"""What the rest of tabee may ask of the rows, wherever they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, Self

from tabee.backends.batch import Batch
from tabee.stats.arrays import Bools


class Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Advance = Callable[[int], object]


class Source(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def dimensions(self) -> int:
        """The width of the vectors, or 0 if there are none."""

    def sample(self, size: int, seed: int, advance: Advance | None = None) -> Batch:
        """A uniform sample of at most `size` rows, in table order, the same for every source."""

    def gather(self) -> Batch:
        """All the rows, in memory."""

    def filter(self, keep: Callable[[Batch], Bools]) -> Source:
        """The rows for which `keep` holds."""

    def total[Part: Addable](
        self, work: Callable[[Batch], Part], advance: Advance | None = None
    ) -> Part:
        """The sum, in table order, of `work` on every batch. `advance` hears of the rows done."""

    def each[Value](self, work: Callable[[Batch], Value]) -> Iterator[Value]:
        """`work` on every batch in turn, with only a few results in hand at a time."""


def add_up[Part: Addable](
    parts: Iterable[tuple[int, Part | None]], advance: Advance | None
) -> Part:
    """The sum of the results, each given with its number of rows; None adds nothing."""
    total: Part | None = None
    for rows, part in parts:
        if part is not None:
            total = part if total is None else total + part
        if advance:
            advance(rows)
    assert total is not None
    return total
