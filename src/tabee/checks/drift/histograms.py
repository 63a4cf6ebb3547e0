"""Do two histograms over the same bins differ, beyond chance and by enough to matter?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabee.checks.drift import thresholds
from tabee.stats import significance
from tabee.stats.arrays import Bools, Floats, Ints, group_sums


@dataclass(frozen=True, eq=False)
class Histograms:
    """The explained (`old`) and the `new` rows in each bin.

    inflation: the design effect, or how many dependent rows are worth one independent row.
    ordered: whether the bins lie along an axis.
    """

    old: Floats
    new: Floats
    inflation: float = 1
    ordered: bool = False

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        return self.old / (self.old.sum() or 1), self.new / (self.new.sum() or 1)

    @property
    def change(self) -> Floats:
        return self.shares[1] - self.shares[0]

    @property
    def pooled(self) -> Floats:
        """Each bin's share of both sets together."""
        both: Floats = (self.old + self.new) / ((self.old + self.new).sum() or 1)
        return both

    @property
    def noise(self) -> float:
        """The variance that sampling gives to the change of a share p, over p(1 − p)."""
        old, new = float(self.old.sum()), float(self.new.sum())
        return float(self.inflation * (1 / max(old, 1) + 1 / max(new, 1)))

    @property
    def variances(self) -> Floats:
        return self.noise * self.pooled * (1 - self.pooled)

    @cached_property
    def moved(self) -> float:
        """The share of rows that would have to change bins (total variation), less chance."""
        used = self.pooled > 0
        statistic = (np.square(self.change[used]) / self.pooled[used]).sum() / self.noise
        if not (self.old.any() and self.new.any() and statistic):
            return 0
        real = max(1 - (used.sum() - 1) / statistic, 0)  # under the null, E[χ²] = df
        return float(np.abs(self.change).sum() / 2 * real)

    def common(self, least_expected: float = thresholds.LEAST_EXPECTED_OLD) -> Bools:
        """The bins with enough rows, in both sets together, to be tested alone."""
        expected = self.pooled / self.inflation
        enough: Bools = (expected * self.old.sum() >= least_expected) & (
            expected * self.new.sum() >= thresholds.LEAST_EXPECTED_NEW
        )
        return enough

    def regrouped(self, groups: Ints, size: int) -> Histograms:
        """With each bin's rows moved to its place among `size` new bins."""
        old, new = (group_sums(counts, groups, size) for counts in (self.old, self.new))
        return replace(self, old=old, new=new)

    def split(self, chosen: Bools) -> Histograms:
        """Two bins: the chosen ones together, and the others."""
        old, new = (np.array([h[chosen].sum(), h[~chosen].sum()]) for h in (self.old, self.new))
        return Histograms(old, new, self.inflation)

    def differ(self, alpha: float) -> bool:
        """Whether the difference is large enough to matter, and significant at `alpha`.

        Three tests share `alpha`: χ² on all bins, each bin against the rest, and for ordered bins,
        Kolmogorov and Smirnov's.
        """
        from scipy.special import kolmogorov

        if self.moved < thresholds.LEAST_MOVED:
            return False
        coarse = self._with_rare_bins_pooled()
        bins = len(coarse.old)
        alone = np.array([coarse.split(one)._chi_square() for one in np.eye(bins, dtype=bool)])
        stands_out = alone * bins < alpha / 3
        gap = np.abs(self.change.cumsum()).max() if self.ordered else 0
        overall = min(coarse._chi_square(), kolmogorov(gap / np.sqrt(self.noise))) < alpha / 3
        doubles = np.abs(coarse.change) >= np.minimum(*coarse.shares).clip(
            thresholds.LEAST_IN_ONE_BIN
        )
        large = self.moved >= thresholds.LEAST_RELATIVE * (1 - self.pooled.max())
        return bool((large and (overall or stands_out.any())) or (stands_out & doubles).any())

    def exact_p_value(self) -> float:
        """Fisher's exact test, one-sided, that the first of two bins has grown."""
        from scipy.special import gammaln

        def log_choose(n: float, k: Floats) -> Floats:
            ways: Floats = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
            return ways

        old, new = (np.rint(counts / self.inflation) for counts in (self.old, self.new))
        both = old[0] + new[0]
        gains = np.arange(max(both - old.sum(), 0), min(both, new.sum()) + 1)
        ways = log_choose(float(new.sum()), gains) + log_choose(float(old.sum()), both - gains)
        chances = np.exp(ways - ways.max())
        return float(chances[gains >= new[0]].sum() / chances.sum())

    def _with_rare_bins_pooled(self) -> Histograms:
        common = self.common()
        merged = self.regrouped(np.where(common, common.cumsum(), 0), int(common.sum()) + 1)
        used = merged.pooled > 0
        return Histograms(merged.old[used], merged.new[used], self.inflation)

    def _chi_square(self) -> float:
        if len(self.old) < 2 or not (self.old + self.new).all():
            return 1
        statistic = significance.statistic(self.new[None], self.old + self.new) / self.inflation
        return float(significance.p_values(statistic, np.array([len(self.old) - 1.0]), 1)[0])
