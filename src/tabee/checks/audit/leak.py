"""Target leakage: whether the vectors predict the target better than their columns can."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import Doubts, Giveaway, Skills, TargetLeak, VectorsBeatColumns
from tabee.columns.terms import WORDS
from tabee.probing.evaluation import Evaluation
from tabee.probing.features import level_numbers
from tabee.stats.arrays import Floats
from tabee.stats.probes import association
from tabee.stats.significance import LEAST_Z, SMALL_SAMPLE


def target_leak(case: Case) -> Iterator[TargetLeak]:
    # On a few unlike units, the columns may fail to carry over where honest vectors do.
    sample = replace(case.sample, fewest_held_out=SMALL_SAMPLE)
    if sample.target is None or not (sample.features or sample.texts) or not case.explained:
        return
    by_vectors = _gains(sample, case.model.points)
    skills = _skills(sample, by_vectors)
    # Boosted trees cut coarsely, so a giveaway may do better alone than among all the columns.
    best = max([skills.columns, *case.giveaways.values()])
    against_best = replace(skills, columns=best, lead=skills.vectors - best)
    if _is_suspicious(against_best) and not _text_may_explain(case, against_best):
        doubts = _doubts(case, skills)
        yield VectorsBeatColumns(
            "warning" if any(doubts) else "error",
            (sample.target.name,),
            skills,
            "test" in case.data.roles,
            case.narrowed,
            doubts,
        )
    elif case.giveaways:
        others = [feature for feature in sample.features if feature.name not in case.giveaways]
        skills = _skills(replace(sample, features=others), by_vectors)
        in_vectors = _is_suspicious(skills)
        yield Giveaway(
            "warning" if in_vectors else "info",
            (*case.giveaways, sample.target.name),
            skills,
            max(case.giveaways.values()),
            in_vectors,
        )


def _is_suspicious(skills: Skills) -> bool:
    """Whether the vectors' lead is significant and large. Nearly exact vectors need less."""
    left, by_columns = 1 - skills.vectors, 1 - skills.columns
    least = thresholds.LEAK_MARGIN
    if left <= min(thresholds.COPY_ERROR, by_columns / thresholds.COPY_FACTOR):
        least = thresholds.COPY_ERROR
    if left <= min(thresholds.EXACT_ERROR, by_columns / thresholds.EXACT_FACTOR):
        least = thresholds.EXACT_LEAD
    return skills.lead >= max(least, LEAST_Z * skills.uncertainty / 1.96)


def _text_may_explain(case: Case, skills: Skills) -> bool:
    """Whether free text may explain the lead: a language model reads more than single words."""
    assert case.explained is not None
    reads = (
        case.sample.schema.texts.get(driver.column) == WORDS
        for driver in case.explained.summary.drivers
    )
    return any(reads) and 1 - skills.vectors > (1 - skills.columns) / thresholds.COPY_FACTOR


def _gains(sample: Evaluation, points: Floats | None) -> Floats:
    """Per-row skill of the better of trees and a linear model, on `points` or else the columns."""
    predicted = sample.predict([sample.trees_on(points), sample.linear_on(points)])
    return max(map(sample.task.skill, predicted), key=np.mean)


def _skills(sample: Evaluation, by_vectors: Floats) -> Skills:
    guess = np.zeros(len(by_vectors))  # the skill of a constant prediction
    by_columns = max(guess, _gains(sample, None), key=np.mean)
    lead = sample.task.estimate(by_vectors - by_columns)
    return Skills(float(by_vectors.mean()), float(by_columns.mean()), *lead)


def _doubts(case: Case, skills: Skills) -> Doubts:
    if 1 - skills.vectors <= thresholds.EXACT_ERROR:
        return Doubts()
    small_lead, texts = skills.lead < thresholds.LEAK_MARGIN, tuple(case.sample.schema.texts)
    return Doubts(case.narrowed, texts, small_lead, tuple(_sparse_columns(case)))


def _sparse_columns(case: Case) -> Iterator[str]:
    """Columns associated with the target that have too few rows per level to learn its effect."""
    sample, table = case.sample, case.model.batch.table
    assert sample.target is not None
    columns = {f.name: f.levels for f in sample.features if f.levels is not None}
    columns |= {name: level_numbers(table[name]) for name in sample.schema.identifiers}
    for name, levels in columns.items():
        known = levels[sample.labelled]
        if np.mean(np.bincount(known)[known] < thresholds.LEVEL_ROWS) > 0.5:
            says = association(known, sample.target.codes[sample.labelled])
            yield from [name] if says >= thresholds.PREDICTIVE else []
