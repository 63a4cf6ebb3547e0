"""The data from which a page's script draws its maps.

A point has its place, its cohort and its neighbourhood, and a column colours whole neighbourhoods.
Only on a row-level page is each point a neighbourhood of its own.
"""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabee.columns.values import column_title
from tabee.results.colouring import Colouring, colourings
from tabee.results.maps import Map
from tabee.results.summary import MOST_CARDS, Summary
from tabee.stats.arrays import Array, Ints
from tabee.views.colours import MISSING, NEUTRAL, PALETTE, cohort_colours, ramp
from tabee.views.privacy.masking import Mask
from tabee.views.sheet import named_levels

NO_MAPS: dict[str, Any] = {"maps": [], "columns": []}


def script_data(mask: Mask, maps: Sequence[tuple[Map | None, Sequence[Summary]]]) -> dict[str, Any]:
    """For maps of the same rows, each with the summaries that it can show."""
    drawn = [(picture, results) for picture, results in maps if picture]
    if not drawn:
        return dict(NO_MAPS)
    order, k, least = drawn[0][0].order, drawn[0][1][0].k, mask.policy.smallest_group
    groups = [picture.neighbourhoods(least) for picture, _ in drawn]
    named = named_levels(result for _, results in drawn for result in results)
    size = sum(int(neighbourhoods.max()) + 1 for neighbourhoods in groups)
    columns = colourings(mask.card, k, named, size, len(PALETTE)) if len(order) >= least else []
    return {
        "maps": [
            _map(picture, results, order, neighbourhoods, columns)
            for (picture, results), neighbourhoods in zip(drawn, groups, strict=True)
        ],
        "columns": [(colouring.column, _legend(colouring)) for colouring in columns],
        "colours": {"levels": PALETTE, "rest": NEUTRAL, "missing": MISSING},
    }


def _map(
    picture: Map, results: Sequence[Summary], order: Ints, groups: Ints, columns: list[Colouring]
) -> dict[str, Any]:
    return {
        "xy": _packed(picture.unit_square()[order] * 65_535, "<u2"),
        "partitions": {str(result.k): partition_data(picture, result, order) for result in results},
        "neighbourhoods": _packed(groups[order], "<u2"),
        "classes": [_packed(colouring.classes(picture, groups), "u1") for colouring in columns],
    }


def partition_data(picture: Map, result: Summary, order: Ints) -> dict[str, Any]:
    """The cohorts of one k, for points that are drawn in this `order`."""
    drawn_as = np.argsort(order).tolist()
    return {
        "codes": _packed(picture.labels(result.k)[order], "u1"),
        "titles": [cohort.title for cohort in result.cohorts],
        "labels": [cohort.label for cohort in result.cohorts],
        "colours": cohort_colours(result, picture),
        "anchors": [None if at is None else drawn_as[at] for at in picture.anchors(result.k)],
        "crowded": result.k > MOST_CARDS,
    }


def _legend(colouring: Colouring) -> dict[str, Any]:
    return {
        "title": column_title(colouring.column),
        "labels": colouring.labels,
        "ramp": ramp(colouring.ordered),
        "telling": colouring.telling,
        "missing": colouring.missing,
    }


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
