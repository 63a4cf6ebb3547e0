"""The two bounded samples of the rows: one to fit the model on, and one to draw the map from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabee.backends.batch import Batch, joined
from tabee.backends.sampling import top_up
from tabee.backends.source import Source
from tabee.columns.readings import Column
from tabee.model.count import vector_blocks
from tabee.model.grouping import given_labels
from tabee.model.model import Model
from tabee.progress import progress_bar
from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.reduction import KMEANS_DIMENSIONS, folded, reduced
from tabee.threads import single_blas

# Deciles and centres from this many rows are within about a hundredth of those from all rows.
SAMPLE_ROWS = 16_384
ROWS_PER_COHORT = 256  # enough to make a small cohort's own values known
MAP_ROWS = 3000  # more points would hide one another, and slow the layout
MAP_ROWS_PER_COHORT = 40  # enough to see


def sample_size(source: Source) -> int:
    """Wide vectors get fewer rows, which bounds the time and the memory."""
    width = max(source.dimensions, 1)
    return min(SAMPLE_ROWS, max(4096, SAMPLE_ROWS * 384 // width), 2**25 // width)


def fitting_sample(
    source: Source, grouping: Column | None, sizes: Sequence[int], seed: int
) -> tuple[Batch, int]:
    """A uniform draw followed by more rows of the user's small cohorts, and the draw's length."""
    with progress_bar("Sampling", source.rows) as bar:
        uniform = source.sample(sample_size(source), seed, bar.update)
    if grouping is None:
        return uniform, len(uniform)
    label = functools.partial(given_labels, grouping)
    batches = top_up(source, uniform, label, [np.array(sizes)], ROWS_PER_COHORT, seed)
    return joined(batches), len(uniform)


@dataclass(frozen=True, eq=False)
class MapSample:
    """The rows on the map: `uniform_rows` drawn evenly, then more from the small cohorts.

    `codes` holds their bins, of shape (columns, rows), `labels` the engine's, of shape
    (partitions, rows), and `points` their vectors in up to 32 dimensions. `comparable` holds their
    `comparable_points`, except in a file of format 1.
    """

    positions: Ints
    codes: Ints
    labels: Ints
    points: Floats
    uniform_rows: int
    comparable: Floats | None = None


def map_sample(model: Model, batch: Batch, labels: Ints, uniform_rows: int) -> MapSample:
    table = model.schema.with_flags(batch.table)
    codes = [column.encode(table) for column in model.schema.with_target]
    points = _narrow_points(model.controlled(batch), model)
    comparable = comparable_points(batch, model) if model.geometry else None
    bins = np.array(codes, np.uint16)
    return MapSample(batch.row_numbers, bins, labels, points, uniform_rows, comparable)


def comparable_points(batch: Batch, model: Model) -> Floats:
    """Points in a few dimensions that were not fitted to any rows, so new rows fare no worse."""
    space = model.require_geometry("drift").space
    blocks = vector_blocks(model.controlled(batch).vectors)
    middle = space.inlier_centres[0].astype(np.float32)
    return np.concatenate([folded(space.place(values)[0] - middle) for _, values in blocks])


@single_blas()
def _narrow_points(batch: Batch, model: Model) -> Floats:
    if model.geometry is None:
        return np.zeros((len(batch), 0), np.float32)
    space = model.geometry.space
    points = np.concatenate([space.place(values)[0] for _, values in vector_blocks(batch.vectors)])
    points -= space.inlier_centres[0].astype(np.float32)
    # Outliers are drawn in, or they alone would set the axes and the scale.
    far_groups = np.linalg.norm(space.inlier_centres - space.inlier_centres[0], axis=1)
    reach = np.float32(max(space.fence, *far_groups * 2))
    points *= (reach / np.maximum(np.sqrt(squared_norms(points)), reach))[:, None]
    return reduced(points, KMEANS_DIMENSIONS, np.random.default_rng(0))
