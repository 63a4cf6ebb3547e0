"""A column of text or tags, in the forms that probes and models take."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns import terms
from tabee.inputs.arrow import decoded
from tabee.probing.prediction import FOLDS, Task
from tabee.stats.arrays import Floats, Ints
from tabee.threads import single_blas

MOST_CHARACTERS = 1 << 24  # of all cells together; longer texts are cut, to bound time and memory
TOPICS = 10
BINS = 10  # as many as a column of numbers has


def tf_idf(column: pa.ChunkedArray, split: str) -> Any:
    """The sparse (rows, terms) weights of the terms that recur, or None if no such term varies."""
    from sklearn.feature_extraction.text import TfidfTransformer

    cells = decoded(column)
    if split == terms.WORDS:
        cells = pc.utf8_slice_codeunits(cells, 0, MOST_CHARACTERS // len(cells))
    held, _ = terms.index(cells, split, fewest=2)
    used = np.flatnonzero(held.sum(axis=0) < len(cells))
    return TfidfTransformer().fit_transform(held[:, used].astype(float)) if len(used) else None


def topics(weights: Any) -> Floats:
    """Each row on the leading principal components of the weights."""
    from sklearn.decomposition import PCA

    if min(weights.shape) <= TOPICS:
        dense: Floats = weights.toarray()
        return dense
    with single_blas():  # the import may have loaded SciPy's own BLAS
        scores: Floats = PCA(TOPICS, random_state=0).fit_transform(weights)
    return scores


def predictions(task: Task, weights: Any) -> Floats:
    """Each row's `task.encoded` less the mean, by a ridge regression on the other folds."""
    from sklearn.linear_model import Ridge

    truth = task.encoded
    predicted = np.zeros(truth.shape)
    with single_blas():
        for fold in range(FOLDS):
            held_out = task.folds == fold
            known = truth[~held_out] - truth[~held_out].mean(axis=0)
            model = Ridge(solver="sparse_cg", tol=1e-2).fit(weights[~held_out], known)
            predicted[held_out] = model.predict(weights[held_out]).reshape(held_out.sum(), -1)
    return predicted


def binned(task: Task, predicted: Floats) -> Ints:
    """A bin for each row, by the class that its words favour most and how strongly they do."""
    scores = predicted @ task.codewords.T
    scores /= np.maximum(scores.std(axis=0), 1e-12)  # or a rare class would never be favoured
    strength, steps = scores.max(axis=1), max(BINS // scores.shape[1], 1)
    edges = np.quantile(strength, np.arange(1, steps) / steps)
    bins: Ints = scores.argmax(axis=1) * steps + np.searchsorted(edges, strength)
    return bins
