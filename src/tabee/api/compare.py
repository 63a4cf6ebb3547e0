"""`tabee.compare` and `tabee.coverage`."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from tabee.api.analysis import Analysis, explain_data
from tabee.api.comparison import Comparison
from tabee.api.side_by_side import SideBySide
from tabee.backends.batch import Batch
from tabee.columns.schema import fit_schema
from tabee.data.opening import about_model, open_data, open_models, split_keywords
from tabee.data.record import Data
from tabee.errors import TabeeError
from tabee.model.fit import SchemaFitter
from tabee.options import whole_number
from tabee.probing import agreement
from tabee.probing.evaluation import EVALUATION_ROWS, FEWEST_ROWS, Evaluation, evaluate
from tabee.probing.prediction import learner_name
from tabee.results.comparison import (
    Agreement,
    Benchmark,
    ComparisonFacts,
    Lead,
    Metric,
    same_geometries,
)
from tabee.results.conditions import Rule
from tabee.results.subgroups import find_subgroup
from tabee.stats.arrays import Bools
from tabee.stats.probes import NEIGHBOUR_DIMENSIONS
from tabee.stats.reduction import reduced
from tabee.stats.sampling import FAIR_ROWS, subsample
from tabee.threads import single_blas

MOVED_ROWS = 10
FEWEST_UPROOTED = 0.01  # of the rows; any two trainings disagree on a few odd ones
LOPSIDED = 0.8  # the share of the commonest class


def coverage(table: Any, embedding: Any, **options: Any) -> dict[str, float]:
    """For each column, how well it can be recovered from the vectors: 0 is chance and 1 exact.

    A column that the model never read is recoverable too, if it follows from one that it did.
    The `options` are those of `tabee.explain`.

    >>> tabee.coverage(table[:2000], embeddings["tabnet"][:2000])["Elevation"] > 0.8
    True
    """
    settings, reading = split_keywords(options, embedding)
    with single_blas():
        sample = evaluate([open_data(table, embedding, {}, **reading)], settings)
        return sample.coverage(sample.models[0])


def compare(
    table: Any,
    embeddings: Mapping[str, Any],
    *,
    target: Any = None,
    test: Any = None,
    sample: int = EVALUATION_ROWS,
    **options: Any,
) -> Comparison:
    """Explain several embeddings of one table on the same bins, and say how they differ.

    Args:
        table: As for `tabee.explain`.
        embeddings: Two or more, of any widths, by name.
        target: A column, or one value per row, that trees predict from the vectors.
        test: A column, or one boolean per row: True for rows that no embedder was trained on.
            Only those are evaluated; the explanations cover all rows.
        sample: The most rows on which probes, neighbours and trees run.
        options: Those of `tabee.explain`.

    >>> models = {name: vectors[:2000] for name, vectors in embeddings.items()}
    >>> comparison = tabee.compare(table[:2000], models, exclude="Cover_Type")
    >>> comparison.coverage["tabnet"]["Elevation"] > 0.8
    True
    """
    if not isinstance(embeddings, Mapping) or len({str(name) for name in embeddings}) < max(
        2, len(embeddings)
    ):
        raise TabeeError(
            'compare needs two or more embeddings by name, as in {"tabnet": a, "vime": b}. '
            "For one, use tabee.explain."
        )
    settings, reading = split_keywords(options, *embeddings.values())
    size = whole_number("sample", sample, FEWEST_ROWS)
    if target is not None:
        learner_name()
    named = {str(name): embedding for name, embedding in embeddings.items()}
    inputs = open_models(table, named, {"target": target, "test": test}, **reading)
    explanations: dict[str, Analysis] = {}
    schema_of: SchemaFitter = fit_schema
    for name, data in inputs.items():
        with about_model(name):
            explanations[name] = explain_data(data, settings, schema_of)
        schema_of = explanations[name].model.schema.as_it_is
    with single_blas():
        shared = evaluate(list(inputs.values()), settings, size, schema_of)
        pairs = _agreement(shared, explanations)
        facts = ComparisonFacts(
            {name: explanation.facts for name, explanation in explanations.items()},
            {
                name: shared.coverage(model)
                for name, model in zip(inputs, shared.models, strict=True)
            },
            pairs,
            _benchmark(shared, inputs, pairs) if shared.target else None,
            shared.target_associations() if shared.target else {},
            list(shared.notes),
        )
    return Comparison(SideBySide(explanations, facts))


def _agreement(
    shared: Evaluation, explanations: Mapping[str, Analysis]
) -> dict[tuple[str, str], Agreement]:
    from sklearn.metrics import adjusted_rand_score

    models = dict(zip(explanations, shared.models, strict=True))
    batch = shared.models[0].batch
    # Copies of a row are each other's neighbours in any model, so each is taken once.
    rows = shared.individuals.first
    queries = subsample(len(rows), FAIR_ROWS)
    queried, near, labels = batch.select(rows[queries]), {}, {}
    for name, model in models.items():
        points = reduced(model.points[rows], NEIGHBOUR_DIMENSIONS, np.random.default_rng(0))
        near[name] = agreement.Neighbourhoods(points, queries)
        labels[name] = explanations[name].cohorts_of(model.batch)
    pairs = {}
    for a, b in combinations(models, 2):
        flows = agreement.cross_table(labels[a], labels[b], (explanations[a].k, explanations[b].k))
        index = adjusted_rand_score(labels[a], labels[b])
        if agreement.same_geometry(models[a].points, models[b].points):
            pairs[a, b] = Agreement(index, 1.0, flows.tolist(), [], same_geometry=True)
            continue
        farther = np.minimum(near[a].displacement(near[b]), near[b].displacement(near[a]))
        moved = [i for i in np.argsort(-farther)[:MOVED_ROWS] if farther[i] > 0.01]
        pairs[a, b] = Agreement(
            index,
            agreement.overlap(near[a].neighbours, near[b].neighbours),
            flows.tolist(),
            queried.row_numbers[moved].tolist(),
            same_geometry=False,
            rule=_describe(shared, queried, agreement.uprooted(near[a], near[b])),
        )
    return pairs


def _describe(shared: Evaluation, rows: Batch, uprooted: Bools) -> Rule | None:
    if uprooted.mean() < FEWEST_UPROOTED:
        return None
    found = find_subgroup(shared.schema.columns, rows.table, uprooted)
    # A long, loose rule only picks out peripheral rows, on which models always differ.
    loose = found and found.strength != "strong" and len(found.conditions) > 2
    return None if loose else found


def _benchmark(
    shared: Evaluation, inputs: Mapping[str, Data], pairs: Mapping[tuple[str, str], Agreement]
) -> Benchmark:
    from scipy.special import ndtri

    assert shared.target is not None
    task = shared.task
    # Trees split along axes, so a rotation alone would move the score. One fit per geometry.
    families = same_geometries(list(inputs), pairs)
    points = {name: model.points for name, model in zip(inputs, shared.models, strict=True)}
    sides = [*(points[family[0]] for family in families), None]
    predicted = shared.predict([shared.trees_on(side) for side in sides])
    metric: Metric = "accuracy" if task.classes else "R²"
    guess = float(np.mean(task.values == 0)) if task.classes else 0.0
    *gains, raw = map(task.accuracy, predicted)

    def beats_a_guess() -> bool:
        score, margin = task.estimate(max(gains, key=np.mean))
        return score - margin > guess

    # Accuracy rewards always predicting the majority class, so it can mislead.
    if task.classes and (guess >= LOPSIDED or not beats_a_guess()):
        metric, guess = "balanced accuracy", 1 / task.classes
        *gains, raw = map(task.balanced_accuracy, predicted)
    ranked = sorted(zip(families, gains, strict=True), key=lambda pair: -pair[1].mean())
    by_name = {name: gain for family, gain in ranked for name in family}
    leaders, best = ranked[0]
    # Bonferroni's correction: the intervals hold for all pairs of models at once.
    widening = float(ndtri(0.025 / max(math.comb(len(families), 2), 1)) / ndtri(0.025))
    estimates = {name: task.estimate(best - gain) for name, gain in by_name.items()}
    gaps = {name: (gap, margin * widening) for name, (gap, margin) in estimates.items()}
    tied = tuple(name for name, (gap, margin) in gaps.items() if gap <= margin)
    second = next((name for name in by_name if name not in leaders), leaders[-1])
    ahead = len(tied) == len(leaders) < len(by_name) and beats_a_guess()
    return Benchmark(
        shared.target.name,
        metric,
        {name: task.estimate(by_name[name]) for name in inputs},
        task.estimate(raw),
        guess,
        Lead(leaders[0], second, *gaps[second], ahead, tied),
        held_out="test" in inputs[second].roles,
        learner=learner_name(task.classes),
    )
