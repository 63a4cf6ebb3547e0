"""Tables whose cells are separated by spaces, and how they differ from one column of phrases."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from tabee.errors import counted
from tabee.inputs import spellings
from tabee.inputs.quotes import quoted_cell, without_quoted

_COMMENTS = re.compile(rb"(?:\s*[#%](?: [^\n]*)?\n)*")
_DECIMAL_COMMA = re.compile(rb"(?<!\S)-?\d+,\d+(?!\S)")
_SEPARATOR = re.compile(rb"[,;\t|]")
_PADDING = re.compile(rb"(%b)|^ +| +$|( ) +" % quoted_cell(b" "), re.MULTILINE)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_NOTE = "The file's lines were split at spaces. If each line is one value, put it in quotes."


def is_spaced(head: bytes, *, is_csv: bool = False) -> bool:
    """Whether the first lines of a file are rows of cells, and not labels, dates or sentences.

    It takes more evidence if the file `is_csv` by its name, which promises another separator.
    """
    head = evened(_without_comments(head))
    plain = without_quoted(head, b" ")
    first, _, below = plain.partition(b"\n")
    if _SEPARATOR.search(first + _DECIMAL_COMMA.sub(b"", below)):
        return False
    lines = [line for line in plain.decode(errors="replace").split("\n") if line]
    width = first.count(b" ") + 1
    rows = [line.split(" ") for line in lines if line.count(" ") + 1 == width]
    if b" " not in first.strip() or len(rows) < max(3, spellings.MOSTLY * len(lines)):
        return False
    if 2 * len(re.findall(quoted_cell(b" "), head)) > len(rows):
        return True
    are_columns = _are_columns(*rows, in_doubt=is_csv or len(rows) < len(lines))
    return are_columns and not spellings.detect_all({"": pa.array(lines[1:])}, {})


def single_spaced(text: bytes) -> tuple[bytes, tuple[str, ...]]:
    """The table with one space between cells, and notes. A row of another length is refused."""
    rows = _without_comments(text)
    comments = text.count(b"\n", 0, len(text) - len(rows))
    rows = evened(rows)
    width, *widths = _widths(rows)
    for number, count in enumerate(widths, comments + 2):
        if count not in (0, width):
            raise ValueError(
                f"its cells are separated by spaces, but row {number:,} has {count:,} where the "
                f"first has {width:,}. Write NA for missing cells, and put quotes around cells "
                "that hold a space"
            )
    left_out = [f"Left out {counted(comments, 'title row')} of the file."] if comments else []
    return rows, (_NOTE, *left_out)


def _without_comments(text: bytes) -> bytes:
    return _COMMENTS.sub(b"", text, count=1).lstrip(b"\n")


def evened(text: bytes) -> bytes:
    """The text without padding. Double spaces stay if, as empty cells, they even out the rows."""
    if not _odd_rows(text):
        return text
    tight = _PADDING.sub(rb"\1\2", text)
    # R and pandas put no name above the row labels.
    labelled = [b" " + tight] if text.startswith((b" ", b'"')) else []
    return min(tight, *labelled, text, key=_odd_rows)


def _odd_rows(text: bytes) -> int:
    widths = Counter(filter(None, _widths(text)))
    return widths.total() - max(widths.values(), default=0)


def _widths(text: bytes) -> list[int]:
    lines = without_quoted(text, b" ").split(b"\n")
    return [line.count(b" ") + 1 if line else 0 for line in lines]


def _are_columns(first: Sequence[str], *rows: Sequence[str], in_doubt: bool) -> bool:
    """Whether lines that were split into equally many cells are a table, going by its numbers."""
    columns = [
        [cell for cell in cells if cell.lower() not in spellings.MISSING]
        for cells in zip(*rows, strict=True)
    ]
    numbers = [n for n, cells in enumerate(columns) if cells and all(map(_NUMBER.fullmatch, cells))]
    fixed = sum(len({*cells}) == 1 for n, cells in enumerate(columns) if n not in numbers)
    is_keyed = len({*columns[0]}) == len(rows)
    has_codes = is_keyed and all(re.search(r"\d", cell) for cell in columns[0])
    is_named = any(not _NUMBER.fullmatch(first[n]) for n in numbers)
    figures = len({*numbers, *[0] * has_codes})
    if figures <= 2 * fixed:  # a fixed word ties the numbers beside it into a phrase: "18 to 25"
        return False
    is_varied = 2 * len({*map(tuple, rows)}) > len(rows)  # labels repeat, and rows seldom do
    if figures > 1:
        return is_varied or not in_doubt
    # "17 cat" and "3 Elm Street" differ so little that all else must speak for a table.
    return is_varied and not in_doubt and (is_named or (is_keyed and len(columns) == 2))
