"""What the vectors hold of sensitive columns, and how a model treats each of their groups."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.losses import Mean, are_flags, exceeds
from tabee.columns.labels import bin_labels
from tabee.columns.readings import Column
from tabee.columns.values import column_title
from tabee.errors import listing
from tabee.phrases import Phrase, separated
from tabee.probing.features import Feature
from tabee.results.cohorts import positive_class
from tabee.results.findings import Finding, Meter
from tabee.results.quotes import Bin, Where
from tabee.stats.arrays import Bools, Floats
from tabee.stats.bins import Ranges
from tabee.stats.significance import ALPHA

MOST_GROUPS = 12  # the largest ones; each takes up to three lines of the picture
MOST_RANGES = 4  # of a number such as age


def sensitive(case: Case) -> Iterator[Finding]:
    cohorts = case.explanation.cohorts if case.explanation else []
    for name in (name for name in case.sensitive if name in case.coverage):
        own, recovered = case.features[name], case.coverage[name]
        marks = [
            (c, e)
            for c in cohorts
            for e in c.ranking
            if e.column == own.name and e.strength in ("strong", "moderate")
        ]
        if recovered < thresholds.RECOVERABLE and not marks:
            continue
        says = case.sample.associations(own)
        carriers = [
            n
            for n in says
            if n != name
            and says[n] >= thresholds.PROXY
            and case.coverage[n] >= thresholds.RECOVERABLE
        ]
        proxies = sorted(carriers, key=lambda n: -says[n])[:3]
        title, auc = column_title(name), _auc(case, own)
        message = f"{title} is recoverable from the vectors (coverage {recovered:.2f} of 1)."
        if auc is not None:
            what = title if own.holds_classes else f"whether {title} is above its median"
            message = (
                f"A probe reads {what} from the vectors with an AUC of {auc:.2f}, where 0.5 is "
                "chance."
            )
        if proxies:
            others = listing([column_title(n) for n in proxies])
            message += f" It also follows from {others}, which the vectors hold."
        if marks:
            cohort, mark = marks[0]
            shown = Where(mark.condition.predicate, cohort.size)
            message = Phrase(f"{message} It shapes {cohort.mention} (", shown, f": {mark.shares}).")
        yield Finding(
            "sensitive",
            "error" if recovered >= thresholds.SENSITIVE_ERROR else "warning",
            (name, *proxies),
            message,
            f"Treat the vectors as holding {title}, or train again without "
            f"it{' and its proxies' if proxies else ''}.",
            {
                "coverage": recovered,
                **({} if auc is None else {"auc": auc}),
                **{f"association with {n}": says[n] for n in proxies},
            },
            (
                *([] if auc is None else [Meter("AUC of a probe", auc)]),
                Meter("coverage by the vectors", recovered),
                *(Meter(f"association with {column_title(n)}", says[n], False) for n in proxies),
            ),
        )


def _auc(case: Case, own: Feature) -> float | None:
    """None where a probe sees too few rows of each value for an AUC to mean anything."""
    if own.holds_classes:
        if own.scattered_levels is not None or case.model.is_lookup_of(own):
            return None
        classes = np.eye(own.classes.max() + 1)[own.classes]
    else:
        assert own.numbers is not None
        median = np.median(own.numbers[~own.missing])
        classes = np.column_stack([own.numbers > median, own.numbers <= median]).astype(float)
        if not classes[:, 0].any():
            return None
    return case.model.probe.auc(classes[case.model.probed])


def group_gap(case: Case) -> Iterator[Finding]:
    """Each sensitive group's rates. It is a warning if two groups surely differ in one."""
    from scipy.special import ndtri

    if case.outcomes is None or case.explanation is None:
        return
    columns = {column.name: column for column in case.explanation.model.schema.columns}
    for name in (name for name in case.sensitive if name in case.coverage):
        groups = _groups(case, columns[name])
        if len(groups) < 2:
            continue
        rates, positive = _rates(case, groups)
        tests = len(rates) * len(groups) * (len(groups) - 1)
        sure = max(-ndtri(ALPHA / tests), thresholds.SURE)
        gaps = [gap for rate, own in rates.items() if (gap := _widest_gap(rate, own, sure))]
        title = column_title(name)
        message = (
            Phrase(
                f"The model treats the groups of {title} differently: ", separated(gaps, "; "), "."
            )
            if gaps
            else f"No two groups of {title} differ surely, and by a quarter, in "
            f"{' or '.join(rates)}."
        )
        if positive:
            message = Phrase(message, " A row is selected when the model predicts ", positive, ".")
        evidence: dict[str, float] = {}
        picture = []
        for rate, by_group in rates.items():
            most = max((abs(mean.value) for mean in by_group.values()), default=0) or 1
            for group, mean in by_group.items():
                key, figure = f"{rate}, {group}", f"{mean} ({mean.interval_text})"
                low, high = mean.interval
                evidence |= {key: mean.value, f"{key}, low": low, f"{key}, high": high}
                label = Phrase(f"{rate}, ", group)
                picture.append(
                    Meter(label, mean.value / (1 if mean.flags else most), figure=figure)
                )
        yield Finding(
            "group_gap",
            "warning" if gaps else "info",
            (name,),
            Phrase(message, " The brackets hold 95% intervals."),
            "Check whether the labels differ as much between the groups. If the gap is not "
            "acceptable, reweight the training rows or revisit the threshold."
            if gaps
            else "Nothing, if the intervals are narrow enough for your purpose.",
            evidence | {f"rows, {group}": int(rows.sum()) for group, rows in groups.items()},
            tuple(picture),
        )


def _groups(case: Case, column: Column) -> dict[Bin, Bools]:
    """The rows of each group that is large enough to judge."""
    assert case.outcomes is not None
    if isinstance(bins := column.bins, Ranges) and len(np.unique(bins.cuts)) > 2 * MOST_RANGES:
        kept = np.linspace(-1, len(bins.cuts), MOST_RANGES + 1)[1:-1].round().astype(int)
        column = replace(column, bins=Ranges(bins.cuts[kept], bins.above[kept], bins.extremes))
    codes = column.encode(case.outcomes.batch.table)
    sizes = np.bincount(codes)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    return {Bin(column, n): codes == n for n in largest[sizes[largest] >= thresholds.ERROR_ROWS]}


def _rates(case: Case, groups: dict[Bin, Bools]) -> tuple[dict[str, dict[Bin, Mean]], Bin | None]:
    """Each rate by group; and for predictions of two classes, the label of the positive one."""
    assert case.outcomes is not None
    assert case.explanation is not None
    losses, target, label = case.outcomes.losses, case.explanation.model.schema.target, None
    everyone = np.ones(len(losses), bool)
    events: dict[str, tuple[Floats, Bools]] = {
        "error rate" if are_flags(losses) else "mean loss": (losses, everyone)
    }
    if target and (calls := case.outcomes.calls) is not None:
        truth = target.encode(case.outcomes.batch.table)
        codes, sizes = np.unique(truth, return_counts=True)
        labels = [bin_labels(target)[0][code] for code in codes]
        chosen = positive_class(labels, sizes / len(truth))
        positive, label = truth == codes[chosen], Bin(target, codes[chosen])
        selected = np.where(positive, calls > 0, calls < 0).astype(float)
        events = {
            "error rate": ((calls <= 0).astype(float), everyone),
            "recall": (selected, positive),
            "selection rate": (selected, everyone),
        }
    rates = {
        rate: {
            group: Mean(values[rows & among], are_flags(values))
            for group, rows in groups.items()
            if (rows & among).any()
        }
        for rate, (values, among) in events.items()
    }
    return rates, label


def _widest_gap(rate: str, by_group: dict[Bin, Mean], sure: float) -> str | None:
    gaps = {
        (high, low): ours.value - theirs.value
        for high, ours in by_group.items()
        for low, theirs in by_group.items()
        if exceeds(ours.values, theirs.values, sure)
    }
    if not gaps:
        return None
    high, low = max(gaps, key=gaps.__getitem__)
    return Phrase(f"its {rate} is {by_group[high]} for ", high, f" and {by_group[low]} for ", low)
