"""What every embedder does around its own model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from tabee.embedders.preprocessing import Training, conform, prepare, read
from tabee.errors import TabeeError
from tabee.options import Options, whole_number
from tabee.progress import progress_bar
from tabee.stats.arrays import Array, Floats, blocks

MAX_DIMENSIONS = 4096
_BLOCK = 16_384


class _NotFittedError(TabeeError, NotFittedError):  # type: ignore[misc]
    """Caught by callers of either library."""


class _Output(TransformerMixin):  # type: ignore[misc]
    """scikit-learn wraps any `transform` to obey `set_output`, but renames its argument to X.

    So it wraps this one, and the embedders pass their vectors through it.
    """

    def transform(self, table: Any, vectors: Floats) -> Floats:
        return vectors


@dataclass(kw_only=True, eq=False, repr=False)
class Embedder(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """A scikit-learn transformer from a raw table to one float32 vector per row.

    Every embedder takes these options:
        dimensions: The length of a vector.
        columns: The only columns to learn from. Naming one keeps it from being skipped.
        exclude: Columns not to learn from.
        kinds: How to read columns, as in `tabee.explain`.
        seed: On one CPU, the same table and seed give the same vectors.

    Attributes:
        columns_: The columns that it learned from.
        skipped_: The reason for each column that it could not use, such as an identifier.
        n_features_in_: The number of columns in the table that it was fitted on.
        feature_names_in_: Their names, unless they were only numbered, as an array's are.

    Examples:
        >>> from tabee.embedders import PCA
        >>> table = {"age": [23, 35, 58, 41], "city": ["Oslo", "Lima"] * 2, "year": [2024] * 4}
        >>> model = PCA(dimensions=2).fit(table)
        >>> model.columns_, list(model.skipped_)
        (['age', 'city'], ['year'])
        >>> model.transform({"age": [30], "city": ["Rome"]}).shape  # a new city is no error
        (1, 2)
    """

    supervised: ClassVar[bool] = False
    most_rows: ClassVar[int | None] = None
    _as_output = _Output.transform

    dimensions: int = 16
    columns: Any = None
    exclude: Any = None
    kinds: Any = None
    seed: int = 0

    def fit(self, table: Any, y: Any = None) -> Self:
        """Learn from a pandas, Polars or Arrow table, a 2-D array, or a path.

        `y` is one value per row, or the name of a column, which is then not an input. Only
        `TabNet` learns from it.
        """
        self.columns_: list[str] = []  # a fit that fails must not leave parts of two models in use
        whole_number("dimensions", self.dimensions, 1, MAX_DIMENSIONS)
        self._check()
        options = Options(seed=self.seed, bins=getattr(self, "bins", Options.bins))
        y = y if self.supervised or isinstance(y, str | int) else None
        source = read(table, self.kinds)
        training = prepare(
            source,
            y,
            options,
            self.most_rows,
            columns=self.columns,
            exclude=self.exclude,
            kinds=self.kinds,
        )
        self._fields = training.fields
        self._learn(training)
        self._note_columns(source.data.column_names, training)
        self.skipped_ = training.skipped
        self.columns_ = [field.column.name for field in training.fields]
        return self

    def transform(self, table: Any) -> Floats:
        """The vectors, of shape (rows, dimensions).

        Columns are found by name. An array has none, so it must be as wide as in `fit`.
        """
        self._check_fitted()
        return self._as_output(table, self._transform(read(table, self.kinds).data))

    def fit_transform(self, table: Any, y: Any = None) -> Floats:
        """The same as `fit` and then `transform`, reading the table once."""
        source = read(table, self.kinds)
        return self._as_output(table, self.fit(source, y)._transform(source.data))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names for the dimensions: "vime0", "vime1" and so on."""
        self._check_fitted()
        name = type(self).__name__.lower()
        return np.array([f"{name}{n}" for n in range(self.dimensions)], object)

    def _note_columns(self, names: list[str], training: Training) -> None:
        self.n_features_in_ = len(names)
        self.feature_names_in_ = np.array(names, object)
        self._widths = {len(names)}
        if _are_numbered(names):
            del self.feature_names_in_
        if training.target and training.target.name == names[-1]:
            self._widths.add(len(names) - 1)  # the other columns keep their numbers without it

    def _check_width(self, names: list[str]) -> None:
        """Numbered columns shift when one is added or dropped, and would be taken for others."""
        by_position = _are_numbered(names) and not hasattr(self, "feature_names_in_")
        if by_position and len(names) not in getattr(self, "_widths", {len(names)}):
            raise TabeeError(
                f"X has {len(names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Columns without names are matched by "
                "position, so pass the same ones as to fit, in the same order."
            )

    def _transform(self, data: pa.Table) -> Floats:
        self._check_width(data.column_names)
        data = conform(data, self._fields)
        vectors = np.empty((len(data), self.dimensions), np.float32)
        with progress_bar("Embedding", len(data)) as bar:
            for block in blocks(len(data), _BLOCK):
                vectors[block] = self._embed(data[block])
                bar.update(block.stop - block.start)
        return vectors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "columns_", None))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise _NotFittedError(
                f"this {type(self).__name__} is not fitted. Call fit(table) or "
                "fit_transform(table) first."
            )

    @abstractmethod
    def _check(self) -> None:
        """Refuse the model's own bad options and missing libraries, before any work."""

    @abstractmethod
    def _learn(self, training: Training) -> None: ...

    @abstractmethod
    def _embed(self, table: pa.Table) -> Floats: ...


def _are_numbered(names: list[str]) -> bool:
    return names == [*map(str, range(len(names)))]
