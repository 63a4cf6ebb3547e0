"""The map's points, classed by a column's value in their neighbourhood."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from tabee.columns.labels import bin_labels
from tabee.results.maps import Map
from tabee.results.scorecard import Scorecard
from tabee.stats.arrays import Ints

MOST_CLASSES = 255  # a class is one byte, and one more stands for all others
# A page may be coloured by the columns that it names, and by others within both limits.
MOST_COLUMNS = 400
PAGE_BYTES = 600_000


@dataclass(frozen=True, eq=False)
class Colouring:
    """One column's classes, with their `labels`. The first `ordered` have a natural order.

    telling: the classes without an order, those that matter most to some cohort first.
    missing: the class of missing values, if there are any.
    lookup: each bin's class.
    position: the column's among those of the map's sample.
    """

    column: str
    labels: list[str]
    ordered: int
    telling: list[int]
    missing: int | None
    lookup: Ints
    position: int

    def classes(self, picture: Map, neighbourhoods: Ints) -> Ints:
        """Each neighbourhood's median class if they have an order, and else its commonest."""
        point_classes = self.lookup[picture.sample.codes[self.position]]
        counts = np.zeros((neighbourhoods.max() + 1, len(self.labels) + 1), np.intp)
        np.add.at(counts, (neighbourhoods, point_classes), 1)
        commonest: Ints = counts.argmax(axis=1)
        if not self.ordered:
            return commonest
        below = np.cumsum(counts[:, : self.ordered], axis=1)
        median = (2 * below >= below[:, -1:]).argmax(axis=1)
        return np.where(2 * below[:, -1] >= counts.sum(axis=1), median, commonest)


def colourings(
    card: Scorecard, k: int, named: Mapping[str, Collection[str]], groups: int, colours: int
) -> list[Colouring]:
    """The `named` columns, and as many more as fit a page with this many `groups` of points.

    A legend has so many `colours`, and a column's labels are those that a legend can show: its
    most telling levels, and the `named` ones. Where levels tell nothing, none is the most telling.
    """
    columns, significant = card.model.schema.with_target, card.measures.significant
    listed = [
        j
        for j, (table, telling) in enumerate(
            zip(card.tables, [*map(np.any, significant.T), True], strict=False)
        )
        if telling or table.ordered_bins or np.count_nonzero(table.totals[:-2]) <= colours
    ]
    needed = {j for j in listed if columns[j].name in named}
    room = max(len(needed), min(PAGE_BYTES // groups, MOST_COLUMNS))
    listed.sort(key=lambda j: j not in needed)
    return [
        _colouring(card, k, j, named.get(columns[j].name, ()), colours)
        for j in sorted(listed[:room])
    ]


def _colouring(
    card: Scorecard, k: int, position: int, named: Collection[str], colours: int
) -> Colouring:
    column, table = card.model.schema.with_target[position], card.tables[position]
    labels, counts = bin_labels(column)[0], table.counts[card.places[k]]
    lift = (counts / counts.sum(axis=1, keepdims=True)).max(axis=0)
    lift -= table.totals / table.totals.sum()
    used, missing = np.flatnonzero(table.totals), len(labels) - 1
    by_lift = used[np.argsort(-lift[used], kind="stable")]
    if not table.ordered_bins:  # a legend names one more level, where that is all of the rest
        leading = np.cumsum(by_lift != missing) <= colours + (len(used) <= colours + 1)
        by_lift = by_lift[leading | [i == missing or labels[i] in named for i in by_lift]]
    by_lift = by_lift[:MOST_CLASSES]
    shown = np.sort(by_lift)
    lookup = np.full(len(labels), len(shown))
    lookup[shown] = np.arange(len(shown))
    return Colouring(
        column.name,
        [labels[i] for i in shown] + (["the rest"] if len(shown) < len(used) else []),
        int((shown < table.ordered_bins).sum()),
        [] if table.ordered_bins else lookup[by_lift[by_lift != missing]].tolist(),
        int(lookup[missing]) if missing in shown else None,
        lookup[np.argsort(card.bin_orders[position])] if card.bin_orders else lookup,
        position,
    )
