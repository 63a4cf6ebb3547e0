"""The rows on the map, which a saved file keeps."""

from dataclasses import dataclass

import numpy as np

from tabee.backends.batch import Batch
from tabee.model.count import vector_blocks
from tabee.model.model import Model
from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.reduction import KMEANS_DIMENSIONS, folded, reduced
from tabee.stats.units import Units
from tabee.threads import single_blas

MAP_ROWS = 3000  # more points would hide one another, and slow the layout
MAP_ROWS_PER_COHORT = 40  # enough to see


@dataclass(frozen=True, eq=False)
class MapSample:
    """The rows on the map: `uniform_rows` drawn evenly, then more from the small cohorts.

    `codes` holds their bins, of shape (columns, rows), `labels` the clusterer's raw labels, of
    shape (partitions, rows), and `points` their vectors in up to 32 dimensions. `units` numbers
    their units, and `keys` holds any `Dependence.fingerprints`.
    `comparable` holds their `comparable_points`, except in a file of format 1.
    """

    positions: Ints
    codes: Ints
    labels: Ints
    points: Floats
    uniform_rows: int
    units: Ints
    comparable: Floats | None = None
    keys: Ints | None = None


def map_sample(model: Model, batch: Batch, labels: Ints, uniform_rows: int) -> MapSample:
    table = model.schema.with_flags(batch.table)
    codes = [column.encode(table) for column in model.schema.with_target]
    points = _narrow_points(model.controlled(batch), model)
    comparable = comparable_points(batch, model) if model.geometry else None
    bins = np.array(codes, np.uint16)
    return MapSample(
        batch.row_numbers,
        bins,
        labels,
        points,
        uniform_rows,
        model.units(batch).labels,
        comparable,
        model.dependence.fingerprints(batch),
    )


def comparable_points(batch: Batch, model: Model) -> Floats:
    """Points in a few dimensions by a count sketch, which unlike PCA is not fitted to any rows."""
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
    # Outliers are clipped, or they alone would set the axes and the scale.
    far_groups = np.linalg.norm(space.inlier_centres - space.inlier_centres[0], axis=1)
    reach = np.float32(max(space.fence, *far_groups * 2))
    points *= (reach / np.maximum(np.sqrt(squared_norms(points)), reach))[:, None]
    return reduced(points, KMEANS_DIMENSIONS, np.random.default_rng(0))


def sample_units(model: Model, sample: MapSample) -> Units:
    """As `Model.units` gives them, without the rows."""
    units = model.dependence.with_stretches(Units.of(sample.units), sample.positions)
    return model.dependence.with_exemptions(units, model.schema.columns)
