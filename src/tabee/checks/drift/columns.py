"""Columns that shifted, went missing or are gone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change, before_and_now, figures
from tabee.checks.drift.conversions import Conversion, find_conversion
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.sets import Sets, SharedColumn
from tabee.columns.readings import Reading
from tabee.columns.schema import Skip
from tabee.columns.typical import commonest
from tabee.columns.values import column_title, percent
from tabee.inputs.arrow import as_floats
from tabee.phrases import Phrase
from tabee.results.findings import Finding
from tabee.results.quotes import Where
from tabee.rules.predicates import from_bins
from tabee.stats.arrays import Bools, best_range
from tabee.stats.bins import Levels

MOST_LEVELS_NAMED = 3


def absent_columns(sets: Sets) -> Iterator[Change]:
    origins = dict.fromkeys(column.reading.origin for column in sets.model.schema.columns)
    present = {own.origin for own in sets.columns}
    for name in (name for name in origins if name not in present):
        message = f"The new table has no column {column_title(name)}."
        advice = "Restore it, or give it back its old name."
        yield Change(Finding("missingness", "error", (name,), message, advice, {"size": 1}, ()))


def missingness(sets: Sets) -> Iterator[Change]:
    # A missing text simply has none of the words.
    for own in (own for own in sets.columns if not own.column.reading.split):
        last = own.column.bins.size - 1
        counts = own.counts.split(np.arange(last + 1) == last)
        before, now = (float(shares[0]) for shares in counts.shares)
        grown = counts if now > before else replace(counts, old=counts.new, new=counts.old)
        large = abs(now - before) >= max(
            thresholds.LEAST_MOVED, thresholds.LEAST_RELATIVE * counts.pooled.min()
        )
        # Most columns have no missing value in either set, and so no chance of a false warning.
        tests = 2 * sum(bool(c.counts.old[-1] + c.counts.new[-1]) for c in sets.columns)
        if large and grown.exact_p_value() * tests < thresholds.MISSING_ALPHA:
            title = column_title(own.origin)
            finding = Finding(
                "missingness",
                "warning",
                (own.origin,),
                f"{title} is missing on {percent(now)} of the rows, against {percent(before)} "
                "before.",
                "Look for a failed join or parse upstream, and at what the model fills in."
                if now > before
                else "Check that missing values are not now filled with a default.",
                figures(abs(now - before), before, now),
                before_and_now("missing", before, now),
            )
            yield Change(finding, own, own.new_codes == last if now > before else None)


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
                finding = Finding(
                    "missingness" if empty else "new_level",
                    "warning",
                    (name,),
                    f"{column_title(name)} was {reason}, and now {percent(share)} of the rows "
                    f"{'have a value' if empty else 'differ from the rest'}.",
                    "The model cannot have learned from it. Check what it does with such values.",
                    figures(share, 0, share),
                    (),
                )
                yield Change(finding)


def shifts(sets: Sets, new_levels: Sequence[Change]) -> Iterator[Change]:
    """Changes among a column's values, leaving aside missing ones and new levels."""
    for own in sets.columns:
        found = [c for c in new_levels if c.variable is own and c.finding.severity != "info"]
        old, new = own.counts.old.copy(), own.counts.new.copy()
        old[-1] = new[-1] = 0
        if found:  # such rows lie under "other", or in levels that were declared and unused
            unseen = own.unseen_bins
            new[unseen] *= 1 - found[0].size * sets.source.rows / new[unseen].sum()
        ordered = own.column.bins.ordered_bins > 0
        values = replace(own, counts=replace(own.counts, old=old, new=new, ordered=ordered))
        if values.fair_counts.differ(thresholds.SHIFT_ALPHA / len(sets.columns)):
            yield _shift(values, own, sets)


def _shift(values: SharedColumn, own: SharedColumn, sets: Sets) -> Change:
    """`values` is the column `own`, with only the rows that were tested."""
    column, title = own.column, column_title(own.origin)
    chosen = _telling_bins(values.counts, isinstance(column.bins, Levels))
    condition = Where(from_bins(column, chosen), sets.source.rows + sets.old_rows)
    before, now = (float(shares[chosen].sum()) for shares in own.counts.shares)
    size = values.fair_counts.moved * values.counts.new.sum() / sets.source.rows
    finding = Finding(
        "column_shift",
        "warning",
        (own.origin,),
        Phrase(
            f"{title} has shifted. The share of rows where ",
            condition,
            f" went from {percent(before)} to {percent(now)}.",
        ),
        "Find out whether the population or the measurement changed, and check the model on "
        "those rows.",
        figures(size, before, now),
        before_and_now(condition, before, now),
    )
    if column.reading.kind == "date" and values.counts.shares[1][_latest_bins(own)].sum() > 1 / 2:
        message = Phrase(
            f"{title} has moved on: ", condition, f" on {percent(now)} of the new rows."
        )
        advice = "Nothing, if the new rows are simply later ones."
        return Change(replace(finding, severity="info", message=message, advice=advice), own)
    if column.reading.kind == "number" and not column.reading.is_length:
        numbers = as_floats(column.reading.read(sets.sample.table))
        if conversion := find_conversion(own, numbers):
            return Change(finding, own, rescaled=(conversion.factor, _unit(finding, conversion)))
    return Change(finding, own)


def _latest_bins(own: SharedColumn) -> slice:
    return slice(int(np.flatnonzero(own.counts.old[:-1])[-1]), None)


def _telling_bins(counts: Histograms, levels: bool) -> Bools:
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


def _unit(shift: Finding, conversion: Conversion) -> Finding:
    factor, offset, example = conversion.factor, conversion.offset, conversion.example
    times = f"{factor:,.0f}" if factor >= 1000 else f"{factor:.3g}"
    plus = f", {'plus' if offset > 0 else 'minus'} {abs(offset):.3g}" if offset else ""
    return replace(
        shift,
        severity="error" if example else "warning",
        message=f"{column_title(shift.columns[0])} looks like it changed unit: its values are "
        f"about {times} times the old ones{plus}{example and f', as from {example}'}.",
        advice="Convert it back where the table is made, and embed the rows again.",
        evidence=shift.evidence | {"factor": factor, "offset": offset},
    )
