"""A key or an attribute among the vectors' columns never becomes a dimension unnoticed."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabee
from tabee import TabeeError
from tabee.inputs.conversion import as_table
from tabee.inputs.embeddings import as_embedding

ROWS = 400
rng = np.random.default_rng(0)
GROUP = rng.integers(3, size=ROWS)
VECTORS = np.eye(4)[GROUP] * 6 + rng.normal(size=(ROWS, 4)) / 2
TABLE = pd.DataFrame({"pet": np.array(["cat", "dog", "owl"])[GROUP], "age": rng.random(ROWS)})
STRAYS = {
    "id": np.arange(ROWS),
    "customer": rng.integers(90, size=ROWS) * 7,
    "year": rng.integers(1970, 2024, ROWS),
    "price": rng.uniform(1, 900, ROWS).round(2),
    "income": rng.lognormal(10, 1, ROWS),
}
NAMES = {"numbered": ["e0", "e1", "e2", "e3"], "words": [*"wxyz"], "none": [0, 1, 2, 3]}


@pytest.fixture(scope="module")
def labels():
    return tabee.explain(TABLE, VECTORS, k=3).labels


def dimensions(embedding, table=TABLE):
    return as_embedding(embedding, (), table=as_table(table).data).vectors.names


@pytest.mark.parametrize("in_table", [False, True])
@pytest.mark.parametrize("kind", [None, "f8", "f4"])
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_column_is_left_out_or_refused_by_name(labels, stray, names, kind, in_table):
    if (stray, names, in_table) == ("income", "none", False):
        stray = "price"  # with no name and no rounding, it is like a first principal component
    own = 4 if names == "none" else stray
    frame = pd.DataFrame(VECTORS, columns=NAMES[names])
    frame[own] = STRAYS[stray]
    table = TABLE.assign(**{stray: STRAYS[stray]}) if in_table else TABLE
    try:
        result = tabee.explain(table, frame.astype(kind) if kind else frame, k=3)
    except TabeeError as error:
        said = str(error)
    else:
        assert np.array_equal(result.labels, labels)
        said = " ".join(result.notes)
    assert repr(str(own)) in said


def test_a_key_among_quantised_vectors_is_left_out():
    quantised = pd.DataFrame((VECTORS * 15).astype("i1"))
    assert dimensions(quantised.assign(customerID=STRAYS["id"])) == tuple("0123")
    quantised[4] = STRAYS["id"] + 10**6
    assert dimensions(quantised) == tuple("0123")


@pytest.mark.parametrize("seed", range(10))
def test_real_dimensions_all_count(seed):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(rng.choice([3, 12, 60, ROWS]), 12))
    for vectors in (
        normal.astype("f2"),
        normal.round(1),
        normal.round(2),
        (normal * 10.0 ** np.arange(6, -6, -1)).astype("f4"),  # components of unscaled columns
        np.maximum(normal - np.arange(12) / 2, 0),  # dead units
        np.tanh(normal * 10.0 ** np.arange(12)),  # saturated ones
        np.c_[normal[:, :8], normal[:, 8:] > 0],  # scaled numbers and one-hot columns
        (normal * 30).astype("i1"),
    ):
        assert len(dimensions(pd.DataFrame(vectors))) == 12


def test_columns_chosen_from_the_table_all_count():
    table = TABLE.assign(**STRAYS)
    result = tabee.explain(table, table[["age", "year", "income"]], k=3)
    assert "The embedding's dimensions are 'age', 'year' and 'income'." in result.notes
    assert np.array_equal(result.assign(table[["income", "age", "year"]]), result.labels)


def test_the_table_may_hold_some_of_the_dimensions():
    frame = pd.DataFrame(VECTORS).add_prefix("PC")
    assert len(dimensions(frame, TABLE.join(frame[["PC0", "PC1"]]))) == 4


def test_new_vectors_may_come_with_the_same_strays_but_no_more_dimensions(labels):
    frame = pd.DataFrame(VECTORS).add_prefix("e").assign(year=STRAYS["year"])
    result = tabee.explain(TABLE, frame, k=3)
    assert np.array_equal(result.assign(frame[:3]), labels[:3])
    with pytest.raises(TabeeError, match="dimensions"):
        result.assign(frame.assign(e4=0.5))


def test_the_dimensions_of_a_file_are_named_after_it(labels, tmp_path):
    frame = pl.DataFrame(VECTORS, [*"wxyz"]).with_columns(income=STRAYS["income"])
    frame.write_csv(path := tmp_path / "v.csv")
    with pytest.raises(TabeeError, match="'income' may not belong.*'vectors.csv:w,x,y,...'"):
        tabee.explain(TABLE, path)
    result = tabee.explain(TABLE, f"{path}:w,x,y,z", k=3)
    assert np.array_equal(result.labels, labels)
    assert "'z' and 'income'." in tabee.explain(TABLE, f"{path}:*", k=3).notes[-1]
    with pytest.raises(TabeeError, match="overwrite an input"):
        result.save(path)
    with pytest.raises(TabeeError, match="'q', which is not a column of its file"):
        tabee.explain(TABLE, f"{path}:w,q")


def test_a_stray_column_in_another_order_shows_that_the_rows_are_too():
    for name in ("year", "price"):
        frame = pd.DataFrame(VECTORS).add_prefix("e").assign(**{name: STRAYS[name][::-1]})
        with pytest.raises(TabeeError, match=f"'{name}'.*do not follow the table"):
            tabee.explain(TABLE.assign(**STRAYS), frame)


def test_labels_match_rows_whatever_stands_beside_the_vectors(labels):
    frame = pd.DataFrame(VECTORS).add_prefix("e").assign(year=STRAYS["year"])[::-1]
    assert np.array_equal(tabee.explain(TABLE.assign(**STRAYS), frame, k=3).labels, labels)


@pytest.mark.parametrize("strays", [("sales_2019", "sales_2020"), ("income", "wealth")])
def test_several_large_columns_do_not_hide_one_another(strays):
    frame = pd.DataFrame(VECTORS, columns=NAMES["numbered" if "_" in strays[0] else "words"])
    frame[list(strays)] = np.c_[STRAYS["income"], STRAYS["income"][::-1]]
    with pytest.raises(TabeeError, match=f"{strays[0]!r} and {strays[1]!r} may not belong"):
        tabee.explain(TABLE, frame)


def test_two_models_side_by_side_all_count_and_are_named():
    frame = pd.DataFrame(VECTORS, columns=["text_0", "text_1", "image_0", "image_1"])
    assert tabee.explain(TABLE, frame, k=3).notes == [
        "The embedding's dimensions are 'text_0', 'image_0' and 2 more."
    ]


KEYS = [f"k{n}" for n in range(ROWS)]
KEYED = pd.DataFrame(VECTORS).add_prefix("e").assign(sku=KEYS)[::-1].reset_index(drop=True)


@pytest.mark.parametrize(
    ("table", "embedding", "key"),
    [
        (TABLE.assign(item_id=STRAYS["id"]), VECTORS[:-7], None),
        (TABLE.assign(item_id=STRAYS["id"]), KEYED, None),
        (TABLE.assign(item_id=STRAYS["id"], code=KEYS), KEYED, "code"),
        (TABLE.assign(sku=KEYS), KEYED[:-7], "sku"),
        (TABLE.assign(number=STRAYS["id"] + 1), KEYED.assign(sku=STRAYS["id"][::-1]), None),
        (TABLE.assign(hash=[b"\xff%d" % n for n in range(ROWS)]), KEYED, None),
        (TABLE.assign(user_id=STRAYS["id"], code=KEYS), KEYED.set_index("sku"), "code"),
        (TABLE.assign(sku=KEYS), pd.concat([KEYED, KEYED[:2]], ignore_index=True), None),
    ],
)
def test_a_key_is_advised_only_if_it_works(table, embedding, key):
    with pytest.raises(TabeeError) as refusal:
        tabee.explain(table, embedding)
    assert re.findall('on="(.*?)"', str(refusal.value)) == ([key] if key else [])
    if key:
        assert tabee.explain(table, embedding, on=key, k=3).explaining_columns[0] == "pet"
