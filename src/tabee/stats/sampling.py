"""Which rows to take, when fewer than all will do."""

import numpy as np

from tabee.stats.arrays import Ints

# Sample sizes at which a proportion has a standard error of at most 2.2, 1.1 and 0.8 points.
ROUGH_ROWS, FAIR_ROWS, FINE_ROWS = 512, 2048, 4096


def draw(rows: int, size: int, seed: int) -> Ints:
    """A simple random sample of this many rows, in order, for figures that users see."""
    if size >= rows:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False, shuffle=False))


def subsample(rows: int, most: int) -> Ints:
    """At most this many rows, in order: one at random from each of `most` equal stretches.

    That covers a sorted table evenly, and unlike a stride, it cannot fall in step with a cycle.
    """
    if rows <= most:
        return np.arange(rows)
    starts = np.arange(most + 1) * rows // most
    offsets: Ints = (np.random.default_rng(0).random(most) * np.diff(starts)).astype(int)
    return offsets + starts[:-1]
