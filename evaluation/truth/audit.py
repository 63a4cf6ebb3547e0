"""The claims of `tabee.audit`, on a world as it is, or with one flaw planted in it."""

from typing import NamedTuple

import numpy as np

import tabee
from benchmarks.flaws import FLAWS, Case, standard
from evaluation.truth.claims import Claim, known
from evaluation.truth.explain import misalignment_shows
from evaluation.truth.worlds import MAIN, Sample

ALL_CLEAR = "no flaw"
KINDS = [*dict.fromkeys(flaw.kind for flaw in FLAWS)]
NEED_A_TARGET = ("target_leak", "ignored_column")
FLAWED = 0.6  # the share of the worlds that get a flaw, of those that can
SAMPLE = 2000  # rows for the probes; the default would take several times as long


class Scene(NamedTuple):
    """The `kind` of flaw that was planted, if any, and the `column` that its finding must name."""

    sample: Sample
    kind: str | None = None
    column: str | None = None
    has_target: bool = True


def ask(population, rng):
    sample, world = population.sample(rng), population.world
    noise, group, luck, _ = sample.spare
    target = standard(sample.table[MAIN]) + standard(noise)
    table = sample.table.assign(y=target if rng.random() < 0.5 else target > np.median(target))
    # The flaws are planted row by row, which a log with one vector for each key cannot hold.
    if world.related and world.dependence != "event log" and rng.random() < FLAWED:
        kind = rng.choice(KINDS)
        forms = [flaw for flaw in FLAWS if flaw.kind == kind]
        flaw = forms[rng.integers(len(forms))]
        case = flaw.plant(Case(table, sample.vectors, "y", MAIN), rng.choice(flaw.clear), rng)
        role = {"target" if kind in NEED_A_TARGET else "exclude": "y"}
        answer = tabee.audit(case.table, case.vectors, sample=SAMPLE, **role, **case.options)
        return answer, Scene(sample, flaw.kind, case.expected)
    table, vectors, options = sample.inputs(table.assign(group=group > 0.3))
    scene = Scene(sample, has_target=rng.random() < 0.4)
    options |= {"target" if scene.has_target else "exclude": "y", "sample": SAMPLE}
    return tabee.audit(table, vectors, sensitive="group", errors=luck > 1, **options), scene


def can_be_probed(sample):
    """A probe needs several rows for each dimension."""
    return sample.enough and min(sample.units, SAMPLE) >= 5 * sample.world.dimensions


def judge(answer, scene):
    sample = scene.sample
    warnings = [finding for finding in answer.findings if finding.severity != "info"]
    evident = can_be_probed(sample)
    if scene.kind:  # one flaw brings others with it, so only the planted one is judged
        evident &= scene.kind != "misaligned" or misalignment_shows(sample)
        said = any(f.kind == scene.kind and scene.column in (None, *f.columns) for f in warnings)
        yield Claim(ALL_CLEAR, not warnings, known(false=evident))
        yield Claim(scene.kind, said, True, evident)
        return
    truths = dict.fromkeys(KINDS, False) | natural_flaws(sample, scene.has_target)
    sound = all(true is False for true in truths.values())
    yield Claim(ALL_CLEAR, not warnings, known(sound, truths["no_signal"] and evident))
    for kind, true in truths.items():
        yield Claim(kind, any(finding.kind == kind for finding in warnings), true, evident)


def natural_flaws(sample, has_target):
    """The truth of the flaws that a world may have without any being planted."""
    world = sample.world
    centred = sample.vectors - np.median(sample.vectors, axis=0)
    lengths = np.linalg.norm(centred, axis=1)
    spectrum = np.linalg.eigvalsh(np.cov(sample.vectors[:SAMPLE], rowvar=False))
    largest = max((sample.share(sample.relatives(name)) for name in sample.reliances), default=0)
    # `MAIN` and its relatives predict the target, so it is right to say so if they are lost.
    keeps_main = world.correlation == "none" and world.effect == "linear"
    keeps_main = keeps_main and sample.reliances[MAIN] >= 0.25
    # Where rows depend on one another, even an unrelated vector tells which rows go together.
    no_signal = not world.related and world.dependence == "none"
    named_groups = world.related and sample.enough
    return {
        "no_signal": known(no_signal, sample.enough and sample.additive >= 0.25),
        "row_order": known(false=not sample.population.ordered),
        "dominant_column": known(false=largest < 0.7),
        "ignored_column": known(false=keeps_main or not has_target),
        "collapse": known(false=spectrum[-1] < 0.9 * spectrum.sum()),
        "outliers": known(false=lengths.max() < 4 * np.sqrt(np.mean(lengths**2))),
        "unexplained_cohort": known(
            false=named_groups or (world.geometry == "blob" and sample.has_only_planted_groups)
        ),
    }
