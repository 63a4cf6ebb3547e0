"""The words, evidence and picture of each flaw that the audit finds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import singledispatch

from tabee.checks.audit import flaws, thresholds
from tabee.checks.audit.losses import Mean
from tabee.checks.causes import Anomaly
from tabee.columns.values import column_title, percent
from tabee.errors import counted, listing, option
from tabee.phrases import Examples, Phrase, separated, with_examples
from tabee.results.findings import Meter
from tabee.results.quotes import Where
from tabee.views.findings import Wording
from tabee.views.headline import MISTAKES

_MOST_BARS = 5
_CHECK_TRAINING = "Check for a stalled or diverged training run, or for too strong a penalty."


@singledispatch
def word(flaw: Anomaly) -> Wording:
    raise NotImplementedError(type(flaw))


def _titles(names: Iterable[str], most: int = 5) -> str:
    return listing([*map(column_title, names)], most)


def _share(label: str, share: float, stressed: bool = True) -> Meter:
    return Meter(label, share, stressed, percent(share))


@word.register
def _misaligned(flaw: flaws.Misaligned) -> Wording:
    rows, share = flaw.rows, flaw.share
    what, remedy = MISTAKES[flaw.mistake] if flaw.mistake else ("", "")
    message = f"The vectors seem to be {what}."
    if isinstance(flaw, flaws.MisalignedStretch):
        message = with_examples(
            f"The vectors stop matching the table from {percent(rows.start / flaw.total)} to "
            f"{percent(rows.stop / flaw.total)} of the way down it."
            + (f" There they seem to be {what}." if what else ""),
            f"rows {rows.start:,} to {rows.stop - 1:,}",
        )
        remedy = "Look for a row or a batch that was dropped, added or shuffled there"
    return Wording(
        message,
        f"{remedy}, or match rows to vectors by a key, with {option('on')}.",
        {"first_row": rows.start, "last_row": rows.stop - 1, "share": share},
        (_share("rows out of step", share), _share("rows in step", 1 - share, False)),
        as_cause="the misaligned rows",
    )


@word.register
def _no_signal(flaw: flaws.NoSignal) -> Wording:
    few = flaw.distinct < thresholds.ROWS_TO_MISS_NOTHING
    caveat = f", though {flaw.distinct} distinct vectors are few to tell by" if few else ""
    return Wording(
        f"No column of the table can be recovered from the vectors{caveat}.",
        "Check that the vectors are in the table's row order, and that the model was trained.",
        {"best_coverage": max(flaw.coverage.values(), default=0.0)},
        _best_recovered(flaw.coverage),
    )


@word.register
def _ignored_columns(flaw: flaws.IgnoredColumns) -> Wording:
    return Wording(
        f"{_titles(flaw.columns, 8)} cannot be recovered from the vectors.",
        "Nothing, unless a later task needs them.",
        {"best_coverage": max(flaw.coverage.values())},
        _best_recovered(flaw.coverage),
    )


def _best_recovered(coverage: Mapping[str, float]) -> tuple[Meter, ...]:
    names = sorted(coverage, key=lambda name: -coverage[name])[:_MOST_BARS]
    return tuple(Meter(f"{column_title(n)}, recoverable", float(coverage[n])) for n in names)


@word.register
def _ignored_predictor(flaw: flaws.IgnoredPredictor) -> Wording:
    ((name, coverage),) = flaw.coverage.items()
    return Wording(
        f"{column_title(name)} is all but lost (coverage {coverage:.2f}), yet it predicts "
        f"{column_title(flaw.target)} (association {flaw.association:.2f}).",
        "Check that it reaches the model and is scaled, or give the model more dimensions.",
        {"coverage": coverage, "association": flaw.association},
        (Meter("recoverable", coverage), Meter("says of the target", flaw.association, False)),
        brief=f"{column_title(name)} is all but lost",
    )


@word.register
def _dominant_column(flaw: flaws.DominantColumn) -> Wording:
    (name, share), *others = flaw.shares.items()
    title, twins = column_title(name), _titles(flaw.twins)
    bars = {title: share} | {f"then {column_title(other)}": part for other, part in others[:3]}
    bars["all else"] = max(1 - sum(bars.values()), 0)
    figures = {label: percent(round(part, 4)) for label, part in bars.items()}
    return Wording(
        f"{title} alone accounts for {figures[title]} of the embedding's variance, so it decides "
        "which rows are near."
        + (f" It goes so closely with {twins} that the cause may lie there." if twins else ""),
        "Scale the model's inputs, unless that column is meant to rule.",
        {"variance_share": share},
        tuple(Meter(label, part, label == title, figures[label]) for label, part in bars.items()),
        as_cause=f"the dominance of {title}",
    )


@word.register
def _row_order(flaw: flaws.RowOrder) -> Wording:
    what = listing(["a row's position"] * flaw.position + [*map(column_title, flaw.columns)])
    return Wording(
        f"The vectors encode {what} ({flaw.from_vectors:.2f} recoverable), beyond what the "
        f"columns account for ({flaw.from_columns:.2f}).",
        "Drop IDs and the index from the model's inputs, and shuffle the rows for training.",
        {"from_vectors": flaw.from_vectors, "from_columns": flaw.from_columns},
        _vectors_and_columns(flaw.from_vectors, flaw.from_columns),
        as_cause=f"the encoding of {what}",
    )


def _vectors_and_columns(vectors: float, columns: float, which: str = "the") -> tuple[Meter, ...]:
    return Meter("from the vectors", vectors), Meter(f"from {which} columns", columns, False)


@word.register
def _vectors_beat_columns(flaw: flaws.VectorsBeatColumns) -> Wording:
    target, skills = column_title(flaw.columns[-1]), flaw.skills
    causes = [*_causes_of_lead(flaw)]
    cause = f"Either {'; or '.join(causes)}" if len(causes) > 1 else causes[0].capitalize()
    which = "the chosen" if flaw.narrowed else "all the other"
    digits = 1 if skills.lead >= thresholds.COPY_ERROR else 2
    hold_out = f", or mark the rows that the model never saw with {option('test')}"
    return Wording(
        f"The vectors predict {target} better than {which} columns do: they remove "
        f"{skills.vectors:.{digits}%} of the squared error, against {skills.columns:.{digits}%}. "
        f"{cause}.",
        f"Remove {target} and what follows from it from the inputs"
        f"{'' if flaw.held_out else hold_out}.",
        asdict(skills),
        _vectors_and_columns(skills.vectors, skills.columns),
        as_cause=f"the leak of {target}",
    )


def _causes_of_lead(flaw: flaws.VectorsBeatColumns) -> Iterator[str]:
    yield "the target, or something made from it, leaked into the model's inputs"
    if not flaw.held_out:
        yield "the model is supervised and was trained on these rows"
    if flaw.doubts.narrowed:
        yield "the model reads columns that this audit left out"
    if texts := _titles(flaw.doubts.texts):
        yield f"the model reads more in {texts} than single words tell"
    if flaw.doubts.small_lead:
        yield "the columns decide the target, and the model found their formula"
    if sparse := _titles(flaw.doubts.sparse):
        yield f"the model learned {sparse} from more rows than this audit has for each value"


@word.register
def _giveaway(flaw: flaws.Giveaway) -> Wording:
    (title, *copies, target), skills = map(column_title, flaw.columns), flaw.skills
    message = (
        f"{title} gives {target} away: by itself it removes {flaw.alone:.1%} of the squared error."
    )
    if copies:
        message += f" The same goes for {listing(copies)}."
    message += (
        f" It seems to have gone into the model: the vectors remove {skills.vectors:.1%}, and "
        f"the other columns only {skills.columns:.1%}."
        if flaw.in_vectors
        else " The vectors gain little or nothing from it over the other columns."
    )
    return Wording(
        message,
        f"Unless {title} is known before {target} is, keep it out of the model's inputs.",
        asdict(skills) | {"alone": flaw.alone},
        (
            Meter(f"from {title} alone", flaw.alone),
            *_vectors_and_columns(skills.vectors, skills.columns, "the other"),
        ),
        as_cause=f"the leak through {title}",
    )


@word.register
def _missing_apart(flaw: flaws.MissingApart) -> Wording:
    return Wording(
        f"Rows that lack {_titles(flaw.columns)} lie apart from the rest, in cohorts that hold "
        f"{counted(flaw.rows, 'row')}.",
        "Check how missing values are filled: a far-off placeholder outweighs the real values.",
        {"size": flaw.rows, "missing_inside": flaw.inside, "missing_elsewhere": flaw.elsewhere},
        (
            Meter("missing in the cohort", flaw.inside),
            Meter("missing elsewhere", flaw.elsewhere, False),
        ),
        as_cause=f"the missing values of {_titles(flaw.columns)}",
    )


@word.register
def _sentinel(flaw: flaws.Sentinel) -> Wording:
    (name, *others), rows, variance = flaw.columns, flaw.share_of_rows, flaw.variance_share
    return Wording(
        Phrase(
            f"{column_title(name)} is ",
            flaw.value,
            f" on {percent(rows)} of the rows, far from its other values, so that looks like a "
            f"placeholder. Having it accounts for {percent(variance)} of the embedding's variance.",
            f" The same value stands out in {_titles(others)}." if others else "",
        ),
        Phrase(
            "If ", flaw.value, " means unknown or never, make it a missing value and train again."
        ),
        {"value": flaw.value.value, "share_of_rows": rows, "variance_share": variance},
        (_share("of the variance", variance), _share("of the rows", rows, False)),
        as_cause=f"the placeholder in {_titles(flaw.columns)}",
    )


@word.register
def _shared_vectors(flaw: flaws.SharedVectors) -> Wording:
    return Wording(
        f"{percent(flaw.share)} of the rows share their vector with a different row: "
        f"{flaw.rows:,} rows have {counted(flaw.distinct, 'distinct vector')}.",
        "Look for dead units, rounding, or inputs that never reach the model. If each vector "
        "stands for a customer or the like, keep that key in the table.",
        {"shared": flaw.share, "distinct_vectors": flaw.distinct, "rows": flaw.rows},
        (Meter("share a vector", flaw.share), Meter("have their own", 1 - flaw.share, False)),
        as_cause="the shared vectors",
    )


@word.register
def _nearly_constant(flaw: flaws.NearlyConstant) -> Wording:
    ratio = flaw.relative_spread
    return Wording(
        f"The vectors are nearly all the same: they differ by {ratio:.1e} of their length.",
        _CHECK_TRAINING,
        {"relative_spread": ratio},
        (Meter("spread", ratio), Meter("length", 1.0, False)),
    )


@word.register
def _one_direction(flaw: flaws.OneDirection) -> Wording:
    return Wording(
        f"{percent(min(flaw.spectrum[0], 1))} of the variance lies along one direction out of "
        f"{flaw.dimensions:,}.",
        _CHECK_TRAINING,
        {"first_direction": flaw.spectrum[0]},
        _spectrum(flaw.spectrum),
    )


@word.register
def _unused_dimensions(flaw: flaws.UnusedDimensions) -> Wording:
    return Wording(
        f"{flaw.unused} of the {flaw.dimensions:,} dimensions hold no variance of their own.",
        "Nothing; a narrower embedding would hold the same.",
        {"unused_dimensions": flaw.unused},
        _spectrum(flaw.spectrum),
    )


def _spectrum(shares: Sequence[float]) -> tuple[Meter, ...]:
    return tuple(Meter(f"direction {n}", share) for n, share in enumerate(shares[:_MOST_BARS], 1))


@word.register
def _outliers(flaw: flaws.Outliers) -> Wording:
    count, radii = len(flaw.rows), flaw.farthest
    verdict = Phrase("No column sets them apart.")
    if common := flaw.common:
        verdict = Phrase(
            "What they have in common is ",
            Where(common.predicate, count),
            f": {percent(common.recall)} of them, {percent(common.elsewhere)} of the rest.",
        )
    return Wording(
        Phrase(
            f"{counted(count, 'stray vector')}, up to {radii:,.3g} times as far out as the body of "
            "the embedding. ",
            verdict,
            Examples(f"rows {listing(flaw.rows)}"),
        ),
        "Inspect those rows for entry errors or placeholders, and clip extreme inputs.",
        {"count": count, "farthest": radii},
        (
            Meter("farthest stray", 1.0, figure=f"{radii:,.3g}×"),
            Meter("98% of the rows", 1 / radii, False, "1×"),
        ),
        flaw.rows,
    )


@word.register
def _unexplained_group(flaw: flaws.UnexplainedGroup) -> Wording:
    (small, large), (ours, theirs) = flaw.rows, map(listing, flaw.cohorts)
    return Wording(
        f"A group of {counted(small, 'row')} lies clearly apart from one of {large:,}, and no "
        f"column or rule tells them apart (at k = {flaw.k}, cohort {ours} against {theirs}).",
        "Look for what the table lacks: another source, batch or version of the model.",
        {"k": flaw.k, "size": small, "other_size": large, "best_lead": max(flaw.leads.values())},
        tuple(Meter(f"told apart by {column_title(n)}", lead) for n, lead in flaw.leads.items()),
        as_cause="the unexplained group",
    )


@word.register
def _sensitive(flaw: flaws.Sensitive) -> Wording:
    title, auc, proxies = column_title(flaw.columns[0]), flaw.auc, flaw.proxies
    message = f"{title} is recoverable from the vectors (coverage {flaw.coverage:.2f} of 1)."
    if auc is not None:
        what = title if flaw.has_classes else f"whether {title} is above its median"
        message = (
            f"A probe reads {what} from the vectors with an AUC of {auc:.2f}, where 0.5 is chance."
        )
    if proxies:
        message += f" It also follows from {_titles(proxies)}, which the vectors hold."
    if flaw.shapes:
        label, size, condition = flaw.shapes
        message = Phrase(
            f"{message} It shapes cohort {label} (",
            Where(condition.predicate, size),
            f": {percent(condition.recall)} of the cohort, {percent(condition.support)} of all "
            "rows).",
        )
    return Wording(
        message,
        f"Treat the vectors as holding {title}, or train again without "
        f"it{' and its proxies' if proxies else ''}.",
        {
            "coverage": flaw.coverage,
            **({} if auc is None else {"auc": auc}),
            **{f"association with {name}": value for name, value in proxies.items()},
        },
        (
            *([] if auc is None else [Meter("AUC of a probe", auc)]),
            Meter("coverage by the vectors", flaw.coverage),
            *(Meter(f"association with {column_title(n)}", proxies[n], False) for n in proxies),
        ),
    )


@word.register
def _group_gap(flaw: flaws.GroupGap) -> Wording:
    title, rates = column_title(flaw.columns[0]), flaw.rates
    message = f"No two groups of {title} differ surely, and by a quarter, in {' or '.join(rates)}."
    advice = "Nothing, if the intervals are narrow enough for your purpose."
    if flaw.gaps:
        gaps = []
        for metric, pair in flaw.gaps.items():
            sides = [Phrase(f"{_figure(rates[metric][group])} for ", group) for group in pair]
            gaps.append(Phrase(f"its {metric} is ", separated(sides, " and ")))
        message = Phrase(
            f"The model treats the groups of {title} differently: ", separated(gaps, "; "), "."
        )
        advice = (
            "Check whether the labels differ as much between the groups. If the gap is not "
            "acceptable, reweight the training rows or revisit the threshold."
        )
    if flaw.positive:
        message = Phrase(message, " A row is selected when the model predicts ", flaw.positive, ".")
    evidence: dict[str, float] = {}
    picture = []
    for metric, by_group in rates.items():
        most = max((abs(mean.value) for mean in by_group.values()), default=0) or 1
        for group, mean in by_group.items():
            label, figure = Phrase(f"{metric}, ", group), f"{_figure(mean)} ({_interval(mean)})"
            evidence |= {
                f"{label}": mean.value,
                f"{label}, low": mean.low,
                f"{label}, high": mean.high,
            }
            picture.append(Meter(label, mean.value / (1 if mean.is_rate else most), figure=figure))
    return Wording(
        Phrase(message, " The brackets hold 95% intervals."),
        advice,
        evidence | {f"rows, {group}": rows for group, rows in flaw.rows.items()},
        tuple(picture),
    )


@word.register
def _error_slice(flaw: flaws.ErrorSlice) -> Wording:
    where = Phrase("Where ", Where(flaw.rule.predicate, flaw.rows), ",")
    return replace(_high_loss(flaw, where, "held-out row"), rule=flaw.rule)


@word.register
def _error_cohort(flaw: flaws.ErrorCohort) -> Wording:
    known = Phrase("mostly ", flaw.described) if flaw.described else "which no rule describes"
    return _high_loss(flaw, Phrase(f"In cohort {flaw.label} (", known, ")"), "row")


def _high_loss(flaw: flaws.HighLoss, where: Phrase, noun: str) -> Wording:
    ours, rest = flaw.inside, flaw.elsewhere
    rows, full = ours.rows + rest.rows, 1 if ours.is_rate else abs(ours.value) or 1
    return Wording(
        Phrase(
            where,
            f" the {'error rate' if ours.is_rate else 'mean loss'} is {_figure(ours)} (95% "
            f"interval {_interval(ours)}), against {_figure(rest)} elsewhere. That is "
            f"{ours.rows:,} of {counted(rows, noun)}.",
        ),
        "Check the labels there, and add rows or columns that help the model with them.",
        {
            "rate": ours.value,
            "low": ours.low,
            "high": ours.high,
            "elsewhere": rest.value,
            "rows": ours.rows,
            "share": ours.rows / rows,
        },
        (
            Meter("these rows", ours.value / full, True, _figure(ours)),
            Meter("elsewhere", rest.value / full, False, _figure(rest)),
        ),
    )


def _figure(mean: Mean) -> str:
    return _number(mean.value, mean.is_rate)


def _interval(mean: Mean) -> str:
    return f"{_number(mean.low, mean.is_rate)} to {_number(mean.high, mean.is_rate)}"


def _number(value: float, is_rate: bool) -> str:
    if is_rate:
        return f"{value:.1%}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
