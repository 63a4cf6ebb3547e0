"""The object that `tabee.explain` returns."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from tabee.api.contrast import Contrast
from tabee.api.drift import Drift, check_drift
from tabee.api.keys import find_key
from tabee.api.new_rows import assign, new_vectors
from tabee.api.reporting import Reportable
from tabee.api.row import RowExplanation, explain_new_row, explain_table_row
from tabee.backends.batch import Batch, joined
from tabee.columns.schema import fit_schema
from tabee.data.record import Data
from tabee.errors import TabeeError, listing, load_with_rows
from tabee.model import storage
from tabee.model.describing import Description
from tabee.model.fit import SchemaFitter, fit_and_count
from tabee.model.model import Model
from tabee.model.rows import CountedRows
from tabee.model.sample import MapSample
from tabee.model.stability import cohort_stability
from tabee.options import RESCORABLE, Options, whole_number
from tabee.results.cohorts import Cohort, find_cohort
from tabee.results.contrast import between_cohorts, two_sided_evidence
from tabee.results.maps import Map, make_map, own_map
from tabee.results.profile import profile
from tabee.results.rules import build_rule, description_from, rule_from
from tabee.results.scorecard import Scorecard, score
from tabee.results.summary import Outcome, Structure, Summary, outcome, summarise
from tabee.rules.sql.statements import case_sql
from tabee.scoring.scores import Score
from tabee.stats.arrays import Ints
from tabee.stats.bins import Level
from tabee.surrogate.drivers import Driver
from tabee.threads import single_blas
from tabee.views import export, report, text
from tabee.views.headline import headline
from tabee.views.labels import label_format, label_tables, write_labels
from tabee.views.page import Page
from tabee.views.privacy.masking import Mask
from tabee.views.privacy.policy import Policy
from tabee.views.privacy.survey import Survey
from tabee.views.sheet import Sheet, largest
from tabee.writing import as_path, atomic

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tabee.api.widget import Explorer

Value = TypeVar("Value")


def explain_data(
    data: Data, options: Options, schema_of: SchemaFitter = fit_schema
) -> "Explanation":
    """The whole way from an input to its explanation: fit, count and score."""
    model, counts = fit_and_count(data, options, schema_of)
    card = score(model, counts)
    rows, k = CountedRows(data, model, counts), card.best_k
    described = dict(zip([k], rows.describe([rows.split(k)], check=False) or [], strict=True))
    return Explanation(card, k, card.options, rows, data.files, {"descriptions": described})


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Reportable):
    """The cohorts of an embedding, each explained by the table's columns. Print it to read it.

    It cannot be changed: `rescore`, `refit` and `drill` return a new one.

    >>> explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type", k=[2, 3, 4])
    >>> explanation.explaining_columns[0]
    'Elevation'
    >>> len(explanation.rescore(k=4).cohorts)
    4
    """

    card: Scorecard
    k: int
    options: Options
    counted: CountedRows | None = None
    files: tuple[Path, ...] = ()
    # What does not depend on the scoring, such as the map, is made once for all rescored copies.
    shared: dict[str, Any] = field(default_factory=dict)
    parent: "Explanation | None" = None  # of a drill-down or a selection
    mask: Mask | None = None  # on the copy that a page or a figure is made from

    def __repr__(self) -> str:
        return text.render(self.facts)

    @cached_property
    def facts(self) -> Summary:
        """All that the views render, as plain data."""
        summary = self.mask.summary if self.mask else summarise
        return summary(self.card, self.k, self.options, self._description)

    @cached_property
    def _outcome(self) -> Outcome:
        return outcome(self.card, self.k)

    @property
    def _description(self) -> Description:
        return self._describe([self.k])[self.k] or description_from(self.card, self.k)

    @property
    def model(self) -> Model:
        return self.card.model

    @property
    def summary(self) -> str:
        """The finding in a sentence."""
        return headline(self.facts)

    @property
    def found(self) -> bool:
        """Whether any cohort differs from the rest by more than chance, and enough to matter."""
        return self._outcome.found or self.facts.found

    @property
    def cohorts(self) -> list[Cohort]:
        """From the largest down; or, for labels that you gave, in their sorted order."""
        return list(self.facts.cohorts)

    @property
    def rows(self) -> int:
        return self.facts.rows

    @property
    def fidelity(self) -> float | None:
        """The share of the rows that `to_sql` puts in their own cohort. None without any rules."""
        return self.facts.fidelity

    @property
    def explaining_columns(self) -> list[str]:
        """The columns of the cohorts' evidence, those that explain the most rows first."""
        return list(self.facts.explaining_columns)

    @property
    def score(self) -> Score:
        return self._outcome.score

    @property
    def separation(self) -> float | None:
        """The centroid silhouette, from 0 to 1. None without an embedding."""
        return self._outcome.separation

    @property
    def merit(self) -> float:
        """The figure by which k is chosen."""
        return self._outcome.merit

    @property
    def exact(self) -> bool:
        """Whether the search proved that no other choice of candidates scores higher."""
        return self._outcome.exact

    @property
    def structure(self) -> Structure | None:
        """Whether clustered cohorts are clear "groups", "touching", or slices of a "continuum"."""
        return self.facts.structure

    @property
    def drivers(self) -> list[Driver]:
        """The columns that organise the embedding, whatever k is, the strongest first.

        >>> [driver.column for driver in explanation.drivers[:2]]
        ['Soil_Type', 'Elevation']
        """
        return list(self.model.organisation.drivers) if self.model.organisation else []

    @property
    def accounted(self) -> float | None:
        """The share of the embedding's variance that the drivers account for, if it is known."""
        return self.model.organisation.accounted if self.model.organisation else None

    @cached_property
    def stability(self) -> dict[Level, float] | None:
        """For each cohort, by name, how well it recurs when the map's rows are resampled.

        This is the mean Jaccard index with its best match: 1 always comes back, and under 0.5
        dissolves. It is None for cohorts that you gave, or that your own clusterer found.
        """
        if self.model.grouping or not isinstance(self.options.clustering, str):
            return None
        names = self.model.partition(self.k).names
        return dict(zip(names, cohort_stability(self.model, self.map_sample, self.k), strict=True))

    @property
    def outliers(self) -> Ints:
        """The positions of the rows whose vectors lie far from all the others."""
        return self.facts.outliers.copy()

    @property
    def skipped(self) -> dict[str, str]:
        return dict(self.facts.skipped)

    @property
    def converted(self) -> dict[str, str]:
        return dict(self.facts.converted)

    @property
    def notes(self) -> list[str]:
        return list(self.facts.notes)

    @cached_property
    def sweep(self) -> dict[int, "Explanation"]:
        """The explanation for each k that was tried."""
        return {
            k: self if k == self.k else replace(self, k=k, options=replace(self.options, k=(k,)))
            for k in self.card.choices
        }

    @cached_property
    def labels(self) -> Any:
        """For each table row, in table order, its index into `cohorts`; -1 if it was left out.

        It is an array, except for Dask (a lazy Series). For Spark, and for two Dask frames that
        were joined, it is the frame with `cohort` added.
        """
        remembered = self.counted if self.counted and self.counted.counts.batches else None
        return (remembered or self.require_rows("labels")).labels(self.k)

    def index(self, cohort: Any) -> int:
        """The position in `cohorts` of a cohort given by that position, by its name, or itself."""
        return find_cohort(self.facts.cohorts, cohort)

    def rescore(self, **changes: Any) -> "Explanation":
        """The explanation under other options, from the stored counts.

        It takes `k`, `weights`, `candidates`, `per_cohort`, `scoring` and `distance`. Those that
        are not named stay as they are, and `weights=None` restores the default.
        """
        if fixed := [name for name in changes if name not in RESCORABLE]:
            raise TabeeError(
                f"rescore cannot change {fixed[0]}=; it takes {listing(RESCORABLE, 9)}. For the "
                "other options, use refit."
            )
        card = self.card.rescored(self.options.changed(changes))
        return replace(self, card=card, k=card.best_k, options=card.options)

    def rename(self, names: Mapping[Any, str]) -> "Explanation":
        """A copy in which some cohorts, each given by its index or its name, have new names.

        >>> explanation.rename({0: "High ground"}).cohorts[0].title
        'Cohort High ground'
        """
        if not hasattr(names, "items"):  # a pandas Series is no Mapping, but serves as one
            raise TabeeError(
                f"rename takes a dict from cohorts to their new names, not a {type(names).__name__}"
                ". Write rename({0: 'a', 1: 'b'})."
            )
        model = self.model.renamed(self.k, {self.index(old): new for old, new in names.items()})
        counted = self.counted and replace(self.counted, model=model)
        return replace(self, card=replace(self.card, model=model), counted=counted)

    def refit(self, **options: Any) -> "Explanation":
        """Explain the same rows again with other options, of those that `drill` takes."""
        settings = self.options.changed(options)
        again = explain_data(self.require_rows("refit").data, settings, self.model.schema.rebinned)
        return replace(again, parent=self.parent)

    def drill(self, cohort: Any, **options: Any) -> "Explanation":
        """Explain one cohort's sub-patterns against that cohort.

        `cohort` is its index, its name or itself. The `options` are those of `tabee.explain` from
        `k` to `metric`; k starts again from its default, and the others stay as they are.
        """
        number = self.index(cohort)
        self.model.require_geometry("drill")
        return self._drill(self.require_rows("drill"), number, options)

    def members(self, cohort: Any) -> tuple[Level, ...]:
        """A few typical keys of a cohort, if the embedding has one vector for each key."""
        return self.cohorts[self.index(cohort)].members

    def contrast(self, a: Any, b: Any) -> Contrast:
        """What sets two cohorts apart. Each is given by its index, its name or itself."""
        pair = [self.index(a), self.index(b)]
        first, second = (self.cohorts[number] for number in pair)
        if first is second:
            raise TabeeError(f"both sides are {first.mention}. Name two different cohorts.")
        ranking = two_sided_evidence(
            self.model.schema.columns,
            between_cohorts(self.card, self.k, np.eye(self.k)[pair]),
            (first.mention, second.mention),
            self.options.distance,
            comparisons=self.k * (self.k - 1) // 2,
        )
        found = self.counted and self.counted.describe([self.counted.split(self.k, pair)])
        sizes = first.size, first.size + second.size
        rule = found[0].rules[0] if found else rule_from(ranking, *sizes)
        return Contrast(first, second, build_rule(rule, *sizes) if rule else None, ranking)

    def explain_row(
        self, row: Any = None, vector: Any = None, *, key: Any = None, neighbours: int = 5
    ) -> RowExplanation:
        """Why a row lies where it does.

        `row` is a position in the table, counting from 0, or a key that is text. Any `key` can be
        given by name. For a new row, pass its values (a dict, a Series or a one-row frame) and
        its `vector`, if an embedding was explained.
        """
        neighbours = whole_number("neighbours", neighbours, 0)
        if key is not None or isinstance(row, str):
            keyed = self.require_rows("explain_row")
            position = find_key(keyed, row if key is None else key)
            return explain_table_row(self.card, self.facts, keyed, position, neighbours)
        if isinstance(row, Integral) and not isinstance(row, bool) and vector is None:
            return explain_table_row(
                self.card, self.facts, self.require_rows("explain_row"), int(row), neighbours
            )
        rows = self.require_rows("explain_row") if self.counted and neighbours else None
        return explain_new_row(self.card, self.facts, rows, row, vector, neighbours)

    @single_blas()
    def assign(self, vectors: Any, table: Any = None) -> Ints:
        """For new vectors from the same model, each one's index into `cohorts`.

        If the cohorts were found with `control`, pass the vectors' rows as `table` too. For a
        table that was explained without an embedding, pass just the new rows.
        """
        self.model.require_geometry("assign")
        return assign(new_vectors(vectors, self.model, table), self.model, self.k)

    def drift(
        self,
        table: Any,
        embedding: Any = None,
        *,
        cohorts: Any = None,
        on: Any = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> Drift:
        """How new rows and their vectors differ from the explained ones.

        The arguments are those of `tabee.explain`. Without an `embedding`, only the columns are
        checked. `cohorts` gives the new rows' labels, if the explained cohorts were your own.

        >>> in_feet = table.assign(Elevation=table.Elevation * 3.28)
        >>> explanation.drift(in_feet, embeddings["tabnet"]).findings[0].columns
        ('Elevation',)
        """
        return check_drift(self, table, embedding, cohorts, on=on, sheet=sheet, encoding=encoding)

    def to_sql(self, dialect: str = "duckdb") -> str:
        """One CASE expression that gives each row of the table a cohort's name, by the rules.

        The dialects are duckdb, postgres, spark, bigquery, snowflake and, for a table whose names
        were quoted, snowflake-quoted. See `fidelity`.

        >>> explanation.to_sql().split()[:2]
        ['CASE', 'WHEN']
        """
        own, given = self._description, self.model.partition(self.k).names
        names = [name if type(name) is int else str(name) for name in given]
        branches = [(rule.predicate, names[n]) for n in own.order if (rule := own.rules[n])]
        if not branches:
            raise TabeeError("no cohort has a rule, so there is no SQL. Use the labels instead.")
        return case_sql(branches, names[own.default], dialect)

    def profile(self) -> "pd.DataFrame":
        """One line for each cohort and one for all rows: size, rule, target and typical values.

        Numbers and dates give their median, and categories their commonest level with its share.
        A target of two classes gives the rate of one. Streamed rows are sampled for this.

        >>> int(explanation.profile().loc["all rows", "size"]) == len(table)
        True
        """
        rows = self.require_rows("profile").in_memory()
        batch, schema = rows.data.source.gather(), self.model.schema
        target = [schema.target] if schema.target and "target" in rows.data.roles else []
        return profile(self.facts, [*target, *schema.columns], batch.table, self.cohorts_of(batch))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data under the attributes' own names, without the per-row labels."""
        recurrence = None
        with suppress(TabeeError):  # it needs the rows as they were
            recurrence = self.stability and {str(name): own for name, own in self.stability.items()}
        return export.to_dict(self.facts) | {"stability": recurrence}

    def to_frame(self, *, ranking: bool = False) -> "pd.DataFrame":
        """One row per cohort and chosen column, or with `ranking`, per cohort and any column."""
        return export.to_frame(self.facts, ranking=ranking)

    def plot(
        self,
        cohort: Any = None,
        *,
        reveal: Any = None,
        hide: Any = None,
        row_level: bool = False,
        coordinates: Any = None,
    ) -> "Figure":
        """The map beside each cohort's histogram, or beside the leading columns of one `cohort`.

        The other arguments are those of `to_html`.
        """
        from tabee.views import figures

        numbers = range(self.k) if cohort is None else [self.index(cohort)]
        shown = self.masked(policy := Policy.of(row_level, reveal, hide)).facts
        return figures.overview(shown, self.map(coordinates), numbers, policy.caption())

    def plot_sweep(self) -> "Figure":
        """The score of every k."""
        from tabee.views import figures

        return figures.sweep(self.facts)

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
        return self.write_report(path, Policy.of(row_level, reveal, hide), coordinates=coordinates)

    def widget(
        self,
        *,
        reveal: Any = None,
        hide: Any = None,
        row_level: bool = False,
        coordinates: Any = None,
    ) -> "Explorer":
        """The report in a notebook, with controls, a lasso and drill-down. See `to_html`."""
        from tabee.api.widget import Explorer

        return Explorer(self, coordinates, Policy.of(row_level, reveal, hide))

    def save(self, path: Any) -> None:
        """Write one file, which `tabee.load` opens without the table or the embedding."""
        described = self._describe(self.card.places)
        verdicts = self.shared.get("verdicts") or asdict(self.mask_for(Policy()).policy.verdicts)
        saved = storage.Saved(
            self.model, self.card.counts, self.map_sample, self.options, self.k, described, verdicts
        )
        packed = storage.pack(saved)
        with atomic(path, self.files) as stream:
            stream.write(packed)

    def save_labels(self, path: Any) -> None:
        """Write each row's position, key and cohort name, as CSV, TSV or Parquet by the ending."""
        parts = label_tables(self.require_rows("save_labels"), self.k)
        with atomic(path, self.files) as stream:
            write_labels(parts, stream, label_format(as_path(path)))

    # The rest serves tabee's other calls, and is not part of the documented interface.

    def require_rows(self, what: str) -> CountedRows:
        """The rows, once they are seen to give the stored counts still."""
        if self.counted is None:
            raise TabeeError(
                f"{what} needs the rows, which a saved explanation does not hold. Open it with "
                f"them: {load_with_rows(not self.model.projection)}."
            )
        return self.counted.unchanged()

    def input_files(self) -> tuple[Path, ...]:
        return self.files

    def masked(self, policy: Policy) -> Self:
        return replace(self, mask=self.mask_for(policy))

    def mask_for(self, policy: Policy, outer: Mask | None = None) -> Mask:
        """The policy, applied to this fit. It keeps the stand-ins of any `outer` one."""
        outer = outer or (self.parent.mask_for(policy) if self.parent else None)
        try:
            survey = Survey(self.card, cells=joined(self._drawn()).table)
        except TabeeError:
            survey = Survey(self.card, sample=self.map_sample)
        policy = (outer.policy if outer else policy).surveyed(survey, self.shared.get("verdicts"))
        return Mask.of(policy, self.card, outer)

    def page(self, policy: Policy, coordinates: Any = None) -> Page:
        assert self.mask is not None
        rows = self.counted and self.require_rows("the report")
        if rows:  # this spares the map a second check of the rows
            self._once("sample", lambda: rows.map_sample(self._drawn()))
        ks, drills = report.ks_shown(self.facts), None
        with single_blas(), ThreadPoolExecutor(1) as pool:
            picture = pool.submit(self.map, coordinates)  # UMAP leaves Python's lock free
            if rows and self.model.geometry and self.found:
                drills = {
                    number: replace(own, mask=own.mask_for(policy, self.mask)).facts
                    for number, own in self.drills(rows.in_memory()).items()
                }
            self._describe(ks)
            others, stability = [self.sweep[k].facts for k in ks[1:]], self.stability
        return report.page(
            self.mask, Sheet(self.facts, picture.result(), stability, drills), others
        )

    def cohorts_of(self, batch: Batch) -> Ints:
        """The cohorts of some of the explained rows."""
        assert self.counted is not None
        return self.counted.cohort_of(self.k)(batch)

    @property
    def map_sample(self) -> MapSample:
        return self._once("sample", lambda: self.require_rows("the map").map_sample(self._drawn()))

    def _drawn(self) -> list[Batch]:
        """The rows of the map."""
        return self._once("drawn", (self.counted or self.require_rows("the map")).draw_for_map)

    def map(self, coordinates: Any = None) -> Map | None:
        if coordinates is None:
            return self._once("map", lambda: make_map(self.model, self.map_sample))
        table_rows = self.counted.data.table_rows if self.counted else None
        return own_map(self.model, self.map_sample, coordinates, table_rows)

    def drills(self, rows: CountedRows) -> dict[int, "Explanation"]:
        """The drill-downs into the largest few cohorts, by number."""
        # A user's own clusterer may be slow, and here are many drills.
        method = {} if isinstance(self.options.clustering, str) else {"clustering": "kmeans"}
        drills, whole = {}, replace(self, mask=None)
        for number in sorted(largest(self.facts)):
            with suppress(TabeeError):  # a cohort of one vector has no inside
                drills[number] = whole._drill(rows, number, method)
        return drills

    def _drill(self, rows: CountedRows, number: int, options: dict[str, Any]) -> "Explanation":
        parent, settings = self.cohorts[number], self.options.changed({"k": Options.k} | options)
        data = rows.of_cohort(self.k, number, parent.label)
        if data.source.rows < 2:
            raise TabeeError(f"{parent.mention} has one row, so it has no sub-patterns.")
        schema = replace(rows.model.schema, skipped={}, converted={})
        return replace(explain_data(data, settings, schema.rebinned), parent=self)

    def _describe(self, ks: Iterable[int]) -> dict[int, Description | None]:
        """The rules of these k at least. Those that are not yet known share one pass."""
        known: dict[int, Description | None] = self.shared.setdefault("descriptions", {})
        if wanted := [k for k in ks if k not in known]:
            rows = self.counted
            found = rows.describe([rows.split(k) for k in wanted]) if rows else None
            known.update(zip(wanted, found, strict=True) if found else dict.fromkeys(wanted))
        return known

    def _once(self, name: str, make: Callable[[], Value]) -> Value:
        if name not in self.shared:
            self.shared[name] = make()
        value: Value = self.shared[name]
        return value
