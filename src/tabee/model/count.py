"""The one pass over every row, on any backend: put it in its cohorts, and count its bins."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.clustering.fit import Geometry
from tabee.clustering.pockets import FarRows, PocketSearch
from tabee.errors import TabeeError, counted, listing
from tabee.inputs.vectors import Vectors
from tabee.model.grouping import given_labels
from tabee.model.model import LEFT_OUT, Model
from tabee.progress import progress_bar
from tabee.stats import counting
from tabee.stats.arrays import Array, Floats, Ints, blocks, spans

_BLOCK_VALUES = 1 << 20  # a block's vectors and scores stay near the processor's cache

Labeller = Callable[[Batch], Ints]


@dataclass(frozen=True, eq=False)
class Counts:
    """What some rows add up to under a model. Rows are named by their positions in the table.

    tables: for each column, its rows by cohort (of all partitions, stacked) and by bin.
    broken: the rows whose vectors hold NaN or infinity.
    batches: the positions and the clusterer's raw labels of each batch that is in memory.
    far: the rows farthest from every centre, if a `PocketSearch` was given.
    """

    tables: Mapping[str, Floats]
    outliers: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    broken: tuple[int, ...] = ()
    zero_vectors: int = 0
    batches: tuple[tuple[Ints | range, Ints], ...] = ()
    far: FarRows | None = None

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            {name: table + other.tables[name] for name, table in self.tables.items()},
            np.concatenate([self.outliers, other.outliers]),
            self.broken + other.broken,
            self.zero_vectors + other.zero_vectors,
            self.batches + other.batches,
            self.far + other.far if self.far and other.far else None,
        )

    @property
    def sizes(self) -> Floats:
        """The rows in each of the stacked cohorts."""
        rows: Floats = next(iter(self.tables.values())).sum(axis=1)
        return rows

    def labels(self, table_rows: int) -> Ints | None:
        """The clusterer's raw labels, of shape (partitions, table rows). None if streamed."""
        if not self.batches:
            return None
        known = np.full((len(self.batches[0][1]), table_rows), LEFT_OUT, np.uint8)
        for positions, labels in self.batches:
            known[:, as_index(positions)] = labels
        return known


def count(model: Model, source: Source, pocket_search: PocketSearch | None = None) -> Counts:
    """Count every row of `source`, which need not be the rows that the model was fitted on."""
    if pocket_search:  # it travels to the workers, which have no use for its sample
        pocket_search = replace(pocket_search, sample=pocket_search.sample[:0])
    with progress_bar("Counting", source.rows) as bar:
        counts = source.total(
            functools.partial(count_batch, model, pocket_search=pocket_search), bar.update
        )
    refuse_broken(counts.broken)
    return counts


def count_batch(model: Model, batch: Batch, pocket_search: PocketSearch | None = None) -> Counts:
    nothing: Ints = np.zeros(0, np.intp)
    placed = Placement(nothing, nothing, nothing, 0, None)
    if model.geometry and (vectors := model.controlled(batch).vectors):
        placed = place(vectors, model.geometry, not model.grouping, pocket_search)
    labels = given_labels(model.grouping, batch) if model.grouping else placed.labels
    far = placed.far and replace(placed.far, positions=batch.positions_of(placed.far.positions))
    columns, table = model.schema.with_target, model.schema.with_flags(batch.table)
    bins = [column.bins.size for column in columns]
    cells = counting.count(labels, model.sizes, bins, lambda j: columns[j].encode(table))
    return Counts(
        {column.name: cells[:, span] for column, span in zip(columns, spans(bins), strict=True)},
        batch.positions_of(placed.outliers),
        _broken(batch, placed.broken),
        placed.zero_vectors,
        () if batch.streamed else ((batch.positions, labels),),
        far,
    )


def label(model: Model, batch: Batch) -> Ints:
    """The clusterer's raw labels for a batch, of shape (partitions, rows)."""
    if model.grouping:
        return given_labels(model.grouping, batch)
    assert model.geometry is not None
    vectors = model.controlled(batch).vectors
    assert vectors is not None
    return place(vectors, model.geometry).labels


class Placement(NamedTuple):
    """Some vectors' labels. The outliers, non-finite and far ones are named by their indices."""

    labels: Ints
    outliers: Ints
    broken: Ints
    zero_vectors: int
    far: FarRows | None


def place(
    vectors: Vectors,
    geometry: Geometry,
    assign: bool = True,
    pocket_search: PocketSearch | None = None,
) -> Placement:
    """Label vectors in every partition, a block at a time."""
    sizes, space = geometry.assigner.sizes, geometry.space
    labels = np.zeros((len(sizes), vectors.rows), np.uint8)
    outliers, broken, zeros, far = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)], 0, None
    for block, values in vector_blocks(vectors, sum(sizes)):
        points, outside, not_finite, lengths = space.place_and_measure(values)
        outliers.append(outside + block.start)
        broken.append(not_finite + block.start)
        if space.cosine:
            zeros += int((~values[values[:, 0] == 0].any(axis=1)).sum())
        if pocket_search:
            labels[:, block], found = pocket_search.label(points, lengths, block.start)
            far = far + found if far else found
        elif assign:
            labels[:, block] = geometry.label(points)
    return Placement(labels, np.concatenate(outliers), np.concatenate(broken), zeros, far)


def vector_blocks(vectors: Vectors | None, scores: int = 0) -> Iterator[tuple[slice, Array]]:
    """The vectors in blocks that leave room for this many `scores` for each row."""
    if vectors is not None:
        for block in blocks(vectors.rows, max(64, _BLOCK_VALUES // (vectors.dimensions + scores))):
            yield block, vectors.read(block)


def finite_vectors(sample: Batch, source: Source) -> Array:
    """A sample's vectors. If any is not finite, the error names all such rows of the source."""

    def broken(batch: Batch) -> tuple[int, ...]:
        finite = [np.isfinite(values).all(axis=1) for _, values in vector_blocks(batch.vectors)]
        return _broken(batch, np.flatnonzero(~np.concatenate(finite)))

    assert sample.vectors is not None
    vectors = sample.vectors.read(slice(0, len(sample)))
    if not np.isfinite(vectors).all():
        refuse_broken(source.total(broken))
    return vectors


def refuse_broken(rows: tuple[int, ...]) -> None:
    if rows:
        raise TabeeError(
            "the embedding has non-finite values (NaN or infinity) in "
            f"{counted(len(rows), 'row')}: {listing(rows)} (counting from 0). Drop those rows from "
            "both the table and the embedding, or embed them again."
        )


def as_index(positions: Ints | range) -> Ints | slice:
    return slice(positions.start, positions.stop) if isinstance(positions, range) else positions


def _broken(batch: Batch, rows: Ints) -> tuple[int, ...]:
    positions = tuple(batch.positions_of(rows).tolist())
    if batch.streamed:  # the error can then name the partition, and spares the rest of the pass
        refuse_broken(positions)
    return positions
