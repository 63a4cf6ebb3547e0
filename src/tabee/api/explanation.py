"""The object that `tabee.explain` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tabee.api.analysis import Analysis
from tabee.api.contrast import Contrast, contrast
from tabee.api.drift import Drift, check_drift
from tabee.api.new_rows import assign, new_vectors
from tabee.api.reporting import Facade
from tabee.api.row import NEIGHBOURS, RowExplanation, explain_row
from tabee.model import storage
from tabee.options import Options
from tabee.results.cohorts import Cohort
from tabee.results.summary import Structure
from tabee.scoring.scores import Score
from tabee.stats.arrays import Ints
from tabee.stats.bins import Level
from tabee.surrogate.drivers import Driver
from tabee.views import export
from tabee.views.labels import label_format, label_tables, write_labels
from tabee.views.privacy.policy import Policy
from tabee.writing import as_path, atomic

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tabee.api.widget import Explorer


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Facade[Analysis]):
    """The cohorts of an embedding, each explained by the table's columns. Print it to read it.

    It cannot be changed: `rescore`, `refit` and `drill` return a new one.

    >>> explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type", k=[2, 3, 4])
    >>> explanation.explaining_columns[0]
    'Elevation'
    >>> len(explanation.rescore(k=4).cohorts)
    4
    """

    @property
    def k(self) -> int:
        return self._inner.k

    @property
    def options(self) -> Options:
        return self._inner.options

    @property
    def summary(self) -> str:
        """The finding in a sentence."""
        return self._inner.summary

    @property
    def found(self) -> bool:
        """Whether any cohort differs from the rest by more than chance, and enough to matter."""
        return self._inner.found

    @property
    def cohorts(self) -> list[Cohort]:
        """From the largest down; or, for labels that you gave, in their sorted order."""
        return self._inner.cohorts

    @property
    def rows(self) -> int:
        return self._inner.facts.rows

    @property
    def fidelity(self) -> float | None:
        """The share of the rows that `to_sql` puts in their own cohort. None without any rules."""
        return self._inner.facts.fidelity

    @property
    def explaining_columns(self) -> list[str]:
        """The columns of the cohorts' evidence, those that explain the most rows first."""
        return list(self._inner.facts.explaining_columns)

    @property
    def score(self) -> Score:
        return self._inner.outcome.score

    @property
    def separation(self) -> float | None:
        """The centroid silhouette, from 0 to 1. None without an embedding."""
        return self._inner.outcome.separation

    @property
    def merit(self) -> float:
        """The figure by which k is chosen."""
        return self._inner.outcome.merit

    @property
    def exact(self) -> bool:
        """Whether the search proved that no other choice of candidates scores higher."""
        return self._inner.outcome.exact

    @property
    def structure(self) -> Structure | None:
        """Whether clustered cohorts are clear "groups", "touching", or slices of a "continuum"."""
        return self._inner.facts.structure

    @property
    def drivers(self) -> list[Driver]:
        """The columns that organise the embedding, whatever k is, the strongest first.

        >>> [driver.column for driver in explanation.drivers[:2]]
        ['Soil_Type', 'Elevation']
        """
        return self._inner.drivers

    @property
    def accounted(self) -> float | None:
        """The share of the embedding's variance that the drivers account for, if it is known."""
        return self._inner.facts.accounted

    @property
    def stability(self) -> dict[Level, float] | None:
        """For each cohort, by name, how well it recurs when the map's rows are resampled.

        This is the mean Jaccard index with its best match: 1 always comes back, and under 0.5
        dissolves. It is None for cohorts that you gave, or that your own clusterer found.
        """
        return self._inner.stability

    @property
    def outliers(self) -> Ints:
        """The positions of the rows whose vectors lie far from all the others."""
        return self._inner.facts.outliers.copy()

    @property
    def skipped(self) -> dict[str, str]:
        return dict(self._inner.facts.skipped)

    @property
    def converted(self) -> dict[str, str]:
        return dict(self._inner.facts.converted)

    @property
    def notes(self) -> list[str]:
        return list(self._inner.facts.notes)

    @cached_property
    def sweep(self) -> dict[int, Explanation]:
        """The explanation for each k that was tried."""
        ks = self._inner.sweep.items()
        return {k: self if k == self.k else Explanation(analysis) for k, analysis in ks}

    @cached_property
    def labels(self) -> Any:
        """For each table row, in table order, its index into `cohorts`; -1 if it was left out.

        It is an array, except for Dask (a lazy Series). For Spark, and for two Dask frames that
        were joined, it is the frame with `cohort` added.
        """
        counted = self._inner.counted
        remembered = counted if counted and counted.counts.batches else None
        return (remembered or self._inner.require_rows("labels")).labels(self.k)

    def rescore(self, **changes: Any) -> Explanation:
        """The explanation under other options, from the stored counts.

        It takes `k`, `weights`, `candidates`, `per_cohort`, `scoring` and `distance`. Those that
        are not named stay as they are, and `weights=None` restores the default.
        """
        return Explanation(self._inner.rescore(**changes))

    def rename(self, names: Mapping[Any, str]) -> Explanation:
        """A copy in which some cohorts, each given by its index or its name, have new names.

        >>> explanation.rename({0: "High ground"}).cohorts[0].title
        'Cohort High ground'
        """
        return Explanation(self._inner.rename(names))

    def refit(self, **options: Any) -> Explanation:
        """Explain the same rows again with other options, of those that `drill` takes."""
        return Explanation(self._inner.refit(**options))

    def drill(self, cohort: Any, **options: Any) -> Explanation:
        """Explain one cohort's sub-patterns against that cohort.

        `cohort` is its index, its name or itself. The `options` are those of `tabee.explain` from
        `k` to `metric`; k starts again from its default, and the others stay as they are.
        """
        return Explanation(self._inner.drill(cohort, **options))

    def members(self, cohort: Any) -> tuple[Level, ...]:
        """A few typical keys of a cohort, if the embedding has one vector for each key."""
        return self.cohorts[self._inner.index(cohort)].members

    def contrast(self, a: Any, b: Any) -> Contrast:
        """What sets two cohorts apart. Each is given by its index, its name or itself."""
        return contrast(self._inner, a, b)

    def explain_row(
        self, row: Any = None, vector: Any = None, *, key: Any = None, neighbours: int = NEIGHBOURS
    ) -> RowExplanation:
        """Why a row lies where it does.

        `row` is a position in the table, counting from 0, or a key that is text. Any `key` can be
        given by name. For a new row, pass its values (a dict, a Series or a one-row frame) and
        its `vector`, if an embedding was explained.
        """
        return explain_row(self._inner, row, vector, key, neighbours)

    def assign(self, vectors: Any, table: Any = None) -> Ints:
        """For new vectors from the same model, each one's index into `cohorts`.

        If the cohorts were found with `control`, pass the vectors' rows as `table` too. For a
        table that was explained without an embedding, pass just the new rows.
        """
        self._inner.model.require_geometry("assign")
        return assign(new_vectors(vectors, self._inner.model, table), self._inner.model, self.k)

    def drift(
        self,
        table: Any,
        embedding: Any = None,
        *,
        cohorts: Any = None,
        on: Any = None,
        unit: Any = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> Drift:
        """How new rows and their vectors differ from the explained ones.

        The arguments are those of `tabee.explain`. Without an `embedding`, only the columns are
        checked. `cohorts` gives the new rows' labels, if the explained cohorts were your own.
        The new rows have their `unit` in the same column as the explained ones, unless it is given.

        >>> in_feet = table.assign(Elevation=table.Elevation * 3.28)
        >>> explanation.drift(in_feet, embeddings["tabnet"]).findings[0].columns
        ('Elevation',)
        """
        return check_drift(
            self._inner, table, embedding, cohorts, on=on, unit=unit, sheet=sheet, encoding=encoding
        )

    def to_sql(self, dialect: str = "duckdb") -> str:
        """One CASE expression that gives each row of the table a cohort's name, by the rules.

        The dialects are duckdb, postgres, spark, bigquery, snowflake and, for a table whose names
        were quoted, snowflake-quoted. See `fidelity`.

        >>> explanation.to_sql().split()[:2]
        ['CASE', 'WHEN']
        """
        return self._inner.to_sql(dialect)

    def profile(self) -> pd.DataFrame:
        """One line for each cohort and one for all rows: size, rule, target and typical values.

        Numbers and dates give their median, and categories their commonest level with its share.
        A target of two classes gives the rate of one. Streamed rows are sampled for this.

        >>> int(explanation.profile().loc["all rows", "size"]) == len(table)
        True
        """
        return self._inner.profile()

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names, without the per-row labels."""
        return self._inner.to_dict()

    def to_frame(self, *, ranking: bool = False) -> pd.DataFrame:
        """One row per cohort and chosen column, or with `ranking`, per cohort and any column."""
        return export.to_frame(self._inner.facts, ranking=ranking)

    def plot(
        self,
        cohort: Any = None,
        *,
        reveal: Any = None,
        hide: Any = None,
        row_level: bool = False,
        coordinates: Any = None,
    ) -> Figure:
        """The map beside each cohort's histogram, or beside the leading columns of one `cohort`.

        The other arguments are those of `to_html`.
        """
        from tabee.views import figures

        numbers = range(self.k) if cohort is None else [self._inner.index(cohort)]
        shown = self._inner.masked(policy := Policy.of(row_level, reveal, hide)).facts
        return figures.overview(shown, self._inner.map(coordinates), numbers, policy.caption())

    def plot_sweep(self) -> Figure:
        """The score of every k."""
        from tabee.views import figures

        return figures.sweep(self._inner.facts)

    def to_html(
        self,
        path: Any = None,
        *,
        reveal: Any = None,
        hide: Any = None,
        row_level: bool = False,
        coordinates: Any = None,
    ) -> str:
        """The report, as one page that works offline; it is also written to `path`, if given.

        Rare values, and those that look personal, get stand-ins. `reveal` and `hide` name columns
        whose values are all shown, or all hidden. `row_level` shows everything that is not in
        `hide`, even of single rows; share such a page like the data. `coordinates` replaces the
        map's UMAP with your own two numbers for each table row.
        """
        return self._inner.write_report(
            path, Policy.of(row_level, reveal, hide), coordinates=coordinates
        )

    def widget(
        self,
        *,
        reveal: Any = None,
        hide: Any = None,
        row_level: bool = False,
        coordinates: Any = None,
    ) -> Explorer[Explanation]:
        """The report in a notebook, with controls, a lasso and drill-down. See `to_html`."""
        from tabee.api.widget import Explorer

        return Explorer(self._inner, Explanation, coordinates, Policy.of(row_level, reveal, hide))

    def save(self, path: Any) -> None:
        """Write one file, which `tabee.load` opens without the table or the embedding."""
        packed = storage.pack(self._inner.saved())
        with atomic(path, self._inner.files) as stream:
            stream.write(packed)

    def save_labels(self, path: Any) -> None:
        """Write each row's position, key and cohort name, as CSV, TSV or Parquet by the ending."""
        parts = label_tables(self._inner.require_rows("save_labels"), self.k)
        with atomic(path, self._inner.files) as stream:
            write_labels(parts, stream, label_format(as_path(path)))
