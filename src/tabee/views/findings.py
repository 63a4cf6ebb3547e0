"""From a check's anomalies to the public findings, and those as text and as JSON data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tabee.checks.causes import Anomaly
from tabee.errors import listing
from tabee.results.conditions import Filter
from tabee.results.findings import Finding, Meter
from tabee.views import export
from tabee.views.text import wrapped

MOST_SHOWN = 8


@dataclass(frozen=True)
class Wording:
    """What is said of one anomaly. `Finding` describes the fields that it shares.

    as_cause: the words after "This probably follows from".
    """

    message: str
    advice: str
    evidence: dict[str, float]
    picture: tuple[Meter, ...] = ()
    rows: tuple[int, ...] = ()
    rule: Filter | None = None
    brief: str = ""
    as_cause: str = ""


def worded(anomalies: Sequence[Anomaly], word: Callable[[Anomaly], Wording]) -> list[Finding]:
    """The findings of ranked anomalies, among which each cause precedes what follows from it."""
    findings: dict[Anomaly, Finding] = {}
    for anomaly in anomalies:
        words, title = word(anomaly), anomaly.kind.replace("_", " ")
        finding = Finding(
            anomaly.kind,
            anomaly.severity,
            anomaly.columns,
            words.message,
            words.advice,
            words.evidence,
            words.picture,
            words.rows,
            words.rule,
            brief=words.brief or title,
        )
        if cause := anomaly.cause:
            advice = f"This probably follows from {word(cause).as_cause}. Look at that first."
            finding = replace(finding, advice=advice, cause=findings[cause])
        findings[anomaly] = finding
    return [*findings.values()]


def by_advice(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Findings to fold under one heading each, such as all that follow from one cause."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.advice, []).append(finding)
    return groups


def briefly(findings: Iterable[Finding], most: int = 20) -> str:
    return listing([finding.brief for finding in findings], most)


def full_text(finding: Finding) -> str:
    lines = [f"{finding.severity.upper()} · {finding.kind}", wrapped(finding.message, "  ")]
    margin = max((len(meter.label) for meter in finding.picture), default=0)
    width = max([6, *(len(meter.text) for meter in finding.picture)])
    for meter in finding.picture:
        bar = "▇" * round(20 * min(meter.value, 1))
        lines.append(f"    {meter.label:<{margin}} {meter.text:>{width}} {bar}".rstrip())
    return "\n".join([*lines, wrapped(f"To do: {finding.advice}", "  ")])


def folded_texts(findings: Iterable[Finding]) -> Iterator[str]:
    """One paragraph for each piece of advice, with the findings' messages and no pictures."""
    for advice, group in by_advice(findings).items():
        lines = [finding.message for finding in group[:MOST_SHOWN]]
        if rest := group[MOST_SHOWN:]:
            lines.append(f"Also, {briefly(rest)}.")
        yield "\n".join([wrapped(f"INFO · {advice}"), *(wrapped(line, "  ") for line in lines)])


def findings_data(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """A `cause` is given by its position in the list."""
    return [
        export.plain(
            {name: value for name, value in vars(finding).items() if name != "brief"}
            | {
                "picture": [vars(meter) for meter in finding.picture],
                "rule": finding.rule and finding.rule.text,
                "cause": finding.cause and findings.index(finding.cause),
            }
        )
        for finding in findings
    ]
