"""From a user's arguments to `Data`, in memory or streamed."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tabee.backends.sampling import is_among
from tabee.data.in_memory import read_into_memory
from tabee.data.partitioned import find_partitions, stream
from tabee.data.record import Data
from tabee.errors import OtherLengthError, TabeeError, worded
from tabee.inputs.annotated import unwrap
from tabee.inputs.column_names import as_names, find_column
from tabee.inputs.conversion import as_table
from tabee.inputs.files import FileOptions, is_path
from tabee.inputs.naming import split_path
from tabee.inputs.spellings import KINDS
from tabee.options import Options, one_of

_READING = ("columns", "exclude", "on", "unit", "kinds", "sheet", "encoding")


def split_keywords(keywords: Mapping[str, Any], *embeddings: Any) -> tuple[Options, dict[str, Any]]:
    """The options of the method, and those that say how to read the inputs."""
    if any(embedding is None for embedding in embeddings):
        raise TabeeError("an embedding is None. Pass one vector per row.")
    reading = {name: value for name, value in keywords.items() if name in _READING}
    method = {name: value for name, value in keywords.items() if name not in _READING}
    options = Options().changed(method, also=_READING)
    return options, reading | {"control": options.control}


def open_data(
    table: Any,
    embedding: Any,
    per_row: Mapping[str, Any],
    *,
    columns: Any = None,
    exclude: Any = None,
    keep: Sequence[str] = (),
    control: Sequence[str] = (),
    as_text: Sequence[str] = (),
    on: Any = None,
    unit: Any = None,
    kinds: Mapping[Any, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Data:
    """`keep` and `control` name columns that are read whatever `columns` and `exclude` say.

    A file's reader leaves the columns `as_text` unconverted.
    """
    keep, per_row = [*keep, *control], {**per_row, "unit": unit}
    files = _file_options(kinds, sheet, encoding, as_text)

    select = functools.partial(_select, columns, exclude, keep, kinds or {})
    keys, inputs = tuple(as_names(on)), input_files(table, embedding)
    table, (embedding,) = unwrap(table, [embedding], [*as_names(columns), *keep, *per_row.values()])
    if partitions := find_partitions(table, embedding, per_row, keys):
        data = stream(partitions, embedding, per_row, keys, select)
    else:
        data = read_into_memory(table, embedding, per_row, keys, files, select)
    return replace(data, files=inputs)


def open_models(
    table: Any, embeddings: Mapping[str, Any], per_row: Mapping[str, Any], **reading: Any
) -> dict[str, Data]:
    """The input for each embedding, on the rows that all of them cover."""
    files = _file_options(reading.get("kinds"), reading.get("sheet"), reading.get("encoding"))
    keys, inputs = as_names(reading.get("on")), input_files(table, *embeddings.values())
    roles = {**per_row, "unit": reading.get("unit")}
    named = [*as_names(reading.get("columns")), *roles.values()]
    table, plain = unwrap(table, list(embeddings.values()), named)
    embeddings = dict(zip(embeddings, plain, strict=True))
    streamed = all(find_partitions(table, given, roles, keys) for given in embeddings.values())
    read, models = table if streamed else as_table(table, files), {}
    for name, embedding in embeddings.items():
        with about_model(name):
            models[name] = open_data(read, embedding, per_row, **reading)
    # The columns that hold one model's vectors explain no model.
    shared = set.intersection(*(set(data.columns) for data in models.values()))
    for name, data in models.items():
        columns = tuple(column for column in data.columns if column in shared)
        models[name] = replace(data, columns=columns, files=inputs)
    if streamed and len({data.source.rows for data in models.values()}) > 1:
        raise TabeeError("the embeddings cover different rows. Join them into one frame first.")
    if all(data.source.rows == data.table_rows for data in models.values()):
        return models
    covered = (
        np.concatenate(data.source.total(lambda b: [b.row_numbers])) for data in models.values()
    )
    common = functools.reduce(np.intersect1d, covered)
    if len(common) < 2:
        raise TabeeError(
            f"the embeddings cover different rows, and must share some. {_drift_hint()}"
        )
    note = f"Only the {len(common):,} rows that every model covers are compared."
    return {
        name: replace(
            data,
            source=data.source.filter(functools.partial(is_among, common)),
            notes=(*data.notes, note),
        )
        for name, data in models.items()
    }


def _drift_hint() -> str:
    how = worded("tabee.explain(table, embedding).drift(...)", "tabee drift")
    return f"To set two sets of different rows against each other, use {how}."


@contextmanager
def about_model(name: str) -> Iterator[None]:
    """Say which of several embeddings an error is about."""
    try:
        yield
    except TabeeError as error:
        hint = f" {_drift_hint()}" if isinstance(error, OtherLengthError) else ""
        raise TabeeError(f"with the embedding {name!r}: {error}{hint}") from error


def _file_options(
    kinds: Any, sheet: Any, encoding: Any, as_text: Sequence[str] = ()
) -> FileOptions:
    if not isinstance(kinds, Mapping | None):
        raise TabeeError(f'kinds={kinds!r} is not valid. Use a dict, as in {{"zip": "category"}}.')
    return FileOptions(encoding, sheet, [*as_names(kinds), *as_text])


def input_files(*inputs: Any) -> tuple[Path, ...]:
    paths = (i.filename if isinstance(i, np.memmap) else split_path(i)[0] for i in inputs)
    return tuple(Path(path).expanduser().absolute() for path in paths if is_path(path))


def _select(
    columns: Any,
    exclude: Any,
    keep: Sequence[str],
    kinds: Mapping[Any, str],
    names: Sequence[str],
    reserved: Collection[str],
) -> tuple[tuple[str, ...], frozenset[str], dict[str, str]]:
    wanted = {n for n in names for name in keep if n.casefold() == name.casefold()}
    kept = wanted | {find_column(name, names, "columns") for name in as_names(columns)}
    dropped = {find_column(name, names, "exclude") for name in as_names(exclude)}
    dropped = (dropped - wanted).union(reserved)
    used = [n for n in names if n not in dropped and (columns is None or n in kept)]
    asked = {find_column(name, names, "kinds"): _kind(kind) for name, kind in kinds.items()}
    return tuple(used), frozenset(kept), asked


def _kind(kind: object) -> str:
    if isinstance(kind, str) and "%" in kind:
        return kind
    return one_of("kinds", kind, KINDS, " or a date format such as '%d/%m/%Y'")
