"""What a widget works out once for a fit, so that a change of weights leaves little to do."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tabee.api.analysis import Analysis
from tabee.stats.arrays import Ints
from tabee.stats.bins import Level
from tabee.views import page, points, report
from tabee.views.privacy.masking import Mask
from tabee.views.sheet import Sheet


class Scene:
    """The map of one fit, with the rules, the evidence and the stability of each likely k.

    data: what the widget's script draws from. Its "id" tells a click on this map from any other.
    """

    def __init__(self, sweep: Analysis, coordinates: Any, mask: Mask) -> None:
        self.picture, self.mask = sweep.map(coordinates), mask
        self._sample = sweep.map_sample.positions
        self._order = self.picture.order if self.picture else np.arange(len(self._sample))
        self._stability: dict[int, Mapping[Level, float] | None] = {}
        results = [self.sheet(sweep.sweep[k]).result for k in report.ks_shown(sweep.facts)]
        self.data = points.script_data(mask, [(self.picture, results)])
        self.data["id"] = uuid.uuid4().hex

    @property
    def positions(self) -> Ints:
        """The table position of each point of the page."""
        return self._sample[self._order]

    def fits(self, other: Analysis) -> bool:
        """Whether the `other` differs from this one's explanation only in its choice of columns."""
        ours, theirs = self.mask.original, other.card
        return (
            ours.counts is theirs.counts
            and ours.choices.keys() == theirs.choices.keys()
            and ours.options.distance == theirs.options.distance
            and ours.options.scoring == theirs.options.scoring
        )

    def sheet(self, shown: Analysis) -> Sheet:
        """What the page may show, from a mask that remembers the evidence that it has built."""
        if shown.k not in self._stability:
            self._stability[shown.k] = shown.stability
        return Sheet(replace(shown, mask=self.mask).facts, self.picture, self._stability[shown.k])

    def view(self, shown: Analysis, depth: int, opened: Iterable[int]) -> dict[str, Any]:
        """The page, `depth` drill-downs deep, with the details of the `opened` cohorts."""
        sheet, picture = self.sheet(shown), self.picture
        view = {
            "scene": self.data["id"],
            "depth": depth,
            "html": page.render("report.html", sheets=[sheet], live=True, nested=depth > 0),
            "opened": {
                str(n): page.render("opened.html", sheet=sheet, number=n)
                for n in opened
                if n < shown.k
            },
        }
        if picture and str(shown.k) not in self.data["maps"][0]["partitions"]:
            view["partition"] = points.partition_data(picture, sheet.result, self._order)
        return view
