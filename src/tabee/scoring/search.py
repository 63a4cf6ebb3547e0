"""Choose each cohort's columns so that the whole explanation scores highest.

The score is a sum over columns of a function of the set of cohorts that use that column. So a
dynamic programme can take one column at a time, remembering only how many each cohort has so far.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from tabee.stats.arrays import Floats, Ints
from tabee.stats.metrics import diversity

BUDGET = 8_000_000  # steps; k = 12 with 3 candidates never needs this many, and larger k get few
MOST_SHARERS = 14  # every subset of the cohorts that share a column is scored: 16,384 for these

Gains = Sequence[dict[int, float]]  # for each cohort, what each candidate adds, diversity aside
Distances = Callable[[int, list[int]], Floats]  # between these cohorts' histograms of a column


def search(
    gains: Gains, per_cohort: int, distances: Distances, diversity_weight: float
) -> tuple[list[list[int]], bool]:
    """The best columns for each cohort, and whether they are proved to be the best."""
    # Some column among a cohort's best k * per_cohort is free, and a free one is fully diverse.
    ranked = [sorted(gain, key=gain.__getitem__, reverse=True) for gain in gains]
    ranked = [columns[: len(gains) * per_cohort] for columns in ranked]
    greedy = [columns[:per_cohort] for columns in ranked]
    shared = {column: users for column, users in users_of(greedy).items() if len(users) > 1}
    # No diversity is higher than that of histograms with no bin in common.
    disjoint = (
        (distances(column, users) + np.eye(len(users))).min() > 1 - 1e-12
        for column, users in shared.items()
    )
    if diversity_weight == 0 or greedy == ranked or all(disjoint):
        return greedy, True

    def worth(column: int, users: list[int], members: Ints) -> Floats:
        total_gain = members @ np.array([gains[cohort][column] for cohort in users])
        spread = members[:, 0] if len(users) == 1 else diversity(distances(column, users), members)
        total: Floats = total_gain + diversity_weight * spread
        return total

    plan = _plan(ranked, per_cohort)
    if plan is None:
        return _improve(greedy, ranked, worth), False
    return _solve(plan, len(gains), worth), True


def users_of(columns: Sequence[Sequence[int]]) -> dict[int, list[int]]:
    """For each column, the cohorts that list it."""
    users = defaultdict(list)
    for cohort, listed in enumerate(columns):
        for column in listed:
            users[column].append(cohort)
    return users


_Worth = Callable[[int, list[int], Ints], Floats]
_Step = tuple[int, list[int], list[range], list[range]]


def _plan(ranked: list[list[int]], per_cohort: int) -> list[_Step] | None:
    """For each column: the cohorts that may use it, and how many each can hold before and after.

    None if the search would exceed its budget.
    """
    wanted = [min(per_cohort, len(columns)) for columns in ranked]
    seen = [0] * len(ranked)
    before = [range(1)] * len(ranked)
    plan, steps = [], 0
    for column, users in sorted(users_of(ranked).items(), key=lambda item: -len(item[1])):
        after = list(before)
        for cohort in users:
            seen[cohort] += 1
            least = max(0, wanted[cohort] - (len(ranked[cohort]) - seen[cohort]))
            after[cohort] = range(least, min(seen[cohort], wanted[cohort]) + 1)
        steps += math.prod(
            _moves(before[cohort], after[cohort], cohort in users)[0].shape[1]
            for cohort in range(len(ranked))
        )
        if steps > (BUDGET if len(ranked) <= 12 else BUDGET // 16) or len(users) > MOST_SHARERS:
            return None
        plan.append((column, users, before, after))
        before = after
    return plan


@functools.cache
def _moves(before: range, after: range, may_take: bool) -> tuple[Ints, Ints]:
    """The moves open to one cohort at one column, as an array of shape (3, moves), and its radix.

    The rows are the cohort's state before, whether it takes the column, and its state after. The
    radix is the number of values that each row can have.
    """
    moves = [
        (held - before.start, takes, held + takes - after.start)
        for held in before
        for takes in range(1 + may_take)
        if held + takes in after
    ]
    radix = [[len(before)], [1 + may_take], [len(after)]]
    return np.array(moves, np.int32).T, np.array(radix, np.int32)


def _solve(plan: list[_Step], cohorts: int, worth: _Worth) -> list[list[int]]:
    """The dynamic programme: the best total for each state, column by column, then the way back."""
    best = np.zeros(1)
    trail = []
    for column, users, before, after in plan:
        # Every joint move, as (state before, set of takers, state after) in mixed radix.
        joint = np.zeros((3, 1), np.int32)
        for cohort in reversed(range(cohorts)):
            if cohort in users or len(before[cohort]) > 1:
                moves, radix = _moves(before[cohort], after[cohort], cohort in users)
                joint = ((joint * radix)[:, None] + moves[..., None]).reshape(3, -1)
        source, takers, target = joint
        values = best.take(source) + worth(column, users, _subsets(len(users))).take(takers)
        best = np.full(math.prod(map(len, after)), -np.inf)
        np.maximum.at(best, target, values)
        trail.append((column, users, joint, values))
    chosen: list[list[int]] = [[] for _ in range(cohorts)]
    state = 0
    for column, users, joint, values in reversed(trail):
        arrivals = np.flatnonzero(joint[2] == state)
        state, taken, _ = joint[:, arrivals[values[arrivals].argmax()]].tolist()
        for bit, cohort in enumerate(users):
            if taken >> bit & 1:
                chosen[cohort].append(column)
    return chosen


@functools.cache
def _subsets(size: int) -> Ints:
    return ((np.arange(1 << size)[:, None] >> np.arange(size)) & 1).astype(np.int8)


def _improve(chosen: list[list[int]], ranked: list[list[int]], worth: _Worth) -> list[list[int]]:
    """Swap one cohort's column at a time while that helps, for at most a few rounds."""
    users = users_of(chosen)

    @functools.cache
    def added(cohort: int, column: int, others: tuple[int, ...]) -> float:
        members = np.ones((2, 1 + len(others)), np.intp)
        members[0, 0] = 0
        without, with_it = worth(column, [cohort, *others], members)
        return float(with_it - without)

    def marginal(cohort: int, column: int) -> float:
        return added(cohort, column, tuple(other for other in users[column] if other != cohort))

    for _ in range(4):
        changed = False
        for cohort, columns in enumerate(ranked):
            values = {column: marginal(cohort, column) for column in columns[:32]}
            best = sorted(values, key=lambda column: -values[column])[: len(chosen[cohort])]
            if set(best) != set(chosen[cohort]) and len(best) == len(chosen[cohort]):
                chosen[cohort], changed = best, True
                users = users_of(chosen)
        if not changed:
            break
    return chosen
