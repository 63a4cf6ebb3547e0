"""One k as a page shows it: its summary, and what the page can offer beside it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from tabee.columns.values import column_title, level_text, visible
from tabee.errors import TabeeError
from tabee.results.cohorts import Cohort, Evidence
from tabee.results.conditions import Rule
from tabee.results.maps import Map
from tabee.results.summary import MOST_CARDS, Summary
from tabee.stats.bins import Level
from tabee.views.colours import cohort_colours

MOST_DRILLS = 12  # each is a whole run, and a report should take seconds
RUNNERS_UP = 3
LONGEST_SQL = 3000  # so that the SQL of a report's 120 cards stays far below its size limit


@dataclass(frozen=True, eq=False)
class Sheet:
    """A summary with its map.

    stability: how well each cohort recurs, if that was measured.
    drills: the drill-downs that were made, by the cohort's number; None if none was tried.
    """

    result: Summary
    picture: Map | None
    stability: Mapping[Level, float] | None = None
    drills: Mapping[int, Summary] | None = None

    @cached_property
    def colours(self) -> list[str]:
        return cohort_colours(self.result, self.picture)

    @cached_property
    def recurrence(self) -> list[float]:
        """The stability by position, since a page may have stand-ins for the cohorts' names."""
        return list(self.stability.values()) if self.stability else []

    @property
    def is_crowded(self) -> bool:
        return self.result.k > MOST_CARDS

    @property
    def noun(self) -> str:
        return "sub-cohort" if self.result.parent else "cohort"

    def why_not_drilled(self, number: int) -> str:
        if number in largest(self.result):
            return "No drill-down: its rows are too few or too alike to divide."
        return f"No drill-down: a report has them for its {MOST_DRILLS} largest cohorts."


def largest(result: Summary) -> list[int]:
    """The numbers of the cohorts that a report drills into."""
    return sorted(range(result.k), key=lambda n: -result.cohorts[n].size)[:MOST_DRILLS]


@dataclass(frozen=True)
class Chip:
    """A column on a card, by which the map can be coloured. The card names these `levels` of it."""

    column: str
    title: str
    note: str
    levels: list[str]


def chips(cohort: Cohort) -> dict[str, Chip]:
    """The columns of a cohort's evidence, of its runners-up and of its rule."""
    found = {
        e.column: Chip(e.column, e.title, e.strength, _named_levels(e))
        for e in (*cohort.evidence, *cohort.runners_up(RUNNERS_UP))
    }
    rule = cohort.rule
    for condition in rule.conditions if rule else ():
        name = condition.predicate.conditions[0].column  # a word or a tag is a column of its own
        title = column_title(name) if condition.term is None else condition.text
        chip = found.setdefault(name, Chip(name, title, "in the rule", []))
        if condition.levels and condition.term is None:
            found[name] = replace(chip, levels=[*map(level_text, condition.levels)])
    return found


def _named_levels(evidence: Evidence) -> list[str]:
    histogram, negated = evidence.histogram, evidence.condition.negated
    bins = zip(histogram.labels, histogram.in_rule, strict=True)
    return [] if histogram.ordered else [label for label, in_rule in bins if in_rule != negated]


def named_levels(results: Iterable[Summary]) -> dict[str, set[str]]:
    """All the columns that a page of these summaries names, with the levels that its cards do."""
    named: dict[str, set[str]] = {}
    for result in results:
        targets = (cohort.target.column for cohort in result.cohorts if cohort.target)
        for name in (*targets, *result.heat_map, *(driver.column for driver in result.drivers)):
            named.setdefault(name, set())
        for chip in (chip for cohort in result.cohorts for chip in chips(cohort).values()):
            named.setdefault(chip.column, set()).update(chip.levels)
    return named


def shown_sql(rule: Rule) -> str | None:
    """The rule's SQL, if it has any that a page can show exactly."""
    if not rule.masked:
        with suppress(TabeeError):
            sql = rule.to_sql()
            return sql if len(sql) <= LONGEST_SQL and visible(sql) == sql else None
    return None
