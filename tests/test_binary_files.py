"""A binary file that tabee cannot read is named for what it is."""

import gzip
import io
import pickle
import sqlite3
import tarfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import tabee
from tabee.inputs.binary import refuse_binary

TABLE = pd.DataFrame({"x": np.arange(60) / 7, "town": ["Zürich", "Москва", "東京"] * 20})


def sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        TABLE.to_sql("t", database)


def tar(path):
    with tarfile.open(path, "w") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"), io.BytesIO())


def npy(path):
    with path.open("wb") as file:
        np.save(file, np.eye(3))


FORMATS = {
    "a Parquet file. Make its name end in .parquet": TABLE.to_parquet,
    "an Arrow file": TABLE.to_feather,
    "a NumPy array": npy,
    "compressed with gzip": lambda path: path.write_bytes(gzip.compress(b"a,b\n1,2\n")),
    "a pickle, which tabee never opens": lambda path: path.write_bytes(pickle.dumps(TABLE)),
    "an SQLite database": sqlite,
    "a Stata file": TABLE[["x"]].to_stata,
    "an ORC file": TABLE.to_orc,
    "a 7z, RAR or tar archive": tar,
    "binary.*np.fromfile": TABLE["x"].to_numpy("float32").round(1).tofile,
}


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.unknown"])
@pytest.mark.parametrize("what", FORMATS)
def test_a_binary_file_is_named_whatever_its_ending(what, name, tmp_path):
    FORMATS[what](tmp_path / name)
    with pytest.raises(tabee.TabeeError, match=f"it is {what}") as caught:
        tabee.explain(tmp_path / name, np.eye(60))
    assert "encoding" not in str(caught.value).replace(str(tmp_path), "")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8"])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_raw_numbers_are_binary(dtype, decimals, tmp_path):
    numbers = np.abs(np.random.default_rng(0).normal(size=2000) * 5).round(decimals)
    numbers.astype(dtype).tofile(tmp_path / "v")
    with pytest.raises(ValueError, match="it is binary"):
        refuse_binary(tmp_path / "v")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "iso2022_jp_2"]
)
@pytest.mark.parametrize("padding", [0, 4096])
def test_text_in_any_encoding_passes(encoding, padding, tmp_path):
    (tmp_path / "t").write_bytes(TABLE.to_csv().encode(encoding) + bytes(padding))
    assert refuse_binary(tmp_path / "t") is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (".zarray 0.0", "a Zarr array.*zarr.open"),
        ("zarr.json c/0/0", "a Zarr array.*zarr.open"),
        (".zgroup v/.zarray v/0.0", r"a Zarr group.*\[NAME\]"),
        ("zarr.json v/zarr.json v/c/0/0", r"a Zarr group.*\[NAME\]"),
        (".zgroup obs/.zgroup var/.zgroup X/0.0", "AnnData.*anndata.read_zarr"),
        ("zarr.json obs/zarr.json var/zarr.json X/c/0/0", "AnnData.*anndata.read_zarr"),
        ("_versions/1.manifest data/a.lance", "a Lance data set.*lance.dataset"),
        ("t.lance/_versions/1.manifest t.lance/data/a.lance", "a LanceDB.*lancedb.connect"),
    ],
)
def test_a_folder_of_another_format_is_named(files, message, tmp_path):
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    for arguments in ((tmp_path, "v"), (tmp_path, np.eye(60)), (TABLE, tmp_path)):
        with pytest.raises(tabee.TabeeError, match=message):
            tabee.explain(*arguments)
