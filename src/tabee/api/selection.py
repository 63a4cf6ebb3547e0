"""Some of a map's rows against the others, from the map's sample alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabee.api.analysis import Analysis
from tabee.backends.memory import MemorySource
from tabee.backends.sampling import is_among, rows_at
from tabee.columns.readings import Column, Reading
from tabee.errors import TabeeError
from tabee.model.count import Counts
from tabee.model.dependence import independent_counts
from tabee.model.describing import Split, describe
from tabee.model.map_sample import sample_units
from tabee.model.model import Partition
from tabee.model.rows import CountedRows
from tabee.results.maps import Map
from tabee.results.scorecard import score
from tabee.stats.arrays import Bools, group_sums
from tabee.stats.bins import Levels
from tabee.views import page, points, text
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy

SIDES = ("unselected", "selected")


class Selection(Analysis):
    """An analysis of a map's rows with two cohorts: "unselected", then "selected"."""

    def __repr__(self) -> str:
        return text.selection(self.facts)

    @property
    def summary(self) -> str:
        return text.selection_headline(self.facts)

    def page(self, policy: Policy, coordinates: Any = None) -> Page:
        body = page.render("selection.html", selection=self.facts)
        return Page(self.summary, body, points.NO_MAPS, policy)

    def require_rows(self, what: str) -> CountedRows:
        raise TabeeError(
            f"{what} needs all the rows, and a selection has only those on the map. Explain its "
            "rows on their own: tabee.explain(table.iloc[widget.selection], ...)."
        )


def explain_selection(whole: Analysis, picture: Map | None, selected: Bools) -> Selection:
    """The `selected` among the rows of the `whole`'s map, against all of them."""
    if selected.all() or not selected.any():
        raise TabeeError("a selection needs some of the map's rows, but not all. Draw it again.")
    sample, sides = whole.map_sample, np.c_[~selected, selected].astype(float)
    codes = dict(zip(whole.model.schema.with_target, sample.codes, strict=True))
    tables = {c.name: group_sums(sides, coded, c.bins.size).T for c, coded in codes.items()}
    independent = independent_counts(codes, sides.T, sample_units(whole.model, sample))
    model = replace(
        whole.model,
        partitions=(Partition(SIDES, 0, np.arange(2), None),),
        geometry=None,
        organisation=None,
        control=None,
        grouping=Column(Reading("selected", "category"), Levels(SIDES)),
        independent=independent,
        matched=None,
        parent="",
        notes=(f"The selection is compared with the {len(selected):,} rows on the map.",),
    )
    card = score(model, Counts(tables), replace(whole.options, k=(2,)), "the map")
    described = None
    if whole.counted:
        on_map = MemorySource(
            rows_at(whole.require_rows("a selection").data.source, sample.positions)
        )
        chosen = sample.positions[selected]
        split = Split(lambda batch: is_among(chosen, batch).astype(np.intp), card.sizes(2))
        (described,) = describe(whole.model, on_map, [split])
    sample = replace(sample, labels=selected.astype(np.intp)[None])
    drawn = picture and replace(picture, model=model, sample=sample)
    shared = {"descriptions": {2: described}, "sample": sample, "map": drawn}
    return Selection(card, 2, card.options, shared=shared, parent=whole)
