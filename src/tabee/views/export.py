"""An explanation as strict JSON data and as a frame."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tabee.model.storage import options_data
from tabee.results.cohorts import Cohort, Evidence
from tabee.results.conditions import Condition, Rule
from tabee.results.summary import Outcome, Summary
from tabee.views.headline import headline

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("column", "interestingness", "sufficiency", "p_value", "strength", "rule")
_SHARES = ("precision", "recall", "support", "elsewhere")


def to_dict(result: Summary) -> dict[str, Any]:
    return {
        "summary": headline(result),
        "rows": result.rows,
        **_outcome(result),
        "fidelity": result.fidelity,
        "structure": result.structure,
        "drivers": [plain(asdict(driver)) for driver in result.drivers],
        "accounted": result.accounted,
        "misalignment": result.misalignment and result.misalignment.value,
        "outliers": result.outliers.tolist(),
        "cohorts": [_cohort(cohort) for cohort in result.cohorts],
        "sweep": {str(k): _outcome(other) for k, other in result.sweep.items()},
        "skipped": result.skipped,
        "converted": plain(result.converted),
        "matched": result.matched,
        "notes": plain(result.notes),
        "options": options_data(result.options),
    }


def to_frame(result: Summary, *, ranking: bool) -> pd.DataFrame:
    import pandas as pd

    records = [
        {"cohort": cohort.name, "size": cohort.size, "share": cohort.share}
        | ({"target": cohort.target.summary} if cohort.target else {})
        | (_record(evidence) if evidence else dict.fromkeys((*_FIGURES, "precision", "recall")))
        | ({"chosen": evidence in cohort.evidence} if ranking else {})
        for cohort in result.cohorts
        for evidence in (cohort.ranking if ranking else cohort.evidence) or [None]
    ]
    return pd.DataFrame(records)


def plain(value: Any) -> Any:
    """Nested tuples and dictionaries as strict JSON holds them."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    is_text = isinstance(value, str) or (isinstance(value, float) and value - value != 0)
    return str(value) if is_text else value


def rule_data(rule: Rule | None) -> dict[str, Any] | None:
    if rule is None:
        return None
    names = ("text", "strength", *_SHARES, "f1", "held_out_f1")
    conditions = [_condition(condition) for condition in rule.conditions]
    return {name: getattr(rule, name) for name in names} | {"conditions": conditions}


def _condition(condition: Condition) -> dict[str, Any]:
    names = ("column", "text", "levels", "negated", "missing", *_SHARES)
    intervals = [plain(asdict(interval)) for interval in condition.intervals]
    return {name: plain(getattr(condition, name)) for name in names} | {"intervals": intervals}


def evidence_data(evidence: Evidence) -> dict[str, Any]:
    details = {
        "condition": _condition(evidence.condition),
        "histogram": plain(vars(evidence.histogram)),
    }
    return _figures(evidence) | details


def _outcome(result: Outcome) -> dict[str, Any]:
    names = ("k", "found", "separation", "merit", "exact")
    return {name: getattr(result, name) for name in names} | {"score": asdict(result.score)}


def _cohort(cohort: Cohort) -> dict[str, Any]:
    return {
        "name": plain(cohort.name),
        "size": cohort.size,
        "share": cohort.share,
        "entities": cohort.entities,
        "members": plain(cohort.members),
        "pocket": cohort.pocket,
        "rule": rule_data(cohort.rule),
        "evidence": [evidence_data(evidence) for evidence in cohort.evidence],
        "ranking": [_figures(evidence) for evidence in cohort.ranking],
        "target": cohort.target
        and plain(asdict(cohort.target)) | {"summary": cohort.target.summary},
    }


def _figures(evidence: Evidence) -> dict[str, Any]:
    return {name: getattr(evidence, name) for name in _FIGURES}


def _record(evidence: Evidence) -> dict[str, Any]:
    condition = evidence.condition
    return _figures(evidence) | {"precision": condition.precision, "recall": condition.recall}
