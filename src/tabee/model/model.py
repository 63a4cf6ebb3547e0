"""What fitting gives: all that is needed to put any row in its cohorts and its bins."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tabee.backends.batch import Batch
from tabee.clustering.fit import Geometry
from tabee.clustering.shapes import Shape
from tabee.columns.readings import Column
from tabee.columns.schema import Schema
from tabee.errors import TabeeError, listing
from tabee.model.dependence import Dependence
from tabee.model.organisation import Organisation
from tabee.model.row_order import Misalignment
from tabee.options import Options
from tabee.stats.arrays import Floats, Ints
from tabee.stats.bins import Level
from tabee.stats.units import Units
from tabee.transforms.control import Control
from tabee.transforms.projection import Projection

LEFT_OUT = 255  # the raw label for a table row that was not explained


@dataclass(frozen=True, eq=False)
class Partition:
    """One way to split the rows, and how the clusterer's raw labels become cohort numbers.

    names: its cohorts, in order of number.
    slot: its index among the clusterer's partitions.
    labels: each cohort's raw label.
    """

    names: tuple[Level, ...]
    slot: int
    labels: Ints
    shape: Shape | None

    @property
    def k(self) -> int:
        return len(self.names)

    @property
    def pockets(self) -> int:
        """How many of the last cohorts are pockets."""
        return self.shape.pockets if self.shape else 0

    def number(self, raw_labels: Ints) -> Ints:
        """Each row's cohort, from labels of shape (partitions, rows); -1 for rows left out."""
        lookup = np.zeros(LEFT_OUT + 1, np.intp)
        lookup[self.labels], lookup[LEFT_OUT] = np.arange(self.k), -1
        numbers: Ints = lookup.take(raw_labels[self.slot])
        return numbers


@dataclass(frozen=True, eq=False)
class Model:
    """The bins of the columns, and the cohorts for every k. It holds no rows.

    geometry: what is known of the embedding, if there was one.
    grouping: for cohorts that the user gave, the column of their labels.
    dependence: which rows are separate evidence.
    independent: for a column that is alike within units, the sampled counts to test.
    constant_per_vector: the columns that are the same on all rows that share a vector.
    organisation: the drivers, if there was an embedding.
    projection: for a table without an embedding, the PCA that gives each row its vector.
    control: the effect that is taken out of every vector before anything else.

    The remaining fields come from `Data`, and outlast it in a saved file.
    """

    options: Options
    schema: Schema
    partitions: tuple[Partition, ...]
    geometry: Geometry | None
    grouping: Column | None
    independent: Mapping[str, Floats]
    constant_per_vector: tuple[str, ...]
    matched: str | None
    on: tuple[str, ...]
    parent: str
    dimensions: tuple[str, ...]
    notes: tuple[str, ...]
    organisation: Organisation | None = None
    control: Control | None = None
    projection: Projection | None = None
    dependence: Dependence = field(default_factory=Dependence)

    @property
    def misalignment(self) -> Misalignment | None:
        return self.organisation.misalignment if self.organisation else None

    @property
    def entity(self) -> str | None:
        return self.dependence.entity

    @property
    def unit(self) -> str | None:
        """The column that the user gave as `unit=`, unless it is the `on=` key as well."""
        key, on = self.dependence.key, {name.casefold() for name in self.on}
        return key[0] if self.dependence.declared and key[0].casefold() not in on else None

    @property
    def barred(self) -> set[str]:
        """The columns that are counted, but may explain nothing."""
        names = {*(self.control.names if self.control else ())}
        return names | {c.name for c in self.schema.columns if c.reading.origin in names}

    def controlled(self, batch: Batch) -> Batch:
        """The batch with the vectors that the geometry takes."""
        batch = self.projection.apply(batch) if self.projection else batch
        return self.control.apply(batch) if self.control else batch

    def units(self, batch: Batch, rows: int = 0) -> Units:
        """The units of a batch that was sampled from a table of this many `rows`."""
        points = self.points(batch) if self.dependence.copies and self.geometry else None
        units = self.dependence.units(batch, points, rows)
        return self.dependence.with_exemptions(units, self.schema.columns)

    def points(self, batch: Batch) -> Floats:
        """The batch's vectors in the space of the cohorts."""
        vectors, space = self.controlled(batch).vectors, self.require_geometry("this").space
        assert vectors is not None
        return space.place(vectors.read(slice(0, len(batch))))[0]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of raw labels in each of the clusterer's partitions."""
        return self.geometry.assigner.sizes if self.geometry else (self.partitions[0].k,)

    def partition(self, k: int) -> Partition:
        return next(partition for partition in self.partitions if partition.k == k)

    def places(self, *partitions: Partition) -> Ints:
        """Where the cohorts of these partitions lie in arrays that stack all the raw labels."""
        return np.concatenate([p.labels + sum(self.sizes[: p.slot]) for p in partitions])

    def renamed(self, k: int, new_names: Mapping[int, str]) -> Model:
        """With new names for some cohorts of one k, by their numbers."""
        names = tuple(new_names.get(n, old) for n, old in enumerate(self.partition(k).names))
        valid = all(isinstance(name, str) and name.strip() for name in new_names.values())
        if not valid or len({*map(str, names)}) < k:
            raise TabeeError(
                f"the cohorts would be named {listing([*map(repr, names)], 10)}. Give each a text "
                "of its own."
            )
        partitions = (replace(p, names=names) if p.k == k else p for p in self.partitions)
        return replace(self, partitions=tuple(partitions))

    def require_geometry(self, what: str) -> Geometry:
        if self.geometry is None:
            raise TabeeError(
                f"{what} needs an embedding, and these cohorts were explained without one. Pass it "
                "too: tabee.explain(table, embedding, cohorts=...)."
            )
        return self.geometry
