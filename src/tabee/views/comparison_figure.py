"""A comparison as a Matplotlib figure."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabee.columns.values import column_title, visible
from tabee.results.comparison import Benchmark, ComparisonFacts
from tabee.results.maps import Map
from tabee.results.summary import Summary
from tabee.views.colours import NEUTRAL, PALETTE
from tabee.views.comparison import rule_lines
from tabee.views.figures import draw_map, new_figure, wrap
from tabee.views.verdict import verdict

_WIDTH = 4.3
_COLUMNS_SHOWN = 15
_RULES_SHOWN = 7
_LINE_CHARACTERS = 50


def draw(data: ComparisonFacts, maps: Mapping[str, Map], caption: str) -> Figure:
    titles = {name: _title(name, summary) for name, summary in data.summaries.items()}
    lines = max(len(title.splitlines()) for title in titles.values())
    heights = [3.6 + 0.16 * lines, 1.2 + 0.27 * min(max(len(data.columns), 6), _COLUMNS_SHOWN)]
    title = " ".join(verdict(data)[:2])
    with new_figure(title, _WIDTH * len(maps), sum(heights), caption) as figure:
        top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
        places = top.subfigures(1, len(maps), squeeze=False)[0]
        for place, (name, summary) in zip(places, data.summaries.items(), strict=True):
            padding = "\n" * (lines - len(titles[name].splitlines()))
            place.suptitle(titles[name] + padding, x=0.03, ha="left", size=9)
            # Cohorts that are not listed are grey.
            listed = summary.k if summary.k <= _RULES_SHOWN else _RULES_SHOWN - 1
            draw_map(place.subplots(), summary, maps[name], range(listed))
        charts = bottom.subplots(1, 1 + bool(data.benchmark), squeeze=False)[0]
        _coverage(charts[0], data)
        if data.benchmark:
            _downstream(charts[1], data.benchmark)
    return figure


def _title(name: str, result: Summary) -> str:
    lines = [
        textwrap.fill(
            line, _LINE_CHARACTERS, subsequent_indent="    ", max_lines=3, placeholder=" …"
        )
        for line in rule_lines(result, _RULES_SHOWN)
    ]
    return "\n".join([wrap(visible(name), _WIDTH - 0.4, 9), *(lines or ["No pattern"])])


def _coverage(axes: Axes, data: ComparisonFacts) -> None:
    columns = data.columns[:_COLUMNS_SHOWN]
    sides = [
        *data.coverage.items(),
        *([("association", data.association)] if data.association else []),
    ]
    values = np.array([[side[column] for _, side in sides] for column in columns])
    axes.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (y, x), value in np.ndenumerate(values):
        axes.text(
            x,
            y,
            f"{value:.2f}",
            ha="center",
            va="center",
            color="white" if value > 0.6 else "black",
            size=8,
        )
    axes.set_xticks(
        range(len(sides)), [wrap(visible(name), 0.7, 8) for name, _ in sides], parse_math=False
    )
    axes.set_yticks(
        range(len(columns)), [wrap(column_title(c), 2.3, 8) for c in columns], parse_math=False
    )
    axes.set(title="Recoverable, from 0 to 1", frame_on=False)


def _downstream(axes: Axes, benchmark: Benchmark) -> None:
    names, scores, margins = zip(*benchmark.rows(), strict=True)
    colours = [PALETTE[0]] * len(benchmark.models) + [NEUTRAL] * 2
    bars = axes.barh(range(len(names)), scores, 0.55, xerr=margins, color=colours)
    axes.bar_label(bars, [benchmark.spell(score) for score in scores], padding=4, size=8)
    axes.set_yticks(range(len(names)), [wrap(name, 1.3, 8) for name in names], parse_math=False)
    axes.set(
        title=f"{benchmark.learner}: {benchmark.metric}",
        xlim=(min(0, *scores), 1.15),
        xticks=[0, 0.5, 1],
    )
    axes.invert_yaxis()
