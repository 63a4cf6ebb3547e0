"""Single values as short, exact text."""

import re
import zlib
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.stats.arrays import Array
from tabee.stats.bins import Level

LONGEST_LEVEL = 200  # names are shorter than this; longer text is prose
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DURATION_UNITS = {"d": 86_400 * 10**9, "h": 3_600 * 10**9, "min": 60 * 10**9}


def visible(text: str) -> str:
    """Text with its control characters spelled out, so that no terminal acts on them."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def column_title(name: str) -> str:
    return f"column {name}" if name.isdecimal() else visible(name) or '""'


def level_text(level: Level) -> str:
    text = visible(str(level))
    if len(text) > LONGEST_LEVEL:  # a checksum tells apart those that differ in the part cut out
        quarter = LONGEST_LEVEL // 4
        text = f"{text[: 2 * quarter]}…{text[-quarter:]} #{zlib.crc32(text.encode()):08x}"
    # Quotes where the bare text would be invisible, or would read as part of the sentence.
    unclear = text != text.strip() or text in ("", "missing", "other") or re.search(", | or ", text)
    return f'"{text}"' if unclear else text


def percent(share: float) -> str:
    """A share in whole percent, with decimals where that would wrongly read as none or all."""
    for digits in range(12):
        text = f"{100 * share:.{digits}f}"
        if share in (0, 1) or 0 < float(text) < 100:
            break
    return f"{text}%"


def cut_texts(cuts: Array, kind: str) -> list[str]:
    """The edges of a column's bins, in its own unit. On a page, they may be text already."""
    if cuts.dtype.kind == "U":
        return [*map(str, cuts)]
    if kind == "date":
        return [str(text).replace("T", " ") for text in map(_date, cuts)]
    if kind == "time":
        return [_time_of_day(cut) for cut in cuts]
    if kind == "duration":
        return [_duration(cut) for cut in cuts]
    years = bool(((cuts >= 1500) & (cuts <= 2200) & (cuts == cuts.round())).all())
    return [_number(cut, "" if years else ",") for cut in cuts]


def cell_text(cell: pa.Array, kind: str) -> str:
    """One value of a column, as its reading gives it."""
    if cell.is_null(nan_is_null=True)[0].as_py():
        return "missing"
    if kind == "category":
        return level_text(cell[0].as_py())
    return cut_texts(cell.to_numpy(zero_copy_only=False), kind)[0]


def _number(value: Any, separator: str) -> str:
    if np.isinf(value):
        return str(value)
    if value.dtype.kind in "iu" or (value % 1 == 0 and abs(value) < 1e15):
        return f"{int(value):{separator}}"
    if not 1e-5 <= abs(value) < 1e15:
        return np.format_float_scientific(value, trim="-")
    whole, _, fraction = np.format_float_positional(abs(value), trim="-").partition(".")
    return f"{'-' if value < 0 else ''}{int(whole):{separator}}.{fraction}"


def _date(value: Any) -> str:
    return str(np.datetime_as_string(value, unit="auto"))


def _time_of_day(value: Any) -> str:
    return _date(np.datetime64(0, "D") + value).partition("T")[2] or "00:00"


def _duration(value: Any) -> str:
    tick = int(np.ones(1, value.dtype)[0] / np.timedelta64(1, "ns"))
    signed = int(value.astype(np.int64)) * tick
    rest, parts = abs(signed), []
    for unit, length in _DURATION_UNITS.items():
        count, rest = divmod(rest, length)
        if count:
            parts.append(f"{count:,} {unit}")
    if rest or not parts:
        parts.append(f"{rest // 10**9}.{rest % 10**9:09}".rstrip("0").rstrip(".") + " s")
    return ("-" if signed < 0 else "") + " ".join(parts)
