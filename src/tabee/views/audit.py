"""An audit as text and as a page."""

from typing import TYPE_CHECKING

from tabee.columns.values import column_title
from tabee.errors import listing
from tabee.views import page, points
from tabee.views.findings import finding_lines
from tabee.views.privacy.policy import Policy
from tabee.views.text import remarks, wrapped

if TYPE_CHECKING:
    from tabee.checks.audit.audit import Audit

_NEEDS = {
    "target_leak": "a leak (it needs a target)",
    "sensitive": "sensitive columns (none were named)",
    "error_cohort": "where a model errs (it needs errors or predictions)",
}


def text(data: "Audit") -> str:
    ranked = [f"{column_title(name)} {value:.2f}" for name, value in by_coverage(data)]
    return "\n\n".join(
        [
            wrapped(data.summary),
            *("\n".join(finding_lines(finding)) for finding in data.findings),
            *([wrapped(f"Recoverable, from 0 to 1: {listing(ranked, 20)}.")] if ranked else []),
            "\n".join(map(wrapped, _remarks(data))),
        ]
    )


def by_coverage(data: "Audit") -> list[tuple[str, float]]:
    return sorted(data.coverage.items(), key=lambda item: -item[1])


def _remarks(data: "Audit", most: int = 8) -> list[str]:
    unchecked = [f"Not checked: {listing([_NEEDS[kind] for kind in data.unchecked])}."]
    explained = remarks(data.analysis.facts, most) if data.analysis else ()
    return [*(unchecked if data.unchecked else []), *data.notes, *explained]


def report(data: "Audit", policy: Policy) -> page.Page:
    own, notes = data.analysis, _remarks(data, 200)
    result, picture = (own.facts, own.map()) if own else (None, None)
    body = page.render(
        "audit.html",
        data=data,
        result=result,
        picture=picture,
        coverage=by_coverage(data),
        notes=notes,
    )
    script = points.script_data(own.mask, [(picture, [own.facts])]) if own and own.mask else None
    return page.Page(data.summary, body, script or points.NO_MAPS, policy)
