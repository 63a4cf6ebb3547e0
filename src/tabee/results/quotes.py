"""The parts of a finding's `Phrase` that quote a table's values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tabee.columns.labels import bin_labels
from tabee.columns.readings import Column, Reading
from tabee.columns.values import cut_texts, level_text
from tabee.rules import wording
from tabee.rules.predicates import Predicate


@dataclass(frozen=True)
class Value:
    """A level or a number, which this many `rows` have."""

    reading: Reading
    value: Any
    rows: int

    def __str__(self) -> str:
        if self.reading.kind == "category":
            return level_text(self.value)
        return cut_texts(np.array([self.value]), self.reading.kind)[0]


@dataclass(frozen=True)
class Bin:
    """The label of one of a column's bins."""

    column: Column
    code: int

    def __str__(self) -> str:
        return bin_labels(self.column)[0][self.code]


@dataclass(frozen=True)
class Where:
    """A predicate that describes this many `rows`."""

    predicate: Predicate
    rows: int

    def __str__(self) -> str:
        return wording.text(self.predicate)


@dataclass(frozen=True)
class CohortLabel:
    """A cohort's label, which is a value of the table if the user gave the cohorts."""

    label: str

    def __str__(self) -> str:
        return self.label
