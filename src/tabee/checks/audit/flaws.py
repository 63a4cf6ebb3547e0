"""What the audit's checks return, and what each flaw can follow from."""

from dataclasses import dataclass
from typing import NamedTuple

from tabee.checks.audit.losses import Mean
from tabee.checks.causes import Anomaly, Stage
from tabee.model.row_order import Misalignment
from tabee.results.conditions import Filter
from tabee.results.quotes import Bin, Value, Where


@dataclass(frozen=True, eq=False)
class Misaligned(Anomaly):
    """These `rows`, of the table's `total`, have the vectors of other rows."""

    kind, stage = "misaligned", Stage.ALIGNMENT

    rows: range
    total: int
    mistake: Misalignment | None

    @property
    def share(self) -> float:
        return len(self.rows) / self.total


class MisalignedStretch(Misaligned):
    """Only one range of the rows is misaligned."""


def _misaligns_most(other: Anomaly) -> bool:
    return isinstance(other, Misaligned) and 2 * other.share >= 1


@dataclass(frozen=True, eq=False)
class MissingApart(Anomaly):
    """The rows that lack a value form cohorts, which hold so many `rows`.

    inside, elsewhere: the share that lacks it, of those rows and of the others.
    """

    kind, stage = "missingness", Stage.TABLE

    rows: int
    inside: float
    elsewhere: float


@dataclass(frozen=True, eq=False)
class Sentinel(Anomaly):
    """A placeholder that the model took for a real value. The shares are of the first column."""

    kind, stage = "sentinel", Stage.TABLE

    value: Value
    share_of_rows: float
    variance_share: float


Placeholder = MissingApart | Sentinel


@dataclass(frozen=True, eq=False)
class DominantColumn(Anomaly):
    """One column accounts for most of the variance.

    shares: what each driver adds to those before it, the dominant one first.
    twins: the columns that go so closely with it that any of them may be the cause.
    """

    kind, stage = "dominant_column", Stage.SCALE

    shares: dict[str, float]
    twins: tuple[str, ...]

    def follows_from(self, other: Anomaly) -> bool:
        return isinstance(other, Placeholder) and self.columns[0] in other.columns


@dataclass(frozen=True, eq=False)
class RowOrder(Anomaly):
    """The vectors encode the keys in `columns`, or a row's `position`, beyond the other columns."""

    kind, stage = "row_order", Stage.INPUTS

    position: bool
    from_vectors: float
    from_columns: float

    def follows_from(self, other: Anomaly) -> bool:
        return _misaligns_most(other)


@dataclass(frozen=True)
class Skills:
    """The shares of the target's squared error that the vectors and some columns remove.

    `uncertainty` is the half-width of the 95% interval of the vectors' lead.
    """

    vectors: float
    columns: float
    lead: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class TargetLeak(Anomaly):
    """The target is the last of the `columns`."""

    kind, stage = "target_leak", Stage.INPUTS

    skills: Skills


class Doubts(NamedTuple):
    """Reasons other than leakage why the vectors could predict better than the columns.

    narrowed: the user left out some columns.
    texts: columns of text, which say more than their single words.
    small_lead: the lead is no more than knowing the target's formula could give.
    sparse: columns with too few rows of each level for the audit to learn them.
    """

    narrowed: bool = False
    texts: tuple[str, ...] = ()
    small_lead: bool = False
    sparse: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class VectorsBeatColumns(TargetLeak):
    """The vectors predict the target better than the columns that they are made from.

    held_out: whether the rows are known to be new to the model.
    narrowed: whether the user chose the columns.
    """

    held_out: bool
    narrowed: bool
    doubts: Doubts


@dataclass(frozen=True, eq=False)
class Giveaway(TargetLeak):
    """Some columns each decide the target. The `skills` are against the other columns.

    alone: the share of the squared error that the first one removes.
    in_vectors: whether the vectors gain from it.
    """

    alone: float
    in_vectors: bool


@dataclass(frozen=True, eq=False)
class Collapse(Anomaly):
    """The vectors span less of their space than they could."""

    kind = "collapse"


@dataclass(frozen=True, eq=False)
class SharedVectors(Collapse):
    """A `share` of the `rows` have the vector of a row that differs in some of the `columns`."""

    stage = Stage.MAPPING

    share: float
    rows: int
    distinct: int

    def follows_from(self, other: Anomaly) -> bool:
        return _misaligns_most(other) or isinstance(other, DominantColumn)


@dataclass(frozen=True, eq=False)
class NearlyConstant(Collapse):
    """The vectors differ by only this share of their length."""

    relative_spread: float


@dataclass(frozen=True, eq=False)
class OneDirection(Collapse):
    """The vectors lie on a line. `spectrum` is each principal axis's share of the variance."""

    spectrum: tuple[float, ...]
    dimensions: int

    def follows_from(self, other: Anomaly) -> bool:
        stretching = Placeholder | DominantColumn | RowOrder | TargetLeak | UnexplainedGroup
        return isinstance(other, stretching)


@dataclass(frozen=True, eq=False)
class UnusedDimensions(Collapse):
    """`spectrum` is each principal axis's share of the variance."""

    spectrum: tuple[float, ...]
    dimensions: int
    unused: int

    def follows_from(self, other: Anomaly) -> bool:
        return isinstance(other, DominantColumn)


@dataclass(frozen=True, eq=False)
class Outliers(Anomaly):
    """The vectors of these `rows` lie far out, and may have a condition in `common`.

    farthest: the largest distance, in radii of the ball that holds most of the rows.
    """

    kind, stage = "outliers", Stage.REGIONS

    rows: tuple[int, ...]
    farthest: float
    common: Filter | None

    def follows_from(self, other: Anomaly) -> bool:
        same_column = any(name in other.columns for name in self.columns[:1])
        return same_column and isinstance(other, Placeholder | DominantColumn)


@dataclass(frozen=True, eq=False)
class UnexplainedGroup(Anomaly):
    """Two separate groups that nothing tells apart. The smaller comes first in each pair.

    cohorts: the labels of those that make up each group at this `k`.
    leads: for the best columns, how much more of one group than of the other a condition holds.
    """

    kind, stage = "unexplained_cohort", Stage.REGIONS

    k: int
    rows: list[int]
    cohorts: list[list[str]]
    leads: dict[str, float]

    def follows_from(self, other: Anomaly) -> bool:
        return _misaligns_most(other) or isinstance(other, SharedVectors)


@dataclass(frozen=True, eq=False)
class NoSignal(Anomaly):
    """No column can be recovered. It is an error only if the `distinct` vectors are enough."""

    kind = "no_signal"

    coverage: dict[str, float]
    distinct: int

    def follows_from(self, other: Anomaly) -> bool:
        return _misaligns_most(other)


@dataclass(frozen=True, eq=False)
class IgnoredColumns(Anomaly):
    """Columns that cannot be recovered."""

    kind = "ignored_column"

    coverage: dict[str, float]

    def follows_from(self, other: Anomaly) -> bool:
        collapsed = isinstance(other, SharedVectors) and other.severity == "error"
        return collapsed or _misaligns_most(other)


@dataclass(frozen=True, eq=False)
class IgnoredPredictor(IgnoredColumns):
    """One such column, which has this `association` with the `target`."""

    target: str
    association: float


@dataclass(frozen=True, eq=False)
class Sensitive(Anomaly):
    """The first of the `columns` can be read from the vectors.

    auc: of its classes if it `has_classes`, and else of lying above its median.
    proxies: the association with it of other columns that the vectors hold.
    shapes: the label and size of a cohort that it sets apart, and the condition that does so.
    """

    kind = "sensitive"

    coverage: float
    auc: float | None
    has_classes: bool
    proxies: dict[str, float]
    shapes: tuple[str, int, Filter] | None


@dataclass(frozen=True, eq=False)
class GroupGap(Anomaly):
    """How a model treats the groups of a sensitive column.

    rates: by metric, such as recall, each group's figure.
    gaps: for each metric in which groups differ, the highest group and the lowest.
    positive: the class that counts as selected, for predictions of two classes.
    """

    kind = "group_gap"

    rows: dict[Bin, int]
    rates: dict[str, dict[Bin, Mean]]
    gaps: dict[str, tuple[Bin, Bin]]
    positive: Bin | None


@dataclass(frozen=True, eq=False)
class HighLoss(Anomaly):
    """A downstream model does worse `inside` some rows than `elsewhere`."""

    kind = "error_cohort"

    inside: Mean
    elsewhere: Mean


@dataclass(frozen=True, eq=False)
class ErrorSlice(HighLoss):
    """Those are the `rows` that a `rule` selects. The means are of held-out rows."""

    rule: Filter
    rows: int


@dataclass(frozen=True, eq=False)
class ErrorCohort(HighLoss):
    """Those rows are the cohort with this `label`, which a rule may describe."""

    label: str
    described: Where | None
