"""Do similar rows now get other vectors? Then the model changed, and not just the population."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change, OtherWidth, SameRowsMoved, SimilarRowsMoved
from tabee.checks.drift.regions import describe
from tabee.checks.drift.sets import Sets, SharedColumn
from tabee.stats.arrays import Bools, Floats, Ints, group_sums, squared_norms
from tabee.stats.copies import typical_distance
from tabee.stats.neighbours import nearest_and_distance
from tabee.stats.reduction import reduced
from tabee.stats.sampling import FAIR_ROWS, subsample
from tabee.stats.significance import NEARLY_ALL, SMALL_SAMPLE
from tabee.stats.units import Units

MATCHED_COLUMNS = 24  # the ones that say most of the vectors; more would only blur the matches
EFFECT_DIMENSIONS = 4  # of each column's effect; a number's is a curve, which needs few
SHRINKAGE = 5  # rows at the mean that are added to each bin, so that a rare level has little effect


def other_width(sets: Sets) -> Iterator[Change]:
    geometry, width = sets.model.geometry, sets.source.dimensions
    if geometry and width not in (0, geometry.space.dimensions):
        yield OtherWidth("error", (), geometry.space.dimensions, width, size=1)


def mapping_change(sets: Sets, changes: Sequence[Change]) -> Iterator[Change]:
    """Whether rows got other vectors. Rows affected by the columns' `changes` are left out."""
    columns = [shared for shared in sets.columns if shared.column is not sets.model.schema.target]
    if sets.points is None or not columns or sets.model.projection:
        return
    usable = np.all([shared.counts.old[shared.new_codes] > 0 for shared in columns], axis=0)
    for change in changes:
        if change.novel is not None:
            usable &= ~change.novel
    if (same := _same_rows(columns, *sets.aligned)) is not None:
        old, new = (rows[same & usable[sets.aligned[1]]] for rows in sets.aligned)
        yield from _of_same_rows(sets, old, new)
    else:
        yield from _of_similar_rows(*sets.points, columns, usable, sets.units.new)


def _same_rows(columns: Sequence[SharedColumn], old: Ints, new: Ints) -> Bools | None:
    """If the new table is the old one again, which of the rows at equal positions are unchanged."""
    if len(old) < SMALL_SAMPLE:
        return None
    agree = np.array([c.old_codes[old] == c.new_codes[new] for c in columns])
    # Sorted tables agree too, but then also with the next row.
    shifted = np.array([c.old_codes[old] == np.roll(c.new_codes[new], 1) for c in columns])
    copied = agree.mean(axis=1) >= NEARLY_ALL
    if agree[copied].all(axis=0).mean() - shifted[copied].all(axis=0).mean() < NEARLY_ALL / 2:
        return None
    same: Bools = np.logical_and.reduce(agree)
    return same if same.sum() >= SMALL_SAMPLE else None


def _of_same_rows(sets: Sets, old: Ints, new: Ints) -> Iterator[Change]:
    assert sets.points is not None
    before, now = sets.points
    steps = np.linalg.norm(before[old] - now[new], axis=1) / typical_distance(before)
    moved = steps > thresholds.SAME_VECTOR
    if moved.sum() < max(1, thresholds.LEAST_MOVED * len(moved)):
        return
    share, step = float(moved.mean()), float(np.median(steps[moved]))
    marked = np.isin(np.arange(len(now)), new[moved])
    rule = describe(sets, marked) if share < 1 / 2 else None
    named = rule.columns if rule else ()
    yield SameRowsMoved("error", named, int(marked.sum()), step, rule, size=share, novel=marked)


def _of_similar_rows(
    old: Floats, new: Floats, columns: Sequence[SharedColumn], usable: Bools, units: Units
) -> Iterator[Change]:
    """Match each new row with its most similar old row and its most similar new one.

    Where the old one is at least as similar, the same model puts it no farther away, whatever
    became of the population.
    """
    from scipy.special import ndtri

    old_features, new_features = _matching_features(old, columns)
    rows = np.flatnonzero(usable)[subsample(int(usable.sum()), len(old))]
    if len(rows) < SMALL_SAMPLE:
        return
    queries = rows[subsample(len(rows), FAIR_ROWS)]
    peer, peer_gap = nearest_and_distance(
        new_features[queries], new_features[rows], (units.labels[queries], units.labels[rows])
    )
    other, other_gap = nearest_and_distance(new_features[queries], old_features)
    fair = (other_gap <= peer_gap) & (units.labels[rows[peer]] != units.labels[queries])
    if fair.sum() < SMALL_SAMPLE:
        return
    scale = typical_distance(old)
    within, across = (
        np.linalg.norm(new[queries] - match, axis=1)[fair] / scale
        for match in (new[rows[peer]], old[other])
    )
    farther = (across - within).clip(-1, 1)
    # The error is cluster-robust, and times √2 since two rows are often each other's match.
    judged = units.select(queries[fair])
    error = np.sqrt(2) * judged.error_of_sum(farther - farther.mean()) / len(farther)
    if farther.mean() <= max(thresholds.LEAST_REMAPPED, -ndtri(thresholds.MAPPING_ALPHA) * error):
        return
    size = float(max(2 * (farther > 0).mean() - 1, farther.mean()))
    yield SimilarRowsMoved("error", (), float(within.mean()), float(across.mean()), size=size)


def _matching_features(old: Floats, columns: Sequence[SharedColumn]) -> tuple[Floats, Floats]:
    """Features of the old rows and the new: each bin's shrunken mean of the old vectors."""
    reach = 2 * typical_distance(old)  # outliers are clipped, or they would dominate the means
    points = old * (reach / np.maximum(np.sqrt(squared_norms(old)), reach))[:, None]
    points -= points.mean(axis=0)
    effects, worth = [], []
    for shared in columns:
        rows = np.bincount(shared.old_codes, minlength=shared.column.bins.size)
        means = group_sums(points, shared.old_codes, len(rows)) / (rows[:, None] + SHRINKAGE)
        by_chance = squared_norms(points).mean() * np.square(rows / (rows + SHRINKAGE)).sum()
        total = float(rows @ squared_norms(means))
        worth.append(max(total - by_chance, total / 10))
        effects.append((means * np.sqrt(worth[-1] / (total or 1))).astype(np.float32))
    rng, sides = np.random.default_rng(0), []
    for j in np.argsort(worth)[-MATCHED_COLUMNS:].tolist():
        codes = np.concatenate([columns[j].old_codes, columns[j].new_codes])
        sides.append(reduced(effects[j], EFFECT_DIMENSIONS, rng)[codes])
    both = np.hstack(sides)
    return both[: len(old)], both[len(old) :]
