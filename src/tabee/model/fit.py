"""Fit bins and cohorts on a sample, then settle the model by the counts of all rows."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tabee.backends.batch import Batch, joined
from tabee.backends.sampling import rows_at
from tabee.clustering.assigners import pocket_counts
from tabee.clustering.fit import Clustering, Hindsight, fit_clustering
from tabee.clustering.pockets import Lookout
from tabee.columns.schema import Schema, fit_schema
from tabee.columns.texts import with_texts
from tabee.columns.vocabulary import with_terms
from tabee.data.record import Data
from tabee.errors import TabeeError, option
from tabee.model import notes
from tabee.model.count import Counts, count, finite_vectors
from tabee.model.grouping import find_grouping, given_labels
from tabee.model.model import UNASSIGNED, Model, Partition
from tabee.model.organisation import find_organisation, with_levels_behind
from tabee.model.sample import fitting_sample
from tabee.options import Options
from tabee.stats.arrays import Floats, Ints, group_sums, one_hot
from tabee.threads import single_blas
from tabee.transforms.control import fit_control
from tabee.transforms.projection import fit_projection

# From the sampled table, how many of its rows are a uniform draw, and the input and its options.
SchemaFitter = Callable[[pa.Table, int, Data, Options], Schema]


@single_blas()
def fit_and_count(
    data: Data, options: Options, schema_of: SchemaFitter = fit_schema
) -> tuple[Model, Counts]:
    """Fit and count; and again only if the count shows a missed pocket or too small a cohort."""
    model, lookout = fit(data, options, schema_of)
    counts, missed = count(model, data.source, lookout), None
    if lookout and counts.far and (missed := lookout.missed(counts.far, data.source.rows)):
        model, _ = fit(data, options, schema_of, Hindsight(missed))
        counts = count(model, data.source)
    if options.min_size and counts.sizes[counts.sizes > 0].min() < options.min_size:
        model, _ = fit(data, options, schema_of, Hindsight(missed, counts.sizes))
        counts = count(model, data.source)
    return _settled(model, counts, data), counts


@single_blas()
def fit(
    data: Data,
    options: Options,
    schema_of: SchemaFitter = fit_schema,
    hindsight: Hindsight | None = None,
) -> tuple[Model, Lookout | None]:
    """A model from one sample of the rows, and the lookout for pockets that the sample missed."""
    source, name = data.source, data.roles.get("cohorts")
    if name is not None and options.min_size:
        raise TabeeError(
            f"{option('min_size')} merges the cohorts that tabee finds, and yours are given. Leave "
            "it out, and merge their labels yourself."
        )
    grouping, sizes = (None, {}) if name is None else find_grouping(source, name)
    sample, uniform_rows = fitting_sample(source, grouping, list(sizes.values()), options.seed)
    if hindsight and hindsight.missed:
        more = np.setdiff1d(hindsight.missed.positions, sample.row_numbers)
        sample = joined([sample, rows_at(source, more)])
    vectors = finite_vectors(sample, source) if sample.vectors else None
    schema = schema_of(sample.table, uniform_rows, data, options)
    schema = schema.require_columns() if data.bare else with_texts(schema, sample.table, data)
    clustering = organisation = control = projection = None
    controlled = schema.named(options.control, "control")
    if data.bare:
        inputs = [column for column in schema.columns if column not in controlled]
        projection = fit_projection(inputs, sample.table[:uniform_rows])
        vectors = projection.project(sample.table)
    if options.control:
        if vectors is None:
            raise TabeeError(f"{option('control')} works on vectors. Pass an embedding too.")
        cosine = options.metric == "cosine"
        control = fit_control(controlled, sample.table, vectors, cosine=cosine)
        vectors = control.subtract(sample.table, vectors)
    given = given_labels(grouping, sample)[0] if grouping else None
    if vectors is not None:
        clustering = fit_clustering(vectors, source.rows, options, given, uniform_rows, hindsight)
    if schema.texts:
        schema = _with_terms(schema, sample, clustering, given, options)
        _refuse_controlled_texts(schema, control.names if control else ())
        sample = replace(sample, table=schema.with_flags(sample.table))
    if clustering:
        uniform = clustering.inside < uniform_rows
        rows = clustering.inside[uniform]
        table = sample.table if len(rows) == len(sample) else sample.select(rows).table
        schema, organisation = find_organisation(
            schema, table, clustering.cloud.only(uniform), data, control.names if control else ()
        )
    elif given is not None:
        schema = with_levels_behind(given[:uniform_rows], schema, sample.table[:uniform_rows], data)
    schema.require_columns()
    if clustering and not grouping:
        partitions = _clustered(clustering)
    else:
        shape = clustering and clustering.shapes[0]
        partitions = (Partition(tuple(sizes), 0, np.arange(len(sizes)), shape),)
    independent, constant_per_vector = _repeats(
        sample.table, schema, None if data.bare else clustering
    )
    disclosed = [
        *notes.of_sample(len(sample), uniform_rows < source.rows, grouping is None),
        *(notes.of_projection() if projection else ()),
        *notes.of_levels(schema),
        *notes.of_slow_columns(organisation.slow if organisation else ()),
        *(notes.of_clustering(clustering, bool(independent)) if clustering else ()),
    ]
    model = Model(
        options,
        schema,
        partitions,
        clustering and clustering.geometry,
        grouping,
        independent,
        constant_per_vector,
        data.matched,
        data.on,
        data.parent,
        data.dimensions,
        (*data.notes, *disclosed),
        organisation,
        control,
        projection,
    )
    return model, clustering.lookout if clustering else None


def _with_terms(
    schema: Schema,
    sample: Batch,
    clustering: Clustering | None,
    given: Ints | None,
    options: Options,
) -> Schema:
    """The words and tags depend on the cohorts: those that were clustered, or else `given`."""
    if clustering is None:
        assert given is not None
        members = one_hot(given[None], [int(given.max()) + 1])
        return with_terms(schema, sample.table, members, np.ones(len(sample)), options)
    members = one_hot(clustering.labels, clustering.geometry.assigner.sizes)
    inside = sample.select(clustering.inside) if len(clustering.inside) < len(sample) else sample
    return with_terms(schema, inside.table, members, clustering.repeats.independent, options)


def _refuse_controlled_texts(schema: Schema, controlled: Collection[str]) -> None:
    """Only its few repeated cells would be taken out, and the result would claim more."""
    for name in controlled:
        if name in schema.texts and name in schema.skipped:
            raise TabeeError(
                f"{option('control')} cannot take out {name!r}, which holds free text or tags. Add "
                "a true-or-false column for each word or tag that matters, and name those."
            )


def _clustered(clustering: Clustering) -> tuple[Partition, ...]:
    partitions = []
    for slot, size in enumerate(clustering.geometry.assigner.sizes):
        names = (*range(size - 1), UNASSIGNED if clustering.noisy[slot] else size - 1)
        partitions.append(Partition(names, slot, np.arange(size), clustering.shapes[slot]))
    return tuple(partitions)


def _repeats(
    sample: pa.Table, schema: Schema, clustering: Clustering | None
) -> tuple[dict[str, Floats], tuple[str, ...]]:
    """`Model.independent` and `Model.constant_per_vector`."""
    if clustering is None or not clustering.repeats.matter:
        return {}, ()
    sizes = clustering.geometry.assigner.sizes
    members = np.ascontiguousarray(one_hot(clustering.labels, sizes).T, float)
    independent, constant = {}, []
    for column in schema.with_target:
        codes = column.encode(sample)[clustering.inside]
        if (weights := clustering.repeats.weights(codes)) is not None:
            independent[column.name] = group_sums(members, codes, column.bins.size, weights).T
            if column is not schema.target and clustering.repeats.fixes(codes):
                constant.append(column.reading.origin)
    return independent, tuple(dict.fromkeys(constant))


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
