"""The explained rows and the new ones, counted and sampled by the same model."""

from dataclasses import dataclass, replace

import numpy as np

from tabee.backends.batch import Batch
from tabee.backends.source import Source
from tabee.checks.drift import thresholds
from tabee.checks.drift.histograms import Histograms
from tabee.columns.readings import Column, with_flags
from tabee.model.count import count, label
from tabee.model.grouping import UNASSIGNED
from tabee.model.map_sample import MAP_ROWS, MapSample, comparable_points
from tabee.model.model import Model
from tabee.model.sample import sample_size
from tabee.options import MAX_K
from tabee.results.scorecard import Scorecard
from tabee.stats.arrays import Bools, Floats, Ints, group_sums
from tabee.stats.bins import MAX_LEVELS, Levels
from tabee.stats.copies import copies
from tabee.stats.units import Units


@dataclass(frozen=True, eq=False)
class Variable:
    """A column or the cohorts: the histograms of all rows, and the bin of each sampled row."""

    counts: Histograms
    old_codes: Ints
    new_codes: Ints


@dataclass(frozen=True, eq=False)
class SharedColumn(Variable):
    """A column that both sets have."""

    column: Column

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def origin(self) -> str:
        """The user's column, which for a word or a tag is its text."""
        return self.column.reading.origin

    @property
    def unseen_bins(self) -> Bools:
        """Of a category: the levels that were declared and had no rows, and "other"."""
        return np.append(self.counts.old[:-2] == 0, [True, False])

    @property
    def pooled_counts(self) -> Histograms:
        """With rare levels pooled: chosen for their old counts, they would regress to the mean."""
        bins, counts = self.column.bins, self.counts
        if not isinstance(bins, Levels) or bins.ordered:
            return counts
        least = float(thresholds.LEAST_EXPECTED_OLD)
        if bins.other == MAX_LEVELS:  # then luck chose among levels as common as the rarest listed
            rarest = counts.old[:-2].min() / counts.inflation
            least = max(least, float(rarest + 4 * np.sqrt(rarest)))
        kept = np.append(counts.common(least)[:-1], True)
        return counts.regrouped(np.where(kept, np.arange(bins.size), bins.other), bins.size)


@dataclass(frozen=True, eq=False)
class BothUnits:
    """The units of each sample. They add noise only as far as they do not recur in both sets.

    turnover: the share of the new rows whose units the explained rows lacked.
    """

    old: Units
    new: Units
    turnover: float

    def inflation(self, old_codes: Ints, new_codes: Ints, name: str = "") -> float:
        """The design effect of a variable with these codes in each sample."""
        sides = zip((self.old, self.new), (old_codes, new_codes), strict=True)
        effect = max(units.of_column(name).design_effect(codes) for units, codes in sides)
        return 1 + (effect - 1) * self.turnover


@dataclass(frozen=True, eq=False)
class Sets:
    """Both sets of rows. Counts are of all rows, and the rest is from a uniform sample of each.

    cohorts, points: None if they cannot be had for both sets. The explained rows' points are first.
    aligned: the places in each sample of the rows that have the same position in their tables.
    """

    model: Model
    source: Source
    sample: Batch
    old_rows: int
    columns: list[SharedColumn]
    cohorts: Variable | None
    points: tuple[Floats, Floats] | None
    aligned: tuple[Ints, Ints]
    units: BothUnits

    @property
    def inflation(self) -> float:
        """As in `Histograms`, for a variable that is constant on each unit."""
        return 1 + max(self.units.old.fellows, self.units.new.fellows) * self.units.turnover

    @property
    def fitted_share(self) -> float:
        """The share of the explained rows from which the bins were chosen."""
        return min(sample_size(self.source) / self.old_rows, 1)


def gather(card: Scorecard, k: int, drawn: MapSample, source: Source) -> Sets:
    """Count and sample the new rows. `source` may lack columns, and vectors of the right width."""
    model = card.model
    sample, uniform = source.sample(MAP_ROWS, model.options.seed), slice(drawn.uniform_rows)
    # A key's number of rows says more of a batch's length than of its rows.
    present = {*sample.table.column_names} - {
        c.name for c in model.schema.columns if c.reading.count_of
    }
    places = [j for j, c in enumerate(model.schema.with_target) if {*c.reading.sources} <= present]
    grouping = model.grouping if model.grouping and model.grouping.name in present else None
    columns = [model.schema.with_target[j] for j in places]
    counting = _counting_model(model, [*columns, *filter(None, [grouping])], source, present)
    sample = replace(sample, table=with_flags(sample.table, (c.reading for c in columns)))
    counts = count(counting, source)
    totals = {name: table[: counting.sizes[0]].sum(axis=0) for name, table in counts.tables.items()}
    points = None
    if counting.geometry and drawn.comparable is not None:
        points = drawn.comparable[uniform], comparable_points(sample, model)
    old_rows = int(card.sizes(k).sum())
    units = _both_units(model, drawn, sample, points, (old_rows, source.rows))

    def variable(
        old: Floats, new: Floats, old_codes: Ints, new_codes: Ints, name: str = ""
    ) -> Variable:
        inflation = units.inflation(old_codes, new_codes, name)
        return Variable(Histograms(old, new, inflation), old_codes, new_codes)

    shared = []
    for j, column in zip(places, columns, strict=True):
        codes = drawn.codes[j, uniform], column.encode(sample.table)
        counted = variable(card.tables[j].totals, totals[column.name], *codes, column.name)
        shared.append(SharedColumn(counted.counts, *codes, column))
    cohorts, partition = None, model.partition(k)
    sizes, labels = card.sizes(k).astype(float), partition.number(drawn.labels)[uniform]
    if grouping:  # labels that the explained rows did not have count as unassigned
        bins = np.minimum(np.arange(grouping.bins.size), grouping.bins.size - 2)
        new = group_sums(totals[grouping.name], bins, grouping.bins.size - 1)
        old = sizes if partition.names[-1] == UNASSIGNED else np.append(sizes, 0)
        cohorts = variable(old, new, labels, bins[grouping.encode(sample.table)])
    elif not counting.grouping:
        new = counts.sizes[model.places(partition)]
        cohorts = variable(sizes, new, labels, partition.number(label(model, sample)))
    _, *aligned = np.intersect1d(drawn.positions[uniform], sample.row_numbers, return_indices=True)
    return Sets(
        model,
        source,
        sample,
        old_rows,
        shared,
        cohorts,
        points,
        (aligned[0], aligned[1]),
        units,
    )


def _counting_model(
    model: Model, columns: list[Column], source: Source, present: set[str]
) -> Model:
    """The model for these columns. It puts all rows in one cohort, unless their vectors can."""
    fits = model.geometry and model.geometry.space.dimensions == source.dimensions
    if model.projection:
        fits = {*model.projection.sources} <= present
    one_cohort = Column(columns[0].reading, Levels(()))
    return replace(
        model,
        schema=replace(model.schema, columns=tuple(columns), target=None),
        geometry=model.geometry if fits else None,
        grouping=None if fits and not model.grouping else one_cohort,
    )


def _both_units(
    model: Model,
    drawn: MapSample,
    new: Batch,
    points: tuple[Floats, Floats] | None,
    rows: tuple[int, int],
) -> BothUnits:
    """Both samples' units. Serial dependence is ignored, since a slow change is itself drift."""
    uniform, dependence = slice(drawn.uniform_rows), replace(model.dependence, related=(), slow=())
    old = Units.of(drawn.units[uniform], drawn.uniform_rows / rows[0])
    known = None
    if points:
        known = np.split(copies(np.vstack(points)), [len(points[0])])
        dependence = replace(dependence, copies=dependence.copies or len({*known[0]}) > MAX_K)
    # A key that was only inferred may recur, as a price does, while the repeated rows are new.
    identifies = dependence.declared or dependence.entity or not model.dependence.copies
    keys = dependence.fingerprints(new) if identifies else None
    if drawn.keys is not None and keys is not None:
        known = [drawn.keys[uniform], keys]
    turnover = 1.0
    if known:
        sizes = np.unique(known[0], return_counts=True)[1]
        # Good-Turing: without turnover, this share of new rows would belong to sampled units.
        expected = max(int(sizes[sizes > 1].sum()), 1) / sizes.sum()
        turnover -= min(np.isin(known[1], known[0]).mean() / expected, 1)
    fresh = dependence.units(new, points[1] if points else None, rows[1])
    listed = (dependence.with_exemptions(side, model.schema.columns) for side in (old, fresh))
    return BothUnits(next(listed), next(listed), turnover)
