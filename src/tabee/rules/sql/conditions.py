"""A predicate as a SQLGlot tree, which is true where it holds, and false or NULL elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from tabee.columns import terms
from tabee.columns.readings import Reading
from tabee.inputs.metadata import NO_CLASS
from tabee.rules.predicates import And, Between, Leaf, Missing, OneOf, Or, Predicate
from tabee.rules.sql.formats import offset_of, typed
from tabee.rules.sql.terms import has_term
from tabee.rules.sql.values import Sql, cast, literal, refusal, value_of, without_nan

_COMPARISONS = {  # by whether the edge is the low one, and whether it is included
    (True, True): exp.GTE,
    (True, False): exp.GT,
    (False, True): exp.LTE,
    (False, False): exp.LT,
}
_MICROSECONDS = {"HOUR": 3_600 * 10**6, "SECOND": 10**6, "MICROSECOND": 1}


def condition(predicate: Predicate, dialect: str) -> Sql:
    if isinstance(predicate, And | Or):
        join = exp.and_ if isinstance(predicate, And) else exp.or_
        return join(*(condition(part, dialect) for part in predicate.parts), copy=False)
    value = value_of(predicate.reading, dialect)
    if predicate.reading.classes is not None:
        predicate = _by_number(predicate, dialect)
        if not predicate.reading.split:
            value = exp.Nullif(this=value, expression=literal(NO_CLASS, dialect))
    if isinstance(predicate, OneOf) and predicate.reading.split:
        found = has_term(value, predicate.reading, dialect)
        or_false = exp.Coalesce(this=found, expressions=[exp.false()])
        return found if predicate.wants_term else exp.not_(or_false)
    if predicate.reading.is_length:
        value = exp.Length(this=value)
    if predicate.reading.spelling or predicate.reading.format:
        value = typed(value, predicate.reading, dialect)
    if isinstance(predicate, Missing):
        if predicate.floats or (
            predicate.reading.kind == "number" and not predicate.reading.is_length
        ):
            value = without_nan(value, dialect)
        test: Sql = value.is_(exp.null())
        return exp.not_(test) if predicate.negated else test
    if isinstance(predicate, Between):
        test = _between(predicate, value, dialect)
    else:
        test = _one_of(predicate, value, dialect)
    return exp.Coalesce(this=test, expressions=[exp.true()]) if predicate.missing else test


def _by_number(leaf: Leaf, dialect: str) -> Leaf:
    """The same test on the numbers that a Hugging Face data set stores for its classes."""
    reading, names = leaf.reading, leaf.reading.classes
    if not names:
        reason = "its files number the classes in different ways"
        raise refusal(reading, dialect, reason, "Store the names")
    if reading.text is not None and reading.split != terms.LIST:
        reason = "it reads the text of class names, and the table stores numbers"
        raise refusal(reading, dialect, reason, "Store the names")

    def number(name: Any) -> int:
        return names.index(name) if name in names else int(name)  # one without a name

    if reading.split:
        return replace(leaf, reading=replace(reading, term=number(reading.term)))
    return replace(leaf, levels=(*map(number, leaf.levels),)) if isinstance(leaf, OneOf) else leaf


def _as_read(value: Sql, numbers: Sequence[Any], reading: Reading, dialect: str) -> Sql:
    """The floats that tabee was given, where the column's type could compare otherwise."""
    with np.errstate(over="ignore"):
        in_doubt = any(
            Decimal(str(np.float32(number))) != Decimal(float(number)) for number in numbers
        )
    if in_doubt and reading.precision == "single":
        return cast(value, "DOUBLE")
    # PostgreSQL's drivers read floats as text, so they give 0.1 for a `real` that is above 0.1.
    is_real = in_doubt and dialect == "postgres" and not reading.format
    return (
        cast(cast(value, "TEXT"), "DOUBLE") if is_real or reading.precision == "decimal" else value
    )


def _one_of(one_of: OneOf, value: Sql, dialect: str) -> Sql:
    if not one_of.levels:
        return exp.Boolean(this=one_of.negated)
    if isinstance(one_of.levels[0], float):
        value = _as_read(value, one_of.levels, one_of.reading, dialect)
        if one_of.negated or one_of.missing:
            value = without_nan(value, dialect)
    levels = [literal(level, dialect) for level in one_of.levels]
    if len(levels) == 1:
        return value.neq(levels[0]) if one_of.negated else value.eq(levels[0])
    test = exp.In(this=value, expressions=levels)
    return exp.not_(exp.paren(test)) if one_of.negated else test


def _between(between: Between, value: Sql, dialect: str) -> Sql:
    ends = [(between.low, True, between.includes_low), (between.high, False, between.includes_high)]
    ends = [end for end in ends if end[0] is not None]
    dtype = ends[0][0].dtype
    if dtype == np.float64:
        value = _as_read(value, [end[0] for end in ends], between.reading, dialect)
    if dtype.kind == "f" and (between.high is None or between.missing):
        value = without_nan(value, dialect)  # most engines rank NaN above every number
    tests = []
    for edge, is_low, included in ends:
        side = value.copy()
        if dtype.kind in "mM":
            bound = _temporal(edge, between.reading, dialect)
        elif dtype == np.float32 and Decimal(str(edge)) != Decimal(float(edge)):
            # In float32, 0.7 is not 0.7. Halfway to the next float32 is right in every precision.
            beside = np.nextafter(edge, np.float32(-np.inf if is_low == included else np.inf))
            side, bound = cast(side, "DOUBLE"), literal((float(edge) + float(beside)) / 2, dialect)
        else:
            bound = literal(edge.item() + 0, dialect)  # -0.0 is 0
        tests.append(_COMPARISONS[is_low, included](this=side, expression=bound))
    return exp.and_(*tests, copy=False)


def _temporal(edge: Any, reading: Reading, dialect: str) -> Sql:
    exact = edge.astype(f"{edge.dtype.kind}8[us]")
    if exact != edge:
        raise refusal(reading, dialect, "its edge is finer than a microsecond", "Round it")
    if edge.dtype == "M8[D]":
        return cast(exp.Literal.string(edge), "DATE")
    if reading.zone:
        return _instant(exact, reading, dialect)
    if offset := offset_of(reading):
        return cast(_moment(exact, offset), "TIMESTAMPTZ")
    if reading.kind == "date":
        # BigQuery gives bare text the type of the column, be it DATETIME or TIMESTAMP.
        return _moment(exact) if dialect == "bigquery" else cast(_moment(exact), "TIMESTAMPNTZ")
    if dialect == {"time": "spark", "duration": "snowflake"}[reading.kind]:
        raise refusal(reading, dialect, f"that has no type for a {reading.kind}", "Use seconds")
    if reading.kind == "time":
        return cast(exp.Literal.string((np.datetime64(0, "us") + exact).item().time()), "TIME")
    count = int(exact.astype(np.int64))
    unit = next(unit for unit, length in _MICROSECONDS.items() if count % length == 0)
    amount = exp.Literal.string(count // _MICROSECONDS[unit])
    return exp.paren(exp.Interval(this=amount, unit=exp.var(unit)))


def _instant(edge: Any, reading: Reading, dialect: str) -> Sql:
    """The instant when the zone's clock shows `edge`, which no session's own zone can change."""
    try:
        instant = pc.assume_timezone(pa.array([edge]), reading.zone).to_numpy()[0]
    except pa.ArrowInvalid as error:
        reason = "its edge lies in an hour that the clocks skip or repeat"
        raise refusal(reading, dialect, reason, "Convert it to UTC") from error
    return cast(_moment(instant, "+00:00"), "TIMESTAMPTZ")


def _moment(moment: Any, offset: str = "") -> Sql:
    text = str(moment).replace("T", " ").removesuffix(".000000")
    return exp.Literal.string(text + offset)
