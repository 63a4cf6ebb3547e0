"""AnnData in memory and as .h5ad."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tabee
from tabee import TabeeError

ROWS = 200
rng = np.random.default_rng(0)
GROUP = rng.integers(3, size=ROWS)
VECTORS = np.eye(5)[GROUP] * 6 + rng.normal(size=(ROWS, 5))
COUNTS = (rng.poisson(0.2, (ROWS, 4)) + 9 * np.eye(4)[GROUP]).astype("f4")
GENES = ["CD3E", "MS4A1", "LYZ", "ACTB"]
OBS = pd.DataFrame(
    {"kind": pd.Categorical(np.array(["T", "B", "monocyte"])[GROUP]), "depth": rng.random(ROWS)},
    index=[f"cell{n}" for n in range(ROWS)],
)


def annotated(form, path=None):
    """With text as objects, since older releases of anndata cannot write that of pandas 3."""
    obs = OBS.set_axis(OBS.index.astype(object))
    obs["kind"] = obs.kind.cat.rename_categories(obs.kind.cat.categories.astype(object))
    data = anndata.AnnData(form(COUNTS), obs, pd.DataFrame(index=pd.Index(GENES, object)))
    data.obsm["X_pca"], data.obsm["X_umap"] = VECTORS, VECTORS[:, :2]
    if path:
        data.write_h5ad(path)
    return path or data


@pytest.fixture(params=["memory", "file", "backed"])
def held(request, tmp_path):
    def hold(form):
        data = annotated(form, None if request.param == "memory" else tmp_path / "cells.h5ad")
        if request.param == "backed":
            data = anndata.read_h5ad(data, backed="r")
            request.addfinalizer(data.file.close)
        return data

    return hold


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_obs_is_the_table_and_genes_are_columns_on_request(held, form, monkeypatch):
    monkeypatch.setattr("tabee.inputs.annotated._BLOCK_VALUES", 256)
    data, columns = held(form), ["LYZ", "depth", "CD3E"]
    assert str(tabee.explain(data, "X_pca", k=3)) == str(tabee.explain(OBS, VECTORS, k=3))
    table = OBS.assign(LYZ=COUNTS[:, 2], CD3E=COUNTS[:, 0])
    expected = tabee.explain(table, VECTORS, columns=columns, k=3)
    assert str(tabee.explain(data, "X_pca", columns=columns, k=3)) == str(expected)
    assert "LYZ" in expected.explaining_columns
    assert str(tabee.explain(data, "X", k=3)) == str(tabee.explain(OBS, COUNTS, k=3))


def test_a_mask_finds_its_genes(held):
    data = held(sparse.csr_matrix)
    for n, cohort in enumerate(tabee.explain(data, cohorts=GROUP, columns=GENES).cohorts):
        assert np.array_equal(cohort.rule.mask(data), n == GROUP)


def test_models_are_compared_and_results_loaded_by_their_keys(held, tmp_path):
    data = held(sparse.csr_matrix)
    comparison = tabee.compare(data, {"pca": "X_pca", "umap": "X_umap"}, k=3)
    assert comparison.explanations["pca"].explaining_columns[0] == "kind"
    result = tabee.explain(data, "X_pca", columns=["kind", "LYZ"], k=3)
    result.save(tmp_path / "saved")
    assert np.array_equal(tabee.load(tmp_path / "saved", data, "X_pca").labels, result.labels)


def test_an_unknown_key_is_refused_with_the_known_ones(held):
    with pytest.raises(TabeeError, match="'pca' is neither.*'X_pca', 'X_umap' and 'X'"):
        tabee.explain(held(np.asarray), "pca")


def test_a_damaged_file_is_refused(tmp_path):
    path = annotated(np.asarray, tmp_path / "cells.h5ad")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(TabeeError, match="cells.h5ad.*damaged"):
        tabee.explain(path, "X_pca")
