"""Explaining columns as the arrays that the engine regresses on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tabee.columns import terms
from tabee.columns.readings import Column, with_flags
from tabee.inputs.arrow import as_floats
from tabee.stats.bins import Levels
from tabee.stats.covariates import Covariate


def as_covariates(columns: Sequence[Column], table: pa.Table) -> list[Covariate]:
    """One for each column, except that all the words or tags of a text make one, in its name."""
    plain = [column for column in columns if not column.reading.split]
    names, flags = {column.name for column in plain}, defaultdict(list)
    for column in columns:
        if split := column.reading.split:
            name = column.reading.origin
            if name in names:  # the text explains as a category too
                name = f"{'words' if split == terms.WORDS else 'tags'} of {name}"
            flags[name].append(column)
    covariates = [_covariate(column, table) for column in plain]
    return covariates + [_first_term(name, own, table) for name, own in flags.items()]


def _first_term(name: str, flags: Sequence[Column], table: pa.Table) -> Covariate:
    """Each row's level is the first of these terms that it has, and so the most telling."""
    table = with_flags(table, (flag.reading for flag in flags))
    held = [*(flag.encode(table) == 1 for flag in flags), np.ones(len(table), bool)]
    return Covariate(name, np.argmax(held, axis=0), named=True)


def _covariate(column: Column, table: pa.Table) -> Covariate:
    codes = column.encode(table)
    if isinstance(column.bins, Levels):
        named = any(
            isinstance(level, str) and not level.isdecimal() for level in column.bins.levels
        )
        return Covariate(column.name, codes, named=named)
    return Covariate(column.name, codes, as_floats(column.reading.read(table)))
