"""A column of the sample as the search sees it: small codes, finer than the histogram's bins."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column, Reading
from tabee.inputs.arrow import to_numpy
from tabee.rules.selectors import LACK_PRICE
from tabee.stats.arrays import Array, Bools, Floats, Ints
from tabee.stats.bins import FEW_VALUES, Level, Levels

STEPS = 40  # edges are made exact afterwards, so more steps only cost time
# Steps narrow towards both ends, where small cohorts lie: the outermost holds 0.15% of the rows.
_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, STEPS + 1)[:-1])) / 2
# Every cohort lacks the words of the others, so that says less than a word that it has.
TERM_LACK_PRICE = 0.01


@dataclass(frozen=True, eq=False)
class NumberSteps:
    """Numbers, dates, times or durations. The code `STEPS` means missing.

    order: the rows that have a value, from least to greatest. `values` is in that order.
    starts: where each step starts in that order, and where the last ends.
    """

    reading: Reading
    codes: Ints
    order: Ints
    values: Array
    starts: Ints
    distinct: int

    size = STEPS + 1

    @property
    def nullable(self) -> bool:
        return len(self.order) < len(self.codes)

    @cached_property
    def lack(self) -> float:
        """The price of a range that starts at zero, since it says only what a cohort lacks."""
        return LACK_PRICE if self.reading.kind == "number" and self.values[0] == 0 else 0

    def rows_in(self, start: int, stop: int, missing: bool) -> Bools:
        held: Bools = self.codes - np.uint8(start) < stop - start  # lower codes wrap around
        return held | (self.codes == STEPS) if missing else held

    def log_choices(self, edges: int) -> float:
        """The logarithm of how many conditions have this many edges."""
        return math.log(4 if self.nullable else 2) + edges * math.log(self.distinct)


@dataclass(frozen=True, eq=False)
class LevelSteps:
    """Levels. The last two codes mean any other value, and missing. See `Column.searched`."""

    reading: Reading
    codes: Ints
    levels: tuple[Level, ...]
    ordered: bool = False
    searched: int = 1

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=self.size)

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts[:-1]))

    @property
    def nullable(self) -> bool:
        return bool(self.counts[-1])

    @cached_property
    def lack(self) -> Floats:
        """Each level's extra price. False and zero say only what a cohort lacks."""
        if self.reading.split:  # as False, or as "not True"
            prices = [TERM_LACK_PRICE * (not level) for level in self.levels]
            return np.array([*prices, TERM_LACK_PRICE, 0], np.float32)
        return np.array([*(LACK_PRICE * (level == 0) for level in self.levels), 0, 0], np.float32)

    def log_choices(self, listed: int) -> float:
        """The logarithm of how many lists have this length, with a share of 1/(n(n+1)) for each."""
        if self.reading.split:  # any term of the vocabulary, or its absence
            return math.log(2 * self.searched)
        options, length = len(self.levels) + self.nullable, max(listed, 1)
        return math.log(2 * length * (length + 1) * math.comb(options, min(length, options)))


Steps = NumberSteps | LevelSteps


def steps_of(column: Column, sample: pa.Table) -> list[Steps]:
    """The ways to read a column. A few whole numbers may be amounts or codes, and so have two."""
    reading, bins = column.reading, column.bins
    if isinstance(bins, Levels):
        return [
            LevelSteps(reading, column.encode(sample), bins.levels, bins.ordered, column.searched)
        ]
    read = reading.read(sample)
    if read.null_count == len(read):
        return []
    numbers = _number_steps(reading, *to_numpy(read))
    if numbers.distinct == 0:
        return []
    if reading.kind != "number" or reading.is_length or numbers.distinct > FEW_VALUES:
        return [numbers]
    few = numbers.values[numbers.starts[:-1]]
    if not (np.isfinite(few).all() and (few == few.round()).all()):
        return [numbers]
    codes = np.minimum(numbers.codes, len(few) + 1)
    codes_as_levels = LevelSteps(reading, codes, tuple(few.tolist()))
    return [codes_as_levels] if len(few) <= 2 else [codes_as_levels, numbers]


def _number_steps(reading: Reading, numbers: Array, absent: Bools | None) -> NumberSteps:
    if numbers.dtype.kind in "fmM":
        absent = np.isnan(numbers) if absent is None else absent | np.isnan(numbers)
    if absent is not None and absent.any():
        present = np.flatnonzero(~absent)
        order: Ints = present[_sorting(numbers[present])]
    else:
        order = _sorting(numbers)
    values = numbers[order]
    firsts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    starts = firsts
    if len(firsts) > STEPS:
        quantiles = values[(_QUANTILES * len(values)).astype(np.intp)]
        starts = values.searchsorted(quantiles)
        # A value that spans several quantiles gets a step of its own.
        repeated = np.flatnonzero(quantiles[1:] == quantiles[:-1]) + 1
        starts[repeated] = values.searchsorted(quantiles[repeated], "right")
    starts = np.union1d(starts, [len(values)])
    codes = np.full(len(numbers), STEPS, np.uint8)
    codes[order] = np.arange(len(starts) - 1, dtype=np.uint8).repeat(np.diff(starts))
    return NumberSteps(reading, codes, order, values, starts, len(firsts))


def _sorting(numbers: Array) -> Ints:
    if numbers.dtype.kind in "mM":
        numbers = numbers.view(np.int64)
    if numbers.dtype.kind in "iu" and len(numbers):
        least = numbers.min()
        if int(numbers.max()) - int(least) < 2**15:  # a radix sort is several times faster
            return np.argsort(numbers.astype(np.int16) - least.astype(np.int16), kind="stable")
    return np.argsort(numbers)


def without_codes_for_names(axes: list[Steps]) -> list[Steps]:
    """Drop each column of numbers that only encodes a column of names."""
    named = [a for a in axes if isinstance(a, LevelSteps) and _has_names(a)]
    by_count: dict[int, list[LevelSteps]] = {}
    for names in named:
        by_count.setdefault(names.distinct, []).append(names)

    def encodes_names(axis: Steps) -> bool:
        if isinstance(axis, NumberSteps):
            rivals = by_count.get(axis.distinct, [])
            return any(_changes(names.codes[axis.order], axis.values) for names in rivals)
        rivals = [] if axis in named else by_count.get(axis.distinct, [])
        order = axis.codes.argsort(kind="stable") if rivals else axis.codes
        return any(_changes(names.codes[order], axis.codes[order]) for names in rivals)

    return [axis for axis in axes if not encodes_names(axis)]


def _has_names(axis: LevelSteps) -> bool:
    return bool(axis.levels) and isinstance(axis.levels[0], str)


def _changes(names: Ints, numbers: Array) -> bool:
    """Whether both change at the same places."""
    return np.array_equal(names[1:] != names[:-1], numbers[1:] != numbers[:-1])
