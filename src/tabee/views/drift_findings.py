"""The words, evidence and picture of each change that a check for drift finds."""

from dataclasses import replace
from functools import singledispatch

from tabee.checks.causes import Anomaly
from tabee.checks.drift import changes
from tabee.columns.values import column_title, percent
from tabee.errors import counted
from tabee.phrases import Phrase, listed, separated
from tabee.results.conditions import Rule
from tabee.results.findings import Meter
from tabee.results.quotes import CohortLabel, Where
from tabee.views.findings import Wording

_NEVER_VARIED = "The model cannot have learned from it. Check what it does with such values."


@singledispatch
def word(change: Anomaly) -> Wording:
    raise NotImplementedError(type(change))


def _title(change: Anomaly) -> str:
    return column_title(change.columns[0])


def _evidence(change: changes.ShareChange) -> dict[str, float]:
    return {"size": change.size, "before": change.before, "now": change.now}


def _bars(label: object, change: changes.ShareChange | changes.CohortShare) -> tuple[Meter, ...]:
    return (
        Meter(Phrase(label, ", before"), change.before, False, percent(change.before)),
        Meter(Phrase(label, ", now"), change.now, True, percent(change.now)),
    )


@word.register
def _absent_column(change: changes.AbsentColumn) -> Wording:
    return Wording(
        f"The new table has no column {_title(change)}.",
        "Restore it, or give it back its old name.",
        {"size": change.size},
        brief=f"{_title(change)} is missing altogether",
        as_cause=f"the missing values of {_title(change)}",
    )


@word.register
def _missingness(change: changes.Missingness) -> Wording:
    title, grew = _title(change), change.now > change.before
    return Wording(
        f"{title} is missing on {percent(change.now)} of the rows, against "
        f"{percent(change.before)} before.",
        "Look for a failed join or parse upstream, and at what the model fills in."
        if grew
        else "Check that missing values are not now filled with a default.",
        _evidence(change),
        _bars("missing", change),
        brief=f"{title} is missing {'more' if grew else 'less'} often",
        as_cause=f"the missing values of {title}",
    )


@word.register
def _no_longer_empty(change: changes.NoLongerEmpty) -> Wording:
    title = _title(change)
    return Wording(
        f"{title} was all missing, and now {percent(change.now)} of the rows have a value.",
        _NEVER_VARIED,
        _evidence(change),
        brief=f"{title} is missing less often",
        as_cause=f"the missing values of {title}",
    )


@word.register
def _shift(change: changes.Shift) -> Wording:
    return Wording(
        Phrase(
            f"{_title(change)} has shifted. The share of rows where ",
            change.condition,
            f" went from {percent(change.before)} to {percent(change.now)}.",
        ),
        "Find out whether the population or the measurement changed, and check the model on "
        "those rows.",
        _evidence(change),
        _bars(change.condition, change),
        brief=f"{_title(change)} has shifted",
        as_cause=f"the change in {_title(change)}",
    )


@word.register
def _later_dates(change: changes.LaterDates) -> Wording:
    share = f" on {percent(change.now)} of the new rows."
    return replace(
        _shift(change),
        message=Phrase(f"{_title(change)} has moved on: ", change.condition, share),
        advice="Nothing, if the new rows are simply later ones.",
    )


@word.register
def _unit_change(change: changes.UnitChange) -> Wording:
    conversion = change.conversion
    factor, offset, units = conversion.factor, conversion.offset, conversion.units
    times = f"{factor:,.0f}" if factor >= 1000 else f"{factor:.3g}"
    plus = f", {'plus' if offset > 0 else 'minus'} {abs(offset):.3g}" if offset else ""
    example = f", as from {' to '.join(units)}" if units else ""
    return replace(
        _shift(change),
        message=f"{_title(change)} looks like it changed unit: its values are about {times} times "
        f"the old ones{plus}{example}.",
        advice="Convert it back where the table is made, and embed the rows again.",
        evidence=_evidence(change) | {"factor": factor, "offset": offset},
        brief=f"{_title(change)} seems to have changed unit",
    )


def _unseen_values(
    change: changes.UnseenValues, message: str, advice: str, label: str = ""
) -> Wording:
    return Wording(
        message,
        advice,
        _evidence(change),
        _bars(label, change) if label else (),
        brief=f"{_title(change)} has new values",
        as_cause=f"the new level of {_title(change)}",
    )


@word.register
def _no_longer_constant(change: changes.NoLongerConstant) -> Wording:
    return _unseen_values(
        change,
        f"{_title(change)} was constant, and now {percent(change.now)} of the rows differ from "
        "the rest.",
        _NEVER_VARIED,
    )


@word.register
def _new_levels(change: changes.NewLevels) -> Wording:
    count, before = len(change.levels), change.rows_before
    levels = "a new level" if count == 1 else counted(count, "new level")
    had = f"At most {before:,.0f} explained rows had" if before else "No explained row had"
    return _unseen_values(
        change,
        Phrase(
            f"{_title(change)} has {levels}, ",
            listed(change.levels, 3),
            f", on {percent(change.now)} of the rows. ",
            f"{had} {'it' if count == 1 else 'any one of them'}.",
        ),
        "Check for a new spelling of an old level. If it is truly new, see how the model treats a "
        "level that it was not trained on."
        if change.significant
        else "So few rows could be chance. Check again with more.",
        "new levels",
    )


@word.register
def _many_new_levels(change: changes.ManyNewLevels) -> Wording:
    had = "few explained rows or none had" if change.maybe_seen else "no explained row had"
    return _unseen_values(
        change,
        f"{_title(change)} has many new levels. {percent(change.now)} of its values are levels "
        f"that {had}, where chance gives up to about {percent(change.before)}.",
        "Check whether the levels are now spelled or numbered otherwise. If they are truly new, "
        "see how the model treats a level that it was not trained on.",
        "new or rare levels",
    )


def _mapping_change(message: str, evidence: dict[str, float], *picture: Meter) -> Wording:
    return Wording(
        message,
        "Check that the same model made both sets, from inputs that were prepared alike. Old and "
        "new vectors must not be mixed: embed all rows with one model.",
        evidence,
        picture,
        brief="like rows get other vectors",
        as_cause="the changed vectors",
    )


@word.register
def _other_width(change: changes.OtherWidth) -> Wording:
    return _mapping_change(
        f"The vectors have {change.now:,} dimensions, and had {change.before:,}, so they come "
        "from another model.",
        {"size": change.size},
    )


@word.register
def _same_rows_moved(change: changes.SameRowsMoved) -> Wording:
    message = (
        f"The rows are the same as before, but {percent(change.size)} of them have other vectors, "
        f"typically {change.distance:.2g} times as far from their old ones as two random rows are "
        "apart."
    )
    words = _mapping_change(
        _with_rule(message, change.rule, change.rows),
        {"size": change.size, "distance": change.distance},
        Meter("rows with another vector", change.size, figure=percent(change.size)),
    )
    return replace(words, rule=change.rule)


@word.register
def _similar_rows_moved(change: changes.SimilarRowsMoved) -> Wording:
    return _mapping_change(
        f"Like rows now get other vectors. A new row lies {change.to_old:.2f} from the most "
        f"similar explained row, but {change.to_new:.2f} from the most similar new one, where two "
        "random rows are 1 apart. The model changed, or how its inputs are prepared, or an input "
        "that the table lacks.",
        {"size": change.size, "distance": change.to_old - change.to_new},
        Meter("to a like new row", change.to_new, stressed=False),
        Meter("to a like explained row", change.to_old),
    )


@word.register
def _new_region(change: changes.NewRegion) -> Wording:
    message = f"{percent(change.now)} of the new rows lie where no explained row did."
    return Wording(
        _with_rule(message, change.rule, len(change.rows)),
        "Check the model on those rows, and explain the new set to see their cohorts.",
        _evidence(change),
        _bars("far from the other rows", change),
        change.rows,
        change.rule,
        brief=f"{percent(change.now)} lie in a new region",
        as_cause="the rows in the new region",
    )


def _with_rule(message: str, rule: Rule | None, rows: int) -> str:
    """The message about so many `rows`, and their rule if they have one."""
    if rule is None:
        return message
    return Phrase(
        f"{message} They are the rows where ",
        Where(rule.predicate, rows),
        f": that holds for {percent(rule.recall)} of them, and {percent(rule.precision)} of the "
        "rows that match are among them.",
    )


@word.register
def _cohort_shares(change: changes.CohortShares) -> Wording:
    sentences = []
    picture: list[Meter] = []
    for cohort in change.cohorts:
        title = "Rows with another label"
        if cohort.label is not None:
            title = Phrase("Cohort ", CohortLabel(cohort.label))
        verb = "grew" if cohort.now > cohort.before else "shrank"
        shares = f"from {percent(cohort.before)} to {percent(cohort.now)}"
        described = (": ", cohort.described) if cohort.described else ()
        sentences.append(Phrase(title, f" {verb} {shares}", *described, "."))
        picture += _bars(title, cohort)
    return Wording(
        separated(sentences, " "),
        "Check the model's results in the cohorts that grew.",
        {"size": change.size, "before": change.cohorts[0].before, "now": change.cohorts[0].now},
        tuple(picture),
        brief="the cohorts have changed in size",
    )
