"""The answer to `Explanation.contrast`."""

from typing import Any

import numpy as np

from tabee.api.analysis import Analysis
from tabee.errors import TabeeError
from tabee.results.contrast import ContrastFacts, between_cohorts, two_sided_evidence
from tabee.results.rules import build_rule, rule_from
from tabee.views import answers
from tabee.views.export import evidence_data, plain, rule_data


class Contrast(ContrastFacts):
    """What sets cohort `a` apart from cohort `b`. Print it to read it.

    The `rule` selects the rows of `a` from those of both. `ranking` holds evidence for every
    column: the condition holds more of `a`, the histogram's `table` side is `b`, and the
    interestingness is the distance between the two.

    >>> explanation.contrast(0, 1).evidence[0].column
    'Elevation'
    """

    def __repr__(self) -> str:
        return answers.contrast(self)

    @property
    def summary(self) -> str:
        """The finding in a sentence."""
        return answers.contrast_summary(self)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "summary": self.summary,
            "a": plain(self.a.name),
            "b": plain(self.b.name),
            "found": self.found,
            "rule": rule_data(self.rule),
            "evidence": [evidence_data(evidence) for evidence in self.evidence],
        }


def contrast(analysis: Analysis, a: Any, b: Any) -> Contrast:
    pair = [analysis.index(a), analysis.index(b)]
    first, second = (analysis.cohorts[number] for number in pair)
    if first is second:
        raise TabeeError(f"both sides are {first.mention}. Name two different cohorts.")
    ranking = two_sided_evidence(
        analysis.model.schema.columns,
        between_cohorts(analysis.card, analysis.k, np.eye(analysis.k)[pair]),
        (first.mention, second.mention),
        analysis.options.distance,
        comparisons=analysis.k * (analysis.k - 1) // 2,
    )
    found = analysis.counted and analysis.counted.describe(
        [analysis.counted.split(analysis.k, pair)]
    )
    sizes = first.size, first.size + second.size
    rule = found[0].rules[0] if found else rule_from(ranking, *sizes)
    return Contrast(first, second, build_rule(rule, *sizes) if rule else None, ranking)
