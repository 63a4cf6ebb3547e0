"""Many new levels, such as stores, that are each too rare to stand out alone."""

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import ManyNewLevels
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.sets import Sets, SharedColumn
from tabee.stats.bins import MAX_LEVELS, RARE_LEVEL_ROWS


def many_new_levels(shared: SharedColumn, named_rows: int, sets: Sets) -> ManyNewLevels | None:
    """More rows on levels without a bin than chance gives, beyond the `named_rows` already found.

    Fresh rows of one population do bring new levels. Good and Turing's estimate of their share is
    that of the explained rows whose level would have had no bin without them.
    """
    counts, unseen = shared.counts, shared.unseen_bins
    old_rows, new_rows = counts.old[:-1].sum(), counts.new[:-1].sum()
    lucky, fewest = _lucky_rows(shared, sets.fitted_share)
    by_chance, found = counts.old[-2] + lucky, counts.new[unseen].sum()
    test = Histograms(
        np.array([by_chance, old_rows - by_chance]),
        np.array([found - named_rows, new_rows - found]),
        counts.inflation * (fewest + 1),  # a level enters or leaves the estimate with all its rows
    )
    least = max(thresholds.LEAST_MOVED, thresholds.LEAST_RELATIVE * test.pooled.min())
    alpha = thresholds.MANY_LEVELS_ALPHA / len(sets.columns)
    if not old_rows or test.change[0] < least or test.exact_p_value() >= alpha:
        return None
    expected, now = by_chance / old_rows, found / new_rows
    # The other rows are taken to be like the explained ones, of which `expected` have no bin.
    size = (now - expected) / (1 - expected) * new_rows / sets.source.rows
    return ManyNewLevels(
        "warning",
        (shared.name,),
        float(expected),
        float(now),
        bool(counts.old[-2]),
        size=float(size),
        variable=shared,
        novel=unseen[shared.new_codes],
    )


def _lucky_rows(shared: SharedColumn, fitted_share: float) -> tuple[float, float]:
    """A bound on the rows whose level got a bin by chance, and the count that ensured a bin."""
    listed, other = shared.counts.old[:-2], shared.counts.old[-2]
    fewest = float(RARE_LEVEL_ROWS)
    if not other or len(listed) > MAX_LEVELS:  # every level that was seen has a bin
        fewest = 1
    elif len(listed) == MAX_LEVELS:  # levels as common as the rarest listed one may have none
        fewest = max(fewest, float(listed.min()) * fitted_share + 1)
    if fitted_share == 1:
        return float(listed[listed <= fewest * shared.counts.inflation].sum()), fewest
    # Which rows were fitted is not known. But the luckiest share q of levels is ahead, on average,
    # by under √(2 ln(1/q)) standard deviations.
    ahead = np.sqrt(2 * np.log1p(other / max(listed.sum(), 1)))
    luck = 1 if fewest == 1 else 1 + ahead * np.sqrt(listed * fitted_share)
    return float(np.minimum(listed, luck * shared.counts.inflation).sum()), fewest
