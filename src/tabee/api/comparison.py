"""The object that `tabee.compare` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tabee.api.explanation import Explanation
from tabee.api.reporting import Reportable
from tabee.backends.sampling import rows_at
from tabee.model.sample import MapSample
from tabee.results.comparison import Agreement, Benchmark, ComparisonFacts
from tabee.results.maps import Map, make_map
from tabee.threads import thread_map
from tabee.views import comparison as views
from tabee.views import export
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy
from tabee.views.verdict import verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Reportable):
    """Several embeddings of one table, side by side. Print it to read it.

    `explanations` and `coverage` are by model name, and `agreement` by pair of names. With a
    target, `association` is how much each column says of it, from 0 to 1.
    """

    explanations: Mapping[str, Explanation]
    coverage: dict[str, dict[str, float]]
    agreement: dict[tuple[str, str], Agreement]
    benchmark: Benchmark | None
    association: dict[str, float]
    notes: list[str]
    _drawn: dict[str, Map] = field(default_factory=dict)

    def __repr__(self) -> str:
        return views.text(self.facts)

    @property
    def facts(self) -> ComparisonFacts:
        summaries = {name: own.facts for name, own in self.explanations.items()}
        return ComparisonFacts(
            summaries, self.coverage, self.agreement, self.benchmark, self.association, self.notes
        )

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
        return " ".join(verdict(self.facts))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names."""
        return {
            "verdict": self.verdict,
            "downstream": self.downstream,
            "benchmark": export.plain(asdict(self.benchmark)) if self.benchmark else None,
            "association": self.association,
            "coverage": self.coverage,
            "agreement": [
                {"models": list(pair)} | vars(own) | {"rule": export.rule_data(own.rule)}
                for pair, own in self.agreement.items()
            ],
            "explanations": {name: own.to_dict() for name, own in self.explanations.items()},
            "notes": self.notes,
        }

    def plot(self, *, reveal: Any = None, hide: Any = None, row_level: bool = False) -> "Figure":
        """Each model's map and rules, above the coverage and the downstream scores.

        The arguments are those of `to_html`.
        """
        from tabee.views import comparison_figure

        shown = self.masked(policy := Policy.of(row_level, reveal, hide))
        return comparison_figure.draw(shown.facts, self._maps, policy.caption())

    def input_files(self) -> tuple[Path, ...]:
        return tuple(file for own in self.explanations.values() for file in own.files)

    def masked(self, policy: Policy) -> Self:
        mask, explanations = None, {}
        for name, own in self.explanations.items():
            mask = own.mask_for(policy, mask)
            explanations[name] = replace(own, mask=mask)
        assert mask is not None
        agreement = {
            pair: replace(
                own, moved=mask.positions(own.moved), rule=own.rule and mask.rule(own.rule)
            )
            for pair, own in self.agreement.items()
        }
        return replace(self, explanations=explanations, agreement=agreement)

    def page(self, policy: Policy) -> Page:
        mask = next(iter(self.explanations.values())).mask
        assert mask is not None
        return views.report(self.facts, self._maps, mask)

    @property
    def _maps(self) -> dict[str, Map]:
        """Maps of the same rows, in which no model's small cohorts are lost."""
        if self._drawn:
            return self._drawn
        rows = {name: own.require_rows("the map") for name, own in self.explanations.items()}
        drawn = {name: own.draw_for_map() for name, own in rows.items()}
        extras = (batch.row_numbers for batches in drawn.values() for batch in batches[1:])
        extra = reduce(np.union1d, extras, np.zeros(0, np.intp))

        def sample_of(name: str) -> MapSample:
            own = rows[name]
            more = [rows_at(own.data.source, extra)] if len(extra) else []
            return own.map_sample([drawn[name][0], *more])

        samples = dict(zip(rows, thread_map(sample_of, rows), strict=True))
        # Models may differ in their words and levels, and the first one's columns colour all maps.
        codes = next(iter(samples.values())).codes

        def lay_out(name: str) -> Map:
            picture = make_map(rows[name].model, replace(samples[name], codes=codes))
            assert picture is not None
            return picture

        self._drawn.update(zip(rows, thread_map(lay_out, rows), strict=True))
        return self._drawn
