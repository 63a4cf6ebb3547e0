"""What `Audit` and `Drift` share."""

from dataclasses import dataclass
from typing import Any

from tabee.api.reporting import Facade, Reportable
from tabee.options import one_of
from tabee.results.findings import SEVERITIES, Finding


@dataclass(frozen=True, repr=False, eq=False)
class CheckReport(Reportable):
    """A report of findings: the root causes, and then those that are only "info"."""

    findings: list[Finding]


@dataclass(frozen=True, repr=False, eq=False)
class Checked[Report: CheckReport](Facade[Report]):
    """The public side of a `CheckReport`."""

    @property
    def findings(self) -> list[Finding]:
        """The root causes, and then those that are only "info"."""
        return self._inner.findings

    def fails(self, severity: str = "warning") -> bool:
        """Whether any finding is at least this grave."""
        least = one_of("severity", severity, SEVERITIES)
        return any(least in SEVERITIES[: SEVERITIES.index(f.severity) + 1] for f in self.findings)

    def to_html(
        self, path: Any = None, *, reveal: Any = None, hide: Any = None, row_level: bool = False
    ) -> str:
        """The report, as one page that works offline. See `Explanation.to_html`."""
        return self._inner.to_html(path, reveal=reveal, hide=hide, row_level=row_level)
