"""SQLGlot trees for constants, and for columns."""

import math
import re
from functools import reduce

from sqlglot import exp

from tabee.columns.readings import NO_MEMBER, SEVERAL_MEMBERS, Reading
from tabee.columns.values import visible
from tabee.errors import TabeeError
from tabee.stats.bins import Level

Sql = exp.Condition
_string = exp.Literal.string
_CASE_SENSITIVE = ("postgres", "snowflake")  # in quoted names
_EXACT_DIGITS = 15  # a longer decimal literal may not become the nearest float


def refusal(reading: Reading, dialect: str, reason: str, remedy: str) -> TabeeError:
    return TabeeError(
        f"the condition on {reading.origin!r} cannot be written for {dialect}: {reason}. {remedy} "
        "in the table and explain that, or filter with the rule's mask."
    )


def cast(value: Sql, kind: str) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build(kind))


def literal(value: Level, dialect: str) -> Sql:
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if isinstance(value, str):
        return _text(value, dialect)
    if isinstance(value, float) and math.isinf(value):
        return cast(_string(value), "DOUBLE")
    digits = repr(value).removesuffix(".0")
    if isinstance(value, float) and len(digits) > _EXACT_DIGITS and "e" not in digits:
        digits += "e0"
    return exp.Literal(this=digits, is_string=False)


def _text(text: str, dialect: str) -> Sql:
    """Text that neither a terminal nor Spark's ${variables} act on."""
    if "\0" in text and dialect == "postgres":
        raise TabeeError(f"postgres cannot hold the NUL in {text!r}. Remove it from the table.")
    pieces: list[Sql] = []
    for piece in re.split(r"(?<=\$)(?=\{)", text) if dialect == "spark" else [text]:
        start = 0
        for i, character in enumerate(piece):
            if visible(character) != character:
                pieces += [_string(piece[start:i]), _character(character, dialect)]
                start = i + 1
        pieces.append(_string(piece[start:]))
    return pieces[0] if len(pieces) == 1 else exp.paren(concatenated(*pieces))


def _character(character: str, dialect: str) -> Sql:
    if dialect == "spark":  # its CHR stops at 255
        return cast(call("UNHEX", _string(character.encode().hex())), "TEXT")
    return call("CHR", exp.Literal.number(ord(character)))


def without_nan(value: Sql, dialect: str) -> Sql:
    if dialect == "bigquery":  # only there is NaN unequal to itself
        return call("IF", call("IS_NAN", value.copy()), exp.null(), value)
    return exp.Nullif(this=value, expression=cast(_string("NaN"), "DOUBLE"))


def value_of(reading: Reading, dialect: str) -> Sql:
    """The column, or the level of a one-hot group."""
    if reading.record is not None:  # engines hold records as structs or JSON, each read its way
        reason = f"it is a field of the nested record {reading.record!r}"
        raise refusal(reading, dialect, reason, "Make it a column of its own")
    if reading.twin is not None and dialect not in _CASE_SENSITIVE:
        reason = f"that ignores case in names, and the table also has {reading.twin!r}"
        raise refusal(reading, dialect, reason, "Rename one of them")
    for name in reading.sources:
        flat = name.replace("\n", "").replace("\t", "")
        if not name or visible(flat) != flat or (dialect == "spark" and "${" in name):
            raise refusal(reading, dialect, f"SQL cannot safely name {name!r}", "Rename it")
    if reading.count_of:
        key = [value_of(Reading(name, "category"), dialect) for name in reading.count_of]
        return exp.Window(this=exp.Count(this=exp.Star()), partition_by=key)
    return _folded(reading, dialect) if reading.members else exp.column(reading.origin, quoted=True)


def _folded(reading: Reading, dialect: str) -> Sql:
    """A one-hot group's level. Only as text do booleans, integers and floats compare alike."""
    count: list[Sql] = []
    level, absent = exp.case(), []
    for name, member in reading.members:
        flag = exp.Lower(this=cast(exp.column(name, quoted=True), "TEXT"))
        hot = exp.RegexpLike(this=flag.copy(), expression=_string("^(1([.]0*)?|true)$"))
        count.append(exp.case().when(hot, "1").else_("0"))
        level = level.when(hot, _text(member, dialect), copy=False)
        absent.append(exp.Coalesce(this=flag, expressions=[_string("nan")]))
    none = exp.case().when(exp.not_(exp.paren(_string("nan").isin(*absent))), _string(NO_MEMBER))
    hot_count = reduce(lambda a, b: exp.Add(this=a, expression=b), count)
    return exp.case(hot_count).when("1", level).when("0", none).else_(_string(SEVERAL_MEMBERS))


def concatenated(*pieces: Sql) -> Sql:
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), pieces)


def call(name: str, *arguments: Sql) -> Sql:
    return exp.Anonymous(this=name, expressions=list(arguments))
