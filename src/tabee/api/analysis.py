"""One fit at one k, as the rest of tabee sees it. Users get it inside an `Explanation`."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tabee.api.reporting import Reportable
from tabee.backends.batch import Batch, joined
from tabee.columns.schema import fit_schema
from tabee.data.record import Data
from tabee.errors import TabeeError, listing, load_with_rows
from tabee.model import storage
from tabee.model.describing import Description
from tabee.model.fit import SchemaFitter, fit_and_count
from tabee.model.map_sample import MapSample
from tabee.model.model import Model
from tabee.model.rows import CountedRows
from tabee.model.stability import cohort_stability
from tabee.options import RESCORABLE, Options
from tabee.results.cohorts import Cohort, find_cohort
from tabee.results.maps import Map, make_map, own_map
from tabee.results.profile import profile
from tabee.results.rules import description_from
from tabee.results.scorecard import Scorecard, score
from tabee.results.summary import Outcome, Summary, outcome, summarise
from tabee.rules.sql.statements import case_sql
from tabee.stats.arrays import Ints
from tabee.stats.bins import Level
from tabee.surrogate.drivers import Driver
from tabee.threads import single_blas
from tabee.views import export, report, text
from tabee.views.headline import headline
from tabee.views.page import Page
from tabee.views.privacy.masking import Mask
from tabee.views.privacy.policy import Policy
from tabee.views.privacy.survey import Survey
from tabee.views.sheet import Sheet, largest

if TYPE_CHECKING:
    import pandas as pd


def explain_data(data: Data, options: Options, schema_of: SchemaFitter = fit_schema) -> Analysis:
    """The whole way from an input to its analysis: fit, count and score."""
    model, counts = fit_and_count(data, options, schema_of)
    card = score(model, counts)
    rows, k = CountedRows(data, model, counts), card.best_k
    described = dict(zip([k], rows.describe([rows.split(k)], check=False) or [], strict=True))
    return Analysis(card, k, card.options, rows, data.files, {"descriptions": described})


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Reportable):
    """A scorecard and a k, with the rows that were `counted` and what was worked out from them.

    A method without a docstring is described at its namesake in `Explanation`.
    """

    card: Scorecard
    k: int
    options: Options
    counted: CountedRows | None = None
    files: tuple[Path, ...] = ()
    # What does not depend on the scoring, such as the map, is made once for all rescored copies.
    shared: dict[str, Any] = field(default_factory=dict)
    parent: Analysis | None = None  # of a drill-down or a selection
    mask: Mask | None = None  # on the copy that a page or a figure is made from

    def __repr__(self) -> str:
        return text.render(self.facts)

    @cached_property
    def facts(self) -> Summary:
        """All that the views render, as plain data."""
        summary = self.mask.summary if self.mask else summarise
        return summary(self.card, self.k, self.options, self.description)

    @cached_property
    def outcome(self) -> Outcome:
        return outcome(self.card, self.k)

    @property
    def description(self) -> Description:
        return self._describe([self.k])[self.k] or description_from(self.card, self.k)

    @property
    def model(self) -> Model:
        return self.card.model

    @property
    def summary(self) -> str:
        return headline(self.facts)

    @property
    def found(self) -> bool:
        return self.outcome.found or self.facts.found

    @property
    def cohorts(self) -> list[Cohort]:
        return list(self.facts.cohorts)

    @property
    def drivers(self) -> list[Driver]:
        return list(self.model.organisation.drivers) if self.model.organisation else []

    @cached_property
    def stability(self) -> dict[Level, float] | None:
        if self.model.grouping or not isinstance(self.options.clustering, str):
            return None
        names = self.model.partition(self.k).names
        return dict(zip(names, cohort_stability(self.model, self.map_sample, self.k), strict=True))

    @cached_property
    def sweep(self) -> dict[int, Analysis]:
        return {
            k: self if k == self.k else replace(self, k=k, options=replace(self.options, k=(k,)))
            for k in self.card.choices
        }

    def index(self, cohort: Any) -> int:
        """The position in `cohorts` of a cohort given by that position, by its name, or itself."""
        return find_cohort(self.facts.cohorts, cohort)

    def rescore(self, **changes: Any) -> Analysis:
        if fixed := [name for name in changes if name not in RESCORABLE]:
            raise TabeeError(
                f"rescore cannot change {fixed[0]}=; it takes {listing(RESCORABLE, 9)}. For the "
                "other options, use refit."
            )
        card = self.card.rescored(self.options.changed(changes))
        return replace(self, card=card, k=card.best_k, options=card.options)

    def rename(self, names: Mapping[Any, str]) -> Analysis:
        if not hasattr(names, "items"):  # a pandas Series is no Mapping, but serves as one
            raise TabeeError(
                f"rename takes a dict from cohorts to their new names, not a {type(names).__name__}"
                ". Write rename({0: 'a', 1: 'b'})."
            )
        model = self.model.renamed(self.k, {self.index(old): new for old, new in names.items()})
        counted = self.counted and replace(self.counted, model=model)
        return replace(self, card=replace(self.card, model=model), counted=counted)

    def refit(self, **options: Any) -> Analysis:
        settings = self.options.changed(options)
        again = explain_data(self.require_rows("refit").data, settings, self.model.schema.rebinned)
        return replace(again, parent=self.parent)

    def drill(self, cohort: Any, **options: Any) -> Analysis:
        number = self.index(cohort)
        self.model.require_geometry("drill")
        return self._drill(self.require_rows("drill"), number, options)

    def to_sql(self, dialect: str) -> str:
        described, given = self.description, self.model.partition(self.k).names
        names = [name if type(name) is int else str(name) for name in given]
        branches = [
            (rule.predicate, names[n]) for n in described.order if (rule := described.rules[n])
        ]
        if not branches:
            raise TabeeError("no cohort has a rule, so there is no SQL. Use the labels instead.")
        return case_sql(branches, names[described.default], dialect)

    def profile(self) -> pd.DataFrame:
        rows = self.require_rows("profile").in_memory()
        batch, schema = rows.data.source.gather(), self.model.schema
        target = [schema.target] if schema.target and "target" in rows.data.roles else []
        return profile(self.facts, [*target, *schema.columns], batch.table, self.cohorts_of(batch))

    def to_dict(self) -> dict[str, Any]:
        recurrence = None
        with suppress(TabeeError):  # it needs the rows as they were
            recurrence = self.stability and {
                str(name): mean for name, mean in self.stability.items()
            }
        return export.to_dict(self.facts) | {"stability": recurrence}

    def saved(self) -> storage.Saved:
        """All that a file needs in order to open without the rows."""
        described = self._describe(self.card.places)
        verdicts = self.shared.get("verdicts") or asdict(self.mask_for(Policy()).policy.verdicts)
        return storage.Saved(
            self.model, self.card.counts, self.map_sample, self.options, self.k, described, verdicts
        )

    def require_rows(self, what: str) -> CountedRows:
        """The rows, after checking that they still give the stored counts."""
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
                    number: replace(drill, mask=drill.mask_for(policy, self.mask)).facts
                    for number, drill in self._drills(rows.in_memory()).items()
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

    def _drills(self, rows: CountedRows) -> dict[int, Analysis]:
        """The drill-downs into the largest few cohorts, by number."""
        # A user's own clusterer may be slow, and here are many drills.
        method = {} if isinstance(self.options.clustering, str) else {"clustering": "kmeans"}
        drills, whole = {}, replace(self, mask=None)
        for number in sorted(largest(self.facts)):
            with suppress(TabeeError):  # a cohort of one vector cannot be split
                drills[number] = whole._drill(rows, number, method)
        return drills

    def _drill(self, rows: CountedRows, number: int, options: dict[str, Any]) -> Analysis:
        parent, settings = self.cohorts[number], self.options.changed({"k": Options.k} | options)
        data = rows.of_cohort(self.k, number, parent.label)
        if data.source.rows < 2:
            raise TabeeError("this cohort has one row, so it has no sub-patterns.")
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

    def _once[Value](self, name: str, make: Callable[[], Value]) -> Value:
        if name not in self.shared:
            self.shared[name] = make()
        value: Value = self.shared[name]
        return value
