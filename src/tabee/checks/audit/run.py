"""Run every check of the audit."""

from dataclasses import dataclass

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
from tabee.checks.audit.flaws import HighLoss, Sensitive, TargetLeak
from tabee.checks.causes import Anomaly, ranked

# Flaws of one severity are reported in this order.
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


@dataclass(frozen=True, eq=False)
class AuditResult:
    """What the audit found, and what it could not look for.

    unchecked: the kinds of flaw whose checks lacked their input.
    unchecked_columns: the sensitive columns that have no two common values.
    notes: on the sample that was evaluated.
    """

    flaws: list[Anomaly]
    coverage: dict[str, float]
    unchecked: list[str]
    unchecked_columns: list[str]
    notes: tuple[str, ...]


def run_audit(case: Case) -> AuditResult:
    inputs = {
        TargetLeak.kind: case.sample.target,
        Sensitive.kind: case.sensitive,
        HighLoss.kind: case.outcomes,
    }
    return AuditResult(
        ranked([flaw for check in CHECKS for flaw in check(case)]),
        case.coverage,
        [kind for kind, given in inputs.items() if not given],
        [name for name in case.sensitive if name not in case.coverage],
        case.sample.notes,
    )
