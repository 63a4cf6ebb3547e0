"""A damaged or oversized file gets a clear error, and never a crash or a traceback."""

import contextlib
import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tabee
from tabee.inputs import compression
from tabee.inputs.conversion import as_table
from tabee.inputs.parquet import find_files

STEP = np.arange(60)
TABLE = pd.DataFrame(
    {
        "x": STEP / 7,
        "town": np.where(STEP % 3, "Bern", "Zürich"),
        "size": pd.Categorical(np.where(STEP % 2, "small", "large")),
        "day": pd.date_range("2024-01-01", periods=60),
    }
)
WRITERS = {
    "t.parquet": lambda path: TABLE.to_parquet(path, compression=None),
    "t.feather": lambda path: TABLE.to_feather(path, compression="uncompressed"),
    "t.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda path: TABLE.to_json(path, orient="split", date_format="iso"),
    "t.xlsx": lambda path: TABLE.to_excel(path, engine="xlsxwriter"),
    "t.npy": lambda path: np.save(path, np.eye(4)),
    "t.csv.gz": TABLE.to_csv,
    "t.csv.xz": TABLE.to_csv,
    "t.csv.zip": TABLE.to_csv,
}


def damaged(contents, rng):
    """The bytes cut short, or with a few of them changed."""
    if rng.random() < 0.1:
        return contents[: rng.integers(len(contents))]
    changed = np.frombuffer(contents, np.uint8).copy()
    places = rng.integers(len(changed), size=rng.integers(1, 4))
    changed[places] ^= (1 << rng.integers(8, size=len(places))).astype(np.uint8)
    return changed.tobytes()


@pytest.mark.parametrize("name", WRITERS)
def test_random_damage_gives_a_valid_table_or_a_clear_error(name, tmp_path):
    WRITERS[name](tmp_path / name)
    contents, rng, read = (tmp_path / name).read_bytes(), np.random.default_rng(0), 0
    for number in range(15 if name == "t.jsonl" else 60):
        path = tmp_path / f"{number}{name}"
        path.write_bytes(damaged(contents, rng))
        with contextlib.suppress(tabee.TabeeError):
            if name == "t.parquet":
                find_files(path).read()
            as_table(path).data.validate(full=True)
            read += 1
    assert read <= number


def test_a_wrong_offset_in_an_arrow_file_is_found(tmp_path):
    WRITERS["t.feather"](path := tmp_path / "t.feather")
    offsets = pa.array(TABLE["town"].tolist(), pa.table(TABLE)["town"].type).buffers()[1]
    contents = bytearray(path.read_bytes())
    contents[contents.index(offsets.to_pybytes()[:64]) + 35] ^= 64
    path.write_bytes(contents)
    with pytest.raises(tabee.TabeeError, match="not a whole Arrow file"):
        as_table(path)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("t.npy", b"4), }", b"4),  "),
        ("t.npy", b"(4, 4), }" + b" " * 12, b"(4, 4" + b"0" * 12 + b"), }"),
        ("t.xlsx", b"xl/workbook.xml", b"xl/workbook.xmm"),
    ],
)
def test_a_damaged_header_names_its_file(name, old, new, tmp_path):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(tabee.TabeeError, match=f"cannot read .*{name}"):
        as_table(path)


@pytest.mark.parametrize(("place", "value"), [(10, 9), (8, 1)], ids=["Deflate64", "password"])
def test_an_archive_that_python_cannot_open_says_to_unpack_it(place, value, tmp_path):
    TABLE.to_csv(path := tmp_path / "t.csv.zip")
    contents = bytearray(path.read_bytes())
    contents[contents.index(b"PK\x01\x02") + place] = value
    path.write_bytes(contents)
    with pytest.raises(tabee.TabeeError, match="Unpack it and name the file inside"):
        as_table(path)


@pytest.mark.parametrize("ending", [*compression.COMPRESSED, ".xlsx"])
def test_every_codec_stops_at_the_limit(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "ANY_FILE_BYTES", 1 << 20)
    path, contents = tmp_path / f"t.csv{ending}", b"1,2\n" * (1 << 19)
    if ending in (".zip", ".xlsx"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.csv", contents)
    elif ending == ".xz":
        pd.DataFrame([[1, 2]] * (1 << 19)).to_csv(path, index=False)
    else:
        with pa.output_stream(path) as stream:
            stream.write(contents)
    with pytest.raises(tabee.TabeeError, match="unpacks to over 1 MiB and over 100 times"):
        as_table(path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_gigabytes_in_a_small_file_are_refused_under_a_cap_on_memory(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * (1 << 20)) * 750)
    script = (
        "import resource, sys, tabee\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))\n"
        "tabee.explain(sys.argv[1], cohorts='0')"
    )
    command = [sys.executable, "-c", script, tmp_path / "t.csv.gz"]
    errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "unpacks to over 256 MiB" in errors.splitlines()[-1]


def test_a_parquet_footer_that_contradicts_itself_does_not_abort(tmp_path):
    WRITERS["t.parquet"](path := tmp_path / "t.parquet")
    optional, required = b"\x25\x02\x18\x04town", b"\x25\x00\x18\x04town"
    path.write_bytes(path.read_bytes().replace(optional, required))
    with pytest.raises(tabee.TabeeError, match="t.parquet.* damaged"):
        tabee.explain(tmp_path, cohorts="town")
