"""Decide from a sample what each column is: its kind and bins, or why it is skipped."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns.keys import names_a_key, names_a_person
from tabee.columns.onehot import one_hot_groups
from tabee.columns.readings import Column, Kind, Reading, natural_order, precision_of, with_flags
from tabee.data.record import Data
from tabee.errors import TabeeError, listing, option
from tabee.inputs import spellings
from tabee.inputs.arrow import is_text, plain, to_numpy
from tabee.inputs.column_names import find_column
from tabee.inputs.formats import format_of
from tabee.inputs.metadata import Classes
from tabee.options import Options
from tabee.stats.arrays import Array
from tabee.stats.bins import (
    FEW_VALUES,
    MAX_LEVELS,
    RARE_LEVEL_ROWS,
    Levels,
    common_levels,
    fit_ranges,
)

_ROW_KEY_NAME = re.compile(r"(?i:(^|[^a-z])(index|idx|pk|row|rowid|rownum)$|^row[^a-z]|^unnamed)")


class Skip(StrEnum):
    """Why a column explains nothing. The value is what users read."""

    CONSTANT = "constant"
    ALL_MISSING = "all missing"
    NESTED = "nested values (lists, records)"
    ROW_KEY = "a row key: every row has its own whole number"
    IDENTIFIER = "an identifier or free text: most of its values are rare"
    NAMED_IDENTIFIER = f"an identifier: named like one, with over {MAX_LEVELS} values"
    TOO_MANY_VALUES = f"too many values: none is on {RARE_LEVEL_ROWS} rows of the sample"
    FEW_ENTITIES = f"too many values: none is shared by {RARE_LEVEL_ROWS} keys"
    UNLISTED = "too many values: no rule can list them, though rows that share one lie together"


@dataclass(frozen=True)
class Schema:
    """The fitted columns, with the reasons for those that were skipped or converted.

    texts: how to split each column of free text or tags. `columns` ends with those that derive
        from them, which depend on the cohorts; as they are, the texts themselves may be `skipped`.
    records, twins, classes: those of `Data`. Each column's reading takes them along, for its SQL.
    """

    columns: tuple[Column, ...]
    target: Column | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)
    converted: Mapping[str, str] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    records: Mapping[str, str] = field(default_factory=dict)
    twins: Mapping[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Here, because words and columns of many levels join a schema after it is fitted.
        if self.records or self.twins or self.classes:
            columns = tuple(replace(c, reading=self.marked(c.reading)) for c in self.columns)
            object.__setattr__(self, "columns", columns)

    def marked(self, reading: Reading) -> Reading:
        """The reading with its classes, and any record or twin, which bars it from SQL."""
        record, twin = (
            next((known[name] for name in reading.sources if name in known), None)
            for known in (self.records, self.twins)
        )
        return replace(reading, record=record, twin=twin, classes=self.classes.get(reading.origin))

    @property
    def with_target(self) -> tuple[Column, ...]:
        """The explaining columns, then the target."""
        return (*self.columns, self.target) if self.target else self.columns

    @property
    def identifiers(self) -> list[str]:
        """The columns that were skipped for having too many values."""
        kinds = ("a row key", "an identifier", "too many values")  # saved files differ in the rest
        return [name for name, reason in self.skipped.items() if reason.startswith(kinds)]

    @property
    def origins(self) -> list[str]:
        """The explaining columns as the user knows them: a text once, for all its words."""
        return [*dict.fromkeys(column.reading.origin for column in self.columns)]

    @property
    def unused(self) -> dict[str, str]:
        """The `skipped` columns that do not explain through their words or tags either."""
        used = {*self.origins}
        return {name: str(reason) for name, reason in self.skipped.items() if name not in used}

    def named(self, names: Sequence[str], by_option: str) -> list[Column]:
        """The columns that an option names. A member of a one-hot group stands for the group."""
        columns = self.as_it_is().with_target
        homes = {name: c for c in columns for name in (*c.reading.sources, c.name)}
        return [*dict.fromkeys(homes[find_column(name, [*homes], by_option)] for name in names)]

    def with_flags(self, table: pa.Table) -> pa.Table:
        """The table, ready for all the columns to be read from it quickly."""
        return with_flags(table, (column.reading for column in self.columns))

    def without_constants(self, totals: Mapping[str, Array], kept: Collection[str]) -> Schema:
        """Skip the columns whose rows, by their `totals` for each bin, all lie in one bin."""
        constant = {
            name: Skip.ALL_MISSING if totals[name][-1] else Skip.CONSTANT
            for name in (column.name for column in self.columns)
            if np.count_nonzero(totals[name]) < 2 and name not in kept
        }
        varied = tuple(column for column in self.columns if column.name not in constant)
        return replace(self, columns=varied, skipped={**self.skipped, **constant})

    def require_columns(self) -> Schema:
        if not self.columns:
            reasons = listing([f"{name!r} ({reason})" for name, reason in self.skipped.items()])
            raise TabeeError(
                f"no column is left to explain with{reasons and f': tabee skipped {reasons}'}. Add "
                f"columns that describe the rows, or name a skipped one in {option('columns')} to "
                "keep it."
            )
        return self

    def as_it_is(self, *_: object) -> Schema:
        """In place of `fit_schema`, so that several models share their bins, but not words."""
        columns = tuple(column for column in self.columns if column.reading.text is None)
        undecided = {n: Skip.IDENTIFIER for n, why in self.skipped.items() if why == Skip.UNLISTED}
        return replace(self, columns=columns, skipped={**self.skipped, **undecided})

    def rebinned(self, sample: pa.Table, uniform_rows: int, data: Data, options: Options) -> Schema:
        """In place of `fit_schema`: the same columns with new bins, as for one cohort's rows."""

        def refit(column: Column) -> Column:
            return fit_bins(column.reading, sample, uniform_rows, len(sample), options, kept=True)

        target = refit(self.target) if self.target and "target" in data.roles else None
        columns = tuple(map(refit, self.as_it_is().columns))
        return replace(
            self,
            columns=columns,
            target=target,
            records=data.records,
            twins=data.twins,
            classes=data.classes,
        )


class _SkipError(Exception):
    """A column cannot explain anything; its argument is the reason."""


def fit_schema(sample: pa.Table, uniform_rows: int, data: Data, options: Options) -> Schema:
    """Decide how to read and bin every column.

    The first `uniform_rows` of the sample are a uniform draw. The others come from small cohorts,
    and only make their values known.
    """
    target, skipped, converted = data.roles.get("target"), {}, {}
    fitted: dict[str, Column] = {}
    names = [*data.columns, *filter(None, [target])]
    columns = {name: plain(sample[name]) for name in names}
    texts = {name: values for name, values in columns.items() if is_text(values.type)}
    found = spellings.detect_all(texts, data.kinds)
    groups = one_hot_groups(
        {name: columns[name] for name in data.columns if name not in data.kinds},
        sample.column_names,
    )
    for name in names:
        kept = name in data.kept or name in data.kinds or name == target
        try:
            reading = groups.get(name) or _reading(name, sample[name], data, found, kept)
            if reading.name not in fitted:  # a one-hot group comes up once for each member
                fitted[reading.name] = fit_bins(
                    reading, sample, uniform_rows, data.source.rows, options, kept
                )
        except _SkipError as skip:
            skipped[name] = skip.args[0]
            continue
        if reading.members:
            converted[reading.name] = f"folded from {len(reading.members)} one-hot columns"
        elif name in found:
            converted[name] = found[name].note
        elif name in data.converted:
            converted[name] = data.converted[name]
    target_column = fitted.pop(target) if target else None
    return Schema(
        tuple(fitted.values()),
        target_column,
        skipped,
        converted,
        records=data.records,
        twins=data.twins,
        classes=data.classes,
    )


def fit_bins(
    reading: Reading, sample: pa.Table, uniform_rows: int, rows: int, options: Options, kept: bool
) -> Column:
    values = reading.read(sample)
    if reading.kind == "category":
        return _fit_levels(reading, values, kept)
    return _fit_ranges(reading, values, uniform_rows, rows, options, kept)


def _reading(
    name: str,
    cells: pa.ChunkedArray,
    data: Data,
    found: Mapping[str, spellings.Detected],
    kept: bool,
) -> Reading:
    values, form = plain(cells), data.formats.get(name)
    if name in data.counted_by:
        return Reading(name, "number", count_of=data.counted_by[name])
    if name in found:
        if (spelling := found[name].spelling) is None:
            if kept:
                raise TabeeError(f"the column {name!r} is {found[name].note}.")
            raise _SkipError(found[name].note)
        kind = _kind(spellings.parse(values[:1], spelling).type)
        form = form or format_of(values, spelling)
        return Reading(name, kind, spelling, format=form, any_digits=True)
    asked = data.kinds.get(name)
    stored = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if not kept and (pa.types.is_nested(stored) or pa.types.is_interval(stored)):
        raise _SkipError(Skip.NESTED)
    reading = Reading(
        name, "category", classes=data.classes.get(name), format=form, precision=precision_of(cells)
    )
    if asked == "category":
        return reading
    kind = _kind(stored if asked else values.type)
    if asked == "number" and pa.types.is_boolean(stored):
        kind = "number"
    if asked and kind != spellings.kind_asked(asked):
        raise TabeeError(
            f"kinds asks to read {name!r} as {asked!r}, but it holds {values.type}. Convert the "
            "column first, or leave its kind as it is."
        )
    return replace(reading, kind=kind, zone=getattr(stored, "tz", None))


def _kind(stored: pa.DataType) -> Kind:
    if pa.types.is_integer(stored) or pa.types.is_floating(stored):
        return "number"
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        return "date"
    if pa.types.is_duration(stored):
        return "duration"
    return "time" if pa.types.is_time(stored) else "category"


def _fit_ranges(
    reading: Reading, values: pa.Array, uniform_rows: int, rows: int, options: Options, kept: bool
) -> Column:
    numbers, missing = to_numpy(values)
    usable = np.isfinite(numbers) if missing is None else np.isfinite(numbers) & ~missing
    distinct, counts = np.unique(numbers[:uniform_rows][usable[:uniform_rows]], return_counts=True)
    if not kept and reading.kind == "number" and _whole(distinct):
        if len(distinct) == counts.sum() and _is_row_key(reading.name, distinct, rows):
            raise _SkipError(Skip.ROW_KEY)
        if len(distinct) > FEW_VALUES and names_a_key(reading.name):
            return _fit_levels(replace(reading, kind="category"), values, kept)
    if reading.kind == "number" and names_a_person(reading.name) and _whole(distinct):
        return _fit_levels(replace(reading, kind="category"), values, kept)
    if uniform_rows < len(numbers) and len(distinct) <= FEW_VALUES:
        distinct, counts = np.unique(numbers[usable], return_counts=True)
    seen = np.sort(numbers[usable]) if uniform_rows < len(numbers) else distinct.repeat(counts)
    return Column(reading, fit_ranges(distinct, counts, seen, options.bins, options.binning))


def _whole(values: Array) -> bool:
    return len(values) > 2 and (values.dtype.kind != "f" or bool((values == values.round()).all()))


def _is_row_key(name: str, values: Array, rows: int) -> bool:
    span = int(values[-1]) - int(values[0]) + 1
    consecutive = span <= 2 * rows if len(values) > FEW_VALUES else span == rows == len(values)
    return (
        consecutive or names_a_person(name) or bool(names_a_key(name) or _ROW_KEY_NAME.search(name))
    )


def _fit_levels(reading: Reading, values: pa.Array, kept: bool) -> Column:
    coded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    indices, missing = to_numpy(coded.indices)
    present = np.ones(len(indices)) if missing is None else ~missing
    counts = np.bincount(indices.astype(np.intp), present, len(coded.dictionary)).astype(np.intp)
    real = ~pc.is_null(coded.dictionary, nan_is_null=True).to_numpy(False)
    # A short list of declared levels is kept whole, even where the sample misses some.
    listed = np.flatnonzero(real & ((counts > 0) | (len(counts) <= FEW_VALUES)))
    if not (kept or coded.type.ordered or reading.members):
        _refuse_identifiers(reading.name, counts[listed][counts[listed] > 0])
    if len(listed) > FEW_VALUES:
        listed = listed[counts[listed] >= RARE_LEVEL_ROWS] if not coded.type.ordered else listed
    levels = coded.dictionary.take(listed).to_pylist()
    if coded.type.ordered and len(levels) <= MAX_LEVELS:
        return Column(reading, Levels(tuple(levels), ordered=True))
    order = sorted(range(len(levels)), key=lambda i: natural_order(levels[i]))
    common = common_levels(counts[listed][order])
    return Column(reading, Levels(tuple(dict.fromkeys(levels[order[i]] for i in common))))


def _refuse_identifiers(name: str, counts: Array) -> None:
    rows = counts.sum()
    in_common_levels = counts[counts >= RARE_LEVEL_ROWS].sum()
    if len(counts) == rows > 2 or (
        len(counts) > max(FEW_VALUES, rows / 2) and in_common_levels < rows / 4
    ):
        raise _SkipError(Skip.IDENTIFIER)
    if len(counts) > MAX_LEVELS and names_a_key(name):
        raise _SkipError(Skip.NAMED_IDENTIFIER)
    if len(counts) > FEW_VALUES and not in_common_levels:
        raise _SkipError(Skip.TOO_MANY_VALUES)
