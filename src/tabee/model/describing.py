"""What only the rows can say of some cohorts: their rules, and the median of the target in each.

Rules are fitted on a sample. One more pass then counts them on all rows.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabee.backends.batch import Batch, joined
from tabee.backends.sampling import top_up
from tabee.backends.source import Source
from tabee.clustering import length
from tabee.columns.readings import Column, Reading, with_flags
from tabee.columns.typical import median_text
from tabee.model.count import Labeller
from tabee.model.entities import count_entities, typical_members
from tabee.model.model import Model
from tabee.model.sample import sample_size
from tabee.rules.predicates import And, Leaf, OneOf, Or, Predicate
from tabee.rules.search import FittedRule, case_order, fit_rules, prepare
from tabee.stats.arrays import Bools, Floats, Ints
from tabee.stats.bins import RARE_LEVEL_ROWS, Level
from tabee.stats.sampling import subsample
from tabee.threads import single_blas

ROWS_PER_COHORT = 100  # a rule that is fitted on fewer seldom holds on fresh rows
ONE_ENTITY = 0.95  # the share of a cohort from which its one entity describes it


@dataclass(frozen=True)
class CountedRule:
    """A rule with its counts on all rows.

    counts: the rows in the cohort that match, and all that match; for the whole rule, and then
        for each of its conditions.
    optimism: how far its F1 is overstated, because it was fitted on some of these rows.
    """

    predicate: Predicate
    optimism: float
    counts: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Description:
    """Each cohort's rule, and how the rules together place a row.

    order: the cohorts whose rules are tried in turn. A row that matches none goes to `default`.
    placed: how many rows that puts in their own cohort.
    medians: of a numeric target, as text: in each cohort, and then in all of them.
    by_length: whether the vectors' length makes these cohorts, and not their direction.
    members, entities: with one vector for each key, each cohort's typical keys and their number.
    """

    rules: tuple[CountedRule | None, ...]
    order: tuple[int, ...]
    default: int
    medians: tuple[str, ...] = ()
    by_length: bool = False
    members: tuple[tuple[Level, ...], ...] = ()
    entities: tuple[int, ...] = ()
    placed: int | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """Cohorts of these `sizes`. `cohort_of` gives -1 for a row that is in none of them."""

    cohort_of: Labeller
    sizes: Floats | Ints


def describe(model: Model, source: Source, splits: Sequence[Split]) -> list[Description]:
    uniform = source.sample(sample_size(source), model.options.seed)
    fitted = [_fit(model, source, uniform, split) for split in splits]
    if not any(description.order for description in fitted):
        return fitted
    labellers = [split.cohort_of for split in splits]
    totals = iter(source.total(functools.partial(_count, fitted, labellers)).tolist())

    def with_counts(rule: CountedRule) -> CountedRule:
        parts = range(1 + len(rule.predicate.conditions))
        return replace(rule, counts=tuple((next(totals), next(totals)) for _ in parts))

    return [
        replace(d, rules=tuple(r and with_counts(r) for r in d.rules), placed=next(totals))
        for d in fitted
    ]


@single_blas()
def _fit(model: Model, source: Source, uniform: Batch, split: Split) -> Description:
    k, seed = len(split.sizes), model.options.seed
    label = functools.partial(_as_one_partition, split.cohort_of)
    batches = top_up(source, uniform, label, [np.append(split.sizes, 0)], ROWS_PER_COHORT, seed)
    sample = joined(batches) if batches[1:] else uniform
    labels = split.cohort_of(sample)
    if (labels < 0).any():
        sample, labels = sample.select(np.flatnonzero(labels >= 0)), labels[labels >= 0]
    sampled = np.bincount(labels, minlength=k)
    weights: Floats | None = (split.sizes / np.maximum(sampled, 1))[labels] if batches[1:] else None
    by_length, barred = False, model.barred
    members: tuple[tuple[Level, ...], ...] = ()
    entities: tuple[int, ...] = ()
    if model.geometry and (held := model.controlled(sample).vectors):
        if entity := model.entity:
            points = model.points(sample)
            sides = (labels == cohort for cohort in range(k))
            members = tuple(
                typical_members(sample.table.select([entity]).filter(rows), entity, points[rows])
                if rows.any()
                else ()
                for rows in sides
            )
            entities = count_entities(source, entity, split.cohort_of, k)
        if not (model.grouping or model.geometry.space.cosine):
            some = subsample(len(sample), length.ROWS)
            by_length = length.length_makes_cohorts(held.read(some), labels[some])
    columns = [column for column in model.schema.columns if column.name not in barred]
    found = fit_rules(
        prepare(columns, sample.table),
        labels,
        k,
        weights=weights,
        units=model.units(sample, source.rows),
    )
    for cohort, keys in enumerate(members):
        key = model.schema.marked(Reading(str(model.entity), "category"))
        found[cohort] = _one_entity(key, keys, sample, labels == cohort) or found[cohort]
    rules: list[CountedRule | None] = [None] * k
    for cohort, rule in enumerate(found):
        if rule:
            inside = labels == cohort
            worth = np.ones(len(labels)) if weights is None else weights
            f1 = 2 * worth @ (rule.matches & inside) / (worth @ rule.matches + worth @ inside)
            seen = sampled[cohort] / split.sizes[cohort]
            rules[cohort] = CountedRule(rule.predicate, float(max(f1 - rule.f1, 0) * seen))
    order, default = case_order(found, labels, weights)
    medians = _medians(model.schema.target, uniform, sample, labels, k, len(uniform) < source.rows)
    return Description(tuple(rules), tuple(order), default, medians, by_length, members, entities)


def _one_entity(
    entity: Reading, keys: Sequence[Level], sample: Batch, inside: Bools
) -> FittedRule | None:
    """The rule of a cohort that is almost wholly one entity. That is a fact, and needs no test."""
    predicate = OneOf(entity, tuple(keys[:1]))
    matches = predicate.mask(sample.table)
    hits = np.count_nonzero(matches & inside)
    if hits < max(ONE_ENTITY * max(inside.sum(), matches.sum()), RARE_LEVEL_ROWS):
        return None
    recall, precision = hits / inside.sum(), hits / matches.sum()
    return FittedRule(predicate, precision, recall, 2 / (1 / recall + 1 / precision), matches)


def _medians(
    target: Column | None, uniform: Batch, sample: Batch, labels: Ints, k: int, estimated: bool
) -> tuple[str, ...]:
    if target is None or target.reading.kind == "category":
        return ()
    values, kind = target.reading.read(sample.table), target.reading.kind
    sides = [*(values.filter(labels == n) for n in range(k)), target.reading.read(uniform.table)]
    return tuple(median_text(side, kind, estimated) for side in sides)


def _as_one_partition(cohort_of: Labeller, batch: Batch) -> Ints:
    return cohort_of(batch)[None]


def _count(fitted: Sequence[Description], labellers: Sequence[Labeller], batch: Batch) -> Ints:
    """For each description: every rule's `counts`, then `placed`, all in one flat array."""
    rules = [rule for description in fitted for rule in description.rules if rule]
    readings = (leaf.reading for rule in rules for leaf in rule.predicate.conditions)
    table, totals = with_flags(batch.table, readings), []
    for description, cohort_of in zip(fitted, labellers, strict=True):
        labels = cohort_of(batch).astype(np.int8)
        unplaced, matches = labels >= 0, {}
        for cohort, rule in enumerate(description.rules):
            if rule:
                leaves = {leaf: leaf.mask(table) for leaf in rule.predicate.conditions}
                matches[cohort], inside = _combined(rule.predicate, leaves), labels == cohort
                for mask in (matches[cohort], *(leaves[c] for c in rule.predicate.conditions)):
                    totals += [np.count_nonzero(mask & inside), np.count_nonzero(mask & unplaced)]
        placed = np.intp(0)
        for cohort in description.order:
            placed += np.count_nonzero(unplaced & matches[cohort] & (labels == cohort))
            unplaced &= ~matches[cohort]
        totals.append(placed + np.count_nonzero(unplaced & (labels == description.default)))
    return np.array(totals, np.int64)


def _combined(predicate: Predicate, leaves: Mapping[Leaf, Bools]) -> Bools:
    if not isinstance(predicate, And | Or):
        return leaves[predicate]
    join = np.logical_and if isinstance(predicate, And) else np.logical_or
    return functools.reduce(join, (_combined(part, leaves) for part in predicate.parts))
