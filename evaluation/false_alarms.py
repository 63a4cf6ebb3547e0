"""False alarms of `explain` on inputs that the worlds of `evaluation.truth` do not cover."""

import numpy as np
import pandas as pd

import tabee
from benchmarks.drivers import SERIES, awkward_table

FIRST_SEED, SIZES = 8000, (100, 500, 2500)


def alarm(table, vectors):
    explanation = tabee.explain(table, vectors)
    return explanation.found or bool(explanation.drivers)


def of_series(rng, rows):
    series = SERIES["summed walks"]
    return alarm(pd.DataFrame(series(rng, (rows, 5))), series(rng, (rows, 8)))


def of_a_bare_table(rng, rows):
    """Its columns always explain their own PCA. The mistake is to see more than a continuum."""
    explanation = tabee.explain(awkward_table(rng, rows))
    return explanation.found and explanation.structure != "continuum"


KINDS = {
    "unrelated series that mostly only rise or fall": of_series,
    "a bare table of independent columns": of_a_bare_table,
}


def study(cases, draws):
    rng = np.random.default_rng(FIRST_SEED)
    alarms = {
        "real vectors, shuffled": [alarm(c.table, rng.permutation(c.vectors)) for c in cases]
    } | {
        kind: [draw(rng, rows) for rows in SIZES for _ in range(draws)]
        for kind, draw in KINDS.items()
    }
    return pd.DataFrame(
        {"input": kind, "runs": len(own), "false alarms": sum(own)} for kind, own in alarms.items()
    )
