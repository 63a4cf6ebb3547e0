"""Matplotlib figures. No text is read as mathematics, and long text is wrapped, never cut."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from tabee.columns.values import percent
from tabee.errors import counted
from tabee.results.cohorts import Evidence
from tabee.results.maps import Map
from tabee.results.summary import MOST_CARDS, Summary
from tabee.stats.arrays import Floats
from tabee.views.charts import Chart, chart
from tabee.views.colours import NEUTRAL, PALETTE, cohort_colours
from tabee.views.headline import headline

SOFT = "#5d6572"
_PANEL = (4.3, 2.3)  # inches for one histogram, without its title
_LARGEST_MAP = 7.0
# The width and the height of what stands beside the map, and the function that draws it.
_Layout = tuple[float, float, Callable[[Figure | SubFigure], None]]
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": NEUTRAL,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.grid": False,
    "legend.frameon": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}


def wrap(text: str, inches: float, size: float, weight: str = "normal") -> str:
    """The text in lines that are measured to fit."""
    font = FontProperties(size=size, weight=weight)
    for width in range(int(inches * 170 / size), 0, -2):
        lines = [line for part in text.split("\n") for line in textwrap.wrap(part, width)]
        sizes = (TextToPath().get_text_width_height_descent(line, font, False) for line in lines)
        if all(points <= 72 * inches for points, _, _ in sizes):
            break
    return "\n".join(lines)


@contextmanager
def new_figure(title: str, width: float, height: float, caption: str = "") -> Iterator[Figure]:
    with plt.rc_context(_STYLE):
        heading = wrap(title, width - 0.5, 12, "bold")
        size = (width, height + 0.25 * len(heading.splitlines()))
        figure = plt.figure(figsize=size, layout="constrained")
        figure.suptitle(heading, x=0.1 / width, ha="left", size=12, weight="bold")
        if caption:
            figure.supxlabel(
                wrap(caption, width - 0.5, 8), x=0.1 / width, ha="left", size=8, color=SOFT
            )
        yield figure


def overview(result: Summary, picture: Map | None, numbers: Sequence[int], caption: str) -> Figure:
    """The map beside these cohorts' rules: with histograms for a few, and as a list for many."""
    alone = len(numbers) == 1
    title = f"What sets {result.cohorts[numbers[0]].mention} apart" if alone else headline(result)
    lay_out = _rule_list if len(numbers) > MOST_CARDS else _panels
    width, height, draw = lay_out(result, numbers, cohort_colours(result, picture))
    height = max(height, 4.0 if picture else 0)
    widths = [min(height, _LARGEST_MAP) if picture else 0, width]
    with new_figure(title, sum(widths), height, caption) as figure:
        right: Figure | SubFigure = figure
        if picture:
            left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=widths)[0]
            draw_map(left.subplots(), result, picture, numbers)
        draw(right)
    return figure


def _panels(result: Summary, numbers: Sequence[int], colours: Sequence[str]) -> _Layout:
    """A histogram for each piece of evidence. One cohort alone shows its runners-up too."""
    panels = [
        (number, evidence, place == 0)
        for number, cohort in ((n, result.cohorts[n]) for n in numbers)
        for place, evidence in enumerate(
            (*cohort.evidence, *(() if numbers[1:] else cohort.runners_up(3))) or (None,)
        )
    ]
    columns = 1 if len(panels) <= 2 else math.ceil(math.sqrt(len(panels) * 0.7))
    rows = math.ceil(len(panels) / columns)
    titles = [_title(result, *panel) for panel in panels]
    lines = [len(title.splitlines()) for title in titles]
    heights = [_PANEL[1] + 0.17 * max(lines[row * columns :][:columns]) for row in range(rows)]

    def draw(figure: Figure | SubFigure) -> None:
        places = figure.subfigures(rows, columns, squeeze=False, height_ratios=heights).flat
        for place, title, (number, evidence, _) in zip(places, titles, panels, strict=False):
            place.suptitle(title, x=0.03, ha="left", size=9.5)
            if evidence:
                sides = "sub-cohort" if result.parent else "cohort", result.whole
                drawing, axes = chart(evidence.histogram, characters=46), place.subplots()
                _histogram(axes, drawing, (colours[number], NEUTRAL), sides)
                axes.set_title(wrap(evidence.title, 1.8, 8), color=SOFT, size=8)

    return columns * _PANEL[0], sum(heights), draw


def _title(result: Summary, number: int, evidence: Evidence | None, is_first: bool) -> str:
    """A cohort's first panel leads with its rule."""
    cohort, mark = result.cohorts[number], _marks(result)[number]
    name = cohort.title if mark == cohort.label else f"{mark}: {cohort.title}"
    lines = [f"{name} · {counted(cohort.size, 'row')} ({percent(cohort.share)})"]
    if cohort.rule and is_first:
        lines += [cohort.rule.text, f"{cohort.rule.strength.capitalize()}. {cohort.rule.fit()}"]
    elif evidence:
        strength = evidence.strength if evidence.significant else "chance"
        lines += [evidence.condition.text, f"{evidence.shares} ({strength})"]
    else:
        lines.append(cohort.without_evidence)
    return wrap("\n".join(lines), _PANEL[0] - 0.4, 9.5)


def _rule_list(result: Summary, numbers: Sequence[int], colours: Sequence[str]) -> _Layout:
    """Each cohort's size and rule, in columns about as tall as the map."""
    entries, marks = [], _marks(result)
    for number, cohort in ((n, result.cohorts[n]) for n in numbers):
        name = ": ".join(dict.fromkeys([marks[number], cohort.label]))
        rule = f"{cohort.rule} ({cohort.rule.strength})" if cohort.rule else "no rule"
        entries.append(wrap(f"{name} · {counted(cohort.size, 'row')} · {rule}", _PANEL[0] - 0.8, 8))
    heights = np.array([0.07 + 0.135 * len(entry.splitlines()) for entry in entries])
    columns = min(math.ceil(heights.sum() / _LARGEST_MAP), 3)
    parts = np.array_split(np.arange(len(entries)), columns)
    height = max(heights[part].sum() for part in parts)

    def draw(figure: Figure | SubFigure) -> None:
        for axes, part in zip(figure.subplots(1, columns, squeeze=False)[0], parts, strict=True):
            axes.set(xlim=(0, 1), ylim=(height, -0.05), xticks=[], yticks=[], frame_on=False)
            for n, top in zip(part, np.cumsum(heights[part]) - heights[part], strict=True):
                axes.plot(0.02, top + 0.05, "o", color=colours[numbers[int(n)]], markersize=6)
                axes.text(0.05, top, entries[n], size=8, va="top", in_layout=False)

    return columns * _PANEL[0], height + 0.3, draw


def _marks(result: Summary) -> list[str]:
    """What stands for each cohort on the map: its name, or its position if names are long."""
    names = [cohort.label for cohort in result.cohorts]
    longest = 5 if result.k > MOST_CARDS else 14
    return names if max(map(len, names)) <= longest else [f"#{n}" for n in range(result.k)]


def draw_map(axes: Axes, result: Summary, picture: Map, numbers: Sequence[int]) -> None:
    labels, xy = picture.labels(result.k), picture.unit_square()
    palette = cohort_colours(result, picture)
    colours = np.where(np.isin(range(result.k), numbers), palette, "#e3e5e9")
    order = picture.order
    order = order[np.argsort(np.isin(labels[order], numbers), kind="stable")]
    size = float(np.clip(14_000 / len(xy), 5, 40))
    x, y = xy[order].T
    axes.scatter(x, y, size, colours[labels[order]], alpha=0.8, linewidths=0)
    axes.set(xticks=[], yticks=[], frame_on=False, xlim=(-0.1, 1.1), ylim=(-0.2, 1.1))
    axes.set_aspect("equal", anchor="N")
    caption = textwrap.fill(picture.caption(result.rows), 45)
    axes.text(0.5, -0.2, caption, ha="center", color=SOFT, size=8, in_layout=False)
    _mark_cohorts(axes, xy, picture.anchors(result.k), _marks(result), palette, numbers)


def _mark_cohorts(
    axes: Axes,
    xy: Floats,
    anchors: Sequence[int | None],
    marks: Sequence[str],
    colours: Sequence[str],
    numbers: Sequence[int],
) -> None:
    """Each mark goes to the nearest place where it covers no point and no other mark."""
    # A map of many cohorts is drawn larger, so its text is smaller in the map's own units.
    line = 0.034 if len(marks) > MOST_CARDS else 0.07
    half = np.array([line * (0.5 + 0.5 * max(map(len, marks))), line]) / 2
    steps = np.linspace(-0.1 + half, 1.1 - half, 60)
    free = np.stack(np.meshgrid(*steps.T), axis=-1).reshape(-1, 2)
    for some in np.array_split(np.unique(xy.round(2), axis=0), 20):
        free = free[(np.abs(free[:, None] - some) > half + 0.005).any(axis=2).all(axis=1)]
    for number in numbers:
        if (anchor := anchors[number]) is None or not len(free):
            continue
        place = free[np.linalg.norm(free - xy[anchor], axis=1).argmin()]
        free = free[(np.abs(free - place) > 2 * half).any(axis=1)]
        axes.annotate(
            marks[number],
            tuple(xy[anchor]),
            tuple(place),
            ha="center",
            va="center",
            size=7.5,
            weight="bold",
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": colours[number]},
            arrowprops={"arrowstyle": "-", "color": SOFT, "linewidth": 0.6, "shrinkB": 0},
        )


def _histogram(
    axes: Axes, drawing: Chart, colours: tuple[str, str], sides: tuple[str, str]
) -> None:
    places = np.arange(len(drawing.bars)) + 0.5
    shares = [bar.cohort for bar in drawing.bars], [bar.table for bar in drawing.bars]
    bar, band = (axes.bar, axes.axvspan) if drawing.upright else (axes.barh, axes.axhspan)
    for shift, heights, colour, side in zip((-0.2, 0.2), shares, colours, sides, strict=True):
        bar(places + shift, heights, 0.4, color=colour, label=side)
    for position in np.flatnonzero([drawn.in_rule for drawn in drawing.bars]):
        band(
            float(position), float(position + 1), color=colours[0], alpha=0.1, linewidth=0, zorder=0
        )
    along, across = (axes.xaxis, axes.yaxis) if drawing.upright else (axes.yaxis, axes.xaxis)
    if drawing.upright:
        ticks = drawing.ticks
        axes.set_xlim(0, len(places))
    else:
        ticks = [(p, wrap(b.label, 2.1, 8)) for p, b in zip(places, drawing.bars, strict=True)]
        axes.set_ylim(len(places), 0)
    along.set_ticks([place for place, _ in ticks], [label for _, label in ticks], parse_math=False)
    across.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.legend(
        loc="upper right",
        bbox_to_anchor=(1, -0.14),
        ncols=2,
        fontsize=8,
        borderpad=0,
        handlelength=1,
    )


def sweep(result: Summary) -> Figure:
    """The score and its terms over k, with the figure that chooses k."""
    results, ks = list(result.sweep.values()), list(result.sweep)
    with new_figure(f"The score of every k; {result.k} is shown", 7.0, 3.6) as figure:
        axes = figure.subplots()
        axes.axvspan(result.k - 0.3, result.k + 0.3, color=NEUTRAL, alpha=0.3, linewidth=0)
        axes.plot(ks, [r.score.total for r in results], "o-", color="#1b1f27", label="score")
        for term, colour, marker in zip(
            ("sufficiency", "interestingness", "diversity"), PALETTE, "s^v", strict=False
        ):
            axes.plot(
                ks,
                [getattr(r.score, term) for r in results],
                f"{marker}:",
                color=colour,
                ms=4,
                label=term,
            )
        if result.options.scoring == "calibrated" and result.separation is not None:
            label = "merit, from score\nand separation"
            axes.plot(ks, [r.merit for r in results], "D-", color=PALETTE[3], ms=5, label=label)
        axes.set(xlabel="number of cohorts, k", xticks=ks[:: len(ks) // 20 + 1], ylim=(0, 1.03))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
