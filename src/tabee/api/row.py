"""The local explanation: why one row lies where it does."""

from dataclasses import asdict, replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.api.analysis import Analysis
from tabee.api.keys import find_key, read_keys
from tabee.api.new_rows import assign, one_new_row
from tabee.backends.batch import Batch
from tabee.backends.sampling import rows_at
from tabee.errors import TabeeError
from tabee.model.count import vector_blocks
from tabee.model.model import Model
from tabee.model.rows import CountedRows
from tabee.options import whole_number
from tabee.results.conditions import Filter
from tabee.results.row import Neighbour, RowFacts, RowValue, row_values
from tabee.stats.arrays import Array, Floats, squared_norms
from tabee.stats.bins import Level
from tabee.views import answers
from tabee.views.export import evidence_data, plain

NEIGHBOURS = 5


class RowExplanation(RowFacts):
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

    def __repr__(self) -> str:
        return answers.row(self)

    @property
    def name(self) -> Level:
        return self.cohorts[self.cohort].name

    @property
    def summary(self) -> str:
        return answers.row_summary(self)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        names = ("summary", "row", "cohort", "name", "firmness", "runner_up", "stray")
        return {
            name: plain(getattr(self, name)) for name in (*names, "sufficiency", "follows_rule")
        } | {
            "conditions": dict(self.conditions),
            "evidence": [
                _value_data(item) | {"evidence": evidence_data(item.evidence)}
                for item in self.evidence
            ],
            "untypical": [_value_data(value) for value in self.untypical],
            "neighbours": [asdict(neighbour) for neighbour in self.neighbours],
        }


def _value_data(value: RowValue) -> dict[str, Any]:
    return {name: figure for name, figure in vars(value).items() if name != "cell"}


def explain_row(
    analysis: Analysis, row: Any, vector: Any = None, key: Any = None, neighbours: int = NEIGHBOURS
) -> RowExplanation:
    """The explanation of a row that is given by its key, by its position, or by its values."""
    neighbours = whole_number("neighbours", neighbours, 0)
    if key is not None or isinstance(row, str):
        keyed = analysis.require_rows("explain_row")
        return _table_row(analysis, keyed, find_key(keyed, row if key is None else key), neighbours)
    if isinstance(row, Integral) and not isinstance(row, bool) and vector is None:
        return _table_row(analysis, analysis.require_rows("explain_row"), int(row), neighbours)
    rows = analysis.require_rows("explain_row") if analysis.counted and neighbours else None
    values, vectors = one_new_row(row, vector, analysis.model)
    cohort = int(assign(vectors, analysis.model, analysis.k)[0])
    return _explain(analysis, rows, None, values, vectors.read(slice(0, 1)), cohort, neighbours)


def _table_row(analysis: Analysis, rows: CountedRows, row: int, neighbours: int) -> RowExplanation:
    total = rows.data.table_rows
    position = row + (total if -total <= row < 0 else 0)
    batch = rows_at(rows.data.source, np.array([position])) if 0 <= position < 2**63 else None
    if not batch:
        within = f", that lies in {analysis.card.whole}" if analysis.model.parent else ""
        raise TabeeError(
            f"row {row} is not among the explained rows. Give a position in the table, from 0 to "
            f"{total - 1:,}{within}."
        )
    cohort = int(rows.cohort_of(analysis.k)(batch)[0])
    held = analysis.model.controlled(batch).vectors
    vector = held.read(slice(0, 1)) if held else None
    return _explain(analysis, rows, position, batch.table, vector, cohort, neighbours)


def _explain(
    analysis: Analysis,
    rows: CountedRows | None,
    position: int | None,
    values: pa.Table,
    vector: Array | None,
    cohort: int,
    neighbours: int,
) -> RowExplanation:
    model, firm, runner_up, stray, nearest = analysis.model, None, None, False, []
    if model.geometry and vector is not None:
        (point,), outliers, _ = model.geometry.space.place(vector)
        centres = model.geometry.means[model.places(model.partition(analysis.k))]
        (firm, runner_up), stray = _firmness(centres, point, cohort), bool(len(outliers))
        found = _nearest(rows, analysis.k, point, neighbours + 1) if rows and neighbours else []
        nearest = [
            neighbour
            for neighbour in found
            if neighbour.row != position and (neighbour.distance or not _shares_vectors(model))
        ]
    evidence, untypical = row_values(
        analysis.card, analysis.facts, values, cohort, new=position is None
    )
    rule = analysis.cohorts[cohort].rule
    return RowExplanation(
        position,
        cohort,
        firm,
        runner_up,
        stray,
        float(np.mean([item.evidence.sufficiency for item in evidence])) if evidence else None,
        _meets(rule, values) if rule else None,
        {leaf.text: _meets(leaf, values) for leaf in rule.conditions} if rule else {},
        evidence,
        untypical,
        tuple(nearest[:neighbours]),
        analysis.cohorts,
        analysis.card.whole,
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
        squares = np.concatenate(
            [squared_norms(space.place(part)[0] - point) for _, part in blocks]
        )
        if once:
            best = np.sort(np.unique(squares, return_index=True)[1][:most])
        else:
            best = np.sort(np.argpartition(squares, min(most, len(squares) - 1))[:most])
        found = batch.select(best)
        figures = found.row_numbers, np.sqrt(squares[best], dtype=float), cohort_of(found)
        keys = read_keys(found, entity).to_pylist() if entity else [None] * len(found)
        return [*map(Neighbour, *(figure.tolist() for figure in figures), keys, strict=False)]

    nearest: dict[float, Neighbour] = {}
    for near in sorted(rows.data.source.total(search), key=lambda near: (near.distance, near.row)):
        nearest.setdefault(near.distance if once else near.row, near)
    scale = float(space.scale)  # applied last, as it can make distances infinite
    return [replace(near, distance=near.distance * scale) for near in nearest.values()][:most]


def _shares_vectors(model: Model) -> bool:
    return bool(model.entity or model.constant_per_vector)


def _firmness(centres: Floats, point: Floats, cohort: int) -> tuple[float, int]:
    """How firmly a point lies in a cohort, and the nearest other cohort."""
    distances = np.linalg.norm(centres - point.astype(float), axis=1)
    to_own, distances[cohort] = distances[cohort], np.inf
    rival = int(distances.argmin())
    return float(max(0, 1 - to_own / distances[rival])) if distances[rival] else 0.0, rival
