"""The rule that describes some marked rows of a sample, such as those whose vectors changed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column
from tabee.results.conditions import Condition, Rule, Strength, shares_of, strength_of
from tabee.rules import wording
from tabee.rules.search import FittedRule, fit_rules, prepare
from tabee.stats.arrays import Bools

LEAST_F1 = 0.5  # a rule that is wrong more often than right would mislead


def find_subgroup(columns: Sequence[Column], sample: pa.Table, marked: Bools) -> Rule | None:
    """None if no rule beats chance, and holds well enough on fresh rows."""
    found = fit_rules(prepare(columns, sample), np.where(marked, 0, 1), 1)[0]
    if found is None or found.f1 < LEAST_F1 or _strength(found, marked) == "weak":
        return None
    return _rule(found, sample, marked)


def _strength(found: FittedRule, marked: Bools) -> Strength:
    of_every_row = 2 * marked.mean() / (1 + marked.mean())
    return strength_of((found.f1 - of_every_row) / (1 - of_every_row))


def _rule(found: FittedRule, sample: pa.Table, marked: Bools) -> Rule:
    def shares(mask: Bools) -> tuple[float, float, float, float]:
        return shares_of((mask & marked).sum(), mask.sum(), marked.sum(), len(marked))

    return Rule(
        found.predicate,
        wording.text(found.predicate),
        *shares(found.matches),
        tuple(
            Condition(leaf, wording.text(leaf), *shares(leaf.mask(sample)))
            for leaf in found.predicate.conditions
        ),
        float(found.f1),
        _strength(found, marked),
    )
