"""The clearly separate groups in a sample, however many there are.

The sample starts as small cells, and those with no gap between them are joined. Where many pieces
stay apart, each is halved to see whether it hides more groups.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabee.clustering.gaps import CLEAR_GAP, FEWEST_ROWS
from tabee.clustering.pieces import Pieces
from tabee.options import MAX_K
from tabee.stats.arrays import Floats, Ints, renumbered
from tabee.stats.neighbours import nearest

# Pieces are joined at small gaps first. The union of two groups is wide, and would swallow its
# neighbours in turn, so a doubtful join waits until each piece is most of its group.
ROUGH_GAPS = (1.8, 2.0, 2.0)
CAREFUL_GAPS = (1.7, 1.9)
# Past this many pieces, the careful search is worth its time. Most continua end with fewer.
MANY_PIECES = 8
DOMINANT = 0.8  # beside a piece with this share of the rows, the others are its tails or pockets
MOST_HALVINGS = 3  # each may double the pieces; a fourth found no more groups in planted cases
# The search ends when this share of the groups has a clear gap all round. Among dozens, a pair or
# two often lie close, and joining those would only make a wide group that lies close to more.
MOSTLY = 0.9


@dataclass(frozen=True, eq=False)
class Groups:
    """Each sampled row's group, and each group's rows and its gap to the closest other."""

    labels: Ints
    rows: Floats
    gaps: Floats

    def __len__(self) -> int:
        return len(self.rows)


def find_groups(
    points: Floats, cells: Ints, wider: Callable[[], Floats], rng: np.random.Generator
) -> Groups:
    """The groups among `points`, which `cells` cuts into small parts. A continuum is one group.

    `wider` gives the same points in more dimensions, which many groups need to stay apart.
    """
    pieces = Pieces.of(points, cells).judgeable()
    for gap in ROUGH_GAPS:
        pieces = pieces.joined(gap)
    if pieces.rows.max() > DOMINANT * len(points):
        while (fewer := pieces.joined(CLEAR_GAP)) is not pieces:
            pieces = fewer
    elif len(pieces) > MANY_PIECES:
        points = wider()
        pieces = _many_pieces(points, cells, rng)
    # Cohorts are the points nearest to a centre, so the gaps must hold for those.
    while len(pieces) > 1:
        labels = nearest(points, pieces.means)
        pieces = Pieces.of(points, labels)
        if pieces.rows.min() < FEWEST_ROWS:
            pieces = pieces.judgeable()
        elif ((gaps := pieces.gaps.min(axis=1)) >= CLEAR_GAP).mean() >= MOSTLY:
            return Groups(renumbered(labels), pieces.rows, gaps)
        else:
            pieces = pieces.joined(CLEAR_GAP)
    return Groups(np.zeros(len(points), np.intp), pieces.rows, np.array([np.inf]))


def _many_pieces(points: Floats, cells: Ints, rng: np.random.Generator) -> Pieces:
    def around(centres: Floats) -> Pieces:
        return Pieces.of(points, nearest(points, centres)).judgeable()

    pieces = Pieces.of(points, cells)
    for gap in CAREFUL_GAPS:
        pieces = around(pieces.means).joined(gap)
    for _ in range(MOST_HALVINGS):
        before, halves = len(pieces), around(around(pieces.halves(rng)).means)
        pieces = halves.joined(_gap_of_halves(halves.rows))
        if not before < len(pieces) <= MAX_K:
            break
    return pieces


def _gap_of_halves(rows: Floats) -> Floats:
    """The largest gap between halves of one group: 1.7 if uniform, and more by chance if small."""
    gaps: Floats = np.minimum(1.85 + 1.8 / np.sqrt(rows), 2.6)
    return gaps
