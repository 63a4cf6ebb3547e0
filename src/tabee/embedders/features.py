"""A table as a matrix of numbers: the input of PCA, VIME and TabNet."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from tabee.embedders.fields import Field
from tabee.stats.arrays import Floats
from tabee.stats.encodings import mean_and_spread, standardised

LIMIT = 10  # in scaled units: one wild value must not swamp the rest of its row

Scaling = Literal["standard", "range"]


@dataclass(frozen=True)
class _Magnitude:
    """How to scale a number, date or duration: as (value - origin) / unit.

    `flagged` says that training saw it missing, so it gets a second, 0-or-1 feature for that.
    """

    field: Field
    mean: float
    origin: float
    unit: float
    flagged: bool

    @classmethod
    def fit(cls, field: Field, table: pa.Table, scaling: Scaling) -> _Magnitude:
        numbers = field.numbers(table)
        missing = np.isnan(numbers)
        known = np.zeros(1) if missing.all() else numbers[~missing]
        mean, spread = mean_and_spread(known)
        origin, unit = (mean, spread) if scaling == "standard" else (known.min(), np.ptp(known))
        return cls(field, mean, float(origin), float(unit), bool(missing.any()))


class Features:
    """Scaled numbers, then a flag for each that was ever missing, then each category's token.

    "standard" scaling gives mean 0 and variance 1; "range" puts the training values in 0…1.
    A missing number takes the mean.
    """

    def __init__(self, fields: list[Field], table: pa.Table, scaling: Scaling) -> None:
        self.categories = [field for field in fields if field.is_category]
        self._magnitudes = [_Magnitude.fit(f, table, scaling) for f in fields if not f.is_category]
        self.continuous = sum(1 + magnitude.flagged for magnitude in self._magnitudes)
        self.width = self.continuous + len(self.categories)
        self.one_hot_width = self.continuous + sum(field.size for field in self.categories)
        self.indicators = [f.lookup(np.eye(f.size, dtype=np.float32)) for f in self.categories]

    def matrix(self, table: pa.Table) -> Floats:
        """The features of each row, in shape (rows, width)."""
        scaled, flags = [], []
        for magnitude in self._magnitudes:  # one column at a time stays in the cache
            numbers = magnitude.field.numbers(table)
            values = standardised(
                numbers, magnitude.origin, magnitude.unit, LIMIT, fill=magnitude.mean
            )
            scaled.append(values.astype(np.float32))
            flags += [np.isnan(numbers)] * magnitude.flagged
        tokens = [field.tokens(table) for field in self.categories]
        return np.array([*scaled, *flags, *tokens], np.float32).T

    def one_hot(self, matrix: Floats) -> Floats:
        """Rows of `matrix` with each category spread over one column per level."""
        tokens = matrix[:, self.continuous :].astype(np.intp).T
        levels = [lookup[token] for lookup, token in zip(self.indicators, tokens, strict=True)]
        return np.hstack([matrix[:, : self.continuous], *levels])
