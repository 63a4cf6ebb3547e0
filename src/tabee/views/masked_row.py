"""A row's explanation as a page may show it."""

from dataclasses import replace
from typing import TypeVar

from tabee.columns.labels import bin_labels
from tabee.columns.readings import Reading
from tabee.results.cohorts import Evidence
from tabee.results.row import Cell, RowEvidence, RowFacts, RowValue, bin_text
from tabee.results.summary import Summary
from tabee.views.privacy.masking import Mask

AnyValue = TypeVar("AnyValue", bound=RowValue)


def masked_row(answer: RowFacts, mask: Mask, shown: Summary) -> RowFacts:
    """The answer with stand-ins. `shown` is the summary that the `mask` gave for its cohorts."""
    cohort, rule = shown.cohorts[answer.cohort], answer.cohorts[answer.cohort].rule
    conditions = (
        zip(rule.conditions, cohort.rule.conditions, strict=True) if rule and cohort.rule else ()
    )
    keys = mask.policy.stand_ins(
        Reading(str(mask.original.model.entity), "category"),
        [own.key for own in answer.neighbours if own.key is not None],
        rows=1,
    )
    return replace(
        answer,
        conditions={new.text: answer.conditions[old.text] for old, new in conditions},
        # A cohort that is too small to describe has no evidence on a page.
        evidence=tuple(
            _evidence(own, evidence, mask)
            for own, evidence in zip(answer.evidence, cohort.evidence, strict=False)
        ),
        untypical=tuple(_value(own, mask) for own in answer.untypical),
        neighbours=tuple(replace(own, key=keys.get(own.key, own.key)) for own in answer.neighbours),
        cohorts=shown.cohorts,
        whole=mask.card.whole,
    )


def _value[AnyValue: RowValue](own: AnyValue, mask: Mask) -> AnyValue:
    """A hidden level becomes its stand-in. A hidden amount, or a word, becomes its masked bin."""
    reading, value = own.cell.column.reading, own.cell.value
    column, order = mask.column(own.cell.column)
    code = order.tolist().index(own.cell.code)
    label, text = bin_text(column, code), own.value
    if reading.split or code == column.bins.size - 1:  # the last bin is "missing"
        text = label
    elif hidden := mask.policy.stand_ins(reading, [value], rows=1):
        text = hidden[value] if reading.kind == "category" else label
    return replace(own, value=text, bin=label, cell=Cell(column, code, None))


def _evidence(own: RowEvidence, shown: Evidence, mask: Mask) -> RowEvidence:
    """Stand-ins change the order of a histogram's bars, so the row's place in it moves too."""
    own, bars = _value(own, mask), shown.histogram.labels
    label = bin_labels(own.cell.column)[0][own.cell.code]
    return replace(own, evidence=shown, position=bars.index(label) if label in bars else None)
