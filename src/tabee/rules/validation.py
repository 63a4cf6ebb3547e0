"""Refit each condition on all the sample, and cross-validate the optimism of that fit."""

import numpy as np

from tabee.rules.drafts import FOLDS, Draft, Goal, Slot
from tabee.rules.grid import Grid, Offer
from tabee.rules.growing import improved
from tabee.rules.selectors import Baseline
from tabee.rules.steps import LevelSteps, Steps
from tabee.stats.arrays import Floats

# The folds do not choose columns or exact edges again. On 20 real embeddings, with samples of 100
# to 10,000 rows, their optimism was this many rows per condition and per cube root of the errors.
CHOICE_OPTIMISM = 0.2


def validated(drafts: dict[Goal, Draft]) -> dict[Goal, tuple[Draft, Floats]]:
    """Each draft refitted, with its optimism: hits lost and false positives gained out of fold.

    Every condition is fitted again without each fold and applied to that fold, while the rule's
    other conditions stay as they are. The losses of a rule's conditions add up.
    """
    places = [(goal, clause) for goal, draft in drafts.items() for clause in draft.clauses]
    if not places:
        return {}
    places.sort(key=lambda place: isinstance(place[1].axis, LevelSteps))  # as a grid has them
    grid = Grid([clause.axis for _, clause in places])
    slots = [Slot.of(goal, drafts[goal], clause) for goal, clause in places]
    held = np.concatenate([*map(_by_fold, slots, grid.axes, strict=False)], axis=2)
    whole = held.sum(axis=1, keepdims=True)
    strays, hits = np.concatenate([whole, (whole - held) * (FOLDS / (FOLDS - 1))], axis=1)
    baseline = np.array([slot.baseline() for slot in slots], np.float32).T[:, None]
    solution = grid.solve(hits, hits + strays, Baseline(*baseline), rounds=2)
    changes = (held * solution.chosen[1:]).sum(axis=1) - whole[:, 0] * solution.chosen[0]
    more_strays, more_hits = np.add.reduceat(changes, grid.starts[:-1], axis=1)
    results: dict[Goal, tuple[Draft, Floats]]
    results = {goal: (draft, np.zeros(2)) for goal, draft in drafts.items()}
    for i, (goal, clause) in enumerate(places):
        draft, optimism = results[goal]
        better = improved(goal, draft, clause, Offer(solution, 0, i).clause())
        half = draft.f1 / 2
        if more_hits[i] * (1 - half) < more_strays[i] * half:  # a gain out of fold is only noise
            optimism += -more_hits[i], more_strays[i]
        results[goal] = better, optimism
    return results


def on_fresh_rows(goal: Goal, draft: Draft, optimism: Floats) -> tuple[float, float]:
    """The hits and matches to expect in another sample of this size."""
    rows = goal.rows
    strays = rows.weight(draft.mask) - draft.hits
    independent = rows.independent(draft.clauses)
    counted = goal.inside if independent is None else goal.inside & independent
    row = goal.size / max(1, int(np.count_nonzero(counted)))
    errors = max(0, strays + goal.size - draft.hits) / row
    chosen = CHOICE_OPTIMISM * draft.length * errors ** (1 / 3) * row
    lost_hits, more_strays = optimism + chosen
    hits = float(np.clip(draft.hits - lost_hits, 0, goal.size))
    return hits, hits + max(0, float(strays + more_strays))


def _by_fold(slot: Slot, axis: Steps) -> Floats:
    """The undecided rows' weight, by (outside or inside the cohort, fold, step)."""
    goal, rows = slot.goal, slot.undecided.nonzero()[0]
    groups = goal.rows.folds(axis) + goal.inside * np.uint8(FOLDS)
    cells = groups.take(rows).astype(np.intp) * axis.size + axis.codes.take(rows)
    weights = None if goal.rows.weights is None else goal.rows.weights[rows]
    counts = np.bincount(cells, weights, 2 * FOLDS * axis.size)
    return counts.reshape(2, FOLDS, -1).astype(np.float32)
