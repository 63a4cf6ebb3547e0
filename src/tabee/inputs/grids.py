"""From a grid of text cells, as a CSV file or a worksheet holds them, to a typed table."""

import re
from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import counted
from tabee.inputs import spellings
from tabee.inputs.naming import stem
from tabee.inputs.retyping import retyped
from tabee.inputs.table import Table, assemble, own_labels
from tabee.stats.arrays import Array

_HEAD_ROWS, _HEAD_CELLS = 100, 3000  # a wide table shows its layout in fewer rows
_ROWS_FOR_A_RANGE = 20  # among fewer, any row may well hold the extreme of every column
_IS_TIDY_EDGE = np.array([ord(" ") < byte < 128 and byte not in b",;" for byte in range(256)])
_YEARS = range(1900, 2101)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_UNNAMED = re.compile(r"(Unnamed: 0)?")


def from_grid(grid: pa.Table, as_text: Collection[str] = (), delimiter: str = "") -> Table:
    """Find the header below any title, drop empty rows and columns, and read the numbers.

    A column of floats has been read already, and its name is the text of its first cell.
    """
    trimmed = zip(grid.column_names, map(_trimmed, grid.columns), strict=True)
    used = [(name, column) for name, column in trimmed if column.null_count < len(column)]
    cells = [column for _, column in used]
    if not cells:
        raise ValueError("it is empty")
    filled = _filled_rows(cells)
    if not filled.all():
        cells = [column.filter(filled) for column in cells]
    depth = max(_ROWS_FOR_A_RANGE + 10, min(_HEAD_ROWS, _HEAD_CELLS // len(cells)))
    head = [_head(name, column[:depth]) for (name, _), column in zip(used, cells, strict=True)]
    top = _first_full_row(head)
    has_header = _is_header([column[top:] for column in head]) and not _is_label_list(cells)
    names = [column[top] or "" if has_header else str(i) for i, column in enumerate(head)]
    if not names[-1] and 2 * cells[-1].null_count > len(cells[-1]):
        row = np.flatnonzero(filled)[pc.index(cells[-1].is_valid(), True).as_py()] + 1
        raise ValueError(
            f"row {row:,} has more cells than the header has names. Put quotes around cells that "
            "hold the separator, or name the extra column"
        )
    indexed = len(names) > 1 and _UNNAMED.fullmatch(names[0])
    names = [name or ("" if i == 0 else f"column {i + 1}") for i, name in enumerate(names)]
    start = top + has_header
    units = has_header and _is_units([column[start:] for column in head])
    footers = _footers([_texts(column[start:][-5:]) for column in cells])
    body = [column[start + units : len(column) - footers] for column in cells]
    body, repeats = _without_repeats(body, [c[top] for c in head]) if has_header else (body, 0)
    data, converted, formats = retyped(assemble(names, body), as_text, semicolons=delimiter == ";")
    left_out = {"title row": top, "units row": int(units), "empty row": int((~filled).sum())}
    left_out |= {"repeated header row": repeats, "closing total or remark row": footers}
    notes = tuple(f"Left out {counted(n, what)} of the file." for what, n in left_out.items() if n)
    if not has_header:
        notes += ("The file has no header, so its columns are numbered from 0.",)
    elif len(names) == 1 and not (_is_word(names[0]) and _are_numbers(head[0][start:])):
        notes += (
            "The file's first line was read as a header. If it is a row, put a name above it.",
        )
    if not indexed:
        return Table(data, notes=notes, converted=converted, formats=formats)
    index = own_labels(data.select([0]).rename_columns([""]), first=(0, 1))
    converted.pop(data.column_names[0], None)
    return Table(
        data.remove_column(0), index, True, notes=notes, converted=converted, formats=formats
    )


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells without the space around them, and nulls for those that hold nothing else."""
    if pa.types.is_floating(column.type):
        return column
    column = column.cast(pa.large_string())
    if all(map(_is_tidy, column.chunks)):
        return column
    texts = pc.utf8_trim_whitespace(column)
    blank = pc.equal(pc.binary_length(pc.ascii_ltrim(texts, ",;")), 0)  # stray separators too
    return pc.if_else(blank, None, texts) if pc.any(blank).as_py() else texts


def _is_tidy(texts: pa.LargeStringArray) -> bool:
    """Whether no cell needs trimming, judged by its first and last byte to spare a copy."""
    _, offsets, contents = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    starts, ends = bounds[:-1], bounds[1:]
    if np.count_nonzero(empty := starts == ends) != texts.null_count:
        return False
    if texts.null_count:
        starts, ends = starts[~empty], ends[~empty]
    raw = np.frombuffer(contents or b"", np.uint8)
    return bool(_IS_TIDY_EDGE[raw[starts]].all() and _IS_TIDY_EDGE[raw[ends - 1]].all())


def _texts(cells: pa.ChunkedArray) -> list[str | None]:
    return [cell if cell is None else str(cell) for cell in cells.to_pylist()]


def _head(name: str, cells: pa.ChunkedArray) -> list[str | None]:
    return [name, *_texts(cells[1:])] if pa.types.is_floating(cells.type) else _texts(cells)


def _filled_rows(cells: list[pa.ChunkedArray]) -> Array:
    if any(column.null_count == 0 for column in cells):
        return np.ones(len(cells[0]), bool)
    filled: Array = np.logical_or.reduce([column.is_valid().to_numpy() for column in cells])
    return filled


def _first_full_row(head: list[list[str | None]]) -> int:
    """The first row that fills nearly all cells, as a header does and a title does not."""
    filled = np.array([[cell is not None for cell in column] for column in head])
    widths = filled[1:].sum(axis=0) + 1
    return int(np.argmax(widths >= 0.75 * np.quantile(widths, 0.9, method="lower")))


def _is_header(head: list[list[str | None]]) -> bool:
    """Whether the first row is unlike those below, as words above numbers or new levels are."""
    first_row, *rows = zip(*head, strict=True)
    named = [(first, below) for first, *below in head if first]
    if all(_is_number(first) for first, _ in named):
        return _are_names(named, alone=len(named) == 1)
    if any(_is_word(first) and _are_numbers(below) for first, below in named):
        return True
    over_numbers = [(first, below) for first, below in named if _are_numbers(below)]
    recur = [_recurs(first, below) for first, below in named if not _are_numbers(below)]
    if recur and all(recur):
        copies = rows.count(first_row)  # as in files that were joined end to end
        only_copies = all(below.count(first) == copies for first, below in named)
        return len(named) > 1 and copies > 0 and only_copies
    numbers = [(first, below) for first, below in over_numbers if _is_number(first)]
    return not numbers or _are_names(numbers, alone=len(named) == 1)


def _recurs(first: str, below: list[str | None]) -> bool:
    """Whether a cell comes again, or heads a series such as node1, node2."""
    return first in below or {stem(cell) for cell in below if cell} == {stem(first)}


def _is_label_list(cells: list[pa.ChunkedArray]) -> bool:
    """Whether a lone column's first word recurs, and so is no header, as in TensorBoard's files."""
    if len(cells) > 1 or not isinstance(first := cells[0][0].as_py(), str) or _is_number(first):
        return False
    return bool(pc.index(cells[0][1:], first).as_py() >= 0)


def _are_names(columns: list[tuple[str, list[str | None]]], *, alone: bool) -> bool:
    """Whether the numbers at the top of these columns name them, as 0, 1, 2 or years do."""
    firsts = [_value(first) for first, _ in columns]
    steps = {after - before for before, after in pairwise(firsts)}
    whole = all(first.isdecimal() for first, _ in columns)
    is_even = len(firsts) > 2 and len(steps) == 1 and min(steps) > 0
    if whole and ((firsts == [0] and alone) or steps == {1} or is_even):
        return True
    if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    below = [[_value(cell) for cell in cells if cell and _is_number(cell)] for _, cells in columns]
    apart = all(
        not (values and min(values) <= first <= max(values))
        for first, values in zip(firsts, below, strict=True)
    )
    if whole and all(first in _YEARS for first in firsts):
        over_years = bool(below[0]) and all(value in _YEARS for value in below[0])
        return not over_years and (apart or len(firsts) > 1)
    return apart and len(firsts) > 3 and len(below[0]) >= _ROWS_FOR_A_RANGE


def _without_repeats(
    body: list[pa.ChunkedArray], header: list[str | None]
) -> tuple[list[pa.ChunkedArray], int]:
    """The rows that do not repeat the header, and how many do."""
    if any(pa.types.is_floating(column.type) for column in body):
        return body, 0
    rows = np.arange(len(body[0]))
    for column, name in zip(body, header, strict=True):
        if name and len(rows):
            cells = column if len(rows) == len(column) else column.take(rows)
            rows = rows[pc.equal(cells, name).fill_null(False).to_numpy()]
    if not len(rows) or all(_is_number(name) for name in header if name):
        return body, 0
    kept = np.delete(np.arange(len(body[0])), rows)
    return [column.take(kept) for column in body], len(rows)


def _is_units(head: list[list[str | None]]) -> bool:
    """Whether the first row has words, such as "kg", and no numbers above columns of numbers."""
    if not any(row[0] and _is_word(row[0]) and _are_numbers(row[1:]) for row in head if row):
        return False
    above_numbers = [column[0] for column in head if column and _are_numbers(column[1:])]
    words = [cell for cell in above_numbers if cell and not _is_missing(cell)]
    return len(above_numbers) > 1 and bool(words) and not any(map(_is_number, words))


def _footers(tail: list[list[str | None]]) -> int:
    """How many of the last rows are totals, or a lone remark under a wide table."""
    rows = [[cell for cell in row if cell] for row in zip(*tail, strict=True)]
    count = 0
    for row in rows[:0:-1]:
        is_remark = len(row) == 1 < len(tail) - 1 and re.search(r"\w \w+ \w|: |^#|```", row[0])
        is_total = _TOTAL.fullmatch(row[0]) and row[0] not in (
            other[0] for other in rows if other is not row
        )
        if not (is_remark or is_total):
            break
        count += 1
    return count


def _are_numbers(cells: list[str | None]) -> bool:
    filled = [cell for cell in cells if cell and not _is_missing(cell)]
    return bool(filled) and all(map(_is_number, filled))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in ("nan", "inf", "-inf")


def _is_word(cell: str) -> bool:
    return not (_is_number(cell) or _is_missing(cell))


def _is_missing(cell: str) -> bool:
    return cell.lower() in spellings.MISSING


def _value(number: str) -> float:
    return float(number.replace(",", "."))
