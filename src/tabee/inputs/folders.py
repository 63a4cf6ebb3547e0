"""Folders that are one store of another format: what each one is, and how to pass its contents."""

from pathlib import Path

from tabee.errors import TabeeError

# A pattern for what marks the folder, its format, and a call that reads it. The first match holds.
_STORES = {
    "_versions/*.manifest": ("a Lance data set", "lance.dataset({!r}).to_table()"),
    "*.lance/_versions": (
        "a LanceDB database",
        "lancedb.connect({!r}).open_table(NAME).to_arrow()",
    ),
    **dict.fromkeys(
        ("obs/.zgroup", "obs/zarr.json"), ("AnnData in a Zarr store", "anndata.read_zarr({!r})")
    ),
    **dict.fromkeys(
        (".zgroup", "*/zarr.json"), ("a Zarr group", "zarr.open({!r}, mode='r')[NAME][:]")
    ),
    **dict.fromkeys((".zarray", "zarr.json"), ("a Zarr array", "zarr.open({!r}, mode='r')[:]")),
}


def refuse_foreign_folder(path: Path) -> None:
    for marker, (kind, reader) in _STORES.items():
        if path.is_dir() and any(path.glob(marker)):
            raise TabeeError(
                f"{str(path)!r} is {kind}, which tabee does not open itself. Pass "
                f"{reader.format(str(path))}. For the command, first save a table as Parquet or "
                "vectors with np.save."
            )
