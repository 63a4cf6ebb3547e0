"""The one sample in memory on which probes, neighbours and downstream models run."""

import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.backends.streamed import UNSTABLE
from tabee.clustering.space import Space
from tabee.columns.schema import Schema, fit_schema
from tabee.columns.texts import with_texts
from tabee.columns.values import column_title
from tabee.data.record import Data
from tabee.errors import TabeeError, counted, listing, option
from tabee.inputs.arrow import as_floats
from tabee.model.count import finite_vectors
from tabee.model.dependence import Dependence
from tabee.model.find_dependence import find_dependence, with_row_order
from tabee.model.fit import SchemaFitter
from tabee.model.many_levels import with_deciding_levels
from tabee.model.sample import Sample
from tabee.options import Options
from tabee.probing import prediction, words
from tabee.probing.features import FEW_LEVELS, Feature, commonest_first, feature, tree_matrix
from tabee.probing.prediction import Task
from tabee.progress import progress_bar
from tabee.stats.arrays import Bools, Floats, Ints, centred
from tabee.stats.copies import copies
from tabee.stats.probes import Probe, association, recover_by_level
from tabee.stats.reduction import KMEANS_DIMENSIONS, reduced
from tabee.stats.units import Units
from tabee.threads import thread_map

EVALUATION_ROWS = 12_000
FEWEST_ROWS = 30
MOST_UNSEEN = 0.05  # of the rows; inferred units that hide the class of more are not held out

Predictor = Callable[[Bools], Floats]  # from a mask of held-out rows to their predictions


@dataclass(frozen=True, eq=False)
class Embedded:
    """One model's points on the sample. Outliers are not `inside`."""

    batch: Batch
    space: Space
    points: Floats
    inside: Bools
    dependence: Dependence
    units: Units
    _probes: dict[Units, Probe] = field(default_factory=dict)

    def points_of(self, batch: Batch) -> Floats:
        assert batch.vectors is not None
        return self.space.place(batch.vectors.read(slice(0, len(batch))))[0]

    @cached_property
    def vectors(self) -> Ints:
        """For each row that is `inside`, the number of its distinct vector."""
        return Units.of(copies(self.points[self.inside])).labels

    @cached_property
    def individuals(self) -> Units:
        """The copies of a vector, where those are one individual's."""
        return Dependence(copies=self.dependence.copies).units(self.batch, self.points)

    @cached_property
    def probed(self) -> Ints:
        """The rows that probes see: no outliers, and each repeated vector once."""
        return self.individuals.first[self.inside[self.individuals.first]]

    def probe(self, column: str | None = None) -> Probe:
        """The probe that holds out the units on which this column is tested; or single rows."""
        units = self.units.of_column(column) if column else self.individuals
        units = units if len(units) < len(self.individuals) else self.individuals
        if units not in self._probes:
            self._probes[units] = Probe(self.points[self.probed], units.select(self.probed))
        return self._probes[units]

    def recover(self, column: Feature, probe: Probe | None = None) -> float:
        """How well a column can be recovered, from 0 (chance) to 1.

        With a `probe`, only that is tried, and whole numbers are never taken for codes.
        """
        if probe is None and self.is_lookup_of(column):
            return 1.0
        chosen, classes = probe or self.probe(column.name), column.numbers is None
        scores = [chosen.recover(view[self.probed], classes=classes) for view in column.views()]
        if probe is None and column.scattered_levels is not None:
            rows = np.flatnonzero(~column.missing[self.probed])
            if (column.name,) != self.dependence.key:  # one row per unit, or a unit predicts itself
                rows = rows[self.units.of_column(column.name).select(self.probed[rows]).first]
            levels = column.scattered_levels[self.probed[rows]]
            scores.append(recover_by_level(self._components[rows], levels))
        return max(scores)

    @cached_property
    def _components(self) -> Floats:
        """The probed points on their leading principal axes."""
        points = centred(reduced(self.points[self.probed], 32, np.random.default_rng(0)))
        rotated: Floats = points @ np.linalg.eigh(points.T @ points).eigenvectors
        return rotated

    def coverage(self, features: Sequence[Feature]) -> dict[str, float]:
        # Built once, before the threads need them.
        _ = [self.probe(column.name) for column in features], self._components
        recovered = thread_map(self.recover, features)
        return dict(zip((column.name for column in features), recovered, strict=True))

    def is_lookup_of(self, column: Feature) -> bool:
        """Whether each level has a vector of its own, which probes would see on just one row."""
        if column.labels is None or 2 * len(self.probed) > self.inside.sum():
            return False
        levels = column.labels[self.inside]
        pairs = len(np.unique(levels * len(levels) + self.vectors))
        return pairs == len(np.unique(levels)) == len(self.probed) > 1


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The same rows for every model, with the table's columns and target on them.

    With fewer units than `fewest_held_out`, the target's folds split them.
    """

    schema: Schema
    features: list[Feature]
    target: Feature | None
    models: list[Embedded]
    notes: tuple[str, ...]
    seed: int
    fewest_held_out: int = 0

    @cached_property
    def texts(self) -> dict[str, Any]:
        """The weights of the terms in each column of text or tags."""
        table, splits = self.models[0].batch.table, self.schema.texts
        weights = {name: words.tf_idf(table[name], split) for name, split in splits.items()}
        return {name: matrix for name, matrix in weights.items() if matrix is not None}

    @cached_property
    def _topics(self) -> dict[str, Floats]:
        return {name: words.topics(weights) for name, weights in self.texts.items()}

    def coverage(self, model: Embedded) -> dict[str, float]:
        """How well each column can be recovered, be it by its values or by its words or tags."""
        found = model.coverage(self.features)
        for name, topics in self._topics.items():
            found[name] = max(found.get(name, 0.0), model.probe(name).recover(topics[model.probed]))
        return found

    @cached_property
    def individuals(self) -> Units:
        """Rows that have the same vector in every model."""
        labels = [model.individuals.labels for model in self.models]
        return Units.of(np.unique(labels, axis=1, return_inverse=True)[1].ravel())

    @cached_property
    def units(self) -> Units:
        """For all models alike: by any key or slow change that one of them shows."""
        dependent = [m.units for m in self.models if m.dependence.key or m.dependence.slow]
        return min(dependent, key=lambda units: len(units.coarsest), default=self.individuals)

    @cached_property
    def labelled(self) -> Bools:
        assert self.target is not None
        return ~self.target.missing

    @cached_property
    def task(self) -> Task:
        """Predicting the target, on the rows that have one."""
        assert self.target is not None
        numbers, rows = self.target.numbers, self.labelled
        units, different = self.units.coarsest.select(rows), self.individuals.select(rows)
        values = (self.target.unpooled if numbers is None else numbers)[rows]
        distinct = np.unique(values)
        if len(distinct) < 2 or len(different) < FEWEST_ROWS:
            raise TabeeError(
                f"the target {self.target.name!r} has {counted(len(distinct), 'value')} on "
                f"{counted(len(different), 'distinct row')}, which is too little to "
                f"predict. It needs two values and {FEWEST_ROWS} rows."
            )
        # A key that is among the columns is there to predict by, so its values are not held out.
        inferred = [model.dependence for model in self.models if not model.dependence.declared]
        is_predictor = any((c.name,) == found.key for c in self.features for found in inferred)
        held = different if is_predictor or len(units) < self.fewest_held_out else units
        if len(units) < prediction.FOLDS:
            raise TabeeError(
                f"the rows with a target make {counted(len(units), 'unit')}, and tabee needs "
                f"{prediction.FOLDS} to hold some out. Name a finer column in {option('unit')}."
            )
        if numbers is not None and not self.target.holds_classes:
            return prediction.make_task(values / np.abs(distinct).max(), 0, units, self.seed, held)
        if len(distinct) > prediction.MOST_CLASSES:
            raise TabeeError(
                f"the target {self.target.name!r} has {len(distinct):,} classes on {len(values):,} "
                f"rows, and tabee predicts up to {prediction.MOST_CLASSES:,}. Merge the rare ones, "
                "or set them to missing."
            )
        classes = commonest_first(values).astype(float)
        task = prediction.make_task(classes, len(distinct), units, self.seed, held)
        # In a table that is sorted by class, a stretch of rows would hold out a whole class.
        if task.unseen > MOST_UNSEEN and inferred:
            return prediction.make_task(classes, len(distinct), units, self.seed, different)
        return task

    @cached_property
    def by_words(self) -> dict[str, Floats]:
        """For each column of text or tags, what its terms predict of the labelled rows' target."""
        rows = self.labelled
        return {
            name: words.predictions(self.task, terms[rows]) for name, terms in self.texts.items()
        }

    def associations(self, target: Feature) -> dict[str, float]:
        known = ~target.missing
        units, target_codes, says = self.units.select(known), target.unpooled[known], {}
        thinned = units.of_column(target.name).thinned(target_codes)
        for column in self.features:
            codes = column.unpooled[known]
            # Units mislead only as far as both columns are alike within them.
            rows = max(thinned, units.of_column(column.name).thinned(codes), key=np.count_nonzero)
            says[column.name] = association(codes[rows], target_codes[rows])
        return says

    def target_associations(self) -> dict[str, float]:
        """What each column says of the target, be it by its values or by its words or tags."""
        assert self.target is not None
        says, target_codes = self.associations(self.target), self.target.unpooled[self.labelled]
        for name, predicted in self.by_words.items():
            by_words = association(words.binned(self.task, predicted), target_codes)
            says[name] = max(says.get(name, 0.0), by_words)
        return says

    def design(self, *more: Feature) -> Floats:
        """The columns as numbers for a probe."""
        return np.hstack([view for column in (*self.features, *more) for view in column.views()])

    def trees_on(self, points: Floats | None) -> Predictor:
        """Trees on a model's points, or with None, on the raw columns."""
        if points is not None:
            return functools.partial(prediction.trees, self.task, points[self.labelled], [])
        matrix = self._with_words([tree_matrix(self.features)] if self.features else [])
        categories = [column.numbers is None for column in self.features]
        return lambda held_out: prediction.trees(
            self.task, self._with_level_means(matrix, held_out), categories, held_out
        )

    def linear_on(self, points: Floats | None) -> Predictor:
        if points is not None:
            return functools.partial(prediction.linear, self.task, points[self.labelled])
        # Unwinsorised values too, so that a target that is linear in the columns is fitted exactly.
        exact = (
            column.spread_out(column.numbers[~column.missing])
            for column in self.features
            if column.numbers is not None
        )
        views = (view[:, :FEW_LEVELS] for column in self.features for view in column.views())
        matrix = self._with_words([*views, *exact])
        return lambda held_out: prediction.linear(
            self.task, self._with_level_means(matrix, held_out), held_out
        )

    def _with_words(self, columns: Sequence[Floats]) -> Floats:
        """The labelled rows of these, then what each text predicts; with neither, a constant."""
        parts = [*(column[self.labelled] for column in columns), *self.by_words.values()]
        return np.hstack(parts or [np.zeros((self.labelled.sum(), 1))], dtype=np.float32)

    def _with_level_means(self, matrix: Floats, held_out: Bools) -> Floats:
        many = [column.levels for column in self.features if column.has_many_levels]
        levels = np.array(many, np.intp).reshape(len(many), len(self.labelled)).T
        return prediction.with_level_means(self.task, matrix, levels[self.labelled], held_out)

    def predict(self, models: Sequence[Predictor]) -> list[Floats]:
        """Each model's prediction for every labelled row, from the folds that it is not in."""
        task = self.task
        runs = [
            (n, task.folds == fold) for n in range(len(models)) for fold in range(prediction.FOLDS)
        ]
        predicted = np.zeros((len(models), len(task.folds), max(task.classes, 1)))
        with progress_bar("Training", len(runs), " fits") as bar, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="sklearn")  # a rough fit is all that is needed
            results = thread_map(lambda run: models[run[0]](run[1]), runs)
            for (number, held_out), values in zip(runs, results, strict=True):
                predicted[number, held_out] = values
                bar.update()
        return list(predicted)


def evaluate(
    inputs: Sequence[Data],
    options: Options,
    size: int = EVALUATION_ROWS,
    schema_of: SchemaFitter | None = None,
) -> Evaluation:
    """Draw the sample. The inputs hold the same rows, and `test` limits them if it was given."""
    first = inputs[0]
    sources = [held_out(data) for data in inputs]
    if sources[0].rows < FEWEST_ROWS:
        raise TabeeError(
            f"there {'is' if sources[0].rows == 1 else 'are'} {counted(sources[0].rows, 'row')} to "
            f"evaluate on, and tabee needs {FEWEST_ROWS}. Pass more rows"
            f"{', or mark more of them True in test' if 'test' in first.roles else ''}."
        )
    size = min(size, 2**25 // max(source.dimensions for source in sources))
    batches = [source.sample(size, options.seed) for source in sources]
    table = batches[0].table
    schema = (schema_of or fit_schema)(table, len(table), first, options)
    samples = [
        Sample.of(batch, len(batch), len(batch), finite_vectors(batch, data.source), None, options)
        for batch, data in zip(batches, inputs, strict=True)
    ]
    if schema_of is None:
        schema = _with_deciding_keys(with_texts(schema, table, first), samples[0])
    models = [_embedded(schema, *parts) for parts in zip(inputs, batches, samples, strict=True)]
    # A key's number of rows is no input, so nothing is asked of it.
    schema = replace(schema, columns=tuple(c for c in schema.columns if not c.reading.count_of))
    features = [feature(column, table) for column in schema.columns]
    for column, f in zip(schema.columns, features, strict=True):
        if not all(np.array_equal(column.encode(other.table), f.codes) for other in batches[1:]):
            raise TabeeError(UNSTABLE)
    totals = {f.name: np.bincount(f.codes) for f in features}
    varied = {column.name for column in schema.without_constants(totals, ()).columns}
    pool = f"{sources[0].rows:,} {'test ' if 'test' in first.roles else ''}rows"
    used = (
        f"all {pool}"
        if len(table) == sources[0].rows
        else f"a random sample of {len(table):,} of the {pool}"
    )
    return Evaluation(
        schema,
        [f for f in features if f.name in varied],
        feature(schema.target, table) if schema.target else None,
        models,
        (f"Probes, neighbours and models ran on {used}.", *_held_out_whole(models)),
        options.seed,
    )


def _held_out_whole(models: Sequence[Embedded]) -> list[str]:
    """A note on the units, where they make the scores lower than a random split would."""
    dependence = min(models, key=lambda model: len(model.units.coarsest)).dependence
    if dependence.slow:
        what = f"The rows change slowly, so stretches of {dependence.block:,}"
    elif dependence.key and not dependence.lookup:
        what = f"The rows of one {listing([*map(column_title, dependence.key)])}"
    else:
        return []
    advice = f" To choose which rows belong together, use {option('unit')}."
    return [f"{what} count as one.{'' if dependence.declared else advice}"]


def _with_deciding_keys(schema: Schema, sample: Sample) -> Schema:
    """With any skipped column, such as store_id, that decides the vectors, as `explain` does."""
    table, points = sample.table, centred(sample.points)
    keys = with_deciding_levels(
        replace(schema, columns=()), table, points, None, accounted=lambda: 0
    )
    return replace(keys, columns=(*schema.columns, *keys.columns))


def held_out(data: Data) -> Source:
    """The rows that `test` marks, or else all of them."""
    if "test" not in data.roles:
        return data.source
    name = data.roles["test"]

    def marked(batch: Batch) -> Bools:
        flags = numbers_of(batch, name, "test")
        if not np.isin(flags, (0, 1)).all():
            raise TabeeError(
                "test must be True or False on every row: True where no embedder saw it."
            )
        return np.equal(flags, 1)

    return data.source.filter(marked)


def numbers_of(batch: Batch, name: str, role: str) -> Floats:
    """A per-row argument that must hold numbers or booleans."""
    column = batch.table[name]
    try:
        return as_floats(column)
    except (TypeError, ValueError) as error:
        raise TabeeError(f"{role} holds {column.type}. Pass numbers, or True and False.") from error


def _embedded(schema: Schema, data: Data, batch: Batch, body: Sample) -> Embedded:
    """`body` is the batch without its outliers."""
    assert body.space is not None
    assert batch.vectors is not None
    dependence = find_dependence(data, schema, body)
    narrow = reduced(body.points, KMEANS_DIMENSIONS, np.random.default_rng(0))
    dependence = with_row_order(
        dependence, data, schema.with_target, body.with_units(dependence), narrow
    )
    points = body.space.place(batch.vectors.read(slice(0, len(batch))))[0]
    units = dependence.with_exemptions(dependence.units(batch, points), schema.columns)
    inside = np.isin(batch.row_numbers, body.batch.row_numbers)
    return Embedded(batch, body.space, points, inside, dependence, units)
