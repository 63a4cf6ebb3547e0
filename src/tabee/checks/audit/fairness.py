"""What the vectors hold of sensitive columns, and how a model treats each of their groups."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import GroupGap, Sensitive
from tabee.checks.audit.losses import Weighted, are_flags, exceeds, mean_of
from tabee.columns.labels import bin_labels
from tabee.columns.readings import Column
from tabee.probing.features import Feature
from tabee.results.cohorts import positive_class
from tabee.results.quotes import Bin
from tabee.stats.arrays import Bools, Floats
from tabee.stats.bins import Ranges
from tabee.stats.significance import ALPHA, LEAST_Z, SMALL_SAMPLE

MEAN_LOSS = "mean loss"  # every other metric is a rate
MOST_GROUPS = 12  # the largest ones; each takes up to three lines of the picture
MOST_RANGES = 4  # of a number such as age


def sensitive(case: Case) -> Iterator[Sensitive]:
    cohorts = case.explained.summary.cohorts if case.explained else []
    for name in (name for name in case.sensitive if name in case.coverage):
        feature, recovered = case.features[name], case.coverage[name]
        marks = [
            (c.label, c.size, e.condition)
            for c in cohorts
            for e in c.ranking
            if e.column == feature.name and e.strength in ("strong", "moderate")
        ]
        if recovered < thresholds.RECOVERABLE and not marks:
            continue
        says = case.sample.associations(feature)
        carriers = [
            n
            for n in says
            if n != name
            and says[n] >= thresholds.PROXY
            and case.coverage[n] >= thresholds.RECOVERABLE
        ]
        proxies = sorted(carriers, key=lambda n: -says[n])[:3]
        yield Sensitive(
            "error" if recovered >= thresholds.SENSITIVE_ERROR else "warning",
            (name, *proxies),
            recovered,
            _auc(case, feature),
            feature.holds_classes,
            {proxy: says[proxy] for proxy in proxies},
            marks[0] if marks else None,
        )


def _auc(case: Case, feature: Feature) -> float | None:
    """None where a probe sees too few rows of each value for an AUC to mean anything."""
    if feature.holds_classes:
        if feature.scattered_levels is not None or case.model.is_lookup_of(feature):
            return None
        classes = np.eye(feature.classes.max() + 1)[feature.classes]
    else:
        assert feature.numbers is not None
        median = np.median(feature.numbers[~feature.missing])
        classes = np.c_[feature.numbers > median, feature.numbers <= median].astype(float)
        if not classes[:, 0].any():
            return None
    return case.model.probe(feature.name).auc(classes[case.model.probed])


def group_gap(case: Case) -> Iterator[GroupGap]:
    """Each sensitive group's rates. It is a warning if two groups surely differ in one."""
    from scipy.special import ndtri

    if case.outcomes is None or case.explained is None:
        return
    columns = {column.name: column for column in case.explained.model.schema.columns}
    for name in (name for name in case.sensitive if name in case.coverage):
        groups = _groups(case, columns[name])
        if len(groups) < 2:
            continue
        metrics, positive = _metrics(case, groups)
        tests = len(metrics) * len(groups) * (len(groups) - 1)
        z = max(-ndtri(ALPHA / tests), LEAST_Z)
        gaps = {m: gap for m, by_group in metrics.items() if (gap := _widest_gap(by_group, z))}
        rates = {
            metric: {
                group: mean_of(values, metric != MEAN_LOSS) for group, values in by_group.items()
            }
            for metric, by_group in metrics.items()
        }
        sizes = {group: int(rows.sum()) for group, rows in groups.items()}
        yield GroupGap("warning" if gaps else "info", (name,), sizes, rates, gaps, positive)


def _groups(case: Case, column: Column) -> dict[Bin, Bools]:
    """The rows of each group that is large enough to judge."""
    assert case.outcomes is not None
    if isinstance(bins := column.bins, Ranges) and len(np.unique(bins.cuts)) > 2 * MOST_RANGES:
        kept = np.linspace(-1, len(bins.cuts), MOST_RANGES + 1)[1:-1].round().astype(int)
        column = replace(column, bins=Ranges(bins.cuts[kept], bins.above[kept], bins.extremes))
    codes = column.encode(case.outcomes.batch.table)
    sizes = np.bincount(codes)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    return {Bin(column, int(n)): codes == n for n in largest[sizes[largest] >= SMALL_SAMPLE]}


def _metrics(
    case: Case, groups: dict[Bin, Bools]
) -> tuple[dict[str, dict[Bin, Weighted]], Bin | None]:
    """By metric and group, the values to average; and the positive one of two classes."""
    assert case.outcomes is not None
    assert case.explained is not None
    losses, target, label = case.outcomes.losses, case.explained.model.schema.target, None
    everyone = np.ones(len(losses), bool)
    events: dict[str, tuple[Floats, Bools]] = {
        "error rate" if are_flags(losses) else MEAN_LOSS: (losses, everyone)
    }
    if target and (calls := case.outcomes.calls) is not None:
        truth = target.encode(case.outcomes.batch.table)
        codes, sizes = np.unique(truth, return_counts=True)
        labels = [bin_labels(target)[0][code] for code in codes]
        chosen = positive_class(labels, sizes / len(truth))
        positive, label = truth == codes[chosen], Bin(target, int(codes[chosen]))
        selected = np.where(positive, calls > 0, calls < 0).astype(float)
        events = {
            "error rate": ((calls <= 0).astype(float), everyone),
            "recall": (selected, positive),
            "selection rate": (selected, everyone),
        }
    sides = np.argmax([*groups.values(), everyone], axis=0)
    metrics = {}
    for metric, (values, among) in events.items():
        weighted = case.outcomes.weighted(values, sides)
        metrics[metric] = {
            g: weighted[members & among] for g, members in groups.items() if (members & among).any()
        }
    return metrics, label


def _widest_gap(by_group: dict[Bin, Weighted], z: float) -> tuple[Bin, Bin] | None:
    """The higher and the lower group, of the pair whose means surely differ by most."""
    gaps = {
        (high, low): ours.values.mean() - theirs.values.mean()
        for high, ours in by_group.items()
        for low, theirs in by_group.items()
        if exceeds(ours, theirs, z)
    }
    return max(gaps, key=gaps.__getitem__, default=None)
