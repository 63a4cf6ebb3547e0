"""The rows that a predicate holds on, in any table that tabee can explain."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.columns.readings import with_flags
from tabee.data.keys import joint_codes, rows_per_code
from tabee.data.partitioned import find_partitions
from tabee.inputs.annotated import unwrap
from tabee.inputs.column_names import find_column
from tabee.inputs.conversion import as_table
from tabee.inputs.files import FileOptions
from tabee.inputs.table import Table
from tabee.rules.predicates import OneOf, Predicate
from tabee.stats.arrays import Bools


def mask_of(predicate: Predicate, table: Any) -> Bools:
    readings = [leaf.reading for leaf in predicate.conditions]
    counts = {reading.name: reading.count_of for reading in readings if reading.count_of}
    sources = [*dict.fromkeys(n for r in readings for n in r.count_of or r.sources)]

    def found_among(names: Sequence[str]) -> list[str]:
        return [find_column(name, names, "the rule") for name in sources]

    def mask(data: pa.Table) -> Bools:
        selected = data.select(found_among(data.column_names)).rename_columns(sources)
        for name, key in counts.items():
            selected = selected.append_column(
                name, pa.array(rows_per_code(joint_codes(selected, key)))
            )
        return predicate.mask(with_flags(selected, readings))

    def masks(_: int, pieces: Iterable[Table]) -> list[Bools]:
        return [mask(piece.data) for piece in pieces]

    table, _ = unwrap(table, [], sources)
    if not counts and (partitions := find_partitions(table, None, {}, ())):  # a key spans them
        parts = partitions.map(masks, found_among(partitions.names), lazily=False)
        return np.concatenate([np.zeros(0, bool), *(found for part in parts for found in part)])
    as_text = [
        leaf.column
        for leaf in predicate.conditions
        if leaf.reading.reads_text(leaf.levels if isinstance(leaf, OneOf) else ())
    ]
    return mask(as_table(table, FileOptions(as_text=as_text)).data)
