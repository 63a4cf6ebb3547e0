"""Placeholders such as −200 or 999 that the model took for real values."""

from collections.abc import Iterator

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import Sentinel
from tabee.columns.readings import Reading
from tabee.results.quotes import Value
from tabee.stats.arrays import Floats
from tabee.stats.covariates import Covariate
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.surrogate.drivers import shares_alone


def sentinel(case: Case) -> Iterator[Sentinel]:
    """One flaw for each placeholder value, whichever columns hold it."""
    inside, flags = case.model.inside, {}
    for column in case.sample.schema.columns:
        feature = case.features.get(column.name)
        if feature and feature.numbers is not None and column.reading.kind == "number":
            for value in _placeholders(feature.numbers[inside & ~feature.missing]):
                flags[value, feature.name] = feature.numbers[inside] == value
    if not flags or not case.explained:
        return
    points = case.as_clustered(case.model.batch)[inside]
    narrow = reduced(points, KMEANS_DIMENSIONS, np.random.default_rng(0))
    covariates = [Covariate(name, rows.astype(np.intp)) for (_, name), rows in flags.items()]
    alone = shares_alone(narrow, covariates, full=points, units=case.model.units.select(inside))
    by_value: dict[float, dict[str, float]] = {}
    for share, (value, name) in sorted(zip(alone.tolist(), flags, strict=True), reverse=True):
        if share >= thresholds.SENTINEL_INFO:
            by_value.setdefault(value, {})[name] = share
    for value, shares in by_value.items():
        name, share = next(iter(shares.items()))
        rows = flags[value, name]
        yield Sentinel(
            "warning" if share >= thresholds.SENTINEL_WARNING else "info",
            tuple(shares),
            Value(Reading(name, "number"), value, int(rows.sum())),
            float(rows.mean()),
            share,
        )


def _placeholders(values: Floats) -> Iterator[float]:
    """The least or the greatest value, if it is common and a wide gap parts it from the rest.

    Zero is left out, since it is usually an amount.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= thresholds.SENTINEL_VALUES:
        return
    for end, neighbour in ((0, 1), (-1, -2)):
        if distinct[end] and counts[end] >= thresholds.GROUP_ROWS:
            low, high = np.quantile(values[values != distinct[end]], [0.25, 0.75])
            usual = max(high - low, thresholds.SENTINEL_STEPS * np.median(np.diff(distinct)))
            if abs(distinct[end] - distinct[neighbour]) >= usual:
                yield float(distinct[end])
