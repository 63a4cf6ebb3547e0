"""`tabee.audit`, and the object that it returns."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tabee.api.analysis import Analysis, explain_data
from tabee.api.checked import Checked, CheckReport
from tabee.api.explanation import Explanation
from tabee.checks.audit.case import Case, Explained
from tabee.checks.audit.run import AuditResult, run_audit
from tabee.columns.schema import fit_schema
from tabee.data.opening import open_data, split_keywords
from tabee.errors import TabeeError, TooAlikeError, option
from tabee.inputs.column_names import as_names, find_column
from tabee.options import whole_number
from tabee.probing.evaluation import EVALUATION_ROWS, FEWEST_ROWS, Evaluation, evaluate
from tabee.probing.prediction import learner_name
from tabee.results.findings import Finding
from tabee.threads import single_blas
from tabee.views import audit as views
from tabee.views.findings import findings_data
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy


@dataclass(frozen=True, repr=False, eq=False)
class AuditReport(CheckReport):
    """The data behind an `Audit`, as text and as a page."""

    analysis: Analysis | None
    result: AuditResult
    columns: tuple[str, ...]
    files: tuple[Path, ...]

    def __repr__(self) -> str:
        explained = self.analysis.facts if self.analysis else None
        return views.text(self.result, self.findings, explained)

    def input_files(self) -> tuple[Path, ...]:
        return self.files

    def masked(self, policy: Policy) -> Self:
        if self.analysis is None:  # then no finding quotes a value
            for keyword, names in (("reveal", policy.reveal), ("hide", policy.hide)):
                for name in names:
                    find_column(name, self.columns, keyword)
            return self
        analysis = replace(self.analysis, mask=(mask := self.analysis.mask_for(policy)))
        return replace(self, findings=[*map(mask.finding, self.findings)], analysis=analysis)

    def page(self, policy: Policy) -> Page:
        if (shown := self.analysis) is None:
            return views.report(self.result, self.findings)
        return views.report(self.result, self.findings, shown.facts, shown.map(), shown.mask)


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Checked[AuditReport]):
    """The flaws of an embedding, the gravest first. Print it to read it."""

    @property
    def findings(self) -> list[Finding]:
        """One for each cause."""
        return [finding for finding in self._inner.findings if not finding.cause]

    @property
    def consequences(self) -> list[Finding]:
        """Those that probably follow from one of the `findings`, which is their `cause`."""
        return [finding for finding in self._inner.findings if finding.cause]

    @property
    def explanation(self) -> Explanation | None:
        """None if the vectors are too alike to cluster."""
        return Explanation(self._inner.analysis) if self._inner.analysis else None

    @property
    def summary(self) -> str:
        return views.summary(self.findings)

    @property
    def coverage(self) -> dict[str, float]:
        """How well each column can be recovered from the vectors, from 0 to 1."""
        return dict(self._inner.result.coverage)

    @property
    def unchecked(self) -> list[str]:
        """The kinds of finding whose checks lacked their input."""
        return list(self._inner.result.unchecked)

    @property
    def notes(self) -> list[str]:
        return views.notes(self._inner.result)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        data, causes = findings_data([*self.findings, *self.consequences]), len(self.findings)
        return {
            "summary": self.summary,
            "findings": data[:causes],
            "consequences": data[causes:],
            "coverage": self.coverage,
            "unchecked": self.unchecked,
            "notes": self.notes,
            "explanation": self._inner.analysis.to_dict() if self._inner.analysis else None,
        }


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
    analysis, explained = None, None
    with suppress(TooAlikeError):
        analysis = explain_data(data, settings)
        assert analysis.counted is not None
        explained = Explained(analysis.card, analysis.facts, analysis.counted)
    with single_blas():
        schema_of = explained.model.schema.as_it_is if explained else fit_schema
        shared = evaluate([data], settings, whole_number("sample", sample, FEWEST_ROWS), schema_of)
        private = _sensitive_columns(as_names(sensitive), shared)
        result = run_audit(
            Case(data, shared, explained, private, reading.get("columns") is not None)
        )
    origins = (column.reading.origin for column in shared.schema.with_target)
    columns = tuple(dict.fromkeys([*data.columns, *data.on, *origins]))
    return Audit(AuditReport(views.findings(result), analysis, result, columns, data.files))


def _sensitive_columns(names: list[str], shared: Evaluation) -> tuple[str, ...]:
    """The columns as they are explained: a member of a one-hot group stands for the group."""
    if shared.target and shared.target.name in names:
        raise TabeeError(
            f"{shared.target.name!r} is both the target and sensitive. Audit it as each in turn."
        )
    return tuple(column.name for column in shared.schema.named(names, "sensitive"))
