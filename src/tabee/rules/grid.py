"""The best condition on every column, for many slots (open places in rules) at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from tabee.rules.drafts import Clause, Slot
from tabee.rules.selectors import Baseline, Runs, Sets, best_runs, best_sets
from tabee.rules.steps import STEPS, LevelSteps, NumberSteps, Steps
from tabee.stats.arrays import Bools, Floats, Ints

# Rows drawn from the cohort, and from the rest, to propose conditions. All rows then judge those.
# Three times as many gave no better rules on real embeddings.
COUNTED_ROWS = 400
_SPREAD = (np.arange(COUNTED_ROWS) + np.random.default_rng(0).random(COUNTED_ROWS)) / COUNTED_ROWS
LENGTH_PRICE = 0.015  # a text's length says less than one of its words


class Grid:
    """The steps of some columns, side by side, with numbers first."""

    def __init__(self, axes: Sequence[Steps]) -> None:
        self.numbers = [axis for axis in axes if isinstance(axis, NumberSteps)]
        self.levels = [axis for axis in axes if isinstance(axis, LevelSteps)]
        self.axes: list[Steps] = [*self.numbers, *self.levels]
        self.sizes = np.array([axis.size for axis in self.axes])
        self.starts: list[int] = [0, *self.sizes.cumsum().tolist()]
        self._all: Floats | None = None
        self.surcharges = LENGTH_PRICE * np.array([axis.reading.is_length for axis in self.axes])
        self._run_lack = np.array([axis.lack for axis in self.numbers], np.float32)
        self._set_lack = np.concatenate([np.zeros(0, np.float32), *(a.lack for a in self.levels)])

    def solve(self, hits: Floats, matches: Floats, baseline: Baseline, rounds: int) -> Solution:
        """Histograms have shape (searches, steps)."""
        count = len(self.numbers)
        split, runs, sets = self.starts[count], None, None
        if self.numbers:
            h, m = (x[:, :split].reshape(len(x), count, -1) for x in (hits, matches))
            runs = best_runs(h, m, _of_columns(baseline, slice(count)), self._run_lack, rounds)
        if self.levels:
            h, m, rest = hits[:, split:], matches[:, split:], slice(count, None)
            sizes = self.sizes[rest]
            sets = best_sets(h, m, sizes, _of_columns(baseline, rest), self._set_lack, rounds)
        return Solution(self, runs, sets)

    def propose(self, slots: list[Slot], count: int) -> list[list[tuple[float, Offer]]]:
        """For each slot, the best few conditions, with the score that each promises."""
        hits, matches = np.empty((2, len(slots), self.starts[-1]), np.float32)
        baseline = np.empty((6, len(slots), 1), np.float32)
        for i, slot in enumerate(slots):
            goal, rows = slot.goal, slot.undecided
            if rows is goal.among and rows.all():  # long lists of levels need every row
                hits[i], thinning = self._histogram(goal.inside, goal.rows.weights, thin=False)
                matches[i] = self._totals(goal.rows.weights)
            else:
                hits[i], thinning = self._histogram(rows & goal.inside, goal.rows.weights)
                matches[i] = hits[i] + self._histogram(rows > goal.inside, goal.rows.weights)[0]
            baseline[:, i, 0] = slot.baseline(thinning)
        guessing = any(not slot.f1 for slot in slots)
        if guessing:  # start from the F1 of no condition
            first = slice(self.starts[1])
            plain = Baseline(*baseline).f1_with(
                *(x[:, first].sum(1)[:, None] for x in (hits, matches))
            )
            np.maximum(baseline[3], plain, out=baseline[3])
        solution = self.solve(hits, matches, Baseline(*baseline), 3 if guessing else 1)
        scores = solution.f1 - baseline[4] * solution.price
        best = np.argsort(-scores, axis=1, kind="stable")[:, :count].tolist()
        return [
            [(float(scores[i, j]), Offer(solution, i, j)) for j in columns]
            for i, columns in enumerate(best)
        ]

    @cached_property
    def _codes(self) -> Ints:
        codes = np.stack(
            [axis.codes for axis in self.axes], dtype=np.min_scalar_type(self.starts[-1])
        )
        codes += np.array(self.starts[:-1], codes.dtype)[:, None]
        return codes.T.copy()

    def _totals(self, weights: Floats | None) -> Floats:
        if self._all is None:
            self._all = self._histogram(np.ones(len(self._codes), bool), weights, thin=False)[0]
        return self._all

    def _histogram(
        self, mask: Bools, weights: Floats | None, thin: bool = True
    ) -> tuple[Floats, float]:
        """The weight of these rows on each step, and the factor by which they were thinned."""
        rows, factor = mask.nonzero()[0], 1.0
        if thin and len(rows) > COUNTED_ROWS:
            rows, factor = rows[(_SPREAD * len(rows)).astype(np.intp)], len(rows) / COUNTED_ROWS
        each = None if weights is None else weights[rows].repeat(len(self.axes))
        counts = np.bincount(self._codes.take(rows, axis=0).ravel(), each, self.starts[-1])
        return counts * factor, factor


def _of_columns(baseline: Baseline, columns: slice) -> Baseline:
    if baseline.base.shape[1] == 1:
        return baseline
    return Baseline(*(getattr(baseline, field.name)[:, columns] for field in fields(baseline)))


@dataclass(frozen=True)
class Solution:
    """The best condition for each search and column of a grid."""

    grid: Grid
    runs: Runs | None
    sets: Sets | None

    @cached_property
    def f1(self) -> Floats:
        return np.hstack([part.f1 for part in (self.runs, self.sets) if part])

    @cached_property
    def price(self) -> Floats:
        prices: Floats = np.hstack([part.price for part in (self.runs, self.sets) if part])
        prices += self.grid.surcharges
        return prices

    @cached_property
    def chosen(self) -> Bools:
        """Whether each search's conditions hold on each step."""
        parts = []
        if runs := self.runs:
            steps = np.arange(STEPS + 1)
            held = (runs.start[..., None] <= steps) & (steps < runs.stop[..., None])
            held[..., -1] = runs.missing
            parts.append(held.reshape(len(held), -1))
        if sets := self.sets:
            sizes = self.grid.sizes[len(self.grid.numbers) :]
            parts.append(sets.listed != sets.negated.repeat(sizes, axis=1))
        return np.hstack(parts)


@dataclass(frozen=True)
class Offer:
    """One condition of a solution. Most are never taken up, so its mask is made on demand."""

    solution: Solution
    search: int
    column: int

    @property
    def chosen(self) -> Bools:
        starts = self.solution.grid.starts
        return self.solution.chosen[self.search, starts[self.column] : starts[self.column + 1]]

    @property
    def axis(self) -> Steps:
        return self.solution.grid.axes[self.column]

    def clause(self) -> Clause:
        price = float(self.solution.price[self.search, self.column])
        return clause_on(self.axis, self.chosen, price)


def clause_on(axis: Steps, chosen: Bools, price: float = 0) -> Clause:
    if isinstance(axis, LevelSteps):
        listed = int(np.count_nonzero(chosen != chosen[-2]))
        return Clause(axis, chosen, chosen.take(axis.codes), price, axis.log_choices(listed))
    start, stop = run_of(chosen)
    edges = (start > 0) + (0 < stop < len(axis.starts) - 1)
    mask = axis.rows_in(start, stop, chosen[-1])
    return Clause(axis, chosen, mask, price, axis.log_choices(edges))


def run_of(chosen: Bools) -> tuple[int, int]:
    """Where the chosen steps of a column of numbers start and stop."""
    start = int(chosen[:-1].argmax())
    return start, start + int(np.count_nonzero(chosen[:-1]))
