"""An audit as text and as a page. `explained` is None where the vectors had no cohorts."""

from collections import Counter
from collections.abc import Sequence

from tabee.checks.audit.flaws import Collapse, HighLoss, Sensitive, TargetLeak
from tabee.checks.audit.run import AuditResult
from tabee.columns.values import column_title
from tabee.errors import counted, listing
from tabee.results.findings import Finding
from tabee.results.maps import Map
from tabee.results.summary import Summary
from tabee.views import audit_findings, page, points
from tabee.views.findings import by_advice, folded_texts, full_text, worded
from tabee.views.privacy.masking import Mask
from tabee.views.text import remarks, wrapped

_NEEDS = {
    TargetLeak.kind: "a leak (it needs a target)",
    Sensitive.kind: "sensitive columns (none were named)",
    HighLoss.kind: "where a model errs (it needs errors or predictions)",
}


def findings(result: AuditResult) -> list[Finding]:
    return worded(result.flaws, audit_findings.word)


def summary(findings: Sequence[Finding]) -> str:
    grave = [finding for finding in findings if finding.severity != "info"]
    if not grave:
        return "The audit found no flaw in what it checked."
    counts = [counted(n, name) for name, n in Counter(f.severity for f in grave).items()]
    named: dict[str, list[str]] = {}
    for finding in grave:
        # A collapse lists the columns that it loses, and no one of them is its subject.
        subject = () if finding.kind == Collapse.kind else finding.columns[:1]
        named.setdefault(finding.title, []).extend(map(column_title, subject))
    kinds = [
        f"{title} ({listing([*dict.fromkeys(names)], 3)})" if names else title
        for title, names in named.items()
    ]
    return f"The audit found {listing(counts)}: {listing(kinds, len(kinds))}."


def notes(result: AuditResult) -> list[str]:
    unchecked = (
        f"The sensitive column {name!r} was not checked: it has no two common values."
        for name in result.unchecked_columns
    )
    return [*unchecked, *result.notes]


def text(result: AuditResult, findings: Sequence[Finding], explained: Summary | None) -> str:
    ranked = [f"{column_title(name)} {value:.2f}" for name, value in _by_coverage(result)]
    return "\n\n".join(
        [
            wrapped(summary(findings)),
            *(full_text(finding) for finding in findings if not finding.cause),
            *folded_texts(finding for finding in findings if finding.cause),
            *([wrapped(f"Recoverable, from 0 to 1: {listing(ranked, 20)}.")] if ranked else []),
            "\n".join(map(wrapped, _remarks(result, explained))),
        ]
    )


def report(
    result: AuditResult,
    findings: Sequence[Finding],
    explained: Summary | None = None,
    picture: Map | None = None,
    mask: Mask | None = None,
) -> page.Page:
    title = summary(findings)
    body = page.render(
        "audit.html",
        summary=title,
        causes=[finding for finding in findings if not finding.cause],
        folded=by_advice(finding for finding in findings if finding.cause),
        result=explained,
        picture=picture,
        coverage=_by_coverage(result),
        notes=_remarks(result, explained, 200),
    )
    if explained and mask:
        return page.Page(
            title, body, points.script_data(mask, [(picture, [explained])]), mask.policy
        )
    return page.Page(title, body, points.NO_MAPS, None)


def _by_coverage(result: AuditResult) -> list[tuple[str, float]]:
    return sorted(result.coverage.items(), key=lambda item: -item[1])


def _remarks(result: AuditResult, explained: Summary | None, most: int = 8) -> list[str]:
    unchecked = [f"Not checked: {listing([_NEEDS[kind] for kind in result.unchecked])}."]
    of_cohorts = remarks(explained, most) if explained else ()
    return [*(unchecked if result.unchecked else []), *notes(result), *of_cohorts]
