"""What the checks for drift return, and what each change can follow from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabee.checks.causes import Anomaly, Stage
from tabee.checks.drift import thresholds
from tabee.checks.drift.conversions import Conversion
from tabee.checks.drift.sets import Variable
from tabee.results.conditions import Rule
from tabee.results.quotes import Value, Where
from tabee.stats.arrays import Bools, Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Change(Anomaly):
    """A difference between the explained rows and the new ones.

    variable: the column or the cohorts whose histogram changed, if it is about one.
    novel: a mask of the sampled new rows that it affects, if it affects only some.
    """

    stage = Stage.TABLE

    variable: Variable | None = field(default=None, repr=False)
    novel: Bools | None = field(default=None, repr=False)

    @property
    def moves_all_vectors(self) -> bool:
        return False

    def follows_from(self, other: Anomaly) -> bool:
        """By the same rows, by the same columns, or by the histogram that `other` predicts."""
        if not isinstance(other, Change) or (self.variable and self.variable is other.variable):
            return False
        if self.novel is not None and other.novel is not None:
            overlap = other.novel[self.novel]
            return bool(len(overlap) and overlap.mean() >= thresholds.ACCOUNTED_FOR)
        same_column = {*other.columns} & {*self.columns}
        if same_column and other.size >= thresholds.ACCOUNTED_FOR * self.size:
            return True
        return self.variable is not None and other.accounts_for(self.variable)

    def cause_among(self, others: Sequence[Anomaly]) -> Anomaly | None:
        """Once all the vectors have moved, any change among them is put down to that."""
        cause = super().cause_among(others)
        if cause or self.stage < Stage.MAPPING:
            return cause
        return next((c for c in others if isinstance(c, Change) and c.moves_all_vectors), None)

    def accounts_for(self, effect: Variable) -> bool:
        """Whether this change alone would give most of the change in a histogram."""
        if self.novel is not None:
            if self.stage >= Stage.MAPPING and self.size >= effect.counts.moved:
                return True
            rows = np.bincount(effect.new_codes[self.novel], minlength=len(effect.counts.old))
            departure = rows / (rows.sum() or 1) - effect.counts.shares[0]
            if _is_most_of(self.size * departure, effect):
                return True
        return self.variable is not None and reweighting_explains(self.variable, effect)


def reweighting_explains(cause: Variable, effect: Variable) -> bool:
    """Whether the old rows, reweighted to the new shares of `cause`, change as `effect` did."""
    shape = len(cause.counts.old), len(effect.counts.old)
    cells = cause.old_codes.astype(np.intp) * shape[1] + effect.old_codes
    joint = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    given = (joint + effect.counts.shares[0]) / (joint.sum(axis=1, keepdims=True) + 1)
    return _is_most_of(cause.counts.change @ given, effect)


def _is_most_of(expected: Floats, effect: Variable) -> bool:
    """Whether an `expected` change of shares explains most of the observed sum of squares."""
    noise = effect.counts.variances.sum()
    whole, left = (np.square(effect.counts.change - fit).sum() - noise for fit in (0, expected))
    return bool(whole > 0 and left <= (1 - thresholds.ACCOUNTED_FOR) * whole)


@dataclass(frozen=True, eq=False)
class ShareChange(Change):
    """Some rows made up one share `before`, and make up another `now`."""

    before: float
    now: float


class AbsentColumn(Change):
    """The new table lacks a column."""

    kind = "missingness"


class Missingness(ShareChange):
    """The shares are of the rows that lack a column's value."""

    kind = "missingness"


class NoLongerEmpty(ShareChange):
    """The shares are of the rows that have a value, in a column that had none."""

    kind = "missingness"


@dataclass(frozen=True, eq=False)
class Shift(ShareChange):
    """A column's values moved. The shares are of the `condition` that shows it best."""

    kind = "column_shift"

    condition: Where


class LaterDates(Shift):
    """Dates moved past the explained ones, as time alone makes them do."""

    def follows_from(self, other: Anomaly) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class UnitChange(Shift):
    """The same values in another unit. The population is the same, so no other column moves."""

    conversion: Conversion

    @property
    def moves_all_vectors(self) -> bool:
        return True

    def follows_from(self, other: Anomaly) -> bool:
        return False

    def accounts_for(self, effect: Variable) -> bool:
        return False


class UnseenValues(ShareChange):
    """The shares are of values that are new to a column. No change of population brings those."""

    kind = "new_level"

    def follows_from(self, other: Anomaly) -> bool:
        return False


class NoLongerConstant(UnseenValues):
    """A column had one value, and now varies."""


@dataclass(frozen=True, eq=False)
class NewLevels(UnseenValues):
    """At most `rows_before` explained rows had any one of these `levels`.

    significant: whether they are on more rows than chance gives.
    """

    levels: tuple[Value, ...]
    rows_before: float
    significant: bool


@dataclass(frozen=True, eq=False)
class ManyNewLevels(UnseenValues):
    """Levels too rare to name. `before` is the share that chance gives them.

    maybe_seen: whether a few explained rows may have had them.
    """

    maybe_seen: bool


class MappingChange(Change):
    """The vectors come from another model, or from inputs that were prepared otherwise."""

    kind, stage = "mapping_change", Stage.MAPPING

    @property
    def moves_all_vectors(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class OtherWidth(MappingChange):
    """The vectors' number of dimensions changed."""

    before: int
    now: int


@dataclass(frozen=True, eq=False)
class SameRowsMoved(MappingChange):
    """So many sampled `rows` are unchanged and have other vectors. A `rule` may describe them.

    distance: the median from old vector to new, where two random rows are 1 apart.
    """

    rows: int
    distance: float
    rule: Rule | None

    @property
    def moves_all_vectors(self) -> bool:
        return self.rule is None


@dataclass(frozen=True, eq=False)
class SimilarRowsMoved(MappingChange):
    """A new row's mean distance to the most similar new row, and to the most similar old one."""

    to_new: float
    to_old: float


@dataclass(frozen=True, eq=False)
class NewRegion(ShareChange):
    """The shares are of the rows far from every explained one. `rows` lists the sampled ones."""

    kind, stage = "new_region", Stage.REGIONS

    rows: tuple[int, ...]
    rule: Rule | None


class CohortShare(NamedTuple):
    """One cohort's share of the rows. `label` is None for labels that no explained row had."""

    label: str | None
    described: Where | None
    before: float
    now: float


@dataclass(frozen=True, eq=False)
class CohortShares(Change):
    """The `cohorts` whose shares changed, the largest change first."""

    kind, stage = "cohort_share", Stage.WHOLE

    cohorts: tuple[CohortShare, ...]
