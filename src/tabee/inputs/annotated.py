"""AnnData, in memory or as .h5ad: `obs` is the table, and `obsm` holds the vectors."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tabee.errors import TabeeError, listing
from tabee.inputs.conversion import Kind, kind_of
from tabee.inputs.files import is_path, opened
from tabee.inputs.libraries import is_instance, library, reading
from tabee.inputs.naming import own_columns
from tabee.inputs.vectors import from_array
from tabee.stats.arrays import Array, blocks

MATRIX = "X"
_BLOCK_VALUES = 1 << 24  # of the matrix, read at once for the sake of a few genes


def unwrap(table: Any, embeddings: Sequence[Any], named: Sequence[Any]) -> tuple[Any, list[Any]]:
    """A plain table and plain embeddings. Anything other than AnnData is returned as it is.

    The genes among the `named` become columns of the table.
    """
    if kind_of(table) is Kind.ANNDATA:
        arrays = {**table.obsm, MATRIX: table.X}
        return _plain(table.obs, table.var_names, arrays, embeddings, named)
    if not (is_path(table) and Path(table).suffix.lower() == ".h5ad"):
        return table, list(embeddings)
    io, h5py = library("anndata.io", "anndata"), library("h5py", "anndata")
    with opened(table) as path, reading("an AnnData file"), h5py.File(path, "r") as file:
        arrays = {**file.get("obsm", {}), MATRIX: file.get(MATRIX)}
        obs, genes = io.read_elem(file["obs"]), io.read_elem(file["var"]).index
        return _plain(obs, genes, arrays, embeddings, named)


def _plain(
    obs: Any, genes: Any, arrays: dict[str, Any], embeddings: Sequence[Any], named: Sequence[Any]
) -> tuple[Any, list[Any]]:
    arrays = {key: held for key, held in arrays.items() if held is not None}

    def embedding(given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if given in arrays:
            return _in_memory(arrays[given])
        _refuse_unknown(given, obs, arrays)
        return given

    asked = [n for n in named if isinstance(n, str) and n not in obs.columns and n in genes]
    if asked and MATRIX in arrays:
        obs = obs.assign(**_expression(arrays[MATRIX], genes, list(dict.fromkeys(asked))))
    return obs, [embedding(given) for given in embeddings]


def _in_memory(held: Any) -> Any:
    if is_instance(held, "h5py", "Group", "Dataset"):
        from anndata.io import read_elem

        return read_elem(held)
    return held.to_memory() if hasattr(held, "to_memory") else held


def _refuse_unknown(name: str, obs: Any, keys: Collection[str]) -> None:
    try:
        own_columns(name, [str(column) for column in obs.columns])
    except TabeeError as error:
        raise TabeeError(
            f"the embedding {name!r} is neither a key of obsm nor a column of obs. Name one of "
            f"{listing([repr(key) for key in keys], 30) or 'them'}."
        ) from error


def _expression(matrix: Any, genes: Any, asked: list[str]) -> dict[str, Array]:
    if repeated := [repr(name) for name in asked if (genes == name).sum() > 1]:
        raise TabeeError(
            f"several genes are called {listing(repeated)}. Call var_names_make_unique() first."
        )
    places = [genes.get_loc(name) for name in asked]
    if is_instance(matrix, "h5py", "Dataset"):  # dense, and so perhaps larger than memory
        step = max(1, _BLOCK_VALUES // len(genes))
        values = np.concatenate([matrix[rows][:, places] for rows in blocks(len(matrix), step)])
    else:
        values = from_array(_in_memory(matrix)[:, places]).read(slice(None))
    return dict(zip(asked, values.T, strict=True))
