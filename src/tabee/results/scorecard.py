"""A model's counts, scored for every k. Nothing here touches a row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from tabee.columns.readings import Column, chances
from tabee.errors import TabeeError, listing, option
from tabee.model.count import Counts
from tabee.model.model import Model
from tabee.options import Options
from tabee.results.cohorts import Evidence, build_evidence
from tabee.scoring import scores
from tabee.scoring.scores import Choice, Measures, Tabulation
from tabee.stats.arrays import Bools, Ints, spans
from tabee.stats.bins import Levels
from tabee.stats.metrics import shares
from tabee.threads import single_blas

PRESENCE_IS_ENOUGH = 0.6  # the share of a lacking term's interestingness that a present one needs


@dataclass(frozen=True, eq=False)
class Scorecard:
    """How every column sets every cohort apart, and the best choice of columns for each k.

    tables: each column's counts, then the target's. They stack the cohorts of every k, and
        `places` says where those of one k lie.
    whole: what the cohorts are compared with, such as "all rows".
    bin_orders: after masking, the original position of each bin of each column.
    """

    model: Model
    counts: Counts
    options: Options
    whole: str
    places: dict[int, slice]
    tables: list[Tabulation]
    measures: Measures
    choices: dict[int, Choice] = field(default_factory=dict)
    bin_orders: Sequence[Ints] = ()
    _evidence: dict[tuple[int, int], Evidence] = field(default_factory=dict)

    @property
    def best_k(self) -> int:
        shapes = {k: self.model.partition(k).shape for k in self.choices}
        return scores.best_k(self.choices, shapes, self.options)

    def sizes(self, k: int) -> Ints:
        sizes: Ints = self.tables[0].counts[self.places[k]].sum(axis=1).astype(np.int64)
        return sizes

    @single_blas()
    def rescored(self, options: Options) -> Scorecard:
        """The scores under other options. What does not depend on those is kept."""
        ks = options.k or self.places
        if unfitted := [k for k in ks if k not in self.places]:
            raise TabeeError(
                f"{option('k', listing(unfitted))} was not fitted; the counts cover "
                f"{option('k', listing(list(self.places), 20))}. Explain again with that k."
            )
        if options.distance != self.options.distance:
            return score(self.model, self.counts, options, self.whole)
        tables = self.tables[: len(self.model.schema.columns)]
        measures = self.measures
        if options.scoring == "calibrated":  # prefer a column of names to its numeric codes
            named = ~_are_codes_of_names(self.model.schema.columns, tables)
            measures = replace(measures, significant=measures.significant & named)
        choices = {k: scores.choose(tables, measures, self.places[k], options) for k in ks}
        return replace(self, options=options, choices=choices)

    def ranked(self, cohort: int, most: int | None) -> tuple[Evidence, ...]:
        """The evidence of the most telling columns, for a cohort at this place in the stack."""
        columns = scores.ranking(self.measures, cohort, self.options)[:most]
        return tuple(self.evidence(cohort, column) for column in columns.tolist())

    def evidence(self, cohort: int, column: int) -> Evidence:
        at, table = (cohort, column), self.tables[column]
        if at not in self._evidence:
            self._evidence[at] = build_evidence(
                self.model.schema.columns[column],
                table.counts[cohort],
                table.totals,
                self.measures,
                at,
                ("the cohort", self.whole),
            )
        return self._evidence[at]


def _are_codes_of_names(columns: Sequence[Column], tables: Sequence[Tabulation]) -> Bools:
    """Which columns of numbers have, bin for bin, the counts of a column of text."""
    signatures = [np.sort(table.counts[:, table.totals > 0], axis=1).tobytes() for table in tables]
    is_text = [
        isinstance(column.bins, Levels)
        and any(isinstance(level, str) for level in column.bins.levels)
        for column in columns
    ]
    of_names = set(compress(signatures, is_text))
    return np.array(
        [key in of_names and not text for key, text in zip(signatures, is_text, strict=True)]
    )


def _preferring_presence(
    measures: Measures, columns: Sequence[Column], tables: Sequence[Tabulation]
) -> Measures:
    """Rank a term that a cohort lacks just below one that it has, if that is nearly as telling."""
    flags = [j for j, column in enumerate(columns) if column.reading.split]
    if not flags:
        return measures
    excess = [shares(tables[j].counts)[:, 1] - shares(tables[j].totals)[1] for j in flags]
    has = np.transpose(excess) > 0
    usable = has & measures.significant[:, flags]
    interest, sufficiency = (
        measures.corrected_interestingness.copy(),
        measures.corrected_sufficiency.copy(),
    )
    best = (interest[:, flags] * usable).argmax(axis=1)[:, None]
    best_interest = np.take_along_axis(interest[:, flags] * usable, best, axis=1)
    outdone = ~has & (best_interest >= PRESENCE_IS_ENOUGH * interest[:, flags])
    for values in (interest, sufficiency):
        of_terms = values[:, flags]
        below = 0.99 * np.take_along_axis(of_terms, best, axis=1)
        values[:, flags] = np.where(outdone, np.minimum(of_terms, below), of_terms)
    return replace(measures, corrected_interestingness=interest, corrected_sufficiency=sufficiency)


def score(
    model: Model, counts: Counts, options: Options | None = None, whole: str = ""
) -> Scorecard:
    """The scorecard under `options`; by default, under those of the fit."""
    ks, order = [partition.k for partition in model.partitions], model.places(*model.partitions)
    options = options or replace(model.options, k=model.options.k and tuple(ks))
    tables = []
    for column in model.schema.with_target:
        cells, independent = counts.tables[column.name][order], model.independent.get(column.name)
        tested = None if independent is None else independent[order]
        totals = cells[: ks[0]].sum(axis=0)
        tables.append(Tabulation(cells, totals, column.bins.ordered_bins, tested))
    tests = sum(ks) * chances(model.schema.columns)
    measures = scores.measure(tables[: len(tests)], len(ks), options.distance, tests)
    barred = model.barred
    admitted = np.array([column.name not in barred for column in model.schema.columns])
    measures = replace(measures, significant=measures.significant & admitted)
    measures = _preferring_presence(measures, model.schema.columns, tables)
    whole = whole or (f"cohort {model.parent}" if model.parent else "all rows")
    places = dict(zip(ks, spans(ks), strict=True))
    return Scorecard(model, counts, options, whole, places, tables, measures).rescored(options)
