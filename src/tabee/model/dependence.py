"""Give any rows of a table their units. `find_dependence` decides how."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tabee.backends.batch import Batch
from tabee.columns.readings import Column
from tabee.data.keys import joint_codes
from tabee.stats.arrays import Floats, Ints, group_sums, renumbered
from tabee.stats.bins import FEW_VALUES, Levels
from tabee.stats.copies import copies
from tabee.stats.significance import SMALL_SAMPLE
from tabee.stats.units import NEGLIGIBLE, Units


@dataclass(frozen=True)
class Dependence:
    """How any rows of a table get their units.

    key: the columns whose equal values make a unit. The user may have `declared` them.
    copies: whether the copies of a vector are one individual's. Without a key they make a unit.
    lookup: whether the key's values are labels with one vector each, by design.
    entity: the key, if it is one column and each of its values has a vector of its own.
    related: columns that go with the vectors even within a unit, so that units cannot be why.
    slow: columns that change slowly from row to row, like the vectors. They are tested on
        stretches of `block` rows.
    """

    key: tuple[str, ...] = ()
    declared: bool = False
    copies: bool = False
    lookup: bool = False
    entity: str | None = None
    related: tuple[str, ...] = ()
    slow: tuple[str, ...] = ()
    block: int = 0

    def units(self, batch: Batch, points: Floats | None, rows: int = 0) -> Units:
        """The units of a batch sampled from this many `rows`. Only copies need its `points`."""
        labels: Ints = np.arange(len(batch))
        if self.key and {*self.key} <= {*batch.table.column_names}:
            codes = joint_codes(batch.table, self.key)
            labels = np.where(codes < 0, -1 - labels, codes)
        elif self.copies and points is not None:
            labels = without_placeholders(copies(points))
        units = Units.of(labels, min(len(batch) / (rows or len(batch)), 1))
        return self.with_stretches(units, batch.row_numbers)

    def fingerprints(self, batch: Batch) -> Ints | None:
        """A hash of each row's key, by which its unit is known again in another table."""
        if not (self.key and {*self.key} <= {*batch.table.column_names}):
            return None
        # One missing key makes pandas turn 7 into 7.0.
        texts = (
            [str(key).removesuffix(".0") for key in batch.table[n].to_pylist()] for n in self.key
        )
        return np.array([zlib.crc32("\0".join(key).encode()) for key in zip(*texts, strict=True)])

    def with_stretches(self, units: Units, positions: Ints) -> Units:
        if not self.slow:
            return units
        start = np.full(len(units), np.iinfo(np.intp).max)
        np.minimum.at(start, units.labels, positions)
        stretches = Units(renumbered(start[units.labels] // self.block), units.sampled, True)
        return replace(units, other=dict.fromkeys(self.slow, stretches))

    @property
    def of_individuals(self) -> Dependence:
        """Without the order, or a key that was only inferred, whose rows may well be a group."""
        return replace(self, key=self.key if self.declared or self.entity else (), slow=())

    def with_exemptions(self, units: Units, columns: Iterable[Column]) -> Units:
        """Test the `related` columns on single rows; and a key with a bin for each value too."""
        listed = [c.name for c in columns if (c.name,) == self.key and isinstance(c.bins, Levels)]
        names = [*self.related, *listed * (not self.entity)]
        rows = dict.fromkeys(names, Units.separate(len(units.labels)))
        return replace(units, other=units.other | rows)


def without_placeholders(vectors: Ints) -> Ints:
    """Treat as distinct the rows of a common vector, as for empty texts, if few others repeat."""
    rows = np.bincount(vectors)[vectors]
    common = rows >= SMALL_SAMPLE
    repeats = rows[~common] > 1
    is_odd = len(repeats) > FEW_VALUES and repeats.mean() < 2 * NEGLIGIBLE
    return np.where(common & is_odd, np.arange(len(vectors)), vectors)


def independent_counts(
    codes: Mapping[Column, Ints], members: Floats, units: Units
) -> dict[str, Floats]:
    """For each column that is alike within units, its sampled counts, deflated by design effects.

    `members` marks each cohort's rows. The counts are by cohort and bin.
    """
    counts, by_row = {}, np.ascontiguousarray(members.T, float)
    for column, row_codes in codes.items():
        if (weights := units.of_column(column.reading.origin).weights(row_codes)) is not None:
            counts[column.name] = group_sums(by_row, row_codes, column.bins.size, weights).T
    return counts
