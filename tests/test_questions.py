"""Drill-down, contrast and single rows."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import chosen, flat, same_partition
from oracle import Oracle, histogram, js

import tabee
from tabee.api.reporting import inner


@pytest.fixture(scope="module")
def nested():
    """Two far groups by `top`, each split by `middle`, each of those split by `low`."""
    rng = np.random.default_rng(0)
    bits = rng.random((3000, 3)) < [0.35, 0.4, 0.45]
    table = pd.DataFrame(np.where(bits, "b", "a"), columns=["top", "middle", "low"])
    table["age"] = rng.normal(40 + 20 * bits[:, 0], 5).round()
    vectors = bits * [300, 40, 8] + rng.normal(0, 0.5, (3000, 3))
    return table, vectors, tabee.explain(table, vectors, k=2)


def test_drilling_goes_to_any_depth_against_the_parent(nested):
    table, _, result = nested
    middle = result.drill(1, k=2)
    inside = result.labels == 1
    assert (middle.rows, chosen(middle), middle.skipped) == (
        inside.sum(),
        {"middle"},
        {"top": "constant"},
    )
    assert np.array_equal(middle.labels >= 0, inside)
    assert same_partition(middle.labels[inside], table.middle[inside])
    share = (table.middle[inside] == "a").mean()
    assert (
        middle.cohorts[0].evidence[0].rule
        == f"middle is a: 100% of the cohort, {share:.0%} of cohort 1"
    )
    low = middle.drill(middle.cohorts[0])
    assert low.summary.startswith(
        "Cohort 1.0 is organised by low (96% of its variance). It holds 2 clearly"
    )
    assert low.drill("1.0.1").summary.startswith("No pattern inside cohort 1.0.1")


def test_a_cohort_is_named_without_doubt(three_groups):
    table, vectors, group = three_groups
    result = tabee.explain(table, vectors, cohorts=group + 1)
    assert (
        inner(result).index("1")
        == inner(result).index(0)
        == inner(result).index(result.cohorts[0])
        == 0
    )
    with pytest.raises(tabee.TabeeError, match="name of one cohort and the position of another"):
        result.drill(1)
    with pytest.raises(tabee.TabeeError, match="no cohort 9. The cohorts are 1, 2 and 3"):
        result.contrast(0, 9)
    with pytest.raises(tabee.TabeeError, match="needs an embedding"):
        tabee.explain(table, cohorts=group).drill(0)


def test_a_contrast_uses_only_its_two_cohorts(nested):
    table, vectors, _ = nested
    result = tabee.explain(table, vectors, k=4)
    first = [table.iloc[np.argmax(result.labels == c)] for c in range(4)]
    other = next(c for c in range(1, 4) if first[c].top == first[0].top)
    contrast = result.contrast(0, other)
    assert [evidence.column for evidence in contrast.evidence] == ["middle"]
    assert contrast.evidence[0].rule == f"middle is a: 100% of cohort 0, 0% of cohort {other}"
    low = next(evidence for evidence in contrast.ranking if evidence.column == "low")
    sides = [histogram(table.low[result.labels == c].tolist(), "ab") for c in (0, other)]
    assert low.interestingness == pytest.approx(js(*sides))
    assert np.allclose(low.histogram.shares(), sides)


def test_a_row_is_placed_among_its_cohort_and_neighbours(nested):
    table, vectors, _ = nested
    result = tabee.explain(table, vectors, k=4, columns=["middle", "low"])
    answer = result.explain_row(17)
    distances = np.linalg.norm(vectors - vectors[17], axis=1)
    assert [n.row for n in answer.neighbours] == np.argsort(distances)[1:6].tolist()
    assert [n.distance for n in answer.neighbours] == pytest.approx(np.sort(distances)[1:6], 1e-3)
    centres = [vectors[result.labels == c].mean(axis=0) for c in range(4)]
    own, rival = np.sort(np.linalg.norm(centres - vectors[17], axis=1))[:2]
    assert (answer.cohort, answer.firmness) == (
        result.labels[17],
        pytest.approx(1 - own / rival, 1e-4),
    )
    (value,) = answer.evidence
    assert value.value == value.evidence.histogram.labels[value.position] == table.middle[17]
    oracle = Oracle(table[["middle"]], result.labels)
    assert answer.sufficiency == pytest.approx(oracle.sufficiency[answer.cohort, "middle"])
    assert "← this row" in str(answer)
    with pytest.raises(tabee.TabeeError, match="from 0 to 2,999"):
        result.explain_row(3000)


def test_a_new_row_shows_where_it_is_untypical_or_unseen(nested):
    table, vectors, result = nested
    at = int(np.argmax(result.labels == 0))
    answer = result.explain_row(table.iloc[at].to_dict() | {"age": 75, "top": "z"}, vectors[at])
    assert (answer.row, answer.cohort, answer.neighbours[0].row) == (None, 0, at)
    assert [(v.column, v.value, v.unseen) for v in answer.untypical] == [
        ("top", "z", True),
        ("age", "75", False),
    ]
    assert "top is z (unseen in the table)" in flat(answer)
    assert result.explain_row(table.iloc[at], vectors[at] + 1e6).stray
    assert result.explain_row(dict.fromkeys(table), vectors[at]).untypical[0].value == "missing"
    with pytest.raises(tabee.TabeeError, match="needs its vector"):
        result.explain_row({"top": "a"})


def test_the_command_asks_the_same_questions(command, files, explained, three_groups):
    vector = three_groups[1][0]
    questions = {
        ("--drill", 1, "--drill", 0): explained.drill(1).drill(0),
        ("--contrast", 0, 2): explained.contrast(0, 2),
        ("--row", 17): explained.explain_row(17),
        (
            "--row",
            '{"segment": "s9"}',
            "--vector",
            ",".join(map(str, vector)),
        ): explained.explain_row({"segment": "s9"}, vector),
    }
    for flags, answer in questions.items():
        assert json.loads(command("explain", *files, *flags, "--json")[1]) == answer.to_dict()
        assert answer.summary in flat(command("explain", *files, *flags)[1])


def test_a_new_row_far_outside_the_table_is_untypical(nested, tmp_path):
    table, vectors, result = nested
    result.save(tmp_path / "saved")
    row = table.iloc[0].to_dict()
    for own in (result, tabee.load(tmp_path / "saved")):
        assert not any(value.unseen for value in own.explain_row(row, vectors[0]).untypical)
        for age in (-6000, 6000):
            first = own.explain_row(row | {"age": age}, vectors[0]).untypical[0]
            assert (first.column, first.unseen) == ("age", True)


@pytest.mark.parametrize(
    "levels",
    [
        np.array([0.1, 0.2, 0.7], "f4"),
        np.array([1, 2**63, 2**64 - 1], "u8"),
        pd.period_range("2020-01", periods=3, freq="M"),
    ],
    ids=["float32", "uint64", "period"],
)
def test_the_table_s_own_values_are_known_in_a_new_row(three_groups, levels):
    _, vectors, group = three_groups
    table = pd.DataFrame({"x": levels[group], "other": "constant"})
    result = tabee.explain(table, vectors)
    for row in np.unique(group, return_index=True)[1]:
        answer = result.explain_row(table.iloc[row], vectors[row])
        assert answer.evidence[0].follows_rule
        assert answer.untypical == ()


def editable():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=1000)
    table = pd.DataFrame(
        {
            "x": np.where(rng.random(1000) < 0.1, np.nan, group + rng.normal(size=1000)),
            "kind": pd.Categorical.from_codes(group, ["a", "b", "c"]),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=1000), "D"),
        }
    )
    return table, 9 * np.eye(3)[group] + rng.normal(size=(1000, 3))


@pytest.mark.parametrize("edited", ["x", "kind", "day", "vectors"])
def test_inputs_changed_in_place_are_refused_and_labels_remain(edited, tmp_path):
    table, vectors = editable()
    result, untouched = tabee.explain(table, vectors), tabee.explain(*editable())
    if edited == "vectors":
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    else:
        table.loc[:500, edited] = table.loc[0, edited]
    questions = [
        lambda: result.drill(0),
        lambda: result.refit(seed=1),
        lambda: result.explain_row(3),
        lambda: result.explain_row(table.iloc[3], vectors[3]),
        lambda: result.save(tmp_path / "result.tabee"),
        result.to_html,
    ]
    for ask in questions:
        with pytest.raises(tabee.TabeeError, match="changed in place"):
            ask()
    assert str(result) == str(untouched)
    assert np.array_equal(result.labels, untouched.labels)


def test_adding_or_replacing_a_column_leaves_the_answers_alone():
    table, vectors = editable()
    result = tabee.explain(table, vectors)
    before = str(result.explain_row(3))
    table["cohort"], table["x"] = result.labels, 2 * table["x"]
    assert str(result.explain_row(3)) == before


def test_neighbours_keep_their_order_when_distances_pass_the_largest_float():
    places = np.array([1.0, -1.0, -0.9, 0.0, 0.5, 1.0])
    result = tabee.explain({"x": places}, np.outer(places, np.full(4, 6e307)))
    neighbours = result.explain_row(0).neighbours
    assert [neighbour.row for neighbour in neighbours] == [5, 4, 3, 2, 1]
    assert neighbours[1].distance == pytest.approx(6e307, rel=1e-4)
