"""Hugging Face data sets, in memory or in the folder that `save_to_disk` writes."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabee.errors import TabeeError, listing


def is_saved_dataset(folder: Path) -> bool:
    is_dataset = (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file()
    return is_dataset or (folder / "dataset_dict.json").is_file()


def dataset_files(folder: Path) -> list[Path]:
    """The Arrow files in order. The folder may also hold caches, which are no part of the data."""
    try:
        if (index := folder / "dataset_dict.json").is_file():
            splits = json.loads(index.read_bytes())["splits"]
            folder /= _only_split(splits, f"Name one, as in {str(folder / splits[0])!r}")
        state = json.loads((folder / "state.json").read_bytes())
        return [folder / entry["filename"] for entry in state["_data_files"]]
    except (LookupError, TypeError, json.JSONDecodeError) as error:
        raise ValueError("its list of files is damaged. Save the data set again") from error


def dataset_table(dataset: Any) -> pa.Table:
    """The rows that a `Dataset` shows, after any shuffle or filter, and what its classes mean."""
    if isinstance(dataset, dict):
        dataset = dataset[
            _only_split(dataset, f"Pass one, as in data[{next(iter(dataset), '')!r}]")
        ]
    if not hasattr(dataset, "data"):
        raise TabeeError(
            "the table is a streaming data set, which can be read only once. Load it without "
            "streaming=True, or pass Dataset.from_list(list(data.take(100_000)), data.features)."
        )
    rows = dataset.with_format("arrow")[:]
    return rows.replace_schema_metadata(dataset.features.arrow_schema.metadata)


def _only_split(splits: Collection[str], remedy: str) -> str:
    if len(splits) != 1:
        raise TabeeError(f"the data set has the splits {listing([*map(repr, splits)])}. {remedy}.")
    return next(iter(splits))
