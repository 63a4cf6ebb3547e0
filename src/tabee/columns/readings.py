"""How each explaining column is read from the table, and how its values become bin codes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns import terms
from tabee.errors import TabeeError
from tabee.inputs import spellings
from tabee.inputs.arrow import decoded, is_text, plain, spelled_out, to_numpy
from tabee.inputs.metadata import by_name
from tabee.stats.arrays import Array, Bools, Ints
from tabee.stats.bins import Bins, Level, Levels, Ranges

Kind = Literal["number", "date", "duration", "time", "category"]
Precision = Literal["single", "decimal"]

NO_MEMBER, SEVERAL_MEMBERS = "(none)", "(several)"


@dataclass(frozen=True)
class Reading:
    """The recipe that gives one column's values from any batch of the table.

    spelling: how text is parsed, when numbers, dates or booleans are held as text.
    zone: the time zone whose wall clock the dates are on.
    members: for a one-hot group, its (column, level) pairs.
    text, split, term: for a word or a tag, the user's column, how it is split (see `terms`), and
        the term. With `text` alone, the reading is that column's length in characters.
    count_of: for each key's number of rows, the key's columns.
    record: the stored column, if this one is a field of a nested record.
    twin: another column of the table whose name differs only in case from one that is read.
    classes: the names, if the table stores class numbers. It is empty if its files disagree.
    format: for SQL, the one format of a column that is text in the user's table; see `formats`.
    precision: for SQL, "single" if its floats are all exact in float32, or "decimal" if they stand
        for decimals that may have more digits than a float.
    any_digits: its text may have digits other than ASCII's. Older files counted those as missing.
    """

    name: str
    kind: Kind
    spelling: str | None = None
    zone: str | None = None
    members: tuple[tuple[str, str], ...] = ()
    text: str | None = None
    split: str | None = None
    term: Level | None = None
    count_of: tuple[str, ...] = field(default=(), compare=False)
    record: str | None = field(default=None, compare=False)
    twin: str | None = field(default=None, compare=False)
    classes: tuple[str, ...] | None = field(default=None, compare=False)
    format: str | None = field(default=None, compare=False)
    precision: Precision | None = field(default=None, compare=False)
    any_digits: bool = field(default=False, compare=False)

    @classmethod
    def of_term(cls, text: str, split: str, term: Level) -> Reading:
        name = (
            f"{text} {'contains' if split == terms.WORDS else 'has'} {terms.spelled(term, split)}"
        )
        return cls(name, "category", text=text, split=split, term=term)

    @classmethod
    def of_length(cls, text: str) -> Reading:
        return cls(f"length of {text}", "number", text=text)

    @property
    def origin(self) -> str:
        """The column as the user knows it."""
        return self.name if self.text is None else self.text

    @property
    def is_length(self) -> bool:
        return self.text is not None and self.split is None

    @property
    def sources(self) -> list[str]:
        return [column for column, _ in self.members] or [self.origin]

    def reads_text(self, levels: Iterable[Level]) -> bool:
        """Whether a file's reader must leave its cells as text, lest "3.10" become 3.1."""
        named = not (self.members or self.classes) and any(isinstance(n, str) for n in levels)
        return bool(self.spelling) or named

    def cells(self, table: pa.Table) -> pa.Array | pa.ChunkedArray:
        """The user's column, with the class names that a copy, as by `to_pandas`, has lost."""
        cells = table[self.origin]
        if self.classes and pa.types.is_floating(cells.type):  # pandas' numbers with gaps
            cells = pc.if_else(pc.is_nan(cells), None, cells).cast(pa.int64())
        return by_name(plain(cells), self.classes) if self.classes else cells

    def read(self, table: pa.Table) -> pa.Array:
        if self.split:
            known = table.schema.get_field_index(self.name) >= 0
            return plain(table[self.name]) if known else pa.array(_holding(table, [self])[0])
        if self.is_length:
            return pc.utf8_length(decoded(self.cells(table)).cast(pa.large_string()))
        if self.members:
            return self._fold(table)
        values = plain(self.cells(table))
        if self.spelling and is_text(values.type):
            texts = spellings.in_ascii(values) if self.any_digits else values
            values = spellings.parse(texts, self.spelling)
        if self.kind == "category":
            return _as_levels(values)
        values = decoded(values)
        if getattr(values.type, "tz", None):
            values = pc.local_timestamp(values.cast(pa.timestamp(values.type.unit, self.zone)))
        elif pa.types.is_time(values.type):
            values = values.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
        elif pa.types.is_boolean(values.type):
            values = values.cast(pa.int8())
        return values

    def _fold(self, table: pa.Table) -> pa.Array:
        levels = [level for _, level in self.members]
        codes = np.full(len(table), len(levels), np.int16)
        missing = np.zeros(len(table), bool)
        for code, column in enumerate(self.sources):
            values, absent = to_numpy(plain(table[column]))
            if values.dtype.kind == "f":
                missing |= np.isnan(values)
            if absent is not None:
                missing |= absent
            hot = np.flatnonzero(values > 0)
            codes[hot] = np.where(codes[hot] == len(levels), code, len(levels) + 1)
        dictionary = pa.array([*levels, NO_MEMBER, SEVERAL_MEMBERS])
        indices = pa.array(codes, mask=missing & (codes == len(levels)))
        return pa.DictionaryArray.from_arrays(indices, dictionary)


def precision_of(stored: pa.Array | pa.ChunkedArray) -> Precision | None:
    """See `Reading`."""
    values = decoded(stored)
    if not pa.types.is_floating(values.type):
        return None
    if pa.types.is_decimal(stored.type):
        return "decimal" if stored.type.precision > np.finfo(float).precision else None
    differs = pc.not_equal(values, values.cast(pa.float32()))
    return None if pc.and_not(differs, pc.is_nan(values)).true_count else "single"


def with_flags(table: pa.Table, readings: Iterable[Reading]) -> pa.Table:
    """The table with a column for each word or tag among these, which `Reading.read` then takes.

    This splits a text once, where reading each word would split it anew.
    """
    by_text: dict[str, dict[str, Reading]] = defaultdict(dict)
    for reading in readings:
        if reading.split and table.schema.get_field_index(reading.name) < 0:
            by_text[reading.origin][reading.name] = reading
    for flags in by_text.values():
        for name, flag in zip(flags, _holding(table, [*flags.values()]), strict=True):
            table = table.append_column(name, pa.array(flag))
    return table


def _holding(table: pa.Table, readings: Sequence[Reading]) -> Bools:
    name, split = readings[0].origin, str(readings[0].split)
    try:
        wanted = [reading.term for reading in readings if reading.term is not None]
        return terms.holding(readings[0].cells(table), split, wanted)
    except (TypeError, pa.ArrowException) as error:
        raise TabeeError(
            f"the column {name!r} holds {table[name].type} here, but it was explained as "
            f"{'lists' if split == terms.LIST else 'text'}. Convert it to the type that it had."
        ) from error


@dataclass(frozen=True, eq=False)
class Column:
    """An explaining column: its reading and its bins.

    searched: for a word or a tag, the size of the vocabulary that it was chosen from.
    """

    reading: Reading
    bins: Bins
    searched: int = 1

    @property
    def name(self) -> str:
        return self.reading.name

    @property
    def reads_text(self) -> bool:
        return self.reading.reads_text(self.bins.levels if isinstance(self.bins, Levels) else ())

    def encode(self, table: pa.Table) -> Ints:
        """The bin of each row."""
        values = self.reading.read(table)
        if values.null_count == len(values):  # such a column may come in any type
            return np.full(len(values), self.bins.size - 1, np.uint16)
        try:
            if isinstance(self.bins, Ranges):
                numbers, missing = to_numpy(values)
                if _family(numbers) != _family(self.bins.cuts):
                    raise TypeError(numbers.dtype)
                return self.bins.encode(numbers, missing)
            return encode_levels(values, self.bins)
        except (TypeError, pa.ArrowException) as error:
            raise TabeeError(
                f"the column {self.name!r} holds {values.type} here, but it was explained as a "
                f"{self.reading.kind}. Convert it to the type that it had."
            ) from error


def family_count(columns: Iterable[Column]) -> int:
    """How many columns there are, if all the words or tags of one text count as one."""
    return len({(c.reading.origin, c.reading.split, c.reading.kind) for c in columns})


def chances(columns: Sequence[Column]) -> Ints:
    """Each column's factor in Bonferroni's correction. A vocabulary shares one column's alpha."""
    factors: Ints = family_count(columns) * np.array([column.searched for column in columns])
    return factors


def _family(values: Array) -> str:
    return "number" if values.dtype.kind in "iuf" else values.dtype.kind


def encode_levels(values: pa.Array, bins: Levels) -> Ints:
    if pa.types.is_dictionary(values.type):
        lookup = np.append(encode_levels(values.dictionary, bins), np.uint16(bins.size - 1))
        indices = values.indices
        if indices.null_count:
            indices = indices.cast(pa.int64()).fill_null(len(lookup) - 1)
        looked_up: Ints = lookup.take(indices.to_numpy())
        return looked_up
    if pa.types.is_floating(values.type):
        values = pc.add(values.cast(pa.float64()), 0.0)  # -0.0 is 0.0
    known = level_array(bins.levels, values.type)
    codes, unknown = to_numpy(pc.index_in(values, known))
    codes = codes.astype(np.uint16)
    if unknown is not None:
        np.putmask(codes, unknown, bins.other)
        np.putmask(codes, pc.is_null(values, nan_is_null=True).to_numpy(False), bins.size - 1)
    return codes


def level_array(levels: tuple[Level, ...], like: pa.DataType) -> pa.Array:
    too_large = any(isinstance(level, int) and level >= 2**63 for level in levels)
    return pa.array(levels, like if too_large or not levels else None)


def _as_levels(values: pa.Array) -> pa.Array:
    """Values whose levels are text, numbers or booleans."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        levels = _as_levels(values.dictionary)
        return pa.DictionaryArray.from_arrays(
            values.indices, levels, ordered=kind.ordered, safe=False
        )
    if is_text(kind) or (pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)):
        return values
    return spelled_out(values)


def natural_order(level: Level) -> tuple[object, ...]:
    """A sort key under which "Soil_2" comes before "Soil_10"."""
    if not isinstance(level, str):
        return (level,)
    parts = re.split(r"([0-9]{1,18})", level.casefold())
    return ([int(part) if i % 2 else part for i, part in enumerate(parts)], level)
