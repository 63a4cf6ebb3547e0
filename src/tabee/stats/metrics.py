"""Interestingness, sufficiency and diversity, as functions of a table of counts.

`counts` has shape (cohorts, bins) and `totals` is the whole table's histogram, with no empty bin.
"""

import numpy as np

from tabee.options import Distance
from tabee.stats.arrays import Bools, Floats, Ints


def shares(counts: Floats) -> Floats:
    """Histograms that add up to 1 along the last axis; an empty one stays zero."""
    normalised: Floats = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return normalised


def x_log_ratio(x: Floats, y: Floats) -> Floats:
    """x ln(x / y), which is 0 where x is."""
    terms: Floats = x * np.log(np.maximum(x, 1e-150) / np.maximum(y, 1e-150))
    return terms


def distance(p: Floats, q: Floats, kind: Distance, ordered_bins: int = 0) -> Floats:
    """The distance, from 0 to 1, between histograms along the last axis.

    For Wasserstein, the first `ordered_bins` bins lie evenly on a line of length 1, and every other
    bin is 1 away from all the rest.
    """
    if kind == "js":
        middle = (p + q) / 2
        divergence = (x_log_ratio(p, middle) + x_log_ratio(q, middle)).sum(axis=-1) / np.log(4)
        result = np.sqrt(np.maximum(divergence, 0))
    elif kind == "hellinger":
        result = np.sqrt(np.square(np.sqrt(p) - np.sqrt(q)).sum(axis=-1) / 2)
    elif kind == "tv" or ordered_bins < 2:
        result = np.abs(p - q).sum(axis=-1) / 2
    else:
        on_p, on_q = p[..., :ordered_bins], q[..., :ordered_bins]
        common = np.minimum(on_p.sum(axis=-1), on_q.sum(axis=-1))
        moved = np.abs(np.cumsum(shares(on_p) - shares(on_q), axis=-1)).sum(axis=-1)
        staying = np.minimum(p[..., ordered_bins:], q[..., ordered_bins:]).sum(axis=-1)
        result = 1 - common - staying + common * moved / (ordered_bins - 1)
    bounded: Floats = result.clip(0, 1)
    return bounded


def unbiased(js_distance: Floats, rows: Floats, totals: Floats) -> Floats:
    """The Jensen-Shannon distance less what `rows` drawn from `totals` would show by chance."""
    bias = (len(totals) - 1) * (1 / rows - 1 / totals.sum()) / (8 * np.log(2))
    corrected: Floats = np.sqrt(np.maximum(js_distance**2 - bias, 0))
    return corrected


def sufficiency(counts: Floats, totals: Floats) -> Floats:
    """Chance that a row drawn from each cohort's histogram lies in that cohort.

    It runs from the cohort's share of the rows, when the column says nothing, to 1, when the
    cohort's bins hold no other rows.
    """
    chance: Floats = (shares(counts) * counts / totals).sum(axis=-1)
    return chance


def diversity(distances: Floats, members: Bools | Ints) -> Floats:
    """The diversity of each set in `members` (sets, m) of explanations that share one column.

    Over all orders, a member's r-th nearest neighbour is its nearest predecessor with chance
    1 / (r (r + 1)), so no order has to be listed. `distances` has shape (m, m).
    """
    fellows = np.argsort(distances - 2 * np.eye(len(distances)), axis=1, kind="stable")[:, 1:]
    columns = np.ascontiguousarray(members.T, np.int8)
    present = columns[fellows.T]  # (rank among all neighbours, member, set)
    ranks = np.cumsum(present, axis=0, dtype=np.int8)
    chances = np.array([0, *(1 / (r * (r + 1)) for r in range(1, len(distances)))])
    terms = chances.take(ranks * (present & columns))
    nearest = np.take_along_axis(distances, fellows, axis=1).T
    total: Floats = np.tensordot(nearest, terms, 2) + columns.any(axis=0).astype(float)
    return total
