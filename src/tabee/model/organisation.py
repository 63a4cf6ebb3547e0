"""What organises the embedding whatever k is, and whether its rows are in the table's order."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tabee.clustering.cohorts import Cloud
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import Schema
from tabee.data.record import Data
from tabee.model.dependence import Dependence
from tabee.model.many_levels import WORTH_LISTING, deciding_pairs, with_all_levels
from tabee.model.row_order import Misalignment, find_misalignment, may_be_misaligned
from tabee.model.sample import Sample
from tabee.model.unlisted import with_deciding_key
from tabee.stats.bins import Levels
from tabee.surrogate.drivers import TIE, Driver, find_drivers


@dataclass(frozen=True)
class Organisation:
    """How the vectors relate to the table as a whole."""

    drivers: tuple[Driver, ...]
    misalignment: Misalignment | None

    @property
    def accounted(self) -> float:
        return _accounted(self.drivers)


def find_organisation(
    schema: Schema,
    sample: Sample,
    cloud: Cloud,
    dependence: Dependence,
    data: Data,
    controlled: Collection[str],
) -> tuple[Schema, Organisation]:
    """From a uniform `sample` and its `cloud`.

    The schema comes back with all the levels of any many-valued column that proves to matter.
    """
    table, units = sample.table, sample.units
    # In an event log each entity counts once, however many rows it has.
    rows = units.first if dependence.lookup else slice(None)

    def drivers_in(candidate: Schema) -> tuple[Driver, ...]:
        # The entity's key would account for everything, and hide what its vectors have in common.
        columns = [
            column
            for column in candidate.columns
            if column.reading.origin not in controlled
            and not (column.name == dependence.entity and isinstance(column.bins, Levels))
        ]
        covariates = [covariate.select(rows) for covariate in as_covariates(columns, table)]
        tested = dependence.with_exemptions(units, columns)
        find = functools.partial(
            find_drivers,
            cloud.narrow[rows],
            full=cloud.points[rows],
            units=tested.select(rows) if dependence.lookup else tested,
        )
        drivers, plain = find(covariates), {c.name for c in columns if c.reading.text is None}
        # Words that only echo other columns, as "Mrs" does sex and age, give way to them.
        if any(driver.column not in plain for driver in drivers[:-1]):
            simpler = find([covariate for covariate in covariates if covariate.name in plain])
            drivers = simpler if _accounted(simpler) >= TIE * _accounted(drivers) else drivers
        return drivers

    drivers = drivers_in(schema)
    if not (dependence.slow or dependence.entity):
        accounted, kept = _accounted(drivers), {*data.kept, *data.kinds}
        pairs = deciding_pairs(
            schema,
            table,
            cloud.narrow,
            cloud.units.labels,
            lambda: accounted,
            kept,
            pooled_only=accounted + WORTH_LISTING > 1,
        )
        if (widened := with_all_levels(schema, pairs)) is not schema:
            schema, drivers = widened, drivers_in(widened)
        schema, drivers = with_deciding_key(schema, drivers, pairs, table, cloud.points, data)
    suspect = data.by_position and may_be_misaligned(cloud.narrow, _accounted(drivers))
    mistake = find_misalignment(data.source, schema.columns) if suspect else None
    return schema, Organisation(drivers, mistake)


def with_levels_behind(schema: Schema, sample: Sample, data: Data) -> Schema:
    """The schema, with all the levels of any many-valued column that decides given cohorts."""
    table, points = sample.table, sample.points

    @functools.cache
    def drivers() -> tuple[Driver, ...]:
        return find_drivers(points, as_covariates(schema.columns, table))

    kept = {*data.kept, *data.kinds}
    pairs = deciding_pairs(schema, table, points, None, lambda: _accounted(drivers()), kept)
    if pairs and not any(candidate.is_seen for candidate in pairs):
        return with_deciding_key(schema, drivers(), pairs, table, points, data)[0]
    return with_all_levels(schema, pairs)


def _accounted(drivers: Sequence[Driver]) -> float:
    return sum(driver.share for driver in drivers)
