"""Numbers, dates and booleans held as text, read in SQL by the one format that they follow.

The casts are strict, so that a row in another format stops the query and is not passed over.
"""

import re

from sqlglot import exp

from tabee.columns.readings import Reading
from tabee.inputs.formats import AMBIGUOUS
from tabee.rules.sql.values import Sql, call, cast, literal, refusal

_string = exp.Literal.string
_DIGIT = ".*[0-9０-９].*"  # Snowflake matches the whole text
_TYPE_OF = {"duckdb": "TYPEOF", "spark": "TYPEOF", "postgres": "PG_TYPEOF"}
_DAYS = r"(%[YmdbB]|[-/., ])+"
# The strptime formats that each dialect reads alike, whatever the session's time zone.
_STRPTIME = {
    "duckdb": ".*",
    "bigquery": r"(%[YmdbBHIMSp]|[^%])+",
    "spark": _DAYS,
    "postgres": _DAYS,
}
_SIGNS = {"(": "-", "\u2212": "-"}


def typed(column: Sql, reading: Reading, dialect: str) -> Sql:
    """The column's values, whether it is still text or the engine has given it a type."""
    given = reading.format or reading.spelling or ""
    form = given.removeprefix(AMBIGUOUS)
    text = cast(column.copy(), "TEXT")
    if form != given:  # without the cast, a typed column is an error
        if dialect in ("spark", "snowflake"):
            reason = "it is right only on text, and that takes any type for text"
            raise refusal(reading, dialect, reason, "Convert it")
        text = column.copy()
        text.add_comments(["must be text"])
    if form == "boolean":
        word = exp.Lower(this=exp.Trim(this=text))
        return exp.case(word).when("'true'", exp.true()).when("'false'", exp.false())
    kind = "TIME" if reading.kind == "time" else "TIMESTAMPNTZ"
    value = exp.case()
    if number := re.fullmatch("(number|comma)(.*)", form):
        parsed = _number(text.copy(), number[1] == "comma", number[2], dialect)
    elif form.startswith(("iso", "time")):
        parsed = cast(text.copy(), "TIMESTAMPTZ" if offset_of(reading) else kind)
    elif form.startswith("first"):
        length = exp.Literal.number(form.removeprefix("first"))
        parsed = cast(exp.Left(this=text.copy(), expression=length), kind)
    elif "%" not in form:
        reason = "its text follows no one format that SQL can read"
        raise refusal(reading, dialect, reason, "Convert it")
    elif not re.fullmatch(_STRPTIME.get(dialect, ""), form):
        raise refusal(reading, dialect, f"that cannot read the format {form!r}", "Convert it")
    else:
        parsed = exp.StrToTime(this=text.copy(), format=literal(form, dialect))
        parsed = cast(cast(parsed, "DATE") if re.fullmatch(_DAYS, form) else parsed, kind)
        if form == given and dialect in _TYPE_OF:
            stored = cast(call(_TYPE_OF[dialect], column), "TEXT")
            value = value.when(_matches(stored, "(?i)^(date|time)"), cast(text.copy(), kind))
    return value.when(_matches(text, _DIGIT), parsed)


def offset_of(reading: Reading) -> str:
    """The offset from UTC that ends each of the column's texts, if there is one."""
    form = reading.format or ""
    return form.removeprefix("iso") if form.startswith("iso") else ""


def _number(text: Sql, decimal_comma: bool, marks: str, dialect: str) -> Sql:
    changed = {",": "."} if decimal_comma else {}
    changed |= {mark: _SIGNS[mark] for mark in marks if mark in _SIGNS}
    if old := "".join(dict.fromkeys([*changed, *marks])):  # TRANSLATE drops those left over
        text = call("TRANSLATE", text, literal(old, dialect), _string("".join(changed.values())))
    return cast(text, "DOUBLE")


def _matches(text: Sql, pattern: str) -> Sql:
    return exp.RegexpLike(this=text, expression=_string(pattern))
