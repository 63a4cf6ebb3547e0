"""The findings of an audit or of a check for drift, as data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from tabee.columns.values import column_title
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


def leading(values: Mapping[str, float], what: str) -> tuple[Meter, ...]:
    names = sorted(values, key=lambda name: -values[name])[:5]
    return tuple(Meter(f"{column_title(name)}, {what}", float(values[name])) for name in names)


@dataclass(frozen=True)
class Finding:
    """One flaw: what it is, what to do, and the `evidence` as numbers and as a `picture`.

    `rows` holds the table positions of the outliers. `rule` selects the rows of an error slice,
    with `rule.mask(table)` or `rule.to_sql()`.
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

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ")
