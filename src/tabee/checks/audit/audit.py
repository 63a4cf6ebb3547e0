"""Run every check, and the object that holds what they found."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tabee.api.analysis import Analysis, explain_data
from tabee.api.explanation import Explanation
from tabee.api.reporting import Reportable
from tabee.checks.audit import (
    alignment,
    columns,
    fairness,
    geometry,
    hidden_groups,
    leak,
    mistakes,
    sentinels,
)
from tabee.checks.audit.case import Case
from tabee.checks.audit.causes import root_causes
from tabee.columns.schema import fit_schema
from tabee.columns.values import column_title
from tabee.data.opening import open_data, split_keywords
from tabee.errors import TabeeError, TooAlikeError, counted, listing, option
from tabee.inputs.column_names import as_names
from tabee.options import one_of, whole_number
from tabee.probing.evaluation import EVALUATION_ROWS, FEWEST_ROWS, Evaluation, evaluate
from tabee.probing.prediction import learner_name
from tabee.results.findings import SEVERITIES, Finding
from tabee.threads import single_blas
from tabee.views import audit as views
from tabee.views.findings import finding_data
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy

CHECKS = (
    alignment.misaligned,
    columns.no_signal,
    leak.target_leak,
    fairness.sensitive,
    fairness.group_gap,
    columns.dominant_column,
    columns.row_order,
    geometry.shared_vectors,
    geometry.lost_variance,
    geometry.missingness,
    sentinels.sentinel,
    geometry.outliers,
    hidden_groups.unexplained_cohort,
    mistakes.error_cohort,
    columns.ignored_column,
)


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Reportable):
    """The flaws of an embedding, the gravest first. Print it to read it.

    `coverage` is by column, from 0 to 1. `unchecked` lists the kinds that lacked their input.
    """

    findings: list[Finding]
    coverage: dict[str, float]
    unchecked: list[str]
    notes: list[str]
    analysis: Analysis | None
    files: tuple[Path, ...]

    def __repr__(self) -> str:
        return views.text(self)

    @property
    def explanation(self) -> Explanation | None:
        return Explanation(self.analysis) if self.analysis else None

    def fails(self, severity: str = "warning") -> bool:
        """Whether any finding is at least this grave."""
        names = list(map(str, SEVERITIES))
        least = names.index(one_of("severity", severity, SEVERITIES))
        return any(names.index(finding.severity) >= least for finding in self.findings)

    @property
    def summary(self) -> str:
        grave = [finding for finding in self.findings if finding.severity != "info"]
        if not grave:
            return "The audit found no flaw in what it checked."
        counts = [counted(n, name) for name, n in Counter(f.severity for f in grave).items()]
        named: dict[str, list[str]] = {}
        for finding in grave:
            named.setdefault(finding.title, []).extend(_subject(finding))
        kinds = [
            f"{title} ({listing([*dict.fromkeys(names)], 3)})" if names else title
            for title, names in named.items()
        ]
        return f"The audit found {listing(counts)}: {listing(kinds, len(kinds))}."

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "summary": self.summary,
            "findings": [finding_data(finding) for finding in self.findings],
            "coverage": self.coverage,
            "unchecked": self.unchecked,
            "notes": self.notes,
            "explanation": self.analysis.to_dict() if self.analysis else None,
        }

    def input_files(self) -> tuple[Path, ...]:
        return self.files

    def masked(self, policy: Policy) -> Self:
        if self.analysis is None:  # then no finding quotes a value
            return self
        explanation = replace(self.analysis, mask=(mask := self.analysis.mask_for(policy)))
        return replace(self, findings=[*map(mask.finding, self.findings)], analysis=explanation)

    def page(self, policy: Policy) -> Page:
        return views.report(self, policy)


def audit(
    table: Any,
    embedding: Any,
    *,
    target: Any = None,
    sensitive: Any = None,
    test: Any = None,
    errors: Any = None,
    predictions: Any = None,
    sample: int = EVALUATION_ROWS,
    **options: Any,
) -> Audit:
    """Find an embedding's flaws, its biases, and where a model that uses it errs.

    Each per-row argument is the name of a column, or one value per row.

    Args:
        table: As for `tabee.explain`, and so is `embedding`.
        target: What the vectors will be used to predict.
        sensitive: Columns that the vectors should not hold.
        test: True for the rows that the embedder was not trained on. Only those are evaluated.
        errors: A downstream model's loss, or True where it is wrong.
        predictions: Instead of `errors`, its predictions of the target.
        sample: The most rows on which probes and models run.
        options: Those of `tabee.explain`.

    >>> shuffled = table[:2000].sample(frac=1, random_state=0)
    >>> tabee.audit(shuffled, embeddings["tabnet"][:2000]).findings[0].kind
    'no_signal'
    """
    settings, reading = split_keywords(options, embedding)
    if predictions is not None and (target is None or errors is not None):
        raise TabeeError(
            f"{option('predictions')} needs {option('target')} to be judged by, and takes the "
            f"place of {option('errors')}."
        )
    if target is not None:
        learner_name()
    per_row = {"target": target, "test": test, "errors": errors, "predictions": predictions}
    data = open_data(table, embedding, per_row, keep=as_names(sensitive), **reading)
    try:
        explanation = explain_data(data, settings)
    except TooAlikeError:
        explanation = None
    with single_blas():
        schema_of = explanation.model.schema.as_it_is if explanation else fit_schema
        shared = evaluate([data], settings, whole_number("sample", sample, FEWEST_ROWS), schema_of)
        private = _sensitive_columns(as_names(sensitive), shared)
        case = Case(data, shared, explanation, private, reading.get("columns") is not None)
        findings = root_causes([finding for check in CHECKS for finding in check(case)])
        findings.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
        needs = {
            "target_leak": target,
            "sensitive": sensitive,
            "error_cohort": predictions if errors is None else errors,
        }
        unchecked = [kind for kind, given in needs.items() if given is None]
        notes = [
            f"The sensitive column {name!r} was not checked: it has no two common values."
            for name in private
            if name not in case.coverage
        ]
        return Audit(
            findings, case.coverage, unchecked, [*notes, *shared.notes], explanation, data.files
        )


def _subject(finding: Finding) -> list[str]:
    """The column that a headline names. A collapse lists those that it loses, and has none."""
    return [] if finding.kind == "collapse" else [*map(column_title, finding.columns[:1])]


def _sensitive_columns(names: list[str], shared: Evaluation) -> tuple[str, ...]:
    """The columns as they are explained: a member of a one-hot group stands for the group."""
    if shared.target and shared.target.name in names:
        raise TabeeError(
            f"{shared.target.name!r} is both the target and sensitive. Audit it as each in turn."
        )
    return tuple(column.name for column in shared.schema.named(names, "sensitive"))
