"""Compressed files, unpacked a piece at a time and only up to a limit."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from tabee.inputs.sizes import BLOCK_BYTES

# Tables shrink 2 to 30 times, and small regular ones far more. A file past both limits would
# be a decompression bomb, which exhausts memory although it looks small.
ANY_FILE_BYTES = 256 << 20
MOST_RATIO = 100

_CODECS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, "zstd"),
    ".lz4": lambda path: pa.input_stream(path, "lz4"),
}
COMPRESSED = (*_CODECS, ".zip")


def unpack(path: Path, folder: Path) -> Path:
    """Write the file's plain contents into `folder`, under a name with their own ending."""
    if codec := _CODECS.get(path.suffix.lower()):
        with codec(path) as source:
            return _copy(source, path, folder / f"unpacked{Path(path.stem).suffix}")
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files. Unpack it and name one")
        ending = Path(names[0]).suffix or Path(path.stem).suffix
        with open_member(archive, names[0]) as source:
            return _copy(source, path, folder / f"unpacked{ending}")


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:  # NotImplementedError is one too
        raise ValueError(
            "it has a password, or a kind of ZIP compression that Python lacks, such as the "
            "Deflate64 of Windows. Unpack it and name the file inside"
        ) from error


def check_unpacked_size(path: Path, size: int, remedy: str) -> None:
    if size > max(ANY_FILE_BYTES, MOST_RATIO * path.stat().st_size):
        raise ValueError(
            f"it unpacks to over {ANY_FILE_BYTES >> 20} MiB and over {MOST_RATIO} times its size, "
            f"which is tabee's limit. If it is meant to be so large, {remedy}"
        )


def _copy(source: IO[bytes], packed: Path, plain: Path) -> Path:
    with plain.open("wb") as file:
        while piece := source.read(BLOCK_BYTES):
            check_unpacked_size(packed, file.tell() + len(piece), "unpack it and name the result")
            file.write(piece)
    return plain
