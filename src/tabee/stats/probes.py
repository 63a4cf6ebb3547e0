"""How well a column can be predicted from the points, on held-out rows."""

import numpy as np

from tabee.stats.arrays import Floats, Ints, group_sums
from tabee.stats.neighbours import neighbours
from tabee.stats.reduction import reduced
from tabee.stats.sampling import subsample
from tabee.stats.units import Units

NEIGHBOURS = 10  # enough to average out noise, and few enough to stay inside a small group
QUERIES = 3000  # rows that are scored: a correlation's standard error is then under 0.02
# Wider vectors are cut to their principal components, to bound the time of each probe.
LINEAR_DIMENSIONS = 1024
NEIGHBOUR_DIMENSIONS = 128
_RIDGES = (1e-9, 1e-2, 1.0)  # times the mean eigenvalue; the first keeps faint directions


class Probe:
    """One neighbour search and one ridge solve, which serve any number of columns.

    Each finds what the other misses: neighbours follow curves, and a linear map sees directions of
    too little variance to affect distances. Both predict each queried row from the rows of all
    other units.
    """

    def __init__(self, points: Floats, units: Units | None = None) -> None:
        rng, self._units = np.random.default_rng(0), units or Units.separate(len(points))
        self._queries = subsample(len(points), QUERIES)
        near = reduced(points, NEIGHBOUR_DIMENSIONS, rng)
        labels, others = self._units.labels, len(points) - self._units.sizes.max()
        count = int(np.clip(others, 1, NEIGHBOURS))
        self._neighbours = neighbours(
            near[self._queries], near, count, (labels[self._queries], labels)
        )
        self._scored = self._units.select(self._queries)
        centred = reduced(points, LINEAR_DIMENSIONS, rng).astype(float)
        centred -= centred.mean(axis=0)
        values, vectors = np.linalg.eigh(centred.T @ centred)
        used = values > 1e-13 * values.max()
        self._basis = (centred @ (vectors[:, used] / np.sqrt(values[used]))).astype(np.float32)
        self._shrinks = [
            (values[used] / (values[used] + ridge * values.mean())).astype(np.float32)
            for ridge in _RIDGES
        ]

    def recover(self, targets: Floats, *, classes: bool = False) -> float:
        """The share of the variance of `targets` (rows, width) that the best probe recovers.

        For one-hot `classes`, the share of the majority guess's errors that it avoids counts too.
        Two standard errors are taken off, so chance gives 0.
        """
        mean = targets.mean(axis=0)
        truth, predictions = targets[self._queries] - mean, self._predictions(targets - mean)
        scores = [_squared_correlation(truth, guess, self._scored) for guess in predictions]
        if classes:
            scores += [
                _errors_avoided(truth + mean, guess + mean, self._scored) for guess in predictions
            ]
        return float(np.clip(max(scores), 0, 1))

    def auc(self, classes: Floats) -> float:
        """The best probe's area under the ROC curve for one-hot `classes`; 0.5 is chance.

        Each class is set against the rest, and weighs as much as it has rows.
        """
        from sklearn.metrics import roc_auc_score

        truth = classes[self._queries]
        varied = truth.min(axis=0) < truth.max(axis=0)
        if not varied.any():
            return 0.5
        areas = (
            roc_auc_score(truth[:, varied], guess[:, varied], average="weighted")
            for guess in self._predictions(classes - classes.mean(axis=0))
        )
        return float(max(0.5, *areas))

    def _predictions(self, centred: Floats) -> list[Floats]:
        """Each probe's leave-one-unit-out predictions for the queried rows."""
        rows = len(centred)
        basis = self._basis[self._queries]
        fitted = self._basis.T @ centred
        predictions = [centred[self._neighbours].mean(axis=1)]
        for shrink in self._shrinks:
            leverage = (np.square(basis) @ shrink + 1 / rows)[:, None]
            if leverage.mean() < 0.9:
                left_out = (basis * shrink) @ fitted - self._own_part(centred, shrink, leverage)
                predictions.append(left_out / np.maximum(1 - leverage, 1e-3))
        return predictions

    def _own_part(self, centred: Floats, shrink: Floats, leverage: Floats) -> Floats:
        """What the values of each queried row's own unit add to its linear prediction."""
        from scipy.sparse import csr_array

        if not self._units.matter:
            return leverage * centred[self._queries]
        labels, basis = self._units.labels, self._basis[self._queries] * shrink
        members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
        query_units = labels[self._queries]
        return np.column_stack(
            [
                np.einsum("ij,ij->i", basis, (members.multiply(values) @ self._basis)[query_units])
                for values in centred.T
            ]
        )


def recover_by_level(points: Floats, levels: Ints) -> float:
    """How well each point predicts the leave-one-out mean of its level.

    No probe can name one of a thousand levels from a few rows of each. This asks instead whether
    one level's rows get similar vectors. The points' axes must be uncorrelated, as principal
    components are. The result is an R², and chance gives 0.
    """
    sizes = np.bincount(levels)
    paired = sizes[levels] > 1
    if 2 * paired.sum() <= len(levels):
        return 0.0
    points = points - points.mean(axis=0)
    members, level_sums = points[paired], group_sums(points, levels, len(sizes))[levels[paired]]
    means = (level_sums - members) / (sizes[levels[paired], None] - 1)
    slopes = np.maximum((members * means).sum(axis=0), 0) / np.maximum(
        np.square(members).sum(axis=0), 1e-30
    )
    return _squared_correlation(means, members * slopes, Units.separate(len(members)))


def _squared_correlation(truth: Floats, guess: Floats, units: Units) -> float:
    """R² of a guess, with the correlation first lowered by two standard errors."""
    truth, guess = truth - truth.mean(axis=0), guess - guess.mean(axis=0)
    products = np.einsum("ij,ij->i", truth, guess, dtype=float)
    scale = np.sqrt(np.square(truth).sum(dtype=float) * np.square(guess).sum(dtype=float))
    if scale == 0:
        return 0.0
    correlation = products.sum() / scale
    # Rare values make the products heavy-tailed, so the error is measured and not assumed.
    error = units.error_of_sum(products) / scale * (1 - min(correlation, 1) ** 2)
    return float(max(correlation - 2 * error, 0) ** 2)


def _errors_avoided(truth: Floats, guess: Floats, units: Units) -> float:
    """The share of the majority guess's errors that this guess avoids, less a margin."""
    actual = truth.argmax(axis=1)
    wrong_by_majority = actual != np.bincount(actual).argmax()
    gains = wrong_by_majority.astype(float) - (guess.argmax(axis=1) != actual)
    margin = (
        2
        * units.error_of_sum(gains - gains.mean())
        * (1 - gains.sum() / max(wrong_by_majority.sum(), 1))
    )
    return float((gains.sum() - margin) / max(wrong_by_majority.sum(), 10))


def association(codes: Ints, target: Ints) -> float:
    """How much a column's bins say of a target's, from 0 to 1 on the scale of R².

    The mutual information I of two Gaussians gives their R² as 1 - exp(-2 I) (Linfoot's measure).
    Here I is first reduced by what a shuffled column gets, and the result is divided by the value
    for a column that decides the target.
    """
    rows = len(codes)
    _, x = np.unique(codes, return_inverse=True)
    _, y = np.unique(target, return_inverse=True)
    h_x, h_y, joint = (_entropy(c) for c in (x, y, x * (y.max() + 1) + y))
    shuffled = x[np.random.default_rng(0).permutation(rows)] * (y.max() + 1) + y
    by_chance = h_x + h_y - _entropy(shuffled)
    margin = 2 * np.sqrt(max(by_chance, 0) / rows)
    information = max(h_x + h_y - joint - by_chance - margin, 0)
    return float(abs(np.expm1(-2 * information) / np.expm1(-2 * h_y))) if h_y else 0.0


def _entropy(codes: Ints) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))
