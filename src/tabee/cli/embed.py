"""`tabee embed`."""

from pathlib import Path
from typing import IO, Annotated, Any

from tabee.cli import flags
from tabee.cli.flags import TableFile, Text, flag, keywords
from tabee.cli.process import tell
from tabee.errors import TabeeError, counted
from tabee.inputs.conversion import as_table
from tabee.inputs.files import FileOptions
from tabee.options import one_of
from tabee.stats.arrays import Floats
from tabee.writing import atomic, check_output

MODELS = {name.lower(): name for name in ("PCA", "VIME", "TabNet", "EmbDI", "Word2Vec")}
ENDINGS = (".npy", ".parquet", ".csv")


def embed(
    table: TableFile,
    /,
    *,
    out: Annotated[str, flag("Write the vectors, as .npy, .parquet or .csv.", "FILE")],
    model: Annotated[str, flag(f"One of {', '.join(MODELS)}.", "NAME", "pca")] = "pca",
    target: Annotated[Text, flag("Never an input, and what tabnet predicts.", "COLUMN")] = None,
    training: flags.Training = flags.Training(),
    columns: flags.Columns = flags.Columns(),
    files: flags.Files = flags.Files(),
) -> None:
    """Train a model on a table and write one vector for each row."""
    from tabee import embedders

    embedder = getattr(embedders, MODELS[one_of("model", model, tuple(MODELS))])()
    check_output(out, [table])
    if (ending := Path(out).suffix.lower()) not in ENDINGS:
        raise TabeeError(f"cannot write {out!r}: its name must end in .npy, .parquet or .csv.")
    if training.epochs is not None and "epochs" not in embedder.get_params():
        raise TabeeError(f"{model} is not trained in epochs. Leave --epochs out.")
    embedder.set_params(**keywords(training, columns))
    reading = FileOptions(**keywords(files), as_text=list(columns.kinds or ()))
    vectors = embedder.fit_transform(as_table(table, reading), target)
    with atomic(out, [table]) as stream:
        _write(stream, ending, vectors, embedder.get_feature_names_out())
    for column, reason in embedder.skipped_.items():
        tell(f"Skipped {column}: {reason}")
    shape = f"{counted(len(vectors), 'row')} of {counted(vectors.shape[1], 'dimension')}"
    tell(f"Wrote {out}: {shape}, from {counted(len(embedder.columns_), 'column')}")


def _write(stream: IO[bytes], ending: str, vectors: Floats, names: Any) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    if ending == ".npy":
        np.save(stream, vectors)
    else:
        write = csv.write_csv if ending == ".csv" else parquet.write_table
        write(pa.table(list(vectors.T), list(names)), stream)
