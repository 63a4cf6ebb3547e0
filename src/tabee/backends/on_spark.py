"""A Spark frame, computed on the user's own session through `mapInArrow`."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.memory import MOST_BATCH_ROWS
from tabee.backends.streamed import Label, Visit, engine_errors
from tabee.errors import TabeeError
from tabee.inputs.column_names import unique_names
from tabee.inputs.table import Table

_PIECE_BYTES = 1 << 25


@dataclass(frozen=True)
class SparkPartitions:
    frame: Any

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def nested(self) -> list[str]:
        kinds = ("array", "map", "struct", "vector")
        return [name for name, kind in self.frame.dtypes if kind.startswith(kinds)]

    @property
    def tag_lists(self) -> list[str]:
        kinds = [f"array<{item}>" for item in ("string", "tinyint", "smallint", "int", "bigint")]
        return [name for name, kind in self.frame.dtypes if kind in kinds]

    def sizes(self) -> list[int]:
        from pyspark.sql.functions import spark_partition_id

        with engine_errors("Spark"):
            sizes = dict(self.frame.groupBy(spark_partition_id()).count().collect())
        return [sizes.get(number, 0) for number in range(max(sizes, default=-1) + 1)]

    def describe(self, number: int) -> str:
        return f"partition {number}"

    def width(self, column: str) -> int:
        with engine_errors("Spark"):
            first = self._plain([column]).first()[0]
        if not isinstance(first, list):
            raise TabeeError(
                f"the column {column!r} starts with {first!r}. Name a column of vectors."
            )
        return len(first)

    def map(self, visit: Visit, columns: Sequence[str], *, lazily: bool) -> Iterator[Any]:
        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            result = pickle.dumps(visit(_partition(), _pieces(batches, columns)))
            yield pa.record_batch({"number": [_partition()], "result": [result]})

        results = self._plain(columns).mapInArrow(run, "number long, result binary")
        following = 0
        with engine_errors("Spark"):
            for number, result in results.toLocalIterator(True) if lazily else results.collect():
                yield from (visit(empty, []) for empty in range(following, number))
                yield pickle.loads(result)
                following = number + 1

    def labels(self, label: Label, columns: Sequence[str]) -> Any:
        from pyspark.sql.types import ByteType, StructField, StructType

        # The user's own columns pass through as they are, ahead of the plain ones to label by.
        names, user_fields = self.names, self._select(self.names).schema
        frame = self._aliased([*map(self._column, names), *map(self._plain_column, columns)])
        name = unique_names([*map(str.lower, names), "cohort"])[-1]  # Spark ignores letter case
        schema = StructType([*user_fields, StructField(name, ByteType())])
        aliases, read = schema.names, frame.columns

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            pieces, copies = tee(piece.data for piece in _pieces(batches, read))
            plain = (
                Table(data.select(read[len(names) :]).rename_columns(columns)) for data in copies
            )
            for labels, data in zip(label(None, plain), pieces, strict=False):
                labelled = data.select(read[: len(names)]).append_column(name, pa.array(labels))
                yield from labelled.rename_columns(aliases).to_batches()

        return frame.mapInArrow(run, schema).toDF(*names, name)

    def repeated(self, keys: Sequence[str]) -> int:
        with engine_errors("Spark"):
            return int(self.frame.count() - self._select(keys).distinct().count())

    def join(
        self, other: SparkPartitions, keys: Sequence[str], column: str, name: str
    ) -> SparkPartitions:
        with engine_errors("Spark"):
            vectors = other._select([*keys, column]).toDF(*keys, name)
            joined = self.frame.join(vectors, list(keys))
        # A fixed number of sorted partitions gives every pass the same rows in the same order.
        partitions, by = max(len(self.sizes()), 1), [*map(_quoted, keys)]
        return SparkPartitions(joined.repartition(partitions, *by).sortWithinPartitions(*by))

    def _select(self, columns: Sequence[str]) -> Any:
        return self._aliased([*map(self._column, columns)])

    def _plain(self, columns: Sequence[str]) -> Any:
        return self._aliased([*map(self._plain_column, columns)])

    def _aliased(self, columns: Sequence[Any]) -> Any:
        """The columns under plain aliases, since `mapInArrow` fails on a name with a dot."""
        return self.frame.select([column.alias(f"c{n}") for n, column in enumerate(columns)])

    def _column(self, name: str) -> Any:
        return self.frame[_quoted(name)]

    def _plain_column(self, name: str) -> Any:
        from pyspark.ml.functions import vector_to_array

        column, kind = self._column(name), self.frame.schema[name].dataType.simpleString()
        if kind == "timestamp":
            zone = self.frame.sparkSession.conf.get("spark.sql.session.timeZone")
            # Java has names for zones that Arrow lacks, such as GMT+8. Spark then reads the clock.
            return column if _arrow_knows(zone) else column.cast("timestamp_ntz")
        return vector_to_array(column) if kind == "vector" else column


def _arrow_knows(zone: str) -> bool:
    try:
        pc.local_timestamp(pa.array([0], pa.timestamp("s", zone)))
    except pa.ArrowInvalid:
        return False
    return True


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _partition() -> int:
    from pyspark import TaskContext

    return int(TaskContext.get().partitionId())


def _pieces(batches: Iterable[pa.RecordBatch], names: Sequence[str]) -> Iterator[Table]:
    """Spark's small batches, gathered into pieces that are worth counting."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch.rename_columns(list(names)))
        if (
            sum(map(len, held)) >= MOST_BATCH_ROWS - len(batch)
            or sum(b.nbytes for b in held) >= _PIECE_BYTES
        ):
            yield Table(pa.Table.from_batches(held).combine_chunks())
            held = []
    if held:
        yield Table(pa.Table.from_batches(held).combine_chunks())
