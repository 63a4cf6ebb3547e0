"""The names that the examples in docstrings may assume, as `tabee`'s own docstring makes them."""

import pytest

import tabee

pytest_plugins = ["postgres"]


@pytest.fixture(scope="session")
def example_names():
    table, embeddings = tabee.datasets.covertype()
    explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type")
    return {"tabee": tabee, "table": table, "embeddings": embeddings, "explanation": explanation}


@pytest.fixture(autouse=True)
def _examples(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.node.dtest.globs.update(request.getfixturevalue("example_names"))
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
