"""Checks on what the vectors hold of the table's columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import (
    DominantColumn,
    IgnoredColumns,
    IgnoredPredictor,
    NoSignal,
    RowOrder,
)
from tabee.columns.schema import Skip
from tabee.inputs.arrow import decoded
from tabee.probing.features import Feature
from tabee.stats.arrays import Ints, group_sums
from tabee.stats.probes import Probe


def no_signal(case: Case) -> Iterator[NoSignal]:
    if not case.has_signal and case.explained:
        distinct = len(case.model.probed)
        enough = distinct >= thresholds.ROWS_TO_MISS_NOTHING
        yield NoSignal("error" if enough else "warning", (), case.coverage, distinct)


def ignored_column(case: Case) -> Iterator[IgnoredColumns]:
    if not case.has_signal or len(case.model.probed) < thresholds.ROWS_TO_MISS_NOTHING:
        return
    target = case.sample.target
    says = case.sample.associations(target) if target else {}
    cohorts = case.explained.summary.cohorts if case.explained else []
    drivers = case.explained.summary.drivers if case.explained else []
    used = [
        *(e.column for c in cohorts for e in c.evidence if e.strength == "strong"),
        *(driver.column for driver in drivers if driver.column not in case.features),  # words, tags
        # Columns that mark a cohort only together, as in XOR, are held though neither is alone.
        *(name for c in cohorts if c.rule and not c.evidence for name in c.rule.columns),
        *(case.explained.model.constant_per_vector if case.explained else ()),
    ]
    # A column that gives the target away is better ignored.
    exempt = {*case.sensitive, *case.giveaways, *case.origins_of(used)}
    coverage = {name: value for name, value in case.coverage.items() if name not in exempt}
    ignored = [name for name, value in coverage.items() if value < thresholds.RECOVERABLE]
    useful = [
        name
        for name, value in coverage.items()
        if value < thresholds.BARELY_RECOVERABLE
        and says.get(name, 0) >= max(thresholds.PREDICTIVE, 2 * value)
        and not _keeps_effect(case, case.features[name])
    ]
    for name in useful:
        assert target is not None
        yield IgnoredPredictor("warning", (name,), {name: coverage[name]}, target.name, says[name])
    if others := {name: coverage[name] for name in ignored if name not in useful}:
        yield IgnoredColumns("info", tuple(others), others)


def _keeps_effect(case: Case, feature: Feature) -> bool:
    """Whether the vectors hold a category's target encoding: each level's mean of the target."""
    if feature.levels is None or not feature.has_many_levels or case.sample.target is None:
        return False
    sizes = np.bincount(feature.levels)
    means = group_sums(case.sample.target.views()[0], feature.levels, len(sizes)) / sizes[:, None]
    model = case.model
    return model.probe().recover(means[feature.levels[model.probed]]) >= thresholds.EFFECT_KEPT


def dominant_column(case: Case) -> Iterator[DominantColumn]:
    if (
        not case.explained
        or len(case.coverage) < 2
        or not (drivers := case.explained.summary.drivers)
    ):
        return
    if (first := drivers[0]).share < thresholds.NEARLY_DOMINANT:
        return
    feature = case.features.get(first.column)
    if feature is None or feature.has_many_levels:
        return  # a word or a category of many levels cannot be rescaled
    geometry = case.explained.model.require_geometry("the audit")
    along = geometry.spread.leading[0] / (geometry.spread.leading.sum() + geometry.spread.rest)
    is_unscaled = min(first.share, along) >= thresholds.DOMINANT
    is_grave = is_unscaled or first.share >= thresholds.OVERWHELMING
    yield DominantColumn(
        "warning" if is_grave else "info",
        case.origins_of([first.column, *first.twins]),
        {driver.column: driver.share for driver in drivers},
        first.twins,
    )


def row_order(case: Case) -> Iterator[RowOrder]:
    model, orders = case.model, _orders(case)
    recovered = {name: model.recover(order, model.probe()) for name, order in orders.items()}
    suspects = [name for name, value in recovered.items() if value >= thresholds.ORDER_MARGIN]
    if not suspects or not case.features:
        return
    design = case.sample.design(*filter(None, [case.sample.target]))
    columns = Probe(design[model.probed])
    expected = {name: model.recover(orders[name], columns) for name in suspects}
    beyond = [
        name for name in suspects if recovered[name] - expected[name] >= thresholds.ORDER_MARGIN
    ]
    if beyond:
        name = max(beyond, key=recovered.__getitem__)
        keys = tuple(key for key in beyond if key is not None)
        yield RowOrder("warning", keys, None in beyond, recovered[name], expected[name])


def _orders(case: Case) -> dict[str | None, Feature]:
    """The rows' positions (under None) and the ranks of their keys."""
    batch = case.model.batch
    ranks: dict[str | None, Ints] = {None: batch.row_numbers}
    skipped = case.sample.schema.skipped
    for name in [*(n for n, why in skipped.items() if why == Skip.ROW_KEY), *case.data.keys]:
        rank = pc.rank(decoded(batch.table[name]), tiebreaker="dense").to_numpy()
        # A key that repeats, or that is a text, is what was embedded.
        if rank.max() == len(batch) and name not in case.sample.schema.texts:
            ranks[name] = rank
    nowhere = np.zeros(len(batch), bool)
    return {
        name: Feature(str(name), rank, rank.astype(float), nowhere) for name, rank in ranks.items()
    }
