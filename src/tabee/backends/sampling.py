"""Samples in which small cohorts are not lost."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.stats.arrays import Bools, Floats, Ints


def top_up(
    source: Source,
    uniform: Batch,
    label: Callable[[Batch], Ints],
    sizes: Sequence[Floats | Ints],
    wanted: int,
    seed: int,
) -> list[Batch]:
    """The uniform sample, then more rows of each cohort of which it holds under `wanted`.

    `label` gives labels of shape (partitions, rows), and `sizes[p][label]` is a cohort's size.
    """
    rate = len(uniform) / source.rows
    chances = [np.minimum(wanted / np.maximum(size, 1), 1) * (size > 0) for size in sizes]
    chances = [np.where(rates > rate, rates, 0) for rates in chances]
    if not any(rates.any() for rates in chances):
        return [uniform]
    taken = uniform.row_numbers

    def drawn(batch: Batch) -> Bools:
        chance = np.max(
            [rates[labels] for rates, labels in zip(chances, label(batch), strict=True)], 0
        )
        keep: Bools = row_uniform(batch.row_numbers, seed) < chance
        keep[keep] = ~np.isin(batch.row_numbers[keep], taken)
        return keep

    more = source.filter(drawn).gather()
    return [uniform, more] if len(more) else [uniform]


def row_uniform(rows: Ints, seed: int) -> Floats:
    """A uniform number in [0, 1) for each row, however the rows are batched (SplitMix64)."""
    state = (rows.astype(np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    numbers: Floats = (state >> np.uint64(11)).view(np.int64) * 2.0**-53
    return numbers


def rows_at(source: Source, positions: Ints) -> Batch:
    """The rows at these positions of the user's table, in table order."""
    return source.filter(functools.partial(is_among, positions)).gather()


def is_among(positions: Ints, batch: Batch) -> Bools:
    return np.isin(batch.row_numbers, positions)
