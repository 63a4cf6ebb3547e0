"""One cause, one leading finding: changes that follow from another become mere information."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from tabee.checks.drift import thresholds
from tabee.checks.drift.changes import Change
from tabee.checks.drift.sets import Variable
from tabee.columns.values import column_title
from tabee.stats.arrays import Floats

# A cause comes before what it may lead to: columns make vectors, and vectors lie in cohorts.
_STAGE = {"mapping_change": 1, "new_region": 2, "cohort_share": 3}
_CAUSE = {
    "column_shift": "the change in {}",
    "new_level": "the new level of {}",
    "missingness": "the missing values of {}",
    "mapping_change": "the changed vectors",
    "new_region": "the rows in the new region",
}
# In logarithms: two columns whose factors are this close changed unit together, and no change of
# population multiplies a column by that much.
SAME_FACTOR, HUGE_FACTOR = 0.05, np.log(5)
MOST_CAUSES = 20  # tried for each change, which bounds the time on a wide table


def ranked(changes: Sequence[Change]) -> list[Change]:
    """The causes, the largest first, and then what follows from them or is no cause for alarm."""
    changes = [_with_unit(change, changes) for change in changes]
    causes: list[Change] = []
    others = [change for change in changes if change.finding.severity == "info"]
    waiting = [change for change in changes if change not in others]
    roots: dict[Change, Change] = {}  # what follows from a consequence follows from its cause
    for change in sorted(waiting, key=lambda c: (_STAGE.get(c.finding.kind, 0), -c.size)):
        tests = product([_leads_to, _moves_all_vectors], [*roots][:MOST_CAUSES])
        roots[change] = next((roots[own] for test, own in tests if test(own, change)), change)
        if roots[change] is change:
            causes.append(change)
        else:
            others.append(_as_consequence(change, roots[change]))
    return [change for own in (causes, others) for change in sorted(own, key=lambda c: -c.size)]


def _with_unit(change: Change, changes: Sequence[Change]) -> Change:
    """Say that a unit changed, unless other columns moved along, as they do with the population."""
    if change.rescaled is None or change.variable is None:
        return change
    factor, finding = change.rescaled
    for other in changes if abs(np.log(factor)) < HUGE_FACTOR else ():
        alike = other.rescaled and abs(np.log(other.rescaled[0] / factor)) < SAME_FACTOR
        shifted = other.finding.kind == "column_shift" and other.variable
        if shifted and not alike and _accounts_for(change.variable, shifted):
            return replace(change, rescaled=None)
    return replace(change, finding=finding)


def _moves_all_vectors(cause: Change, change: Change) -> bool:
    """After a change of unit or of model, the vectors say nothing more of the population."""
    everywhere = cause.rescaled or (
        cause.finding.kind == "mapping_change" and not cause.finding.rule
    )
    return bool(everywhere) and change.finding.kind in _STAGE


def _leads_to(cause: Change, change: Change) -> bool:
    same_column = cause.variable is not None and cause.variable is change.variable
    if change.rescaled or change.finding.kind == "new_level" or same_column:
        return False
    if change.novel is not None and cause.novel is not None:
        if not change.novel.any():
            return False
        return bool(cause.novel[change.novel].mean() >= thresholds.ACCOUNTED_FOR)
    in_its_rule = {*cause.finding.columns} & {*change.finding.columns}
    if in_its_rule and cause.size >= thresholds.ACCOUNTED_FOR * change.size:
        return True
    if change.variable is None or cause.rescaled:
        return False
    if cause.novel is not None and _lies_in(cause, change.variable):
        return True
    return cause.variable is not None and _accounts_for(cause.variable, change.variable)


def _accounts_for(cause: Variable, effect: Variable) -> bool:
    """Whether the old rows, reweighted to the new shares of `cause`, change as `effect` did."""
    shape = len(cause.counts.old), len(effect.counts.old)
    cells = cause.old_codes.astype(np.intp) * shape[1] + effect.old_codes
    joint = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    given = (joint + effect.counts.shares[0]) / (joint.sum(axis=1, keepdims=True) + 1)
    return _is_most_of(cause.counts.change @ given, effect)


def _lies_in(cause: Change, effect: Variable) -> bool:
    """Whether the rows that `cause` sets apart make the change in `effect`."""
    assert cause.novel is not None
    theirs = np.bincount(effect.new_codes[cause.novel], minlength=len(effect.counts.old))
    if _STAGE.get(cause.finding.kind) and cause.size >= effect.counts.moved:
        return True
    departure = theirs / (theirs.sum() or 1) - effect.counts.shares[0]
    return _is_most_of(cause.size * departure, effect)


def _is_most_of(expected: Floats, effect: Variable) -> bool:
    noise = effect.counts.variances.sum()
    whole, left = (np.square(effect.counts.change - own).sum() - noise for own in (0, expected))
    return bool(whole > 0 and left <= (1 - thresholds.ACCOUNTED_FOR) * whole)


def _as_consequence(change: Change, cause: Change) -> Change:
    name = _CAUSE[cause.finding.kind].format(*map(column_title, cause.finding.columns))
    advice = f"This probably follows from {name}. Look at that first."
    return replace(change, finding=replace(change.finding, severity="info", advice=advice))
