"""The slices of the table, and the cohorts, in which a downstream model does worse."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.backends.sampling import row_uniform
from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.losses import Mean, are_flags, exceeds
from tabee.checks.audit.slices import worst_slice
from tabee.errors import counted
from tabee.model.sample import SAMPLE_ROWS
from tabee.phrases import Phrase
from tabee.results.conditions import Filter, shares_of
from tabee.results.findings import Finding, Meter
from tabee.results.quotes import Where
from tabee.rules import wording
from tabee.stats.arrays import Bools, Floats
from tabee.stats.sampling import subsample
from tabee.stats.significance import ALPHA

MOST_SLICES = 3  # later ones are scraps of the earlier, and a reader acts on the first few


def error_cohort(case: Case) -> Iterator[Finding]:
    """Slices first, and then any cohort that does worse and whose errors they mostly miss."""
    from scipy.special import ndtri

    if case.outcomes is None or case.explanation is None:
        return
    batch, losses = case.outcomes.batch, case.outcomes.losses
    cohorts, flags = case.explanation.cohorts, are_flags(losses)
    sure = max(-ndtri(ALPHA / (MOST_SLICES + len(cohorts))), thresholds.SURE)
    schema = case.explanation.model.schema
    columns, cells = schema.columns, replace(batch, table=schema.with_flags(batch.table))
    judged = row_uniform(batch.row_numbers, case.sample.seed) < 0.5
    left = np.ones(len(losses), bool)
    for _ in range(MOST_SLICES):
        rows = np.flatnonzero(left & ~judged)
        rows = rows[subsample(len(rows), SAMPLE_ROWS)]
        predicate = worst_slice(columns, cells.select(rows).table, losses[rows])
        if predicate is None:
            break
        inside = predicate.mask(cells.table)
        if not _is_worse(losses[judged], inside[judged], left[judged], sure):
            break
        bad = losses[judged] > losses[judged].mean()
        figures = shares_of(np.sum(bad & inside[judged]), inside[judged].sum(), bad.sum(), len(bad))
        rule = Filter(predicate, wording.text(predicate), *figures)
        ours, rest = Mean(losses[judged & inside], flags), Mean(losses[judged & ~inside], flags)
        finding = _finding(
            Phrase("Where ", Where(predicate, inside.sum()), ","), "held-out row", ours, rest
        )
        named = case.own_columns(leaf.column for leaf in predicate.conditions)
        yield replace(finding, columns=named, rule=rule)
        left &= ~inside
    labels = case.explanation.cohorts_of(batch)
    for number, cohort in enumerate(cohorts):
        inside = labels == number
        is_new = 2 * np.abs(losses[inside & left]).sum() > np.abs(losses[inside]).sum()
        if is_new and _is_worse(losses, inside, left, sure):
            known = Phrase("which no rule describes")
            if cohort.rule:
                known = Phrase("mostly ", Where(cohort.rule.predicate, cohort.size))
            ours, rest = Mean(losses[inside], flags), Mean(losses[~inside], flags)
            finding = _finding(Phrase(f"In {cohort.mention} (", known, ")"), "row", ours, rest)
            yield replace(finding, columns=cohort.rule.columns if cohort.rule else ())


def _is_worse(losses: Floats, inside: Bools, left: Bools, sure: float) -> bool:
    """Whether rows do worse than all others, and also among those that no finding covers yet."""
    return all(
        exceeds(losses[among & inside], losses[among & ~inside], sure)
        for among in (left, np.ones(len(left), bool))
    )


def _finding(where: Phrase, noun: str, ours: Mean, rest: Mean) -> Finding:
    low, high = ours.interval
    share = ours.rows / (ours.rows + rest.rows)
    full = 1 if ours.flags else abs(ours.value) or 1
    return Finding(
        "error_cohort",
        "warning",
        (),
        Phrase(
            where,
            f" the {ours.noun} is {ours} (95% interval {ours.interval_text}), against {rest} "
            f"elsewhere. That is {ours.rows:,} of {counted(ours.rows + rest.rows, noun)}.",
        ),
        "Check the labels there, and add rows or columns that help the model with them.",
        {
            "rate": ours.value,
            "low": low,
            "high": high,
            "elsewhere": rest.value,
            "rows": ours.rows,
            "share": share,
        },
        (
            Meter("these rows", ours.value / full, True, str(ours)),
            Meter("elsewhere", rest.value / full, False, str(rest)),
        ),
    )
