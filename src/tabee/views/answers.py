"""A contrast and a row's explanation, as text."""

from collections.abc import Iterator

from tabee.columns.values import column_title, level_text, percent
from tabee.errors import listing
from tabee.results.contrast import ContrastFacts
from tabee.results.row import RowEvidence, RowFacts, RowValue
from tabee.views.text import histogram_lines, rule_lines, wrapped

# At FIRM the runner-up's centre is 1.5 times as far as the row's own; at BORDERLINE, 1.1 times.
FIRM, BORDERLINE = 0.35, 0.1
_COLUMNS_SHOWN = 3


def contrast_summary(answer: ContrastFacts) -> str:
    pair = f"{answer.a.title} and {answer.b.mention}"
    if answer.rule and not answer.evidence:
        columns = listing([column_title(name) for name in answer.rule.columns])
        return f"{pair} differ only in a combination of {columns}."
    if not answer.found:
        return f"{pair} differ in no column by more than chance and by enough to matter."
    leading = [e for e in answer.evidence[:3] if e.strength == answer.evidence[0].strength]
    titles = dict.fromkeys(column_title(e.condition.column) for e in leading)
    how = "only weakly, most" if leading[0].strength == "weak" else "most"
    return f"{pair} differ {how} in {listing([*titles])}."


def contrast(answer: ContrastFacts) -> str:
    sections = [wrapped(contrast_summary(answer))]
    if rule := answer.rule:
        sections.append("\n".join(rule_lines(rule, answer.a.mention)))
    for evidence in answer.evidence[:_COLUMNS_SHOWN]:
        drawing = histogram_lines(evidence.histogram, (answer.a.mention, answer.b.mention))
        sections.append(
            "\n".join([wrapped(f"{evidence.rule} ({evidence.strength})", "  "), *drawing])
        )
    if rest := answer.evidence[_COLUMNS_SHOWN:]:
        also = listing([f"{e.title} ({e.strength})" for e in rest])
        sections.append(wrapped(f"Also: {also}."))
    return "\n\n".join(sections)


def row_summary(answer: RowFacts) -> str:
    subject = "The new row" if answer.row is None else f"Row {answer.row}"
    home = answer.cohorts[answer.cohort].mention
    if answer.stray:
        return f"{subject} is a stray, far from every cohort; it is counted in {home}."
    if answer.firmness is None or answer.runner_up is None:
        return f"{subject} is in {home}."
    other = answer.cohorts[answer.runner_up].mention
    if answer.firmness >= FIRM:
        return f"{subject} lies firmly in {home} (firmness {answer.firmness:.2f})."
    where = "on its border with" if answer.firmness < BORDERLINE else "and next nearest to"
    return f"{subject} lies in {home}, {where} {other} (firmness {answer.firmness:.2f})."


def row(answer: RowFacts) -> str:
    sections = [wrapped(row_summary(answer))]
    if verdicts := [*rule_verdicts(answer)]:
        sections.append("\n".join(wrapped(line, "  ") for line in verdicts))
    for item in answer.evidence:
        drawing = histogram_lines(item.evidence.histogram, ("cohort", answer.whole), item.position)
        sections.append("\n".join([wrapped(rule_sentence(item), "  "), *drawing]))
    sections.append("\n".join(map(wrapped, row_remarks(answer))))
    return "\n\n".join(sections)


def rule_verdicts(answer: RowFacts) -> Iterator[str]:
    """Whether the row follows its cohort's rule, and which of the conditions it meets."""
    rule = answer.cohorts[answer.cohort].rule
    if rule and answer.follows_rule is not None:
        yield f"It {'follows' if answer.follows_rule else 'breaks'} the cohort's rule: {rule}."
        if len(answer.conditions) > 1:
            yield from (f"{'✓' if met else '✗'} {text}" for text, met in answer.conditions.items())


def rule_sentence(item: RowEvidence) -> str:
    shares = (
        f"{percent(item.cohort_share)} of the cohort and {percent(item.table_share)} of the table"
    )
    return f"{_value(item)}; {shares} are in that bin."


def row_remarks(answer: RowFacts) -> Iterator[str]:
    if (cohort := answer.cohorts[answer.cohort]).withheld:
        yield cohort.without_evidence
        return
    if answer.sufficiency is None and answer.follows_rule is None:
        yield "No column explains its cohort."
    elif answer.sufficiency is not None:
        yield (
            f"Local sufficiency {answer.sufficiency:.2f}: the chance that a row drawn from the "
            "cohort's histogram lies in the cohort."
        )
    for value in answer.untypical:
        share = f"{percent(value.cohort_share)} of the cohort is {value.bin}"
        yield f"Untypical: {_value(value)}" + ("." if value.unseen else f" ({share}).")
    if not answer.untypical:
        yield "None of its values is rare in its cohort."
    if answer.neighbours:
        nearest = [
            (f"{n.row}" if n.key is None else level_text(n.key))
            + ("" if n.cohort == answer.cohort else f" (in {answer.cohorts[n.cohort].mention})")
            for n in answer.neighbours
        ]
        what = "Nearest rows" if answer.neighbours[0].key is None else "Nearest"
        yield f"{what}: {listing(nearest, len(nearest))}."


def _value(value: RowValue) -> str:
    unseen = " (rare or unseen in the table)" if value.table_share else " (unseen in the table)"
    return f"{column_title(value.column)} is {value.value}{unseen if value.unseen else ''}"
