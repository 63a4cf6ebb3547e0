"""Turn a condition on steps into a predicate: find each edge exactly, then round it."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabee.rules.drafts import Clause, Slot
from tabee.rules.grid import run_of
from tabee.rules.predicates import Between, Leaf, Missing, OneOf, from_levels
from tabee.rules.steps import LevelSteps, NumberSteps
from tabee.rules.wording import LONGEST_LIST
from tabee.stats.arrays import Bools
from tabee.stats.bins import FEW_VALUES, RARE_LEVEL_ROWS, Levels
from tabee.stats.rounding import roundest

ROUNDING_COST = 0.01  # the share by which a rounder edge may raise the rule's error
HEAVY = 0.1  # a value on this share of the rows is an edge itself, as in "gain > 0"
NEGLIGIBLE = 0.02  # of the rows of a list's levels: dropping these costs an F1 of 0.01 at most


def settled(clause: Clause, slot: Slot) -> tuple[Leaf, Clause]:
    """The condition's predicate, and the condition with exactly that predicate's rows."""
    axis = clause.axis
    if isinstance(axis, LevelSteps):
        chosen = _without_rare_levels(axis, _said_plainly(axis, clause.chosen))
        return _listed(axis, chosen), replace(clause, chosen=chosen, mask=chosen.take(axis.codes))
    (start, stop), missing = run_of(clause.chosen), bool(clause.chosen[-1])
    last = len(axis.starts) - 1
    if start >= min(stop, last) or (start == 0 and stop >= last):
        return Missing(axis.reading, negated=not missing), clause
    begin, end = axis.starts[[start, min(stop, last)]]
    low, high, above_low, above_high = None, None, False, False
    if start > 0:
        begin, low, above_low = _edge(axis, start, (0, end), -1, slot)
    if stop < last:
        end, high, above_high = _edge(axis, stop, (begin, len(axis.order)), 1, slot)
    mask = axis.rows_in(0, 0, missing)
    mask[axis.order[begin:end]] = True
    # "= 0", rather than "≤ 0", and likewise for an infinity.
    if low is None and above_high and high == axis.values[0] and (not high or high == -np.inf):
        low = high
    elif low is not None and low.dtype.kind == "f" and low == np.inf:
        high, above_high = low, True
    between = Between(axis.reading, low, high, not above_low, above_high, missing)
    return between, replace(clause, mask=mask)


def _said_plainly(axis: LevelSteps, chosen: Bools) -> Bools:
    """Of two levels, name the one that the rows have: "is False", and never "is not True"."""
    if len(axis.levels) != 2 or axis.counts[-2] or chosen[0] == chosen[1]:
        return chosen
    return np.array([*chosen[:2], False, chosen[-1]])


def _without_rare_levels(axis: LevelSteps, chosen: Bools) -> Bools:
    """A short list, less the levels that only a handful of rows have."""
    listed = np.append(chosen[:-2] != chosen[-2], [False, False])
    rare = listed & (axis.counts < RARE_LEVEL_ROWS)
    is_short = np.count_nonzero(listed & ~rare) <= LONGEST_LIST
    if not is_short or axis.counts @ rare >= NEGLIGIBLE * (axis.counts @ listed):
        return chosen
    shorter: Bools = chosen ^ rare
    return shorter


def _listed(axis: LevelSteps, chosen: Bools) -> Leaf:
    chosen = np.append(chosen[:-1], chosen[-1] and axis.nullable)
    leaf = from_levels(axis.reading, Levels(axis.levels, axis.ordered), chosen, axis.nullable)
    if isinstance(leaf, OneOf) and len(leaf.levels) > LONGEST_LIST and not leaf.run:
        rows = dict(zip(axis.levels, axis.counts.tolist(), strict=False))
        # The commonest serve as examples.
        return replace(leaf, levels=tuple(sorted(leaf.levels, key=lambda level: -rows[level])))
    return leaf


def _edge(
    axis: NumberSteps, step: int, limits: tuple[int, int], side: int, slot: Slot
) -> tuple[int, Any, bool]:
    """The best edge near the start of a step. `side` is 1 if the rows below it match, or else -1.

    Returns how many values lie below the edge, its value, and whether it lies just above that.
    """
    goal, values = slot.goal, axis.values
    first = max(limits[0], axis.starts[max(step - 2, 0)])
    last = min(limits[1], axis.starts[min(step + 2, len(axis.starts) - 1)])
    rows, near = axis.order[first:last], values[first:last]
    gains = side * (goal.inside[rows] - slot.f1 / 2) * slot.undecided[rows]
    if goal.rows.weights is not None:
        gains *= goal.rows.weights[rows]
    gaps = np.flatnonzero(near[1:] != near[:-1])  # each follows the value at this position
    merit = gains.cumsum()[gaps]
    best = int(merit.argmax())
    if axis.distinct <= FEW_VALUES:  # name a value that matches
        below = first + gaps[best] + 1
        if np.isfinite(value := values[below - (side > 0)]):
            return int(below), value, side > 0
    slack = ROUNDING_COST * (1 - slot.f1) * goal.size + 1e-6
    worse = np.flatnonzero(merit < merit[best] - slack)
    place = worse.searchsorted(best)
    low = near[gaps[worse[place - 1] + 1 if place else 0]]
    high = near[gaps[worse[place] - 1 if place < len(worse) else -1] + 1]
    for value, above in ((low, True), (high, False)):
        ends = values.searchsorted(value), values.searchsorted(value, "right")
        if np.isfinite(value) and ends[1] - ends[0] >= max(HEAVY * len(values), FEW_VALUES):
            return int(ends[above]), value, above
    if np.isfinite(low) and np.isfinite(high):
        value = roundest(low, high)
        return int(values.searchsorted(value)), value, False
    # Beside an infinity the edge is that infinity, and not the one row's value next to it.
    value, above = (high, False) if np.isfinite(low) else (low, True)
    return int(values.searchsorted(value, "right" if above else "left")), value, above
