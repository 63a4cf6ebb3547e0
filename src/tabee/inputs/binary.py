"""Binary files that tabee cannot read as they are: what each one is, and how to convert it."""

import codecs
import re
from pathlib import Path

from tabee.inputs.sizes import HEAD_BYTES

# Text has a stray control character at most. One in ten random bytes is one.
_MOST_CONTROLS = 0.02
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1e]")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

_SAVE = "save a table as Parquet or vectors with np.save"
_PICKLE = (
    f"a pickle, which tabee never opens because it can run code. If you trust it, load it, then "
    f"{_SAVE}"
)


def _misnamed(what: str, ending: str) -> str:
    return f"{what}. Make its name end in {ending}"


def _foreign(what: str, reader: str) -> str:
    return f"{what}. Open it with {reader}, then {_SAVE}"


# A pattern for a file's first bytes, and what to say of it. The first match holds.
_SIGNATURES = {
    rb"PAR1[\x00-\x1f]": _misnamed("a Parquet file", ".parquet"),
    rb"ARROW1\0|\xff{4}..[\0-\x0f]\0": _misnamed("an Arrow file", ".arrow"),
    rb"\x93NUMPY": _misnamed("a NumPy array", ".npy"),
    rb"\x1f\x8b": _misnamed("compressed with gzip", ".gz, as in .csv.gz"),
    rb"BZh\d1AY": _misnamed("compressed with bzip2", ".bz2, as in .csv.bz2"),
    rb"\xfd7zXZ": _misnamed("compressed with xz", ".xz, as in .csv.xz"),
    rb"\x28\xb5\x2f\xfd": _misnamed("compressed with Zstandard", ".zst, as in .csv.zst"),
    rb"\x04\x22\x4d\x18": _misnamed("compressed with LZ4", ".lz4, as in .csv.lz4"),
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"PK\x03\x04.{26}[^\0]*/data\.pkl": f"a PyTorch file, and so {_PICKLE}",
    rb"PK\x03\x04.{26}[^\0]*\.npy": _misnamed("an archive of NumPy arrays", ".npz"),
    rb"PK\x03\x04.*opendocument\.spreadsheet": _misnamed("an OpenDocument workbook", ".ods"),
    rb"PK\x03\x04.*(xl/|\[Content_Types\])": _misnamed(
        "an Office document", ".xlsx if it is a workbook, or else save its table as CSV"
    ),
    rb"PK\x03\x04": _misnamed("a ZIP archive", ".zip"),
    rb"\xd0\xcf\x11\xe0": (
        "an old Office document, or one with a password. Save its table as .xlsx, with no password"
    ),
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a 7z, RAR or tar archive. Unpack it and name a file",
    rb"MATLAB \d": _foreign("a MATLAB file", "scipy.io.loadmat"),
    rb"\x89HDF": _foreign("an HDF5 file", "h5py or pandas.read_hdf"),
    rb"CDF[\x01\x02\x05]": _foreign("a NetCDF file", "xarray.open_dataset"),
    rb'.{4}\0{4}\{"': _foreign("a safetensors file", "safetensors.numpy.load_file"),
    rb"SQLite format 3\0": _foreign("an SQLite database", "sqlite3 and pandas.read_sql"),
    rb".{8}DUCK.\0": _foreign("a DuckDB database", "duckdb.connect"),
    rb"FEA1\0": _foreign("a Feather file of version 1", "pandas.read_feather"),
    rb"ORC[\0-\x08\n\x0e-\x1f]": _foreign("an ORC file", "pandas.read_orc"),
    rb"Obj\x01": _foreign("an Avro file", "polars.read_avro"),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": _foreign("a Stata file", "pandas.read_stata"),
    rb"\$FL[23]@": _foreign("an SPSS file", "pandas.read_spss"),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": _foreign("a SAS file", "pandas.read_sas"),
    rb"(RDX\d\n)?X\n\0\0\0": _foreign("an R data file", "pyreadr.read_r"),
    rb"I[xw][A-Za-z0-9]{2}..\0\0": _foreign("a FAISS index", "faiss.read_index and reconstruct_n"),
    rb"%PDF-": "a PDF document. Export its table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image. Pass the data that it shows",
}
_UNKNOWN = (
    "binary, of a format that tabee does not know. Open it with the program that wrote it, then "
    f"{_SAVE}. For raw numbers, that is np.save('vectors.npy', np.fromfile(path, 'float32')"
    ".reshape(rows, -1))"
)


def refuse_binary(path: Path) -> None:
    """Raise a ValueError that names the file's format, unless it holds text in some encoding."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    for signature, description in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise ValueError(f"it is {description}")
    if not _is_text(head):
        raise ValueError(f"it is {_UNKNOWN}")


def _is_text(head: bytes) -> bool:
    if head.startswith(_WIDE_MARKS):
        return True
    head = head.rstrip(b"\0") or head  # some programs pad a file's end
    if len(_CONTROLS.findall(head.decode("latin-1"))) <= max(1, _MOST_CONTROLS * len(head)):
        return True
    # UTF-16 without its mark: most characters of a table are digits, separators or Latin letters.
    readings = (head.decode(order, "replace") for order in ("utf-16-le", "utf-16-be"))
    return any(
        not _CONTROLS.search(text)
        and len(re.findall(r"[\d,;\t\n]", text, re.ASCII)) > len(text) / 20
        for text in readings
    )
