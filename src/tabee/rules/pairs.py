"""Pairs of columns that mark a cohort together, though neither does alone, as in XOR."""

import numpy as np

from tabee.rules.drafts import Clause, Goal
from tabee.rules.grid import clause_on
from tabee.rules.steps import LevelSteps, Steps
from tabee.stats.arrays import Bools, Floats
from tabee.stats.sampling import ROUGH_ROWS

SPLITS = 3  # per column: its quartiles, or its commonest levels


class Pairs:
    """Finds the two splits whose correlation differs most between a cohort and all rows."""

    def __init__(self, axes: list[Steps]) -> None:
        self._splits = [(axis, chosen) for axis in axes for chosen in _splits(axis)]
        names = np.unique([axis.reading.name for axis, _ in self._splits], return_inverse=True)[1]
        self._apart = names[:, None] != names
        self._order = np.random.default_rng(0).permutation(len(axes[0].codes))
        self._usual = self._correlations(self._order[: 4 * ROUGH_ROWS])

    def strongest(self, goal: Goal) -> list[Clause]:
        """Both splits, or nothing if chance could account for them."""
        rows = self._order[goal.inside[self._order]][:ROUGH_ROWS]
        if not self._apart.any():
            return []
        excess = np.abs(self._correlations(rows) - self._usual) * self._apart
        if len(rows) * excess.max() ** 2 < 2 * np.log(excess.size):
            return []
        return [clause_on(*self._splits[i]) for i in divmod(int(excess.argmax()), len(excess))]

    def _correlations(self, rows: np.ndarray) -> Floats:
        sides = np.empty((len(self._splits), len(rows)), np.float32)
        for side, (axis, chosen) in zip(sides, self._splits, strict=True):
            side[:] = chosen.take(axis.codes.take(rows))
        sides -= sides.mean(axis=1, keepdims=True)
        products = sides @ sides.T
        spread = np.sqrt(products.diagonal() + 1)
        correlations: Floats = products / spread / spread[:, None]
        return correlations


def _splits(axis: Steps) -> list[Bools]:
    steps = np.arange(axis.size)
    if isinstance(axis, LevelSteps):
        counts = np.where(steps == axis.size - 2, 0, axis.counts)
        commonest = np.argsort(-counts, kind="stable")[: min(SPLITS, np.count_nonzero(counts) - 1)]
        return [steps == level for level in commonest]
    quantiles = np.arange(1, SPLITS + 1) * len(axis.order) / (SPLITS + 1)
    stops = {*axis.starts.searchsorted(quantiles).tolist()} - {len(axis.starts) - 1}
    return [steps < stop for stop in sorted(stops)]
