"""A check for drift as text and as a page."""

from typing import TYPE_CHECKING

from tabee.columns.values import column_title, percent, visible
from tabee.errors import counted, listing
from tabee.results.findings import Finding
from tabee.views import page, points
from tabee.views.findings import finding_lines
from tabee.views.privacy.policy import Policy
from tabee.views.text import wrapped

if TYPE_CHECKING:
    from tabee.api.drift import Drift

# Shares of the rows, from which a difference is called so.
STRONG, MODERATE = 0.25, 0.1
_MOST_SHOWN = 8
_MOST_HISTOGRAMS = 24


def summary(data: "Drift") -> str:
    causes = leading(data)
    sets = f"The {counted(data.rows, 'new row')}"
    explained = f"the {data.explained_rows:,} that were explained"
    if not causes:
        return f"No drift was found. {sets} are like {explained}."
    how = "strongly" if data.size >= STRONG else "clearly" if data.size >= MODERATE else "a little"
    return visible(f"{sets} differ {how} from {explained}: {listing([*map(_brief, causes)], 3)}.")


def leading(data: "Drift") -> list[Finding]:
    return [finding for finding in data.findings if finding.severity != "info"]


def _brief(finding: Finding) -> str:
    column = column_title(finding.columns[0]) if finding.columns else ""
    shift = "seems to have changed unit" if "factor" in finding.evidence else "has shifted"
    return {
        "column_shift": f"{column} {shift}",
        "new_level": f"{column} has new values",
        "missingness": f"{column} is missing {_how_often(finding)}",
        "cohort_share": "the cohorts have changed in size",
        "new_region": f"{percent(finding.evidence.get('now', 0))} lie in a new region",
        "mapping_change": "like rows get other vectors",
    }[finding.kind]


def _how_often(finding: Finding) -> str:
    if "now" not in finding.evidence:
        return "altogether"
    return "more often" if finding.evidence["now"] > finding.evidence["before"] else "less often"


def consequences(data: "Drift") -> dict[str, list[Finding]]:
    """The findings that are mere information, by what is to be said of them."""
    grouped: dict[str, list[Finding]] = {}
    for finding in data.findings[len(leading(data)) :]:
        grouped.setdefault(finding.advice, []).append(finding)
    return grouped


def text(data: "Drift") -> str:
    causes = leading(data)
    sections = [wrapped(data.summary), *("\n".join(finding_lines(f)) for f in causes[:_MOST_SHOWN])]
    if rest := causes[_MOST_SHOWN:]:
        sections.append(wrapped(f"Smaller findings: {listing([*map(_brief, rest)], 20)}."))
    for advice, findings in consequences(data).items():
        lines = [wrapped(finding.message, "  ") for finding in findings[:_MOST_SHOWN]]
        if rest := findings[_MOST_SHOWN:]:
            lines.append(wrapped(f"Also, {listing([*map(_brief, rest)], 20)}.", "  "))
        sections.append("\n".join([wrapped(f"INFO · {advice}"), *lines]))
    return "\n\n".join([*sections, "\n".join(map(wrapped, data.notes))])


def report(data: "Drift", policy: Policy) -> page.Page:
    body = page.render(
        "drift.html",
        data=data,
        causes=leading(data),
        consequences=consequences(data),
        columns=list(data.distances)[:_MOST_HISTOGRAMS],
    )
    return page.Page(data.summary, body, points.NO_MAPS, policy)
