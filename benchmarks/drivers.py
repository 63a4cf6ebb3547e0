"""How right and how quick the drivers and the checks of row order are. See docs/drivers.md.

Usage: python -m benchmarks.drivers [chance] [order] [real FOLDER]

FOLDER holds tables as TABLE.parquet and their embeddings as TABLE-MODEL.npy.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tabee
from tabee.columns.covariates import as_covariates
from tabee.columns.schema import fit_schema
from tabee.data.opening import open_data
from tabee.model.row_order import Misalignment, find_misalignment
from tabee.options import Options
from tabee.stats.reduction import reduced
from tabee.surrogate.stretches import misaligned_stretch
from tabee.threads import single_blas

FIRST_SEED = 9000
UNRELATED = {
    "normal": lambda rng, rows: rng.normal(size=(rows, 8)),
    "one skewed dimension": lambda rng, rows: rng.lognormal(0, 1.5, (rows, 1)),
    "long tails": lambda rng, rows: rng.normal(size=(rows, 16)) * rng.lognormal(0, 1.5, (rows, 1)),
    "a far pocket": lambda rng, rows: rng.normal(size=(rows, 4)) + 30 * rare(rng, (rows, 1)),
}
SERIES = {
    "random walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "noisy walks": lambda rng, shape: (
        rng.normal(size=shape).cumsum(axis=0) + rng.normal(size=shape) * shape[0] ** 0.5 / 5
    ),
    "AR(1), 0.6": lambda rng, shape: lfilter([1], [1, -0.6], rng.normal(size=shape), axis=0),
    "AR(1), 0.99": lambda rng, shape: lfilter([1], [1, -0.99], rng.normal(size=shape), axis=0),
    "25 blocks": lambda rng, shape: (
        rng.normal(size=(25, shape[1])).repeat(shape[0] // 25, 0) + rng.normal(size=shape) / 5
    ),
    "summed walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0).cumsum(axis=0),
}


class Case:
    def __init__(self, table, vectors):
        data = open_data(table, vectors, {})
        self.source, rows = data.source, data.source.gather().table
        self.columns = fit_schema(rows, len(rows), data, Options()).columns
        self.covariates = as_covariates(self.columns, rows)
        self.full = vectors.astype(np.float32)
        self.points = reduced(self.full, 32, np.random.default_rng(0))
        self.table = table

    def drivers(self):
        return tabee.explain(self.table, self.full, k=2).drivers

    def misalignment(self):
        return find_misalignment(self.source, self.columns)

    def stretch(self):
        return misaligned_stretch(self.points, self.covariates, np.arange(len(self.points)))


def rare(rng, shape):
    return rng.random(shape) < 0.03


def awkward_table(rng, rows):
    columns = {
        "normal": rng.normal(size=rows),
        "tail": rng.lognormal(0, 2, rows),
        "mostly zero": rare(rng, rows) * rng.lognormal(size=rows),
        "flag": rng.integers(2, size=rows),
        "levels": [f"level {i}" for i in rng.zipf(1.5, rows).clip(0, 200)],
    }
    return pd.DataFrame(columns)


def print_rates(title, sizes, alarms, draws):
    print(f"\n| {title}, of {draws} | {' | '.join(f'{n:,} rows' for n in sizes)} |")
    print("|---|" + "--:|" * len(sizes))
    for name, alarm in alarms.items():
        rng = np.random.default_rng(FIRST_SEED)
        counts = (sum(bool(alarm(rng, rows)) for _ in range(draws)) for rows in sizes)
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def chance():
    def plain(draw):
        return lambda rng, rows: Case(awkward_table(rng, rows), draw(rng, rows)).drivers()

    def repeated(rng, rows):
        each = rng.permutation(np.repeat(np.arange(rows), rng.zipf(1.8, rows).clip(1, 50)))
        return Case(awkward_table(rng, rows).iloc[each], rng.normal(size=(rows, 4))[each]).drivers()

    alarms = {name: plain(draw) for name, draw in UNRELATED.items()} | {"repeated": repeated}
    print_rates("unrelated tables with a driver", (5, 20, 100, 1000), alarms, 200)


def order():
    def alarm(series):
        def draw(rng, rows):
            case = Case(pd.DataFrame(series(rng, (rows, 5))), series(rng, (rows, 8)))
            return case.drivers() or case.misalignment() or case.stretch()

        return draw

    alarms = {name: alarm(series) for name, series in SERIES.items()}
    print_rates("unrelated series with any finding", (100, 500, 5000), alarms, 60)


def named(drivers):
    return {name for driver in drivers for name in (driver.column, *driver.twins)}


def real(folder):
    hits, totals = Counter(), Counter()

    def record(what, hit):
        hits[what] += bool(hit)
        totals[what] += 1

    for path in sorted(Path(folder).glob("*-*.npy")):
        table = pd.read_parquet(path.with_name(f"{path.stem.partition('-')[0]}.parquet"))
        vectors, rng = np.load(path), np.random.default_rng(FIRST_SEED)
        halves = np.array_split(rng.permutation(len(table)), 2)
        cases = [Case(table.iloc[half], vectors[half]) for half in halves]
        found = [case.drivers() for case in cases]
        for ours, theirs in (found, found[::-1]):
            for driver in (driver for driver in ours if driver.share >= 0.05):
                record("a driver of 5% recurs in the other half", driver.column in named(theirs))
        table, vectors = table.iloc[halves[0]].reset_index(drop=True), vectors[halves[0]]
        for key in (found[0][0].column, table.columns[-1]):
            rows = table.sort_values(key).index.to_numpy()
            case = Case(table.iloc[rows], vectors[rows])
            record("sorted: the first driver stays", found[0][0].column in named(case.drivers()))
            record("sorted: a mistake is claimed", case.misalignment() or case.stretch())
        mistakes = vectors[::-1], np.roll(vectors, 1, 0), np.roll(vectors, -1, 0)
        for mistake, wrong in zip(Misalignment, mistakes, strict=True):
            record("reversed or off by one: named", Case(table, wrong).misalignment() is mistake)
        for start, stop in ((len(table) // 2, len(table)), (2000, 2500)):
            wrong = vectors.copy()
            wrong[start:stop] = np.roll(wrong[start:stop], 1, 0)
            span = Case(table, wrong).stretch()
            near = span and max(abs(span.start - start), abs(span.stop - stop)) <= 25
            record("a stretch off by one: found to within 25 rows", near)
    for what, total in totals.items():
        print(f"{what}: {hits[what]} of {total}")


if __name__ == "__main__":
    asked = sys.argv[1:] or ["chance", "order"]
    with single_blas():
        for part in (chance, order):
            if part.__name__ in asked:
                part()
        if "real" in asked:
            real(asked[-1])
