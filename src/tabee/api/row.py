"""The local explanation: why one row lies where it does."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.backends.sampling import rows_at
from tabee.columns import terms
from tabee.columns.labels import bin_labels
from tabee.columns.readings import Reading, with_flags
from tabee.columns.values import cell_text
from tabee.errors import TabeeError, counted, listing
from tabee.inputs.arrow import decoded, to_numpy
from tabee.inputs.conversion import Kind, as_table, kind_of
from tabee.inputs.embeddings import as_embedding
from tabee.inputs.files import FileOptions
from tabee.inputs.vectors import Vectors, from_array
from tabee.model.count import vector_blocks
from tabee.model.model import Model
from tabee.model.rows import CountedRows
from tabee.results.cohorts import Cohort, Evidence
from tabee.results.conditions import Filter
from tabee.stats.arrays import Array, Floats, squared_norms
from tabee.stats.bins import Level, Levels
from tabee.stats.metrics import shares
from tabee.views import answers
from tabee.views.export import evidence_data, plain

if TYPE_CHECKING:
    from tabee.api.explanation import Explanation

RARE = 0.03  # a value is untypical when under this share of the cohort has one as rare
# Firmness: from here the next centre is half as far again, and below that it is about as near.
FIRM, BORDERLINE = 0.35, 0.1
MOST_UNTYPICAL = 5


@dataclass(frozen=True)
class RowValue:
    """A row's value in one column, and how common its `bin` is.

    unseen: the explained table had no such value, too few to give it a bin, or
        next to none so far out.
    """

    column: str
    value: str
    bin: str
    cohort_share: float
    table_share: float
    unseen: bool


@dataclass(frozen=True)
class RowEvidence(RowValue):
    """A row's value in a column that explains its cohort, at `position` in that histogram."""

    follows_rule: bool
    position: int | None
    evidence: Evidence = field(repr=False)


@dataclass(frozen=True)
class Neighbour:
    row: int
    distance: float
    cohort: int
    key: Level | None = None


@dataclass(frozen=True, repr=False)
class RowExplanation:
    """Why one row lies where it does. Print it to read it.

    row: its position in the table, or None for a new row.
    cohort: its index into `cohorts`, like `labels`.
    firmness: 1 - (distance to its cohort's centre) / (distance to that of `runner_up`), from 0 on
        the border to 1 at the centre. None without an embedding.
    sufficiency: the chance that a row drawn from its cohort's histograms lies in that cohort.
    follows_rule: whether it matches its cohort's rule, and `conditions`, which of those it meets.
        Each is None if there is no rule, or a new row lacks the column.

    >>> answer = explanation.explain_row(17, neighbours=3)
    >>> answer.cohort == int(explanation.labels[17]), len(answer.neighbours)
    (True, 3)
    """

    row: int | None
    cohort: int
    firmness: float | None
    runner_up: int | None
    stray: bool
    sufficiency: float | None
    follows_rule: bool | None
    conditions: Mapping[str, bool | None]
    evidence: tuple[RowEvidence, ...]
    untypical: tuple[RowValue, ...]
    neighbours: tuple[Neighbour, ...]
    cohorts: Sequence[Cohort] = field(compare=False)
    whole: str = field(compare=False)

    def __repr__(self) -> str:
        return answers.row(self)

    @property
    def name(self) -> Level:
        return self.cohorts[self.cohort].name

    @property
    def summary(self) -> str:
        subject = "The new row" if self.row is None else f"Row {self.row}"
        home = self.cohorts[self.cohort].mention
        if self.stray:
            return f"{subject} is a stray, far from every cohort; it is counted in {home}."
        if self.firmness is None or self.runner_up is None:
            return f"{subject} is in {home}."
        other = self.cohorts[self.runner_up].mention
        if self.firmness >= FIRM:
            return f"{subject} lies firmly in {home} (firmness {self.firmness:.2f})."
        where = "on its border with" if self.firmness < BORDERLINE else "and next nearest to"
        return f"{subject} lies in {home}, {where} {other} (firmness {self.firmness:.2f})."

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        names = ("summary", "row", "cohort", "name", "firmness", "runner_up", "stray")
        return {
            name: plain(getattr(self, name)) for name in (*names, "sufficiency", "follows_rule")
        } | {
            "conditions": dict(self.conditions),
            "evidence": [
                vars(own) | {"evidence": evidence_data(own.evidence)} for own in self.evidence
            ],
            "untypical": [asdict(value) for value in self.untypical],
            "neighbours": [asdict(neighbour) for neighbour in self.neighbours],
        }


def new_vectors(given: Any, model: Model, table: Any = None) -> Vectors:
    """Vectors from the same model, less its `control`. A flat array of its width is one vector."""
    if model.projection:
        rows = _new_rows(given if table is None else table, model)
        vectors = model.controlled(Batch(rows, None, range(len(rows)))).vectors
        assert vectors is not None
        return vectors
    names, width = model.dimensions, model.require_geometry("a new vector").space.dimensions
    if kind_of(given) is Kind.PANDAS_SERIES and len(given) == len(names) > 1:
        given = given if given.dtype == object else given.to_frame().T  # one row of such a frame
    vectors = as_embedding(given, ()).vectors.in_order(names)
    if (vectors.rows, vectors.dimensions) == (width, 1):
        vectors = from_array(vectors.read(slice(0, width)).T)
    if vectors.dimensions != width:
        raise TabeeError(
            f"these vectors have {counted(vectors.dimensions, 'dimension')}, but the explained "
            f"embedding has {width:,}. Pass vectors from the same model."
        )
    if model.control is None:
        return vectors
    rows = pa.table({}) if table is None else _new_rows(table, model)
    if table is not None and len(rows) != vectors.rows:
        raise TabeeError(
            f"the table has {counted(len(rows), 'row')} for {counted(vectors.rows, 'vector')}. "
            "Pass one for each."
        )
    controlled = model.controlled(Batch(rows, vectors, range(vectors.rows))).vectors
    assert controlled is not None
    return controlled


def find_key(rows: CountedRows, key: Any) -> int:
    """The position of the first row that has this key."""
    if isinstance(key, tuple):
        return _find_composite_key(rows, key)
    model, text = rows.model, str(key)
    names = [
        *dict.fromkeys(filter(None, [model.entity, *rows.data.keys, *model.schema.identifiers]))
    ]

    def search(batch: Batch) -> list[tuple[int, int]]:
        places = (pc.index(_keys(batch, name).cast(pa.string()), text).as_py() for name in names)
        return [(n, int(batch.row_numbers[place])) for n, place in enumerate(places) if place >= 0]

    if found := rows.data.source.total(search):
        return min(found)[1]
    where = f"No row has it in {listing([*map(repr, names)])}" if names else "The table has no key"
    raise TabeeError(f"there is no row with the key {key!r}. {where}; give the row's position.")


def _find_composite_key(rows: CountedRows, key: tuple[Any, ...]) -> int:
    names = rows.data.keys
    if len(names) != len(key):
        columns = listing([*map(repr, names)]) or "no column"
        raise TabeeError(f"{key!r} is not a key: the rows are keyed by {columns}.")

    def search(batch: Batch) -> list[int]:
        matches = (
            pc.equal(_keys(batch, name).cast(pa.string()), str(part))
            for name, part in zip(names, key, strict=True)
        )
        place = pc.index(functools.reduce(pc.and_, matches), True).as_py()
        return [int(batch.row_numbers[place])] if place >= 0 else []

    if found := rows.data.source.total(search):
        return min(found)
    raise TabeeError(f"no row has the key {key!r} in {listing([*map(repr, names)])}.")


def _keys(batch: Batch, name: str) -> pa.Array:
    return decoded(Reading(name, "category").read(batch.table))


def _new_rows(table: Any, model: Model) -> pa.Table:
    spelled = [own.name for own in model.schema.with_target if own.reading.spelling]
    return as_table(table, FileOptions(as_text=spelled)).data


def explain_table_row(
    result: "Explanation", rows: CountedRows, row: int, neighbours: int
) -> RowExplanation:
    total = rows.data.table_rows
    position = row + (total if -total <= row < 0 else 0)
    batch = rows_at(rows.data.source, np.array([position])) if 0 <= position < 2**63 else None
    if not batch:
        within = f", that lies in {result.card.whole}" if result.model.parent else ""
        raise TabeeError(
            f"row {row} is not among the explained rows. Give a position in the table, from 0 to "
            f"{total - 1:,}{within}."
        )
    cohort = int(rows.cohort_of(result.k)(batch)[0])
    held = result.model.controlled(batch).vectors
    vector = held.read(slice(0, 1)) if held else None
    return _explain(result, rows, position, batch.table, vector, cohort, neighbours)


def explain_new_row(
    result: "Explanation", rows: CountedRows | None, row: Any, vector: Any, neighbours: int
) -> RowExplanation:
    result.model.require_geometry("a new row")
    if result.model.projection and vector is not None:
        raise TabeeError("this explains a PCA of the table, so a new row takes no vector.")
    if vector is None and not result.model.projection:
        raise TabeeError(
            "a new row needs its vector, as in explain_row(values, vector). For a row of the "
            "table, pass its position."
        )
    if kind_of(row) in (Kind.COLUMNS, Kind.PANDAS_SERIES):
        import pandas as pd

        row = pd.DataFrame([dict(row.items())])  # pandas knows the types of its own scalars
    values: pa.Table = as_table(row).data
    vectors = new_vectors(vector, result.model, values)
    if (len(values), vectors.rows) != (1, 1):
        raise TabeeError(
            f"explain_row got {counted(len(values), 'row')} and {counted(vectors.rows, 'vector')}. "
            "Pass one of each, or use assign for many."
        )
    point = vectors.read(slice(0, 1))
    return _explain(
        result, rows, None, values, point, int(result.assign(vector, values)[0]), neighbours
    )


def _explain(
    result: "Explanation",
    rows: CountedRows | None,
    position: int | None,
    values: pa.Table,
    vector: Array | None,
    cohort: int,
    neighbours: int,
) -> RowExplanation:
    model, firm, runner_up, stray, nearest = result.model, None, None, False, []
    if model.geometry and vector is not None:
        (point,), outliers, _ = model.geometry.space.place(vector)
        centres = model.geometry.means[model.places(model.partition(result.k))]
        (firm, runner_up), stray = _firmness(centres, point, cohort), bool(len(outliers))
        found = _nearest(rows, result.k, point, neighbours + 1) if rows and neighbours else []
        nearest = [
            neighbour
            for neighbour in found
            if neighbour.row != position and (neighbour.distance or not _shares_vectors(model))
        ]
    evidence, untypical = _place_values(result, values, cohort, new=position is None)
    rule = result.cohorts[cohort].rule
    return RowExplanation(
        position,
        cohort,
        firm,
        runner_up,
        stray,
        float(np.mean([own.evidence.sufficiency for own in evidence])) if evidence else None,
        _meets(rule, values) if rule else None,
        {own.text: _meets(own, values) for own in rule.conditions} if rule else {},
        evidence,
        untypical,
        tuple(nearest[:neighbours]),
        result.cohorts,
        result.card.whole,
    )


def _meets(test: Filter, row: pa.Table) -> bool | None:
    needed = {name for leaf in test.predicate.conditions for name in leaf.reading.sources}
    return bool(test.predicate.mask(row)[0]) if needed <= set(row.column_names) else None


def _nearest(rows: CountedRows, k: int, point: Floats, most: int) -> list[Neighbour]:
    """The exact nearest rows; where rows share vectors, one row for each vector."""
    model, cohort_of = rows.model, rows.cohort_of(k)
    space, entity, once = (
        model.require_geometry("a row").space,
        model.entity,
        _shares_vectors(model),
    )

    def search(batch: Batch) -> list[Neighbour]:
        blocks = vector_blocks(model.controlled(batch).vectors)
        squares = np.concatenate([squared_norms(space.place(own)[0] - point) for _, own in blocks])
        if once:
            best = np.sort(np.unique(squares, return_index=True)[1][:most])
        else:
            best = np.sort(np.argpartition(squares, min(most, len(squares) - 1))[:most])
        found = batch.select(best)
        figures = found.row_numbers, np.sqrt(squares[best], dtype=float), cohort_of(found)
        keys = _keys(found, entity).to_pylist() if entity else [None] * len(found)
        return [*map(Neighbour, *(own.tolist() for own in figures), keys)]

    nearest: dict[float, Neighbour] = {}
    for own in sorted(rows.data.source.total(search), key=lambda own: (own.distance, own.row)):
        nearest.setdefault(own.distance if once else own.row, own)
    scale = float(space.scale)  # applied last, as it can make distances infinite
    return [replace(own, distance=own.distance * scale) for own in nearest.values()][:most]


def _shares_vectors(model: Model) -> bool:
    return bool(model.entity or model.constant_per_vector)


def _firmness(centres: Floats, point: Floats, cohort: int) -> tuple[float, int]:
    """How firmly a point lies in a cohort, and the nearest other cohort."""
    distances = np.linalg.norm(centres - point.astype(float), axis=1)
    own, distances[cohort] = distances[cohort], np.inf
    rival = int(distances.argmin())
    return float(max(0, 1 - own / distances[rival])) if distances[rival] else 0.0, rival


def _place_values(
    result: "Explanation", row: pa.Table, cohort: int, *, new: bool
) -> tuple[tuple[RowEvidence, ...], tuple[RowValue, ...]]:
    """The row's values in its cohort's explaining columns, and those that are rare there."""
    card, chosen = result.card, {e.column: e for e in result.cohorts[cohort].evidence}
    placed, rarities = {}, []
    readings = (column.reading for column in card.model.schema.columns)
    row = with_flags(row, (own for own in readings if own.origin in row.column_names))
    for column, table in zip(card.model.schema.columns, card.tables, strict=False):
        if not set(column.reading.sources) <= set(row.column_names):
            if column.name in chosen:
                raise TabeeError(
                    f"the row has no {column.reading.origin!r}, which explains its cohort. Add it."
                )
            continue
        code = int(column.encode(row)[0])
        own = shares(table.counts[card.places[result.k].start + cohort])
        cell, label = column.reading.read(row), bin_labels(column)[0][code]
        if column.reading.split:
            label = f"a {'text' if column.reading.split == terms.WORDS else 'list'} {label}"
        if isinstance(column.bins, Levels):
            strange = code == column.bins.other
        else:
            strange = code < column.bins.ordered_bins and column.bins.beyond(to_numpy(cell)[0])[0]
        value = RowValue(
            column.reading.origin if column.reading.split else column.name,
            label if column.reading.split else cell_text(cell, column.reading.kind),
            label,
            float(own[code]),
            float(shares(table.totals)[code]),
            unseen=bool(table.totals[code] == 0 or (new and strange)),
        )
        if evidence := chosen.get(column.name):
            position = int(np.count_nonzero(table.totals[:code])) if table.totals[code] else None
            placed[column.name] = RowEvidence(
                **vars(value),
                follows_rule=bool(evidence.condition.mask(row)[0]),
                position=position,
                evidence=evidence,
            )
        rarity = -1 if value.unseen else own[own <= own[code]].sum()
        if rarity < RARE:
            rarities.append((rarity, value))
    rarest = [value for _, value in sorted(rarities, key=lambda item: item[0])]
    untypical = [v for rank, v in enumerate(rarest) if v.unseen or rank < MOST_UNTYPICAL]
    return tuple(placed[name] for name in chosen), tuple(untypical)
