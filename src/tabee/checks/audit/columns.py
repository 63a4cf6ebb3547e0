"""Checks on what the vectors hold of the table's columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.columns.schema import Skip
from tabee.columns.values import column_title, percent
from tabee.errors import listing
from tabee.inputs.arrow import decoded
from tabee.probing.features import Feature
from tabee.results.findings import Finding, Meter, leading
from tabee.stats.arrays import Ints, group_sums
from tabee.stats.probes import Probe


def no_signal(case: Case) -> Iterator[Finding]:
    if not case.has_signal and case.explanation:
        enough = len(case.model.probed) >= thresholds.ROWS_TO_MISS_NOTHING
        few = (
            ""
            if enough
            else f", though {len(case.model.probed)} distinct vectors are few to tell by"
        )
        yield Finding(
            "no_signal",
            "error" if enough else "warning",
            (),
            f"No column of the table can be recovered from the vectors{few}.",
            "Check that the vectors are in the table's row order, and that the model was trained.",
            {"best_coverage": max(case.coverage.values(), default=0.0)},
            leading(case.coverage, "recoverable"),
        )


def ignored_column(case: Case) -> Iterator[Finding]:
    if not case.has_signal or len(case.model.probed) < thresholds.ROWS_TO_MISS_NOTHING:
        return
    target = case.sample.target
    says = case.sample.associations(target) if target else {}
    cohorts = case.explanation.cohorts if case.explanation else []
    drivers = case.explanation.drivers if case.explanation else []
    used = [
        *(e.column for c in cohorts for e in c.evidence if e.strength == "strong"),
        *(driver.column for driver in drivers if driver.column not in case.features),  # words, tags
        # Columns that mark a cohort only together, as in XOR, are held though neither is alone.
        *(name for c in cohorts if c.rule and not c.evidence for name in c.rule.columns),
        *(case.explanation.model.constant_per_vector if case.explanation else ()),
    ]
    # A column that gives the target away is better ignored.
    exempt = {*case.sensitive, *case.giveaways, *case.own_columns(used)}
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
        yield Finding(
            "ignored_column",
            "warning",
            (name,),
            f"{column_title(name)} is all but lost (coverage {coverage[name]:.2f}), yet it "
            f"predicts {column_title(target.name)} (association {says[name]:.2f}).",
            "Check that it reaches the model and is scaled, or give the model more dimensions.",
            {"coverage": case.coverage[name], "association": says[name]},
            (
                Meter("recoverable", case.coverage[name]),
                Meter("says of the target", says[name], False),
            ),
        )
    if others := {name: case.coverage[name] for name in ignored if name not in useful}:
        yield Finding(
            "ignored_column",
            "info",
            tuple(others),
            f"{listing([column_title(name) for name in others], 8)} cannot be recovered from the "
            "vectors.",
            "Nothing, unless a later task needs them.",
            {"best_coverage": max(others.values())},
            leading(others, "recoverable"),
        )


def _keeps_effect(case: Case, own: Feature) -> bool:
    """A model may boil many levels down to what each says of the target."""
    if own.levels is None or not own.has_many_levels or case.sample.target is None:
        return False
    sizes = np.bincount(own.levels)
    means = group_sums(case.sample.target.views()[0], own.levels, len(sizes)) / sizes[:, None]
    model = case.model
    return model.probe.recover(means[own.levels[model.probed]]) >= thresholds.EFFECT_KEPT


def dominant_column(case: Case) -> Iterator[Finding]:
    if not case.explanation or len(case.coverage) < 2 or not (drivers := case.explanation.drivers):
        return
    if (first := drivers[0]).share < thresholds.NEARLY_DOMINANT:
        return
    own = case.features.get(first.column)
    if own is None or own.has_many_levels:
        return  # a word, or a key such as the store, has no scale to mend
    geometry = case.explanation.model.require_geometry("the audit")
    along = geometry.spread.leading[0] / (geometry.spread.leading.sum() + geometry.spread.rest)
    is_unscaled = min(first.share, along) >= thresholds.DOMINANT
    is_grave = is_unscaled or first.share >= thresholds.OVERWHELMING
    twins = listing([column_title(name) for name in first.twins])
    # Each share is what a column adds to those before it, so the bars add up to the whole.
    shares = {column_title(first.column): first.share}
    shares |= {f"then {column_title(driver.column)}": driver.share for driver in drivers[1:4]}
    shares["all else"] = max(1 - sum(shares.values()), 0)
    yield Finding(
        "dominant_column",
        "warning" if is_grave else "info",
        case.own_columns([first.column, *first.twins]),
        f"{column_title(first.column)} alone accounts for {_rounded(first.share)} of the "
        "embedding's variance, so it decides which rows are near."
        + (f" It goes so closely with {twins} that the cause may lie there." if twins else ""),
        "Scale the model's inputs, unless that column is meant to rule.",
        {"variance_share": first.share},
        tuple(
            Meter(label, share, n == 0, _rounded(share))
            for n, (label, share) in enumerate(shares.items())
        ),
    )


def _rounded(share: float) -> str:
    return percent(round(share, 4))


def row_order(case: Case) -> Iterator[Finding]:
    model, orders = case.model, _orders(case)
    recovered = {name: model.recover(order, model.probe) for name, order in orders.items()}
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
        what = listing(["a row's position" if n is None else column_title(n) for n in beyond])
        yield Finding(
            "row_order",
            "warning",
            tuple(n for n in beyond if n is not None),
            f"The vectors encode {what} ({recovered[name]:.2f} recoverable), beyond what the "
            f"columns account for ({expected[name]:.2f}).",
            "Drop IDs and the index from the model's inputs, and shuffle the rows for training.",
            {"from_vectors": recovered[name], "from_columns": expected[name]},
            (
                Meter("from the vectors", recovered[name]),
                Meter("from the columns", expected[name], False),
            ),
        )


def _orders(case: Case) -> dict[str | None, Feature]:
    """The rows' positions (under None) and the ranks of their keys."""
    batch = case.model.batch
    ranks: dict[str | None, Ints] = {None: batch.row_numbers}
    skipped = case.sample.schema.skipped
    for name in [*(n for n, why in skipped.items() if why == Skip.ROW_KEY), *case.data.keys]:
        own = pc.rank(decoded(batch.table[name]), tiebreaker="dense").to_numpy()
        # A key that repeats, or that is a text, is what was embedded.
        if own.max() == len(batch) and name not in case.sample.schema.texts:
            ranks[name] = own
    nowhere = np.zeros(len(batch), bool)
    return {
        name: Feature(str(name), own, own.astype(float), nowhere) for name, own in ranks.items()
    }
