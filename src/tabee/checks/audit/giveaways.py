"""Columns that by themselves all but decide the target, as a refund does a cancellation."""

import functools

import numpy as np

from tabee.checks.audit import thresholds
from tabee.probing import prediction
from tabee.probing.evaluation import Evaluation, Predictor
from tabee.probing.features import Feature
from tabee.stats.arrays import Bools, Floats

MOST_SUSPECTS = 5  # those most associated with the target; a leak seldom has more copies
STEPS = 128  # enough to follow a smooth curve to within a thousandth of its variance


def find_giveaways(sample: Evaluation) -> dict[str, float]:
    """Each such column, the best first, with the share of the squared error that it removes."""
    assert sample.target is not None
    task, says = sample.task, sample.associations(sample.target)
    least = thresholds.GIVEAWAY_OF_CLASS if task.classes else thresholds.GIVEAWAY_OF_NUMBER
    suspects = sorted(sample.features, key=lambda feature: -says[feature.name])[:MOST_SUSPECTS]
    skills = {f.name: _skill(sample, f) for f in suspects if says[f.name] >= thresholds.PREDICTIVE}
    found = [name for name, skill in skills.items() if skill >= least]
    return {name: skills[name] for name in sorted(found, key=lambda name: -skills[name])}


def _skill(sample: Evaluation, feature: Feature) -> float:
    """The held-out skill of a tree on one column, or of a linear fit if that does better."""
    from sklearn.tree import DecisionTreeRegressor

    task, rows = sample.task, sample.labelled
    values = feature.levels if feature.numbers is None else feature.numbers
    ranks = np.unique(np.asarray(values)[rows], return_inverse=True)[1][:, None]

    def tree(held_out: Bools) -> Floats:
        model = DecisionTreeRegressor(max_leaf_nodes=STEPS, min_samples_leaf=3, random_state=0)
        model.fit(ranks[~held_out], task.truth[~held_out])
        return np.reshape(model.predict(ranks[held_out]), (held_out.sum(), -1))

    models: list[Predictor] = [tree]
    if feature.numbers is not None and not task.classes:
        exact = feature.spread_out(feature.numbers[~feature.missing])[rows]
        models.append(functools.partial(prediction.linear, task, exact))
    return max(float(task.skill(predicted).mean()) for predicted in sample.predict(models))
