"""The bounded sample of the rows on which a model is fitted."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch, joined
from tabee.backends.sampling import rows_at, top_up
from tabee.backends.source import Source
from tabee.clustering.pockets import MissedPockets
from tabee.clustering.space import Space, fit_space
from tabee.columns.readings import Column
from tabee.columns.schema import Schema
from tabee.model.dependence import Dependence
from tabee.model.grouping import given_labels
from tabee.options import Options
from tabee.progress import progress_bar
from tabee.stats.arrays import Array, Bools, Floats, Ints, centred, one_hot
from tabee.stats.units import Units

# Deciles and centres from this many rows are within about a hundredth of those from all rows.
SAMPLE_ROWS = 16_384
ROWS_PER_COHORT = 256  # enough for a small cohort's values to get bins


def sample_size(source: Source) -> int:
    """Wide vectors get fewer rows, which bounds the time and the memory."""
    width = max(source.dimensions, 1)
    return min(SAMPLE_ROWS, max(4096, SAMPLE_ROWS * 384 // width), 2**25 // width)


def fitting_sample(
    source: Source,
    grouping: Column | None,
    sizes: Sequence[int],
    seed: int,
    missed: MissedPockets | None,
) -> tuple[Batch, int]:
    """A uniform draw followed by more rows of small cohorts or `missed` pockets, and its length."""
    with progress_bar("Sampling", source.rows) as bar:
        uniform = source.sample(sample_size(source), seed, bar.update)
    if missed:
        more = np.setdiff1d(missed.positions, uniform.row_numbers)
        return joined([uniform, rows_at(source, more)]), len(uniform)
    if grouping is None:
        return uniform, len(uniform)
    label = functools.partial(given_labels, grouping)
    batches = top_up(source, uniform, label, [np.array(sizes)], ROWS_PER_COHORT, seed)
    return joined(batches), len(uniform)


@dataclass(frozen=True, eq=False)
class Sample:
    """Sampled rows without their outliers, which take no part in the fit.

    drawn: how many of the first are a uniform draw. The others only make small cohorts known.
    rows: how many rows of the table they stand for.
    points: their vectors in the working `space`. Without vectors, they mark the given cohorts.
    """

    batch: Batch
    drawn: int
    rows: int
    space: Space | None
    points: Floats
    units: Units

    @classmethod
    def of(
        cls,
        batch: Batch,
        drawn: int,
        rows: int,
        vectors: Array | None,
        given: Ints | None,
        options: Options,
        missed: MissedPockets | None = None,
    ) -> Sample:
        """Outliers stay if the cohorts are `given`. `missed` pockets are no outliers."""
        if vectors is None:
            assert given is not None
            marks = centred(one_hot(given, [int(given.max()) + 1]).T).astype(np.float32, "C")
            return cls(batch, drawn, rows, None, marks, Units.separate(len(batch)))
        space = fit_space(vectors[:drawn], cosine=options.metric == "cosine")
        if missed:
            space = replace(space, inlier_centres=np.vstack([space.inlier_centres, missed.centres]))
        points, outliers, _ = space.place(vectors)
        if len(outliers) and given is None:
            inside = np.delete(np.arange(len(batch)), outliers)
            batch, points = batch.select(inside), points[inside]
            drawn, rows = int(np.searchsorted(inside, drawn)), rows - len(outliers)
        return cls(batch, drawn, rows, space, points, Units.separate(len(batch)))

    @property
    def table(self) -> pa.Table:
        return self.batch.table

    @property
    def is_uniform(self) -> Bools:
        return np.arange(len(self.batch)) < self.drawn

    @cached_property
    def uniform(self) -> Sample:
        """The uniform draw alone, which is in table order."""
        if self.drawn == len(self.batch):
            return self
        first_rows = slice(0, self.drawn)
        return replace(
            self,
            batch=self.batch.select(first_rows),
            points=self.points[first_rows],
            units=self.units.select(first_rows),
        )

    def with_units(self, dependence: Dependence) -> Sample:
        return replace(self, units=dependence.units(self.batch, self.points, self.rows))

    def with_stretches(self, dependence: Dependence) -> Sample:
        return replace(self, units=dependence.with_stretches(self.units, self.batch.row_numbers))

    def with_flags(self, schema: Schema) -> Sample:
        return replace(self, batch=replace(self.batch, table=schema.with_flags(self.table)))
