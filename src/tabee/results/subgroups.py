"""The rule that describes some marked rows of a sample, such as those whose vectors changed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column
from tabee.model.describing import CountedRule
from tabee.results.conditions import Rule
from tabee.results.rules import build_rule
from tabee.rules.search import fit_rules, prepare
from tabee.stats.arrays import Bools

LEAST_F1 = 0.5  # a rule that is wrong more often than right would mislead


def find_subgroup(columns: Sequence[Column], sample: pa.Table, marked: Bools) -> Rule | None:
    """None if no rule beats chance, and holds well enough on fresh rows."""
    found = fit_rules(prepare(columns, sample), np.where(marked, 0, 1), 1)[0]
    if found is None or found.f1 < LEAST_F1:
        return None
    masks = (found.matches, *(leaf.mask(sample) for leaf in found.predicate.conditions))
    counts = tuple((int((mask & marked).sum()), int(mask.sum())) for mask in masks)
    (hits, matches), size = counts[0], int(marked.sum())
    optimism = 2 * hits / (size + matches) - float(found.f1)
    rule = build_rule(CountedRule(found.predicate, optimism, counts), size, len(marked))
    return None if rule.strength == "weak" else rule
