"""Conditions and rules as users get them: a predicate, with its words and its figures."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tabee.columns.values import cut_texts, percent
from tabee.rules.masks import mask_of
from tabee.rules.predicates import Between, Missing, OneOf, Predicate
from tabee.rules.sql.statements import to_sql
from tabee.stats.arrays import Bools
from tabee.stats.bins import Level

Strength = Literal["strong", "moderate", "weak", "none"]

# On a scale from chance (0) to perfect (1): about two thirds of the way, and about one third.
STRONG, MODERATE = 0.65, 0.35
# A held-out F1 this much lower than the counted one is worth telling the reader.
NOTABLE_OPTIMISM = 0.03


def strength_of(skill: float) -> Strength:
    return "strong" if skill >= STRONG else "moderate" if skill >= MODERATE else "weak"


@dataclass(frozen=True)
class Filter:
    """A predicate on rows, and how well it selects a cohort, counted on all rows.

    precision: the share of the matching rows that lie in the cohort.
    recall: the share of the cohort that matches.
    support: the share of all rows that match.
    elsewhere: the share of the rows outside the cohort that match.
    """

    predicate: Predicate = field(repr=False)
    text: str
    precision: float
    recall: float
    support: float
    elsewhere: float

    def __str__(self) -> str:
        return self.text

    def mask(self, table: Any) -> Bools:
        """For each row of a table that has these columns, whether it matches."""
        return mask_of(self.predicate, table)

    def to_sql(self, dialect: str = "duckdb") -> str:
        """The same filter for a WHERE clause, in a dialect of `Explanation.to_sql`."""
        return to_sql(self.predicate, dialect)


def shares_of(
    hits: float, matches: float, size: float, rows: float
) -> tuple[float, float, float, float]:
    """A `Filter`'s four figures, when `hits` of its `matches` lie in a cohort of this `size`."""
    elsewhere = (matches - hits) / (rows - size)
    return float(hits / (matches or 1)), float(hits / size), float(matches / rows), float(elsewhere)


@dataclass(frozen=True)
class Interval:
    """Values from `low` to `high`. None leaves that end open."""

    low: Any
    high: Any
    includes_low: bool
    includes_high: bool


@dataclass(frozen=True)
class Condition(Filter):
    """Rows whose value in one `column` lies in one of `intervals` or is one of `levels`.

    >>> condition = explanation.cohorts[0].evidence[0].condition
    >>> bool(condition.mask(table)[explanation.labels == 0].mean() == condition.recall)
    True
    """

    @property
    def column(self) -> str:
        return self.predicate.conditions[0].reading.origin

    @property
    def term(self) -> Level | None:
        """The word or tag that it asks for, or if `negated`, rules out. It is in `levels` too."""
        return self.predicate.conditions[0].reading.term

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """Their ends are numbers, or text for dates and times."""
        return tuple(
            Interval(
                _end(leaf, leaf.low),
                _end(leaf, leaf.high),
                leaf.low is not None and leaf.includes_low,
                leaf.high is not None and leaf.includes_high,
            )
            for leaf in self.predicate.conditions
            if isinstance(leaf, Between)
        )

    @property
    def levels(self) -> tuple[Level, ...]:
        if self.term is not None:
            return (self.term,)
        return self.predicate.levels if isinstance(self.predicate, OneOf) else ()

    @property
    def negated(self) -> bool:
        """Whether it holds for the values that are not among `levels`."""
        if isinstance(self.predicate, OneOf) and self.term is not None:
            return not self.predicate.wants_term
        return isinstance(self.predicate, OneOf | Missing) and self.predicate.negated

    @property
    def missing(self) -> bool:
        """Whether it holds for missing values."""
        return any(
            not leaf.negated if isinstance(leaf, Missing) else leaf.missing
            for leaf in self.predicate.conditions
        )


def _end(leaf: Between, value: Any) -> Any:
    if value is None:
        return None
    return (
        cut_texts(value[None], leaf.reading.kind)[0] if value.dtype.kind in "mM" else value.item()
    )


@dataclass(frozen=True)
class Rule(Filter):
    """The shortest filter that selects a cohort's rows: up to four `conditions`, with and/or.

    held_out_f1: the F1 to expect on fresh rows. It is lower than `f1` when the rule was fitted on
        much of the table, and `strength` follows it.
    masked: on a page, it has stand-ins for hidden values, and so selects no rows.

    >>> rule = explanation.cohorts[0].rule
    >>> bool((explanation.labels[rule.mask(table)] == 0).mean() == rule.precision)
    True
    >>> "Elevation" in rule.to_sql("postgres")
    True
    """

    conditions: tuple[Condition, ...] = field(repr=False)
    held_out_f1: float
    strength: Strength
    masked: bool = field(default=False, repr=False)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.column for condition in self.conditions))

    def fit(self, cohort: str = "the cohort") -> str:
        """How well it selects the `cohort`, in words."""
        words = (
            f"Holds for {percent(self.recall)} of {cohort}; {percent(self.precision)} of the rows "
            "that match are in it."
        )
        if self.f1 - self.held_out_f1 >= NOTABLE_OPTIMISM:
            words += (
                f" Expect less on new rows: an F1 of {self.held_out_f1:.2f}, not {self.f1:.2f}."
            )
        return words
