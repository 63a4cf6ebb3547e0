"""Files of arrays: .npy, .npz, safetensors and HDF5. Only the arrays that are needed are read."""

import json
import math
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tabee.errors import TabeeError, listing
from tabee.inputs.libraries import library, reading

Shape = tuple[int, ...]
Arrays = dict[str, Any]

_PICKLED = (
    "the embedding's file is damaged, or holds pickled Python objects, which tabee never opens "
    "because they can run code. Save it again with np.save(path, np.stack(vectors)), and any keys "
    "as np.array(keys, str)."
)
# NumPy's names for the types of safetensors, whose own NumPy reader lacks the 8-bit floats.
_TENSOR_TYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    **{f"F8_{form}": f"float8_{form.lower()}" for form in ("E5M2", "E4M3FNUZ", "E5M2FNUZ")},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def needed(shapes: Mapping[str, Shape], name: str | None) -> list[str]:
    """The names of the arrays to read: the vectors and any keys, or all if each is one vector."""
    grids = [key for key, shape in shapes.items() if len(shape) > 1]
    if name is not None:
        grids = [key for key in shapes if key == name.lstrip("/")]
    elif not grids and len(shapes) > 1 and all(shapes.values()):
        return list(shapes)
    if len(grids) != 1:
        held = [f"{key!r} {shapes[key]}" for key in sorted(shapes, key=lambda n: -len(shapes[n]))]
        problem = f"none is called {name!r}" if name else "it is unclear which holds the vectors"
        raise TabeeError(
            f"the embedding holds the arrays {listing(held, 10) or '(none)'}, and {problem}. Pass "
            "the vectors alone, or name their array after the file's name, as in 'FILE:NAME'."
        )
    rows = shapes[grids[0]][:1]
    beside = len(shapes[grids[0]]) > 1
    return [grids[0], *(key for key, shape in shapes.items() if beside and shape == rows)]


def _numpy(path: Path, name: str | None) -> Arrays:
    with reading("a NumPy file"), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        try:
            if file.peek().startswith(b"PK"):  # given a path, NumPy leaves a damaged archive open
                return from_npz(np.load(file), name)
            return {"": np.load(path, mmap_mode="r")}
        except ValueError as error:
            if re.search("(?i)object|pickle", str(error)):  # NumPy would advise unpickling it
                raise TabeeError(_PICKLED) from error
            raise


def from_npz(archive: Any, name: str | None = None) -> Arrays:
    if {"data", "format", "shape"} <= set(archive):
        from scipy import sparse

        matrix = sparse.load_npz(archive.zip.filename)
        if hasattr(matrix, "check_format"):  # a wrong index would be followed out of bounds
            matrix.check_format()
        return {"": matrix}
    arrays = {key: archive[key] for key in archive}
    return {key: arrays[key] for key in needed({n: np.shape(a) for n, a in arrays.items()}, name)}


def _safetensors(path: Path, name: str | None) -> Arrays:
    safetensors = library("safetensors", "safetensors")
    library("ml_dtypes", "safetensors")  # which teaches NumPy the narrow floats
    with reading("a safetensors file"), safetensors.safe_open(path, "numpy") as checked:
        names = checked.keys()
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start, arrays = file.tell(), {}
        shapes = {key: tuple(header[key]["shape"]) for key in names}
        for key in needed(shapes, name):
            kind, (first, end) = header[key]["dtype"], header[key]["data_offsets"]
            if kind not in _TENSOR_TYPES:
                raise ValueError(f"{key!r} holds numbers of type {kind}. Save them as float32")
            file.seek(start + first)
            raw = np.fromfile(file, np.uint8, end - first)
            arrays[key] = raw.view(_TENSOR_TYPES[kind]).reshape(shapes[key])
    _refuse_scaled(arrays, shapes)
    return arrays


def _refuse_scaled(arrays: Arrays, shapes: Mapping[str, Shape]) -> None:
    """Quantised vectors need their scales, unless one factor serves them all."""
    name, array = next(iter(arrays.items()))
    layer = name.rpartition(".")[0]
    for key, shape in shapes.items():
        home, _, part = key.rpartition(".")
        is_scale = key != name and home == layer and "scale" in part and math.prod(shape) > 1
        if is_scale and array.itemsize == 1:
            raise ValueError(
                f"{name!r} is quantised, and {key!r} holds its scales. Apply them with the library "
                "that wrote the file, and save the vectors as float32"
            )


def _hdf5(path: Path, name: str | None) -> Arrays:
    h5py = library("h5py", "hdf5")
    with reading("an HDF5 file"), h5py.File(path, "r") as file:
        shapes: dict[str, Shape] = {}

        def visit(key: str, item: Any) -> None:
            if "pandas_type" in item.attrs:  # its blocks mix columns and leave out their names
                raise TabeeError(
                    "the embedding is an HDF5 file written by pandas. Open it with "
                    "pandas.read_hdf, and pass the frame or save it as Parquet."
                )
            if isinstance(item, h5py.Dataset):
                shapes[key] = item.shape or ()

        file.visititems(visit)
        sets = {key: file[key] for key in needed(shapes, name)}
        return {
            key: (data.asstr("utf-8") if h5py.check_string_dtype(data.dtype) else data)[()]
            for key, data in sets.items()
        }


READERS: dict[str, Callable[[Path, str | None], Arrays]] = {
    ".npy": _numpy,
    ".npz": _numpy,
    ".safetensors": _safetensors,
    ".h5": _hdf5,
    ".hdf5": _hdf5,
    ".hdf": _hdf5,
}
