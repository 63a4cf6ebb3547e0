"""Numbers, dates and booleans held as text: find how they are spelled, and parse them.

A spelling is "number", "decimal-comma", "boolean", "time", "iso", "day-first", "month-first" or a
strptime format. Text that does not follow it is missing. Dates with two-digit years add the first
of their hundred years, as in "day-first from 1935".
"""

import functools
import shlex
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import TabeeError, listing, worded
from tabee.inputs import lookalikes
from tabee.inputs.sizes import FIRST_ROWS
from tabee.phrases import with_examples
from tabee.stats.bins import FEW_VALUES, MAX_LEVELS
from tabee.stats.sampling import subsample

KINDS = ("category", "number", "decimal-comma", "date", "day-first", "month-first")
MISSING = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "?", "-", "--", ".", "..", "...")
MOSTLY = 0.95  # the share of a column that must follow a spelling
SEMICOLONS = "semicolons"  # among known spellings: a sign that points may group thousands

_SPACES = " '\u00a0\u202f\u2019"
_UNITS = "$€£¥%"
_SIGN, _UNIT = "[-+\u2212]?", rf"(?:[{_UNITS}] ?)?"
MARKS = f"(\u2212).,{_SPACES}{_UNITS}"  # what a number may hold besides digits and ASCII signs
_ACCOUNTANTS_MINUS = r"^(?:\((.+)\)|(.*[.,]\d+)-)$"
MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
MONTHS = tuple(name[:3] for name in MONTH_NAMES)
CLOCK = (
    r"(?P<H>\d{1,2})[:.](?P<M>\d\d)(?:[:.](?P<S>\d\d)(?P<f>[.,]\d+)?)? ?(?P<c>[ap]m)?"
    r" ?(?:z|utc)?(?:[-+]\d\d:?(?:\d\d)?)?"
)
_DAY, _MONTH = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?", rf"(?P<m>\d{{1,2}}|{'|'.join(MONTHS)})[a-z]*"
_GAP, _YEAR, _WEEKDAY = r"(?:[-/]|[.,]? |\.)", r"(?P<y>\d{4}|\d\d)", r"(?:[a-z]{3,9},? )??"
DATES = {
    "iso": rf"(?P<y>\d{{4}})(?:[-/.]{_MONTH}(?:[-/.]{_DAY})?)?",
    "day-first": rf"{_WEEKDAY}{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
    "month-first": rf"{_WEEKDAY}{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
}
_NAMES = {
    "number": "numbers",
    "decimal-comma": "numbers with a decimal comma",
    "boolean": "true or false",
    "time": "times of day",
    "iso": "dates",
    "day-first": "dates, day first",
    "month-first": "dates, month first",
}
_NUMBERS, _DAY_ORDERS = ("number", "decimal-comma"), ("day-first", "month-first")
_FIRST_YEAR = 1969  # for two-digit years in a spelling that names none, as in strptime
_FULL_WIDTH = "\uff01-\uff5e\uffe0-\uffe6"
_LONGEST_VALUE = 120  # bytes; longer text is no number or date


@dataclass(frozen=True)
class Detected:
    """A column's spelling, or None if it is ambiguous, and what to tell the user."""

    spelling: str | None
    note: str


def kind_asked(asked: str) -> str:
    return "number" if asked in _NUMBERS else "category" if asked == "category" else "date"


def detect_all(
    texts: Mapping[str, pa.Array], kinds: Mapping[str, str], known: Collection[str] = ()
) -> dict[str, Detected]:
    """The spelling of each text column that has one.

    Clear columns settle the ambiguous ones. `known` holds the spellings of the table's others.
    """
    filled = {name: without_missing(in_ascii(column)).drop_null() for name, column in texts.items()}
    fitting = {name: _fitting(name, values, kinds.get(name)) for name, values in filled.items()}
    clear = {*known, *(spellings[0] for spellings in fitting.values() if len(spellings) == 1)}
    found = {
        name: _detect(name, filled[name], spellings, clear, asked=name in kinds)
        for name, spellings in fitting.items()
        if spellings
    }
    return {name: detected for name, detected in found.items() if detected}


def _detect(
    name: str, values: pa.Array, spellings: list[str], clear: set[str], *, asked: bool
) -> Detected | None:
    """How a column that fits these spellings is read. None leaves it as levels."""
    if spellings[0] in _NUMBERS and not asked:
        if pc.all(pc.starts_with(values, "(")).as_py():  # labels or pairs, not debts
            return None
        if len(units := _units(values)) > 1:
            mixed = Detected(None, f"in mixed units, {listing(units)}. Convert it to one")
            return mixed if len(values.unique()) > FEW_VALUES else None
        if "decimal-comma" not in spellings and lookalikes.zeros_tell_apart(values):
            doubt = _ambiguous(name, "its closing zeros may mark codes", "category", "number")
            return doubt if len(values.unique()) > MAX_LEVELS else None
    if spellings[0] in _DAY_ORDERS and not asked and lookalikes.may_start_with_year(values):
        mark = values[0].as_py()[2:3]
        year_first = mark.join(["%y", "%m", "%d"])
        return _ambiguous(name, "its dates may start with the year", year_first, spellings[0])
    if len(spellings) == 2:
        differing = values.filter(pc.not_equal(*(parse(values, rival) for rival in spellings)))
        example = differing[0].as_py() if len(differing) else None
        if example and len(spellings := _settled(values, spellings, clear, example)) == 2:
            doubt = _ambiguous(name, "its values can be read in two ways", *spellings)
            return Detected(None, with_examples(doubt.note, repr(example)))
    if spellings[0] in _DAY_ORDERS:
        return _with_century(values, spellings[0], asked=asked)
    return Detected(spellings[0], _note(values, spellings[0]))


def _ambiguous(name: str, why: str, *kinds: str) -> Detected:
    pair = shlex.quote(f"{name}={kinds[0]}")
    first = worded(f"kinds={{{name!r}: {kinds[0]!r}}}", f"--kind {pair}")
    remedy = f"Say which, with {first} or {kinds[1]!r}"
    return Detected(None, f"ambiguous: {why}. {remedy}")


def _settled(values: pa.Array, rivals: list[str], clear: set[str], example: str) -> list[str]:
    """The one of two rival spellings that the evidence favours, or both if it favours neither.

    `example` is a text that they read differently.
    """
    if len(votes := clear & {*rivals}) == 1:
        return list(votes)
    if rivals[0] != "number":
        return rivals
    mark = "," if "," in example else "."
    if lookalikes.groups_thousands(values, mark):
        return ["number" if mark == "," else "decimal-comma"]
    return ["number"] if mark == "." and SEMICOLONS not in clear else rivals


def _with_century(values: pa.Array, spelling: str, *, asked: bool) -> Detected:
    parts = pc.extract_regex(pc.utf8_lower(values.unique()), date_pattern(spelling))
    years = _part(parts, "y", 0).drop_null()
    short = {year for year in years.unique().to_pylist() if year < 100}
    if not short:
        return Detected(spelling, _note(values, spelling))
    first = lookalikes.first_year(short)
    if first is None and not asked:
        return Detected(None, "ambiguous: its two-digit years fill a century. Write them in full")
    first = first or lookalikes.USUAL_FIRST_YEAR
    spelling = f"{spelling} from {first}"
    return Detected(spelling, _note(values, spelling))


def _note(values: pa.Array, spelling: str) -> str:
    order, first_year = split_first_year(spelling)
    note = f"text read as {_NAMES.get(order, 'dates')}"
    if order != spelling:
        note += f", with two-digit years in {first_year} to {first_year + 99}"
    strange = values.filter(parse(values, spelling).is_null()).unique()[:4].to_pylist()
    if strange:
        examples = listing([repr(text[:30]) for text in strange[:3]])
        note = with_examples(f"{note}; other text counts as missing", examples)
    return note


def split_first_year(spelling: str) -> tuple[str, int]:
    """A spelling without its first year, and that year."""
    order, _, year = spelling.partition(" from ")
    return (order, int(year)) if order in _DAY_ORDERS and year else (spelling, _FIRST_YEAR)


def _units(values: pa.Array) -> list[str]:
    marked = values.filter(pc.match_substring_regex(values, f"[{_UNITS}]"))
    units = [unit for unit in _UNITS if pc.match_substring(marked, unit).true_count]
    shares = units == ["%"] and lookalikes.any_match(values, r"^-?0?[.,]\d*[1-9]\d*$")
    return [*units, "fractions"] if shares else units


def _fitting(name: str, values: pa.Array, asked: str | None) -> list[str]:
    """The spellings that most values follow: one, two rivals that do equally well, or none."""
    if asked == "category" or not (len(values) or asked):
        return []
    if asked:
        options = list(DATES) if asked == "date" else [asked]
    else:
        probe = _probe(values)
        if not (is_word := pc.match_substring_regex(probe, r"(?i)\d|^(true|false)$").true_count):
            return []
        options = [s for s in _NAMES if 2 * is_word > len(probe) > 2 * parse(probe, s).null_count]
        is_lookalike = (
            lookalikes.loses_digits if {*options} & {*_NUMBERS} else lookalikes.are_versions
        )
        if options and is_lookalike(values):
            return []
    failures = {spelling: parse(values, spelling).null_count for spelling in options}
    fewest = min(failures.values(), default=len(values))
    if asked and fewest == len(values) > 0:
        raise TabeeError(
            f"kinds asks to read {name!r} as {asked!r}, but values such as {values[0].as_py()!r} "
            f"do not fit. Use one of {', '.join(map(repr, KINDS))}, or a format such as '%d/%m/%Y'."
        )
    best = [spelling for spelling in options if failures[spelling] == fewest]
    if not asked and fewest > (1 - MOSTLY) * len(values):
        return []
    if not asked and fewest and len(values.unique()) <= FEW_VALUES:
        return []  # "1", "2", "3+" are levels, and none of them should be lost
    return next(
        (list(pair) for pair in (_NUMBERS, _DAY_ORDERS) if pair == tuple(best[:2])), best[:1]
    )


def _probe(values: pa.Array) -> pa.Array:
    return values.take(subsample(len(values), FIRST_ROWS))


def without_missing(texts: pa.Array) -> pa.Array:
    """Trimmed text, with nulls for the words that stand for a missing value."""
    trimmed = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(pc.ascii_lower(trimmed), pa.array(MISSING)), None, trimmed)


def in_ascii(texts: pa.Array) -> pa.Array:
    """Numbers and dates in full-width or another script's digits, as in "１，２００", in ASCII."""
    short = pc.less_equal(pc.binary_length(texts), _LONGEST_VALUE)
    foreign = texts.filter(pc.and_not(short, pc.string_is_ascii(texts))).unique()
    pattern = rf"[^\P{{Nd}}0-9]|[{_FULL_WIDTH}]\d|\d[{_FULL_WIDTH}]"
    if not len(foreign := foreign.filter(pc.match_substring_regex(foreign, pattern))):
        return texts
    narrow = pa.array(["".join(map(_in_ascii, text)) for text in foreign.to_pylist()], texts.type)
    return pc.coalesce(narrow.take(pc.index_in(texts, foreign)), texts)


@functools.cache
def _in_ascii(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    is_wide = unicodedata.east_asian_width(character) == "F"  # NFKC would also make "²" a 2
    return unicodedata.normalize("NFKC", character) if is_wide else character


def parse(values: pa.Array, spelling: str) -> pa.Array:
    """Text as numbers, booleans, times or dates. Each distinct text is parsed once."""
    if spelling == "number":
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.float64())
    coded = values.dictionary_encode()
    texts = pc.utf8_trim_whitespace(coded.dictionary)
    if "%" in spelling:
        parsed = pc.strptime(texts, spelling, "us", error_is_null=True)
    elif spelling == "boolean":
        parsed = pc.index_in(pc.utf8_lower(texts), pa.array(["false", "true"])).cast(pa.bool_())
    elif spelling in _NUMBERS:
        parsed = _numbers(pc.utf8_lower(texts), spelling)
    elif spelling == "time":
        clock = _time_of_day(pc.extract_regex(pc.utf8_lower(texts), date_pattern(spelling)))
        parsed = clock.cast(pa.time64("us"))
    else:
        parsed = _dates(pc.utf8_lower(texts), *split_first_year(spelling))
    return parsed.take(coded.indices)


def _numbers(texts: pa.Array, spelling: str) -> pa.Array:
    point, comma = (".", ",") if spelling == "number" else (",", ".")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{comma}{_SPACES}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity"
    pattern = rf"^(?:{_SIGN}{_UNIT}|{_UNIT}-)(?:{digits}) ?{_UNIT}$"
    texts = pc.replace_substring_regex(texts, _ACCOUNTANTS_MINUS, r"-\1\2")
    valid = pc.match_substring_regex(texts, pattern)
    bare = pc.replace_substring_regex(texts, f"[{comma}{_SPACES}{_UNITS}]", "")
    bare = pc.replace_substring(pc.replace_substring(bare, point, "."), "\u2212", "-")
    return pc.if_else(valid, bare, None).cast(pa.float64())


def _part(parts: pa.StructArray, name: str, otherwise: int) -> pa.Array:
    text = pc.struct_field(parts, name)
    return pc.if_else(pc.equal(text, ""), str(otherwise), text).cast(pa.int64())


def _time_of_day(parts: pa.StructArray) -> pa.Array:
    """Microseconds since midnight on the clock as it is written."""
    hour, minute, second = (_part(parts, name, 0) for name in "HMS")
    half = pc.struct_field(parts, "c")
    twelve_hour = pc.add(
        pc.if_else(pc.equal(hour, 12), 0, hour), pc.if_else(pc.equal(half, "pm"), 12, 0)
    )
    hour = pc.if_else(pc.equal(half, ""), hour, twelve_hour)
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(pc.struct_field(parts, "f"), 1, 7), 6, "0")
    seconds = pc.add(pc.multiply(pc.add(pc.multiply(hour, 60), minute), 60), second)
    valid = pc.and_(pc.less(hour, 24), pc.less(pc.max_element_wise(minute, second), 60))
    return pc.if_else(valid, pc.add(pc.multiply(seconds, 10**6), fraction.cast(pa.int64())), None)


def date_pattern(order: str) -> str:
    """The pattern of a date or a time in lower case, with a group for each of its parts."""
    return f"^{CLOCK}$" if order == "time" else rf"^{DATES[order]}(?:(?:t|,? +){CLOCK})?$"


def _dates(texts: pa.Array, order: str, first_year: int) -> pa.Array:
    parts = pc.extract_regex(texts, date_pattern(order))
    month = pc.struct_field(parts, "m")
    named = pc.add(pc.index_in(month, pa.array(MONTHS)), 1).cast(month.type)
    month = pc.if_else(pc.equal(month, ""), "1", pc.coalesce(named, month))
    year, day = _part(parts, "y", 0), _part(parts, "d", 1)
    century = pc.if_else(
        pc.less(year, first_year - 1900), 2000, pc.if_else(pc.less(year, 100), 1900, 0)
    )
    fields = [field.cast(pa.string()) for field in (pc.add(year, century), month, day)]
    dates = pc.strptime(
        pc.binary_join_element_wise(*fields, "-"), "%Y-%m-%d", "us", error_is_null=True
    )
    dates = pc.if_else(pc.equal(pc.day(dates), day), dates, None)  # strptime lets 30 February in
    return pc.add(dates, _time_of_day(parts).cast(pa.duration("us")))
