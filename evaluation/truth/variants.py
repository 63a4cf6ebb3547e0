"""The claims of `tabee.explain` about a table without vectors, and about the user's own cohorts."""

from typing import NamedTuple

import tabee
from benchmarks.flaws import standard
from evaluation.truth.claims import Claim
from evaluation.truth.explain import names_a_column
from evaluation.truth.worlds import MAIN, Sample


class Scene(NamedTuple):
    """The table is "bare", or has cohorts that are "related" to it or "unrelated"."""

    sample: Sample
    form: str


def ask(population, rng):
    sample, form = population.sample(rng), str(rng.choice(["bare", "related", "unrelated"]))
    if form == "bare":
        return tabee.explain(sample.table[[*population.kind]]), Scene(sample, form)
    score = sample.spare[0] + (form == "related") * standard(sample.table[MAIN])
    table, vectors, options = sample.inputs(sample.table.assign(chosen=standard(score) > 0.5))
    return tabee.explain(table, vectors, cohorts="chosen", **options), Scene(sample, form)


def judge(answer, scene):
    sample, form = scene
    if form == "bare":
        said, true = "are arbitrary" in answer.summary, sample.world.correlation == "none"
        yield Claim("no correlation shapes a bare table", said, true, sample.enough)
    else:
        said = answer.found and names_a_column(answer.explaining_columns)
        yield Claim("your cohorts are told apart", said, form == "related", sample.enough)
