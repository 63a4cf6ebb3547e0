"""The claims of `tabee.compare`, on two models whose difference is known.

The table gets a column, `HINT`, that the target follows. Each model is the world's, with one more
dimension that holds the hint, or noise in its place.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

import tabee
from benchmarks.flaws import standard
from evaluation.rules import f1
from evaluation.truth.audit import SAMPLE, can_be_probed
from evaluation.truth.claims import Claim, known
from evaluation.truth.worlds import ENOUGH_UNITS, KEY, MAIN, Sample, rotation

HINT = "hint"
RIVALS = ("turned", "as good", "blind", "broken", "no target")
SAYS_SOMETHING = 0.08  # the association from which a reader takes a column to bear on the target


class Scene(NamedTuple):
    """`rival` is what the second model is. If "broken", it mixes up the vectors of some `rows`."""

    sample: Sample
    table: pd.DataFrame
    rival: str
    rows: np.ndarray


def ask(population, rng):
    sample, rival = population.sample(rng), str(rng.choice(RIVALS))
    hint, noise, ours, theirs = map(standard, sample.spare)
    target = noise if rival == "no target" else hint + noise / 2
    target = target if rng.random() < 0.5 else target > np.median(target)
    table = sample.table.assign(**{HINT: hint}, y=target)

    def model(extra):
        return np.c_[sample.vectors, np.sqrt(sample.variance) * standard(extra)]

    old, new = model(hint + ours / 3), model(hint + theirs / 3)
    rows = (table[MAIN] > table[MAIN].quantile(0.92)).to_numpy()
    if rival == "turned":
        new = 3 * old @ rotation(old.shape[1], rng) + 1
    elif rival == "blind":
        new = model(theirs)
    elif rival == "broken":
        lent = old[rng.integers(len(old), size=population.units)][sample.unit]
        new = np.where(rows[:, None], lent, old)
    keyed, old, options = sample.inputs(table, old)
    models = {"old": old, "new": sample.inputs(table, new)[1]}
    answer = tabee.compare(keyed, models, target="y", sample=SAMPLE, **options)
    return answer, Scene(sample, table, rival, rows)


def judge(answer, scene):
    sample, rival, verdict = scene.sample, scene.rival, answer.verdict
    evident = can_be_probed(sample)
    yield Claim("the same geometry", "the same geometry" in verdict, rival == "turned")
    if rival == "turned":
        return  # the verdict says no more
    no_lead = rival in ("as good", "no target")
    ahead = known(rival in ("blind", "broken"), no_lead)
    yield Claim("a model is ahead", "old is ahead" in verdict, ahead, evident and rival == "blind")
    yield Claim("a model is ahead", "new is ahead" in verdict, False)
    true = known(no_lead, rival == "blind" and evident)
    yield Claim("equally good", "equally well" in verdict, true, evident and rival == "as good")
    true = known(rival == "no target", evident)
    yield Claim("none beats a guess", "than a plain guess" in verdict, true)
    true = known(rival == "blind", rival != "broken")
    yield Claim("a model loses a column", "new loses" in verdict, true, evident)
    yield Claim("a model loses a column", "old loses" in verdict, False)
    for name, association in answer.association.items():
        true = known(name == HINT and rival != "no target", name != KEY)
        said = association >= SAYS_SOMETHING
        yield Claim("a column is associated with the target", said, true, sample.enough)
    yield from moved_rows(answer.agreement["old", "new"].rule, scene)


def moved_rows(rule, scene):
    name, sample = "these rows have other neighbours", scene.sample
    if scene.rival == "broken":
        usable = rule and {*rule.columns} <= {*scene.table}
        right = usable and f1(rule.mask(scene.table), scene.rows) >= 0.5
        # From here, about 50 independent rows were mixed up.
        yield Claim(name, right, True, sample.units >= 3 * ENOUGH_UNITS)
    if rule:  # in sparse places neighbours change more, but no unrelated column can say where
        telling = {HINT, *sample.relatives(MAIN), *filter(sample.bears_on_vectors, rule.columns)}
        yield Claim(name, True, known(false=telling.isdisjoint(rule.columns)))
