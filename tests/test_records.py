"""JSON as programs export it, and nested records as columns."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tabee
from tabee.inputs import json_files
from tabee.inputs.conversion import as_table

GROUP = np.arange(90) % 3
VECTORS = (np.eye(3)[GROUP] * 9 + np.random.default_rng(0).normal(size=(90, 3))).tolist()
IDS = [f"k{n}" for n in range(90)]
FLAT = pd.DataFrame({"pet": np.array(["cat", "dog", "owl"])[GROUP], "age": np.arange(90) % 7})
METADATA = FLAT.to_dict("records")
RECORDS = [
    {"id": key, "values": vector, "metadata": metadata}
    for key, vector, metadata in zip(IDS, VECTORS, METADATA, strict=True)
]


def rules(table, embedding):
    return [[e.rule for e in c.ranking] for c in tabee.explain(table, embedding, k=3).cohorts]


def lines(records, path):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.fixture(scope="module")
def expected():
    return rules(FLAT.add_prefix("metadata."), np.array(VECTORS))


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_fields_of_a_record_are_columns(make, expected):
    assert rules(make(RECORDS), "values") == expected


def test_fields_of_streamed_records_are_columns(expected, tmp_path):
    nested = [{"metadata": {**r["metadata"], "values": r["values"]}} for r in RECORDS]
    for number, part in enumerate((nested[:40], nested[40:])):
        pq.write_table(pa.Table.from_pylist(part), tmp_path / f"{number}.parquet")
    assert rules(tmp_path, "metadata.values") == expected


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "export",
    [
        RECORDS,
        {"matches": RECORDS, "namespace": ""},
        {"result": {"points": RECORDS, "next_page_offset": None}, "status": "ok", "time": 0.1},
        {"vectors": dict(zip(IDS, RECORDS, strict=True)), "usage": {"readUnits": 1}},
        {"ids": IDS, "values": VECTORS, "metadata": METADATA, "uris": None, "included": ["a"]},
    ],
    ids=["list", "envelope", "nested envelope", "by ID", "a list for each column"],
)
def test_exports_of_vector_stores_are_tables(export, indent, expected, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(export, indent=indent))
    assert rules(tmp_path / "t.json", "values") == expected


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
def test_every_layout_of_pandas_gives_the_table(orient, tmp_path):
    shuffled = FLAT.sample(frac=1, random_state=0)
    shuffled.to_json(tmp_path / "t.json", orient=orient)
    table = as_table(tmp_path / "t.json")
    assert table.data.to_pylist() == shuffled.to_dict("records")
    assert orient == "records" or table.index[0].to_pylist() == shuffled.index.tolist()


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    "records",
    [
        [{f"c{j}": n + j for j in range(250)} for n in range(5)],
        [{f"c{n % 40}": n} for n in range(80)],
        [{"a": 1, "A": 2}, {"a": 3, "A": 4}],
        [{"a": 1}, {"A": 2}],
        [{"": 1, 'it\'s "b"': 2}, {"": 3}],
        [{'it\'s "b"': 2}, {"c": 3}],
        [{"at": "2024-01-01T23:00:00-05:00", "code": "007"}] * 2,
    ],
    ids=["many", "sparse", "cases", "cases apart", "nameless", "quotes", "text"],
)
def test_each_key_is_a_column_with_its_values_as_written(records, inside, tmp_path):
    path = lines([{"m": r} for r in records] if inside else records, tmp_path / "t.jsonl")
    names = dict.fromkeys(name for record in records for name in record)
    assert as_table(path).data.to_pydict() == {
        "m." * inside + name: [record.get(name) for record in records] for name in names
    }


def test_missing_records_and_mixed_fields(tmp_path):
    cells = [{"a": 1, "b": {"c": True}}, None, {"a": "x"}]
    path = lines([{"m": cell, "m.a": 0} for cell in cells], tmp_path / "t.jsonl")
    for table in (path, pd.DataFrame({"m": cells, "m.a": 0})):
        assert as_table(table).data.to_pydict() == {
            "m.a (2)": ["1", None, "x"],
            "m.b.c": [True, None, None],
            "m.a": [0, 0, 0],
        }


def test_a_lookup_with_a_key_for_each_word_stays_one_column(tmp_path):
    records = [{"x": n, "counts": {f"word{n}": 1}} for n in range(1001)]
    for table in (lines(records, tmp_path / "t.jsonl"), pd.DataFrame(records)):
        assert as_table(table).data.column_names == ["x", "counts"]


def test_records_without_common_keys_are_refused(tmp_path):
    with pytest.raises(tabee.TabeeError, match="12,000 different keys"):
        as_table(lines([{f"k{n}": 1} for n in range(12_000)], tmp_path / "t.jsonl"))


def test_a_broken_line_is_named(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"a": 1}\n{"a": 2}\n{"a": }\n')
    with pytest.raises(tabee.TabeeError, match="not JSON at line 3"):
        as_table(tmp_path / "t.jsonl")


def test_tags_stay_lists(tmp_path):
    tags = [["a", "b"], [], None, ["b"]]
    frame = pd.DataFrame({"tags": [np.array(["a", "b"]), (), np.nan, {"b"}]})
    for table in (frame, lines([{"tags": own} for own in tags], tmp_path / "t.jsonl")):
        assert as_table(table).data["tags"].to_pylist() == tags


def test_the_quick_reader_takes_ordinary_files_and_agrees_with_python(tmp_path, monkeypatch):
    cells = [2**40, 1, 2.5, "x", "12", "2024-01-02", "10:30:00", True, None, [1.5], {"a": 1}]
    rng = np.random.default_rng(0)
    pairs = rng.integers(len(cells), size=(60, 2)).tolist()
    pairs = [pair for pair in pairs if max(pair) < 7 or 8 in pair]
    records = [{f"c{n}": cells[pair[row]] for n, pair in enumerate(pairs)} for row in (0, 1)]
    path = lines(records, tmp_path / "t.jsonl")
    with monkeypatch.context() as patch:
        patch.delattr(json_files, "_from_records")
        quick = as_table(path).data.to_pydict()
    monkeypatch.setattr(json_files, "_read_quickly", lambda text: None)
    assert quick == as_table(path).data.to_pydict()
