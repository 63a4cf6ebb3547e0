"""The claims of `tabee.explain`."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

import tabee
from evaluation.rules import f1
from evaluation.truth.claims import Claim, known
from evaluation.truth.worlds import CONTINUOUS, KEY, SEGMENT, Sample

LARGE = 0.1  # of the variance: a column that the model relies on this much should be named
CLOSE = 0.1  # a share or an F1 is true if it is off by no more
FRESH_ROWS = 4000
MISTAKES = {
    "in reverse order": lambda vectors: vectors[::-1],
    "the row before it": lambda vectors: np.roll(vectors, 1, axis=0),
    "the row after it": lambda vectors: np.roll(vectors, -1, axis=0),
}


class Scene(NamedTuple):
    """`fresh` rows are independent ones of the same world. `mistake` is one of `MISTAKES`."""

    sample: Sample
    fresh: Sample | None
    mistake: str | None = None


def ask(population, rng):
    sample, world = population.sample(rng), population.world
    if world.related and world.dependence != "event log" and rng.random() < 0.15:
        mistake = str(rng.choice([*MISTAKES]))
        answer = tabee.explain(sample.table, MISTAKES[mistake](sample.vectors))
        return answer, Scene(sample, None, mistake)
    table, vectors, options = sample.inputs()
    fresh = population.independent(FRESH_ROWS).sample(rng)
    return tabee.explain(table, vectors, **options), Scene(sample, fresh)


def judge(answer, scene):
    sample = scene.sample
    if not scene.mistake:
        yield from pattern(answer, sample)
        yield from drivers(answer, sample)
        yield from shares(answer, sample)
        yield from groups(answer, sample)
        yield from pockets(answer, sample)
        yield from remarks(answer, sample)
        yield from rules(answer, sample, scene.fresh)
    for mistake in MISTAKES:
        said, true = mistake in answer.summary, mistake == scene.mistake
        yield Claim("reversed, or off by one", said, true, misalignment_shows(sample))


def misalignment_shows(sample):
    """Where neighbouring rows are alike, the next row's vector is nearly the right one."""
    return sample.enough and sample.additive >= 2 * LARGE and not sample.population.ordered


def names_a_column(names):
    """A log's key does decide its vectors, so it is no mistake to name that alone."""
    return {*names} != {KEY}


def has_pattern(answer):
    names = [*answer.explaining_columns, *(driver.column for driver in answer.drivers)]
    return (answer.found or bool(answer.drivers)) and names_a_column(names)


def pattern(answer, sample):
    said, related = has_pattern(answer), sample.world.related
    evident = sample.enough and sample.explained >= 2 * LARGE
    yield Claim("a pattern", said, related, evident)
    yield Claim("no pattern", not said, known(not related, evident))


def drivers(answer, sample):
    named = {name for driver in answer.drivers for name in (driver.column, *driver.twins)}
    for name in sorted({*sample.table} | named):
        evident = sample.enough and sample.reliances.get(name, 0) >= LARGE
        yield Claim("organised by a column", name in named, sample.bears_on_vectors(name), evident)
    if not answer.drivers or not sample.enough or not sample.world.related:
        return
    first = answer.drivers[0]
    reliance = max(sample.reliances.get(name, 0) for name in (first.column, *first.twins))
    true = reliance >= max(sample.reliances.values()) / 2
    yield Claim("… by this one most", True, true, evident=False)
    for driver in answer.drivers:
        relatives = sample.relatives(driver.column)
        is_twin = sample.world.correlation == "twins"
        # A step or a rare value can fall differently on two columns that are nearly equal.
        evident = driver.share >= LARGE and sample.population.kind.get(driver.column) in CONTINUOUS
        for name in sorted((relatives | {*driver.twins}) - {driver.column}):
            true = known(is_twin and name in relatives, name not in relatives)
            yield Claim("… and another says much the same", name in driver.twins, true, evident)


def shares(answer, sample):
    # In a log, the variance may be that of the rows or that of the customers.
    if not sample.enough or not answer.drivers or sample.world.dependence == "event log":
        return
    # Only independent, additive effects have shares that every definition agrees on.
    if sample.world.correlation == "none" and sample.world.effect != "interaction":
        for driver in answer.drivers:
            true = abs(driver.share - sample.reliances.get(driver.column, 0)) <= CLOSE
            yield Claim("a column's share", True, true, evident=False)
    true = abs(answer.accounted - sample.explained) <= CLOSE
    yield Claim("the columns' share together", True, true, evident=False)


def groups(answer, sample):
    planted, exact = sample.groups, sample.has_only_planted_groups
    if not planted or not sample.world.related:
        return  # without a pattern, the headline counts no groups
    count = sum(not cohort.pocket for cohort in answer.cohorts)
    is_blob = sample.world.geometry == "blob" and exact
    # Beside a pocket, one blob may well be called one group.
    if exact and sample.world.geometry != "pockets":
        said = count if answer.structure == "groups" else None
        for number in sorted({said, planted} - {None, 1}):
            yield Claim("k clearly separate groups", number == said, number == planted)
    if exact and sample.world.dependence != "customers":  # each of whom is a tight group
        yield Claim("more groups than that", "more groups" in answer.summary, count < planted)
    said = answer.structure == "continuum"
    yield Claim("slices of a continuum", said, known(is_blob, planted > 1))


def pockets(answer, sample):
    planted = (sample.group == 1) & (sample.world.geometry == "pockets")
    found = [answer.labels == n for n, cohort in enumerate(answer.cohorts) if cohort.pocket]
    matches = [bool(planted[rows].mean() >= 0.5) for rows in found]
    if planted.any():  # by its definition, a pocket has from 20 rows to 2% of them
        evident = sample.group_units[1] >= 30 and planted.mean() < 0.02
        yield Claim("a small, far pocket", any(matches), True, evident and sample.enough)
    if sample.has_only_planted_groups and sample.world.tails == "light":
        yield from [Claim("a small, far pocket", True, False)] * matches.count(False)


def remarks(answer, sample):
    """What the headline adds about the cohorts can be checked on the rows themselves."""
    if said := re.search(r"Each is one value of (\w+)", answer.summary):
        values = sample.inputs()[0][said[1]]
        commonest = values.groupby(answer.labels).agg(lambda own: own.value_counts().max())
        yield Claim("each is one value", True, commonest.sum() >= 0.98 * len(values), evident=False)
    if "the vectors' length" in answer.summary:
        lengths = pd.Series(np.linalg.norm(sample.vectors, axis=1))
        between = lengths.groupby(answer.labels).transform("mean").var() / lengths.var()
        true = known(between >= 0.5, between < 0.25)
        yield Claim("cohorts follow the vectors' length", True, true, evident=False)


def rules(answer, sample, fresh):
    named = {*answer.explaining_columns}
    named |= {name for cohort in answer.cohorts if cohort.rule for name in cohort.rule.columns}
    for name in sorted({*sample.table} | named):
        evident = name == SEGMENT and sample.enough and sample.reliances[name] >= 2 * LARGE
        yield Claim("told apart by a column", name in named, sample.bears_on_vectors(name), evident)
    labels = answer.assign(fresh.vectors)
    for number, cohort in enumerate(answer.cohorts):
        inside = labels == number
        # On fewer independent rows, chance alone moves an F1 by that much.
        large = min(cohort.share * sample.units, inside.sum()) >= 100
        if large and cohort.rule and {*cohort.rule.columns} <= {*fresh.table}:
            true = cohort.rule.held_out_f1 <= f1(cohort.rule.mask(fresh.table), inside) + CLOSE
            yield Claim("a rule's F1 on fresh rows", True, true, evident=False)
