"""Downstream models, cross-validated on folds that keep each unit together."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabee.errors import TabeeError
from tabee.stats.arrays import Bools, Floats, Ints, group_sums
from tabee.stats.units import Units
from tabee.threads import single_blas, single_openmp

FOLDS = 3  # each model is fitted once for each fold, so more would cost time for little precision
TREES = 40  # enough to rank embeddings, which all get the same learner, in about a second
FOREST = 64  # trees that vote, where there are too many classes to boost
TREE_BINS = 64  # a quarter of the libraries' default, for speed
MOST_TREE_LEVELS = 255  # scikit-learn's limit for a category; later codes count as missing
MOST_BOOSTED_CLASSES = 30  # boosting grows a tree for each class, so its time grows with them
MOST_CLASSES = 1000  # every row holds a chance for each
CODE_LENGTH = 128  # bounds the width of a target encoding
SPLIT_CANDIDATES = 32  # features that a node of an extra tree tries
SPLIT_GROUPS = 100  # the most classes that one extra tree tells apart


@dataclass(frozen=True, eq=False)
class Task:
    """A target to predict, and the methods that score predictions of it.

    A score is returned row by row, as "gains" whose mean is the score, so that `estimate` can put
    an interval on it or on the difference of two models.

    Attributes:
        values: Each row's class, from 0, or for a regression its z-score.
        classes: The number of classes, or 0 for a regression.
        units: The rows that count as one observation.
        folds: Each row's fold in cross-validation. A unit lies in one fold.
    """

    values: Floats
    classes: int
    units: Units
    folds: Ints

    @property
    def truth(self) -> Floats:
        """What a perfect model would predict."""
        return (
            np.eye(self.classes)[self.values.astype(int)] if self.classes else self.values[:, None]
        )

    @property
    def unseen(self) -> float:
        """The share of the rows whose class lies in their own fold alone."""
        classes = self.values.astype(int)
        folds = group_sums(np.eye(FOLDS)[self.folds], classes, self.classes)
        return float(np.mean(np.count_nonzero(folds, axis=1)[classes] == 1))

    @cached_property
    def codewords(self) -> Floats:
        """A vector for each class: one-hot, or if those would be too long, random signs."""
        if self.classes <= CODE_LENGTH:
            return np.eye(self.classes or 1)
        return np.random.default_rng(0).choice([-1.0, 1.0], (self.classes, CODE_LENGTH))

    @property
    def encoded(self) -> Floats:
        """The `truth`, in as many numbers as a codeword has."""
        return self.codewords[self.values.astype(int)] if self.classes else self.truth

    def accuracy(self, predicted: Floats) -> Floats:
        """For each row, a gain whose mean is the accuracy, or for numbers R²."""
        if not self.classes:
            return self.skill(predicted)
        right: Floats = (predicted.argmax(axis=1) == self.values).astype(float)
        return right

    def balanced_accuracy(self, predicted: Floats) -> Floats:
        """For each row, a gain whose mean is the classes' mean recall.

        The guess is the class with the highest probability relative to its share of the rows.
        """
        truth = self.values.astype(int)
        sizes = np.bincount(truth)
        right = (predicted / sizes).argmax(axis=1) == truth
        recalls = np.bincount(truth, right) / sizes
        weights = len(truth) / (self.classes * sizes)
        gains: Floats = recalls.mean() + weights[truth] * (right - recalls[truth])
        return gains

    def skill(self, predicted: Floats) -> Floats:
        """For each row, a gain whose mean is the share of squared error removed."""
        truth = self.truth
        gains: Floats = 1 - np.square(truth - predicted).sum(axis=1) / truth.var(axis=0).sum()
        return gains

    def estimate(self, gains: Floats) -> tuple[float, float]:
        """The mean gain, and the half-width of its 95% interval."""
        from scipy.special import stdtrit

        error = self.units.error_of_sum(gains - gains.mean()) / len(gains)
        return float(gains.mean()), float(stdtrit(len(self.units) - 1, 0.975) * error)


def make_task(
    values: Floats, classes: int, units: Units, seed: int, held: Units | None = None
) -> Task:
    """The folds keep the `units` whole, or else those finer ones that are to be `held` out."""
    scaled = values if classes else (values - values.mean()) / values.std()
    return Task(scaled, classes, units, (held or units).folds(FOLDS, seed))


def learner_name(classes: int = 0) -> str:
    """What `trees` uses: for few classes XGBoost, as in the paper, if it is installed.

    An XGBoost that is installed but broken is an error, so call this before any long work.
    """
    if classes > MOST_BOOSTED_CLASSES:
        return "ExtraTrees"
    installed = importlib.util.find_spec("xgboost")
    if installed is None or installed.origin is None:  # a bare folder of that name is no library
        return "Gradient boosting"
    try:
        from xgboost import DMatrix, train  # noqa: F401
    except Exception as error:  # its loader raises errors of its own, as when OpenMP is missing
        raise TabeeError(
            f"XGBoost is installed but cannot be imported ({' '.join(str(error).split())}). "
            "Reinstall it, or remove it with pip uninstall xgboost xgboost-cpu, and tabee will "
            "use scikit-learn's gradient boosting."
        ) from error
    return "XGBoost"


def with_level_means(task: Task, features: Floats, levels: Ints, held_out: Bools) -> Floats:
    """The features, followed by a target encoding of each column of `levels`.

    A category with too many levels to one-hot encode is replaced by the target's mean in each
    level, taken from the training rows of other folds.
    """
    if not levels.shape[1]:
        return features
    known = task.encoded - task.encoded[~held_out].mean(axis=0)
    # A training row must not see its own value or its copies', so it learns from the other fold.
    parts = [features]
    for codes in levels.T:
        means = np.zeros(known.shape)
        for fold in range(FOLDS):
            rows, others = task.folds == fold, (task.folds != fold) & ~held_out
            sums = group_sums(known[others], codes[others], codes.max() + 1)
            sizes = np.bincount(codes[others], minlength=len(sums))
            means[rows] = (sums / (sizes[:, None] + 1))[codes[rows]]
        parts.append(means)
    return np.hstack(parts, dtype=np.float32)


def trees(task: Task, features: Floats, categories: Sequence[bool], held_out: Bools) -> Floats:
    """An ensemble of trees' predictions for the held-out rows, of shape (rows, classes or 1).

    `categories` says which of the first features are codes of a category. The rest are numbers.
    """
    categories = [*categories, *[False] * (features.shape[1] - len(categories))]
    name = learner_name(task.classes)
    if name == "ExtraTrees":
        return _extra_trees(task, features, held_out)
    learner = _xgboost if name == "XGBoost" else _gradient_boosting
    return learner(task, features, categories, held_out)


def _extra_trees(task: Task, features: Floats, held_out: Bools) -> Floats:
    """Each tree serves all classes, and gives a row the shares of them in its leaf.

    A split's cost grows with the classes, so a tree is grown on a random grouping of them.
    """
    from scipy.sparse import csr_array
    from sklearn.tree import ExtraTreeClassifier

    features = np.nan_to_num(features, nan=-2)  # below the z-score of any rank
    known, unknown = features[~held_out], features[held_out]
    classes, tried = task.values[~held_out].astype(int), min(SPLIT_CANDIDATES, features.shape[1])
    chances = np.zeros((len(unknown), task.classes))
    for seed in range(FOREST):
        groups = np.random.default_rng(seed).permutation(task.classes) % SPLIT_GROUPS
        tree = ExtraTreeClassifier(max_features=tried, random_state=seed)
        leaves = tree.fit(known, groups[classes]).apply(known)
        shares = csr_array(
            (1 / np.bincount(leaves)[leaves], (leaves, classes)),
            shape=(tree.tree_.node_count, task.classes),
        )[tree.apply(unknown)].tocoo()
        chances[shares.row, shares.col] += shares.data
    return chances / FOREST


def _xgboost(task: Task, features: Floats, categories: list[bool], held_out: Bools) -> Floats:
    import xgboost

    kinds = ["c" if category else "q" for category in categories]

    def matrix(rows: Bools, **label: Any) -> Any:
        return xgboost.DMatrix(
            features[rows], feature_types=kinds, enable_categorical=True, nthread=1, **label
        )

    settings: dict[str, Any] = {"max_bin": TREE_BINS, "nthread": 1}
    if task.classes:
        settings |= (
            {"objective": "binary:logistic"}
            if task.classes == 2
            else {"objective": "multi:softprob", "num_class": task.classes}
        )
    model = xgboost.train(settings, matrix(~held_out, label=task.values[~held_out]), TREES)
    predicted: Floats = model.predict(matrix(held_out)).reshape(held_out.sum(), -1)
    return np.hstack([1 - predicted, predicted]) if task.classes == 2 else predicted


def _gradient_boosting(
    task: Task, features: Floats, categories: list[bool], held_out: Bools
) -> Floats:
    """scikit-learn's trees, with XGBoost's default settings, so that both score similarly."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    features = features.copy()
    features[:, np.isnan(features[~held_out]).all(axis=0)] = 0  # it cannot bin an empty column
    codes = features[:, categories]
    features[:, categories] = np.where(codes < MOST_TREE_LEVELS, codes, np.nan)
    model = (HistGradientBoostingClassifier if task.classes else HistGradientBoostingRegressor)(
        max_iter=TREES,
        learning_rate=0.3,
        max_depth=6,
        max_leaf_nodes=None,
        min_samples_leaf=5,
        l2_regularization=1,
        max_bins=MOST_TREE_LEVELS if any(categories) else TREE_BINS,
        categorical_features=categories,
        early_stopping=False,
        random_state=0,
    )
    with single_openmp():
        return _fit_and_predict(model, task, features, held_out)


def linear(task: Task, features: Floats, held_out: Bools) -> Floats:
    """A ridge or logistic model's predictions, as for `trees`."""
    from sklearn.linear_model import LogisticRegression, Ridge

    scaled = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-12)
    with single_blas():  # the import may have loaded SciPy's own BLAS
        if task.classes:
            return _fit_and_predict(
                LogisticRegression(max_iter=60, tol=1e-3), task, scaled, held_out
            )
        return _fit_and_predict(Ridge(), task, scaled.astype(float), held_out)


def _fit_and_predict(model: Any, task: Task, features: Floats, held_out: Bools) -> Floats:
    """A scikit-learn model's predictions. A class that training lacks gets a chance of 0."""
    known = task.values[~held_out]
    if not task.classes:
        values: Floats = model.fit(features[~held_out], known).predict(features[held_out])
        return values[:, None]
    chances = np.zeros((held_out.sum(), task.classes))
    seen = np.unique(known).astype(int)
    chances[:, seen] = 1
    if len(seen) > 1:
        chances[:, seen] = model.fit(features[~held_out], known).predict_proba(features[held_out])
    return chances
