"""Each cohort's size and typical values, beside those of all rows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column, Reading, with_flags
from tabee.columns.typical import commonest, median
from tabee.columns.values import percent
from tabee.inputs.column_names import unique_names
from tabee.results.summary import Summary
from tabee.stats.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

LEADING_TERMS, LEAST_EXCESS = 3, 0.05  # what fits in a cell, and is more than noise


def profile(
    summary: Summary, columns: Sequence[Column], table: pa.Table, labels: Ints
) -> pd.DataFrame:
    import pandas as pd

    cohorts = summary.cohorts
    members = [*(np.flatnonzero(labels == n) for n in range(summary.k)), np.arange(len(labels))]
    cells: list[tuple[str, list[Any]]] = [
        ("size", [*(cohort.size for cohort in cohorts), summary.rows]),
        ("share", [*(cohort.share for cohort in cohorts), 1.0]),
        ("rule", [*(cohort.rule and cohort.rule.text for cohort in cohorts), None]),
    ]
    targets = [cohort.target for cohort in cohorts if cohort.target and cohort.target.rates]
    table = with_flags(table, (column.reading for column in columns))
    flags = defaultdict(list)
    for reading in (column.reading for column in columns if column.reading.split):
        flags[reading.origin].append(reading)
    for column in (column for column in columns if not column.reading.split):
        values = column.reading.read(table)
        if targets and column.name == targets[0].column:
            rates = [target.rates for target in targets if target.rates]
            cells.append((column.name, [*(ours for ours, _ in rates), rates[0][1]]))
        else:
            cells.append((column.name, [_typical(values.take(rows), column) for rows in members]))
    plain = {column.name for column in columns}
    cells += [
        (n, _leading_terms(terms, table, members)) for n, terms in flags.items() if n not in plain
    ]
    names, contents = zip(*cells, strict=True)
    index = pd.Index([*(cohort.name for cohort in cohorts), summary.whole], object, name="cohort")
    return pd.DataFrame(dict(zip(unique_names(names), contents, strict=True)), index)


def _leading_terms(flags: list[Reading], table: pa.Table, members: Sequence[Ints]) -> list[str]:
    """The terms that each cohort has most in excess; and last, the commonest in all rows."""
    held = np.array([flag.read(table).to_numpy(False) for flag in flags])
    shares = np.array([held[:, rows].sum(axis=1) / max(len(rows), 1) for rows in members])
    excess = np.vstack([shares[:-1] - shares[-1], shares[-1]])
    return [
        ", ".join(
            f"{flags[j].term} ({percent(cohort_shares[j])})"
            for j in np.argsort(-more, kind="stable")[:LEADING_TERMS]
            if more[j] >= LEAST_EXCESS
        )
        for cohort_shares, more in zip(shares, excess, strict=True)
    ]


def _typical(values: pa.Array, column: Column) -> Any:
    if not len(values):
        return None
    if column.reading.kind != "category":
        return median(values)
    level, share = commonest(values)
    return f"{'missing' if level is None else level} ({percent(share)})"
