"""tabee tells you what a tabular embedding has learned.

The examples in the other docstrings go on from these three lines:

>>> import tabee
>>> table, embeddings = tabee.datasets.covertype()
>>> explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type")
"""

import importlib
from typing import Any

from tabee import datasets
from tabee.api.audit import Audit, audit
from tabee.api.compare import compare, coverage
from tabee.api.comparison import Comparison
from tabee.api.contrast import Contrast
from tabee.api.drift import Drift
from tabee.api.explain import explain
from tabee.api.explanation import Explanation
from tabee.api.load import load
from tabee.api.row import RowExplanation
from tabee.errors import TabeeError
from tabee.results.cohorts import Cohort, Evidence, Histogram
from tabee.results.conditions import Condition, Rule
from tabee.results.findings import Finding
from tabee.scoring.scores import Score
from tabee.surrogate.drivers import Driver

__version__ = "0.3.0"

__all__ = [
    "Audit",
    "Cohort",
    "Comparison",
    "Condition",
    "Contrast",
    "Drift",
    "Driver",
    "Evidence",
    "Explanation",
    "Finding",
    "Histogram",
    "RowExplanation",
    "Rule",
    "Score",
    "TabeeError",
    "audit",
    "compare",
    "coverage",
    "datasets",
    "explain",
    "load",
]


def __getattr__(name: str) -> Any:
    if name == "embedders":  # imported on first use, because it loads scikit-learn
        return importlib.import_module("tabee.embedders")
    raise AttributeError(f"module 'tabee' has no attribute {name!r}")
