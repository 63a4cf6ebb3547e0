"""Levels of a category that the explained rows did not have."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change, NewLevels
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.rare_levels import many_new_levels
from tabee.checks.drift.sets import Sets, SharedColumn
from tabee.columns.readings import Column
from tabee.inputs.arrow import decoded
from tabee.results.quotes import Value
from tabee.rules.predicates import OneOf
from tabee.stats.arrays import Bools, Floats
from tabee.stats.bins import MAX_LEVELS, RARE_LEVEL_ROWS, Level, Levels

MOST_TALLIED = 1000  # levels in each batch; a rarer one is under `LEAST_NEW_LEVEL`


def new_levels(sets: Sets) -> Iterator[Change]:
    categories = [shared for shared in sets.columns if isinstance(shared.column.bins, Levels)]
    least = max(RARE_LEVEL_ROWS, thresholds.LEAST_NEW_LEVEL * sets.source.rows)
    suspects = [c for c in categories if c.counts.new[c.unseen_bins].sum() >= least]
    if not suspects:
        return
    unseen = [(shared.column, shared.unseen_bins) for shared in suspects]
    tally = sets.source.total(functools.partial(_tally, unseen))
    rows = np.concatenate([(c.counts.old + c.counts.new)[:-2] for c in categories])
    # For each old level, the chance that all its rows would have fallen among the new ones.
    share = sets.source.rows / (sets.source.rows + sets.old_rows)
    rivals = np.concatenate([_chances_of_seeming_new(c.counts, share) for c in categories])

    def is_new(shared: SharedColumn, count: int) -> bool:
        before = _most_rows_before(shared, sets)
        old, new = np.array([[before, sets.old_rows - before], [count, sets.source.rows - count]])
        chance = Histograms(old, new, shared.counts.inflation).exact_p_value()
        # Tarone's correction: only a level with enough rows could have looked as new by chance.
        others = chance * (rows >= count).sum() if before else rivals[rivals <= chance].sum()
        return bool(chance + others < thresholds.LEVEL_ALPHA)

    for shared in suspects:
        unlisted = {
            level: count
            for (name, level), count in tally.most_common()
            if name == shared.name and count >= least
        }
        found = {level: count for level, count in unlisted.items() if is_new(shared, count)}
        if together := many_new_levels(shared, sum(found.values()), sets):
            yield together
        elif found:
            yield _change(shared, found, sets, significant=True)
        elif unlisted and not _most_rows_before(shared, sets):
            yield _change(shared, unlisted, sets, significant=False)


def _chances_of_seeming_new(counts: Histograms, new_share: float) -> Floats:
    rows = (counts.old + counts.new)[:-2][counts.old[:-2] > 0]
    chances: Floats = new_share ** np.ceil(rows / counts.inflation)
    return chances


def _tally(unseen: Sequence[tuple[Column, Bools]], batch: Batch) -> Counter[tuple[str, Level]]:
    tally: Counter[tuple[str, Level]] = Counter()
    for column, bins in unseen:
        values = column.reading.read(batch.table).filter(bins[column.encode(batch.table)])
        levels, counts = pc.value_counts(decoded(values)).flatten()
        top = np.argsort(-counts.to_numpy(), kind="stable")[:MOST_TALLIED]
        keys = ((column.name, level) for level in levels.take(top).to_pylist())
        tally.update(dict(zip(keys, counts.take(top).to_pylist(), strict=True)))
    return tally


def _most_rows_before(shared: SharedColumn, sets: Sets) -> float:
    """The most explained rows that one level can have had without getting a bin of its own."""
    listed, other = shared.counts.old[:-2], shared.counts.old[-2]
    sampled = sets.fitted_share
    in_sample = listed.min() * sampled if len(listed) == MAX_LEVELS else RARE_LEVEL_ROWS - 1
    if sampled < 1:  # the sample may have held fewer of them than its share
        in_sample += 4 * np.sqrt(in_sample)
    return float(min(other, np.ceil(in_sample / sampled)))


def _change(
    shared: SharedColumn, found: dict[Level, int], sets: Sets, significant: bool
) -> NewLevels:
    reading, share = shared.column.reading, sum(found.values()) / sets.source.rows
    return NewLevels(
        "warning" if significant else "info",
        (shared.name,),
        0.0,
        share,
        tuple(Value(reading, level, rows) for level, rows in found.items()),
        _most_rows_before(shared, sets),
        significant,
        size=share,
        variable=shared,
        novel=OneOf(reading, tuple(found)).mask(sets.sample.table),
    )
