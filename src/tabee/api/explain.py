"""`tabee.explain`."""

from collections.abc import Iterable, Mapping
from typing import Any

from tabee.api.analysis import explain_data
from tabee.api.explanation import Explanation
from tabee.data.opening import open_data, split_keywords
from tabee.options import Options

_INPUTS = ("table", "embedding", "cohorts", "target")


def explain(
    table: Any,
    embedding: Any = None,
    *,
    cohorts: Any = None,
    k: int | Iterable[int] | None = Options.k,
    candidates: int | str | None = Options.candidates,
    per_cohort: int = Options.per_cohort,
    scoring: str = Options.scoring,
    weights: Iterable[float] | None = None,
    distance: str = Options.distance,
    bins: int = Options.bins,
    binning: str = Options.binning,
    clustering: Any = Options.clustering,
    metric: str = Options.metric,
    min_size: int | None = Options.min_size,
    control: Any = None,
    columns: Any = None,
    exclude: Any = None,
    target: Any = None,
    on: Any = None,
    unit: Any = None,
    kinds: Mapping[Any, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    seed: int = Options.seed,
) -> Explanation:
    """Find the cohorts of an embedding and explain each by the table's own columns.

    Args:
        table: A pandas, Polars or Arrow table, a 2-D array, or a path.
        embedding: One vector per row: an array, a frame, a path, the name of a vector column,
            the dimensions' names in a list or as "emb_*", or a key of AnnData's `obsm`. Without
            it or `cohorts`, a PCA of the explaining columns is explained.
        cohorts: Instead of clustering, one label or boolean per row, or the name of a column.
            -1 and missing labels form the cohort "unassigned".
        k: The number of cohorts, or several numbers from which the best is chosen. By default
            2 to 10 with any pockets beside them, or up to 100 where the groups are clearly apart.
        candidates: How many of each cohort's most interesting columns compete, or "all". By
            default 3, or `per_cohort` if that is more.
        per_cohort: How many columns explain each cohort.
        scoring: "calibrated" measures every term against chance; "paper" is the paper's score.
        weights: For sufficiency, interestingness and diversity. By default (1, 1, 0.5) when
            calibrated, and equal for "paper".
        distance: Between histograms: "js", "tv", "hellinger" or "wasserstein".
        bins: The number of bins for numbers and dates.
        binning: "quantile" for equal frequency, or "width".
        clustering: "kmeans", "gmm", or a scikit-learn style clusterer. Its `n_clusters` or
            `n_components` is set to each k; one that has neither runs once.
        metric: "euclidean", or "cosine" to use only the vectors' directions.
        min_size: The fewest rows in a cohort. Smaller ones are merged into their neighbours.
        control: Columns whose effect is taken out of the vectors first, such as a batch or a
            dominant column. They then explain nothing.
        columns: The only columns to explain by. Naming one keeps it from being skipped.
        exclude: Columns not to explain by.
        target: A column, or one value per row, shown for each cohort but never used to explain.
        on: The key column or columns that match rows to vectors.
        unit: The column whose rows belong together, such as a customer, or one value per row.
            They count as one in every test. `on` implies it, if its keys repeat.
        kinds: How to read columns: "category", "number", "decimal-comma", "date", "day-first",
            "month-first", or a format such as "%d/%m/%Y".
        sheet: The sheet of a workbook, by name or number from 0.
        encoding: The encoding of text files, if it is not detected correctly.
        seed: The same input and seed give the same result, on any number of threads.

    Raises:
        TabeeError: For input that cannot be used. The message names the cause and the remedy.

    >>> table, embeddings = tabee.datasets.covertype()
    >>> explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type")
    >>> explanation.found, explanation.explaining_columns[0]
    (True, 'Elevation')
    """
    keywords = {name: value for name, value in locals().items() if name not in _INPUTS}
    options, reading = split_keywords(keywords)
    data = open_data(table, embedding, {"cohorts": cohorts, "target": target}, **reading)
    return Explanation(explain_data(data, options))
