"""Search for the rule that selects the rows on which a model does worst."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from tabee.checks.audit.losses import Weighted, exceeds
from tabee.columns.readings import Column
from tabee.probing.features import feature, tree_matrix
from tabee.probing.prediction import MOST_TREE_LEVELS
from tabee.rules.predicates import Predicate
from tabee.rules.search import FittedRule, fit_rules, prepare
from tabee.stats.arrays import Bools, Floats
from tabee.stats.probes import association
from tabee.stats.significance import LEAST_Z, SMALL_SAMPLE
from tabee.threads import single_openmp

SIZES = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02)  # the shares of the rows that rules aim for
STRICTNESS = (2, 8, 32)  # what a good row inside a slice costs, against a bad row outside it
NEARLY_BEST = 0.95  # a sharper slice may give up this much of the best one's correlation
SMOOTHED_COLUMNS = 32  # of a wide table, to bound the time of the trees


def worst_slice(columns: Sequence[Column], table: pa.Table, losses: Floats) -> Predicate | None:
    """The best of several rules. It is overfitted to these rows, so judge it on held-out ones."""
    if len(losses) < 2 * SMALL_SAMPLE or losses.min() == losses.max():
        return None
    prepared = prepare(columns, table)
    fitted = (
        fit_rules(prepared, np.where(bad, 0, 1), 1, weights=weights)[0]
        for bad, weights in _target_sets(columns, table, losses)
    )
    rules = [rule for rule in fitted if rule and _correlation(rule, losses) > 0]
    if not rules:
        return None
    best = max(rules, key=lambda rule: _correlation(rule, losses))
    plain = Weighted(losses, np.ones(len(losses)))
    sharper = [
        rule
        for rule in rules
        if _correlation(rule, losses) >= NEARLY_BEST * _correlation(best, losses)
        and exceeds(plain[rule.matches], plain[best.matches & ~rule.matches], LEAST_Z)
    ]
    return max([best, *sharper], key=lambda rule: losses[rule.matches].mean()).predicate


def _target_sets(
    columns: Sequence[Column], table: pa.Table, losses: Floats
) -> Iterator[tuple[Bools, Floats | None]]:
    """Sets of rows for a rule to select, each with the rows' weights.

    The losses themselves give a crisp slice exactly. Where they rise gradually they are mostly
    noise, and the rows that boosted trees expect to do worst are a better guide.
    """
    bad = losses > losses.mean()
    for strictness in STRICTNESS:
        yield bad, np.abs(losses - losses.mean()) * np.where(bad, 1, strictness)
    expected = _smoothed(columns, table, losses, bad)
    for size in SIZES:
        yield expected >= np.quantile(expected, 1 - size), None


def _smoothed(columns: Sequence[Column], table: pa.Table, losses: Floats, bad: Bools) -> Floats:
    from sklearn.ensemble import HistGradientBoostingRegressor

    features = [feature(column, table) for column in columns]
    features = [f for f in features if not f.missing.all()]
    features.sort(key=lambda f: -association(f.codes, bad.astype(np.intp)))
    features = features[:SMOOTHED_COLUMNS]
    if not features:
        return losses
    matrix, categories = (tree_matrix(features), [f.numbers is None for f in features])
    matrix[:, categories] = matrix[:, categories].clip(max=MOST_TREE_LEVELS - 1)
    # Few shallow trees, since the aim is to follow the trend and not the noise.
    trees = HistGradientBoostingRegressor(
        max_iter=30,
        max_depth=4,
        min_samples_leaf=SMALL_SAMPLE,
        categorical_features=categories,
        early_stopping=False,
    )
    with single_openmp():
        expected: Floats = trees.fit(matrix, losses / losses.std()).predict(matrix)
    return expected


def _correlation(rule: FittedRule, losses: Floats) -> float:
    """The correlation of the losses with the rule, which is what a tree's split maximises."""
    inside = int(rule.matches.sum())
    if min(inside, len(losses) - inside) < SMALL_SAMPLE:
        return 0.0
    return float(np.corrcoef(rule.matches, losses)[0, 1])
