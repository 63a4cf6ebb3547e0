"""Quotes in delimited text: which of them enclose a cell, and which are only part of one.

Many programs write TSV with no quoting at all, and people type `"` for inches or for "ditto". A CSV
parser would take every row up to the next quote for one cell.
"""

import re
from collections.abc import Iterator

import numpy as np

from tabee.errors import counted
from tabee.stats.arrays import Ints

_ENCLOSED = rb'(?:[^"]++|"")*+"'
_ROW_SHARE = 0.75  # of a quoted cell's lines; the rest may be rows that end early


def positions(text: bytes, character: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character))


def quoted_cell(delimiter: bytes) -> bytes:
    """A pattern for a whole cell in quotes."""
    ends = re.escape(delimiter) + rb"\n"
    return rb'"(?<![^%b ]")%b(?= *(?![^%b]))' % (ends, _ENCLOSED, ends)


def without_quoted(text: bytes, delimiter: bytes) -> bytes:
    """The text with a letter in place of each quoted cell, so that separators can be counted."""
    return re.sub(quoted_cell(delimiter), b"x", text)


def standardised(text: bytes, delimiter: bytes, width: int) -> tuple[bytes, tuple[str, ...]]:
    """Rows of `width` cells in standard quoting (RFC 4180), and a note on any stray quotes."""
    if b'"' not in text:
        return text, ()
    quotes = positions(text, b'"')
    if _are_standard(text, quotes, delimiter):
        if (line := _first_swallowing_line(text, quotes, delimiter, width)) is None:
            return text, ()
        if delimiter != b"\t":  # cells hardly ever hold tabs, but they do hold commas
            raise ValueError(
                f"the quote in line {line:,} starts a cell that runs over several lines, and these "
                "look like rows. If they are, remove the quote. If not, pass the table that "
                "pandas.read_csv gives"
            )
    return _requoted(text, delimiter, width)


def _are_standard(text: bytes, quotes: Ints, delimiter: bytes) -> bool:
    """Whether quotes take turns to open and close cells. A doubled one does both."""
    beside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    neighbours = np.frombuffer(text, np.uint8)[beside[(beside >= 0) & (beside < len(text))]]
    return len(quotes) % 2 == 0 and bool(np.isin(neighbours, list(delimiter + b'\n"')).all())


def _first_swallowing_line(text: bytes, quotes: Ints, delimiter: bytes, width: int) -> int | None:
    """The first line on which a stray quote makes one cell of several rows.

    No quote counts as stray if some cell of several lines is a true one.
    """
    breaks = positions(text, b"\n")
    marks = np.union1d(breaks, positions(text, b"\t")) if delimiter == b"\t" else breaks
    quotes = quotes.reshape(-1, 2)
    doubled = quotes[1:, 0] == quotes[:-1, 1] + 1
    starts, ends = quotes[np.r_[True, ~doubled], 0], quotes[np.r_[~doubled, True], 1]
    spanning = np.searchsorted(marks, starts) < np.searchsorted(marks, ends)
    cells = zip(starts[spanning], ends[spanning] + 1, strict=True)
    if not spanning.any() or not all(_holds_rows(text, *cell, delimiter, width) for cell in cells):
        return None
    rows = len(breaks) - (np.searchsorted(breaks, ends) - np.searchsorted(breaks, starts)).sum()
    if width == 1 and 2 * spanning.sum() > rows:  # any line is a row here, but strays are few
        return None
    return int(np.searchsorted(breaks, starts[spanning][0])) + 1


def _holds_rows(text: bytes, start: int, end: int, delimiter: bytes, width: int) -> bool:
    """Whether the lines of a quoted cell are whole rows if its quotes count as plain text."""
    cell = text[start:end]
    if b"\n" not in cell and not (delimiter == b"\t" and delimiter in cell):
        return False
    before = without_quoted(text[text.rfind(b"\n", 0, start) + 1 : start], delimiter)
    after = without_quoted(text[end : text.find(b"\n", end) + 1 or len(text)], delimiter)
    if delimiter != b"\t" and not text.startswith(b" ", text.find(delimiter) + 1):
        cell = cell.replace(delimiter + b" ", b"")  # the commas of prose
    lines = [line for line in (before + cell + after).split(b"\n") if line]
    return sum(line.count(delimiter) + 1 == width for line in lines) >= _ROW_SHARE * len(lines)


def _requoted(text: bytes, delimiter: bytes, width: int) -> tuple[bytes, tuple[str, ...]]:
    parts, strays, done = [], [], 0
    for start, end, cell, is_stray in _cells_with_quotes(text, delimiter, width):
        parts += [text[done:start], b'"', cell.replace(b'"', b'""'), b'"']
        strays += [start] * is_stray
        done = end
    requoted = b"".join([*parts, text[done:]])
    if not strays:
        return requoted, ()
    line = text.count(b"\n", 0, strays[0]) + 1
    cells = counted(len(strays), "cell")
    return requoted, (f"Kept the opening quote of {cells} as text, first in line {line:,}.",)


def _cells_with_quotes(
    text: bytes, delimiter: bytes, width: int
) -> Iterator[tuple[int, int, bytes, bool]]:
    """Each such cell's start, end and contents, and whether it opens with a stray quote."""
    ends = re.escape(delimiter) + rb"\n"
    gap = b"" if delimiter == b" " else b" *+"
    plain = re.compile(rb'(?<![^%b])[^"%b]*+"[^%b]*' % (ends, ends, ends))
    closed = rb'%b"(%%b)%b(?![^%b])' % (gap, gap, ends)
    doubling = re.compile(closed % _ENCLOSED)
    backslashing = re.compile(closed % rb'(?:[^"\\\n]++|\\.)*+"')  # as Spark and MySQL write
    end = 0
    while found := plain.search(text, end):
        start, end = found.span()
        enclosed = doubling.match(text, start) or backslashing.match(text, start)
        if enclosed and not _holds_rows(text, *enclosed.span(), delimiter, width):
            end, escaped = enclosed.end(), b'""' if enclosed.re is doubling else b'\\"'
            yield start, end, enclosed[1][:-1].replace(escaped, b'"'), False
        else:
            yield start, end, found[0], found[0].startswith(b'"')
