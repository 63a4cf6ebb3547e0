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
    suspects = sorted(sample.features, key=lambda own: -says[own.name])[:MOST_SUSPECTS]
    skills = {
        own.name: _skill(sample, own) for own in suspects if says[own.name] >= thresholds.PREDICTIVE
    }
    found = [name for name, skill in skills.items() if skill >= least]
    return {name: skills[name] for name in sorted(found, key=lambda name: -skills[name])}


def _skill(sample: Evaluation, own: Feature) -> float:
    """By one tree, whose cuts are exact even for a rare class, or by a line for a long tail."""
    from sklearn.tree import DecisionTreeRegressor

    task, rows = sample.task, sample.labelled
    values = own.levels if own.numbers is None else own.numbers
    ranks = np.unique(np.asarray(values)[rows], return_inverse=True)[1][:, None]

    def tree(held_out: Bools) -> Floats:
        model = DecisionTreeRegressor(max_leaf_nodes=STEPS, min_samples_leaf=3, random_state=0)
        model.fit(ranks[~held_out], task.truth[~held_out])
        return np.reshape(model.predict(ranks[held_out]), (held_out.sum(), -1))

    models: list[Predictor] = [tree]
    if own.numbers is not None and not task.classes:
        exact = own.spread_out(own.numbers[~own.missing])[rows]
        models.append(functools.partial(prediction.linear, task, exact))
    return max(float(task.skill(predicted).mean()) for predicted in sample.predict(models))
