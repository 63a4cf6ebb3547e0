"""The one summary of an explanation, which the text, the JSON, the figures and the pages render."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tabee.clustering.shapes import is_continuum
from tabee.columns.values import level_text
from tabee.inputs.matching import BY_POSITION
from tabee.model.describing import Description
from tabee.model.row_order import Misalignment
from tabee.options import Options
from tabee.results.cohorts import Cohort, build_target
from tabee.results.rules import build_rule
from tabee.results.scorecard import Scorecard
from tabee.scoring import scores
from tabee.scoring.scores import Score
from tabee.stats.arrays import Ints
from tabee.stats.bins import Levels
from tabee.surrogate.drivers import Driver
from tabee.threads import single_blas

Structure = Literal["groups", "touching", "continuum"]

CLOSE_MERIT = 0.95  # seeds move a k's merit by about this factor
MANY_COHORTS = 6  # with fewer, a reader sees at a glance what their rules share
NEARLY_EXACT = 0.95  # the F1 from which a cohort may be said to be its rule
MOST_CARDS = 12  # more cohorts than this are shown as a list
# A printed table has room for twelve cells across: a few cohorts, or else so many columns.
HEAT_MAP_ACROSS, HEAT_MAP_DOWN = MOST_CARDS, 30


@dataclass(frozen=True)
class Outcome:
    """How well one k does. `Explanation` describes the fields."""

    k: int
    found: bool
    separation: float | None
    merit: float
    exact: bool
    score: Score
    explaining_columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Summary(Outcome):
    """All that there is to say of one k, as plain data.

    whole: what the cohorts are compared with; `parent` names that cohort, in a drill-down.
    sweep: the outcome of every k that was tried.
    heat_map: for the leading columns, each cohort's interestingness and whether it is significant.
    given: whether the user gave the cohorts, which were otherwise clustered.
    entity: the key column, if there is one vector for each of its values.
    pca_columns: for a table without an embedding, how many columns its PCA is made of, else 0.
    uncorrelated: whether no two of those are correlated, and none has a gap that makes the cohorts.
    by_length: whether the vectors' length makes the cohorts.
    by_position: whether only their order ties the vectors to the rows.
    groups: how many clearly separate groups the embedding has, whatever k is.
    one_level_each: the column of which each of many cohorts is one level, if there is one.
    weak: whether no rule or evidence is even moderate.
    shared_rules: whether two cohorts have the same rule.
    combined: whether only columns together tell the cohorts apart.
    rivals: the other k of nearly the same merit.
    """

    rows: int
    fidelity: float | None
    column_count: int
    whole: str
    parent: str
    cohorts: tuple[Cohort, ...]
    structure: Structure | None
    drivers: tuple[Driver, ...]
    accounted: float | None
    entity: str | None
    control: tuple[str, ...]
    misalignment: Misalignment | None
    pca_columns: int
    uncorrelated: bool
    by_length: bool
    by_position: bool
    groups: int
    one_level_each: str | None
    weak: bool
    shared_rules: bool
    combined: bool
    rivals: tuple[int, ...]
    sweep: Mapping[int, Outcome]
    heat_map: Mapping[str, list[tuple[float, bool]]]
    given: bool
    has_vectors: bool
    on: tuple[str, ...]
    constant_per_vector: tuple[str, ...]
    outliers: Ints
    skipped: Mapping[str, str]
    converted: Mapping[str, str]
    matched: str | None
    notes: tuple[str, ...]
    options: Options

    @property
    def is_lookup(self) -> bool:
        """Whether several rows share the vector of each entity."""
        return any(c.entities is not None and c.entities < c.size for c in self.cohorts)


@single_blas()
def summarise(card: Scorecard, k: int, options: Options, description: Description) -> Summary:
    model, sweep = card.model, {tried: outcome(card, tried) for tried in card.choices}
    inexact = "The search ran out of steps, so a slightly better choice of columns may exist."
    cohorts = tuple(_cohort(card, k, number, description) for number in range(k))
    # A cohort that only a combination of columns marks out has a rule, and no evidence.
    combined = (name for c in cohorts if c.rule and not c.evidence for name in c.rule.columns)
    columns = tuple(dict.fromkeys([*sweep[k].explaining_columns, *combined]))
    sweep[k] = replace(sweep[k], found=bool(columns), explaining_columns=columns)
    placed, rows = description.placed, int(card.sizes(k).sum())
    rules = [cohort.rule for cohort in cohorts if cohort.rule]
    evidence = [each for cohort in cohorts for each in cohort.evidence]
    strengths = {part.strength for part in rules} | {part.strength for part in evidence}
    return Summary(
        **vars(sweep[k]),
        rows=rows,
        fidelity=None if placed is None else placed / rows,
        column_count=len(model.schema.origins),
        whole=card.whole,
        parent=model.parent,
        cohorts=cohorts,
        structure=_structure(card, k),
        drivers=model.organisation.drivers if model.organisation else (),
        accounted=model.organisation.accounted if model.organisation else None,
        entity=model.entity,
        control=model.control.names if model.control else (),
        misalignment=model.misalignment,
        pca_columns=len(model.projection.columns) if model.projection else 0,
        uncorrelated=_uncorrelated(card, k),
        by_length=description.by_length and not model.projection,
        by_position=model.matched == BY_POSITION.how,
        groups=model.geometry.groups if model.geometry else 0,
        one_level_each=_one_level_each(cohorts),
        weak=not {"strong", "moderate"} & strengths,
        shared_rules=len({rule.text for rule in rules}) < len(rules),
        combined=not evidence,
        rivals=tuple(
            n
            for n, other in sweep.items()
            if n != k and other.merit >= CLOSE_MERIT * sweep[k].merit > 0
        ),
        sweep=sweep,
        heat_map=_heat_map(card, k),
        given=model.grouping is not None,
        has_vectors=model.geometry is not None,
        on=model.on,
        constant_per_vector=model.constant_per_vector,
        outliers=card.counts.outliers,
        skipped=model.schema.unused,
        converted=model.schema.converted,
        matched=model.matched,
        notes=model.notes if sweep[k].exact else (*model.notes, inexact),
        options=options,
    )


def outcome(card: Scorecard, k: int) -> Outcome:
    choice, shape = card.choices[k], card.model.partition(k).shape
    rows: Counter[str] = Counter()
    significant = card.measures.significant[card.places[k]]
    for real, chosen, size in zip(significant, choice.columns, card.sizes(k), strict=True):
        rows.update({card.model.schema.columns[j].reading.origin: size for j in chosen if real[j]})
    return Outcome(
        k,
        choice.found,
        shape and shape.separation,
        scores.merit(choice, shape, card.options),
        choice.exact,
        choice.score,
        tuple(name for name, _ in rows.most_common()),
    )


def _cohort(card: Scorecard, k: int, number: int, description: Description) -> Cohort:
    model, place, sizes = card.model, card.places[k].start + number, card.sizes(k)
    name, target, table = model.partition(k).names[number], model.schema.target, card.tables[-1]
    rule, medians = description.rules[number], description.medians
    return Cohort(
        name,
        ".".join(filter(None, [model.parent, level_text(name)])),
        int(sizes[number]),
        float(sizes[number] / sizes.sum()),
        build_rule(rule, int(sizes[number]), int(sizes.sum())) if rule else None,
        tuple(card.evidence(place, column) for column in card.choices[k].columns[number]),
        build_target(
            target,
            table.counts[place],
            table.totals,
            card.whole,
            medians and (medians[number], medians[-1]),
        )
        if target
        else None,
        number >= k - model.partition(k).pockets,
        functools.partial(card.ranked, place),
        entities=description.entities[number] if description.entities else None,
        members=description.members[number] if description.members else (),
    )


def _structure(card: Scorecard, k: int) -> Structure | None:
    shape, geometry = card.model.partition(k).shape, card.model.geometry
    if shape is None or geometry is None or card.model.grouping:
        return None
    if _uncorrelated(card, k):
        return "continuum"
    if shape.islands == k:
        return "groups"
    return "continuum" if is_continuum(shape, geometry.spread, k) else "touching"


def _uncorrelated(card: Scorecard, k: int) -> bool:
    """Whether a PCA's cohorts are artefacts: no correlation, and no gaps but between levels."""
    model, shape = card.model, card.model.partition(k).shape
    if not (model.projection and model.projection.uncorrelated and shape):
        return False
    chosen = [model.schema.columns[j].bins for columns in card.choices[k].columns for j in columns]
    return shape.islands < k or any(isinstance(bins, Levels) or bins.above.any() for bins in chosen)


def _one_level_each(cohorts: Sequence[Cohort]) -> str | None:
    columns = set()
    for rule in (cohort.rule for cohort in cohorts):
        if rule is None or rule.f1 < NEARLY_EXACT or rule.conditions[1:]:
            return None
        (condition,) = rule.conditions
        values = [
            *condition.levels,
            *(end for interval in condition.intervals for end in (interval.low, interval.high)),
        ]
        if condition.negated or len({*values}) != 1:
            return None
        columns.add(condition.column)
    return columns.pop() if len(columns) == 1 and len(cohorts) >= MANY_COHORTS else None


def _heat_map(card: Scorecard, k: int) -> dict[str, list[tuple[float, bool]]]:
    values = card.measures.interestingness[card.places[k]].T
    significant = card.measures.significant[card.places[k]].T
    chosen = np.isin(range(len(values)), [j for best in card.choices[k].columns for j in best])
    leading = np.lexsort([-(values * significant).max(axis=1), ~chosen])
    return {
        card.model.schema.columns[j].name: [
            *zip(values[j].tolist(), significant[j].tolist(), strict=True)
        ]
        for j in leading[: HEAT_MAP_DOWN if k <= HEAT_MAP_ACROSS else HEAT_MAP_ACROSS]
    }
