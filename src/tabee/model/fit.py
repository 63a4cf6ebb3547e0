"""Fit bins and cohorts on a sample, then settle the model by the counts of all rows."""

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tabee.clustering.assigners import pocket_counts
from tabee.clustering.cohorts import Cloud
from tabee.clustering.fit import Clustering, Feedback, fit_clustering
from tabee.clustering.pockets import PocketSearch
from tabee.columns.readings import Column
from tabee.columns.schema import Schema, fit_schema
from tabee.columns.texts import with_texts
from tabee.columns.vocabulary import with_terms
from tabee.data.record import Data
from tabee.errors import TabeeError, option
from tabee.model import notes
from tabee.model.count import Counts, count, finite_vectors
from tabee.model.dependence import Dependence, independent_counts
from tabee.model.entities import with_levels_of_entities
from tabee.model.find_dependence import find_dependence, with_row_order
from tabee.model.grouping import UNASSIGNED, find_grouping, given_labels
from tabee.model.model import Model, Partition
from tabee.model.organisation import find_organisation, with_levels_behind
from tabee.model.sample import Sample, fitting_sample
from tabee.options import Options
from tabee.stats.arrays import Array, Floats, Ints, one_hot
from tabee.stats.bins import Level, Ranges
from tabee.threads import single_blas
from tabee.transforms.control import Control, fit_control
from tabee.transforms.projection import Projection, fit_projection

# From the sampled table, how many of its rows are a uniform draw, and the input and its options.
SchemaFitter = Callable[[pa.Table, int, Data, Options], Schema]


@single_blas()
def fit_and_count(
    data: Data, options: Options, schema_of: SchemaFitter = fit_schema
) -> tuple[Model, Counts]:
    """Fit and count; and again only if the count shows a missed pocket or too small a cohort."""
    model, pocket_search = fit(data, options, schema_of)
    counts, missed = count(model, data.source, pocket_search), None
    if (
        pocket_search
        and counts.far
        and (missed := pocket_search.missed(counts.far, data.source.rows))
    ):
        model, _ = fit(data, options, schema_of, Feedback(missed))
        counts = count(model, data.source)
    if options.min_size and counts.sizes[counts.sizes > 0].min() < options.min_size:
        model, _ = fit(data, options, schema_of, Feedback(missed, counts.sizes))
        counts = count(model, data.source)
    return _settled(model, counts, data), counts


@single_blas()
def fit(
    data: Data,
    options: Options,
    schema_of: SchemaFitter = fit_schema,
    feedback: Feedback | None = None,
) -> tuple[Model, PocketSearch | None]:
    """A model from one sample of the rows, and the search for pockets that the sample missed."""
    missed = feedback.missed if feedback else None
    grouping, sizes = _given_cohorts(data, options)
    batch, drawn = fitting_sample(data.source, grouping, [*sizes.values()], options.seed, missed)
    vectors = finite_vectors(batch, data.source) if batch.vectors else None
    schema = schema_of(batch.table, drawn, data, options)
    schema = schema.require_columns() if data.bare else with_texts(schema, batch.table, data)
    projection, control, vectors = _transformed(vectors, batch.table, drawn, schema, data, options)
    controlled = control.names if control else ()
    given = given_labels(grouping, batch) if grouping else None
    sample = Sample.of(batch, drawn, data.source.rows, vectors, given, options, missed)

    dependence = find_dependence(data, schema, sample.uniform)
    sample = sample.with_units(dependence)
    if dependence.lookup:
        schema = with_levels_of_entities(schema, sample, dependence.key, options)

    clustering, partitions = _cohorts(sample, dependence, given, sizes, options, feedback)
    labels = clustering.labels if clustering else np.asarray(given)
    members = functools.cache(lambda: one_hot(labels, [partition.k for partition in partitions]))
    if schema.texts:
        schema = with_terms(schema, sample.table, members(), sample.units.worth, options)
        _refuse_controlled_texts(schema, controlled)
        sample = sample.with_flags(schema)

    organisation = None
    if clustering:
        cloud = clustering.cloud.only(sample.is_uniform)
        dependence = with_row_order(dependence, data, schema.columns, sample.uniform, cloud.narrow)
        sample = sample.with_stretches(dependence)
        schema, organisation = find_organisation(
            schema, sample.uniform, cloud, dependence, data, controlled
        )
        amounts = {column.name for column in schema.columns if isinstance(column.bins, Ranges)}
        if dependence.entity in amounts & {driver.column for driver in organisation.drivers}:
            dependence = replace(dependence, lookup=False, entity=None)  # an amount, after all
    else:
        schema = with_levels_behind(schema, sample.uniform, data)

    independent, constant = _evidence(
        schema.require_columns(), sample, dependence, members, clustering
    )
    disclosed = [
        *notes.of_sample(len(batch), drawn < data.source.rows, grouping is None),
        *(notes.of_projection() if projection else ()),
        *notes.of_levels(schema),
        *(clustering.notes if clustering else ()),
        *notes.of_units(dependence, sample.units, bool(independent)),
    ]
    model = Model(
        options,
        schema,
        partitions,
        clustering and clustering.geometry,
        grouping,
        independent,
        constant,
        data.matched,
        data.on,
        data.parent,
        data.dimensions,
        (*data.notes, *disclosed),
        organisation,
        control,
        projection,
        dependence,
    )
    return model, clustering.pocket_search if clustering else None


def _given_cohorts(data: Data, options: Options) -> tuple[Column | None, dict[Level, int]]:
    """The column of the user's labels, if there is one, and the rows of each."""
    if (name := data.roles.get("cohorts")) is None:
        return None, {}
    if options.min_size:
        raise TabeeError(
            f"{option('min_size')} merges the cohorts that tabee finds, and yours are given. Leave "
            "it out, and merge their labels yourself."
        )
    return find_grouping(data.source, name)


def _transformed(
    vectors: Array | None,
    table: pa.Table,
    uniform_rows: int,
    schema: Schema,
    data: Data,
    options: Options,
) -> tuple[Projection | None, Control | None, Array | None]:
    """Any PCA that makes the vectors, any effect that is taken out of them, and what is left."""
    projection, controlled = None, schema.named(options.control, "control")
    if data.bare:
        inputs = [column for column in schema.columns if column not in controlled]
        projection = fit_projection(inputs, table[:uniform_rows])
        vectors = projection.project(table)
    if not options.control:
        return projection, None, vectors
    if vectors is None:
        raise TabeeError(f"{option('control')} works on vectors. Pass an embedding too.")
    control = fit_control(controlled, table, vectors, cosine=options.metric == "cosine")
    return projection, control, control.subtract(table, vectors)


def _refuse_controlled_texts(schema: Schema, controlled: Collection[str]) -> None:
    """Only its few repeated cells would be taken out, and the result would claim more."""
    for name in controlled:
        if name in schema.texts and name in schema.skipped:
            raise TabeeError(
                f"{option('control')} cannot take out {name!r}, which holds free text or tags. Add "
                "a true-or-false column for each word or tag that matters, and name those."
            )


def _cohorts(
    sample: Sample,
    dependence: Dependence,
    given: Ints | None,
    sizes: Mapping[Level, int],
    options: Options,
    feedback: Feedback | None,
) -> tuple[Clustering | None, tuple[Partition, ...]]:
    """The geometry, if there are vectors; and the partition that was given, or one for each k."""
    clustering = None
    if sample.space:
        individuals = dependence.of_individuals
        units = (sample if individuals == dependence else sample.with_units(individuals)).units
        cloud = Cloud(sample.points, sample.rows, np.random.default_rng(options.seed), units)
        labels = None if given is None else given[0]
        clustering = fit_clustering(
            sample.space, cloud, sample.is_uniform, options, labels, feedback
        )
    if sizes or not clustering:
        shape = clustering and clustering.shapes[0]
        return clustering, (Partition(tuple(sizes), 0, np.arange(len(sizes)), shape),)
    partitions = []
    for slot, size in enumerate(clustering.geometry.assigner.sizes):
        names = (*range(size - 1), UNASSIGNED if clustering.noisy[slot] else size - 1)
        partitions.append(Partition(names, slot, np.arange(size), clustering.shapes[slot]))
    return clustering, tuple(partitions)


def _evidence(
    schema: Schema,
    sample: Sample,
    dependence: Dependence,
    members: Callable[[], Floats],
    clustering: Clustering | None,
) -> tuple[dict[str, Floats], tuple[str, ...]]:
    """`Model.independent` and `Model.constant_per_vector`."""
    units = dependence.with_exemptions(sample.units, schema.columns)
    if not units.coarsest.matter:
        return {}, ()
    codes = {column: column.encode(sample.table) for column in schema.with_target}
    constant = []
    if clustering and dependence.copies:
        held = clustering.cloud.units.hold_constant
        constant = [column.reading.origin for column in schema.columns if held(codes[column])]
    return independent_counts(codes, members(), units), tuple(dict.fromkeys(constant))


def _settled(model: Model, counts: Counts, data: Data) -> Model:
    """The model with cohorts numbered by size, and without empty cohorts or constant columns."""
    first = model.places(model.partitions[0])
    totals = {name: table[first].sum(axis=0) for name, table in counts.tables.items()}
    schema = model.schema.without_constants(totals, data.kept).require_columns()
    by_k: dict[int, Partition] = {}
    for fitted in model.partitions:
        partition = fitted
        if model.geometry and not model.grouping:
            pockets = pocket_counts(model.geometry.assigner)[fitted.slot]
            partition = _by_size(fitted, counts.sizes[model.places(fitted)], pockets)
        if partition.k > 1:
            by_k.setdefault(partition.k, partition)
    if not by_k and model.options.min_size:
        raise TabeeError(
            f"{option('min_size', model.options.min_size)} leaves all {data.source.rows:,} rows in "
            "one cohort. Use a smaller one."
        )
    if not by_k:
        raise TabeeError("the clustering put every row in one cohort. Try another k or method.")
    partitions = tuple(by_k[k] for k in sorted(by_k))
    disclosed = (*model.notes, *notes.of_counts(counts))
    return replace(model, schema=schema, partitions=partitions, notes=disclosed)


def _by_size(partition: Partition, rows: Floats, pockets: int) -> Partition:
    """The largest cohort first, with the pockets and the unassigned rows last."""
    unassigned = np.array([name == UNASSIGNED for name in partition.names])
    order = np.lexsort([-rows, partition.labels >= partition.k - pockets, unassigned])
    order = order[rows[order] > 0]
    names = tuple(UNASSIGNED if unassigned[old] else new for new, old in enumerate(order))
    return replace(partition, names=names, labels=partition.labels[order])
