"""What every check may look at."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tabee.api.analysis import Analysis
from tabee.backends.batch import Batch
from tabee.checks.audit import thresholds
from tabee.checks.audit.giveaways import find_giveaways
from tabee.checks.audit.losses import Outcomes, read_outcomes
from tabee.data.record import Data
from tabee.probing.evaluation import Embedded, Evaluation
from tabee.probing.features import Feature
from tabee.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Case:
    """One embedding under audit.

    Attributes:
        explanation: None when the vectors are too alike to cluster.
        sensitive: The names of the sensitive columns.
        narrowed: Whether the user chose which columns to look at.
    """

    data: Data
    sample: Evaluation
    explanation: Analysis | None
    sensitive: tuple[str, ...]
    narrowed: bool

    @property
    def model(self) -> Embedded:
        return self.sample.models[0]

    @cached_property
    def features(self) -> dict[str, Feature]:
        return {own.name: own for own in self.sample.features}

    @cached_property
    def coverage(self) -> dict[str, float]:
        return self.model.coverage(self.sample.features)

    @cached_property
    def _origins(self) -> dict[str, str]:
        columns = self.explanation.model.schema.columns if self.explanation else ()
        return {column.name: column.reading.origin for column in columns}

    def own_columns(self, names: Iterable[str]) -> tuple[str, ...]:
        """Explaining columns as the table knows them: a text once, for all its words."""
        return tuple(dict.fromkeys(self._origins.get(name, name) for name in names))

    @cached_property
    def has_signal(self) -> bool:
        target = [self.model.recover(self.sample.target)] if self.sample.target else []
        recovered = max([0, *self.coverage.values(), *target]) >= thresholds.RECOVERABLE
        return recovered or bool(
            self.explanation
            and (self.explanation.found or self.explanation.model.constant_per_vector)
        )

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
        assert self.explanation is not None
        model = self.explanation.model
        vectors = model.controlled(batch).vectors
        assert vectors is not None
        space = model.require_geometry("the audit").space
        return space.place(vectors.read(slice(0, len(batch))))[0]
