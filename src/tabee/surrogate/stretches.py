"""Find the range of rows in which the vectors stop matching the table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabee.stats.arrays import Bools, Floats, Ints, best_range, squared_norms
from tabee.stats.covariates import Covariate
from tabee.stats.steps import shortened
from tabee.surrogate.additive import least_squares
from tabee.surrogate.design import make_design
from tabee.surrogate.drivers import LEAST_SHARE, shares_alone

MOST_COLUMNS = 24  # those that account for most; more add time and little else
LAG = 3  # rows this far apart share nothing when the vectors are off by one or two
RUN = 24  # steps in a row go to one fold, and those that overlap the other fold are not fitted
FEWEST_ROWS = 30  # in the range and outside it
PENALTY = 10.0  # ridge penalty: a level on fewer steps than this is mostly shrunk away
LEAST_FIT = 0.15  # the share of the steps' variance that the columns must account for elsewhere
MOST_LEFT = 0.4  # of the agreement elsewhere, a misaligned range keeps at most this much
LEAST_MOTION = 0.25  # and its squared steps are at least this share of those elsewhere
LEAST_EVIDENCE = 6.0  # standard errors; the range is the worst of very many


def misaligned_stretch(
    points: Floats, covariates: Sequence[Covariate], positions: Ints
) -> range | None:
    """The range of the table's rows whose vectors belong to other rows, if the rest match.

    The points are a sample in table order, and `positions` are their row numbers. The columns
    predict the step from each point to a later one. In a misaligned range the true and the
    predicted steps are as long as elsewhere, but unrelated. A range of a sound, sorted table may
    be badly predicted too, but then its steps are short, or follow the columns by another fit.
    """
    if len(points) < 4 * FEWEST_ROWS or not covariates:
        return None
    # An unrelated column would predict steps that no sound range makes.
    shares = shares_alone(points, covariates)
    best = np.argsort(-shares, kind="stable")[: min(np.sum(shares >= LEAST_SHARE), MOST_COLUMNS)]
    if not len(best):
        return None
    bins = make_design([covariates[j] for j in best]).indicators.T
    changes = bins[LAG:] - bins[:-LAG]
    steps = shortened(points[LAG:].astype(float) - points[:-LAG])
    inside = np.zeros(len(steps), bool)
    for threshold in (0.75, 0.6):  # a generous range first, which the second fit leaves out
        predicted = _held_out(changes, steps, ~inside)
        agreement, expected = np.einsum("ij,ij->i", steps, predicted), squared_norms(predicted)
        if agreement[~inside].sum() <= 0:
            return None
        expected *= agreement[~inside].sum() / expected[~inside].sum()
        start, stop = best_range(np.append(0, (threshold * expected - agreement).cumsum()))
        inside = np.isin(np.arange(len(steps)), np.arange(start, stop))
        if not FEWEST_ROWS <= stop - start <= len(steps) - FEWEST_ROWS:
            return None
    fit = _fit(steps[~inside], predicted[~inside])
    # Each row is in two steps, so only half of them are independent.
    error = agreement[inside].std() * np.sqrt(2 / (stop - start))
    misaligned = (
        fit >= LEAST_FIT
        and agreement[inside].sum() <= MOST_LEFT * expected[inside].sum()
        and (expected - agreement)[inside].mean() >= LEAST_EVIDENCE * error
        and all(
            sizes[inside].mean() >= LEAST_MOTION * sizes[~inside].mean()
            for sizes in (squared_norms(steps), expected)
        )
        and _fit(steps[inside], _held_out(changes, steps, inside)[inside]) <= MOST_LEFT * fit
    )
    if not misaligned:
        return None
    # A step is broken if either of its ends is, and a range that nearly reaches an end does so.
    first = 0 if start < FEWEST_ROWS else start + LAG // 2
    last = len(points) - 1 if len(steps) - stop < FEWEST_ROWS else stop + LAG // 2
    return range(int(positions[first]), int(positions[last]) + 1)


def _held_out(changes: Any, steps: Floats, used: Bools) -> Floats:
    """Each step as predicted from the `used` steps of the other of two folds."""
    run, place = np.divmod(np.arange(len(steps)), RUN)
    fold, apart = run % 2 == 0, (place >= LAG) & (place < RUN - LAG)
    predicted = np.empty_like(steps)
    for held in (fold, ~fold):
        train = used & ~held & apart
        predicted[held] = changes[held] @ least_squares(changes[train], steps[train], PENALTY)
    return predicted


def _fit(steps: Floats, predicted: Floats) -> float:
    """The squared correlation, or 0 if the correlation is negative."""
    sizes = np.vdot(steps, steps) * np.vdot(predicted, predicted)
    return max(float(np.vdot(steps, predicted)), 0) ** 2 / float(sizes or 1)
