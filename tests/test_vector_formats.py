"""Vectors as other programs save, export and print them."""

import json
import pickle
import sys

import h5py
import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from pyspark.ml import linalg
from pyspark.mllib import linalg as old_linalg
from safetensors.numpy import save_file
from safetensors.torch import save_file as save_tensors
from scipy import sparse

import tabee
from tabee import TabeeError
from tabee.inputs.embeddings import as_embedding

ROWS = 60
rng = np.random.default_rng(0)
GROUP = rng.integers(3, size=ROWS)
# Eighths, which every format and every way of printing holds exactly.
VECTORS = (np.eye(20)[GROUP] * 9 + rng.integers(-8, 8, (ROWS, 20)) / 8).astype("f4")
IDS = [f"k{n}" for n in range(ROWS)]
TABLE = pd.DataFrame({"id": IDS, "pet": np.array(["cat", "dog", "owl"])[GROUP]})
BACKWARDS = dict(zip(IDS[::-1], VECTORS[::-1].tolist(), strict=True))
RECORDS = [{"id": i, "values": v, "metadata": {"tags": ["a"]}} for i, v in BACKWARDS.items()]


def numbers(embedding):
    found = as_embedding(embedding, ()).vectors
    return found.read(slice(0, found.rows))


@pytest.fixture(scope="module")
def labels():
    return tabee.explain(TABLE, VECTORS, k=3).labels


def write_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array)


def write_word2vec(path):
    lines = [f"{i} {' '.join(map(str, v))} " for i, v in BACKWARDS.items()]
    path.write_text("\n".join([f"{ROWS} 20", *lines]))


def spark_vectors(vectors):
    """As Spark ML writes them: some dense and some sparse."""
    cells = [
        {"type": 1, "values": v.tolist()}
        if n % 3
        else {"type": 0, "size": 20, "indices": v.nonzero()[0].tolist(), "values": v[v != 0]}
        for n, v in enumerate(vectors.astype(float))
    ]
    fields = {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32())}
    return pa.array(cells, pa.struct({**fields, "values": pa.list_(pa.float64())}))


IN_ORDER = {
    "v.npy": lambda path: np.save(path, VECTORS),
    "v.npz": lambda path: np.savez_compressed(path, v=VECTORS),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csr_array(VECTORS), compressed=False),
    "v.safetensors": lambda path: save_file({"v": VECTORS}, path),
    "half.safetensors": lambda path: save_file({"v": VECTORS.astype(ml_dtypes.bfloat16)}, path),
    "v.h5": lambda path: write_hdf5(path, **{"group/v": VECTORS, "version": 3}),
    "vectors.tsv": lambda path: np.savetxt(path, VECTORS, "%g", "\t"),
    "aligned.txt": lambda path: np.savetxt(path, VECTORS, "%9.3f"),
    "lists.json": lambda path: path.write_text(json.dumps(VECTORS.tolist())),
    "printed.csv": lambda path: pd.DataFrame({"e": map(repr, VECTORS)}).to_csv(path),
    "spark.parquet": lambda path: pq.write_table(pa.table({"e": spark_vectors(VECTORS)}), path),
}
EXPORTS = {
    "by id": BACKWARDS,
    "batches by id": {key: [vector] for key, vector in BACKWARDS.items()},
    "records": RECORDS,
    "records by id": {"vectors": {record["id"]: record for record in RECORDS}, "namespace": ""},
    "reply": {"result": {"points": RECORDS, "next": None}, "status": "ok", "usage": {"units": 1}},
    "empty list": {"results": [], "matches": RECORDS, "namespace": ""},
    "other lists": {"warnings": ["slow"], "links": [{"next": 2}], "objects": RECORDS},
    "empty list by id": {"errors": [], "vectors": BACKWARDS},
    "columns": {"ids": IDS[::-1], "embeddings": [*BACKWARDS.values()], "documents": ["a"] * ROWS},
}
KEYED = {
    "keys.h5": lambda path: write_hdf5(path, ids=IDS[::-1], v=VECTORS[::-1]),
    "each.h5": lambda path: write_hdf5(path, **BACKWARDS),
    "each.npz": lambda path: np.savez(path, **BACKWARDS),
    "v.emb": write_word2vec,
    "records.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    **{f"{n}.json": lambda path, e=e: path.write_text(json.dumps(e)) for n, e in EXPORTS.items()},
}


@pytest.mark.parametrize("name", IN_ORDER)
def test_files_give_the_very_numbers(name, tmp_path):
    IN_ORDER[name](tmp_path / name)
    assert np.array_equal(numbers(tmp_path / name), VECTORS)


@pytest.mark.parametrize("name", [*KEYED, *EXPORTS])
def test_keyed_vectors_are_matched_by_key_and_never_by_position(labels, name, tmp_path):
    if name in KEYED:
        KEYED[name](tmp_path / name)
    embedding = EXPORTS.get(name, tmp_path / name)
    with pytest.raises(TabeeError, match='on="id"'):
        tabee.explain(TABLE, embedding)
    result = tabee.explain(TABLE, embedding, on="id", k=3)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).labels, labels)


def test_a_dict_is_matched_to_the_index_or_to_a_column_in_its_order(labels):
    assert np.array_equal(tabee.explain(TABLE.set_index("id"), BACKWARDS, k=3).labels, labels)
    in_order = dict(zip(IDS, torch.tensor(VECTORS), strict=True))
    assert np.array_equal(tabee.explain(TABLE, in_order, k=3).labels, labels)


def test_two_lists_of_like_records_are_refused(tmp_path):
    splits = {"train": RECORDS[:50], "test": RECORDS[50:]}
    (tmp_path / "v.json").write_text(json.dumps(splits))
    for embedding in (splits, tmp_path / "v.json"):
        with pytest.raises(TabeeError, match="'train' and 'test' hold the same kind"):
            numbers(embedding)


def test_json_that_repeats_an_id_is_refused(tmp_path):
    (tmp_path / "v.json").write_text('{"a": [1, 2], "b": [3, 4], "a": [5, 6]}')
    with pytest.raises(TabeeError, match="repeats the keys 'a'"):
        numbers(tmp_path / "v.json")


PRINTERS = {
    "list": lambda v: str(v.tolist()),
    "json": lambda v: json.dumps(v.tolist(), separators=(",", ":")),
    "indented json": lambda v: json.dumps(v.tolist(), indent=1),
    "tuple": lambda v: str(tuple(v.tolist())),
    "postgres": lambda v: "{" + ",".join(map(str, v)) + "}",
    "batch": lambda v: str([v.tolist()]),
    "numpy": str,
    "numpy batch": lambda v: str(v[None]),
    "array": repr,
    "scalars": lambda v: str(list(v)),
    "tuple of scalars": lambda v: str(tuple(v)),
    "tensor": lambda v: str(torch.tensor(v)),
    "tensor with gradients": lambda v: str(torch.tensor(v[None], requires_grad=True) * 1),
    "scalar tensors": lambda v: str(list(torch.tensor(v))),
    "spark": lambda v: f"DenseVector({v.tolist()})",
}


@pytest.mark.parametrize("printer", PRINTERS)
def test_printed_cells_give_the_very_numbers(printer, monkeypatch):
    monkeypatch.setattr("tabee.inputs.cells.BLOCK_BYTES", 2000)
    cells = pa.array(map(PRINTERS[printer], VECTORS))
    for column in (cells, cells.dictionary_encode(), cells.cast(pa.string_view())):
        assert np.array_equal(numbers(column), VECTORS)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (str(np.zeros(2000)), "shorten long vectors"),
        (str(torch.zeros(2000)), "shorten long vectors"),
        ("[[1.5], [2.5]]", "not flat"),
        ("[1.5, 2.5], [3.5, 4.5]", "not flat"),
        ("(2,[0],[1.5])", "not flat"),
        ("[1.5, 2.", "missing their end"),
        ("[1,5 2,5]", "more than numbers"),
        ("[1.5,,2.5]", "more than numbers"),
        ("[1.5]", "1 row: 2"),
        ("", "1 row: 2"),
        ("[]", "1 row: 2"),
        (None, "1 row: 2"),
    ],
)
def test_printed_cells_that_are_not_whole_vectors_are_refused(cell, message):
    with pytest.raises(TabeeError, match=message):
        numbers(pa.array(["[1.5, 2.5]", "[3.5, 4.5]", cell]))


@pytest.mark.parametrize("view", [pa.ListViewArray, pa.LargeListViewArray])
def test_list_views_follow_their_offsets(view):
    backwards = view.from_arrays(np.arange(ROWS)[::-1] * 20, [20] * ROWS, VECTORS.ravel())
    assert np.array_equal(numbers(backwards[3:]), VECTORS[::-1][3:])


def test_spark_vectors_in_parquet_are_read_whole_streamed_and_from_pandas(labels, tmp_path):
    data = pa.table(TABLE).append_column("features", spark_vectors(VECTORS))
    pq.write_table(data, tmp_path / "part.parquet")
    for table in (tmp_path / "part.parquet", tmp_path, data, data.to_pandas()):
        assert np.array_equal(tabee.explain(table, "features", k=3).labels, labels)


@pytest.mark.parametrize("module", [linalg, old_linalg])
@pytest.mark.parametrize("dense", [(), range(0, ROWS, 2), range(1, ROWS, 2), range(ROWS)])
def test_spark_vectors_in_pandas_are_dense_sparse_or_both(module, dense, labels):
    cells = [
        module.DenseVector(v) if n in dense else module.SparseVector(20, v.nonzero()[0], v[v != 0])
        for n, v in enumerate(VECTORS)
    ]
    table = TABLE.assign(features=pd.Series(cells, dtype=object))
    for embedding in (cells, table.features, table.features.to_numpy(), table[["features"]]):
        assert np.array_equal(numbers(embedding), VECTORS)
    assert np.array_equal(tabee.explain(table, "features", k=3).labels, labels)


@pytest.mark.parametrize(
    "kind",
    [
        "float8_e4m3fn",
        "float8_e5m2",
        "float8_e4m3fnuz",
        "float8_e5m2fnuz",
        "bfloat16",
        "float16",
        "float64",
        "int8",
        "int64",
        "uint8",
        "bool",
    ],
)
def test_tensors_of_any_real_type_are_read_as_pytorch_reads_them(kind, tmp_path):
    tensor = torch.tensor(VECTORS).to(getattr(torch, kind))
    save_tensors(
        {"a": torch.ones(3), "v": tensor, "v_scale": torch.ones(1)}, tmp_path / "v.safetensors"
    )
    for embedding in (tensor, tmp_path / "v.safetensors"):
        assert np.array_equal(numbers(embedding), tensor.double().numpy())


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"v": torch.ones(9, 4, dtype=torch.complex64)}, "of type C64. Save them as float32"),
        ({"v": torch.ones(9, 4).to(torch.float8_e4m3fn), "v_scale": torch.ones(9)}, "its scales"),
        ({"v": torch.ones(9, 4, dtype=torch.int8), "scales": torch.ones(4)}, "its scales"),
    ],
)
def test_a_sound_file_of_unusable_tensors_is_not_called_damaged(tensors, message, tmp_path):
    save_tensors(tensors, tmp_path / "v.safetensors")
    with pytest.raises(TabeeError, match=message):
        numbers(tmp_path / "v.safetensors")


def test_one_of_several_arrays_is_named_after_the_file(tmp_path):
    arrays = {"items": VECTORS, "users": VECTORS[:5]}
    np.savez(tmp_path / "v.npz", **arrays)
    save_file(arrays, tmp_path / "v.safetensors")
    write_hdf5(tmp_path / "v.h5", **arrays)
    for path in tmp_path.iterdir():
        with pytest.raises(TabeeError, match=r"'items' \(60, 20\) and 'users'.*FILE:NAME"):
            numbers(path)
        assert np.array_equal(numbers(f"{path}:items"), VECTORS)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("v.bytes", VECTORS.tobytes(), "raw float32.*np.fromfile"),
        ("v.dat", VECTORS.tobytes(), "np.fromfile"),
        ("v.pkl", pickle.dumps(VECTORS), "no pickles"),
        ("v.npy", pickle.dumps(VECTORS), "pickle"),
        ("v.vec", pickle.dumps(VECTORS), "pickle"),
        ("v.h5", b"\x89HDF\r\n\x1a\n" + bytes(99), "damaged, or is not an HDF5 file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_binary_files_are_named_for_what_they_are(name, contents, message, tmp_path):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(TabeeError, match=message) as refusal:
        numbers(tmp_path / name)
    assert "encoding=" not in str(refusal.value)


def test_an_hdf5_file_from_pandas_is_not_read_as_a_bare_block(tmp_path):
    with h5py.File(tmp_path / "v.h5", "w") as file:
        file["frame/block0_values"] = VECTORS
        file["frame"].attrs["pandas_type"] = "frame"
    with pytest.raises(TabeeError, match="pandas.read_hdf"):
        numbers(tmp_path / "v.h5")


def test_a_missing_library_is_named_with_its_extra(tmp_path, monkeypatch):
    write_hdf5(tmp_path / "v.h5", v=VECTORS)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(TabeeError, match=r"needs h5py.*\[hdf5\]"):
        numbers(tmp_path / "v.h5")


def damaged(contents, rng):
    """Cut short, or with a few bytes changed, most often near an end, where headers are."""
    if rng.random() < 0.2:
        return contents[: rng.integers(len(contents))]
    changed = bytearray(contents)
    for _ in range(rng.integers(1, 4)):
        place = int(rng.exponential(rng.choice([60, 2000]))) * rng.choice([1, -1])
        changed[place % len(changed)] = rng.choice([rng.integers(256), *b'9[],"{}( \n'])
    return bytes(changed)


@pytest.mark.parametrize("name", [n for n in IN_ORDER | KEYED if n.count(" ") == 0])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, tmp_path):
    (IN_ORDER | KEYED)[name](tmp_path / name)
    contents, rng, refused = (tmp_path / name).read_bytes(), np.random.default_rng(0), 0
    for number in range(12):
        (path := tmp_path / f"{number}{name}").write_bytes(damaged(contents, rng))
        try:
            assert numbers(path).ndim == 2
        except TabeeError:
            refused += 1
    assert refused
