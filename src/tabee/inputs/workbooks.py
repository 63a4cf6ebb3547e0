"""The cells of a worksheet, as text that loses nothing of their values."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import listing, option
from tabee.inputs.arrow import is_text
from tabee.inputs.compression import check_unpacked_size, open_member
from tabee.inputs.sizes import BLOCK_BYTES
from tabee.inputs.table import Table

# The reader sets aside 32 bytes for each cell up to the last row and column, filled or not, and
# ends the process if it cannot have them. So a large sheet has to be filled to some degree.
_ANY_SHEET_CELLS = 10_000_000
_LEAST_FILLED = 0.02
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})\d+"[^>/]*>')
_LAST_FILLED_ROW = re.compile(rb'.*c r="[A-Z]{1,3}(\d+)"[^>/]*>', re.DOTALL)
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")  # beside decimal commas, 1.234 would be 1234
_DURATION = r"^PT(?P<seconds>-?\d+\.\d{6})S$"  # ISO 8601


def sheet_cells(path: Path, sheet: str | int | None) -> pa.Table:
    from python_calamine import CalamineError, CalamineWorkbook

    if is_archive := zipfile.is_zipfile(path):
        _check_archive(path)
    try:
        # Given a path, the reader trusts its ending, and exports often name an .xlsx file .xls.
        source = io.BytesIO(path.read_bytes()) if is_archive else path
        with CalamineWorkbook.from_object(source) as book:
            return _as_text(_choose(book, sheet))
    except CalamineError as error:
        raise ValueError(f"{error}. Open it in a spreadsheet, and save the table as CSV") from error
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        raise ValueError("it is damaged. Open it in a spreadsheet, and save it again") from error


def with_durations(table: Table) -> Table:
    """Durations travel through the grid as text, and get their type back here."""
    data = table.data
    for position, (name, column) in enumerate(zip(data.column_names, data.columns, strict=True)):
        if is_text(column.type) and pc.all(pc.starts_with(column, "PT")).as_py():
            seconds = pc.struct_field(pc.extract_regex(column, _DURATION), "seconds")
            if seconds.null_count == column.null_count:
                micros = pc.replace_substring(seconds, ".", "").cast(pa.int64())
                data = data.set_column(position, name, micros.cast(pa.duration("us")))
    return replace(table, data=data)


def _choose(book: Any, sheet: str | int | None) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if sheet is None:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        asked = [
            found.name for found in book.sheets_metadata if (found.typ, found.visible) == shown
        ]
    else:
        asked = [name for name in names if name == sheet]
        asked = asked or [name for n, name in enumerate(names) if str(n) == str(sheet)]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in asked]
    # A sheet of one column beside a wider one is a page of notes.
    choices = [tab for tab in sheets if tab.width >= min(2, max(s.width for s in sheets))]
    if not names or (choices and not choices[0].width):
        raise ValueError("it is empty")
    if len(choices) != 1:
        raise ValueError(
            f"it has the sheets {listing([repr(name) for name in names], 10)}. "
            f"Choose one, as in {option('sheet', repr(choices[0].name if choices else names[0]))}"
        )
    return choices[0]


def _as_text(sheet: Any) -> pa.Table:
    rows = sheet.iter_rows(empty_as_none=True)
    filled = {number: row for number, row in enumerate(rows) if row.count(None) < len(row)}
    numbers = pa.array(np.arange(max(filled, default=0) + 1))
    places = pc.index_in(numbers, pa.array(filled, pa.int64()))  # null for an empty row
    columns = [
        pa.array(_column_texts(cells), pa.large_string()).take(places)
        for cells in zip(*filled.values(), strict=True)
        if cells.count(None) < len(cells)
    ]
    return pa.table({str(number): column for number, column in enumerate(columns)})


def _column_texts(cells: Sequence[object]) -> list[str | None]:
    texts = [*map(_spelled, cells)]
    fractions = (repr(cell) for cell in cells if isinstance(cell, float) and cell % 1)
    if all(map(_LIKE_THOUSANDS.fullmatch, fractions)):  # a fourth decimal leaves no doubt
        pairs = zip(cells, texts, strict=True)
        return [f"{cell:.4f}" if isinstance(cell, float) and cell % 1 else t for cell, t in pairs]
    return texts


def _spelled(cell: object) -> str | None:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return f"PT{cell.total_seconds():.6f}S"
    return None if cell is None else str(cell)


def _check_archive(path: Path) -> None:
    """Refuse what would exhaust the reader's memory, before it starts."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_unpacked_size(path, sum(m.file_size for m in members), "save the table as CSV")
        for member in members:
            # Reading to the end checks that a member has the size and checksum that it states.
            with open_member(archive, member.filename) as contents:
                _check_extent(contents)


def _check_extent(xml: IO[bytes]) -> None:
    filled, last_row, last_column, rest = 0, 0, b"", b""
    while piece := xml.read(BLOCK_BYTES):
        tags, _, rest = (rest[-200:] + piece).rpartition(b"<")  # the last tag may be cut in two
        if last := _LAST_FILLED_ROW.match(tags):
            columns = _FILLED_CELL.findall(tags)
            filled += len(columns)
            last_row = max(last_row, int(last[1]))
            last_column = max(last_column, *set(columns), key=_column_number)
    if last_row * _column_number(last_column) > max(_ANY_SHEET_CELLS, filled / _LEAST_FILLED):
        raise ValueError(
            f"a sheet reaches to column {last_column.decode()} and row {last_row:,}, but only "
            f"{filled:,} of its cells are filled. Delete the stray cells far from the table, or "
            "copy the table to a new workbook"
        )


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum(26**place * (letter - ord("A") + 1) for place, letter in enumerate(letters[::-1]))
