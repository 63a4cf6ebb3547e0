"""A comparison as text and as a page."""

from collections.abc import Iterator, Mapping, Sequence

from tabee.columns.values import column_title, percent, visible
from tabee.errors import counted, listing
from tabee.results.comparison import Agreement, ComparisonFacts
from tabee.results.maps import Map
from tabee.results.summary import Summary
from tabee.views import page, points
from tabee.views.headline import headline
from tabee.views.privacy.masking import Mask
from tabee.views.text import remarks, wrapped
from tabee.views.verdict import subgroup_figures, verdict

_COLUMNS_SHOWN = 20
_COHORTS_SHOWN = 10
_FLOWS_SHOWN = 6


def text(data: ComparisonFacts) -> str:
    sections = [wrapped(" ".join(verdict(data)))]
    if benchmark := data.benchmark:
        scores = [
            [name, benchmark.spell(score), f"± {benchmark.spell_gap(margin)}" if margin else ""]
            for name, score, margin in benchmark.rows()
        ]
        sections.append(grid([[f"{benchmark.learner} on", benchmark.metric, ""], *scores]))
    sections += ("\n".join(_model(name, summary)) for name, summary in data.summaries.items())
    sections.append(_coverage(data))
    sections.append(
        "\n".join(
            wrapped(agreement_line(pair, found, data)) for pair, found in data.agreement.items()
        )
    )
    sections.append("\n".join(map(wrapped, all_remarks(data))))
    return "\n\n".join(sections)


def grid(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first column is flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=False)]
        ).rstrip()
        for first, *rest in rows
    )


def rule_lines(result: Summary, most: int = _COHORTS_SHOWN) -> Iterator[str]:
    """A line for each of the first cohorts, and one for all the others."""
    cohorts = result.cohorts if result.found else ()
    shown = cohorts if len(cohorts) <= most else cohorts[: most - 1]
    for cohort in shown:
        rule = cohort.rule or (cohort.evidence[0].condition if cohort.evidence else "unexplained")
        yield f"{cohort.title} ({percent(cohort.share)})  {rule}"
    if rest := cohorts[len(shown) :]:
        share = sum(cohort.size for cohort in rest) / result.rows
        yield f"and {counted(len(rest), 'smaller cohort')} ({percent(share)})"


def _model(name: str, result: Summary) -> Iterator[str]:
    yield wrapped(f"{name}: {headline(result)}")
    yield from (wrapped(line, "  ") for line in rule_lines(result))


def _coverage(data: ComparisonFacts) -> str:
    sides = [*data.coverage.values(), *filter(None, [data.association])]
    header = [
        "Recoverable (0 to 1)",
        *map(visible, data.coverage),
        *(["association"] if data.association else []),
    ]
    rows = [[column_title(c), *(f"{side[c]:.2f}" for side in sides)] for c in data.columns]
    more = len(rows) - _COLUMNS_SHOWN
    return grid([header, *rows[:_COLUMNS_SHOWN]]) + (f"\nand {more:,} more" if more > 0 else "")


def agreement_line(pair: tuple[str, str], found: Agreement, data: ComparisonFacts) -> str:
    a, b = pair
    flows = [
        f"{source.label} → {data.summaries[b].cohorts[row.index(max(row))].label} "
        f"({percent(max(row) / sum(row))})"
        for source, row in zip(data.summaries[a].cohorts, found.flows, strict=True)
        if sum(row)
    ]
    moved = f" They place rows {listing(found.moved[:5])} most differently." if found.moved else ""
    if found.rule:
        moved = f" They disagree on the rows where {found.rule}: {subgroup_figures(found.rule)}."
    return (
        f"{a} and {b}: adjusted Rand index {found.adjusted_rand_index:z.2f}, neighbour overlap "
        f"{percent(found.neighbour_overlap)}. Cohorts flow {listing(flows, _FLOWS_SHOWN)}.{moved}"
    )


def all_remarks(data: ComparisonFacts, most: int = 8) -> list[str]:
    """What holds for every model, then what holds for some."""
    by_model = {name: list(remarks(summary, most)) for name, summary in data.summaries.items()}
    common = [
        r for r in next(iter(by_model.values())) if all(r in said for said in by_model.values())
    ]
    others = [f"{name}: {r}" for name, said in by_model.items() for r in said if r not in common]
    return [*data.notes, *common, *others]


def report(data: ComparisonFacts, maps: Mapping[str, Map], mask: Mask) -> page.Page:
    said, notes = verdict(data), all_remarks(data, 200)
    body = page.render("comparison.html", data=data, verdict=said, maps=maps, notes=notes)
    drawn = [(maps[name], [summary]) for name, summary in data.summaries.items()]
    return page.Page(said[0], body, points.script_data(mask, drawn), mask.policy)
