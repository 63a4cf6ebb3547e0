"""Real data to try tabee on, with no download."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tabee.stats.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_FOLDER = Path(__file__).parent
_MODELS = ("tabnet", "vime", "embdi")

COVERTYPE_CREDIT = "Covertype by Jock Blackard (1998), UCI Machine Learning Repository, CC BY 4.0"


class Dataset(NamedTuple):
    """A table, and by model name, one vector for each of its rows."""

    table: pd.DataFrame
    embeddings: dict[str, Floats]


def covertype() -> Dataset:
    """20,000 forest plots with their "tabnet", "vime" and "embdi" vectors.

    The label is `Cover_Type`, which only TabNet learned from. No model was trained on these rows.
    The table is a sample of Covertype, by Jock Blackard (1998), UCI Machine Learning Repository,
    CC BY 4.0.
    """
    import pyarrow.parquet as pq

    table = pq.ParquetFile(_FOLDER / "covertype.parquet").read().to_pandas()
    with np.load(_FOLDER / "covertype.npz") as saved:
        # Each number is stored in one byte, to keep the package small.
        vectors = {m: saved[f"{m}.low"] + saved[f"{m}.step"] * saved[m] for m in _MODELS}
    return Dataset(table, vectors)
