"""Several models of one table, as the rest of tabee sees them. Users get a `Comparison`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np

from tabee.api.analysis import Analysis
from tabee.api.reporting import Reportable
from tabee.backends.sampling import rows_at
from tabee.model.map_sample import MapSample
from tabee.results.comparison import ComparisonFacts
from tabee.results.maps import Map, make_map
from tabee.threads import thread_map
from tabee.views import comparison as views
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy


@dataclass(frozen=True, repr=False, eq=False)
class SideBySide(Reportable):
    """Each model's analysis by name, and the `facts` of their comparison."""

    analyses: Mapping[str, Analysis]
    facts: ComparisonFacts
    _drawn: dict[str, Map] = field(default_factory=dict)

    def __repr__(self) -> str:
        return views.text(self.facts)

    def input_files(self) -> tuple[Path, ...]:
        return tuple(file for analysis in self.analyses.values() for file in analysis.files)

    def masked(self, policy: Policy) -> Self:
        mask, analyses = None, {}
        for name, analysis in self.analyses.items():
            mask = analysis.mask_for(policy, mask)
            analyses[name] = replace(analysis, mask=mask)
        assert mask is not None
        agreement = {
            pair: replace(
                old, moved=mask.positions(old.moved), rule=old.rule and mask.rule(old.rule)
            )
            for pair, old in self.facts.agreement.items()
        }
        summaries = {name: analysis.facts for name, analysis in analyses.items()}
        facts = replace(self.facts, summaries=summaries, agreement=agreement)
        return replace(self, analyses=analyses, facts=facts)

    def page(self, policy: Policy) -> Page:
        mask = next(iter(self.analyses.values())).mask
        assert mask is not None
        return views.report(self.facts, self.maps, mask)

    @property
    def maps(self) -> dict[str, Map]:
        """Maps of the same rows, in which no model's small cohorts are lost."""
        if self._drawn:
            return self._drawn
        rows = {name: analysis.require_rows("the map") for name, analysis in self.analyses.items()}
        drawn = {name: model_rows.draw_for_map() for name, model_rows in rows.items()}
        extras = (batch.row_numbers for batches in drawn.values() for batch in batches[1:])
        extra = reduce(np.union1d, extras, np.zeros(0, np.intp))

        def sample_of(name: str) -> MapSample:
            model_rows = rows[name]
            more = [rows_at(model_rows.data.source, extra)] if len(extra) else []
            return model_rows.map_sample([drawn[name][0], *more])

        samples = dict(zip(rows, thread_map(sample_of, rows), strict=True))
        # Models may differ in their words and levels, and the first one's columns colour all maps.
        codes = next(iter(samples.values())).codes

        def lay_out(name: str) -> Map:
            picture = make_map(rows[name].model, replace(samples[name], codes=codes))
            assert picture is not None
            return picture

        self._drawn.update(zip(rows, thread_map(lay_out, rows), strict=True))
        return self._drawn
