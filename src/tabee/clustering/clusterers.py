"""Clustering methods other than k-means: Gaussian mixtures, and the user's own."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tabee.clustering.assigners import Centres, Mixtures
from tabee.clustering.kmeans import fit_kmeans
from tabee.errors import TabeeError, option
from tabee.options import OwnClusterer
from tabee.stats.arrays import Floats, Ints
from tabee.stats.reduction import principal_axes
from tabee.stats.sampling import FINE_ROWS, subsample
from tabee.threads import single_openmp

MIXTURE_DIMENSIONS = 12  # a full covariance has 78 numbers here, which a small cohort can still fit
EXAMPLE_ROWS = 5000  # many clusterers, and the search for a nearest example, are quadratic in this


def mixtures(points: Floats, ks: Sequence[int], rng: np.random.Generator, groups: Ints) -> Mixtures:
    """Gaussian mixtures with full covariances on the leading components, started from k-means."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    some = subsample(len(points), FINE_ROWS)
    points = points[some]
    origin, axes = points.mean(axis=0), principal_axes(points, MIXTURE_DIMENSIONS, rng)
    axes /= ((points - origin) @ axes).std() or 1
    narrow = (points - origin) @ axes
    coefficients: list[Floats] = []
    for k, centres in zip(ks, fit_kmeans(narrow, ks, rng, groups=groups[some]), strict=True):
        labels = Centres((k,), centres).label(narrow)
        shares = np.bincount(labels[0], minlength=k) + 1.0
        spread = float((narrow - centres[labels[0]]).var()) + 1e-3
        model = GaussianMixture(
            k,
            reg_covar=1e-3,
            tol=1e-2,
            max_iter=30,
            init_params="random_from_data",
            weights_init=shares / shares.sum(),
            means_init=centres,
            precisions_init=np.tile(np.eye(narrow.shape[1]) / spread, (k, 1, 1)),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(narrow.astype(float))
        coefficients += map(
            _coefficients, model.weights_, model.means_, model.precisions_, strict=False
        )
    return Mixtures(tuple(ks), origin, axes, np.array(coefficients, np.float32))


def _coefficients(weight: float, mean: Floats, precision: Floats) -> Floats:
    """Twice a weighted Gaussian's negative log-density, in terms of `quadratic_terms`."""
    centring = np.hstack([np.eye(len(mean)), -mean[:, None]])
    form = centring.T @ precision @ centring
    form[-1, -1] -= 2 * np.log(weight) + np.linalg.slogdet(precision).logabsdet
    upper: Floats = (2 * form - np.diag(np.diag(form)))[np.triu_indices(len(form))]
    return upper


def own_labels(
    clusterer: OwnClusterer, vectors: Floats, ks: Sequence[int], seed: int
) -> Iterator[Ints]:
    """Labels from the user's clusterer: one array per k, or just one if it takes no k."""
    if clusterer.estimator is None:
        raise TabeeError(
            f"a saved file keeps the cohorts that {clusterer.name} found, but not the clusterer. "
            "Call tabee.explain with it again."
        )
    knobs = ("n_clusters", "n_components")
    knob = next((name for name in knobs if getattr(clusterer.estimator, name, None)), None)
    for k in ks if knob else ks[:1]:
        model = copy.deepcopy(clusterer.estimator)
        if knob:
            setattr(model, knob, k)
        if getattr(model, "random_state", seed) is None:
            model.random_state = seed
        with single_openmp():
            labels = _run(model, clusterer.name, vectors)
        yield labels


def _run(model: Any, name: str, vectors: Floats) -> Ints:
    try:
        if hasattr(model, "fit_predict"):
            labels = np.asarray(model.fit_predict(vectors))
        else:
            model.fit(vectors)
            labels = np.asarray(
                model.labels_ if hasattr(model, "labels_") else model.predict(vectors)
            )
    except (ValueError, TypeError, AttributeError) as error:
        raise TabeeError(
            f"{option('clustering', name)} failed: {error}. Check its settings."
        ) from error
    if labels.shape != (len(vectors),) or labels.dtype.kind not in "iu":
        raise TabeeError(
            f"{option('clustering', name)} did not give one whole number per row. Use a "
            f"clusterer whose fit_predict does, or pass your labels as {option('cohorts')}."
        )
    return labels
