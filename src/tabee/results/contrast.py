"""The columns that tell two sets of rows apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabee.columns.readings import Column, chances
from tabee.options import Distance
from tabee.results.cohorts import Cohort, Evidence, both_shares, build_evidence
from tabee.results.conditions import Rule
from tabee.results.scorecard import Scorecard
from tabee.scoring import scores
from tabee.scoring.scores import Tabulation
from tabee.stats import metrics
from tabee.stats.arrays import Floats


@dataclass(frozen=True, repr=False)
class ContrastFacts:
    """The attributes of a `Contrast`."""

    a: Cohort
    b: Cohort
    rule: Rule | None
    ranking: tuple[Evidence, ...]

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        """The columns that differ by more than chance, the most telling first."""
        return tuple(evidence for evidence in self.ranking if evidence.significant)

    @property
    def found(self) -> bool:
        return bool(self.evidence or self.rule)


def between_cohorts(card: Scorecard, k: int, members: Floats) -> list[Tabulation]:
    """Each column's counts for two sets of cohorts, whose `members` have shape (2, k)."""
    place = card.places[k]
    return [
        replace(
            table,
            counts=members @ table.counts[place],
            totals=(members @ table.counts[place]).sum(axis=0),
            independent=None if table.independent is None else members @ table.independent[place],
        )
        for table in card.tables
    ]


def two_sided_evidence(
    columns: Sequence[Column],
    tables: Sequence[Tabulation],
    names: tuple[str, str],
    distance: Distance,
    comparisons: int = 1,
) -> tuple[Evidence, ...]:
    """The columns, ranked by how they tell the two sides of their `tables` apart.

    The test is corrected for this many `comparisons` that might have been made instead.
    """
    tables = tables[: len(columns)]
    measures = scores.measure(tables, 1, distance, tests=comparisons * chances(columns))
    ranking = []
    for j in np.lexsort([-measures.corrected_sufficiency[0], ~measures.significant[0]]):
        table = tables[j]
        counts, _, ordered_bins = table.occupied()
        ours, theirs = metrics.shares(counts)
        evidence = build_evidence(
            columns[j], table.counts[0], table.totals, measures, (0, j), names
        )
        condition = evidence.condition
        ranking.append(
            replace(
                evidence,
                interestingness=float(metrics.distance(ours, theirs, distance, ordered_bins)),
                shares=both_shares(condition.recall, condition.elsewhere, names),
                histogram=replace(evidence.histogram, table=tuple(counts[1].astype(int).tolist())),
            )
        )
    return tuple(ranking)
