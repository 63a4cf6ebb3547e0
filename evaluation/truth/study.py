"""Put each call to many worlds, and count."""

from dataclasses import asdict
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

import tabee
from evaluation.truth import audit, compare, drift, explain, variants
from evaluation.truth.claims import outcome, rate, rates
from evaluation.truth.worlds import AXES, Population, World

FIRST_SEED = 100_000  # try changes on seeds below this
CALLS = {own.__name__.split(".")[-1]: own for own in (explain, variants, drift, audit, compare)}
WORLDS = {"explain": 500, "variants": 120, "drift": 300, "audit": 400, "compare": 100}
UNRELATED_WORLDS = 200  # for each kind of dependence
# These calls fit trees on the vectors, and one wide world would take as long as twenty others.
WIDEST = {"audit": 64, "compare": 64}


def draw(count, first_seed=FIRST_SEED, **fixed):
    return [World.draw(first_seed + n, **fixed) for n in range(count)]


def trial(call, world):
    """A call's answer in a world, and the scene that its judge needs. The world decides both."""
    rng = np.random.default_rng([world.seed, 2])
    return CALLS[call].ask(Population(world.narrowed(WIDEST.get(call, world.dimensions))), rng)


def judged(call, world):
    """A call that refuses its input, as for too few distinct rows, claims nothing."""
    try:
        answer, scene = trial(call, world)
    except tabee.TabeeError:
        return []
    return CALLS[call].judge(answer, scene)


def outcomes(call, worlds):
    """A row for each claim, with the world in which `trial` shows it again."""
    return pd.DataFrame(
        {"call": call} | asdict(world) | outcome(claim)
        for world in worlds
        for claim in judged(call, world)
    )


def claims(scale=1):
    """`scale` multiplies the number of worlds."""
    worlds = {call: draw(ceil(scale * count)) for call, count in WORLDS.items()}
    return rates(pd.concat(outcomes(call, own) for call, own in worlds.items()))


def has_pattern(world):
    table, vectors, options = Population(world).sample(np.random.default_rng(world.seed)).inputs()
    return explain.has_pattern(tabee.explain(table, vectors, **options))


def unrelated_tables(scale=1):
    """Only the dependence differs from one line to the next."""
    count, rows = ceil(scale * UNRELATED_WORLDS), []
    for kind in dict.fromkeys(AXES["dependence"]):
        found = sum(map(has_pattern, draw(count, effect="none", dependence=kind)))
        rows.append({"dependence": kind, "a pattern": rate(found, count)})
    return pd.DataFrame(rows)


def studies(scale=1):
    """Each study's title, and the function that returns its table."""
    return {
        "Claims": partial(claims, scale),
        "Unrelated tables": partial(unrelated_tables, scale),
    }
