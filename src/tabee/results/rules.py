"""From a description's counts to the rules that users get."""

from collections.abc import Sequence

import numpy as np

from tabee.model.describing import CountedRule, Description
from tabee.results.cohorts import Evidence
from tabee.results.conditions import Condition, Rule, shares_of, strength_of
from tabee.results.scorecard import Scorecard
from tabee.rules import wording


def build_rule(counted: CountedRule, size: int, rows: int) -> Rule:
    """The rule of a cohort of this `size`, among this many `rows`."""
    leaves, (whole, *parts) = counted.predicate.conditions, counted.counts
    held_out = max(2 * whole[0] / (size + whole[1]) - counted.optimism, 0)
    of_every_row = 2 * size / (size + rows)
    return Rule(
        counted.predicate,
        wording.text(counted.predicate),
        *shares_of(*whole, size, rows),
        tuple(
            Condition(leaf, wording.text(leaf), *shares_of(*counts, size, rows))
            for leaf, counts in zip(leaves, parts, strict=False)
        ),
        held_out,
        strength_of((held_out - of_every_row) / (1 - of_every_row)),
    )


def rule_from(evidence: Sequence[Evidence], size: int, rows: int) -> CountedRule | None:
    """The best evidence as a rule of one column, for when there are no rows to search."""
    if not evidence or not evidence[0].significant:
        return None
    condition = evidence[0].condition
    counts = round(condition.recall * size), round(condition.support * rows)
    return CountedRule(condition.predicate, 0, (counts, counts))


def description_from(card: Scorecard, k: int) -> Description:
    """The same for every cohort. How the rules overlap is not known, so nor is their fidelity."""
    sizes, start = card.sizes(k), card.places[k].start
    rules = [
        rule_from([card.evidence(start + n, j) for j in columns[:1]], sizes[n], int(sizes.sum()))
        for n, columns in enumerate(card.choices[k].columns)
    ]
    precision = {n: rule.counts[0][0] / rule.counts[0][1] for n, rule in enumerate(rules) if rule}
    order = sorted(precision, key=lambda n: -precision[n])
    return Description(tuple(rules), tuple(order), int(np.argmax(sizes)))
