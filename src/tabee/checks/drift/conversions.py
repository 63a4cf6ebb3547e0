"""Are a column's new values the old ones in another unit?"""

from dataclasses import dataclass

import numpy as np

from tabee.checks.drift.sets import SharedColumn
from tabee.stats.arrays import Floats
from tabee.stats.bins import Ranges

# From one unit to another: the factor, and the offset.
CONVERSIONS = {
    ("miles", "kilometres"): (1.609344, 0),
    ("kilograms", "pounds"): (2.204623, 0),
    ("inches", "centimetres"): (2.54, 0),
    ("metres", "feet"): (3.28084, 0),
    ("gallons", "litres"): (3.785412, 0),
    ("weeks", "days"): (7, 0),
    ("centimetres", "millimetres"): (10, 0),
    ("years", "months"): (12, 0),
    ("days", "hours"): (24, 0),
    ("minutes", "seconds"): (60, 0),
    ("fractions", "percentages"): (100, 0),
    ("years", "days"): (365.25, 0),
    ("thousands", "ones"): (1000, 0),
    ("hours", "seconds"): (3600, 0),
    ("millions", "ones"): (1e6, 0),
    ("Celsius", "Fahrenheit"): (1.8, 32),
    ("Celsius", "kelvins"): (1, 273.15),
}
LEAST_FACTOR = 1.4  # prices and populations drift by less than this, and few units are so close
ROUNDING = 0.005  # converted values are often rounded, by up to this share
MOST_LEFT = 0.3  # of the gap between the distributions, once the conversion is undone
SAME_FACTOR = 0.15  # factors this close, in logarithms, cannot be told apart on a few hundred rows


@dataclass(frozen=True)
class Conversion:
    """New values are `factor` × old + `offset`. Two known `units` may be so related."""

    factor: float
    offset: float = 0
    units: tuple[str, str] | None = None


def find_conversion(shared: SharedColumn, values: Floats) -> Conversion | None:
    """The conversion under which a sample of the new `values` fills the old bins, if any does."""
    bins, values = shared.column.bins, np.sort(values[np.isfinite(values)])
    old = shared.counts.old[:-1]
    if not (isinstance(bins, Ranges) and len(bins.cuts) and len(values) and old.any()):
        return None
    cuts, below = bins.cuts.astype(float), old.cumsum()[:-1] / old.sum()
    # A single-value bin has two equal cuts. Its quantile is taken midway between them.
    marks, which = np.unique(cuts, return_inverse=True)
    middles = np.bincount(which, below) / np.bincount(which)
    quantiles = np.quantile(values, middles.clip(0, 1), method="nearest")

    def gap(conversion: Conversion) -> float:
        edges = cuts * conversion.factor + conversion.offset
        slack = ROUNDING * np.abs(cuts * conversion.factor)
        least = values.searchsorted(edges - slack, "left") / len(values)
        most = values.searchsorted(edges + slack, "right") / len(values)
        return float(np.maximum(least - below, below - most).max().clip(0))

    # The critical value of the two-sample Kolmogorov-Smirnov test at 0.001.
    chance = 1.95 * np.sqrt(shared.counts.inflation * (1 / old.sum() + 1 / len(values)))
    allowed = min(float(chance), MOST_LEFT * gap(Conversion(1)))
    if bins.beyond(values).mean() > 1 / 2:  # no change of population does that, so allow for one
        allowed = gap(Conversion(1)) / 2
    ratios = quantiles[marks != 0] / marks[marks != 0]
    if not allowed or not len(ratios) or not (factor := float(np.median(ratios))) > 0:
        factor = 1
    near = (c for c in _known() if c.offset or abs(np.log(c.factor / factor)) < SAME_FACTOR)
    fitting = [conversion for conversion in near if gap(conversion) < allowed]
    if fitting:
        return min(fitting, key=lambda c: (gap(c), abs(np.log(c.factor / factor))))
    is_large = max(factor, 1 / factor) >= LEAST_FACTOR
    return Conversion(factor) if is_large and gap(Conversion(factor)) < allowed else None


def _known() -> list[Conversion]:
    return [
        conversion
        for (a, b), (factor, offset) in CONVERSIONS.items()
        for conversion in (
            Conversion(factor, offset, (a, b)),
            Conversion(1 / factor, -offset / factor, (b, a)),
        )
    ]
