"""Serial correlation: find the columns whose link to the vectors may be a spurious regression."""

import functools
from collections.abc import Callable, Sequence
from itertools import compress, pairwise

import numpy as np

from tabee.stats.arrays import Floats, Ints, blocks, centred, group_sums, squared_norms
from tabee.stats.bins import FEW_VALUES
from tabee.stats.covariates import Covariate
from tabee.stats.reduction import reduced
from tabee.stats.sampling import FAIR_ROWS, ROUGH_ROWS, subsample
from tabee.stats.significance import LEAST_Z
from tabee.stats.steps import ColumnSteps, shortened

DIMENSIONS = 8  # principal components, in which the classes of a sorted table are sought
LEAST_CORRELATION = 0.1  # between neighbours; less inflates a test statistic by under a quarter
ALPHA = 0.005  # the chance of clearing any unrelated column, in each of three tests of its steps
FEWEST_BLOCKS = 4  # too few to pass any test, but enough for cross-validation
MOST_CLASSES = 12  # more flat segments than this are blocks, not the classes of a sorted table
MOST_BLOCKS = 64  # with more, there are enough steps between them for the test of steps
FEWEST_CLASS_ROWS = 10  # on average; fewer could be cut from any series
JUMP = 0.8  # the share of the way between two classes that is made in one step
SMOOTH = 0.8  # between neighbouring steps; the gaps in a sorted sample correlate by up to about 0.5
UNEVEN = 0.01  # steps that vary by less than this share are even, as those of dates are
_BLOCK_COLUMNS = 128


def is_serial(points: Floats, bias: float = 0) -> bool:
    """Whether the centred points have a significant lag-1 autocorrelation.

    `bias` is how far the estimate is known to be too low, as after subtracting group means.
    """
    total = float(np.vdot(points, points))
    least = max(LEAST_CORRELATION, LEAST_Z / np.sqrt(len(points) * min(points.shape[1], 4)))
    return bool(np.vdot(points[1:], points[:-1]) > (least - bias) * total and total > 0)


def slow_columns(points: Floats, covariates: Sequence[Covariate]) -> tuple[str, ...]:
    """The columns that change slowly, as the points do, and have no other evidence of a link.

    `points` are centred, and in table order. Two unrelated series that both change slowly look
    related, because they hold few independent values. A slowly changing column is cleared if its
    steps from row to row go with the points' steps, or if the table is merely sorted.
    """
    if not is_serial(points):
        return ()
    level = ALPHA / max(len(covariates), 1)
    slow: list[Covariate] = []
    for block in blocks(len(covariates), _BLOCK_COLUMNS):
        suspects = _without_agreeing_steps(points, covariates[block], ROUGH_ROWS, level)
        suspects = [
            c for c in suspects if _changes_slowly(c.codes) and not _sorts_the_rows(c, points)
        ]
        suspects = _without_agreeing_steps(points, suspects, FAIR_ROWS, level)
        slow += _without_agreeing_steps(points, suspects, len(points), level)
    rows = subsample(len(points), FAIR_ROWS)
    keys = [c.codes[rows] for c in covariates if _is_sort_key(c.codes)]
    some, slow = (
        centred(reduced(points[rows], DIMENSIONS, np.random.default_rng(0))),
        [c.select(rows) for c in slow],
    )
    if not (slow and is_serial(some)):  # sorting would still show on these few rows
        return tuple(column.name for column in slow)
    classes = functools.cache(lambda: _classes(some, keys))
    return tuple(column.name for column in slow if not _follows_sorting(some, column, classes))


def block_length(points: Floats) -> int:
    """How many consecutive rows make one unit: twice the lag at which autocorrelation dies out."""
    lag, total = 1, np.vdot(points, points)
    while lag < len(points) and np.vdot(points[lag:], points[:-lag]) > LEAST_CORRELATION * total:
        lag *= 2
    return max(min(2 * lag, len(points) // FEWEST_BLOCKS), 1)


def _without_agreeing_steps(
    points: Floats, covariates: Sequence[Covariate], pairs: int, level: float
) -> list[Covariate]:
    if not covariates:
        return []
    first = subsample(len(points) - 1, pairs)
    steps = shortened(points[first + 1].astype(float) - points[first])
    earlier = shortened(points[first].astype(float) - points[(first - 1).clip(0)])
    # Steps that are correlated, as on a smooth curve, are fewer than they seem (Bartlett, 1935).
    alike = min((np.vdot(steps, earlier) / (np.vdot(steps, steps) or 1)) ** 2, 0.999)
    changes = ColumnSteps(covariates, first, first + 1)
    statistics = changes.statistics(steps) * (1 - alike) / (1 + alike)
    return list(compress(covariates, changes.p_values(statistics, steps) >= level))


def _changes_slowly(codes: Ints) -> bool:
    """Whether neighbours share a bin, or have near bins, more often than by chance."""
    ranks = codes.astype(np.float32)
    ranks -= ranks.mean()
    if is_serial(ranks[:, None]):
        return True
    by_chance = float(np.square(np.bincount(codes) / len(codes)).sum())
    beyond = np.count_nonzero(codes[1:] == codes[:-1]) / (len(codes) - 1) - by_chance
    noise = LEAST_Z * np.sqrt(by_chance * (1 - by_chance) / len(codes))
    return bool(beyond > max(LEAST_CORRELATION * (1 - by_chance), noise))


def _sorts_the_rows(covariate: Covariate, points: Floats) -> bool:
    """Whether the table is sorted by this column, as opposed to the column being a monotone trend.

    A trend has smooth steps, or else the points drift across its changes and do not jump at them.
    """
    codes, values = covariate.codes.astype(np.intp), covariate.values
    if not (_is_sort_key(codes) or _is_second_sort_key(codes)):
        return False
    if values is None or np.count_nonzero(values[1:] != values[:-1]) < FEW_VALUES:
        steps, gaps = _steps_and_gaps(points, np.append(0, codes[1:] != codes[:-1]).cumsum())
        return bool(np.vdot(steps, steps) > JUMP**2 * np.vdot(gaps, gaps))
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(values / (np.abs(values).max() or 1))
        varying = steps - steps.mean()
        smooth = varying[1:] @ varying[:-1] > SMOOTH * (varying @ varying)
        return not (smooth and varying.std() > UNEVEN * abs(steps.mean()))


def _is_second_sort_key(codes: Ints) -> bool:
    """Whether it runs through its bins in order a few times, as age does within each sex."""
    steps = np.diff(codes)
    restarts = min(steps[steps < 0], steps[steps > 0], key=len)
    return bool(
        0 < len(restarts) < MOST_CLASSES and np.abs(restarts).min() > max(codes.max() / 2, 2)
    )


def _is_sort_key(codes: Ints) -> bool:
    """Whether each bin is one run of rows. Of many levels, the rare ones share a scattered bin."""
    runs = np.bincount(codes[np.append(True, codes[1:] != codes[:-1])])
    bins, scattered = np.count_nonzero(runs), np.count_nonzero(runs > 1)
    return bool(bins > 1 and scattered <= (bins > FEW_VALUES))


def _follows_sorting(
    points: Floats, covariate: Covariate, find_classes: Callable[[], tuple[Ints | None, bool]]
) -> bool:
    """Whether sorting explains the autocorrelation: none is left within the bins or the classes."""
    codes = covariate.codes.astype(np.intp)
    if _shuffled_within(points, codes):
        return True
    classes, keyed = find_classes()
    if classes is None or not _shuffled_within(codes[:, None].astype(float), classes):
        return False
    few = len(np.unique(classes)) <= MOST_CLASSES
    return few or keyed or _like_blocks_share_a_bin(points, codes, classes)


def _like_blocks_share_a_bin(points: Floats, codes: Ints, runs: Ints) -> bool:
    """An F-test with each block as one row, as when several files are each sorted by class."""
    from scipy.special import fdtrc

    _, runs = np.unique(runs, return_inverse=True)
    modes = group_sums(np.eye(codes.max() + 1)[codes], runs, int(runs.max()) + 1).argmax(axis=1)
    # Neighbours in one bin are one block, since they would be alike in any slow series.
    changes = np.append(True, modes[1:] != modes[:-1])
    runs, modes = (changes.cumsum() - 1)[runs], modes[changes]
    sizes = np.bincount(runs)
    means = centred(group_sums(points, runs, len(sizes)) / sizes[:, None])
    _, bins, counts = np.unique(modes, return_inverse=True, return_counts=True)
    left = means - (group_sums(means, bins, len(counts)) / counts[:, None])[bins]
    within, freedom = np.vdot(left, left), (len(counts) - 1, len(sizes) - len(counts))
    if min(freedom) < 1:
        return False
    ratio = (np.vdot(means, means) - within) / freedom[0] / max(within / freedom[1], 1e-30)
    return bool(fdtrc(*freedom, ratio) < ALPHA**2)


def _classes(points: Floats, keys: Sequence[Ints]) -> tuple[Ints | None, bool]:
    """Segments within which the points have no autocorrelation, as in a table sorted by class.

    They are a sort key's runs, and the flag is True; or else they come from binary segmentation.
    """
    for key in keys:
        if _shuffled_within(points, key):
            return key, True
    sums, edges = np.vstack([np.zeros(points.shape[1]), points.cumsum(axis=0)]), [0, len(points)]
    best_cut = functools.cache(functools.partial(_best_cut, sums))
    for _ in range(min(MOST_BLOCKS, len(points) // FEWEST_CLASS_ROWS) - 1):
        cuts = [best_cut(start, stop) for start, stop in pairwise(edges) if stop - start > 1]
        edges = sorted([*edges, max(cuts)[1]])
        classes = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        if _shuffled_within(points, classes):
            return classes if _are_jumps(points, classes) else None, False
    return None, False


def _are_jumps(points: Floats, classes: Ints) -> bool:
    """Whether the points cross from one class's mean to the next at once, and do not drift."""
    steps, gaps = _steps_and_gaps(points, classes)
    return bool(np.vdot(steps, gaps) > JUMP * np.vdot(gaps, gaps))


def _steps_and_gaps(points: Floats, runs: Ints) -> tuple[Floats, Floats]:
    """From each run of rows to the next: the step at their border, and that between their means."""
    cuts, sizes = np.flatnonzero(np.diff(runs)) + 1, np.bincount(runs)
    means = group_sums(points, runs, len(sizes)) / sizes[:, None]
    return points[cuts] - points[cuts - 1], np.diff(means, axis=0)


def _best_cut(sums: Floats, start: int, stop: int) -> tuple[float, int]:
    """The sum of squares that one cut of a stretch accounts for at most, and its place."""
    before, rows = np.arange(1, stop - start), stop - start
    ahead = sums[start + 1 : stop] - sums[start] - np.outer(before / rows, sums[stop] - sums[start])
    gains = squared_norms(ahead) * rows / (before * (rows - before))
    return float(gains.max()), start + 1 + int(gains.argmax())


def _shuffled_within(points: Floats, groups: Ints) -> bool:
    """Whether the residuals from the group means have no autocorrelation, or are only rounding."""
    counts = np.bincount(groups).clip(1)[:, None]
    left = points - (group_sums(points, groups, len(counts)) / counts)[groups]
    if np.vdot(left, left) <= 1e-12 * np.vdot(points, points):
        return True
    return not is_serial(left, bias=np.count_nonzero(np.bincount(groups)) / len(points))
