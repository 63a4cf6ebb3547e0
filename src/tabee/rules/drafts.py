"""Rules under construction, as masks over the sample, and how they are judged."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from tabee.rules.steps import Steps
from tabee.stats.arrays import Bools, Floats, Ints
from tabee.stats.significance import ALPHA, surprise
from tabee.stats.units import Units

MOST_CONDITIONS = 4
FOLDS = 5
# What a condition must add to F1. At 0.01, an exact rule of four can lose to one with F1 0.965.
CONDITION_PRICE = 0.008


@dataclass(frozen=True, eq=False)
class Clause:
    """One condition.

    chosen: the steps for which it holds, and `mask` the rows.
    price: what it must add to F1, beyond `CONDITION_PRICE`.
    log_choices: the logarithm of how many conditions on this column are as simple.
    """

    axis: Steps
    chosen: Bools
    mask: Bools
    price: float
    log_choices: float


Term = tuple[Clause, ...]  # a conjunction


@dataclass(frozen=True, eq=False)
class Rows:
    """The sample's rows.

    weights: None if they are all alike. Otherwise their mean is 1.
    units: they decide which rows count in a test, and which share a fold.
    """

    weights: Floats | None
    units: Units
    _thinned: dict[Steps, Bools] = field(default_factory=dict)
    _folds: dict[Units, Ints] = field(default_factory=dict)

    def independent(self, clauses: Iterable[Clause]) -> Bools | None:
        """The rows that count as evidence for these conditions together; None for all."""
        if not self.units.coarsest.matter:
            return None
        axes = [clause.axis for clause in clauses]
        for axis in (axis for axis in axes if axis not in self._thinned):
            self._thinned[axis] = self.units.of_column(axis.reading.origin).thinned(axis.codes)
        return min((self._thinned[axis] for axis in axes), key=np.count_nonzero)

    def folds(self, axis: Steps) -> Ints:
        if (units := self.units.of_column(axis.reading.origin)) not in self._folds:
            self._folds[units] = units.folds(FOLDS).astype(np.uint8)
        return self._folds[units]

    def weight(self, mask: Bools) -> float:
        if self.weights is None:
            return int(np.count_nonzero(mask))
        return float(self.weights @ mask.astype(np.float32))


@dataclass(frozen=True, eq=False)
class Draft:
    """The "or" of some conjunctions. Its score is its F1, less the price of its conditions."""

    terms: tuple[Term, ...]
    mask: Bools
    hits: float
    f1: float
    score: float

    @property
    def length(self) -> int:
        return sum(map(len, self.terms))

    @property
    def clauses(self) -> list[Clause]:
        return [clause for term in self.terms for clause in term]

    def exchanged(self, old: Clause, new: Clause) -> tuple[Term, ...]:
        return tuple(tuple(new if c is old else c for c in term) for term in self.terms)


@dataclass(frozen=True, eq=False)
class Goal:
    """What a search aims for: a rule that selects the rows `inside` out of those `among`.

    price_scale: the factor on every price.
    columns, cohorts: how many there are in all, for the multiple-testing correction.
    reach: the share of those inside that it aims for. Below 1, precision outweighs recall.
    """

    rows: Rows
    inside: Bools
    among: Bools
    price_scale: float
    columns: int
    cohorts: int
    reach: float = 1

    @cached_property
    def size(self) -> float:
        return self.reach * self.rows.weight(self.inside)

    @cached_property
    def row(self) -> float:
        """The mean weight of a row inside."""
        return self.rows.weight(self.inside) / max(1, int(np.count_nonzero(self.inside)))

    @property
    def price(self) -> float:
        return CONDITION_PRICE * self.price_scale

    def all_of(self, term: Term) -> Bools:
        return reduce(np.logical_and, (clause.mask for clause in term), self.among)

    def any_of(self, terms: tuple[Term, ...]) -> Bools:
        return reduce(np.logical_or, map(self.all_of, terms)) if terms else self.among & False

    def draft(self, terms: tuple[Term, ...]) -> Draft:
        mask = self.any_of(terms)
        hits = self.rows.weight(mask & self.inside)
        f1 = 2 * hits / (self.size + self.rows.weight(mask))
        price = sum(CONDITION_PRICE + clause.price for term in terms for clause in term)
        return Draft(terms, mask, hits, f1, f1 - self.price_scale * price)

    def is_telling(self, clause: Clause, among: Bools) -> bool:
        """Whether a condition separates these rows better than the best of its kind by chance."""
        luck = clause.log_choices + math.log(self.columns)
        # Among few units, chance adds more to F1 than a condition's price takes away.
        independent = self.rows.independent([clause])
        luck -= math.log(ALPHA) if independent is not None and not independent.all() else 0
        return self._surprise(clause.mask, [clause], among) > luck

    def beats_chance(self, draft: Draft) -> bool:
        """Bonferroni's correction over every rule there is, with more of ALPHA for short ones.

        Where rows depend on each other, one condition may have more evidence than the whole rule.
        """

        def beats(mask: Bools, clauses: Sequence[Clause]) -> bool:
            luck = sum(c.log_choices + math.log(2 * self.columns) for c in clauses)
            return self._surprise(mask, clauses, self.among) > luck + math.log(self.cohorts / ALPHA)

        alone = draft.clauses if self.rows.units.coarsest.matter else []
        return beats(draft.mask, draft.clauses) or any(beats(c.mask, [c]) for c in alone)

    def _surprise(self, chosen: Bools, clauses: Sequence[Clause], among: Bools) -> float:
        """−log p of the overlap of `chosen` with the rows inside, by Fisher's exact test."""
        if (independent := self.rows.independent(clauses)) is not None:
            among = among & independent
        chosen = chosen & among
        masks = (chosen & self.inside, chosen, self.inside & among, among)
        return surprise(*(int(np.count_nonzero(mask)) for mask in masks))


@dataclass(frozen=True, eq=False)
class Slot:
    """An open place for one condition, in the conjunction `term` of "`term` or `others`"."""

    goal: Goal
    term: Term = ()
    others: tuple[Term, ...] = ()
    f1: float = 0  # a guess at the rule's F1 once the slot is filled

    @classmethod
    def of(cls, goal: Goal, draft: Draft, clause: Clause) -> Slot:
        """The slot that is left when this condition is taken out of a draft."""
        term = next(term for term in draft.terms if clause in term)
        others = tuple(other for other in draft.terms if other is not term)
        return cls(goal, tuple(c for c in term if c is not clause), others, draft.f1)

    @cached_property
    def taken(self) -> Bools:
        """The rows that the `others` match, whichever condition fills the slot."""
        return self.goal.any_of(self.others)

    @cached_property
    def undecided(self) -> Bools:
        """The rows that match only if its condition holds."""
        rows = self.goal.all_of(self.term)
        return rows & ~self.taken if self.others else rows

    def filled(self, clause: Clause | None) -> Draft:
        term = (*self.term, clause) if clause else self.term
        return self.goal.draft((*self.others, term) if term else self.others)

    def baseline(self, thinning: float = 1) -> tuple[float, ...]:
        """The fields of `Baseline`, where each row that is counted stands for this many."""
        goal, weight = self.goal, self.goal.rows.weight
        taken = (weight(self.taken & goal.inside), weight(self.taken)) if self.others else (0, 0)
        return (
            taken[0],
            goal.size + taken[1],
            goal.size,
            self.f1,
            goal.price_scale,
            thinning * goal.row,
        )
