"""The working space: vectors as well-scaled float32 points, and the outliers among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabee.errors import TabeeError
from tabee.stats.arrays import Array, Bools, Floats, Ints, squared_distances, squared_norms
from tabee.stats.sampling import subsample

# The body of an embedding is the ball around its median that holds this share of the rows. A few
# wild rows in a hundred would not change its radius. In a small table it leaves out a handful.
BODY_SHARE = 0.98
HANDFUL = 10
FENCE = 4.0  # an outlier lies this many body radii out, where no Gaussian or Laplace tail reaches
FAR_GROUP_ROWS = 20  # this many far vectors together are enough to explain, so they are a group
_FARTHEST = 1e12  # squares and sums of this still fit float32


@dataclass(frozen=True, eq=False)
class Space:
    """How vectors become points: `(vector - offset) / scale`, after scaling to length 1 for cosine.

    A point is an outlier if it lies over `fence` from all `inlier_centres`. The first of those is
    the middle of the embedding, and the others mark its far groups.
    """

    cosine: bool
    offset: Floats
    scale: float
    inlier_centres: Floats
    fence: float

    @property
    def dimensions(self) -> int:
        return len(self.offset)

    @cached_property
    def _moves(self) -> bool:
        return self.scale != 1 or bool(self.offset.any())

    def place(self, vectors: Array) -> tuple[Floats, Ints, Ints]:
        """The points of some vectors, with the indices of the outliers and the non-finite ones.

        Ordinary float32 vectors are returned as they are, without a copy.
        """
        return self.place_and_measure(vectors)[:3]

    def place_and_measure(self, vectors: Array) -> tuple[Floats, Ints, Ints, Floats]:
        """What `place` gives, and the points' squared lengths, which it works out anyway."""
        with np.errstate(over="ignore", invalid="ignore"):
            points = directions_of(vectors) if self.cosine else vectors
            if self._moves:
                points = (points - self.offset) / self.scale
            points = _as_float32(points)
            surely_inside = min(self.fence, _FARTHEST) - float(
                np.linalg.norm(self.inlier_centres[0])
            )
            if vectors.dtype == np.float16 and not self.cosine:
                surely_inside = min(surely_inside, 65_536)  # where `_as_float32` puts inf and NaN
            lengths = squared_norms(points)
            suspects = np.flatnonzero(~(lengths < max(surely_inside, 0) ** 2))
        if not len(suspects):
            return points, suspects, suspects, lengths
        finite = np.isfinite(vectors[suspects]).all(axis=1)
        points = points.copy()
        points[suspects] = np.nan_to_num(points[suspects]).clip(-_FARTHEST, _FARTHEST)
        nearest = squared_distances(points[suspects].astype(float), self.inlier_centres).min(axis=1)
        return points, suspects[finite & (nearest > self.fence**2)], suspects[~finite], lengths

    def restore(self, points: Floats) -> Floats:
        """Points in the user's own units."""
        return points * self.scale + self.offset if self._moves else points


@np.errstate(over="ignore", under="ignore")
def fit_space(sample: Array, *, cosine: bool) -> Space:
    """The space for an embedding, from a sample of its finite vectors."""
    vectors = directions_of(sample) if cosine else sample
    some = vectors[subsample(len(vectors), 255)].astype(float)
    middle = np.quantile(some, 0.5, axis=0, method="lower")
    exact = vectors.dtype.itemsize <= 2 or vectors.dtype == np.float32
    centred = _as_float32(vectors) - middle.astype(np.float32) if exact else vectors - middle
    radii = np.sqrt(squared_norms(centred))
    if not 1e-12 < np.median(radii) <= radii.max() < 1e12:  # the squares left their range
        radii = np.hypot.reduce(vectors - middle, axis=1, initial=0)
    outside = max(round((1 - BODY_SHARE) * len(radii)), min(HANDFUL, len(radii) // 10))
    body = float(np.partition(radii, -1 - outside)[-1 - outside])
    radius = body or float(radii.max()) or 1.0
    if radius == np.inf:
        raise TabeeError("the embedding's values are too large to subtract. Divide it by 1e10.")
    # float32 keeps enough digits of such vectors as they are, which spares a copy of each block.
    ordinary = 1e-4 < radius < 1e4 and np.hypot.reduce(middle, initial=0) < 2 * radius
    offset, scale = (np.zeros_like(middle), 1.0) if ordinary else (middle, radius)
    radius, radii = radius / scale, radii.astype(float) / scale
    far = (vectors[(radii > FENCE * radius / 2) & (radii < _FARTHEST)] - offset) / scale
    inlier_centres = np.vstack([(middle - offset) / scale, far[_in_company(far, 2 * radius)]])
    return Space(cosine, offset, scale, inlier_centres, FENCE * radius)


def _in_company(points: Floats, reach: float) -> Bools:
    """Which points have enough others within `reach` to form a group."""
    company: Bools = (squared_distances(points, points) <= reach**2).sum(axis=1) >= FAR_GROUP_ROWS
    return company


def directions_of(vectors: Array) -> Floats:
    """Vectors scaled to length 1. Zero vectors have no direction and stay zero."""
    values = vectors.astype(np.result_type(vectors.dtype, np.float32), copy=False)
    with np.errstate(over="ignore"):
        lengths = np.sqrt(squared_norms(values))
    extreme = ~((lengths > 1e-12) & (lengths < 1e12))
    directions: Floats = values / np.where(extreme, 1, lengths)[:, None]
    if extreme.any():  # their squares leave the range of a float, so they are scaled twice
        peaks = np.abs(values[extreme]).max(axis=1, keepdims=True)
        tamed = values[extreme] / np.where(peaks > 0, peaks, 1)
        directions[extreme] = tamed / np.sqrt(squared_norms(tamed)).clip(1)[:, None]
    return directions


def _as_float32(values: Array) -> Floats:
    if values.dtype != np.float16:
        return values.astype(np.float32, copy=False)
    # NumPy widens float16 one value at a time; moving the bits is ten times faster.
    bits = values.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x70000000
    widened = bits.view(np.float32)
    widened *= np.float32(2.0**112)
    return widened
