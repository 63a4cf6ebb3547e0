"""Match the table's rows to the embedding's vectors: by position, label or key, never by guess."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.errors import OtherLengthError, TabeeError, counted, listing, option
from tabee.inputs.arrow import as_floats, decoded, plain
from tabee.inputs.column_names import find_column
from tabee.inputs.embeddings import Embedding, as_embedding, column_vectors, is_distinct
from tabee.inputs.naming import as_tuple, own_columns, stem, whereabouts
from tabee.inputs.sizes import FIRST_ROWS, PROBE_ROWS
from tabee.inputs.table import Table
from tabee.inputs.vectors import Vectors, is_number
from tabee.phrases import with_examples
from tabee.stats.arrays import Ints


@dataclass(frozen=True)
class Match:
    """`order` holds each table row's vector, or -1 if it has none; None means by position.

    columns: those of the table that hold the vectors.
    """

    order: Ints | None
    how: str
    notes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


BY_POSITION = Match(None, "by position")
_NO_SUCH_KEYS = "To match rows by key, give both sides a column that holds the same keys."


def find_vectors(
    table: Table, embedding: Any, on: Sequence[str], encoding: str | None
) -> tuple[Vectors, Match]:
    """The vectors in the table's order, wherever they lie, and how they were matched."""
    if names := own_columns(embedding, table.data.column_names):
        vectors = column_vectors(table, names)
        return vectors, Match(None, whereabouts(names), columns=as_tuple(names))
    held = as_embedding(embedding, on, encoding, table.data)
    found = match(table, held, on)
    found = replace(found, notes=(*held.notes, *_dimension_notes(held, on), *found.notes))
    return held.vectors if found.order is None else held.vectors.select(found.order), found


def _dimension_notes(embedding: Embedding, on: Sequence[str]) -> Iterator[str]:
    keys, names = {key.casefold() for key in on}, embedding.vectors.names
    beside = [] if embedding.keys is None else embedding.keys.column_names
    if unused := [repr(name) for name in beside if name and name.casefold() not in keys]:
        yield f"The embedding's {listing(unused)} did not count as dimensions."
    series = {stem(name): name for name in reversed(names)}
    if len(names) > 2 and len(series) > 1:
        firsts = [name for name in names if series[stem(name)] == name]
        shown = listing(list(map(repr, firsts)), 20, total=len(names))
        yield f"The embedding's dimensions are {shown}."


def match(table: Table, embedding: Embedding, on: Sequence[str]) -> Match:
    rows = len(table.data)
    if on:
        how = f"by the key {listing([repr(name) for name in on])}"
        ours = _table_keys(table, on)
        return _look_up(ours, _embedding_keys(embedding, ours), how, gaps=True)
    if embedding.positions is not None:
        theirs = pa.table({"": embedding.positions})
        return _look_up(_counting(rows), theirs, "by the embedding's idx__N row numbers")
    if embedding.index is not None and (found := _by_label(table, embedding, embedding.index)):
        return found
    _refuse_other_length(table, embedding)
    _refuse_unused_keys(table, embedding)
    if embedding.index is not None:
        return BY_POSITION
    if embedding.labelled and table.index is not None and _is_shuffled_count(table.index):
        raise TabeeError(
            "the table's index is shuffled but the embedding's runs 0, 1, 2..., so rows could be "
            "matched by position or by label, with different results. If the vectors follow the "
            "table's present order, pass embedding.to_numpy(). If they follow its labels, pass "
            "embedding.loc[table.index]. For files, add a key to both and name it with "
            f"{option('on')}."
        )
    return BY_POSITION


def _refuse_other_length(table: Table, embedding: Embedding) -> None:
    rows, vectors = len(table.data), embedding.vectors
    if rows == vectors.rows:
        return
    lengths = f"the table has {counted(rows, 'row')} but the embedding has {vectors.rows:,}"
    remedy = _on_remedy(table, embedding)
    if not remedy and rows == vectors.dimensions:
        raise TabeeError(
            f"{lengths}, of {rows:,} dimensions. If it is transposed, pass embedding.T, or make a "
            "frame of a dict of columns."
        )
    remedy = remedy or (
        "Pass one vector for each row, in the table's order, or save each vector with its row's "
        "key, as a column of a frame or an array of a .npz file."
    )
    raise OtherLengthError(" ".join([f"{lengths}.", remedy, *table.notes]))


def _by_label(table: Table, embedding: Embedding, theirs: pa.Table) -> Match | None:
    """The match by row labels, or None if they are already in the table's order."""
    ours = _counting(len(table.data)) if table.index is None else table.index
    if _same(ours, theirs):
        return None
    if not table.labelled or (table.index is None and not _is_shuffled_count(theirs)):
        if _follows_table(table, theirs):
            return None
        _refuse_other_length(table, embedding)
        raise TabeeError(
            f"the embedding's rows have labels ({_examples(theirs)}) but the table's do not. "
            f"{_on_remedy(table, embedding) or _NO_SUCH_KEYS} If the rows are in the same order, "
            "pass the vectors alone, as in embedding.to_numpy()."
        )
    return _look_up(ours, theirs, "by their index labels")


def _refuse_unused_keys(table: Table, embedding: Embedding) -> None:
    """Refuse to match by position if a column beside the vectors suggests another order."""
    keys = embedding.keys
    if keys is None:
        return
    names = [name for name in keys.column_names if not _is_placeholder(keys[name])]
    ours = {name: _table_column(table, name) for name in names}
    shared = {name: column for name, column in ours.items() if column is not None}
    odd = [name for name, column in shared.items() if _disagree(column, keys[name])]
    if not shared:
        odd = [name for name in names if _could_be_key(keys.select([name]))]
        odd = [] if any(_follows_table(table, keys.select([name])) for name in odd) else odd
    if odd:
        column = f" in {odd[0]!r}" if odd[0] else ""
        raise TabeeError(
            f"the embedding has keys{column} ({_examples(keys.select(odd[:1]))}) that do not "
            f"follow the table row for row. {_on_remedy(table, embedding) or _NO_SUCH_KEYS} To "
            "match by position, pass the vectors alone."
        )


def _is_placeholder(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_nested(column.type) or column.null_count == len(column))


def _disagree(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    """Whether two columns differ row for row.

    Fractions may have been rounded or scaled, so they differ only if one is the other reordered.
    """
    if len(ours) != len(theirs) or not (_are_fractions(theirs) and is_number(ours.type)):
        return not _same(pa.table({"": ours}), pa.table({"": theirs}))
    first, second = as_floats(ours), as_floats(theirs)
    close = partial(np.allclose, rtol=1e-6, atol=0, equal_nan=True)  # single precision
    return bool(not close(first, second) and close(np.sort(first), np.sort(second)))


def _are_fractions(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(_key(column).type))


def _could_be_key(column: pa.Table) -> bool:
    """Whether a column may identify rows: it is mostly distinct, and no fraction or row count."""
    repeats = 0 < 2 * pc.count_distinct(_key(column[0])).as_py() < len(column)
    return not (repeats or _are_fractions(column[0]) or _same(_counting(len(column)), column))


def _follows_table(table: Table, theirs: pa.Table) -> bool:
    """Whether some column of the table holds these keys, row for row."""
    columns = (pa.table({"": column}) for column in _key_columns(table).values())
    return any(
        _same(ours[:FIRST_ROWS], theirs[:FIRST_ROWS]) and _same(ours, theirs) for ours in columns
    )


def _key_columns(table: Table) -> dict[str, pa.ChunkedArray]:
    parts = [part for part in (table.index, table.data) if part is not None]
    columns = (pair for part in parts for pair in zip(part.column_names, part.columns, strict=True))
    return {name: cells for name, cells in columns if name and not pa.types.is_nested(cells.type)}


def _on_remedy(table: Table, embedding: Embedding) -> str | None:
    """Advice to use `on=`, but only with a key that has been tried and works."""
    held = _held_keys(embedding)
    names = {name.casefold() for name, _ in held}
    shares = {
        name: max((_share_found(column, theirs) for _, theirs in held), default=0)
        for name, column in _key_columns(table).items()
        # By chance, small counts and codes are found among any keys that count up.
        if name.casefold() in names or is_distinct(column[:PROBE_ROWS])
    }
    ranked = sorted(shares, key=lambda name: (name.casefold() not in names, -shares[name]))
    for name in [name for name in ranked if shares[name]][:5]:
        with suppress(TabeeError):
            order = np.asarray(match(table, embedding, [name]).order)
            covers = order.min() >= 0 or len(np.unique(order[order >= 0])) == embedding.vectors.rows
            if not covers and name.casefold() not in names:
                continue  # such as keys that count from 1 against those that count from 0
            key = option("on", f'"{repr(name)[1:-1]}"')
            return f"To match rows by key, name the column that holds it: {key}."
    return None


def _held_keys(embedding: Embedding) -> list[tuple[str, pa.ChunkedArray]]:
    parts = [part for part in (embedding.keys, embedding.index) if part is not None]
    return [pair for part in parts for pair in zip(part.column_names, part.columns, strict=True)]


def _share_found(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> float:
    """The share of a sample of the table's keys that the embedding has too."""
    if _is_placeholder(theirs):
        return 0
    some = ours.take(np.arange(0, len(ours), max(1, len(ours) // PROBE_ROWS)))
    our_keys, their_keys = comparable(pa.table({"": some}), pa.table({"": theirs}))
    return float(pc.is_in(their_keys, our_keys, skip_nulls=True).true_count / len(some))


def _table_column(table: Table, name: str) -> pa.ChunkedArray | None:
    parts = [part for part in (table.data, table.index) if part is not None]
    return next((part[name] for part in parts if name and name in part.column_names), None)


def _table_keys(table: Table, on: Sequence[str]) -> pa.Table:
    names = table.data.column_names + ([] if table.index is None else table.index.column_names)
    return pa.table({key: _table_column(table, find_column(key, names, "on")) for key in on})


def _embedding_keys(embedding: Embedding, ours: pa.Table) -> pa.Table:
    """The columns of the same names, or else the only ones that can be meant."""
    on, held = ours.column_names, _held_keys(embedding)
    named = {name.casefold(): column for name, column in held}
    if all(key.casefold() in named for key in on):
        return pa.table({key: named[key.casefold()] for key in on})
    if len(on) == 1 < len(held):
        fitting = [ids for _, ids in held if is_distinct(ids) and _share_found(ours[0], ids)]
        if len(fitting) == 1:
            return pa.table({on[0]: fitting[0]})
    for part in (embedding.keys, embedding.index):
        if part is not None and part.num_columns == len(on):
            return part
    raise TabeeError(
        f"{option('on', repr(on[0]))} needs that key in the embedding too, as a column or as its "
        f"index. Add it, or leave {option('on')} out to match rows by position."
    )


def _look_up(ours: pa.Table, theirs: pa.Table, how: str, *, gaps: bool = False) -> Match:
    """Find each of our keys among theirs. Only an explicit key may leave rows without a vector."""
    our_keys, their_keys = comparable(ours, theirs)
    first = pc.index_in(their_keys, their_keys, skip_nulls=True).fill_null(-1).to_numpy()
    repeated = np.unique(first[(first >= 0) & (first != np.arange(len(first)))])
    if len(repeated):
        raise TabeeError(
            f"rows cannot be matched {how}: the embedding repeats {counted(len(repeated), 'key')} "
            f"({_examples(theirs, repeated)}). Keep one vector for each."
        )
    order = pc.index_in(our_keys, their_keys, skip_nulls=True).fill_null(-1).to_numpy()
    missing = np.flatnonzero(order < 0)
    lacking = f"{counted(len(missing), 'row')} of the table's {len(order):,}"
    examples = _examples(ours, missing)
    if len(missing) == len(order) or (len(missing) and not gaps):
        raise TabeeError(
            f"rows cannot be matched {how}: the embedding has no vector for {lacking} "
            f"({examples}). Its own keys are {_examples(theirs)}. Drop those rows, "
            f"name the right key with {option('on')}, or pass a plain array to match by position."
        )
    uses = np.bincount(order[order >= 0], minlength=len(theirs))
    unused, shared = np.flatnonzero(uses == 0), np.flatnonzero(uses > 1)
    notes = []
    if len(missing):
        notes.append(with_examples(f"Left out {lacking}, for want of a vector.", examples))
    for keys, what in ((unused, "no row"), (shared, "several rows")):
        if len(keys):
            note = f"The table has {what} for {counted(len(keys), 'key')} of the embedding."
            notes.append(with_examples(note, _examples(theirs, keys)))
    return Match(order, how, tuple(notes))


def comparable(ours: pa.Table, theirs: pa.Table) -> tuple[pa.Array, pa.Array]:
    """Both sides' keys as single arrays of one type, so that 7, 7.0 and "7" are the same key."""
    sides = [[_key(column) for column in side.columns] for side in (ours, theirs)]
    if len(sides[0]) == len(sides[1]) == 1 and sides[0][0].type == sides[1][0].type:
        return sides[0][0], sides[1][0]
    texts = [[*map(_spelled, side)] for side in sides]
    our_keys, their_keys = (pc.binary_join_element_wise(*side, b"\0") for side in texts)
    return our_keys, their_keys


def _spelled(key: pa.Array) -> pa.Array:
    """Keys as bytes, so that text and binary keys compare alike."""
    is_bytes = key.type in (pa.binary(), pa.large_binary())
    return (key if is_bytes else key.cast(pa.string())).cast(pa.binary())


def _key(column: pa.ChunkedArray) -> pa.Array:
    key = decoded(column)
    if pa.types.is_nested(key.type) or pa.types.is_fixed_size_binary(key.type):
        return pa.array([str(value) for value in column.to_pylist()])
    with suppress(pa.ArrowException):
        if (
            pa.types.is_integer(key.type)
            or pa.types.is_floating(key.type)
            or key.type == pa.bool_()
        ):
            return key.cast(pa.int64())
        if pa.types.is_timestamp(key.type) or pa.types.is_date(key.type):
            return key.cast(pa.timestamp("ns"))
    return key


def _same(ours: pa.Table, theirs: pa.Table) -> bool:
    if ours.shape != theirs.shape:
        return False
    our_keys, their_keys = comparable(ours, theirs)
    return bool(our_keys.equals(their_keys))


def _counting(rows: int) -> pa.Table:
    return pa.table({"": np.arange(rows)})


def _is_shuffled_count(index: pa.Table) -> bool:
    if index.num_columns > 1 or not pa.types.is_integer(index[0].type):
        return False
    counting = np.arange(len(index))
    return np.array_equal(np.sort(index[0]), counting) and not np.array_equal(index[0], counting)


def _examples(keys: pa.Table, rows: Ints | None = None) -> str:
    """The first few of these rows' keys, and how many more there are."""
    rows = np.arange(len(keys)) if rows is None else rows
    columns = [plain(column).take(rows[:5]).to_pylist() for column in keys.columns]
    texts = [
        ", ".join(repr(part if isinstance(part, int | None) else str(part)) for part in key)
        for key in zip(*columns, strict=True)
    ]
    return listing(texts, total=len(rows))
