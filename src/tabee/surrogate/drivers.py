"""The columns that account for the embedding's variance, by forward selection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabee.stats.arrays import Floats, blocks, centred, squared_norms
from tabee.stats.covariates import Covariate
from tabee.stats.sampling import FINE_ROWS, subsample
from tabee.stats.significance import chance_of, robust_ratio
from tabee.stats.units import Units
from tabee.surrogate.design import Design, make_design

LEAST_SHARE = 0.01  # a column that adds less is not worth a reader's time,
SHARE_OF_REST = 1 / 3  # unless it is this much of all that a few dominant columns leave,
FLOOR = 0.001  # and more than this
ALPHA = 0.005  # the chance of any driver in an unrelated table; half of the 1% that is promised
MOST_CANDIDATES = 64  # of a wide table, only the columns that account for most alone compete
TWIN_SHARE = 0.8  # a twin would have added this much of what the driver adds,
TWIN_LEFT = 0.2  # and after the driver it adds at most this much of that
TIE = 0.98  # columns this close are equally good, so the more readable one is the driver
_BLOCK_COLUMNS = 128
_REMAINDER = 16  # dimensions that stand for all those past the principal components
_RIDGE, _DEPENDENT = 1e-9, 1e-4  # a feature with less of its square left repeats earlier ones


@dataclass(frozen=True)
class Driver:
    """A column that organises the embedding, whatever the number of cohorts.

    The vectors are regressed on the table's columns, one column at a time, and each time on the
    column that accounts for most of the variance that is left. All figures are shares of the
    embedding's total variance (R², from 0 to 1), less what an unrelated column with as many bins
    would get by chance.

    Attributes:
        column: The column's name.
        share: What it adds to the drivers before it. The shares of all drivers add up to
            `Explanation.accounted`.
        alone: What it accounts for by itself. This is more than `share` when it overlaps with an
            earlier driver, so these figures do not add up.
        twins: Columns that would have added nearly as much and add little after it, such as a
            diamond's width beside its weight. The data cannot tell which of them the model used.

    For example, `Driver("carat", 0.41, 0.41, ("x", "y"))` followed by
    `Driver("price", 0.03, 0.36, ())` says that size accounts for 41% of the variance, and that
    price matters almost only because it goes with size.
    """

    column: str
    share: float
    alone: float
    twins: tuple[str, ...] = ()


def find_drivers(
    points: Floats,
    covariates: Sequence[Covariate],
    *,
    full: Floats | None = None,
    units: Units | None = None,
) -> tuple[Driver, ...]:
    """The drivers of `points`, of shape (rows, dimensions), in the order of their selection.

    full: the points in all their dimensions, if `points` are only their principal components.
    units: the rows that are not independent evidence. The tests are cluster-robust.
    """
    target = _Target(points, full, units)
    if not covariates or not target.total:
        return ()
    level = ALPHA / len(covariates)
    covariates = [covariate.select(target.rows) for covariate in covariates]
    if len(covariates) > MOST_CANDIDATES:
        shares, p_values = _screen(target, covariates)
        best = np.lexsort([-shares, p_values >= level])[:MOST_CANDIDATES]
        covariates = [covariates[j] for j in np.sort(best)]
    fits = _SingleFits(target, covariates)
    model = _Model(target, fits, level)
    # What a column adds seldom grows, so only the leaders are measured again (lazy greedy).
    alone = np.where(fits.p_values < level, fits.shares, 0)
    adds = {j: float(share) for j, share in enumerate(alone) if fits.design.freedom[j]}
    drivers = []
    while steps := _leading_steps(model, adds):
        chosen = _most_readable(steps, covariates)
        step = steps.pop(chosen)
        del adds[chosen]
        model.add(chosen, step, list(adds))
        twins = []
        for j in sorted(steps, key=lambda j: -steps[j].share):
            adds[j] = model.step(j).share
            if adds[j] <= TWIN_LEFT * step.share and steps[j].share >= TWIN_SHARE * step.share:
                twins.append(covariates[j].name)
                del adds[j]
        name = covariates[chosen].name
        drivers.append(Driver(name, step.share, float(fits.shares[chosen]), tuple(twins)))
    return tuple(drivers)


def shares_alone(
    points: Floats,
    covariates: Sequence[Covariate],
    *,
    full: Floats | None = None,
    units: Units | None = None,
) -> Floats:
    """The share of the variance that each column accounts for by itself, as in `Driver.alone`."""
    target = _Target(points, full, units)
    if not covariates or not target.total:
        return np.zeros(len(covariates))
    return _screen(target, [covariate.select(target.rows) for covariate in covariates])[0]


class _Target:
    """The centred points on the rows that are used, and their units."""

    def __init__(self, points: Floats, full: Floats | None, units: Units | None) -> None:
        self.rows = subsample(len(points), FINE_ROWS)
        self.points = centred(points[self.rows])
        if full is not None and full.shape[1] > points.shape[1]:
            self.points = np.hstack([self.points, _remainder(self.points, full[self.rows])])
        self.scatter = self.points.T @ self.points
        self.total = float(np.trace(self.scatter))
        self.units = units.select(self.rows) if units and units.coarsest.matter else None

    def adjusted(self, explained: Floats, chance: Floats) -> Floats:
        """Adjusted R², from a sum of squares and the share that chance would account for."""
        beyond = (explained / self.total - chance) / np.maximum(1 - chance, 1e-9)
        return np.where(chance < 1 - 1e-6, beyond, 0).clip(0, 1)


def _remainder(components: Floats, full: Floats) -> Floats:
    """A random projection of what the components leave out, with the same variance.

    Text vectors hold most of their variance there. No direction of it stands out, so a few random
    ones give every share closely.
    """
    full = full - full.mean(axis=0)
    left = float(squared_norms(full).sum(dtype=float) - np.vdot(components, components))
    mixers = np.random.default_rng(0).standard_normal((full.shape[1], _REMAINDER), np.float32)
    mixed = centred(full @ mixers)
    mixed -= components @ np.linalg.lstsq(components.T @ components, components.T @ mixed)[0]
    mixed *= np.sqrt(max(left, 0) / (np.vdot(mixed, mixed) or 1))
    return mixed


class _SingleFits:
    """Each column's regression by itself: its sums, chance level, share and p-value."""

    def __init__(self, target: _Target, covariates: Sequence[Covariate]) -> None:
        self.design = design = make_design(covariates)
        points, rows = target.points, len(target.points)
        self.bin_sums, self.value_sums = design.indicators @ points, design.within @ points
        # Each row's squared length gives the observed variance, and their mean the expected one.
        sizes = np.column_stack([squared_norms(points), np.full(rows, target.total / rows)])
        bins, values = _variances(design, sizes)

        def chance() -> Floats:
            squares = design.by_column(bins[:, 1] / design.counts) + values[:, 1]
            return squares * (rows / (rows - 1) / target.total)

        independent, shared = chance(), np.zeros(len(covariates))
        if target.units:
            tested_on = [target.units.of_column(covariate.name) for covariate in covariates]
            for units in (candidate for candidate in {*tested_on} if len(candidate) < rows):
                robust = _variances(design, sizes, units)
                is_tested = np.array([tested is units for tested in tested_on])[:, None]
                bins = np.where(is_tested[design.owners], robust[0], bins)
                values = np.where(is_tested, robust[1], values)
                shared[is_tested[:, 0]] = 1 if units.are_stretches else units.share_between(points)
        others = 1 - design.counts / rows
        statistics = design.by_column(others * robust_ratio(self.bin_sums, *bins.T))
        statistics += robust_ratio(self.value_sums, *values.T)
        self.p_values = chance_of(statistics, design.freedom, target.scatter)
        # The tests take a unit's vectors as all alike. The shares go by how alike they are.
        self.most_chance = chance()
        self.chance = independent + shared * (self.most_chance - independent)
        explained = design.by_column(squared_norms(self.bin_sums) / design.counts)
        self.shares = target.adjusted(explained + squared_norms(self.value_sums), self.chance)


def _variances(design: Design, sizes: Floats, units: Units | None = None) -> tuple[Floats, Floats]:
    """The variance of each bin's and each value's sum, if the units' vectors were unrelated.

    It is Σ (the centred feature's sum over a unit)² × (the unit's size), for each column of sizes.
    """
    from scipy.sparse import csr_array

    rows = len(sizes)
    share = design.counts[:, None] / rows
    if units is None:
        bins = (1 - 2 * share) * (design.indicators @ sizes) + share**2 * (np.ones(rows) @ sizes)
        return bins, np.square(design.within) @ sizes
    copies = units.sizes[:, None]
    if units.are_stretches:  # a sum over one may cancel, yet it is no more than one row's worth
        return _variances(design, sizes * copies[units.labels])
    members = csr_array((np.ones(rows), units.labels, np.arange(rows + 1)))
    sizes, cells = members.T @ sizes / copies, design.indicators @ members
    cross = cells @ (copies * sizes)
    np.square(cells.data, out=cells.data)
    bins = cells @ sizes - 2 * share * cross + share**2 * (copies**2 * sizes).sum(axis=0)
    return bins, np.square(design.within @ members) @ sizes


def _screen(target: _Target, covariates: Sequence[Covariate]) -> tuple[Floats, Floats]:
    """Every column's share alone and its p-value, in bounded memory."""
    fits = (_SingleFits(target, covariates[b]) for b in blocks(len(covariates), _BLOCK_COLUMNS))
    shares, p_values = np.hstack([(fit.shares, fit.p_values) for fit in fits])
    return shares, p_values


class _Step(NamedTuple):
    """What adding a column would do. `basis` combines its features into new orthonormal ones."""

    share: float
    chance: float
    inflation: float
    basis: Floats
    effects: Floats


class _Model:
    """The regression on the drivers so far, held as a block Cholesky factor of the Gram matrix.

    Features are scaled to length 1, and numbered with all the bins first and then the values.
    """

    def __init__(self, target: _Target, fits: _SingleFits, level: float) -> None:
        self._target, self._fits, self._level = target, fits, level
        design, columns = fits.design, len(fits.shares)
        self._lengths = np.append(np.sqrt(design.counts), np.ones(columns))
        self._features = [
            np.append(np.arange(*design.starts[j : j + 2]), design.starts[-1] + j)
            for j in range(columns)
        ]
        self._with_values = np.vstack(
            [design.indicators @ design.within.T, design.within @ design.within.T]
        )
        self._squares: Floats = np.append(np.ones(len(design.counts)), design.within.any(axis=1))
        # Each feature's products with the residuals, and with the model's orthonormal features.
        self._sums = np.vstack([fits.bin_sums, fits.value_sums]) / self._lengths[:, None]
        constant = np.append(np.sqrt(design.counts / len(target.points)), np.zeros(columns))
        self._overlap = constant[:, None]
        self._scatter: Floats = target.scatter
        self._chance = 0.0

    @property
    def left(self) -> float:
        """The share of the variance that is not yet accounted for."""
        return float(np.trace(self._scatter)) / (1 - self._chance) / self._target.total

    def step(self, column: int) -> _Step:
        features = self._features[column]
        overlap = self._overlap[features]
        factor = np.linalg.cholesky(np.diag(self._squares[features] + _RIDGE) - overlap @ overlap.T)
        basis = np.linalg.inv(factor)[factor.diagonal() ** 2 > _DEPENDENT]
        effects = basis @ self._sums[features]
        chance = float(self._fits.chance[column] * len(basis) / self._fits.design.freedom[column])
        explained, left = float(np.vdot(effects, effects)), float(np.trace(self._scatter))
        inflation = float(self._fits.most_chance[column] / (self._fits.chance[column] or 1))
        room = 1 - self._chance - chance
        if room < 1e-6 or not len(basis):
            return _Step(0.0, chance, inflation, basis, effects)
        share = self.left - (left - explained) / room / self._target.total
        return _Step(share, chance, inflation, basis, effects)

    def is_significant(self, step: _Step) -> bool:
        freedom = np.array(len(step.basis))
        expected = np.trace(self._scatter) * step.chance * step.inflation / (1 - self._chance)
        statistic = freedom * np.vdot(step.effects, step.effects) / expected
        return bool(chance_of(statistic, freedom, self._scatter) < self._level)

    def add(self, column: int, step: _Step, rivals: Sequence[int]) -> None:
        """Add a column. After this, only the `rivals` can be measured."""
        design, features = self._fits.design, self._features[column]
        codes, size = design.bins[column] - design.starts[column], len(features) - 1
        gram = np.zeros((len(self._lengths), len(features)))
        for j in rivals:
            first, last = design.starts[j : j + 2]
            table = np.bincount(design.bins[j] * size + codes, minlength=last * size)
            gram[first:last, :size] = table[first * size :].reshape(-1, size)
        gram[len(design.counts) :, :size] = self._with_values[features[:-1]].T
        gram[:, size] = self._with_values[:, column]
        gram /= np.outer(self._lengths, self._lengths[features])
        overlap = (gram - self._overlap @ self._overlap[features].T) @ step.basis.T
        self._overlap = np.hstack([self._overlap, overlap])
        self._sums -= overlap @ step.effects
        self._scatter = self._scatter - step.effects.T @ step.effects
        self._chance += step.chance


def _leading_steps(model: _Model, adds: dict[int, float]) -> dict[int, _Step]:
    """The steps of the best column and of those near it. `adds` is brought up to date."""
    least = float(np.clip(SHARE_OF_REST * model.left, FLOOR, LEAST_SHARE))
    steps: dict[int, _Step] = {}
    for j in sorted(adds, key=lambda j: -adds[j]):
        # When little is left, a column may show that was too faint to see alone.
        if adds[j] < least and model.left * SHARE_OF_REST >= LEAST_SHARE:
            break
        step = model.step(j)
        adds[j] = step.share
        if step.share >= least and model.is_significant(step):
            steps[j], least = step, max(least, TWIN_SHARE * TIE * step.share)
    return {j: step for j, step in steps.items() if step.share >= least}


def _most_readable(steps: dict[int, _Step], covariates: Sequence[Covariate]) -> int:
    """Of the best columns: names before their codes, and a genre before its many subgenres."""
    most = max(step.share for step in steps.values())
    tied = [j for j in sorted(steps) if steps[j].share >= TIE * most]
    tied = [j for j in tied if covariates[j].named] or tied
    fewest = min(len(steps[j].basis) for j in tied)
    coarse = [j for j in tied if len(steps[j].basis) <= 2 * fewest]
    return max(coarse, key=lambda j: round(steps[j].share, 9))
