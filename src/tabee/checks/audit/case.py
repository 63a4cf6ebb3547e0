"""What every check may look at."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from tabee.backends.batch import Batch
from tabee.checks.audit import thresholds
from tabee.checks.audit.giveaways import find_giveaways
from tabee.checks.audit.losses import Outcomes, read_outcomes
from tabee.data.record import Data
from tabee.model.model import Model
from tabee.model.rows import CountedRows
from tabee.probing.evaluation import Embedded, Evaluation
from tabee.probing.features import Feature
from tabee.results.scorecard import Scorecard
from tabee.results.summary import Summary, summarise
from tabee.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Explained:
    """The embedding's cohorts: the scores of every k, the `summary` of one, and their `rows`."""

    card: Scorecard
    summary: Summary
    rows: CountedRows

    @property
    def model(self) -> Model:
        return self.card.model

    def at(self, k: int) -> Explained:
        """The same for another k that was tried."""
        if k == self.summary.k:
            return self
        (rules,) = self.rows.describe([self.rows.split(k)], check=False) or []
        return replace(self, summary=summarise(self.card, k, self.card.options, rules))

    def cohorts_of(self, batch: Batch) -> Ints:
        return self.rows.cohort_of(self.summary.k)(batch)


@dataclass(frozen=True, eq=False)
class Case:
    """One embedding under audit.

    Attributes:
        explained: None when the vectors are too alike to cluster.
        sensitive: The names of the sensitive columns.
        narrowed: Whether the user chose which columns to look at.
    """

    data: Data
    sample: Evaluation
    explained: Explained | None
    sensitive: tuple[str, ...]
    narrowed: bool

    @property
    def model(self) -> Embedded:
        return self.sample.models[0]

    @cached_property
    def features(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.sample.features}

    @cached_property
    def coverage(self) -> dict[str, float]:
        return self.model.coverage(self.sample.features)

    @cached_property
    def _origins(self) -> dict[str, str]:
        columns = self.explained.model.schema.columns if self.explained else ()
        return {column.name: column.reading.origin for column in columns}

    def origins_of(self, names: Iterable[str]) -> tuple[str, ...]:
        """The table's columns behind some explaining ones: a text once, for all its words."""
        return tuple(dict.fromkeys(self._origins.get(name, name) for name in names))

    @cached_property
    def has_signal(self) -> bool:
        target = [self.model.recover(self.sample.target)] if self.sample.target else []
        recovered = max([0, *self.coverage.values(), *target]) >= thresholds.RECOVERABLE
        if recovered or not self.explained:
            return recovered
        summary, choices = self.explained.summary, self.explained.card.choices
        return summary.found or choices[summary.k].found or bool(summary.constant_per_vector)

    @cached_property
    def giveaways(self) -> dict[str, float]:
        return find_giveaways(self.sample) if self.sample.target and self.features else {}

    @cached_property
    def outcomes(self) -> Outcomes | None:
        """How the downstream model did, if the user said."""
        given = {"errors", "predictions"} & set(self.data.roles)
        return read_outcomes(self.data, self.sample) if given else None

    def as_clustered(self, batch: Batch) -> Floats:
        """Some rows' points in the space of the cohorts, and so less any controlled effect."""
        assert self.explained is not None
        return self.explained.model.points(batch)
