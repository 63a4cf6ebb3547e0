"""A check for drift as text and as a page."""

from collections.abc import Iterator, Sequence

from tabee.checks.drift.run import DriftResult, Lacking
from tabee.columns.values import visible
from tabee.errors import counted, listing, option
from tabee.model.map_sample import MAP_ROWS
from tabee.results.findings import Finding
from tabee.views import drift_findings, page, points
from tabee.views.findings import MOST_SHOWN, briefly, by_advice, folded_texts, full_text, worded
from tabee.views.privacy.policy import Policy
from tabee.views.text import wrapped

# The share of the rows from which each word describes a difference.
STRONG, MODERATE = 0.25, 0.1
_MOST_HISTOGRAMS = 24


def findings(result: DriftResult) -> list[Finding]:
    return worded(result.changes, drift_findings.word)


def summary(result: DriftResult, findings: Sequence[Finding]) -> str:
    causes, size = _split(findings)[0], result.size
    sets = f"The {counted(result.rows, 'new row')}"
    explained = f"the {result.explained_rows:,} that were explained"
    if not causes:
        return f"No drift was found. {sets} are like {explained}."
    how = "strongly" if size >= STRONG else "clearly" if size >= MODERATE else "a little"
    return visible(f"{sets} differ {how} from {explained}: {briefly(causes, 3)}.")


def notes(result: DriftResult) -> Iterator[str]:
    """What was checked, and what could not be."""
    scope = result.scope
    checked = f"Counted {counted(scope.columns, 'column')}{' and the cohorts' * scope.cohorts}"
    sampled = max(result.rows, result.explained_rows) > MAP_ROWS
    of_each = f" on samples of up to {MAP_ROWS:,} rows" * sampled
    yield f"{checked} on all rows{f', and compared the vectors{of_each}' * scope.vectors}."
    if scope.units:
        yield (
            f"Rows that belong together count as one, and the new rows examined make "
            f"{scope.units:,} such units. So a change must be larger to show."
        )
    reasons = {
        Lacking.OLD_VECTORS: "The vectors were not checked: the explanation was made without any.",
        Lacking.NEW_VECTORS: "The vectors were not checked: no embedding was given.",
        Lacking.PCA_COLUMNS: "The cohorts were not checked: the PCA needs all of its columns.",
        Lacking.SAVED_SAMPLE: "New regions and a changed model were not checked, because the "
        "explanation was saved in format 1. Explain its rows again, and save that.",
        Lacking.LABELS: "The cohorts were not checked: pass the new rows' labels as "
        f"{option('cohorts')}.",
    }
    yield from (reasons[lacking] for lacking in scope.lacking)
    if scope.absent_target is not None:
        yield f"The target was not checked: the new table has no column {scope.absent_target!r}."
    if scope.identifiers:
        yield f"Not checked, as they have too many values: {listing(scope.identifiers)}."


def text(result: DriftResult, findings: Sequence[Finding], notes: Sequence[str]) -> str:
    causes, information = _split(findings)
    sections = [wrapped(summary(result, findings)), *map(full_text, causes[:MOST_SHOWN])]
    if rest := causes[MOST_SHOWN:]:
        sections.append(wrapped(f"Smaller findings: {briefly(rest)}."))
    return "\n\n".join([*sections, *folded_texts(information), "\n".join(map(wrapped, notes))])


def report(
    result: DriftResult, findings: Sequence[Finding], notes: Sequence[str], policy: Policy
) -> page.Page:
    (causes, information), title = _split(findings), summary(result, findings)
    body = page.render(
        "drift.html",
        summary=title,
        causes=causes,
        folded=by_advice(information),
        distances=result.distances,
        histograms=result.histograms,
        columns=list(result.distances)[:_MOST_HISTOGRAMS],
        notes=notes,
    )
    return page.Page(title, body, points.NO_MAPS, policy)


def _split(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The warnings and errors, and the findings that are only information."""
    grave = [finding for finding in findings if finding.severity != "info"]
    return grave, [*findings[len(grave) :]]
