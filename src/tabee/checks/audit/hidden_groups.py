"""Separate groups of vectors that nothing in the table tells apart."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case, Explained
from tabee.checks.audit.flaws import UnexplainedGroup
from tabee.checks.audit.geometry import telling
from tabee.clustering.gaps import islands
from tabee.clustering.space import FAR_GROUP_ROWS
from tabee.results.conditions import MODERATE
from tabee.results.contrast import between_cohorts, two_sided_evidence
from tabee.rules.search import fit_rules, prepare
from tabee.stats.arrays import Bools, Floats, Ints, one_hot, squared_distances
from tabee.stats.probes import recover_by_level


def unexplained_cohort(case: Case) -> Iterator[UnexplainedGroup]:
    if not case.explained or not case.has_signal:
        return
    model = case.explained.model
    k = max(model.partitions, key=lambda p: (p.shape.islands if p.shape else 0, -p.k)).k
    finest, rows = case.explained.at(k), case.explained.card.sizes(k)
    cohorts, labels = finest.summary.cohorts, finest.cohorts_of(case.model.batch)
    groups = [
        group for group in _islands(case, finest, labels) if _is_judged(case, finest, group, labels)
    ]
    groups.sort(key=lambda group: int(rows @ group))
    ruled = np.array([bool(c.rule and c.rule.f1 >= thresholds.EXACT_RULE) for c in cohorts])
    # The smaller group's exact rule tells it from any larger one, which spares many comparisons.
    pairs = [(a, b) for a, b in combinations(groups, 2) if not ruled[a].all()]
    for small, large in pairs:
        pair: Floats = np.stack([small, large]).astype(float)
        sides = [replace(side, independent=None) for side in between_cohorts(finest.card, k, pair)]
        ranking = two_sided_evidence(
            model.schema.with_target,
            sides,
            ("one", "the other"),
            finest.card.options.distance,
            len(pairs),
        )
        if telling(ranking) or _a_rule_tells(case, small[labels], large[labels]):
            continue
        sizes = (pair @ rows).astype(int).tolist()
        names = [[c.label for c in compress(cohorts, group)] for group in (small, large)]
        leads = {e.column: e.condition.recall - e.condition.elsewhere for e in ranking[:5]}
        yield UnexplainedGroup("warning", (), k, sizes, names, leads)
        return


def _islands(case: Case, result: Explained, labels: Ints) -> Bools:
    """Which cohorts make up each separate group, of shape (groups, cohorts)."""
    inside = case.model.inside
    points = case.as_clustered(case.model.batch)[inside]
    members = one_hot(labels[None, inside], [result.summary.k])
    means = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return islands(means, squared_distances(means, points), members)


def _is_judged(case: Case, result: Explained, group: Bools, labels: Ints) -> bool:
    """Whether a group is large enough for a missing explanation to mean something."""
    cohorts = [*compress(result.summary.cohorts, group)]
    # Size is counted in units, such as customers, since a unit's rows are not independent.
    sampled = group[labels]
    distinct = (
        len(case.model.units.coarsest.select(sampled)) / sampled.sum() if sampled.any() else 1
    )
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
    for feature in case.features.values():
        levels = feature.scattered_levels
        if levels is not None and recover_by_level(sides[:, None] * 1.0, levels[rows]) >= MODERATE:
            return True
    assert case.explained is not None
    schema = case.explained.model.schema
    prepared = prepare(schema.columns, schema.with_flags(case.model.batch.select(rows).table))
    rules = fit_rules(prepared, sides.astype(np.intp), 2, units=case.model.individuals.select(rows))
    return any(
        abs(rule.matches[sides].mean() - rule.matches[~sides].mean()) >= MODERATE
        for rule in rules
        if rule
    )
