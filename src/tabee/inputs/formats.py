"""The one format that a column's text follows, in which an SQL engine reads it as tabee does.

A format is one of these. In each, text without a digit is missing.

- "boolean", "time", or a strptime format;
- "iso", with any offset that all texts share ("iso+01:00");
- "first" with a count ("first19"): that many characters are ISO 8601, and the rest is ignored;
- "number", or "comma" for a decimal comma, with the marks among the digits ("number$,").
"""

import re
from itertools import permutations

import pyarrow as pa
import pyarrow.compute as pc

from tabee.inputs import spellings
from tabee.inputs.lookalikes import any_match

MIXED = "mixed"  # in place of a format
AMBIGUOUS = "?"  # leads a format if a CSV reader that guesses types may read the text otherwise

_SECONDS = r"\d\d?:\d\d(:\d\d(\.\d{1,6})?)?"
_ISO = rf"\d{{4}}-\d\d-\d\d([T ]{_SECONDS})?"
_ZONE = r"Z| UTC|[-+]\d\d(?::?\d\d)?"
_OFFSET = re.compile(rf"(?<=:\d\d)(?:\.\d+)?({_ZONE})$")
_DIRECTIVES = {
    "%Y": r"\d{4}",
    "%y": r"\d\d",
    "%b": "[a-zA-Z]{3}",
    "%B": f"(?i:{'|'.join(spellings.MONTH_NAMES)})",
    "%f": r"\d{1,6}",
    "%p": "[aApP][mM]",
    "%I": "(0?[1-9]|1[0-2])",
} | dict.fromkeys(("%m", "%d", "%H", "%M", "%S"), r"\d\d?")


def format_of(texts: pa.Array, spelling: str) -> str:
    """The format of text that has this spelling, or `MIXED`."""
    texts = pc.utf8_trim(texts.unique().drop_null(), " ")
    if not texts.equals(pc.utf8_trim_whitespace(texts)):
        return MIXED
    if spelling == "boolean":
        return spelling
    values = spellings.parse(texts, spelling)
    if not values.is_valid().equals(pc.match_substring_regex(texts, r"\p{Nd}")):
        return MIXED
    texts, values = texts.filter(values.is_valid()), values.drop_null()
    if pa.types.is_floating(values.type):
        return _number_format(texts, spelling)
    if not len(texts):
        return MIXED
    if spelling == "time" and _all_match(texts, _SECONDS):
        return spelling
    if spelling == "iso" and (iso := _iso_format(texts) or _iso_prefix(texts)):
        return iso
    found = spelling if "%" in spelling else _strptime_format(texts, spelling)
    if (
        "%y" in found
        and not 1969 <= pc.min(values).as_py().year <= pc.max(values).as_py().year < 2069
    ):
        return MIXED  # strptime has its own century
    return AMBIGUOUS + found if _has_rival(texts, found) else found


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, f"^{pattern}$")).as_py())


def _number_format(texts: pa.Array, spelling: str) -> str:
    if any_match(texts, "-$"):
        return MIXED
    point, name = (".", "number") if spelling == "number" else (",", "comma")
    candidates = spellings.MARKS.replace(point, "")
    marks = "".join(mark for mark in candidates if pc.match_substring(texts, mark).true_count)
    return (AMBIGUOUS if "." in marks else "") + name + marks


def _iso_format(texts: pa.Array) -> str | None:
    """The format of ISO 8601 text that SQL can cast whole: with one offset from UTC, or none."""
    if not (offset := _OFFSET.search(texts[0].as_py())):
        return "iso" if _all_match(texts, _ISO) else None
    digits = re.sub(r"\D", "", offset[1]).ljust(4, "0")
    sign = "-" if offset[1].startswith("-") else "+"
    is_shared = _all_match(texts, _ISO + re.escape(offset[1]))
    return f"iso{sign}{digits[:2]}:{digits[2:]}" if is_shared else None


def _iso_prefix(texts: pa.Array) -> str | None:
    """The format that cuts off what tabee ignores: an offset, and digits below a microsecond."""
    clocks = pc.replace_substring_regex(texts, rf"(:\d\d(?:\.\d+)?)(?:{_ZONE})$", r"\1")
    cut = pc.replace_substring_regex(clocks, r"(\.\d{6})\d+$", r"\1")
    if not _all_match(cut, _ISO):
        return None
    lengths = pc.utf8_length(cut).unique().to_pylist()
    if clocks.equals(texts):
        return f"first{max(lengths)}"
    # A reader that gives the column a type moves each time to UTC, and the clock is lost.
    return f"{AMBIGUOUS}first{lengths[0]}" if len(lengths) == 1 else None


def _strptime_format(texts: pa.Array, spelling: str) -> str:
    """The format of the longest text, as "May" could be short or not, if all others follow it."""
    lengths = pc.utf8_length(texts)
    example = texts[pc.index(lengths, pc.max(lengths)).as_py()].as_py()
    pattern = spellings.date_pattern(spellings.split_first_year(spelling)[0])
    match = re.match(pattern, example, re.IGNORECASE)
    assert match
    parts = {name: part for name, part in match.groupdict().items() if part}
    found = example
    for name in sorted(parts, key=match.start, reverse=True):
        head, tail = found[: match.start(name)], found[match.end(name) :]
        directive = {"y": "%y" if len(parts[name]) == 2 else "%Y", "c": "%p", "f": ".%f"}.get(name)
        if name == "m" and parts[name].isalpha():
            rest = re.sub("^[a-zA-Z]+", "", tail)
            directive, tail = "%b" if rest == tail else "%B", rest
        elif name == "H" and "c" in parts:
            directive = "%I"
        found = head + (directive or f"%{name}") + tail
    shape = re.sub("%.|.", lambda token: _DIRECTIVES.get(token[0], re.escape(token[0])), found)
    return found if _all_match(texts, shape) else MIXED


def _has_rival(texts: pa.Array, found: str) -> bool:
    """Whether the text also reads as dates in another order, or as numbers, as "2020.10" does."""
    if not (day := re.match(r"(%[dmyY])(\W)(%[dmyY])\2(%[dmyY])", found)):
        return bool(re.fullmatch(r"%.\.%.", found))
    days = pc.struct_field(pc.extract_regex(texts, r"^(?P<day>\d+\D\d+\D\d+)"), "day").unique()
    rivals = {day[2].join(order) for order in permutations(day.group(1, 3, 4))} - {day[0]}
    usual = (rival for rival in rivals if re.fullmatch("%[yY].%m.%d|%[dm].%[dm].%[yY]", rival))
    return any(not pc.strptime(days, rival, "s", error_is_null=True).null_count for rival in usual)
