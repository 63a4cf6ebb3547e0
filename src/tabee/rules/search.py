"""Find each cohort's rule on a sample. docs/rule-search.md describes the method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column, family_count, with_flags
from tabee.rules import growing
from tabee.rules.drafts import Clause, Draft, Goal, Rows, Slot
from tabee.rules.edges import settled
from tabee.rules.grid import Grid
from tabee.rules.pairs import Pairs
from tabee.rules.predicates import And, Or, Predicate, joined
from tabee.rules.screening import KEPT_COLUMNS, telling_columns
from tabee.rules.steps import Steps, steps_of, without_codes_for_names
from tabee.rules.validation import on_fresh_rows, validated
from tabee.stats.arrays import Bools, Floats, Ints
from tabee.stats.units import Units

WIDE = 2 * KEPT_COLUMNS  # up to this many columns, screening costs more than it saves
PAIRED_COLUMNS = 256  # the work on pairs grows with the square


@dataclass(frozen=True)
class FittedRule:
    """A rule, with cross-validated figures.

    precision: the share of its matches that are in the cohort.
    recall: the share of the cohort that it matches.
    matches: whether it holds on each row of the sample.
    """

    predicate: Predicate
    precision: float
    recall: float
    f1: float
    matches: Bools = field(repr=False, compare=False)


class Prepared:
    """A sample, ready for the rules of any cohorts. Columns are cut into steps at first use."""

    def __init__(
        self, columns: Sequence[Column], sample: pa.Table, codes: Sequence[Ints] | Ints | None
    ) -> None:
        self.columns, self._codes = columns, codes
        self._sample = with_flags(sample, (column.reading for column in columns))
        self._steps: dict[int, list[Steps]] = {}

    def axes(self, positions: Iterable[int]) -> list[Steps]:
        axes = []
        for i in positions:
            if i not in self._steps:
                self._steps[i] = steps_of(self.columns[i], self._sample)
            axes += self._steps[i]
        return without_codes_for_names(axes)

    @cached_property
    def first_axes(self) -> list[Steps]:
        return self.axes(range(min(len(self.columns), PAIRED_COLUMNS)))

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self.first_axes)

    def seeds(self, goal: Goal) -> list[Clause]:
        return self._pairs.strongest(goal) if self.first_axes else []

    @cached_property
    def codes(self) -> Sequence[Ints] | Ints:
        if self._codes is not None:
            return self._codes
        return [column.encode(self._sample) for column in self.columns]


def prepare(
    columns: Sequence[Column], sample: pa.Table, codes: Sequence[Ints] | Ints | None = None
) -> Prepared:
    """`codes` are each column's bins on the sample, if known. They save time on wide tables."""
    return Prepared(columns, sample, codes)


def fit_rules(
    prepared: Prepared,
    labels: Ints,
    k: int,
    *,
    weights: Floats | None = None,
    units: Units | None = None,
) -> list[FittedRule | None]:
    """The rule of each cohort, or None where none beats both chance and "every row".

    labels: each row's cohort, from 0 to k − 1.
    weights: how many of the table's rows each sampled row stands for.
    units: the rows that are not independent evidence.
    """
    rows, everyone = _rows(len(labels), weights, units), np.ones(len(labels), bool)
    goals = {}
    for cohort in range(k):
        inside = labels == cohort
        size, rest = rows.weight(inside), rows.weight(~inside)
        if size and rest and prepared.columns:
            # The F1 of a cohort with most of the rows has little room to rise, so its prices fall.
            price_scale = min(1, rest / size)
            goals[cohort] = Goal(
                rows, inside, everyone, price_scale, family_count(prepared.columns), k
            )
    if len(prepared.columns) <= WIDE:
        drafts = _search(prepared, [*goals.values()], prepared.first_axes)
    else:
        kept = telling_columns(prepared.codes, labels, k)
        drafts = [_search_wide(prepared, goal, kept[cohort]) for cohort, goal in goals.items()]
    checked = validated(
        {g: draft for g, draft in zip(goals.values(), drafts, strict=True) if draft}
    )
    rules = {c: _finished(goal, *checked[goal]) for c, goal in goals.items() if goal in checked}
    return [rules.get(cohort) for cohort in range(k)]


def _rows(count: int, weights: Floats | None, units: Units | None) -> Rows:
    unequal = weights is not None and weights.min() < weights.max()
    scaled = (weights / weights.mean()).astype(np.float32) if weights is not None else None
    return Rows(scaled if unequal else None, units or Units.separate(count))


def _search(prepared: Prepared, goals: list[Goal], axes: list[Steps]) -> list[Draft | None]:
    if not axes:
        return [None] * len(goals)
    return growing.run([growing.best_rule(goal, prepared.seeds) for goal in goals], Grid(axes))


def _search_wide(prepared: Prepared, goal: Goal, columns: Ints) -> Draft | None:
    axes = prepared.axes(columns.tolist())
    (draft,) = _search(prepared, [goal], axes)
    if draft and draft.f1 >= growing.CLEAR:
        return draft
    # Screening drops the columns that only matter as a pair.
    paired = [seed.axis for seed in prepared.seeds(goal) if seed.axis not in axes]
    return _search(prepared, [goal], axes + paired)[0] if paired else draft


def _finished(goal: Goal, draft: Draft, optimism: Floats) -> FittedRule | None:
    draft = growing.pruned(goal, draft)
    leaves = {}
    for clause in draft.clauses:
        leaf, exact = settled(clause, Slot.of(goal, draft, clause))
        leaves[exact] = leaf
        if exact is not clause:
            draft = goal.draft(draft.exchanged(clause, exact))
    hits, matches = on_fresh_rows(goal, draft, optimism)
    f1 = 2 * hits / (goal.size + matches)
    every_row = 2 * goal.size / (goal.size + goal.rows.weight(goal.among))
    if f1 < every_row + goal.price or not goal.beats_chance(draft):
        return None
    terms = sorted(draft.terms, key=lambda t: -goal.rows.weight(goal.all_of(t) & goal.inside))
    predicate = joined(Or, [joined(And, [leaves[clause] for clause in term]) for term in terms])
    return FittedRule(predicate, hits / matches, hits / goal.size, f1, draft.mask)


def case_order(
    rules: Sequence[FittedRule | None], labels: Ints, weights: Floats | None = None
) -> tuple[list[int], int]:
    """The order in which to try the cohorts' rules, and the cohort of the rows that match none.

    Each next rule is the most precise on the rows that are left.
    """
    left = np.ones(len(labels)) if weights is None else weights.astype(float)
    waiting = {c: rule.matches.nonzero()[0] for c, rule in enumerate(rules) if rule}
    hits = {c: rows[labels[rows] == c] for c, rows in waiting.items()}
    sizes, order = np.bincount(labels, left, len(rules)), []
    while waiting:
        best = max(waiting, key=lambda c: left[hits[c]].sum() / (left[waiting[c]].sum() or 1))
        left[waiting.pop(best)] = 0
        order.append(best)
    unmatched = np.bincount(labels, left, len(rules))
    return order, int((unmatched if unmatched.any() else sizes).argmax())
