"""An explanation as a page, which can switch between several values of k."""

from collections.abc import Sequence

from tabee.results.summary import Summary
from tabee.views import points
from tabee.views.headline import headline
from tabee.views.page import Page, render
from tabee.views.privacy.masking import Mask
from tabee.views.sheet import Sheet

MOST_COHORTS = 120  # over all the values of k, which bounds a report's size


def ks_shown(result: Summary) -> list[int]:
    """The values of k that a report can switch to: its own, then the best others that fit."""
    shown, cohorts = [], 0
    for other in sorted(result.sweep.values(), key=lambda r: (r.k != result.k, -r.merit)):
        if cohorts + other.k <= MOST_COHORTS:
            shown.append(other.k)
            cohorts += other.k
    return shown


def page(mask: Mask, first: Sheet, others: Sequence[Summary]) -> Page:
    """A report that opens on the `first` sheet."""
    sheets = [first, *(Sheet(summary, first.picture) for summary in others)]
    body = render("report.html", sheets=sheets, live=False, nested=False)
    data = points.script_data(mask, [(first.picture, [first.result, *others])])
    return Page(headline(first.result), body, data, mask.policy)
