"""One cause, one finding: drop the findings that only follow from another."""

from collections.abc import Sequence

from tabee.results.findings import Finding

_PLACEHOLDERS = ("missingness", "sentinel")
# Flaws that stretch the embedding along one direction, so that little else shows.
_STRETCHING = (*_PLACEHOLDERS, "dominant_column", "row_order", "target_leak", "unexplained_cohort")
# What it looks like to the other checks when most rows have another row's vector.
_UNMATCHED = ("no_signal", "ignored_column", "row_order", "unexplained_cohort", "shared")
_COLLAPSES = ("shared", "first_direction", "unused_dimensions")


def root_causes(findings: Sequence[Finding]) -> list[Finding]:
    causes = [finding for finding in findings if finding.severity != "info"]
    return [own for own in findings if not any(_follows(own, cause) for cause in causes)]


def _follows(effect: Finding, cause: Finding) -> bool:
    if cause.kind == "misaligned":
        return _form(effect) in _UNMATCHED and 2 * cause.evidence["share"] >= 1
    on_its_column = bool(effect.columns) and effect.columns[0] in cause.columns
    causes = {
        "first_direction": _STRETCHING,
        "shared": ("dominant_column",),
        "unused_dimensions": ("dominant_column",),
        "dominant_column": _PLACEHOLDERS if on_its_column else (),
        "outliers": (*_PLACEHOLDERS, "dominant_column") if on_its_column else (),
        "unexplained_cohort": ("shared",),
        "ignored_column": ("shared",) if cause.severity == "error" else (),
    }
    return _form(cause) in causes.get(_form(effect), ())


def _form(finding: Finding) -> str:
    """The finding's kind, or for a collapse, the key of its evidence that says which sort it is."""
    sorts = (key for key in _COLLAPSES if finding.kind == "collapse" and key in finding.evidence)
    return next(sorts, finding.kind)
