"""Units: sets of rows that are not independent evidence, such as one customer's orders.

Units inflate a test only if the column, like the vectors, is correlated in them. With intraclass
correlation ρ, each of a unit's m rows is worth 1 / (1 + ρ (m − 1)): Kish's design effect.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tabee.stats.arrays import Bools, Floats, Ints, group_sums, renumbered, squared_norms
from tabee.stats.significance import SMALL_SAMPLE

NEGLIGIBLE = 0.1  # dependence that inflates a test statistic by less than this share is ignored
CONSTANT = 0.95  # the intraclass correlation from which a column is the same on a unit's rows


@dataclass(frozen=True, eq=False)
class Units:
    """The unit of each sampled row.

    labels: numbered from 0, with none left out.
    sampled: the sampling fraction. A unit is larger in the table than in the sample.
    are_stretches: they are runs of a slow series, too few to estimate ρ from, so it is taken as 1.
    other: by column name, the units for any column that is not tested on these.
    """

    labels: Ints
    sampled: float = 1
    are_stretches: bool = False
    other: dict[str, Units] = field(default_factory=dict)

    @classmethod
    def of(cls, labels: Ints, sampled: float = 1) -> Units:
        """From any numbers that are equal within a unit."""
        return cls(np.unique(labels, return_inverse=True)[1], sampled)

    @classmethod
    def separate(cls, rows: int) -> Units:
        return cls(np.arange(rows))

    def __len__(self) -> int:
        return len(self.sizes)

    def of_column(self, name: str) -> Units:
        return self.other.get(name, self)

    @property
    def coarsest(self) -> Units:
        """For a split or an interval that must hold whatever the column."""
        return min([self, *self.other.values()], key=len)

    def select(self, rows: Ints | Bools | slice) -> Units:
        chosen = {
            u: replace(u, labels=renumbered(u.labels[rows])) for u in {self, *self.other.values()}
        }
        return replace(chosen[self], other={name: chosen[u] for name, u in self.other.items()})

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @cached_property
    def first(self) -> Ints:
        """The first row of each unit, in order."""
        return np.sort(np.unique(self.labels, return_index=True)[1])

    @cached_property
    def _ranks(self) -> Ints:
        """Each row's place among those of its unit."""
        places = np.argsort(np.argsort(self.labels, kind="stable"))
        ranks: Ints = places - (self.sizes.cumsum() - self.sizes)[self.labels]
        return ranks

    @cached_property
    def worth(self) -> Floats:
        """Each row's weight, such that every unit has a total weight of 1."""
        shares: Floats = 1 / self.sizes[self.labels]
        return shares

    @cached_property
    def fellows(self) -> float:
        """How many other rows of the whole table are in a row's unit, on average."""
        return float(self.sizes @ (self.sizes - 1)) / max(len(self.labels), 1) / self.sampled

    @property
    def matter(self) -> bool:
        return self.fellows > NEGLIGIBLE

    def correlation(self, codes: Ints) -> float:
        """A column's intraclass correlation: the larger of that of its bins and of their order."""
        if self.are_stretches:
            return 1.0
        codes, pairs = codes.astype(np.intp), len(codes) - len(self)
        shares = np.bincount(codes) / len(codes)
        if not pairs or shares.max() == 1:
            return 0.0
        cells, rows = np.unique(self.labels * len(shares) + codes, return_counts=True)
        agree = rows * (rows - 1) @ (1 / self.sizes[cells // len(shares)]) / pairs
        scores = (codes - codes.mean()) / codes.std()
        products = np.bincount(self.labels, scores) ** 2 - np.bincount(self.labels, scores**2)
        kappa = (agree - shares @ shares) / (1 - shares @ shares)
        return float(np.clip(max(kappa, products @ (1 / self.sizes) / pairs), 0, 1))

    def share_between(self, points: Floats) -> float:
        """The share of the centred points' variance that the rows of a unit have in common."""
        total, sums = np.vdot(points, points), group_sums(points, self.labels, len(self))
        within = (total - squared_norms(sums) @ (1 / self.sizes)) / max(len(points) - len(self), 1)
        return float(np.clip(1 - within * len(points) / (total or 1), 0, 1))

    def hold_constant(self, codes: Ints) -> bool:
        """Whether the rows of a unit nearly always share a column's bin, as chance would not."""
        shares = np.bincount(codes) / len(codes)
        could_differ = (len(codes) - len(self)) * (1 - shares @ shares)
        last = np.empty(len(self), np.intp)
        last[self.labels] = np.arange(len(codes))
        differ = np.count_nonzero(codes != codes[last[self.labels]])
        return bool(could_differ >= SMALL_SAMPLE and differ <= (1 - CONSTANT) * could_differ)

    def design_effect(self, codes: Ints) -> float:
        """By how much the units inflate the variance of a column's counts on all rows."""
        return 1 + self.correlation(codes) * self.fellows if self.matter else 1.0

    def weights(self, codes: Ints) -> Floats | None:
        """Each row's weight in a column's test, 1 / its unit's design effect; None if all are 1."""
        if not self.matter or (correlation := self.correlation(codes)) * self.fellows <= NEGLIGIBLE:
            return None
        worth: Floats = 1 / (1 + correlation * (self.sizes[self.labels] - 1))
        return worth

    def thinned(self, codes: Ints) -> Bools:
        """Keep as many rows of each unit as its `weights` add up to, for an unweighted test."""
        if (weights := self.weights(codes)) is None:
            return np.ones(len(codes), bool)
        kept: Bools = np.rint((self._ranks + 1) * weights) > np.rint(self._ranks * weights)
        return kept

    def folds(self, count: int, seed: int = 0) -> Ints:
        """Each row's fold in cross-validation. A unit lies in one."""
        folds: Ints = (np.random.default_rng(seed).permutation(len(self)) % count)[self.labels]
        return folds

    def error_of_sum(self, deviations: Floats) -> float:
        """The cluster-robust standard error of a sum, given its terms less their mean."""
        sums = np.bincount(self.labels, deviations)
        return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)))
