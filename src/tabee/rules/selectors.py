"""The run of ordered steps, or the set of levels, that gives a rule the best F1.

F1 is 2·hits / (cohort + matches). It exceeds F exactly when hits − matches·F/2 exceeds a constant,
and that *gain* adds up over steps. So the best choice for a given F is easy to find, its own F1 is
the next F, and a few rounds converge (Dinkelbach, 1967).

Histograms hold many searches and many columns at once. A column's last step is "missing".
"""

from dataclasses import dataclass

import numpy as np

from tabee.stats.arrays import Bools, Floats, Ints, best_range

# Prices are complexity penalties: what each part of a condition must add to F1 to be kept.
LEVEL_PRICE = 0.0015  # one more level in a list, or "or is missing"
BAND_PRICE = 0.004  # a second edge, so that two or three codes are listed instead
LACK_PRICE = 0.005  # saying what the cohort lacks, rather than what it has
NEGATION_PRICE = 0.004  # so that three levels are listed, but "not x" stands in for four
LONG_LIST_PRICE = 0.015  # a list too long to read, whatever its length
ROW_PRICE = 0.5  # in rows, the least gain of a level: less is usually chance
MOST_EXCLUDED = 5  # "none of 155 values" says nothing


@dataclass(frozen=True)
class Baseline:
    """The rule's counts before a slot is filled. Every array broadcasts to (searches, columns).

    hits: the cohort's rows that the rest of the rule matches already (true positives).
    base: the cohort's size, plus the matches of the rest of the rule.
    size: the cohort's size.
    f1: a first guess at the F1 within reach.
    price_scale: the factor on every price.
    row: the weight of one counted row.
    """

    hits: Floats
    base: Floats
    size: Floats
    f1: Floats
    price_scale: Floats
    row: Floats

    def f1_with(self, hits: Floats, matches: Floats) -> Floats:
        return 2 * (self.hits + hits) / (self.base + matches)

    @property
    def level_gain(self) -> Floats:
        """The gain that pays for a level."""
        gain: Floats = np.maximum(LEVEL_PRICE * self.price_scale * self.size, ROW_PRICE * self.row)
        return gain


@dataclass(frozen=True)
class Runs:
    """For each search and column, the steps from `start` up to `stop`, and perhaps "missing"."""

    f1: Floats
    price: Floats
    start: Ints
    stop: Ints
    missing: Bools


@dataclass(frozen=True)
class Sets:
    """For each search and column, the `listed` levels, or all others where `negated`."""

    f1: Floats
    price: Floats
    listed: Bools
    negated: Bools


def best_runs(hits: Floats, matches: Floats, baseline: Baseline, lack: Floats, rounds: int) -> Runs:
    """Histograms have shape (searches, columns, steps). `lack` prices a run from the first step."""
    searches, columns, edges = hits.shape
    below = np.zeros((2, *hits.shape), np.float32)
    np.cumsum(hits[..., :-1], axis=2, out=below[0, ..., 1:])
    np.cumsum(matches[..., :-1], axis=2, out=below[1, ..., 1:])
    flat, origins = below.reshape(2, -1), np.arange(0, hits.size, edges).reshape(searches, columns)
    absent, level_gain = np.stack([hits[..., -1], matches[..., -1]]), baseline.level_gain
    # Three shapes compete: up to an edge, from an edge, and between two.
    ends = np.zeros((2, 3, searches, columns), np.intp)
    ends[1, 1] = edges - 1
    prices = np.zeros((3, searches, columns), np.float32)
    prices[0], prices[2] = lack, BAND_PRICE + lack
    f1 = baseline.f1
    for _ in range(rounds):
        gain = below[0] - below[1] * (f1 / 2)[..., None]
        ends[1, 0], ends[0, 1] = gain.argmax(axis=2), gain.argmin(axis=2)
        ends[:, 2] = best_range(gain)
        missing = absent[0] - absent[1] * f1 / 2 > level_gain
        at_ends = flat.take(origins + ends, axis=1)
        scores = baseline.f1_with(*(at_ends[:, 1] - at_ends[:, 0] + (absent * missing)[:, None]))
        best = (scores - prices * baseline.price_scale).argmax(
            axis=0
        ) * origins.size + origins // edges
        f1 = scores.take(best)
    start, stop = ends.reshape(2, -1).take(best, axis=1)
    return Runs(f1, prices.take(best) + LEVEL_PRICE * missing, start, stop, missing)


def best_sets(
    hits: Floats, matches: Floats, sizes: Ints, baseline: Baseline, lack: Floats, rounds: int
) -> Sets:
    """Histograms have shape (searches, levels), with columns of these `sizes` side by side.

    `lack` is an extra price for each level. A column's last but one is "other", never listed:
    its entry is an extra price for "not".
    """
    starts = sizes.cumsum() - sizes
    shape = (len(hits), len(sizes))

    def per_column(values: Floats | Bools) -> Floats:
        sums: Floats = np.add.reduceat(values, starts, axis=1, dtype=np.float32)
        return sums

    def per_level(values: Floats) -> Floats:
        return values if values.shape[1] == 1 else values.repeat(sizes, axis=1)

    unit = baseline.price_scale * baseline.size  # the gain that a whole point of F1 is worth
    nameable = np.ones(hits.shape[1], np.float32)
    nameable[starts + sizes - 2] = 0
    extra, negation = lack * per_level(unit), NEGATION_PRICE + lack[starts + sizes - 2]
    short, long = baseline.level_gain, ROW_PRICE * baseline.row
    all_hits, all_matches, f1 = per_column(hits), per_column(matches), baseline.f1
    for _ in range(rounds):
        gain = (hits - matches * per_level(f1 / 2)) * nameable
        unwanted = np.maximum(-gain - per_level(short), 0)
        merits = np.empty((3, *shape), np.float32)
        merits[0] = per_column(np.maximum(gain - extra - per_level(short), 0))
        merits[1] = per_column(np.maximum(gain - per_level(long), 0)) - LONG_LIST_PRICE * unit
        merits[2] = all_hits - all_matches * f1 / 2 + per_column(unwanted) - negation * unit
        merits[2][per_column(unwanted > 0) > MOST_EXCLUDED] = -np.inf
        form = merits.argmax(axis=0)
        negated = form == 2
        sign = np.where(negated, np.float32(-1), np.float32(1))
        listed = gain * per_level(sign) > per_level(np.where(form == 1, long, short))
        f1 = baseline.f1_with(
            negated * all_hits + sign * per_column(hits * listed),
            negated * all_matches + sign * per_column(matches * listed),
        )
    length = per_column(listed)
    price = np.minimum(LEVEL_PRICE * (length - 1), LONG_LIST_PRICE) + negation * negated
    price += per_column(listed * lack) + ROW_PRICE * np.maximum(length - 1, 0) * baseline.row / unit
    return Sets(f1, price, listed, negated)
