"""What every check returns: a finding, with what is needed to tell causes from consequences."""

from dataclasses import dataclass

from tabee.checks.drift.sets import Variable
from tabee.columns.values import percent
from tabee.phrases import Phrase
from tabee.results.findings import Finding, Meter
from tabee.stats.arrays import Bools


@dataclass(frozen=True, eq=False)
class Change:
    """A finding about a `variable` or about the vectors.

    novel: the sampled new rows that it sets apart from the explained ones, if it is about a few.
    rescaled: for a column whose values look multiplied, the factor, and the finding that says so.
    """

    finding: Finding
    variable: Variable | None = None
    novel: Bools | None = None
    rescaled: tuple[float, Finding] | None = None

    @property
    def size(self) -> float:
        return self.finding.evidence["size"]


def before_and_now(label: object, before: float, now: float) -> tuple[Meter, Meter]:
    return (
        Meter(Phrase(label, ", before"), before, stressed=False, figure=percent(before)),
        Meter(Phrase(label, ", now"), now, figure=percent(now)),
    )


def figures(size: float, before: float, now: float) -> dict[str, float]:
    """A finding's evidence: the share of rows that it moves, and the share that it talks of."""
    return {"size": float(size), "before": float(before), "now": float(now)}
