"""A finding as text and as JSON data."""

from collections.abc import Iterator
from typing import Any

from tabee.results.findings import Finding
from tabee.views import export
from tabee.views.text import wrapped


def finding_lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.severity.upper()} · {finding.kind}"
    yield wrapped(finding.message, "  ")
    margin = max((len(meter.label) for meter in finding.picture), default=0)
    width = max([6, *(len(meter.text) for meter in finding.picture)])
    for meter in finding.picture:
        bar = "▇" * round(20 * min(meter.value, 1))
        yield f"    {meter.label:<{margin}} {meter.text:>{width}} {bar}".rstrip()
    yield wrapped(f"To do: {finding.advice}", "  ")


def finding_data(finding: Finding) -> dict[str, Any]:
    picture = [vars(meter) for meter in finding.picture]
    data: dict[str, Any] = export.plain(vars(finding) | {"picture": picture})
    return data | {"rule": finding.rule and finding.rule.text}
