"""Where the new vectors lie: in cohorts that grew or shrank, and in regions that were empty."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change, before_and_now, figures
from tabee.checks.drift.histograms import Histograms
from tabee.checks.drift.sets import Sets
from tabee.columns.schema import fit_bins
from tabee.columns.values import percent
from tabee.phrases import Phrase, separated
from tabee.results.cohorts import Cohort
from tabee.results.conditions import Rule
from tabee.results.findings import Finding, Meter
from tabee.results.quotes import CohortLabel, Where
from tabee.results.subgroups import find_subgroup
from tabee.stats.arrays import Bools, Floats
from tabee.stats.neighbours import nearest_and_distance
from tabee.stats.repeats import fingerprints, units

MOST_COHORTS_NAMED = 3


def cohort_shares(sets: Sets, cohorts: Sequence[Cohort]) -> Iterator[Change]:
    if sets.cohorts is None or not sets.cohorts.counts.differ(thresholds.COHORT_ALPHA):
        return
    counts = sets.cohorts.counts
    (before, now), sizes = counts.shares, np.abs(counts.change)
    leading = np.argsort(-sizes, kind="stable")[:MOST_COHORTS_NAMED]
    sentences = []
    columns: list[str] = []
    picture: list[Meter] = []
    for n in leading[sizes[leading] >= sizes.max() / 3]:
        title, rule = Phrase("Rows with another label"), None
        if n < len(cohorts):
            title, rule = Phrase("Cohort ", CohortLabel(cohorts[n].label)), cohorts[n].rule
        columns += rule.columns if rule else ()
        verb = "grew" if now[n] > before[n] else "shrank"
        shares = f"from {percent(before[n])} to {percent(now[n])}"
        described = (": ", Where(rule.predicate, cohorts[n].size)) if rule else ()
        sentences.append(Phrase(title, f" {verb} {shares}", *described, "."))
        picture += before_and_now(title, float(before[n]), float(now[n]))
    finding = Finding(
        "cohort_share",
        "warning",
        tuple(dict.fromkeys(columns)),
        separated(sentences, " "),
        "Check the model's results in the cohorts that grew.",
        figures(counts.moved, before[leading[0]], now[leading[0]]),
        tuple(picture),
    )
    yield Change(finding, sets.cohorts)


def new_region(sets: Sets) -> Iterator[Change]:
    if sets.points is None:
        return
    old, new = sets.points
    # Copies of a vector are no company for it: a new customer's rows would all look far out.
    _, firsts, vector = np.unique(fingerprints(old), return_index=True, return_inverse=True)
    independent = len(np.unique(units(old))) == len(old)
    places = old if independent else old[firsts]
    among = nearest_and_distance(places, places, (np.arange(len(places)),) * 2)[1]
    among = among if independent else among[vector]
    reach = max(
        thresholds.EMPTY_REACH * float(np.quantile(among, 1 - thresholds.LONELY_SHARE)),
        thresholds.SAME_VECTOR * typical_distance(old),
    )
    outside = nearest_and_distance(new, places)[1] > reach
    sides = (np.bincount(~own, minlength=2).astype(float) for own in (among > reach, outside))
    # The samples hold fewer copies of each vector than all the rows do.
    sampled = max(len(old) / sets.old_rows, len(new) / sets.source.rows)
    counts = Histograms(next(sides), next(sides), 1 + (sets.inflation - 1) * sampled)
    before, now = (float(shares[0]) for shares in counts.shares)
    if now - before < thresholds.LEAST_MOVED or counts.exact_p_value() >= thresholds.REGION_ALPHA:
        return
    rule = describe(sets, outside)
    message = f"{percent(now)} of the new rows lie where no explained row did."
    finding = Finding(
        "new_region",
        "warning",
        rule.columns if rule else (),
        with_rule(message, rule, outside.sum()),
        "Check the model on those rows, and explain the new set to see their cohorts.",
        figures(now - before, before, now),
        before_and_now("far from the other rows", before, now),
        tuple(sets.sample.row_numbers[outside].tolist()),
        rule,
    )
    yield Change(finding, novel=outside)


def typical_distance(points: Floats) -> float:
    """Between two random rows."""
    distances = np.linalg.norm(points - np.random.default_rng(0).permutation(points), axis=1)
    return float(np.median(distances) or distances.mean() or 1)


def describe(sets: Sets, marked: Bools) -> Rule | None:
    """The rule of some sampled new rows. It has bins of its own, so it can name new levels."""
    table, options = sets.sample.table, sets.model.options
    columns = [
        fit_bins(own.column.reading, table, len(table), len(table), options, kept=True)
        for own in sets.columns
        if own.column is not sets.model.schema.target
    ]
    return find_subgroup(columns, table, marked)


def with_rule(message: str, rule: Rule | None, rows: int) -> str:
    """The message about so many `rows`, and their rule if they have one."""
    if rule is None:
        return message
    return Phrase(
        f"{message} They are the rows where ",
        Where(rule.predicate, rows),
        f": that holds for {percent(rule.recall)} of them, and {percent(rule.precision)} of the "
        "rows that match are among them.",
    )
