"""The options of an explanation, validated once for the library, the command and saved files."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal, get_args

from tabee.errors import TabeeError, listing, option, worded

Scoring = Literal["calibrated", "paper"]
Distance = Literal["js", "tv", "hellinger", "wasserstein"]
Binning = Literal["quantile", "width"]
Metric = Literal["euclidean", "cosine"]
Clustering = Literal["kmeans", "gmm"]
Weights = tuple[float, float, float]

RESCORABLE = ("k", "weights", "candidates", "per_cohort", "scoring", "distance")
USUAL_KS = tuple(range(2, 11))  # the paper's; more cohorts are hard to read, unless clearly apart
USUAL_CANDIDATES = 3  # the paper's; more change the choice little, and slow the search
MAX_K = 100
MAX_BINS = 100
MOST_CONTROLS = 20
DEFAULT_WEIGHTS: dict[str, Weights] = {"calibrated": (1.0, 1.0, 0.5), "paper": (1.0, 1.0, 1.0)}


@dataclass(frozen=True)
class OwnClusterer:
    """The user's clusterer. A saved file keeps its name only."""

    name: str
    estimator: Any = None


@dataclass(frozen=True)
class Options:
    """How to cluster, bin and score. `tabee.explain` describes each field."""

    k: tuple[int, ...] | None = None
    candidates: int | Literal["all"] | None = None
    per_cohort: int = 1
    scoring: Scoring = "calibrated"
    weights: Weights | None = None
    distance: Distance = "js"
    bins: int = 10
    binning: Binning = "quantile"
    clustering: Clustering | OwnClusterer = "kmeans"
    metric: Metric = "euclidean"
    seed: int = 0
    min_size: int | None = None
    control: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checked = {
            "k": None if self.k is None else _ks(self.k),
            "candidates": _candidates(self.candidates),
            "per_cohort": whole_number("per_cohort", self.per_cohort, 1),
            "scoring": one_of("scoring", self.scoring, get_args(Scoring)),
            "weights": _weights(self.weights),
            "distance": one_of("distance", self.distance, get_args(Distance)),
            "bins": whole_number("bins", self.bins, 2, MAX_BINS),
            "binning": one_of("binning", self.binning, get_args(Binning)),
            "clustering": _clustering(self.clustering),
            "metric": one_of("metric", self.metric, get_args(Metric)),
            "seed": whole_number("seed", self.seed, 0, 2**32 - 1),
            "control": _names(self.control),
            "min_size": None
            if self.min_size is None
            else whole_number("min_size", self.min_size, 1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if isinstance(self.candidates, int) and self.per_cohort > self.candidates:
            raise TabeeError(
                f"{option('per_cohort', self.per_cohort)} is more than "
                f"{option('candidates', self.candidates)}. "
                f"Raise candidates to at least {self.per_cohort}."
            )

    def changed(self, changes: Mapping[str, Any], also: Iterable[str] = ()) -> Options:
        """These options with `changes`. `also` names keywords that the caller takes besides."""
        known = [field.name for field in fields(self)]
        if unknown := [name for name in changes if name not in known]:
            raise TabeeError(
                f"{unknown[0]}= is not an option here. Use {listing([*known, *also], 99)}."
            )
        return replace(self, **changes)

    @property
    def candidates_in_use(self) -> int | Literal["all"]:
        return self.candidates or max(USUAL_CANDIDATES, self.per_cohort)

    @property
    def weights_in_use(self) -> Weights:
        return self.weights or DEFAULT_WEIGHTS[self.scoring]


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    raise TabeeError(f"{option(name, repr(value))} is not valid. Use a whole number {bounds}.")


def one_of(name: str, value: object, allowed: tuple[str, ...], or_else: str = "") -> str:
    if isinstance(value, str) and value.lower() in allowed:
        return value.lower()
    choices = ", ".join(map(repr, allowed))
    raise TabeeError(f"{option(name, repr(value))} is not valid. Use one of {choices}{or_else}.")


def _ks(k: object) -> tuple[int, ...]:
    given = islice(k, 10 * MAX_K) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    ks = tuple(sorted({whole_number("k", value, 2, MAX_K) for value in given}))
    if not ks:
        raise TabeeError(
            f"{option('k')} is empty. Use one number, or several as in "
            f"{worded('range(2, 11)', '2-10')}."
        )
    return ks


def _names(names: object) -> tuple[str, ...]:
    given = [] if names is None else [names]
    if isinstance(names, Iterable) and not isinstance(names, str):
        given = [*islice(names, MOST_CONTROLS + 1)]
    if len(given) > MOST_CONTROLS or not all(isinstance(name, str | Integral) for name in given):
        raise TabeeError(
            f"{option('control')} takes the names of up to {MOST_CONTROLS} columns. Add other "
            "values to the table as a column, and name that."
        )
    return tuple(map(str, given))


def _candidates(candidates: object) -> int | str | None:
    if candidates is None:
        return None
    if isinstance(candidates, str):
        return one_of("candidates", candidates, ("all",), " or a whole number")
    return whole_number("candidates", candidates, 1)


def _weights(weights: object) -> tuple[float, ...] | None:
    if weights is None:
        return None
    given = list(islice(weights, 4)) if isinstance(weights, Iterable) else []
    numbers = tuple(float(weight) for weight in given if isinstance(weight, Real))
    if len(given) == len(numbers) == 3 and min(numbers) >= 0 and 0 < sum(numbers) < math.inf:
        return numbers
    raise TabeeError(
        f"{option('weights', repr(weights))} is not valid. Use three numbers, for sufficiency, "
        "interestingness and diversity, none negative and not all zero, as in "
        f"{worded('(1, 1, 0.5)', '1,1,0.5')}."
    )


def _clustering(clustering: object) -> str | OwnClusterer:
    if isinstance(clustering, OwnClusterer):
        return clustering
    if isinstance(clustering, type):
        name = clustering.__name__
        raise TabeeError(f"clustering={name} is a class. Pass an instance: {name}().")
    if hasattr(clustering, "fit_predict") or hasattr(clustering, "fit"):
        return OwnClusterer(type(clustering).__name__, clustering)
    return one_of("clustering", clustering, get_args(Clustering), " or a scikit-learn clusterer")
