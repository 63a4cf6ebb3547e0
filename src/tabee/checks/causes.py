"""What every check returns, and the one ranking of causes.

One fault sets off several checks: an unscaled column also flattens the embedding into a line, and a
new model also moves the cohorts. Each type of anomaly says what it can follow from. One that does
follow from another is kept as "info", and points to the root cause.
"""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import IntEnum, auto
from typing import ClassVar

from tabee.results.findings import SEVERITIES, Severity

MOST_CAUSES = 20  # tried for each anomaly, which bounds the time on a wide table


class Stage(IntEnum):
    """Where an anomaly arises, on the way from a table to its embedding. Causes come first."""

    ALIGNMENT = auto()  # which vector a row has
    TABLE = auto()  # the cells
    SCALE = auto()  # the weight of a column among the model's inputs
    INPUTS = auto()  # what else reaches the model
    MAPPING = auto()  # the model's function from rows to vectors
    REGIONS = auto()  # a part of the embedding
    WHOLE = auto()  # all of the embedding, and what is done with it


@dataclass(frozen=True, eq=False)
class Anomaly:
    """What a check found, as data. A subclass adds its own figures.

    kind: the public name, which several types may share.
    size: the share of the rows that it concerns. The audit does not measure this.
    cause: the anomaly that it follows from, which `ranked` fills in.
    """

    kind: ClassVar[str]
    stage: ClassVar[Stage] = Stage.WHOLE

    severity: Severity
    columns: tuple[str, ...]
    _: KW_ONLY
    size: float = 0
    cause: Anomaly | None = None

    def follows_from(self, other: Anomaly) -> bool:
        """Whether `other`, of the same stage or an earlier one, accounts for this."""
        return False

    def cause_among(self, others: Sequence[Anomaly]) -> Anomaly | None:
        return next(filter(self.follows_from, others), None)


def ranked(anomalies: Sequence[Anomaly]) -> list[Anomaly]:
    """The root causes and then all that is only "info", each by size and then by severity."""
    judged: dict[Anomaly, Anomaly] = {}
    suspects: list[Anomaly] = []
    for anomaly in sorted(anomalies, key=lambda anomaly: (anomaly.stage, -anomaly.size)):
        judged[anomaly] = anomaly
        if cause := anomaly.cause_among(suspects[:MOST_CAUSES]):
            judged[anomaly] = replace(anomaly, severity="info", cause=judged[cause].cause or cause)
        if anomaly.severity != "info":
            suspects.append(anomaly)
    return _by_importance(judged[anomaly] for anomaly in anomalies)


def _by_importance(anomalies: Iterable[Anomaly]) -> list[Anomaly]:
    return sorted(
        anomalies, key=lambda a: (a.severity == "info", -a.size, -SEVERITIES.index(a.severity))
    )
