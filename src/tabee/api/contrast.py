"""The answer to `Explanation.contrast`."""

from typing import Any

from tabee.results.contrast import ContrastFacts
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
