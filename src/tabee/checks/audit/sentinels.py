"""Placeholders such as −200 or 999 that the model took for real values."""

from collections.abc import Iterator

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.columns.readings import Reading
from tabee.columns.values import column_title, percent
from tabee.errors import listing
from tabee.phrases import Phrase
from tabee.results.findings import Finding, Meter
from tabee.results.quotes import Value
from tabee.stats.arrays import Floats
from tabee.stats.covariates import Covariate
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.surrogate.drivers import shares_alone


def sentinel(case: Case) -> Iterator[Finding]:
    """One finding for each placeholder value, whichever columns hold it."""
    inside, flags = case.model.inside, {}
    for column in case.sample.schema.columns:
        own = case.features.get(column.name)
        if own and own.numbers is not None and column.reading.kind == "number":
            for value in _placeholders(own.numbers[inside & ~own.missing]):
                flags[value, own.name] = own.numbers[inside] == value
    if not flags or not case.explanation:
        return
    points = case.as_clustered(case.model.batch)[inside]
    narrow = reduced(points, KMEANS_DIMENSIONS, np.random.default_rng(0))
    covariates = [Covariate(name, rows.astype(np.intp)) for (_, name), rows in flags.items()]
    alone = shares_alone(narrow, covariates, full=points, units=case.model.units[inside])
    by_value: dict[float, dict[str, float]] = {}
    for share, (value, name) in sorted(zip(alone.tolist(), flags, strict=True), reverse=True):
        if share >= thresholds.SENTINEL_INFO:
            by_value.setdefault(value, {})[name] = share
    for value, shares in by_value.items():
        name, share = next(iter(shares.items()))
        rows = float(flags[value, name].mean())
        quoted = Value(Reading(name, "number"), value, flags[value, name].sum())
        others = [column_title(other) for other in shares if other != name]
        yield Finding(
            "sentinel",
            "warning" if share >= thresholds.SENTINEL_WARNING else "info",
            tuple(shares),
            Phrase(
                f"{column_title(name)} is ",
                quoted,
                f" on {percent(rows)} of the rows, far from its other values, so that looks like a "
                f"placeholder. Having it accounts for {percent(share)} of the embedding's "
                "variance.",
                f" The same value stands out in {listing(others)}." if others else "",
            ),
            Phrase(
                "If ", quoted, " means unknown or never, make it a missing value and train again."
            ),
            {"value": value, "share_of_rows": rows, "variance_share": share},
            (
                Meter("of the variance", share, figure=percent(share)),
                Meter("of the rows", rows, False, percent(rows)),
            ),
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
