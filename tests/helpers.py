import os
import shutil

import numpy as np
import pytest
from matplotlib.text import Text

import tabee


def chosen(explanation):
    """The names of all the explaining columns."""
    return {evidence.column for cohort in explanation.cohorts for evidence in cohort.evidence}


def explain_selection(table, selected, **options):
    """The best evidence for the selected rows."""
    return tabee.explain(table, cohorts=np.asarray(selected), **options).cohorts[1].ranking[0]


def same_partition(ours, theirs):
    return len({*zip(ours, theirs, strict=True)}) == len({*ours}) == len({*theirs})


def flat(text):
    return " ".join(str(text).split())


def require_program(*names, purpose):
    """The path of a program. Without it a test is skipped, except in CI, where it fails."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{purpose} need {names[0]} on the PATH")
    return path


HOSTILE = [
    "</script><script>window.pwned=1</script>",
    "<img src=x onerror=window.pwned=1>",
    r"$\frac{a$ and $b$",
    "{{ 7 * 7 }} {% raw %} ${x}",
    "<!-- '\" __proto__",
]


def hostile_case():
    """A table whose names and cells are markup, with a secret in a skipped column."""
    rng = np.random.default_rng(0)
    group = rng.integers(len(HOSTILE), size=500)
    table = {name: np.array(HOSTILE)[group] for name in HOSTILE}
    table["email"] = [f"secret{n}@example.org" for n in range(500)]
    table["pay"] = ["secret", *(f"{1000 + value:.6f}" for value in rng.random(499))]
    return table, 9 * np.eye(5)[group] + rng.normal(size=(500, 5))


def drawn_texts(figure):
    """All text in a figure, checked to lie inside it."""
    figure.draw_without_rendering()
    texts = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text()]
    hidden_ticks = {
        tick.label1
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        for tick in axis.majorTicks
        if not axes.axison
        or not min(axis.get_view_interval()) <= tick.get_loc() <= max(axis.get_view_interval())
    }
    for text in set(texts) - hidden_ticks:
        box = text.get_window_extent()
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners()), text
    return [flat(text.get_text()) for text in texts]


def first_sentence(comparison):
    return comparison.verdict.split(". ")[0].removesuffix(".") + "."
