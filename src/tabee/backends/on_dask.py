"""A Dask frame, computed on the user's own client or scheduler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabee.backends.streamed import Label, Visit, engine_errors
from tabee.errors import TabeeError
from tabee.inputs.arrow import is_tag_list
from tabee.inputs.column_names import as_name, unique_names
from tabee.inputs.frames import from_pandas
from tabee.inputs.table import Table

_AT_A_TIME = 16


@dataclass(frozen=True)
class DaskPartitions:
    frame: Any
    joined: bool = False

    @property
    def names(self) -> list[str]:
        return [as_name(name) for name in self.frame.columns]

    @property
    def nested(self) -> list[str]:
        return [as_name(name) for name, kind in self.frame.dtypes.items() if "list<" in str(kind)]

    @property
    def tag_lists(self) -> list[str]:
        types = {
            as_name(n): getattr(t, "pyarrow_dtype", None) for n, t in self.frame.dtypes.items()
        }
        return [name for name, kind in types.items() if kind is not None and is_tag_list(kind)]

    def sizes(self) -> list[int]:
        import dask

        with engine_errors("Dask"):
            return list(dask.compute(*map(dask.delayed(len), self._parts(self.names[:1]))))

    def describe(self, number: int) -> str:
        return f"partition {number}"

    def width(self, column: str) -> int:
        cells = self._select([column]).iloc[:, 0]
        with engine_errors("Dask"):
            heads = (part.head(1) for part in map(cells.get_partition, range(cells.npartitions)))
            first = next(head.iloc[0] for head in heads if len(head))
        if isinstance(first, str):
            raise TabeeError(
                f"the column {column!r} holds text, not vectors. Dask turns lists and arrays into "
                "text "
                'unless you call dask.config.set({"dataframe.convert-string": False}) before '
                'making the frame, or read Parquet with dtype_backend="pyarrow".'
            )
        return int(np.size(first))

    def map(self, visit: Visit, columns: Sequence[str], *, lazily: bool) -> Iterator[Any]:
        import dask

        run = dask.delayed(lambda number, part: visit(number, [_table(part)]))
        tasks = [run(number, part) for number, part in enumerate(self._parts(columns))]
        step = _AT_A_TIME if lazily else len(tasks)
        for start in range(0, len(tasks), step):
            with engine_errors("Dask"):
                results = dask.compute(*tasks[start : start + step])
            yield from results

    def labels(self, label: Label, columns: Sequence[str]) -> Any:
        import pandas as pd

        def series(part: Any) -> Any:
            (labels,) = label(None, [_table(part)])
            return pd.Series(labels, part.index, name="cohort")

        labels = self._select(columns).map_partitions(series, meta=("cohort", "int8"))
        if not self.joined:
            return labels
        # A join has a new index, by which a Series would land on the wrong rows of the table.
        return self.frame.assign(**{unique_names([*self.names, "cohort"])[-1]: labels})

    def repeated(self, keys: Sequence[str]) -> int:
        with engine_errors("Dask"):
            return len(self.frame) - len(self._select(keys).drop_duplicates())

    def join(
        self, other: DaskPartitions, keys: Sequence[str], column: str, name: str
    ) -> DaskPartitions:
        vectors = other._select([*keys, column]).rename(columns={column: name})
        with engine_errors("Dask"):
            # Dask's peer-to-peer shuffle cannot carry Arrow lists.
            joined = self.frame.merge(
                vectors,
                on=list(keys),
                npartitions=self.frame.npartitions,
                broadcast=False,
                shuffle_method="tasks",
            )
        # A shuffle leaves the order within a partition to chance.
        ordered = joined.map_partitions(lambda part: part.sort_values(list(keys), kind="stable"))
        return DaskPartitions(ordered, joined=True)

    def _parts(self, columns: Sequence[str]) -> list[Any]:
        import dask

        # Tuning would merge partitions by how many columns are read, and so renumber the rows.
        with dask.config.set({"optimization.tune.active": False}):
            return list(self._select(columns).to_delayed())

    def _select(self, columns: Sequence[str]) -> Any:
        labels = dict(zip(self.names, self.frame.columns, strict=True))
        return self.frame[[labels[name] for name in columns]]


def _table(part: Any) -> Table:
    return from_pandas(part.reset_index(drop=True))
