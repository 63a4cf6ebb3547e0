"""A row's explanation as a page may show it."""

from dataclasses import replace

from tabee.columns.labels import bin_labels
from tabee.columns.readings import Reading
from tabee.results.cohorts import Evidence
from tabee.results.row import Cell, RowEvidence, RowFacts, RowValue, bin_text
from tabee.results.summary import Summary
from tabee.views.privacy.masking import Mask


def masked_row(answer: RowFacts, mask: Mask, shown: Summary) -> RowFacts:
    """The answer with stand-ins. `shown` is the summary that the `mask` gave for its cohorts."""
    cohort, rule = shown.cohorts[answer.cohort], answer.cohorts[answer.cohort].rule
    conditions = (
        zip(rule.conditions, cohort.rule.conditions, strict=True) if rule and cohort.rule else ()
    )
    keys = mask.policy.stand_ins(
        Reading(str(mask.original.model.entity), "category"),
        [neighbour.key for neighbour in answer.neighbours if neighbour.key is not None],
        rows=1,
    )
    return replace(
        answer,
        conditions={new.text: answer.conditions[old.text] for old, new in conditions},
        # A cohort that is too small to describe has no evidence on a page.
        evidence=tuple(
            _evidence(item, evidence, mask)
            for item, evidence in zip(answer.evidence, cohort.evidence, strict=False)
        ),
        untypical=tuple(_value(item, mask) for item in answer.untypical),
        neighbours=tuple(
            replace(near, key=keys.get(near.key, near.key)) for near in answer.neighbours
        ),
        cohorts=shown.cohorts,
        whole=mask.card.whole,
    )


def _value[AnyValue: RowValue](item: AnyValue, mask: Mask) -> AnyValue:
    """A hidden level becomes its stand-in. A hidden amount, or a word, becomes its masked bin."""
    reading, value = item.cell.column.reading, item.cell.value
    column, order = mask.column(item.cell.column)
    code = order.tolist().index(item.cell.code)
    label, text = bin_text(column, code), item.value
    if reading.split or code == column.bins.size - 1:  # the last bin is "missing"
        text = label
    elif hidden := mask.policy.stand_ins(reading, [value], rows=1):
        text = hidden[value] if reading.kind == "category" else label
    return replace(item, value=text, bin=label, cell=Cell(column, code, None))


def _evidence(item: RowEvidence, shown: Evidence, mask: Mask) -> RowEvidence:
    """Stand-ins change the order of a histogram's bars, so the row's place in it moves too."""
    item, bars = _value(item, mask), shown.histogram.labels
    label = bin_labels(item.cell.column)[0][item.cell.code]
    return replace(item, evidence=shown, position=bars.index(label) if label in bars else None)
