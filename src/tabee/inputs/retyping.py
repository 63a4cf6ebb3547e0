"""A file's text columns as numbers and booleans, wherever that loses nothing.

All other text, dates included, is read when it is binned, as it is for a table in memory.
"""

import re
from collections.abc import Collection
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from tabee.inputs import lookalikes, spellings
from tabee.inputs.formats import format_of
from tabee.inputs.sizes import FIRST_ROWS
from tabee.stats.sampling import FINE_ROWS, subsample
from tabee.threads import thread_map

_CONVERTED = ("number", "decimal-comma", "boolean")
_MAY_CONVERT = re.compile(r"[^a-df-z\[]*|true|false|.?inf.*", re.IGNORECASE)
_GROUPED = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


def retyped(
    table: pa.Table, as_text: Collection[str], *, semicolons: bool
) -> tuple[pa.Table, dict[str, str], dict[str, str]]:
    """The typed table, and a note and the format for each column of more than plain numbers."""
    if not len(table):
        return table, {}, {}
    columns = dict(zip(table.column_names, table.columns, strict=True))
    free = [name for name in columns if name not in as_text]
    plain = dict(zip(free, thread_map(_plain_numbers, map(columns.get, free)), strict=True))
    columns |= {name: numbers for name, numbers in plain.items() if numbers is not None}
    known = {"number" for column in columns.values() if pa.types.is_floating(column.type)}
    known |= {spellings.SEMICOLONS} if semicolons else set()
    rest = [name for name in free if plain[name] is None and _may_convert(columns[name])]
    columns |= {name: columns[name].combine_chunks() for name in rest}
    probes = {name: _probe(columns[name]) for name in rest}
    found = spellings.detect_all(probes, {}, known)
    notes, formats = {}, {}
    for name, detected in found.items():
        texts = columns[name]
        if detected.spelling in _CONVERTED:
            columns[name] = _converted(texts, detected.spelling)
            if columns[name] is not texts and not _is_written_plainly(texts, detected.spelling):
                notes[name], formats[name] = detected.note, format_of(texts, detected.spelling)
        elif detected.spelling is None and _needs_context(name, probes[name]):
            raise ValueError(f"its column {name!r} is {detected.note}")
    return pa.table(columns), notes, formats


def _first(texts: pa.ChunkedArray) -> list[str]:
    return [text for text in texts[:FIRST_ROWS].to_pylist() if text]


def _probe(texts: pa.Array) -> pa.Array:
    """A sample of the cells with a point or comma, however rare they are, and of the others."""
    if len(texts) <= FINE_ROWS:
        return texts
    marked = pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ","))
    parts = (texts.filter(marked), texts.filter(pc.invert(marked)))
    return pa.concat_arrays([part.take(subsample(len(part), FINE_ROWS)) for part in parts])


def _may_convert(texts: pa.ChunkedArray) -> bool:
    """Whether the first cells could be numbers or booleans, which spares words the full search."""
    filled = [text for text in _first(texts) if text.lower() not in spellings.MISSING]
    return not filled or any(map(_MAY_CONVERT.fullmatch, filled))


def _plain_numbers(texts: pa.ChunkedArray) -> pa.Array | None:
    """Numbers as programs write them, which can be read in one way only."""
    if pa.types.is_floating(texts.type):
        return _narrowed(texts.combine_chunks())
    first = texts[:FIRST_ROWS]
    if _floats(first) is None and _floats(spellings.without_missing(first)) is None:
        return None
    numbers = _floats(texts)
    if numbers is None or pc.any(pc.is_nan(numbers)).as_py():
        texts = spellings.without_missing(texts)
        numbers = _floats(texts)
    if numbers is None or numbers.null_count == len(numbers):
        return None
    is_clear = lookalikes.shows_measurement(_first(texts))
    if not is_clear and (_are_codes(texts) or _may_group_thousands(texts)):
        return None
    return _narrowed(numbers.combine_chunks())


def _floats(texts: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        return texts.cast(pa.float64())
    return None


def _may_group_thousands(texts: pa.ChunkedArray) -> bool:
    if any("." in text and not re.match(_GROUPED, text) for text in _first(texts)):
        return False
    pointed = texts.filter(pc.match_substring(texts, "."))
    return bool(pc.all(pc.match_substring_regex(pointed, _GROUPED)).as_py())


def _are_codes(texts: pa.Array) -> bool:
    return lookalikes.loses_digits(texts) or lookalikes.zeros_tell_apart(texts)


def _narrowed(numbers: pa.Array) -> pa.Array:
    """Integers, if there are only those."""
    with suppress(pa.ArrowInvalid):
        numbers[:FIRST_ROWS].cast(pa.int64())  # most fractions show early
        return numbers.cast(pa.int64())
    return numbers


def _converted(texts: pa.Array, spelling: str) -> pa.Array:
    """The parsed column, or text if that would lose any. The spelling was found on a sample."""
    filled = spellings.without_missing(spellings.in_ascii(texts))
    parsed = spellings.parse(filled, spelling)
    is_complete = parsed.null_count == filled.null_count
    if spelling == "boolean":
        return parsed if is_complete else texts
    if lookalikes.loses_digits(filled) or (spelling == "number" and _are_codes(filled)):
        return texts
    if is_complete:
        return _narrowed(parsed)
    if _is_written_plainly(filled.filter(parsed.is_valid()), spelling):
        return texts
    # The columns that settled the spelling will no longer be text when this one is binned.
    return pc.coalesce(parsed.cast(texts.type), texts)


def _is_written_plainly(texts: pa.Array, spelling: str) -> bool:
    return spelling == "number" and _floats(spellings.without_missing(texts)) is not None


def _needs_context(name: str, texts: pa.Array) -> bool:
    """Whether a column is ambiguous only because of how its file's other columns are spelled."""
    alone = spellings.detect_all({name: texts}, {}).get(name)
    return alone is not None and alone.spelling is not None
