"""The evaluation suite: its measures on cases with a known answer, and its quick form."""

import contextlib
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, jaccard_score

import tabee
from evaluation import cases, descriptions, rules, stability
from evaluation.__main__ import main


@pytest.fixture(scope="module")
def tables():
    """What the quick form prints, as a frame for each title."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(["--quick"])
    frames = {}
    for section in output.getvalue().split("## ")[1:]:
        title, _, heading, _, *rows = section.strip().splitlines()
        lines = "\n".join(line[2:-2].replace(" | ", "|") for line in [heading, *rows])
        frames[title] = pd.read_csv(
            io.StringIO(lines), sep="|", index_col=0, thousands=",", na_values="–"
        )
    return frames


def toy(table, vectors):
    return cases.split(("toy", "toy", "one-hot"), table.assign(y=0), "y", vectors)


@pytest.mark.parametrize("method", descriptions.METHODS)
def test_every_method_describes_cohorts_that_one_column_decides(method):
    kind = np.random.default_rng(0).integers(3, size=600)
    case = toy(pd.DataFrame({"kind": np.array(["a", "b", "c"])[kind]}), np.eye(3)[kind])
    masks, conditions = zip(*descriptions.METHODS[method](case), strict=True)
    assert np.array_equal(masks, case.held_labels == np.arange(3)[:, None])
    assert conditions == (1, 1, 1)


def test_rules_and_trees_are_measured_alike():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(800, 2)), columns=[*"ab"])
    case = toy(table, np.eye(2)[table.a & table.b])
    scores = rules.by_method(rules.scores([case])).set_index("method")
    ours, theirs = scores.loc[descriptions.RULES], scores.loc[descriptions.LARGE_TREE]
    assert (ours.F1, theirs.F1) == (1, 1)
    # "a and b" and "not a or not b", against the paths "a, b" and "not a" with "a, not b".
    assert (ours.conditions, theirs.conditions) == (2, 2.5)
    assert (rules.claims([case])["`f1` is close"] == 1).all()


def test_f1_and_the_best_match_agree_with_scikit_learn():
    ours, theirs = np.random.default_rng(0).integers(3, size=(2, 200))
    assert rules.f1(ours == 0, theirs == 0) == pytest.approx(f1_score(theirs == 0, ours == 0))
    best = [max(jaccard_score(ours == a, theirs == b) for b in range(3)) for a in range(3)]
    assert stability.best_matches(ours, theirs).tolist() == pytest.approx(best)


def test_fresh_cases_share_no_row_with_the_tuning_ones(monkeypatch):
    monkeypatch.setattr(cases, "embed", lambda model, table, *_: table[["x"]].to_numpy())
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=400), "y": [0, 1] * 200})
    tuned, fresh = (
        make("t", table, "y", 100, None)[0] for make in (cases.tuning, cases.other_rows)
    )
    halves = [own for case in (tuned, fresh) for own in (case.vectors, case.held_vectors)]
    assert len(np.unique(halves)) == 400


def test_the_mlp_gives_its_last_hidden_layer():
    table = tabee.datasets.covertype().table[:400]
    vectors = cases.embed("MLP", table, "Cover_Type")
    assert vectors.shape == (400, 16)
    assert vectors.min() == 0 < vectors.max()


def test_vectors_are_cached_by_the_content_of_the_table(tmp_path):
    table = tabee.datasets.covertype().table[:200]
    first = cases.embed("VIME", table, "Cover_Type", tmp_path)
    (path,) = tmp_path.iterdir()
    np.save(path, first + 1)
    assert np.array_equal(cases.embed("VIME", table, "Cover_Type", tmp_path), first + 1)
    cases.embed("VIME", table[::-1], "Cover_Type", tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either some tables, --quick or --truth"),
        (["--quick", "--truth"], "either some tables"),
        (["--truth", "0"], "above 0"),
        (["t.parquet"], "names no target"),
        (["absent.parquet:y"], "cannot be read"),
        (["t.parquet:z"], "'z' is not a column"),
        (["t.parquet:y", "--rows", "3"], "at least 200"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"y": [0, 1]}).to_parquet("t.parquet")
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err


def test_rules_hold_their_own_against_trees(tables):
    scores = tables["Fresh cases by method"]
    ours, large = scores.loc[descriptions.RULES], scores.loc[descriptions.LARGE_TREE]
    assert ours["F1"] > max(large["F1"] - 0.03, scores["F1"]["tabee's one column"] + 0.1)
    assert ours.conditions < 0.7 * large.conditions


def test_the_score_matters(tables):
    scores = tables["Options"]["one column's F1"]
    assert scores["default"] > scores["diversity alone"] + 0.05


def test_what_was_planted_is_found_and_nothing_else(tables):
    assert (tables["Planted rules"]["least F1"] >= 0.97).all()
    assert tables["Known columns"].loc["PCA"].tolist() == [3, 3, 0]
    assert tables["False alarms"]["false alarms"]["real vectors, shuffled"] == 0


def test_a_supervised_embedding_agrees_most_with_shap(tables):
    agreement = tables["SHAP"]["in SHAP's top 3"]
    assert agreement.idxmax() == "TabNet"
    assert agreement["TabNet"] > 2 * tables["SHAP"]["a random column"]["TabNet"]


def test_other_rows_mostly_agree(tables):
    found = tables["Stability"].loc["bundled"]
    assert found["adjusted Rand"] > 0.6
    assert found.recur > 0.8 * found["large drivers"]
    matches = tables["Forecasts of stability"]["mean Jaccard"]
    assert matches["0.9 or more"] > matches["under 0.6"] + 0.1
