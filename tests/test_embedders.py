import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from helpers import chosen
from sklearn import decomposition
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import tabee
from tabee import TabeeError
from tabee.embedders import PCA, VIME, EmbDI, TabNet, Word2Vec
from tabee.embedders.graph import Graph
from tabee.embedders.networks.training import PATIENCE, choose_device
from tabee.embedders.preprocessing import prepare, tokens
from tabee.embedders.skipgram import NEGATIVES, gradients
from tabee.options import Options

MODELS = [PCA, VIME, TabNet, EmbDI, Word2Vec]
each_model = pytest.mark.parametrize("model", MODELS)


def quick(model, **options):
    return model(**({} if model is PCA else {"epochs": 2}) | options)


def untidy(rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"user-{n}" for n in range(rows)],
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(40, 10, rows)),
            "city": rng.choice(["Oslo", "Lima", "Pune", None], rows),
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "price": [f"{value:.2f}" for value in rng.random(rows)],
            "member": rng.random(rows) < 0.5,
            "same": 1,
            "empty": None,
        }
    )


def independent(rows=1200):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 8)), columns=[*"abcdefgh"])


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    return quick(request.param, dimensions=6).fit(untidy())


def test_a_raw_table_gives_one_vector_per_row(fitted):
    vectors = fitted.transform(untidy())
    assert (vectors.shape, vectors.dtype) == ((300, 6), np.float32)
    assert np.isfinite(vectors).all()
    assert fitted.columns_ == ["age", "city", "joined", "price", "member"]
    assert set(fitted.skipped_) == {"id", "same", "empty"}
    assert fitted.transform(untidy()[:0]).shape == (0, 6)


@pytest.mark.parametrize("column", ["age", "city", "joined", "price", "member"])
def test_every_kind_of_column_moves_the_vector(fitted, column):
    table = untidy()
    changed = table.assign(**{column: table[column].to_numpy()[::-1]})
    assert not np.allclose(fitted.transform(table), fitted.transform(changed))


def test_a_vector_depends_on_its_row_alone_in_any_form(fitted, tmp_path):
    table = untidy()
    table.to_parquet(tmp_path / "t.parquet")
    table.to_csv(tmp_path / "t.csv", index=False)
    expected = fitted.transform(table)
    forms = [pl.from_pandas(table), pa.table(table), *tmp_path.iterdir(), table.iloc[:, ::-1]]
    for form in [*forms, table.astype({"joined": "datetime64[ms]"})]:
        np.testing.assert_allclose(fitted.transform(form), expected, atol=1e-4)
    np.testing.assert_allclose(fitted.transform(table[7:8]), expected[7:8], atol=1e-4)


def test_unseen_and_missing_values_are_embedded(fitted):
    new = untidy()[:4].assign(city=["Rome", "Baku"] * 2, age=[1e30, 1e30, np.inf, None])
    new.loc[1] = new.loc[0].replace("Rome", "Baku")
    vectors = fitted.transform(new)
    assert np.isfinite(vectors).all()
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-5)
    for nothing in (None, np.nan):
        blank = pd.DataFrame({name: [nothing] for name in fitted.columns_})
        assert np.isfinite(fitted.transform(blank)).all()


@pytest.mark.parametrize("model", [PCA, EmbDI, Word2Vec])
def test_an_unseen_level_is_its_columns_average(model):
    table = untidy()
    embedder = quick(model).fit(table)
    centre = embedder.transform(table).mean(axis=0)
    unseen = embedder.transform(table.assign(city="Rome")).mean(axis=0)
    np.testing.assert_allclose(unseen, centre, atol=1e-4)


def test_codes_and_one_hot_columns_are_read_as_in_training():
    group = np.arange(60) % 3
    table = pd.get_dummies(pd.DataFrame({"soil": np.array([*"abc"])[group]}), dtype=int)
    table["zip"] = np.where(np.arange(60) % 2, 1234, 5678)
    embedder = PCA(kinds={"zip": "category"}).fit(table.astype({"zip": str}))
    assert embedder.columns_ == ["soil", "zip"]
    assert len(np.unique(embedder.transform(table).round(4), axis=0)) == 6


def test_a_different_table_is_refused(fitted):
    with pytest.raises(TabeeError, match="lacks 'age'"):
        fitted.transform(untidy().drop(columns="age"))
    with pytest.raises(TabeeError, match="'age' holds"):
        fitted.transform(untidy().assign(age="old"))


def test_pickles_and_clones_give_the_same_vectors(fitted):
    table = untidy()
    expected = fitted.transform(table)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).transform(table), expected)
    assert np.array_equal(clone(fitted).fit_transform(table), expected)
    other = clone(fitted).set_params(seed=1).fit_transform(table)
    assert np.array_equal(other, expected) == isinstance(fitted, PCA)


@each_model
def test_training_is_silent_and_leaves_global_state_alone(model, capfd):
    def state():
        numpy_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
        torch_state = torch.get_rng_state().tolist(), torch.get_num_threads()
        return random.getstate(), numpy_state, torch_state

    before = state()
    quick(model).fit_transform(untidy())
    assert state() == before
    assert capfd.readouterr() == ("", "")


@each_model
@pytest.mark.parametrize("table", [np.array([[0.5], [2.0]]), {"a": [*"xyxy"]}])
def test_the_smallest_tables_work(model, table):
    vectors = quick(model, dimensions=3).fit_transform(table)
    assert vectors.shape[1] == 3
    assert np.isfinite(vectors).all()


@each_model
def test_the_target_is_never_an_input(model):
    embedder = quick(model, exclude="price").fit(untidy(), "member")
    assert embedder.columns_ == ["age", "city", "joined"]
    assert len(embedder.transform(untidy().drop(columns=["member", "price"]))) == 300


@each_model
def test_a_model_of_three_columns_is_explained_by_them(model):
    table = independent()
    options = {"epochs": 4} if model is TabNet else {}
    embedder = model(columns=["b", "e", "h"], **options)
    vectors = embedder.fit_transform(table, table.b + table.e + table.h)
    explanation = tabee.explain(table, vectors)
    assert explanation.found
    assert chosen(explanation) <= {"b", "e", "h"}


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_a_number_changes_nothing(unit):
    table = independent(50)
    np.testing.assert_allclose(
        PCA().fit_transform(table * unit), PCA().fit_transform(table), atol=1e-4
    )


def test_pandas_output_keeps_the_index():
    table = independent(50)[::-1]
    frame = PCA(dimensions=2).set_output(transform="pandas").fit_transform(table)
    assert [*frame] == ["pca0", "pca1"]
    assert frame.index.equals(table.index)


def test_the_table_may_be_given_by_keyword():
    table = independent(50)[::-1]
    model = PCA().set_output(transform="pandas")
    expected = model.fit_transform(table)
    assert model.fit(table=table).transform(table=table).equals(expected)
    assert model.fit_transform(table=table).equals(expected)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_columns_without_names_must_be_as_many_as_in_training(form):
    array = independent(50).to_numpy()
    model = PCA(exclude=2).fit(form(array[:, 1:4]))
    for other in (array[:, :4], array[:, 2:4]):
        with pytest.raises(TabeeError, match="but PCA is expecting 3 features"):
            model.transform(form(other))
    model = PCA().fit(form(array), 7)  # the last column is the target
    assert np.array_equal(model.transform(form(array[:, :7])), model.transform(form(array)))


def test_the_input_columns_are_recorded_as_in_scikit_learn():
    table = independent(50)
    model = PCA(exclude="a").fit(table)
    assert (model.n_features_in_, [*model.feature_names_in_]) == (8, [*table])
    assert np.array_equal(model.transform(table.assign(more=1)), model.transform(table))
    assert not hasattr(model.set_params(exclude=None).fit(table.to_numpy()), "feature_names_in_")


OWN_WORDS = "It is refused with a ValueError, but not in scikit-learn's words."
UNLIKE_SCIKIT_LEARN = {
    "check_complex_data": "Complex numbers are read as text, and here skipped as identifiers.",
    "check_estimator_sparse_array": OWN_WORDS,
    "check_estimator_sparse_matrix": OWN_WORDS,
    "check_estimator_sparse_tag": OWN_WORDS,
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_fit1d": "A 1-D array is a table of one column.",
    "check_fit2d_1sample": OWN_WORDS,
    "check_fit2d_predict1d": OWN_WORDS,
    "check_transformer_data_not_an_array": "Lists of rows and other array-likes are refused.",
}


@each_model
def test_scikit_learns_own_checks_pass(model):
    results = check_estimator(quick(model), on_fail=None, on_skip=None)
    failed = {own["check_name"] for own in results if own["status"] == "failed"}
    # float32 sums depend on the size of a batch, by about this check's tolerance of 1e-7.
    assert failed - {"check_methods_subset_invariance"} == {*UNLIKE_SCIKIT_LEARN}


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("saved/embedders-*.pickle")), ids=lambda p: p.stem
)
def test_embedders_that_an_earlier_release_pickled_give_the_same_vectors(path):
    table, models = pickle.loads(path.read_bytes())
    for model, vectors in models:
        np.testing.assert_allclose(model.transform(table), vectors, atol=1e-5)


def test_pca_agrees_with_scikit_learn():
    table = independent() @ np.random.default_rng(1).normal(size=(8, 5))
    theirs = decomposition.PCA().fit_transform(StandardScaler().fit_transform(table.to_numpy()))
    ours = PCA(dimensions=7).fit_transform(table)
    np.testing.assert_allclose(np.abs(ours[:, :5]), np.abs(theirs), atol=1e-4)
    assert not ours[:, 5:].any()


def test_tabnet_learns_classes_in_a_pipeline():
    table = independent(2000).sample(frac=1, random_state=0)
    labels = pd.Series(np.where(table.a.abs() > 0.7, "far", "near"), table.index)
    pipeline = make_pipeline(TabNet(epochs=8), LogisticRegression(max_iter=1000))
    assert pipeline.fit(table[:1500], labels[:1500]).score(table[1500:], labels[1500:]) > 0.9


def test_tabnet_learns_numbers_from_the_rows_that_have_one():
    table = independent(2000)
    truth = 1e6 + 1000 * table.c.abs()
    vectors = TabNet(epochs=8).fit_transform(table, truth.where(table.index < 1500))
    probe = LinearRegression().fit(vectors[:1500], truth[:1500])
    assert probe.score(vectors[1500:], truth[1500:]) > 0.8


def redundant(rows=1500):
    """Six noisy views of one group, and six columns of noise."""
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=rows)
    faithful = rng.random((12, rows)) < np.repeat([0.8, 0], 6)[:, None]
    cells = np.where(faithful, group, rng.integers(4, size=(12, rows)))
    return pd.DataFrame({n: [f"{n}{'wxyz'[g]}" for g in cells[n]] for n in range(12)}), group


@pytest.mark.parametrize("model", [VIME, TabNet, EmbDI, Word2Vec])
def test_self_supervised_models_find_what_columns_share(model):
    table, group = redundant()
    vectors = model(dimensions=4).fit(table[:1000]).transform(table)
    probe = make_pipeline(StandardScaler(), LogisticRegression()).fit(vectors[:1000], group[:1000])
    assert probe.score(vectors[1000:], group[1000:]) > 0.78  # a random projection gets about 0.68


def test_training_stops_when_held_out_loss_stops_falling():
    noise = np.random.default_rng(1).integers(2, size=200)
    losses = TabNet(epochs=500).fit(independent(200), noise).losses_
    assert len(losses) == np.argmin(losses) + 1 + PATIENCE


def test_embdi_places_rows_where_their_nodes_are():
    table, _ = redundant()
    embedder = EmbDI().fit(table)
    nodes = embedder.row_vectors_
    assert (embedder.transform(table) - nodes).var(axis=0).sum() < 0.3 * nodes.var(axis=0).sum()


def test_walks_follow_the_edges_between_rows_values_and_columns():
    table = {"from": ["Oslo", "Lima", "Oslo"], "to": ["Lima", "Pune", "Pune"]}
    found = prepare(table, None, columns=None, exclude=None, kinds=None, options=Options())
    walks = Graph(tokens(found.table, found.fields), found.fields).walks(
        200, np.random.default_rng(0)
    )
    names = np.array(["0", "1", "2", "Lima", "Oslo", "Pune", "from", "to"])
    steps = zip(names[walks[:, :-1]].flat, names[walks[:, 1:]].flat, strict=True)
    holders = {"Lima": "0 1 from to", "Oslo": "0 2 from", "Pune": "1 2 to"}
    edges = {frozenset([value, node]) for value in holders for node in holders[value].split()}
    assert set(map(frozenset, steps)) == edges
    assert sorted(walks[:, 0]) == [*range(8)]


def test_the_skip_gram_gradients_are_those_of_its_likelihood():
    import torch

    shapes, window = [(5, 2, 3), (5, 2, 3), (4, 3)], 3
    arrays = [np.random.default_rng(n).normal(size=shape) for n, shape in enumerate(shapes)]
    words, contexts, negatives = tensors = [torch.tensor(a, requires_grad=True) for a in arrays]
    log_chance, likelihood = torch.nn.functional.logsigmoid, 0
    for reach in range(1, window + 1):
        for i, j in ((i, j) for i in range(5) for j in range(5) if 0 < abs(i - j) <= reach):
            true = log_chance((words[i] * contexts[j]).sum(axis=1)).sum()
            false = NEGATIVES * log_chance(-words[i] @ negatives.T).mean(axis=1).sum()
            likelihood += (true + false) / window
    likelihood.backward()
    for ours, theirs in zip(gradients(*arrays, window), tensors, strict=True):
        assert ours == pytest.approx(theirs.grad.numpy().reshape(-1, 3))


@pytest.mark.parametrize(
    ("embedder", "y", "message"),
    [
        (PCA(dimensions=0), None, "dimensions=0 is not valid"),
        (PCA(seed=-1), None, "seed=-1 is not valid"),
        (PCA(columns="agee"), None, "Did you mean 'age'"),
        (PCA(columns="same"), None, "no column is left"),
        (VIME(epochs=1.5), None, "epochs=1.5 is not valid"),
        (VIME(mask_probability=1), None, "between 0 and 1"),
        (VIME(device="abacus"), None, "device='abacus' is not available"),
        (EmbDI(walk_length=1), None, "walk_length=1 is not valid"),
        (Word2Vec(bins=1), None, "bins=1 is not valid"),
        (TabNet(), "label", "not a column"),
        (TabNet(), "same", "nothing to predict"),
        (TabNet(), [1, 2], "y has 2 values"),
        (TabNet(), np.ones((300, 2)), "in one dimension"),
    ],
)
def test_bad_options_are_named(embedder, y, message):
    with pytest.raises(TabeeError, match=message):
        embedder.fit(untidy(), y)


@each_model
def test_transform_needs_a_fit(model):
    with pytest.raises(TabeeError, match="not fitted") as caught:
        model().transform(untidy())
    assert isinstance(caught.value, NotFittedError)


@pytest.mark.parametrize(
    ("model", "module"),
    [(VIME, "torch"), (TabNet, "pytorch_tabnet")],
)
def test_a_missing_extra_names_its_install_command(model, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(TabeeError, match=r'pip install "\.\[embedders\]"'):
        model().fit(untidy())


def test_pca_imports_no_extra():
    code = (
        "import sys; from tabee.embedders import PCA; PCA().fit_transform({'a': [0.5, 2, 3]});"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


each_network = pytest.mark.parametrize(
    ("model", "y"), [(VIME, None), (TabNet, None), (TabNet, "age"), (TabNet, "city")]
)


@each_network
def test_networks_need_nothing_that_apples_gpus_lack(model, y, monkeypatch):
    """On mps, PyTorch has no float64, and refuses to clip gradients with `foreach`."""
    dtypes = set()

    class Recording(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            dtypes.add(getattr(result, "dtype", None))
            return result

    monkeypatch.setattr(torch.nn.utils.clip_grad, "_device_has_foreach_support", lambda _: False)
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_has_foreach_support", lambda *_: False)
    with Recording():
        quick(model).fit(untidy(), y)
    assert dtypes & {torch.float32, torch.float64} == {torch.float32}


@each_network
def test_pytorchs_default_dtype_changes_nothing(model, y):
    expected = quick(model).fit_transform(untidy(), y)
    torch.set_default_dtype(torch.float64)
    try:
        assert np.array_equal(quick(model).fit_transform(untidy(), y), expected)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_gpu_is_chosen_when_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (choose_device(None).type, choose_device("cpu").type) == ("cuda", "cpu")


@pytest.mark.parametrize(
    ("ending", "read"), [("npy", np.load), ("parquet", pd.read_parquet), ("csv", pd.read_csv)]
)
def test_the_command_writes_the_librarys_vectors(ending, read, command, tmp_path):
    table, out = tmp_path / "table.parquet", tmp_path / f"vectors.{ending}"
    untidy().to_parquet(table)
    options = "--model TabNet --target member --dimensions 4 --epochs 1 --seed 3 --exclude price"
    _, _, told = command("embed", table, "--out", out, *options.split())
    assert "300 rows of 4 dimensions, from 3 columns" in told
    assert "Skipped id" in told
    model = TabNet(dimensions=4, epochs=1, seed=3, exclude="price")
    assert np.array_equal(np.asarray(read(out), np.float32), model.fit_transform(table, "member"))
    assert len(tabee.explain(table, out).labels) == 300


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("table.csv", [], "would overwrite an input"),
        ("v.txt", [], "must end in"),
        ("no/v.npy", [], "folder does not exist"),
        ("v.npy", ["--model", "bert"], "Use one of 'pca', 'vime'"),
        ("v.npy", ["--epochs", "3"], "Leave --epochs out"),
    ],
)
def test_the_command_refuses_before_it_reads_the_table(out, options, message, command, tmp_path):
    table = tmp_path / "table.csv"
    table.touch()
    assert message in command("embed", table, "--out", tmp_path / out, *options)[2]
    assert [*tmp_path.iterdir()] == [table]


def test_the_bundled_vectors_belong_to_their_rows():
    table, embeddings = tabee.datasets.covertype()
    widths = {"tabnet": 16, "vime": 16, "embdi": 32}
    assert {name: v.shape for name, v in embeddings.items()} == {
        name: (20_000, width) for name, width in widths.items()
    }
    for vectors in embeddings.values():
        assert vectors.dtype == np.float32
        assert (
            LinearRegression().fit(vectors, table.Elevation).score(vectors, table.Elevation) > 0.5
        )
