"""Separate groups of vectors that nothing in the table tells apart."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from tabee.api.analysis import Analysis
from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.geometry import telling
from tabee.clustering.gaps import islands
from tabee.clustering.space import FAR_GROUP_ROWS
from tabee.columns.values import column_title
from tabee.errors import counted, listing
from tabee.results.conditions import MODERATE
from tabee.results.contrast import between_cohorts, two_sided_evidence
from tabee.results.findings import Finding, Meter
from tabee.rules.search import fit_rules, prepare
from tabee.stats.arrays import Bools, Floats, Ints, one_hot, squared_distances
from tabee.stats.probes import recover_by_level


def unexplained_cohort(case: Case) -> Iterator[Finding]:
    if not case.explanation or not case.has_signal:
        return
    model = case.explanation.model
    k = max(model.partitions, key=lambda own: (own.shape.islands if own.shape else 0, -own.k)).k
    finest, rows = case.explanation.sweep[k], case.explanation.card.sizes(k)
    labels = finest.cohorts_of(case.model.batch)
    groups = [
        own for own in _islands(case, finest, labels) if _is_judged(case, finest, own, labels)
    ]
    groups.sort(key=lambda own: int(rows @ own))
    ruled = np.array([bool(c.rule and c.rule.f1 >= thresholds.EXACT_RULE) for c in finest.cohorts])
    # The smaller group's exact rule tells it from any larger one, which spares many comparisons.
    pairs = [(a, b) for a, b in combinations(groups, 2) if not ruled[a].all()]
    for small, large in pairs:
        pair: Floats = np.stack([small, large]).astype(float)
        sides = [replace(own, independent=None) for own in between_cohorts(finest.card, k, pair)]
        ranking = two_sided_evidence(
            model.schema.with_target,
            sides,
            ("one", "the other"),
            finest.options.distance,
            len(pairs),
        )
        if telling(ranking) or _a_rule_tells(case, small[labels], large[labels]):
            continue
        sizes = (pair @ rows).astype(int).tolist()
        names = [
            listing([c.label for c, held in zip(finest.cohorts, own, strict=True) if held])
            for own in (small, large)
        ]
        leads = {e.column: e.condition.recall - e.condition.elsewhere for e in ranking[:5]}
        yield Finding(
            "unexplained_cohort",
            "warning",
            (),
            f"A group of {counted(sizes[0], 'row')} lies clearly apart from one of {sizes[1]:,}, "
            f"and no column or rule tells them apart (at k = {finest.k}, cohort {names[0]} "
            f"against {names[1]}).",
            "Look for what the table lacks: another source, batch or version of the model.",
            {
                "k": finest.k,
                "size": sizes[0],
                "other_size": sizes[1],
                "best_lead": max(leads.values()),
            },
            tuple(
                Meter(f"told apart by {column_title(name)}", lead) for name, lead in leads.items()
            ),
        )
        return


def _islands(case: Case, result: Analysis, labels: Ints) -> Bools:
    """Which cohorts make up each separate group, of shape (groups, cohorts)."""
    inside = case.model.inside
    points = case.as_clustered(case.model.batch)[inside]
    members = one_hot(labels[None, inside], [result.k])
    means = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return islands(means, squared_distances(means, points), members)


def _is_judged(case: Case, result: Analysis, group: Bools, labels: Ints) -> bool:
    """Whether a group is large enough for a missing explanation to mean something."""
    cohorts = [cohort for cohort, held in zip(result.cohorts, group, strict=True) if held]
    # The rows of one customer are one piece of evidence, however many they are.
    sampled = group[labels]
    distinct = len(np.unique(case.model.units[sampled])) / sampled.sum() if sampled.any() else 1
    least = FAR_GROUP_ROWS if cohorts[0].pocket else thresholds.GROUP_ROWS
    return bool(distinct * sum(cohort.size for cohort in cohorts) >= least)


def _a_rule_tells(case: Case, one: Bools, other: Bools) -> bool:
    """Whether two sets of the sample's rows are told apart in a way that no histogram shows.

    That is by a combination of columns, such as XOR, or by a list of hundreds of levels.
    """
    rows = np.flatnonzero(one | other)
    if not one.any() or not other.any():
        return False
    sides = other[rows]
    for own in case.features.values():
        levels = own.scattered_levels
        if levels is not None and recover_by_level(sides[:, None] * 1.0, levels[rows]) >= MODERATE:
            return True
    assert case.explanation is not None
    schema = case.explanation.model.schema
    prepared = prepare(schema.columns, schema.with_flags(case.model.batch.select(rows).table))
    rules = fit_rules(prepared, sides.astype(np.intp), 2, units=case.model.units[rows])
    return any(
        abs(rule.matches[sides].mean() - rule.matches[~sides].mean()) >= MODERATE
        for rule in rules
        if rule
    )
