"""A target is predicted by XGBoost where it is installed, and by scikit-learn elsewhere."""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import tabee
from tabee.embedders.preprocessing import prepare, read_target
from tabee.options import Options
from tabee.probing.prediction import learner_name, make_task, trees
from tabee.stats.units import Units


def remove_xgboost(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_both_learners_give_like_scores(classes, monkeypatch):
    rng = np.random.default_rng(classes)
    numbers, codes = rng.normal(size=(1500, 3)), rng.integers(8, size=1500)
    signal = np.abs(numbers[:, 0]) + codes % 2 + rng.normal(0, 0.2, 1500)
    values = np.argsort(np.argsort(signal)) * classes // 1500 if classes else signal
    task = make_task(values.astype(float), classes, Units.separate(1500), seed=0)
    features, held_out = np.column_stack([codes, numbers]).astype(np.float32), task.folds == 0

    def score():
        errors = trees(task, features, [True], held_out) - task.truth[held_out]
        return 1 - np.square(errors).sum(axis=1).mean() / task.truth.var(axis=0).sum()

    assert learner_name() == "XGBoost"
    theirs = score()
    remove_xgboost(monkeypatch)
    assert learner_name() == "Gradient boosting"
    assert score() == pytest.approx(theirs, abs=0.05)
    assert theirs > 0.4


def test_scikit_learn_takes_many_levels_empty_columns_and_a_rare_class(monkeypatch):
    remove_xgboost(monkeypatch)
    rows = np.arange(1800)
    task = make_task(np.where(rows == 0, 1, rows % 2 * 2.0), 3, Units(rows), seed=0)
    features = np.column_stack([rows % 257, rows % 2, np.full(1800, np.nan)]).astype(np.float32)
    held_out = task.folds == task.folds[0]
    guesses = trees(task, features, [True], held_out).argmax(axis=1)
    assert np.array_equal(guesses, rows[held_out] % 2 * 2)


def test_a_target_works_without_xgboost(three_groups, monkeypatch):
    remove_xgboost(monkeypatch)
    table, vectors, _ = three_groups
    noise = np.random.default_rng(0).normal(size=vectors.shape)
    comparison = tabee.compare(table, {"noise": noise, "good": vectors}, target="segment", k=3)
    assert "good is ahead at predicting" in comparison.verdict


@pytest.mark.parametrize("code", ["raise ValueError('no libomp')", "import no_libomp", ""])
def test_a_broken_xgboost_is_named(code, three_groups, tmp_path, monkeypatch):
    (tmp_path / "xgboost.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    remove_xgboost(monkeypatch)  # so that the real one comes back afterwards
    del sys.modules["xgboost"]
    with pytest.raises(tabee.TabeeError, match="XGBoost is installed but cannot be imported"):
        tabee.audit(*three_groups[:2], target="segment")


def test_no_install_can_overwrite_the_users_xgboost():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert "xgboost" not in str([project["dependencies"], project["optional-dependencies"]])


@pytest.mark.parametrize(
    ("levels", "classes"),
    [([0.5, 1.5, 2.5], 0), ([1.0, 2.0, 3.0], 3), ([*"abc"], 3), (range(21), 0)],
)
def test_comparisons_and_embedders_agree_on_what_classes_are(levels, classes):
    rng = np.random.default_rng(0)
    table = {"x": rng.normal(size=300), "y": rng.choice(levels, 300)}
    training = prepare(table, "y", Options(), columns=None, exclude=None, kinds=None)
    assert (read_target(training.target, training.table).classes or 0) == classes
    embeddings = {name: rng.normal(size=(300, 2)) for name in "ab"}
    metric = tabee.compare(table, embeddings, target="y", k=2).benchmark.metric
    assert ("accuracy" in metric) == bool(classes)
