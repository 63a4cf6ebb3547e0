"""Parquet files, read a few row groups at a time on this machine's threads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.backends.streamed import Label, Visit
from tabee.inputs.arrow import is_tag_list
from tabee.inputs.embeddings import column_vectors
from tabee.inputs.frames import from_arrow
from tabee.inputs.metadata import Classes
from tabee.inputs.parquet import ParquetFiles
from tabee.inputs.records import field_places, fields_of, flattened
from tabee.inputs.table import Table
from tabee.stats.arrays import Ints
from tabee.threads import thread_map


@dataclass(frozen=True)
class ParquetPartitions:
    files: ParquetFiles

    @cached_property
    def _stored(self) -> Table:
        """The columns as the files hold them, without rows."""
        return from_arrow(self.files.schema.empty_table())

    @cached_property
    def _schema(self) -> pa.Schema:
        return flattened(self._stored).data.schema

    @property
    def names(self) -> list[str]:
        return list(self._schema.names)

    @property
    def records(self) -> Mapping[str, str]:
        return flattened(self._stored).records

    @property
    def classes(self) -> Classes:
        return self._stored.classes

    @property
    def nested(self) -> list[str]:
        return [field.name for field in self._schema if pa.types.is_nested(field.type)]

    @property
    def tag_lists(self) -> list[str]:
        return [field.name for field in self._schema if is_tag_list(field.type)]

    def sizes(self) -> list[int]:
        return [part.rows for part in self.files.parts]

    def describe(self, number: int) -> str:
        return repr(self.files.parts[number].file)

    def width(self, column: str) -> int:
        return column_vectors(Table(next(self._read(0, [column])).data[:1]), column).dimensions

    def map(self, visit: Visit, columns: Sequence[str], *, lazily: bool) -> Iterable[Any]:
        return thread_map(lambda n: visit(n, self._read(n, columns)), range(len(self.files.parts)))

    def labels(self, label: Label, columns: Sequence[str]) -> Ints:
        parts = self.map(lambda number, tables: [*label(number, tables)], columns, lazily=False)
        return np.concatenate([labels for part in parts for labels in part])

    @cached_property
    def _places(self) -> dict[str, tuple[str, int]]:
        return field_places(self._stored.data.schema)

    def _read(self, number: int, columns: Sequence[str]) -> Iterator[Table]:
        """One part's rows. A record is read whole for the sake of any of its fields."""
        places = {name: self._places[name] for name in columns}
        stored = list(dict.fromkeys(name for name, _ in places.values()))
        for table in self.files.parts[number].read(stored):
            fields = {name: [part for _, part in fields_of(name, table[name])] for name in stored}
            flat = {name: fields[home][n] for name, (home, n) in places.items()}
            yield Table(pa.table(flat) if flat else table)  # without columns, only it has a length
