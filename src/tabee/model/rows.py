"""The rows behind an explanation, for the questions that counts alone cannot answer."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tabee.backends.batch import Batch, joined
from tabee.backends.memory import MemorySource
from tabee.backends.on_spark import SparkPartitions
from tabee.backends.sampling import top_up
from tabee.backends.streamed import StreamedSource
from tabee.columns.readings import Column, with_flags
from tabee.data.record import Data
from tabee.errors import TabeeError
from tabee.model.count import Counts, Labeller, as_index, count, label
from tabee.model.describing import Description, Split, describe
from tabee.model.map_sample import MAP_ROWS, MAP_ROWS_PER_COHORT, MapSample, map_sample
from tabee.model.model import Model, Partition
from tabee.stats import counting
from tabee.stats.arrays import Floats, Ints, spans

HELD_ROWS = 200_000  # a share of 1% among this many is known to within a twentieth of itself


@dataclass(frozen=True, eq=False)
class CountedRows:
    """The input, with the model that was fitted to it and the counts that it gave."""

    data: Data
    model: Model
    counts: Counts

    @cached_property
    def _known(self) -> Ints | None:
        return self.counts.labels(self.data.table_rows)

    @property
    def _label(self) -> Labeller:
        if self._known is None:  # it travels to the workers, so it holds the model alone
            return functools.partial(label, self.model)
        return functools.partial(_look_up, self._known)

    @property
    def _countable(self) -> Model:
        if "target" in self.data.roles:
            return self.model
        # A target that was an array is not among the rows that come with a saved explanation.
        return replace(self.model, schema=replace(self.model.schema, target=None))

    @property
    def keys(self) -> Sequence[str]:
        """The columns that say which row a label belongs to."""
        on_spark = isinstance(getattr(self.data.source, "partitions", None), SparkPartitions)
        # Spark orders the files as it likes, so positions alone would not lead back to the rows.
        return self.data.keys or (self.model.schema.identifiers if on_spark else ())

    def cohort_of(self, k: int) -> Labeller:
        """The function that gives the cohort of each row in a batch."""
        return functools.partial(_number, self.model.partition(k), self._label)

    def labels(self, k: int) -> Any:
        """An array, or for Dask and Spark, the lazy labels in the user's own kind of frame."""
        if isinstance(self.data.source, StreamedSource):
            return self.data.source.labels(self.cohort_of(k))
        assert self._known is not None
        return self.model.partition(k).number(self._known)

    def recounted(self, tolerance: float = 0) -> CountedRows | None:
        """These rows counted afresh; None if more than this share of the counts has changed."""
        model = self._countable
        fresh, before = count(model, self.data.source), self.counts.tables
        used = model.places(*model.partitions)
        moved = sum(np.abs(new - before[name])[used].sum() for name, new in fresh.tables.items())
        if moved > tolerance * sum(table.sum() for table in fresh.tables.values()):
            return None
        again = replace(self, counts=replace(fresh, tables={**before, **fresh.tables}))
        pairs = zip(fresh.batches, self.counts.batches, strict=False)
        return again if all(np.array_equal(new[1], old[1]) for new, old in pairs) else None

    def unchanged(self) -> CountedRows:
        """These rows, unless they would now give an answer that disagrees with their counts."""
        refusal = TabeeError(
            "the table or the embedding was changed in place after it was explained. Explain it "
            "again, from a copy if you will go on to change it."
        )
        try:
            if self.recounted():
                return self
        except TabeeError as error:  # they could be counted before
            raise TabeeError(f"{refusal} Reading it now fails: {error}") from error
        raise refusal

    def in_memory(self) -> CountedRows:
        """These rows, or a sample of them if they are streamed, for work that takes many passes."""
        source = self.data.source
        if not isinstance(source, StreamedSource):
            return self
        size = min(HELD_ROWS, 2**26 // max(source.dimensions, 1))
        held = MemorySource(source.sample(size, self.model.options.seed))
        return replace(self, data=replace(self.data, source=held))

    def split(self, k: int, pair: Sequence[int] = ()) -> Split:
        """The cohorts of one k, or just a `pair` of them."""
        partition = self.model.partition(k)
        sizes = next(iter(self.counts.tables.values())).sum(axis=1)[self.model.places(partition)]
        if not pair:
            return Split(self.cohort_of(k), sizes)
        renumbered = np.full(k + 1, -1)
        renumbered[[*pair]] = 0, 1
        return Split(functools.partial(_take, renumbered, self.cohort_of(k)), sizes[[*pair]])

    def describe(self, splits: Sequence[Split], *, check: bool = True) -> list[Description] | None:
        """With `check`, None if the columns of the rules no longer give the stored counts."""
        try:
            found = describe(self._countable, self.data.source, splits)
            rules = [rule for description in found for rule in description.rules if rule]
            used = {leaf.column for rule in rules for leaf in rule.predicate.conditions}
            return found if not check or self._agree(used) else None
        except TabeeError:
            if check:
                return None
            raise

    def _agree(self, names: Collection[str]) -> bool:
        """Whether these columns' counts are as stored. Remembered labels spare the vectors."""
        columns = [column for column in self.model.schema.columns if column.name in names]
        work = functools.partial(_count_columns, self.model.sizes, columns, self._label)
        used = self.model.places(*self.model.partitions)
        return not columns or np.array_equal(
            self.data.source.total(work)[used],
            np.hstack([self.counts.tables[column.name][used] for column in columns]),
        )

    def of_cohort(self, k: int, number: int, parent: str) -> Data:
        """The input of a drill-down into one cohort."""
        cohort_of = self.cohort_of(k)
        source = self.data.source.filter(functools.partial(_is_in, cohort_of, number))
        roles = {role: name for role, name in self.data.roles.items() if role != "cohorts"}
        return replace(self.data, source=source, roles=roles, notes=(), parent=parent)

    def draw_for_map(self) -> list[Batch]:
        """A uniform sample, then any more rows that small cohorts need in order to be seen."""
        source, seed = self.data.source, self.model.options.seed
        sizes = [self.counts.sizes[span] for span in spans(self.model.sizes)]
        uniform = source.sample(MAP_ROWS, seed)
        return top_up(source, uniform, self._label, sizes, MAP_ROWS_PER_COHORT, seed)

    def map_sample(self, batches: list[Batch]) -> MapSample:
        batch = joined(batches)
        return map_sample(self.model, batch, self._label(batch), len(batches[0]))


def _look_up(known: Ints, batch: Batch) -> Ints:
    return known[:, as_index(batch.positions)]


def _number(partition: Partition, label: Labeller, batch: Batch) -> Ints:
    return partition.number(label(batch))


def _take(lookup: Ints, cohort_of: Labeller, batch: Batch) -> Ints:
    return lookup[cohort_of(batch)]


def _count_columns(
    sizes: Sequence[int], columns: Sequence[Column], label: Labeller, batch: Batch
) -> Floats:
    bins = [column.bins.size for column in columns]
    table = with_flags(batch.table, (column.reading for column in columns))
    return counting.count(label(batch), sizes, bins, lambda j: columns[j].encode(table))


def _is_in(cohort_of: Labeller, number: int, batch: Batch) -> Any:
    return cohort_of(batch) == number
