"""One input column, as the embedders see it: tokens, and for numbers and dates, magnitudes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tabee.columns.covariates import magnitudes
from tabee.columns.readings import Column
from tabee.errors import TabeeError
from tabee.stats.arrays import Floats, Ints
from tabee.stats.bins import Ranges


@dataclass(frozen=True, eq=False)
class Field:
    """An input column, with each of its values as a token: a number from 0 for its bin.

    Only the bins that occurred in training get a token. "Missing" is a bin like any other.

    Attributes:
        seen: The column's bin for each token.
        shares: The share of the training rows that hold each token.
    """

    column: Column
    seen: Ints
    shares: Floats

    @classmethod
    def fit(cls, column: Column, table: pa.Table) -> Field:
        counts = np.bincount(_bins(column, table))
        seen = np.flatnonzero(counts)
        return cls(column, seen, (counts[seen] / len(table)).astype(np.float32))

    @property
    def size(self) -> int:
        return len(self.seen)

    @property
    def is_category(self) -> bool:
        return not isinstance(self.column.bins, Ranges)

    def tokens(self, table: pa.Table) -> Ints:
        """The token of each row, from 0. A value that training never saw gets `size`."""
        bins = self.column.bins
        lookup = np.full(bins.size, self.size, np.int32)
        if isinstance(bins, Ranges):  # a new number or date is like the nearest that was seen
            ordered = self.seen[self.seen < bins.ordered_bins]
            if len(ordered):
                lookup[:-1] = np.abs(np.arange(bins.ordered_bins)[:, None] - ordered).argmin(axis=1)
        lookup[self.seen] = np.arange(self.size)
        return lookup[_bins(self.column, table)]

    def numbers(self, table: pa.Table) -> Floats:
        """The values of a number, date or duration, with NaN for the missing and the infinite."""
        values = magnitudes(self.column, table)
        return np.where(np.isfinite(values), values, np.nan)

    def lookup(self, vectors: Floats) -> Floats:
        """One vector per token, and then their average, which stands for any unseen value."""
        return np.vstack([vectors, self.shares @ vectors])


def _bins(column: Column, table: pa.Table) -> Ints:
    try:
        return column.encode(table)
    except TabeeError as error:
        raise TabeeError(
            f"the column {column.name!r} holds {column.reading.read(table).type} here, but the "
            f"embedder learned it as a {column.reading.kind}. Convert it to the type that it had."
        ) from error
