"""The findings of an audit or of a check for drift, as data."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from tabee.results.conditions import Filter

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Meter:
    """One bar of a finding's picture, filled to `value` of 1. `figure` is its text, if given."""

    label: str
    value: float
    stressed: bool = True
    figure: str = ""

    @property
    def text(self) -> str:
        return self.figure or f"{self.value:.2f}"


@dataclass(frozen=True)
class Finding:
    """One flaw: what it is, what to do, and the `evidence` as numbers and as a `picture`.

    `rows` holds the table positions of the outliers. `rule` selects the rows of an error slice,
    with `rule.mask(table)` or `rule.to_sql()`. One that follows from another is "info", and has
    that one as its `cause`. `brief` names it in a few words, for lists.
    """

    kind: str
    severity: Severity
    columns: tuple[str, ...]
    message: str
    advice: str
    evidence: dict[str, float]
    picture: tuple[Meter, ...]
    rows: tuple[int, ...] = ()
    rule: Filter | None = None
    cause: Finding | None = field(default=None, repr=False)
    brief: str = field(default="", repr=False)

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ")
