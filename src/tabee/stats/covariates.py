"""A column of the table as arrays, which is all that the statistics see of it."""

from dataclasses import dataclass

from tabee.stats.arrays import Array, Ints


@dataclass(frozen=True, eq=False)
class Covariate:
    """One column of the table, on the sampled rows.

    codes: each row's bin or level, from 0.
    values: for numbers and times, each row's value, with NaN where it is missing.
    named: whether its levels are names, and not numbers.
    """

    name: str
    codes: Ints
    values: Array | None = None
    named: bool = False

    def select(self, rows: Ints | slice) -> Covariate:
        values = None if self.values is None else self.values[rows]
        return Covariate(self.name, self.codes[rows], values, self.named)
