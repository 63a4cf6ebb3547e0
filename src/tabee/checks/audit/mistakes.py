"""The slices of the table, and the cohorts, in which a downstream model does worse."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.backends.sampling import row_uniform
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import ErrorCohort, ErrorSlice, HighLoss
from tabee.checks.audit.losses import Outcomes, are_flags, exceeds, mean_of
from tabee.checks.audit.slices import worst_slice
from tabee.model.sample import SAMPLE_ROWS
from tabee.results.conditions import Filter, shares_of
from tabee.results.quotes import Where
from tabee.rules import wording
from tabee.stats.arrays import Bools
from tabee.stats.sampling import subsample
from tabee.stats.significance import ALPHA, LEAST_Z

MOST_SLICES = 3  # later ones are remnants of the earlier, and a reader acts on the first few


def error_cohort(case: Case) -> Iterator[HighLoss]:
    """Slices first, and then any cohort that does worse and whose errors they mostly miss."""
    from scipy.special import ndtri

    if case.outcomes is None or case.explained is None:
        return
    batch, losses = case.outcomes.batch, case.outcomes.losses
    cohorts, flags = case.explained.summary.cohorts, are_flags(losses)
    z = max(-ndtri(ALPHA / (MOST_SLICES + len(cohorts))), LEAST_Z)
    schema = case.explained.model.schema
    columns, cells = schema.columns, replace(batch, table=schema.with_flags(batch.table))
    weighted = case.outcomes.weighted(losses)
    held_out = _held_out(case.outcomes, case.sample.seed)
    left = np.ones(len(losses), bool)
    for _ in range(MOST_SLICES):
        rows = np.flatnonzero(left & ~held_out)
        rows = rows[subsample(len(rows), SAMPLE_ROWS)]
        predicate = worst_slice(columns, cells.select(rows).table, losses[rows])
        if predicate is None:
            break
        inside = predicate.mask(cells.table)
        if not _is_worse(case.outcomes, inside, held_out, left, z):
            break
        bad = losses[held_out] > losses[held_out].mean()
        hits, matches = int(np.sum(bad & inside[held_out])), int(inside[held_out].sum())
        figures = shares_of(hits, matches, int(bad.sum()), len(bad))
        rule = Filter(predicate, wording.text(predicate), *figures)
        ours, rest = (mean_of(weighted[held_out & side], flags) for side in (inside, ~inside))
        named = case.origins_of(leaf.column for leaf in predicate.conditions)
        yield ErrorSlice("warning", named, ours, rest, rule, int(inside.sum()))
        left &= ~inside
    labels = case.explained.cohorts_of(batch)
    for number, cohort in enumerate(cohorts):
        inside = labels == number
        is_new = 2 * np.abs(losses[inside & left]).sum() > np.abs(losses[inside]).sum()
        if is_new and _is_worse(case.outcomes, inside, np.ones(len(left), bool), left, z):
            ours, rest = (mean_of(weighted[side], flags) for side in (inside, ~inside))
            named = cohort.rule.columns if cohort.rule else ()
            described = Where(cohort.rule.predicate, cohort.size) if cohort.rule else None
            yield ErrorCohort("warning", named, ours, rest, cohort.label, described)


def _held_out(outcomes: Outcomes, seed: int) -> Bools:
    """The held-out half of the rows, split by unit if losses are correlated within units."""
    numbers = outcomes.batch.row_numbers
    if 2 * outcomes.weighted(outcomes.losses).effective_rows < len(numbers):
        return outcomes.units.folds(2, seed) > 0
    return row_uniform(numbers, seed) < 0.5


def _is_worse(outcomes: Outcomes, inside: Bools, judged: Bools, left: Bools, z: float) -> bool:
    """Whether rows do worse than all others, and also among those that no finding covers yet."""
    losses = outcomes.weighted(outcomes.losses, inside.astype(np.intp))
    return all(
        exceeds(losses[rows & inside], losses[rows & ~inside], z)
        for rows in (judged & left, judged)
    )
