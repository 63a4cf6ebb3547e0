"""Results with hidden values replaced by stand-ins, so that no view can leak them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tabee.columns.readings import Column, Reading, natural_order
from tabee.columns.values import column_title, cut_texts, level_text
from tabee.errors import listing
from tabee.model.describing import Description
from tabee.options import Options
from tabee.phrases import Examples, Phrase
from tabee.results.cohorts import Cohort
from tabee.results.conditions import Filter, Rule
from tabee.results.findings import Finding
from tabee.results.quotes import Bin, CohortLabel, Value, Where
from tabee.results.scorecard import Scorecard
from tabee.results.summary import Summary, summarise
from tabee.rules import wording
from tabee.rules.predicates import And, Between, OneOf, Or, Predicate
from tabee.stats.arrays import Array, Ints
from tabee.stats.bins import RARE_LEVEL_ROWS, Level, Levels
from tabee.views.privacy.policy import HIDDEN, Policy


@dataclass(frozen=True, eq=False)
class Mask:
    """A policy, applied to one fit. Its methods return the very same object if nothing changes.

    labels: the label on the page of each cohort of this fit, and of those that it lies in.
    """

    policy: Policy
    original: Scorecard
    labels: dict[str, str]

    @classmethod
    def of(cls, policy: Policy, card: Scorecard, outer: Mask | None) -> Mask:
        mask = cls(policy, card, outer.labels if outer else {})
        _ = mask.card  # at once, so that stand-ins are numbered alike whatever asks for them first
        return mask

    @cached_property
    def card(self) -> Scorecard:
        """The same scores, with stand-ins among the bins and the cohorts' names."""
        model, schema = self.original.model, self.original.model.schema
        columns, orders = zip(*map(self.column, schema.with_target), strict=True)
        schema = replace(
            schema,
            columns=columns[: len(schema.columns)],
            target=columns[-1] if schema.target else None,
            skipped={name: self.text(why) for name, why in schema.skipped.items()},
            converted={name: self.text(how) for name, how in schema.converted.items()},
        )
        names: dict[Level, str] = {}
        if model.grouping and isinstance(model.grouping.bins, Levels):
            names = self.policy.stand_ins(model.grouping.reading, model.grouping.bins.levels)
        parent = model.parent and self.label(model.parent)
        for name in (name for p in model.partitions for name in p.names if not parent):
            self.labels[level_text(name)] = level_text(names.get(name, name))
        partitions = tuple(
            replace(partition, names=tuple(names.get(name, name) for name in partition.names))
            for partition in model.partitions
        )
        notes = tuple(map(self.text, model.notes))
        return replace(
            self.original,
            model=replace(model, schema=schema, partitions=partitions, parent=parent, notes=notes),
            whole=f"cohort {parent}" if parent else self.original.whole,
            tables=[
                replace(table, counts=table.counts[:, order], totals=table.totals[order])
                for table, order in zip(self.original.tables, orders, strict=True)
            ],
            bin_orders=orders,
            _evidence={},
        )

    def summary(self, card: Scorecard, k: int, options: Options, described: Description) -> Summary:
        """The masked summary of a `card`, which may differ from the original in its choices."""
        masked = replace(self.card, options=card.options, choices=card.choices)
        rules = [
            rule and replace(rule, predicate=self.predicate(rule.predicate))
            for rule in described.rules
        ]
        target, key = card.model.schema.target, Reading(str(card.model.entity), "category")
        exact = target and not self.policy.hides(target.name)
        members = [self._levels(key, keys) for keys in described.members if self.policy.row_level]
        shown = replace(
            described,
            rules=tuple(rules),
            medians=described.medians if exact else (),
            members=tuple(members),
        )
        result = summarise(masked, k, options, shown)
        altered = (
            new and old and new.predicate is not old.predicate
            for new, old in zip(rules, described.rules, strict=True)
        )
        return replace(
            result,
            cohorts=tuple(map(self._cohort, result.cohorts, map(bool, altered), strict=False)),
        )

    def _cohort(self, cohort: Cohort, has_stand_ins: bool) -> Cohort:
        if cohort.size < self.policy.smallest_group:
            return replace(cohort, rule=None, evidence=(), target=None, withheld=True)
        return replace(cohort, rule=cohort.rule and replace(cohort.rule, masked=has_stand_ins))

    def label(self, label: str) -> str:
        """A cohort's label. A saved drill-down has no other trace of what named its parent."""
        known = [outer for outer in self.labels if f"{label}.".startswith(f"{outer}.")]
        if root := max(known, key=len, default=None):
            return self.labels[root] + label.removeprefix(root)
        is_plain = self.policy.quotes_rows or re.fullmatch(r"\d\d?(\.\d\d?)*", label)
        return label if is_plain else f"[{HIDDEN}]"

    def column(self, column: Column) -> tuple[Column, Ints]:
        """The column, and which of its bins each new one is."""
        reading, bins, order = (
            self._reading(column.reading),
            column.bins,
            np.arange(column.bins.size),
        )
        if not isinstance(bins, Levels):
            bins = replace(bins, cuts=self._edges(column.reading, bins.cuts))
        elif reading.term is None and (levels := self._levels(reading, bins.levels)) != bins.levels:
            if not bins.ordered:
                order[:-2] = _order(bins.levels, levels)
            bins = replace(bins, levels=tuple(levels[i] for i in order[:-2]))
        return replace(column, reading=reading, bins=bins), order

    def predicate(self, predicate: Predicate) -> Predicate:
        if isinstance(predicate, And | Or):
            parts = tuple(map(self.predicate, predicate.parts))
            same = all(new is old for new, old in zip(parts, predicate.parts, strict=True))
            return predicate if same else replace(predicate, parts=parts)
        reading = predicate.reading
        if (masked := self._reading(reading)) is not reading:
            predicate = replace(predicate, reading=masked)
        if isinstance(predicate, Between):
            ends = {end: getattr(predicate, end) for end in ("low", "high")}
            given = np.array([value for value in ends.values() if value is not None])
            if (edges := self._edges(reading, given)) is not given:
                sides = [end for end, value in ends.items() if value is not None]
                return replace(predicate, **dict(zip(sides, edges, strict=True)))
        elif isinstance(predicate, OneOf) and reading.term is None:
            levels = self._levels(reading, predicate.levels)
            if levels is not predicate.levels:
                order = range(len(levels)) if predicate.run else _order(predicate.levels, levels)
                return replace(predicate, levels=tuple(levels[i] for i in order))
        return predicate

    def rule[AnyFilter: Filter](self, rule: AnyFilter) -> AnyFilter:
        predicate = self.predicate(rule.predicate)
        if isinstance(rule, Rule):
            conditions = tuple(map(self.rule, rule.conditions))
            rule = replace(rule, conditions=conditions, masked=predicate is not rule.predicate)
        return replace(rule, predicate=predicate, text=wording.text(predicate))

    def positions(self, rows: list[int]) -> list[int]:
        return rows if self.policy.row_level else []

    def finding(self, finding: Finding) -> Finding:
        return replace(
            finding,
            message=self.text(finding.message),
            advice=self.text(finding.advice),
            picture=tuple(replace(bar, label=self.text(bar.label)) for bar in finding.picture),
            rule=finding.rule and self.rule(finding.rule),
            cause=finding.cause and self.finding(finding.cause),
        )

    def text(self, part: object) -> str:
        """A `Phrase` or any part of one."""
        match part:
            case Phrase():
                return "".join(map(self.text, part.parts))
            case Examples() if not self.policy.quotes_rows:
                return ""
            case CohortLabel(label):
                return self.label(label)
            case Value(reading, value, rows):
                return self.policy.stand_ins(reading, [value], rows=rows).get(value, str(part))
            case Bin(column, code):
                masked, order = self.column(column)
                return str(Bin(masked, order.tolist().index(code)))
            case Where(predicate, rows) if rows < self.policy.smallest_group:
                names = dict.fromkeys(
                    column_title(leaf.reading.origin) for leaf in predicate.conditions
                )
                return f"[a condition on {listing([*names])}]"
            case Where(predicate):
                return wording.text(self.predicate(predicate))
        return str(part)

    def _reading(self, reading: Reading) -> Reading:
        """With stand-ins for its word or tag, or for the levels that its SQL would list."""
        if reading.term is not None:
            if term := self.policy.stand_ins(reading, [reading.term]).get(reading.term):
                name = Reading.of_term(reading.origin, str(reading.split), term).name
                return replace(reading, name=name, term=term)
        elif self.policy.stand_ins(reading, dict(reading.members).values(), rows=RARE_LEVEL_ROWS):
            return replace(reading, members=())
        return reading

    def _levels(self, reading: Reading, levels: tuple[Level, ...]) -> tuple[Level, ...]:
        if not (hidden := self.policy.stand_ins(reading, levels)):
            return levels
        return tuple(hidden.get(level) or _as_text(reading, level) for level in levels)

    def _edges(self, reading: Reading, edges: Array) -> Array:
        """If any is hidden, all become text."""
        if not (hidden := self.policy.stand_ins(reading, edges.tolist(), edges=True)):
            return edges
        return np.array(
            [*map(hidden.get, edges.tolist(), cut_texts(edges, reading.kind), strict=False)]
        )


def _order(levels: tuple[Level, ...], masked: tuple[Level, ...]) -> list[int]:
    """Stand-ins go last, by number, since their places in the alphabet would give them away."""
    keys = [
        natural_order(new) if new != old else () for old, new in zip(levels, masked, strict=True)
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _as_text(reading: Reading, level: Any) -> Level:
    """A level as it reads, where numbers are to stand in a list with stand-ins."""
    return level if reading.kind == "category" else str(Value(reading, level, 0))
