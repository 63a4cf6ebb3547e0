"""Columns that shifted, went missing or are gone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import (
    AbsentColumn,
    Change,
    LaterDates,
    Missingness,
    NoLongerConstant,
    NoLongerEmpty,
    Shift,
    UnitChange,
    reweighting_explains,
)
from tabee.checks.drift.conversions import Conversion, find_conversion
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.sets import Sets, SharedColumn
from tabee.columns.readings import Reading
from tabee.columns.schema import Skip
from tabee.columns.typical import commonest
from tabee.inputs.arrow import as_floats
from tabee.results.quotes import Where
from tabee.rules.predicates import from_bins
from tabee.stats.arrays import Bools, best_range
from tabee.stats.bins import Levels

MOST_LEVELS_NAMED = 3
# As logarithms of factors. Two columns within SAME_FACTOR of each other changed unit together.
# No change of population scales a column by HUGE_FACTOR.
SAME_FACTOR, HUGE_FACTOR = 0.05, np.log(5)


def absent_columns(sets: Sets) -> Iterator[Change]:
    origins = dict.fromkeys(
        c.reading.origin for c in sets.model.schema.columns if not c.reading.count_of
    )
    present = {shared.origin for shared in sets.columns}
    for name in (name for name in origins if name not in present):
        yield AbsentColumn("error", (name,), size=1)


def missingness(sets: Sets) -> Iterator[Change]:
    # A missing text simply has none of the words.
    for shared in (shared for shared in sets.columns if not shared.column.reading.split):
        last = shared.column.bins.size - 1
        inflation = sets.units.inflation(shared.old_codes // last, shared.new_codes // last)
        counts = replace(shared.counts.split(np.arange(last + 1) == last), inflation=inflation)
        before, now = (float(shares[0]) for shares in counts.shares)
        grown = counts if now > before else replace(counts, old=counts.new, new=counts.old)
        large = abs(now - before) >= max(
            thresholds.LEAST_MOVED, thresholds.LEAST_RELATIVE * float(counts.pooled.min())
        )
        # Most columns have no missing value in either set, and so no chance of a false warning.
        tests = 2 * sum(bool(c.counts.old[-1] + c.counts.new[-1]) for c in sets.columns)
        if large and grown.exact_p_value() * tests < thresholds.MISSING_ALPHA:
            novel = shared.new_codes == last if now > before else None
            yield Missingness(
                "warning",
                (shared.origin,),
                before,
                now,
                size=abs(now - before),
                variable=shared,
                novel=novel,
            )


def former_constants(sets: Sets) -> Iterator[Change]:
    """Columns that were skipped for having one value or none, and now vary."""
    table = sets.sample.table
    for name, reason in sets.model.schema.skipped.items():
        if reason in (Skip.CONSTANT, Skip.ALL_MISSING) and name in table.column_names:
            values = Reading(name, "category").read(table)
            empty = reason == Skip.ALL_MISSING
            usual = values.is_null(nan_is_null=True).true_count / len(table)
            share = 1 - (usual if empty else commonest(values)[1])
            sides = np.array([0.0, sets.old_rows]), len(table) * np.array([share, 1 - share])
            chance = Histograms(*sides, sets.inflation).exact_p_value()
            if share >= thresholds.LEAST_MOVED and chance < thresholds.MAPPING_ALPHA:
                change = NoLongerEmpty if empty else NoLongerConstant
                yield change("warning", (name,), 0.0, float(share), size=float(share))


def shifts(sets: Sets, new_levels: Sequence[Change]) -> Iterator[Shift]:
    """Each column whose values moved, as a change of unit where that is the likelier cause."""
    found = dict(_shifts(sets, new_levels))
    conversions = {column: _conversion(column, sets) for column in found}
    for column, shift in found.items():
        conversion = conversions[column]
        if conversion and not _others_moved_along(column, conversion, conversions):
            yield UnitChange(
                "error" if conversion.units else "warning",
                shift.columns,
                shift.before,
                shift.now,
                shift.condition,
                conversion,
                size=shift.size,
                variable=column,
            )
        else:
            yield shift


def _conversion(shared: SharedColumn, sets: Sets) -> Conversion | None:
    reading = shared.column.reading
    if reading.kind != "number" or reading.is_length:
        return None
    return find_conversion(shared, as_floats(reading.read(sets.sample.table)))


def _others_moved_along(
    column: SharedColumn, conversion: Conversion, shifted: Mapping[SharedColumn, Conversion | None]
) -> bool:
    """A change of population moves related columns too, and a change of unit does not."""
    return bool(abs(np.log(conversion.factor)) < HUGE_FACTOR) and any(
        reweighting_explains(column, other)
        for other, theirs in shifted.items()
        if not theirs or abs(np.log(theirs.factor / conversion.factor)) >= SAME_FACTOR
    )


def _shifts(sets: Sets, new_levels: Sequence[Change]) -> Iterator[tuple[SharedColumn, Shift]]:
    """Changes among a column's values, leaving aside missing ones and new levels."""
    for shared in sets.columns:
        found = [c for c in new_levels if c.variable is shared and c.severity != "info"]
        old, new = shared.counts.old.copy(), shared.counts.new.copy()
        old[-1] = new[-1] = 0
        if found:  # such rows lie under "other", or in levels that were declared and unused
            unseen = shared.unseen_bins
            new[unseen] *= 1 - found[0].size * sets.source.rows / new[unseen].sum()
        ordered = shared.column.bins.ordered_bins > 0
        values = replace(shared, counts=replace(shared.counts, old=old, new=new, ordered=ordered))
        if values.pooled_counts.differ(thresholds.SHIFT_ALPHA / len(sets.columns)):
            yield shared, _shift(values, shared, sets)


def _shift(values: SharedColumn, shared: SharedColumn, sets: Sets) -> Shift:
    """`values` is the column `shared`, with only the rows that were tested."""
    column = shared.column
    chosen = _most_changed_bins(values.counts, isinstance(column.bins, Levels))
    condition = Where(from_bins(column, chosen), sets.source.rows + sets.old_rows)
    before, now = (float(shares[chosen].sum()) for shares in shared.counts.shares)
    size = float(values.pooled_counts.moved * values.counts.new.sum() / sets.source.rows)
    named, new_shares = (shared.origin,), values.counts.shares[1]
    if column.reading.kind == "date" and new_shares[_latest_bins(shared)].sum() > 1 / 2:
        return LaterDates("info", named, before, now, condition, size=size, variable=shared)
    return Shift("warning", named, before, now, condition, size=size, variable=shared)


def _latest_bins(shared: SharedColumn) -> slice:
    return slice(int(np.flatnonzero(shared.counts.old[:-1])[-1]), None)


def _most_changed_bins(counts: Histograms, levels: bool) -> Bools:
    """The few levels, or the one range, whose share changed most."""
    change, chosen = counts.change, np.zeros(len(counts.old), bool)
    if levels:
        # "Other" can be named only as "none of these", so it is then all that is named.
        leader = int(np.argmax(np.abs(change[:-1]).round(9) + (change[:-1] > 0) * 1e-10))
        alike = np.argsort(-change[:-2] * np.sign(change[leader]))[:MOST_LEVELS_NAMED]
        if leader < len(change) - 2:
            chosen[alike] = change[alike] * change[leader] >= change[leader] ** 2 / 3
        chosen[leader] = True
        return chosen
    running = np.append(0, change[:-1].cumsum())
    start, stop = best_range(running if running.argmin() < running.argmax() else -running)
    # A range that is open at one end reads better, and mostly says as much.
    edge = int(np.abs(running).argmax())
    if abs(running[edge]) >= 0.8 * np.ptp(running):
        start, stop = (edge, len(change) - 1) if running[edge] < 0 else (0, edge)
    chosen[start:stop] = True
    return chosen
