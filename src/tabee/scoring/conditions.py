"""The condition of a piece of evidence: the bins that best mark a cohort out from other rows.

Its merit is the share of the cohort that it holds less the share of the rest that it holds
(Youden's J), which adds up over bins.
"""

import numpy as np

from tabee.stats.arrays import Bools, Floats, best_range
from tabee.stats.bins import FEW_VALUES, Bins, Ranges
from tabee.stats.metrics import shares

SHORT_LIST = 4
WORTH_A_MENTION = 0.04  # of the best possible merit, for one more level or clause
GOOD_ENOUGH = 0.7  # of the best possible merit, for a short list to stand in for a long one
MUCH_BETTER = 1.25  # what a set of whole numbers must reach of a run's merit to be read as codes
BEYOND_CHANCE = 0.65  # the least merit of such a set, since scattered values differ by chance too
DECISIVE = 0.9  # a merit that chance does not reach with five rows a level
SURE = 2.5  # standard errors by which a level must be enriched in a cohort to join a long list


def best_bins(counts: Floats, totals: Floats, bins: Bins) -> Bools:
    """The bins of the condition for a cohort with these `counts`. It never holds every row."""
    lift = shares(counts) - shares(totals - counts)
    price = float(WORTH_A_MENTION * lift.clip(0).sum())
    if price < 1e-12:
        return np.eye(1, bins.size, int(counts.argmax()), bool)[0, :]
    if bins.ordered_bins:
        run = _best_run(lift, totals, bins.ordered_bins, price)
        codes = _leaders(lift, price, FEW_VALUES)
        scattered = np.count_nonzero(np.diff(codes[:-1][totals[:-1] > 0])) > 2
        is_better = scattered and lift @ codes > max(float(MUCH_BETTER * lift @ run), BEYOND_CHANCE)
        return codes if is_better and _holds_codes(bins, totals) else run
    return _best_set(lift, counts, totals, price)


def _holds_codes(bins: Bins, totals: Floats) -> bool:
    """Whether every row is on one of a few whole numbers, which may be names and not amounts."""
    if not isinstance(bins, Ranges) or bins.cuts.dtype.kind in "mM":
        return False
    alone = np.array([False, *(bins.cuts[1:] == bins.cuts[:-1]), False])
    whole = bins.cuts.dtype.kind != "f" or (bins.cuts % 1 == 0).all()
    return bool(len(bins.cuts) and whole and not totals[:-1][~alone].any())


def _best_run(lift: Floats, totals: Floats, ordered: int, price: float) -> Bools:
    """A run of bins, or both ends if that is clearly better, with or without missing values."""
    line = lift[:ordered]
    inside, outside = _richest_run(line, totals), ~_richest_run(-line, totals)
    rule = lift > price
    rule[:ordered] = outside if line[outside].sum() > line[inside].sum() + 3 * price else inside
    if rule[ordered:].any() and line[rule[:ordered]].sum() <= price:
        rule[:ordered] = False
    return rule


def _richest_run(line: Floats, totals: Floats) -> Bools:
    first, stop = best_range(np.append(0, line.cumsum()))
    occupied = np.flatnonzero(totals[: len(line)])
    held = occupied[(occupied >= first) & (occupied < stop)]
    run = np.zeros(len(line), bool)
    if len(held) == 1:
        run[held] = True
    elif len(held):  # a run that reaches the last rows stays open at that end
        start = 0 if held[0] == occupied[0] else held[0]
        run[start : len(line) if held[-1] == occupied[-1] else held[-1] + 1] = True
    return run


def _best_set(lift: Floats, counts: Floats, totals: Floats, price: float) -> Bools:
    """A few levels, or all but a few; a long list only if no short one comes close."""
    nameable = np.arange(len(lift)) != len(lift) - 2  # "other" makes a poor item in a list
    wanted, unwanted = _leaders(lift * nameable, price), _leaders(-lift * nameable, price)
    if lift @ wanted - price * wanted.sum() >= -lift @ unwanted - price * (unwanted.sum() + 1):
        short = wanted
    else:
        short = ~unwanted
    if lift @ short >= GOOD_ENOUGH * lift.clip(0).sum():
        return short
    # Among many levels, half are enriched in the cohort by chance, and would not be on fresh rows.
    share = counts.sum() / totals.sum()
    sure = counts - share * totals > SURE * np.sqrt(totals * share * (1 - share))
    long: Bools = (lift > 0) & nameable  # never "none of 155 values"
    if lift @ long < DECISIVE:
        long &= sure
    rare: Bools = ~nameable
    return max(short, long, rare, key=lambda chosen: float(lift @ chosen))


def _leaders(lift: Floats, price: float, most: int = SHORT_LIST) -> Bools:
    leaders = np.zeros(len(lift), bool)
    leaders[np.argsort(-lift, kind="stable")[:most]] = True
    return leaders & (lift > price)
