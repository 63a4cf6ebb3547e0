"""What organises the embedding whatever k is, and whether its rows are in the table's order."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from tabee.clustering.cohorts import Cloud
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import Schema
from tabee.data.record import Data
from tabee.model.entities import find_entity, find_numbered_entity
from tabee.model.many_levels import WORTH_LISTING, deciding_pairs, with_all_levels
from tabee.model.row_order import Misalignment, find_misalignment, may_be_misaligned
from tabee.model.unlisted import with_deciding_key
from tabee.stats.arrays import Ints, centred, one_hot
from tabee.stats.repeats import units
from tabee.stats.serial import slow_columns
from tabee.surrogate.drivers import TIE, Driver, find_drivers


@dataclass(frozen=True)
class Organisation:
    """How the vectors relate to the table as a whole.

    slow: columns that go with the vectors only because both change slowly from row to row.
    entity: the key column, if there is one vector for each of its values.
    """

    drivers: tuple[Driver, ...]
    slow: tuple[str, ...]
    misalignment: Misalignment | None
    entity: str | None

    @property
    def accounted(self) -> float:
        return _accounted(self.drivers)


def find_organisation(
    schema: Schema, table: pa.Table, cloud: Cloud, data: Data, controlled: Collection[str]
) -> tuple[Schema, Organisation]:
    """From a uniform sample in table order, without outliers: its `table` and its `cloud`.

    The schema comes back with all the levels of any many-valued column that proves to matter.
    """
    # A bare table's columns make its vectors, so neither copies nor order can feign a link.
    copies = units(cloud.points) if cloud.repeats.matter and not data.bare else None
    entity = data.keys[0] if len(data.on) == len(data.keys) == 1 and not data.bare else None
    if copies is not None and entity is None:
        entity = find_entity(schema, table, copies)

    def drivers_in(own: Schema) -> tuple[tuple[Driver, ...], tuple[str, ...]]:
        # The entity's key would account for everything, and hide what its vectors have in common.
        columns = [
            column
            for column in own.columns
            if column.reading.origin not in controlled and column.name != entity
        ]
        covariates = as_covariates(columns, table)
        slow = () if data.bare else tuple(slow_columns(cloud.narrow, covariates))
        steady = [covariate for covariate in covariates if covariate.name not in slow]
        find = functools.partial(find_drivers, cloud.narrow, full=cloud.points, units=copies)
        drivers, plain = find(steady), {own.name for own in columns if own.reading.text is None}
        # Words that only echo other columns, as "Mrs" does sex and age, give way to them.
        if any(driver.column not in plain for driver in drivers[:-1]):
            simpler = find([covariate for covariate in steady if covariate.name in plain])
            drivers = simpler if _accounted(simpler) >= TIE * _accounted(drivers) else drivers
        return drivers, slow

    drivers, slow = drivers_in(schema)
    accounted = _accounted(drivers)
    if copies is not None and entity is None and accounted + WORTH_LISTING <= 1:
        entity = find_numbered_entity(schema, table, copies, [own.column for own in drivers])
    if not (slow or entity):
        little_left = accounted + WORTH_LISTING > 1
        kept = {*data.kept, *data.kinds}
        pairs = deciding_pairs(
            schema, table, cloud.narrow, copies, lambda: accounted, kept, pooled_only=little_left
        )
        if (widened := with_all_levels(schema, pairs)) is not schema:
            schema, (drivers, slow) = widened, drivers_in(widened)
        schema, drivers = with_deciding_key(schema, drivers, pairs, table, cloud.points, data)
    suspect = data.by_position and may_be_misaligned(cloud.narrow, _accounted(drivers))
    mistake = find_misalignment(data.source, schema.columns) if suspect else None
    return schema, Organisation(drivers, slow, mistake, entity)


def with_levels_behind(labels: Ints, schema: Schema, table: pa.Table, data: Data) -> Schema:
    """The schema, with all the levels of any many-valued column that decides given cohorts."""
    points = centred(one_hot(labels[None], [int(labels.max()) + 1]).T.astype("f4", order="C"))

    @functools.cache
    def drivers() -> tuple[Driver, ...]:
        return find_drivers(points, as_covariates(schema.columns, table))

    kept = {*data.kept, *data.kinds}
    pairs = deciding_pairs(schema, table, points, None, lambda: _accounted(drivers()), kept)
    if pairs and not any(own.is_seen for own in pairs):
        return with_deciding_key(schema, drivers(), pairs, table, points, data)[0]
    return with_all_levels(schema, pairs)


def _accounted(drivers: Sequence[Driver]) -> float:
    return sum(driver.share for driver in drivers)
