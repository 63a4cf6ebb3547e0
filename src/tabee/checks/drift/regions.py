"""Where the new vectors lie: in cohorts that grew or shrank, and in regions that were empty."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change, CohortShare, CohortShares, NewRegion
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.sets import Sets
from tabee.columns.schema import fit_bins
from tabee.results.cohorts import Cohort
from tabee.results.conditions import Rule
from tabee.results.quotes import Where
from tabee.results.subgroups import find_subgroup
from tabee.stats.arrays import Bools
from tabee.stats.copies import typical_distance
from tabee.stats.neighbours import nearest_and_distance

MOST_COHORTS_NAMED = 3


def cohort_shares(sets: Sets, cohorts: Sequence[Cohort]) -> Iterator[Change]:
    if sets.cohorts is None or not sets.cohorts.counts.differ(thresholds.COHORT_ALPHA):
        return
    counts = sets.cohorts.counts
    (before, now), sizes = counts.shares, np.abs(counts.change)
    leading = np.argsort(-sizes, kind="stable")[:MOST_COHORTS_NAMED]
    changed = []
    columns: list[str] = []
    for n in leading[sizes[leading] >= sizes.max() / 3]:
        label, rule = (cohorts[n].label, cohorts[n].rule) if n < len(cohorts) else (None, None)
        columns += rule.columns if rule else ()
        described = Where(rule.predicate, cohorts[n].size) if rule else None
        changed.append(CohortShare(label, described, float(before[n]), float(now[n])))
    named = tuple(dict.fromkeys(columns))
    yield CohortShares("warning", named, tuple(changed), size=counts.moved, variable=sets.cohorts)


def new_region(sets: Sets) -> Iterator[Change]:
    if sets.points is None:
        return
    old, new = sets.points
    # A unit's own rows do not count as its neighbours, or every new customer would look far out.
    among = nearest_and_distance(old, old, (sets.units.old.labels,) * 2)[1]
    reach = max(
        thresholds.EMPTY_REACH * float(np.quantile(among, 1 - thresholds.LONELY_SHARE)),
        thresholds.SAME_VECTOR * typical_distance(old),
    )
    outside = nearest_and_distance(new, old)[1] > reach
    sides = (np.bincount(~is_far, minlength=2).astype(float) for is_far in (among > reach, outside))
    # The samples hold fewer copies of each vector than all the rows do.
    sampled = max(len(old) / sets.old_rows, len(new) / sets.source.rows)
    counts = Histograms(next(sides), next(sides), 1 + (sets.inflation - 1) * sampled)
    before, now = (float(shares[0]) for shares in counts.shares)
    if now - before < thresholds.LEAST_MOVED or counts.exact_p_value() >= thresholds.REGION_ALPHA:
        return
    rule = describe(sets, outside)
    named, rows = rule.columns if rule else (), tuple(sets.sample.row_numbers[outside].tolist())
    yield NewRegion("warning", named, before, now, rows, rule, size=now - before, novel=outside)


def describe(sets: Sets, marked: Bools) -> Rule | None:
    """The rule of some sampled new rows. It has bins of its own, so it can name new levels."""
    table, options = sets.sample.table, sets.model.options
    columns = [
        fit_bins(shared.column.reading, table, len(table), len(table), options, kept=True)
        for shared in sets.columns
        if shared.column is not sets.model.schema.target
    ]
    return find_subgroup(columns, table, marked)
