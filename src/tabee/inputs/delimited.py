"""CSV and TSV: from text to cells. Finding the header and the types is left to `grids`."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tabee.inputs.grids import from_grid
from tabee.inputs.lookalikes import shows_measurement
from tabee.inputs.quotes import positions, standardised, without_quoted
from tabee.inputs.sizes import FIRST_ROWS, HEAD_BYTES
from tabee.inputs.spaces import is_spaced, single_spaced
from tabee.inputs.spellings import MISSING
from tabee.inputs.table import Table
from tabee.inputs.text import Text

MAX_CELLS_IN_A_ROW = 120_000  # room for the most dimensions beside the most columns
_HEAD_LINES = 200
_TEXT = pa.large_string()
_NO_NUMBER = sorted(
    {case(word) for word in MISSING for case in (str, str.upper, str.title)} | {"NaN"}
)
_DECIMAL_COMMA = re.compile(rb"-?\d+(,\d+)?")


@dataclass(frozen=True)
class Cells:
    """A grid of text. Measurements may be floats, named by the text of their first cell."""

    grid: pa.Table
    delimiter: str
    notes: tuple[str, ...]


def read_delimited(
    text: Text, delimiter: str | None = None, as_text: Collection[str] = (), *, is_csv: bool = False
) -> Table:
    if not delimiter and is_spaced(_head(text.utf8), is_csv=is_csv):
        rows, notes = single_spaced(text.utf8)
        text, delimiter = Text(rows, text.notes + notes), " "
    cells = split_cells(text.utf8, delimiter, all_text=bool(as_text))
    table = from_grid(cells.grid, as_text, cells.delimiter)
    return replace(table, notes=text.notes + cells.notes + table.notes)


def split_cells(text: bytes, delimiter: str | None = None, *, all_text: bool = False) -> Cells:
    """UTF-8 text with Unix line ends as a grid. Rows that end early are filled up."""
    head = _head(text)
    chosen = delimiter.encode() if delimiter else _find_delimiter(head)
    widths = _widths(head, chosen)
    usual = max(Counter(widths).items(), key=lambda item: item[::-1], default=(1, 0))[0]
    text, notes = standardised(text, chosen, usual)
    grid = None
    if len(set(widths)) == 1 and usual <= MAX_CELLS_IN_A_ROW:
        with suppress(pa.ArrowInvalid):  # for a late word among the numbers
            grid = None if all_text else _parse_with_numbers(text, chosen, usual)
        with suppress(pa.ArrowInvalid):  # for a late row of another length
            grid = _parse(text, chosen, [_TEXT] * usual) if grid is None else grid
    if grid is None:
        padded, width, longest = _padded(text, chosen)
        grid = _parse(padded, chosen, [_TEXT] * width, longest_row=longest)
    return Cells(grid, chosen.decode(), notes)


def _head(text: bytes) -> bytes:
    """The first lines: fewer if they are long, but enough to get past a title."""
    end = 0
    for line in range(_HEAD_LINES):
        end = text.find(b"\n", end) + 1 or len(text)
        if end > HEAD_BYTES and line >= 10:
            break
    return text[:end]


def _widths(head: bytes, delimiter: bytes) -> list[int]:
    lines = without_quoted(head, delimiter).split(b"\n")
    return [line.count(delimiter) + 1 for line in lines if line]


def _find_delimiter(head: bytes) -> bytes:
    """The separator that splits most lines alike. A file of one column gets the tab."""

    def regular_rows(delimiter: bytes) -> int:
        widths = _widths(head, delimiter)
        split = [width for width in widths if width > 1]
        if widths[:1] == [1] and 2 * len(split) < len(widths) and set(widths[-2:]) != {max(widths)}:
            return 0  # a character in some cells of a single column
        return len(split) + max(Counter(split).values(), default=0)

    name, *below = head.strip().split(b"\n")
    if b"," not in name and all(map(_DECIMAL_COMMA.fullmatch, below)):
        return b"\t"
    return max((b"\t", b";", b"|", b","), key=regular_rows)


def _parse_with_numbers(text: bytes, delimiter: bytes, width: int) -> pa.Table | None:
    """Arrow parses measurements itself, in two thirds of the time that text and a cast take."""
    if len(head := _head(text)) == len(text) or head.startswith(b"\n"):
        return None
    columns = _parse(head, delimiter, [_TEXT] * width).slice(0, FIRST_ROWS).columns
    cells = [column.to_pylist() for column in columns]
    measured = [bool(first.strip()) and shows_measurement(below) for first, *below in cells]
    if not any(measured):
        return None
    rest = _parse(text, delimiter, [pa.float64() if real else _TEXT for real in measured], skip=1)
    names, joined = [], []
    for (first, *_), texts, below in zip(cells, columns, rest.columns, strict=True):
        top = texts.chunk(0)[:1] if below.type == _TEXT else pa.array([_number_or_nan(first)])
        joined.append(pa.chunked_array([top, *below.chunks]))
        names.append(first.strip())
    return pa.Table.from_arrays(joined, names)


def _number_or_nan(cell: str) -> float:
    with suppress(ValueError):
        return float(cell)
    return np.nan


def _parse(
    text: bytes, delimiter: bytes, types: list[pa.DataType], skip: int = 0, longest_row: int = 0
) -> pa.Table:
    import pyarrow.csv as arrow_csv

    columns = {str(n): kind for n, kind in enumerate(types)}
    # A block must hold a whole row, and makes a chunk of each column, so wide files get large ones.
    block_size = min(max(1 << 20, 2 * longest_row, len(types) << 15), 1 << 30)
    return arrow_csv.read_csv(
        pa.py_buffer(text),
        arrow_csv.ReadOptions(
            column_names=list(columns), block_size=block_size, skip_rows_after_names=skip
        ),
        arrow_csv.ParseOptions(delimiter=delimiter.decode(), newlines_in_values=b'"' in text),
        arrow_csv.ConvertOptions(column_types=columns, check_utf8=False, null_values=_NO_NUMBER),
    )


def _padded(text: bytes, delimiter: bytes) -> tuple[bytes, int, int]:
    """The text with equally many cells in each row, that number, and the longest row's bytes.

    Arrow takes no ragged rows.
    """
    text += b"" if text.endswith(b"\n") else b"\n"
    quotes = positions(text, b'"')
    breaks, separators = (
        marks[np.searchsorted(quotes, marks) % 2 == 0]
        for marks in (positions(text, b"\n"), positions(text, delimiter))
    )
    widths = np.diff(np.searchsorted(separators, breaks), prepend=0) + 1
    lengths = np.diff(breaks, prepend=-1)
    width = int(widths.max())
    lacking = np.where(lengths > 1, width - widths, 0)
    if width > MAX_CELLS_IN_A_ROW:
        raise ValueError(
            f"row {widths.argmax() + 1:,} has {width:,} cells, and tabee takes up to "
            f"{MAX_CELLS_IN_A_ROW:,}. Put each record on a line of its own"
        )
    if lacking.sum() > 4 * len(text) + 10**6:  # the filling would dwarf the file
        raise ValueError(
            f"row {widths.argmax() + 1:,} has far more cells than the others. Put quotes around "
            "cells that hold the separator"
        )
    padded = np.insert(np.frombuffer(text, np.uint8), breaks.repeat(lacking), ord(delimiter))
    return padded.tobytes(), width, int(lengths.max()) + width
