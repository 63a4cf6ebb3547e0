"""Does a column of many values tie its rows together, as a customer's key does?"""

import numpy as np

from tabee.stats.arrays import Floats, Ints, squared_norms
from tabee.stats.sampling import FAIR_ROWS, subsample
from tabee.stats.significance import SMALL_SAMPLE
from tabee.stats.steps import SHORT_SHARE

PAIRS_PER_VALUE = 8  # so that no common value, such as zero, dominates the estimate
LEAST_TIE = 0.1
SURE = 4.0  # standard errors; every many-valued column of a wide table gets this test


def tie(codes: Ints, points: Floats) -> float:
    """The share of the points' variance that lies between a column's single values; 0 if unsure.

    Rows with the same code are compared with rows of the next code. So a number that acts on the
    points smoothly ties nothing, however strongly it acts. A code of -1 is missing.
    """
    rng = np.random.default_rng(0)
    # Shuffled, because neighbours in the table may be alike anyway.
    rows = rng.permutation(np.flatnonzero(codes >= 0))
    rows, sizes = rows[np.argsort(codes[rows], kind="stable")], np.bincount(codes[rows])
    sizes = sizes[sizes > 0]
    starts, value = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    rank = np.arange(len(rows)) - starts[value]
    places = np.flatnonzero((rank > 0) & (rank <= PAIRS_PER_VALUE) & (value > 0))
    if len(places) < SMALL_SAMPLE:
        return 0.0
    places = places[subsample(len(places), FAIR_ROWS)]
    lower = value[places] - 1
    partners = rows[places - 1], rows[starts[lower] + rank[places] % sizes[lower]]
    same, next_value, random = (
        squared_norms(points[rows[places]] - points[partner])
        for partner in (*partners, rng.choice(rows, len(places)))
    )
    longest = np.quantile(random, SHORT_SHARE) or 1  # so that no outlier decides
    gains = next_value.clip(max=longest) - same.clip(max=longest)
    share = gains.mean() / (random.clip(max=longest).mean() or 1)
    is_sure = np.sign(gains).sum() > SURE * np.sqrt(np.count_nonzero(gains))
    return float(share) if is_sure and share >= LEAST_TIE else 0.0
