"""The claims of `Explanation.drift`, on a second sample with one change or none."""

from typing import NamedTuple

import numpy as np

import tabee
from evaluation.truth.claims import Claim, known
from evaluation.truth.worlds import CATEGORY, KEY, MAIN, SEGMENT, Sample, rotation

ALL_CLEAR, NEW_MODEL = "no drift", "mapping_change"
OF_COLUMNS, OF_VECTORS = (
    ("column_shift", "new_level", "missingness"),
    ("cohort_share", "new_region"),
)
SHARE = 0.15  # of the rows, for a change that does not concern them all


class Scene(NamedTuple):
    """The `change`, if any, and the `kind` of finding and the `column` that should report it."""

    sample: Sample
    change: str | None = None
    kind: str | None = None
    column: str | None = None
    evident: bool = True


def changed_cells(new, rng):
    """Faults of the table alone: the model got the right values."""
    main, category = new.table[MAIN], new.table[CATEGORY]
    some = rng.permutation(new.population.units)[new.unit] < SHARE * new.population.units
    change, kind, cells = [
        ("unit", "column_shift", main * rng.choice([1.609344, 1 / 2.54, 100])),
        ("placeholder", "column_shift", main.mask(some, -999)),
        ("level", "new_level", category.mask(some, "new")),
        ("gaps", "missingness", main.mask(some)),
    ][rng.integers(4)]
    return (
        new.table.assign(**{cells.name: cells}),
        new.vectors,
        Scene(new, change, kind, cells.name),
    )


def changed_population(new, rng):
    """Other rows, through the same model."""
    own = new.population
    if new.world.geometry == "groups":
        new = own.sample(rng, shares=np.r_[0.3 * own.shares[:-1], 0.7 + 0.3 * own.shares[-1]])
        evident = own.shares[-1] < 0.6 and new.world.related
        return new.table, new.vectors, Scene(new, "groups", "cohort_share", SEGMENT, evident)
    new = own.sample(rng, shift=1.0)
    return new.table, new.vectors, Scene(new, "shift", "column_shift", MAIN)


def changed_vectors(new, rng):
    vectors, middle, own = new.vectors, new.vectors.mean(axis=0), new.population
    shows = new.additive >= 0.3
    match rng.integers(3):
        case 0:
            some = rng.permutation(own.units)[new.unit] < SHARE * own.units
            far = 3 * np.abs(vectors - middle).max() + 10 * np.sqrt(new.variance)
            return new.table, vectors + far * some[:, None], Scene(new, "region", "new_region")
        case 1:
            turn = rotation(len(middle), rng)
            # A few dimensions may turn so that what the columns make stays where it was.
            weights = np.r_[own.weights, own.centres - own.shares @ own.centres]
            shows &= np.sum((weights @ turn - weights) ** 2) >= np.sum(weights**2)
            scene = Scene(new, "model", NEW_MODEL, evident=shows)
            return new.table, (vectors - middle) @ turn + middle, scene
    other = own.sample(rng).vectors
    return new.table, other, Scene(new, "other rows' vectors", evident=shows)


def unchanged(new, _):
    return new.table, new.vectors, Scene(new)


CHANGES = (changed_cells, changed_population, changed_vectors, unchanged)


def ask(population, rng):
    table, vectors, options = population.sample(rng).inputs()
    explanation = tabee.explain(table, vectors, **options)
    table, vectors, scene = rng.choice(CHANGES)(population.sample(rng), rng)
    # Other customers, so other keys.
    table, vectors, options = scene.sample.inputs(table, vectors, prefix="new")
    return explanation.drift(table, vectors, **options), scene


def judge(answer, scene):
    sample = scene.sample
    evident = scene.evident and sample.enough
    # Two stretches of a slow series do differ, though nothing has changed.
    steady = sample.world.dependence != "time"
    warnings = [finding for finding in answer.findings if finding.severity != "info"]
    yield Claim(
        ALL_CLEAR, not warnings, known(steady and not scene.change, scene.change and evident)
    )
    for kind in OF_COLUMNS:
        named = {name for finding in warnings if finding.kind == kind for name in finding.columns}
        for name in sorted(({*sample.table} | named) - {KEY}):
            true = known(
                (kind, name) == (scene.kind, scene.column), steady and name != scene.column
            )
            yield Claim(kind, name in named, true, evident)
    rescaled = {finding.columns[0] for finding in warnings if "factor" in finding.evidence}
    for name in sorted(rescaled | {MAIN}):
        true = scene.change == "unit" and name == MAIN
        yield Claim("… by a change of unit", name in rescaled, true, evident)
    same_vectors = not scene.change or (scene.kind in OF_COLUMNS and scene.change != "shift")
    for kind in OF_VECTORS:
        # What follows from another finding is told as mere information, and that is no miss.
        findings = answer.findings if kind == scene.kind else warnings
        said = any(finding.kind == kind for finding in findings)
        yield Claim(kind, said, known(kind == scene.kind, steady and same_vectors), evident)
    said = any(finding.kind == NEW_MODEL for finding in warnings)
    # If something that no column shows has moved, like rows do get other vectors.
    hidden = not steady or (scene.change == "groups" and not sample.world.related)
    same_model = scene.change in (None, "shift", "groups") and not hidden
    yield Claim(NEW_MODEL, said, known(scene.kind == NEW_MODEL, same_model), evident)
