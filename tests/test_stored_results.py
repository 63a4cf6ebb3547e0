"""The facts of results for a spread of tables and options, against those in `tests/stored/`.

When a change is meant to alter them, write them again and read the diff:

    UPDATE_STORED_RESULTS=1 pytest tests/test_stored_results.py
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import planted, unrelated

import tabee

STORED = Path(__file__).parent / "stored"
# Processors round matrix products differently, which moves figures in their last digits.
PROSE = ("summary", "verdict", "message", "advice", "notes", "shares", "picture")
TOLERANCE = {"rel": 1e-3, "abs": 1e-4}


def groups(k=3, signal="noisy", **recipe):
    table, vectors, _ = planted(k, signal, rows=900, **recipe)
    return table[table.columns[-4:]], vectors


def untidy():
    """Dates, numbers as text, a one-hot group, missing values and a key."""
    table, vectors, group = planted(3, rows=900)
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=900), "D")
    return pd.DataFrame(
        {
            "order_id": np.arange(900),
            "placed": days + pd.to_timedelta(400 * (group == 0), "D"),
            "price": [f"${value:,.2f}" for value in rng.normal(2000 + 900 * (group == 1), 200)],
            "weight": table.skewed.mask(group == 2),
            **pd.get_dummies(table.colour, prefix="colour", dtype=int),
        }
    ), vectors


def given_cohorts():
    table, _ = groups()
    return tabee.explain(table, cohorts="segment", target="flag")


def comparison():
    table, vectors = groups()
    other = np.c_[table.flag * 9.0, vectors[:, :2] / 20]
    return tabee.compare(table, {"groups": vectors, "flag": other}, k=[2, 3])


def audit():
    table, vectors = groups()
    return tabee.audit(table, vectors, sensitive="segment", errors=table.segment == "s0", k=3)


CASES = {
    "default": lambda: tabee.explain(*groups(), target="flag"),
    "numbers": lambda: tabee.explain(*groups(4, "shift3"), k=4, per_cohort=2, binning="width"),
    "paper": lambda: tabee.explain(*groups(), k=3, scoring="paper", distance="tv"),
    "mixtures": lambda: tabee.explain(*groups(), k=3, clustering="gmm", metric="cosine"),
    "untidy": lambda: tabee.explain(*untidy(), k=3),
    "unrelated": lambda: tabee.explain(*unrelated(300, "repeats"), k=2),
    "given": given_cohorts,
    "drill": lambda: tabee.explain(*groups(4, "clean"), k=2).drill(0, k=2),
    "contrast": lambda: tabee.explain(*untidy(), k=3).contrast(0, 1),
    "row": lambda: tabee.explain(*untidy(), k=3).explain_row(7),
    "comparison": comparison,
    "audit": audit,
}


def facts(data):
    """Without the sentences, which other tests read."""
    if isinstance(data, dict):
        return {key: facts(item) for key, item in data.items() if key not in PROSE}
    return [*map(facts, data)] if isinstance(data, list) else data


def leaves(data, path=""):
    """Nested JSON data as one flat dictionary."""
    if not isinstance(data, dict | list) or not data:
        return {path: str(data) if isinstance(data, dict | list) else data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("name", CASES)
def test_result_is_as_stored(name):
    result, path = CASES[name](), STORED / f"{name}.json"
    data = facts(result.to_dict())
    if os.environ.get("UPDATE_STORED_RESULTS"):
        path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", "utf-8")
    stored = leaves(json.loads(path.read_text("utf-8")))
    for place, value in stored.items():
        stored[place] = pytest.approx(value, **TOLERANCE) if isinstance(value, float) else value
    assert leaves(data) == stored
