"""Text that parses as numbers or dates, but whose digits show that it holds codes or versions.

A program writes each number in one way: with a fixed count of decimals, or with as few as it needs.
Where a column does neither, its zeros carry meaning.
"""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tabee.stats.bins import FEW_VALUES

# No code has a minus or four decimals, and neither of these forms can be grouped thousands.
_MEASUREMENT = re.compile(r"^-\d*\.(\d\d?|\d{3}e.*)$|^-0\.\d|^[-+]?\d*\.\d{4}", re.ASCII)
_EXACT_DIGITS = 15  # a float holds any whole number of this length
USUAL_FIRST_YEAR = 1935  # births go back about this far, and few plans reach past 2034
_YEAR_MARGIN = 3  # rows outside the sample may lie a little beyond its first and last year


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def shows_measurement(cells: Iterable[str | None]) -> bool:
    """Whether a cell is plainly a measurement, as -0.25 is, which rules out codes and dates."""
    return any(_MEASUREMENT.match(cell) for cell in cells if cell)


def loses_digits(texts: pa.Array) -> bool:
    """Whether a number would drop digits: leading zeros, or more than a float holds."""
    zeros = texts.filter(pc.and_(pc.greater_equal(texts, "00"), pc.less(texts, "0:")))
    if len(zeros) and any_match(zeros, r"^0\d+(\.\d+)?$"):
        return not any_match(texts, _MEASUREMENT.pattern)
    long = texts.filter(pc.greater(pc.binary_length(texts), _EXACT_DIGITS))
    whole = long.filter(pc.ascii_is_decimal(pc.ascii_ltrim(long, "+-")))
    return bool(len(whole)) and pc.max(pc.abs(whole.cast(pa.float64()))).as_py() >= 2**53


def zeros_tell_apart(texts: pa.Array) -> bool:
    """Whether closing zeros mark codes, as in "250.1" and "250.10", or in "3.9" and "3.10"."""
    if not any_match(texts.filter(pc.ends_with(texts, "0")), r"^\d+\.\d+0$"):
        return False
    points = pc.find_substring(texts, ".")
    decimals = pc.subtract(pc.binary_length(texts), points).filter(pc.greater_equal(points, 0))
    if len(decimals.unique()) == 1:
        return False
    distinct = texts.drop_null().unique()
    if any_match(distinct, rf"^[-+$€£¥]|%$|{_MEASUREMENT.pattern}"):  # quantities
        return False
    fractions = distinct.filter(pc.match_substring_regex(distinct, r"^\d+\.\d+$"))
    if len(distinct) <= FEW_VALUES:
        return len(fractions) > 1
    repeat = 2 * len(distinct) <= len(texts) - texts.null_count  # as codes do
    return repeat and len(fractions.cast(pa.float64()).unique()) < len(fractions)


def groups_thousands(texts: pa.Array, mark: str) -> bool:
    """Whether `mark` cannot start decimals, as in "850" beside "1.250"."""
    return any_match(texts, rf"[{mark}]\d\d0\D*$") and any_match(texts, r"^\D*[1-9]\d{0,2}\D*$")


def are_versions(texts: pa.Array) -> bool:
    """Whether text such as "3.4.12" holds versions: its first part varies less than a day does."""
    if not any_match(texts, r"^(\d\.\d+|\d+\.\d)\.\d\d$"):
        return False
    return len(pc.list_element(pc.split_pattern(texts, "."), 0).unique()) <= 12


def may_start_with_year(texts: pa.Array) -> bool:
    """Whether dates such as "24-01-31" end in what runs like the days of a month."""
    parts = pc.extract_regex(texts, r"^(?P<first>\d\d)[-/.]\d\d[-/.](?P<last>\d\d)\b").drop_null()
    first, last = (set(map(int, field.unique().to_pylist())) for field in parts.flatten())
    return len(last) > len(first) and min(last) >= 1 and 28 <= max(last) <= 31


def first_year(short_years: set[int]) -> int | None:
    """The start of the hundred years that two-digit years lie in, or None if they fill them all.

    It is moved off the usual year as far as it takes to keep a run of years in one piece.
    """
    free = [
        year
        for year in range(1900, 2000)
        if short_years.isdisjoint((year + n) % 100 for n in range(-_YEAR_MARGIN, _YEAR_MARGIN))
    ]
    return min(free, key=lambda year: abs(year - USUAL_FIRST_YEAR), default=None)
