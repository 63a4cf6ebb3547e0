"""What `Audit` and `Drift` share."""

from dataclasses import dataclass

from tabee.api.reporting import Reportable
from tabee.options import one_of
from tabee.results.findings import SEVERITIES, Finding


@dataclass(frozen=True, repr=False, eq=False)
class Checked(Reportable):
    """A result with findings: the root causes, and then those that are only "info"."""

    findings: list[Finding]

    def fails(self, severity: str = "warning") -> bool:
        """Whether any finding is at least this grave."""
        least = one_of("severity", severity, SEVERITIES)
        return any(least in SEVERITIES[: SEVERITIES.index(f.severity) + 1] for f in self.findings)
