"""A file of row → cohort."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.columns.values import visible
from tabee.errors import TabeeError
from tabee.inputs.arrow import decoded, is_text
from tabee.inputs.table import assemble
from tabee.model.rows import CountedRows

_FORMULA = r"^\s*([=+@]|-.*[^\d.])"


def label_format(path: Path) -> str:
    """The ending, which decides the format. A name without one, such as /dev/stdout, gets CSV."""
    suffix = path.suffix.lower()
    if suffix not in ("", ".csv", ".tsv", ".parquet"):
        raise TabeeError(
            f"cannot write labels as {suffix!r}. End the name in .csv, .tsv or .parquet."
        )
    return suffix


def label_tables(rows: CountedRows, k: int) -> Iterator[pa.Table]:
    """Each row's position, keys and cohort name, a batch at a time."""
    names, cohort_of, keys = rows.model.partition(k).names, rows.cohort_of(k), rows.keys
    cohorts = pa.array(names if len({*map(type, names)}) == 1 else map(str, names))

    def part(batch: Batch) -> pa.Table:
        cells = [decoded(batch.table[key]) for key in keys]
        columns = [batch.row_numbers, *cells, cohorts.take(cohort_of(batch))]
        return assemble(["row", *keys, "cohort"], columns)

    return rows.data.source.each(part)


def write_labels(parts: Iterable[pa.Table], stream: IO[bytes], suffix: str) -> None:
    """Write Parquet, TSV or CSV. In the last two, no text is a formula to a spreadsheet."""
    import pyarrow.csv as csv
    import pyarrow.parquet as pq

    tables = iter(parts) if suffix == ".parquet" else map(_inert, parts)
    first = next(tables)
    if suffix == ".parquet":
        writer = pq.ParquetWriter(stream, first.schema)
    else:
        options = csv.WriteOptions(delimiter="\t" if suffix == ".tsv" else ",")
        writer = csv.CSVWriter(stream, first.schema, write_options=options)
    with writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _inert(table: pa.Table) -> pa.Table:
    columns = [_inert_text(c.combine_chunks()) if is_text(c.type) else c for c in table.columns]
    return pa.table(columns, _inert_text(pa.array(table.column_names)).to_pylist())


def _inert_text(texts: pa.Array) -> pa.Array:
    odd = pc.invert(pc.utf8_is_printable(texts)).fill_null(False)
    if odd.true_count:
        spelled = pa.array(map(visible, texts.filter(odd).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, odd, spelled)
    quoted = pc.utf8_replace_slice(texts, 0, 0, "'")
    return pc.if_else(pc.match_substring_regex(texts, _FORMULA), quoted, texts)
