"""A column on a sample, in the forms that probes and models take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from tabee.columns.covariates import as_covariate
from tabee.columns.readings import Column
from tabee.inputs.arrow import decoded
from tabee.stats.arrays import Array, Bools, Floats, Ints
from tabee.stats.bins import FEW_VALUES, MAX_LEVELS
from tabee.stats.encodings import indicators, ranks, winsorised, z_scores
from tabee.stats.probes import NEIGHBOURS

FEW_LEVELS = 30  # a model takes so many one by one, and more by each level's mean target
TAIL = 0.005  # the share of a number's values at each end that a probe need not predict


@dataclass(frozen=True, eq=False)
class Feature:
    """One column on the evaluation sample. Each array has an entry for every row.

    Attributes:
        codes: The row's bin.
        numbers: Its value, or its rank for an ordered category. None for other categories.
        missing: Whether it has no value.
        levels: For other categories, a number for its value. Unlike bins, these pool no rare ones.
    """

    name: str
    codes: Ints
    numbers: Floats | None
    missing: Bools
    levels: Ints | None = None

    @property
    def holds_classes(self) -> bool:
        """Whether a model that predicts this column should classify it, and not regress it.

        Categories without an order are classes, and so are up to 20 whole numbers or ordered
        levels, such as stars from 1 to 5. Numbers such as 0.5, 1.5 and 2.5 are amounts.
        """
        if self.numbers is None:
            return True
        distinct = np.unique(self.numbers[~self.missing])
        return len(distinct) <= FEW_VALUES and bool((distinct % 1 == 0).all())

    @property
    def has_many_levels(self) -> bool:
        return self.levels is not None and int(self.levels.max()) >= FEW_LEVELS

    @cached_property
    def scattered_levels(self) -> Ints | None:
        """Each row's level, if most rows have levels that no probe can predict, as of 1,000 stores.

        A probe can predict a level that has a bin and more than `NEIGHBOURS` rows. Many whole
        numbers count too, since they may be codes.
        """
        levels = self.levels
        if self.numbers is not None and not (self.numbers[~self.missing] % 1).any():
            levels = np.unique(self.numbers, return_inverse=True)[1]
        if levels is None:
            return None
        sizes = np.sort(np.bincount(levels[~self.missing]))
        named = FEW_LEVELS
        if self.numbers is None:
            named = min(max(named, int((sizes > NEIGHBOURS).sum())), MAX_LEVELS)
        return levels if 2 * sizes[:-named].sum() > sizes.sum() else None

    @property
    def labels(self) -> Ints | None:
        """Each row's level, for a category or for whole numbers that may be codes."""
        return self.scattered_levels if self.levels is None else self.levels

    @property
    def unpooled(self) -> Ints:
        """Each row's level for a category, however rare it is, and otherwise its bin."""
        return self.codes if self.levels is None else self.levels

    @cached_property
    def classes(self) -> Ints:
        """Each row's bin as a class from 0, commonest first."""
        return commonest_first(self.codes)

    def views(self) -> list[Floats]:
        """The column as matrices that a probe can try to predict.

        A category gives one, of one-hot classes. A number gives two: its ranks, and its values
        without their tails, since an embedding may hold either.
        """
        if self.numbers is None:
            return [indicators(self.classes, self.classes.max() + 1)]
        present = self.numbers[~self.missing]
        if not len(present):
            return [np.zeros((len(self.codes), 1), np.float32)]
        return [self.spread_out(ranks(present)), self.spread_out(winsorised(present, TAIL))]

    def spread_out(self, present: Floats) -> Floats:
        """The z-scores of the `present` values on their rows, then a flag if any row lacks one."""
        view = np.zeros((len(self.codes), 1 + self.missing.any()), np.float32)
        view[~self.missing, 0] = z_scores(present)
        view[self.missing, -1] = 2
        return view


def feature(column: Column, table: pa.Table) -> Feature:
    """The column's `Covariate`, with its levels unpooled and an infinite value as the outermost."""
    covariate = as_covariate(column, table)
    codes, numbers = covariate.codes, covariate.values
    missing = codes == column.bins.size - 1
    if numbers is not None:
        finite = numbers[np.isfinite(numbers)]
        numbers = (
            numbers.clip(finite.min(initial=np.inf), finite.max(initial=-np.inf))
            if len(finite)
            else np.sign(numbers)
        )
    elif column.bins.ordered_bins:
        numbers = np.where(missing, np.nan, codes)
    levels = level_numbers(column.reading.read(table)) if numbers is None else None
    return Feature(column.name, codes, numbers, missing, levels)


def commonest_first(values: Array) -> Ints:
    """A number from 0 for each distinct value."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    numbers: Ints = np.argsort(np.argsort(-counts, kind="stable"))[inverse]
    return numbers


def tree_matrix(features: Sequence[Feature]) -> Floats:
    """A column for each feature: a category's bin, or a number's rank with NaN if missing."""
    raw = [
        f.codes if f.numbers is None else np.where(f.missing, np.nan, f.views()[0][:, 0])
        for f in features
    ]
    return np.stack(raw, axis=1, dtype=np.float32)


def level_numbers(values: pa.Array | pa.ChunkedArray) -> Ints:
    """A number from 0 for each distinct value, missing included."""
    numbers: Ints = decoded(values).dictionary_encode("encode").indices.to_numpy().astype(np.intp)
    return numbers
