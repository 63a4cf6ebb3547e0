"""An explanation as plain sentences with small histograms."""

import math
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from tabee.columns.values import column_title, level_text, percent, visible
from tabee.errors import counted, listing
from tabee.results.cohorts import Cohort, Evidence, Histogram
from tabee.results.conditions import Rule
from tabee.results.summary import MOST_CARDS, Outcome, Summary
from tabee.views.headline import DRIVERS_NAMED, headline

Interface = Literal["python", "command"]

WIDTH = 100
_DRIVERS_SHOWN = 8
_BAR = 16
_LEVELS_SHOWN = 5
_WIDEST_LABEL = 47  # what two bars leave of the width
_HEIGHTS = "▁▂▃▄▅▆▇█"


def render(result: Summary, interface: Interface | None = "python") -> str:
    """The whole text, with next steps for the `interface`."""
    worth_listing = (
        result.given
        or result.is_lookup
        or result.cohorts[0].target
        or result.options.scoring == "paper"
    )
    cohorts = result.cohorts if (result.found or worth_listing) and not result.misalignment else ()
    scored = [f"{score_line(result)}."] if result.found or result.options.scoring == "paper" else []
    cards = ("\n".join(_cohort(cohort, result)) for cohort in cohorts)
    sections = [
        wrapped(headline(result)),
        "\n".join(_drivers(result)) if len(result.drivers) > DRIVERS_NAMED else "",
        *(["\n".join(_table(cohorts))] if len(cohorts) > MOST_CARDS else cards),
        "\n".join(map(wrapped, [*scored, *remarks(result)])),
        wrapped(_next_steps(result, interface)) if interface else "",
    ]
    return "\n\n".join(filter(None, sections))


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        visible(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def _drivers(result: Summary) -> Iterable[str]:
    """A bar for each driver's share of the variance."""
    shown, rest = result.drivers[:_DRIVERS_SHOWN], result.drivers[_DRIVERS_SHOWN:]
    bars = [(column_title(driver.column), driver.share) for driver in shown]
    bars += [(f"{len(rest)} more", sum(driver.share for driver in rest))] if rest else []
    bars.append(("no column", max(1 - sum(share for _, share in bars), 0)))
    margin = max(len(name) for name, _ in bars)
    for number, (name, share) in enumerate(bars, 1):
        bar = ("░" if number == len(bars) else "▇") * round(2 * _BAR * share)
        yield f"  {name:<{margin}} {percent(round(share, 3)):>5} {bar}".rstrip()


def _table(cohorts: Sequence[Cohort]) -> Iterable[str]:
    """One line for each cohort."""
    target = cohorts[0].target
    lines = [
        (
            "Cohort",
            "Rows",
            "Recall",
            "Precision",
            column_title(target.column) if target else "",
            "Rule",
        )
    ]
    for cohort in cohorts:
        rule, label = cohort.rule, f"{cohort.label}{' (pocket)' if cohort.pocket else ''}"
        fit = (percent(rule.recall), percent(rule.precision)) if rule else ("", "")
        without = (
            f"(leans to {cohort.evidence[0].condition})" if cohort.evidence else "(unexplained)"
        )
        lines.append(
            (
                label,
                f"{cohort.size:,}",
                *fit,
                cohort.target.value if cohort.target else "",
                str(rule or without),
            )
        )
    widths = [max(len(line[n]) for line in lines) for n in range(5)]
    for label, *figures, value, words in lines:
        cells = [
            label.ljust(widths[0]),
            *map(str.rjust, figures, widths[1:], strict=False),
            value.ljust(widths[4]),
        ]
        start = "".join(f"{cell}  " for cell in cells if cell)
        rows = textwrap.wrap(words, max(WIDTH - len(start), 40), break_on_hyphens=False)
        yield start + f"\n{' ' * len(start)}".join(rows)
    yield wrapped(
        "Recall is the share of the cohort for which its rule holds, and precision the share of "
        "the matching rows that are in it."
    )


def _cohort(cohort: Cohort, result: Summary) -> Iterable[str]:
    entities = ""
    if cohort.entities is not None and cohort.entities < cohort.size:
        entities = f" · {counted(cohort.entities, 'value')} of {column_title(str(result.entity))}"
    pocket = " · a pocket, far from the rest" if cohort.pocket else ""
    size = f"{counted(cohort.size, 'row')} ({percent(cohort.share)})"
    yield wrapped(f"{cohort.title} · {size}{entities}{pocket}")
    if cohort.rule:
        yield from rule_lines(cohort.rule)
    sides = ("cohort", result.whole)
    for evidence in cohort.evidence:
        if cohort.rule and cohort.rule.strength != "weak" and result.options.scoring != "paper":
            yield wrapped(evidence.title, "    ")
            yield from histogram_lines(evidence.histogram, sides)
        else:
            yield from _evidence(evidence, sides)
    if not (cohort.evidence or cohort.rule):
        yield f"  {cohort.without_evidence}"
    if cohort.members[1:]:
        yield wrapped(f"Typical: {listing([*map(level_text, cohort.members)])}", "  ")
    if others := cohort.runners_up(3):
        also = ", ".join(f"{e.title} ({e.strength})" for e in others)
        yield wrapped(f"Also: {also}", "  ")
    if cohort.target:
        yield wrapped(f"{column_title(cohort.target.column)}: {cohort.target.summary}", "  ")


def selection(result: Summary) -> str:
    """The second of two cohorts, as rows that were selected among all of them."""
    selected, sides = result.cohorts[1], ("selection", result.whole)
    lines = [wrapped(selection_headline(result))]
    if selected.rule:
        lines += rule_lines(selected.rule, "the selection")
    for evidence in (*selected.evidence, *selected.runners_up(2)):
        lines.append(wrapped(f"{evidence.title} ({evidence.strength})", "    "))
        lines += histogram_lines(evidence.histogram, sides)
    if not (selected.rule or selected.evidence):
        lines.append(f"  {selected.without_evidence}")
    if target := selected.target:
        lines.append(wrapped(f"{column_title(target.column)}: {target.summary}", "  "))
    return "\n".join(lines)


def selection_headline(result: Summary) -> str:
    return f"Your selection: {result.cohorts[1].size:,} of the {result.rows:,} rows on the map."


def rule_lines(rule: Rule, cohort: str = "the cohort") -> Iterable[str]:
    yield wrapped(rule.text, "  ")
    yield wrapped(f"{rule.strength.capitalize()}. {rule.fit(cohort)}", "  ")


def _evidence(evidence: Evidence, sides: tuple[str, str]) -> Iterable[str]:
    strength = evidence.strength if evidence.significant else "no more than chance"
    yield wrapped(f"{evidence.rule} ({'; '.join(filter(None, [strength, evidence.rest]))})", "  ")
    yield from histogram_lines(evidence.histogram, sides)


def histogram_lines(
    full: Histogram, sides: tuple[str, str], mark: int | None = None
) -> Iterable[str]:
    """A small drawing of both histograms, with an arrow at the bin `mark`."""
    histogram, mark = full.abridged(_LEVELS_SHOWN, mark)
    draw = _columns if histogram.ordered and len(histogram.labels) > _LEVELS_SHOWN else _bars
    yield from (f"    {line}".rstrip() for line in draw(histogram, sides, mark))


def _columns(histogram: Histogram, sides: tuple[str, str], mark: int | None) -> Iterable[str]:
    """Ordered bins from left to right, the cohort above the table, on one scale."""
    both = histogram.shares()
    tallest, margin = max(map(max, both)), max(map(len, sides)) + 2
    ordered, labels = histogram.ordered, histogram.labels
    thickness = max(1, min(3, 40 // ordered))
    for name, shares in zip(sides, both, strict=True):
        heights = [
            _HEIGHTS[math.ceil(8 * share / tallest) - 1] if share else "·" for share in shares
        ]
        extras = [f"  {labels[i]}: {percent(shares[i])}" for i in range(ordered, len(labels))]
        yield (
            name.ljust(margin) + "".join(h * thickness for h in heights[:ordered]) + "".join(extras)
        )
    if mark is not None and mark < ordered:
        yield " " * (margin + mark * thickness + thickness // 2) + "↑ this row"
    first, last = labels[0], labels[ordered - 1]
    yield " " * margin + first.ljust(max(len(first) + 2, ordered * thickness - len(last))) + last


def _bars(histogram: Histogram, sides: tuple[str, str], mark: int | None) -> Iterable[str]:
    """One line per level, the cohort beside the table."""
    both = histogram.shares()
    longest = max(map(max, both))
    margin = min(max(map(len, histogram.labels)), _WIDEST_LABEL) + 1
    yield " " * margin + "".join(f" {name:<{_BAR + 7}}" for name in sides)
    for position, (label, *shares) in enumerate(zip(histogram.labels, *both, strict=True)):
        bars = (
            f" {percent(s):>4} {'▇' * round(_BAR * s / longest)}".ljust(_BAR + 8) for s in shares
        )
        *above, last = textwrap.wrap(label, _WIDEST_LABEL)
        yield from above
        yield last.ljust(margin) + "".join(bars) + (" ← this row" if position == mark else "")


def score_line(result: Outcome) -> str:
    score = result.score
    separation = "" if result.separation is None else f", separation {result.separation:.2f}"
    return (
        f"Score {score.total:.2f} (sufficiency {score.sufficiency:.2f}, interestingness "
        f"{score.interestingness:.2f}, diversity {score.diversity:.2f}){separation}"
    )


def remarks(result: Summary, most: int = 8) -> Iterable[str]:
    """What was counted, sampled, skipped and converted, naming at `most` this many columns each."""
    tried = list(result.sweep)
    extent = f"Counted {counted(result.rows, 'row')} and {counted(result.column_count, 'column')}"
    if matched := result.matched:
        extent += f"; vectors matched to rows {matched}"
    if len(tried) > 1:
        consecutive = tried[-1] - tried[0] == len(tried) - 1
        extent += (
            f"; tried k = {f'{tried[0]} to {tried[-1]}' if consecutive else listing(tried, 9)}"
        )
    yield f"{extent}."
    if result.rivals:
        rivals = listing(result.rivals, 9).replace(" and ", " or ")
        yield f"A close call: k = {rivals} is nearly as good, so another seed may differ."
    yield from result.notes
    yield from _by_reason("Skipped", result.skipped, most)
    yield from _by_reason("Converted", result.converted, most)


def _by_reason(verb: str, reasons: Mapping[str, str], most: int) -> Iterable[str]:
    columns = defaultdict(list)
    for column, reason in reasons.items():
        columns[reason].append(column_title(column))
    for reason, names in columns.items():
        yield f"{verb} {listing(names, most)} ({reason})."


def _next_steps(result: Summary, interface: Interface) -> str:
    steps = []  # each in Python, on the command line, and what it gives
    if result.found:
        steps.append((".to_html(path)", "--html FILE", "for the report"))
        if result.fidelity is not None:
            steps.append((".to_sql()", "--sql", "for the rules as SQL"))
        if result.has_vectors:
            label = result.cohorts[0].label
            call = f".drill({repr(label) if result.given else 0})"
            steps.append((call, f"--drill {shlex.quote(label)}", "for a cohort's sub-patterns"))
        steps.append((".explain_row(i)", "--row I", "for one row"))
        if rivals := [other for other in result.sweep.values() if other.k != result.k]:
            k = max(rivals, key=lambda other: other.merit).k
            steps.append((f".rescore(k={k})", f"--k {k}", "for the next best split"))
    else:
        steps.append((".to_frame(ranking=True)", "--json", "for every column's figures"))
    spelled = (
        f"{call if interface == 'python' else flag} {purpose}" for call, flag, purpose in steps
    )
    return f"Try next: {'; '.join(spelled)}."
