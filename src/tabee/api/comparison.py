"""The object that `tabee.compare` returns."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tabee.api.explanation import Explanation
from tabee.api.reporting import Facade
from tabee.api.side_by_side import SideBySide
from tabee.results.comparison import Agreement, Benchmark
from tabee.views import export
from tabee.views.privacy.policy import Policy
from tabee.views.verdict import verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Facade[SideBySide]):
    """Several embeddings of one table, side by side. Print it to read it.

    `explanations` and `coverage` are by model name, and `agreement` by pair of names. With a
    target, `association` is how much each column's bins say of it alone, from 0 to 1.
    """

    @cached_property
    def explanations(self) -> dict[str, Explanation]:
        return {name: Explanation(analysis) for name, analysis in self._inner.analyses.items()}

    @property
    def coverage(self) -> dict[str, dict[str, float]]:
        return self._inner.facts.coverage

    @property
    def agreement(self) -> dict[tuple[str, str], Agreement]:
        return self._inner.facts.agreement

    @property
    def benchmark(self) -> Benchmark | None:
        return self._inner.facts.benchmark

    @property
    def association(self) -> dict[str, float]:
        return self._inner.facts.association

    @property
    def notes(self) -> list[str]:
        return self._inner.facts.notes

    @property
    def downstream(self) -> dict[str, float]:
        """Each model's score by `benchmark.metric`; empty without a target."""
        return (
            {name: pair[0] for name, pair in self.benchmark.models.items()}
            if self.benchmark
            else {}
        )

    @property
    def verdict(self) -> str:
        return " ".join(verdict(self._inner.facts))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "verdict": self.verdict,
            "downstream": self.downstream,
            "benchmark": export.plain(asdict(self.benchmark)) if self.benchmark else None,
            "association": self.association,
            "coverage": self.coverage,
            "agreement": [
                {"models": list(pair)} | vars(agreed) | {"rule": export.rule_data(agreed.rule)}
                for pair, agreed in self.agreement.items()
            ],
            "explanations": {name: model.to_dict() for name, model in self.explanations.items()},
            "notes": self.notes,
        }

    def plot(self, *, reveal: Any = None, hide: Any = None, row_level: bool = False) -> Figure:
        """Each model's map and rules, above the coverage and the downstream scores.

        The arguments are those of `to_html`.
        """
        from tabee.views import comparison_figure

        shown = self._inner.masked(policy := Policy.of(row_level, reveal, hide))
        return comparison_figure.draw(shown.facts, self._inner.maps, policy.caption())

    def to_html(
        self, path: Any = None, *, reveal: Any = None, hide: Any = None, row_level: bool = False
    ) -> str:
        """The report, as one page that works offline. See `Explanation.to_html`."""
        return self._inner.to_html(path, reveal=reveal, hide=hide, row_level=row_level)
