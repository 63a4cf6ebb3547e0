"""Cohorts and the evidence that explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from tabee.columns.labels import bin_labels
from tabee.columns.readings import Column
from tabee.columns.values import column_title, percent
from tabee.errors import TabeeError, listing
from tabee.results.conditions import Condition, Rule, Strength, shares_of, strength_of
from tabee.rules import wording
from tabee.rules.predicates import OneOf, Predicate, from_bins
from tabee.scoring.conditions import SHORT_LIST, best_bins
from tabee.scoring.scores import Measures
from tabee.stats.arrays import Bools, Floats
from tabee.stats.bins import Level, Levels


@dataclass(frozen=True)
class Histogram:
    """A column's non-empty bins: rows of the cohort and of the whole table in each.

    The first `ordered` bins have a natural order. `in_rule` marks the bins of the rule. `edges`
    holds the lower edge of each bin that is a range, or "" if it has none.
    """

    labels: tuple[str, ...]
    cohort: tuple[int, ...]
    table: tuple[int, ...]
    in_rule: tuple[bool, ...]
    ordered: int
    edges: tuple[str | None, ...]

    def shares(self) -> tuple[Floats, Floats]:
        """Both histograms, each adding up to 1."""
        return np.divide(self.cohort, sum(self.cohort)), np.divide(self.table, sum(self.table))

    def abridged(self, most: int, mark: int | None = None) -> tuple[Histogram, int | None]:
        """At most `most` levels: those that set the cohort apart, and one for all the others.

        The bin `mark` is always among them, and its new position is returned too.
        """
        if self.ordered:
            return self, mark
        cohort, table = self.shares()
        in_rule = np.array(self.in_rule)
        named = in_rule == (2 * in_rule.sum() <= len(in_rule))  # the rule lists the shorter side
        telling = np.lexsort([-np.abs(cohort - table), ~named, np.arange(len(named)) != mark])
        leading = telling if len(telling) <= most else telling[: most - 1]
        shown = sorted(leading.tolist(), key=lambda i: (-cohort[i], -table[i]))
        bars = [(self.labels[i], self.cohort[i], self.table[i], self.in_rule[i]) for i in shown]
        if rest := list(telling[len(shown) :]):
            sums = (sum(side[i] for i in rest) for side in (self.cohort, self.table))
            bars.append((f"{len(rest)} others", next(sums), next(sums), bool(in_rule[rest].all())))
        labels, in_cohort, in_table, marks = zip(*bars, strict=True)
        return Histogram(
            labels, in_cohort, in_table, marks, 0, (None,) * len(bars)
        ), None if mark is None else shown.index(mark)


@dataclass(frozen=True)
class Evidence:
    """How one column sets one cohort apart.

    column: its name. That of a word or a tag is like "genres has Romance"; `condition.column` is
        then the table's own.
    interestingness: the distance between the cohort's histogram and the table's, from 0 to 1.
    sufficiency: the chance that a row drawn from the cohort's histogram lies in the cohort.
    p_value: corrected for every column, cohort and k that was tried.
    strength: "none" unless the difference is significant and large enough to matter.
    shares: how much of the cohort and of all rows the `condition` holds, in words.

    >>> evidence = explanation.cohorts[0].evidence[0]
    >>> evidence.column, evidence.strength
    ('Elevation', 'strong')
    """

    column: str
    interestingness: float
    sufficiency: float
    p_value: float
    strength: Strength
    shares: str
    condition: Condition = field(repr=False)
    histogram: Histogram = field(repr=False)

    @property
    def significant(self) -> bool:
        return self.strength != "none"

    @property
    def title(self) -> str:
        """The column; or for a word or a tag, whether the cohort has it or lacks it."""
        return column_title(self.column) if self.condition.term is None else self.condition.text

    @property
    def rule(self) -> str:
        """The condition and its shares, in words."""
        return f"{self.condition}: {self.shares}"

    @property
    def rest(self) -> str:
        """The rule's share of the other rows, for a cohort that makes up most of the table."""
        rule = self.condition
        is_most = rule.support * rule.precision > rule.recall / 2
        return f"{percent(rule.elsewhere)} of the rest" if is_most else ""


@dataclass(frozen=True)
class TargetSummary:
    """The target in one cohort: its commonest class, or its median.

    rates: for a target of two classes, the same one's share of this cohort and of all rows.
    """

    column: str
    value: str
    overall: str
    histogram: Histogram = field(repr=False)
    rates: tuple[float, float] | None = None

    @property
    def summary(self) -> str:
        return f"{self.value}, against {self.overall}"


@dataclass(frozen=True)
class Cohort:
    """Rows that lie together. The `rule` selects them, if any does.

    `evidence` holds the histograms that the paper's search chose. It is empty when no single
    column sets the cohort apart.

    `label` is its name as printed, which in a drill-down starts with its parent's: "2.0".
    `withheld` is set on a page, for a cohort so small that describing it tells of its rows.
    With one vector for each key, it has this many `entities`, of which `members` are typical.
    `pocket` is true for a small group that lies far from the rest.
    """

    name: Level
    label: str
    size: int
    share: float
    rule: Rule | None
    evidence: tuple[Evidence, ...]
    target: TargetSummary | None
    pocket: bool
    _rank: Callable[[int | None], tuple[Evidence, ...]] = field(repr=False, compare=False)
    withheld: bool = False
    entities: int | None = None
    members: tuple[Level, ...] = ()

    @cached_property
    def ranking(self) -> tuple[Evidence, ...]:
        """Every column, the most telling first."""
        return () if self.withheld else self._rank(None)

    def runners_up(self, most: int) -> tuple[Evidence, ...]:
        """The best significant columns that were not chosen."""
        chosen = {evidence.column for evidence in self.evidence}
        ranked = () if self.withheld else self._rank(most + len(chosen))
        return tuple(e for e in ranked if e.significant and e.column not in chosen)[:most]

    @property
    def without_evidence(self) -> str:
        """What to say in place of the evidence, when there is none."""
        if self.withheld:
            return "Too few rows to describe on a page that may be shared."
        return "Unexplained: no column sets it apart by more than chance."

    @property
    def title(self) -> str:
        return f"Cohort {self.label}"

    @property
    def mention(self) -> str:
        return f"cohort {self.label}"


def find_cohort(cohorts: Sequence[Cohort], cohort: Any) -> int:
    """The position of a cohort that is given by that position, by its name, or as itself."""
    if isinstance(cohort, Cohort):
        matches = {i for i, c in enumerate(cohorts) if c == cohort}
    else:
        matches = {i for i, c in enumerate(cohorts) if str(cohort) in (str(c.name), c.label)}
        if isinstance(cohort, Integral) and not isinstance(cohort, bool):
            matches |= {int(cohort)} & {*range(len(cohorts))}
    if len(matches) > 1:
        raise TabeeError(
            f"{cohort} is the name of one cohort and the position of another. Pass the name as "
            f"text, '{cohort}', or the cohort itself, .cohorts[{cohort}]."
        )
    if not matches:
        labels = listing([candidate.label for candidate in cohorts], 20)
        raise TabeeError(
            f"there is no cohort {getattr(cohort, 'name', cohort)!r}. The cohorts are {labels}."
        )
    return matches.pop()


def both_shares(ours: float, theirs: float, sides: tuple[str, str]) -> str:
    return f"{percent(ours)} of {sides[0]}, {percent(theirs)} of {sides[1]}"


def build_evidence(
    column: Column,
    counts: Floats,
    totals: Floats,
    measures: Measures,
    at: tuple[int, int],
    sides: tuple[str, str],
) -> Evidence:
    """The evidence for a cohort with these `counts`, whose figures lie `at` in the measures."""
    chosen = best_bins(counts, totals, column.bins)
    predicate, chosen = _predicate(column, chosen, counts, totals)
    sums = np.array([counts[chosen].sum(), totals[chosen].sum(), counts.sum(), totals.sum()], float)
    condition = Condition(predicate, wording.text(predicate), *shares_of(*sums))
    strength = strength_of(condition.recall - condition.elsewhere)
    return Evidence(
        column.name,
        float(measures.interestingness[at]),
        float(measures.sufficiency[at]),
        float(measures.p_value[at]),
        strength if measures.significant[at] else "none",
        both_shares(condition.recall, condition.support, sides),
        condition,
        build_histogram(column, counts, totals, chosen),
    )


def _predicate(
    column: Column, chosen: Bools, counts: Floats, totals: Floats
) -> tuple[Predicate, Bools]:
    """The predicate of the chosen bins, and exactly its bins. It names no value that no row has."""
    bins, nullable = column.bins, bool(totals[-1])
    chosen = np.append(chosen[:-1], chosen[-1] and nullable)
    if not isinstance(bins, Levels):
        alone = np.flatnonzero(chosen[1:-2] & (bins.cuts[1:] == bins.cuts[:-1]))
        if np.count_nonzero(np.diff(chosen[:-1][totals[:-1] > 0])) > 2:  # not one range
            return OneOf(
                column.reading, tuple(bins.cuts[alone].tolist()), False, bool(chosen[-1])
            ), chosen
        return from_bins(column, chosen, nullable), chosen
    if bins.other == 2 and chosen[0] != chosen[1] and not totals[-2]:
        chosen[-2] = False  # "is False", and never "is not True"
    chosen[:-2][totals[:-2] == 0] = chosen[-2]
    telling = totals - counts if chosen[-2] else counts
    order = np.arange(bins.other) if bins.ordered else np.argsort(-telling[:-2], kind="stable")
    listed = Column(column.reading, Levels(tuple(bins.levels[i] for i in order), bins.ordered))
    predicate = from_bins(listed, np.append(chosen[order], chosen[-2:]), nullable)
    only_rare = totals[-2] and chosen[-2] and not chosen[:-2][totals[:-2] > 0].any()
    if only_rare and isinstance(predicate, OneOf) and len(predicate.levels) > SHORT_LIST:
        predicate = replace(predicate, rare=True)
    return predicate, chosen


def build_target(
    column: Column, counts: Floats, totals: Floats, whole: str, medians: Sequence[str]
) -> TargetSummary:
    """`medians` are the cohort's and that of all rows, if they are known."""
    histogram = build_histogram(column, counts, totals, np.zeros(len(counts), bool))
    cohort, table = histogram.shares()
    labels, ordered = histogram.labels, histogram.ordered
    if any(edge is not None for edge in histogram.edges) and cohort[:ordered].any():
        ours, theirs = medians or (labels[_median(side[:ordered])] for side in (cohort, table))
        return TargetSummary(column.name, f"median {ours}", f"{theirs} in {whole}", histogram)
    binary = np.count_nonzero(totals[:-1]) == 2
    shown = positive_class(labels[:2], table[:2]) if binary else int(cohort.argmax())
    rates = float(cohort[shown]), float(table[shown])
    label, share = labels[shown], percent(rates[0])
    words = f"{label} {share}" if label[:1].isalpha() else f"{share} are {label}"
    overall = f"{percent(rates[1])} of {whole}"
    return TargetSummary(column.name, words, overall, histogram, rates if binary else None)


def positive_class(labels: Sequence[str], shares: Floats) -> int:
    """Of two classes, the one whose rate people quote: 1, true or yes, and otherwise the rarer."""
    says_yes = [label.lower() in ("1", "true", "yes", "y") for label in labels]
    return says_yes.index(True) if any(says_yes) else int(shares.argmin())


def _median(shares: Floats) -> int:
    return int(np.searchsorted(np.cumsum(shares), shares.sum() / 2))


def build_histogram(column: Column, counts: Floats, totals: Floats, chosen: Bools) -> Histogram:
    used = np.flatnonzero(counts + totals)
    labels, edges = bin_labels(column)
    return Histogram(
        tuple(labels[i] for i in used),
        tuple(counts[used].astype(int).tolist()),
        tuple(totals[used].astype(int).tolist()),
        tuple(chosen[used].tolist()),
        int((used < column.bins.ordered_bins).sum()),
        tuple(edges[i] for i in used),
    )
