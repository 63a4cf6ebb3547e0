"""What a result knows of its table's values: how many rows have each, and which columns agree."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Column, Reading, with_flags
from tabee.columns.terms import WORDS
from tabee.inputs.arrow import decoded, to_numpy
from tabee.model.map_sample import MapSample
from tabee.results.scorecard import Scorecard
from tabee.stats.arrays import Floats, Ints
from tabee.stats.bins import FEW_VALUES, RARE_LEVEL_ROWS, Levels, Ranges
from tabee.stats.sampling import subsample
from tabee.stats.significance import NEARLY_ALL

TEXTS_OF_A_WORD = 24


@dataclass(frozen=True, eq=False)
class Survey:
    """A card, with the `cells` of some of its rows or, if those are not at hand, their bins."""

    card: Scorecard
    cells: pa.Table | None = None
    sample: MapSample | None = None

    @cached_property
    def columns(self) -> list[tuple[Column, Floats]]:
        """Each column that a page can spell, with the rows in each of its bins."""
        model, totals = self.card.model, (table.totals for table in self.card.tables)
        columns = [*zip(model.schema.with_target, totals, strict=True)]
        if model.grouping:
            columns.append((model.grouping, self.card.sizes(model.partitions[0].k).astype(float)))
        return [(column, rows) for column, rows in columns if not column.reading.is_length]

    @cached_property
    def names(self) -> dict[str, str]:
        """For each name that a user may give a column by, the column as a page knows it."""
        names = {name: name for name in (*self.card.model.schema.skipped, *self._other_readings)}
        readings = (column.reading for column, _ in self.columns)
        return names | {name: r.origin for r in readings for name in (*r.sources, r.origin)}

    def census(self) -> Iterator[tuple[str, Counter[Any]]]:
        """For each column, at least how many rows have each level, tag, word or single number."""
        for column, rows in self.columns:
            reading, bins = column.reading, column.bins
            if reading.term is not None:
                counts = {reading.term: rows[1]}
            elif isinstance(bins, Levels):
                counts = dict(zip(bins.levels, rows, strict=False))
            else:
                alone = _single_values(bins)
                counts = dict(zip(bins.cuts[alone - 1].tolist(), rows[alone], strict=True))
            # A level that was declared and has no rows is rare, and not unknown.
            yield reading.origin, Counter({value: int(rows) or 1 for value, rows in counts.items()})
        for name, (codes, values) in self._coded_cells.items():
            if len(values) <= FEW_VALUES or name not in self._ranges:
                sizes = np.bincount(codes[codes >= 0], minlength=len(values)).tolist()
                yield name, Counter(dict(zip(values, sizes, strict=True)))

    def words(self) -> Iterator[tuple[Reading, list[str]]]:
        """Each word that explains, with a sample of the texts that hold it, if any are at hand."""
        readings = [column.reading for column, _ in self.columns if column.reading.split == WORDS]
        readable = [reading for reading in readings if self._has(reading)]
        cells = with_flags(self.cells, readable)
        for reading in readings:
            if not self._has(reading):
                yield reading, []
                continue
            # Sorted, so that the order of the rows cannot change the sample.
            texts = decoded(cells[reading.origin].filter(reading.read(cells))).sort()
            yield reading, texts.take(subsample(len(texts), TEXTS_OF_A_WORD)).to_pylist()

    def one_to_one(self, name: str) -> Iterator[str]:
        """The columns whose values go one to one with this one's, on the rows that repeat one."""
        if (ours := self._codes.get(name)) is None or not _repeats(ours[ours >= 0]):
            return
        for other, theirs in self._codes.items():
            known = (ours >= 0) & (theirs >= 0)
            sides = ours[known], theirs[known]
            if other != name and (most := max(map(_repeats, sides))) >= RARE_LEVEL_ROWS:
                both = _repeats(sides[0] * (sides[1].max() + 1) + sides[1])
                fewest, pairs = known.sum() - most, known.sum() - both
                if fewest > 1 and min(both / most, fewest / pairs) >= NEARLY_ALL:
                    yield other

    def _has(self, reading: Reading) -> bool:
        return self.cells is not None and {*reading.sources} <= {*self.cells.column_names}

    @cached_property
    def _ranges(self) -> dict[str, Ranges]:
        return {c.name: c.bins for c, _ in self.columns if isinstance(c.bins, Ranges)}

    @cached_property
    def _other_readings(self) -> dict[str, Reading]:
        """Of the keys and the free texts, which have no bins. Tags are judged one by one."""
        model, texts = self.card.model, self.card.model.schema.texts
        names = filter(None, (*model.schema.identifiers, *texts, *model.on, model.entity))
        return {
            name: Reading(name, "category") for name in names if texts.get(name, WORDS) == WORDS
        }

    @cached_property
    def _coded_cells(self) -> dict[str, tuple[Ints, list[Any]]]:
        """Each row's position among a column's distinct values, or -1 if missing; and those."""
        explaining = {c.name: c.reading for c, _ in self.columns if c.reading.term is None}
        coded = {}
        for name, reading in (self._other_readings | explaining).items():
            if not self._has(reading):
                continue
            cells = decoded(reading.read(self.cells)).dictionary_encode()
            codes = cells.indices.fill_null(-1).to_numpy().astype(np.int64)
            if name not in self._ranges:
                coded[name] = codes, cells.dictionary.to_pylist()
                continue
            # An amount's edges are mostly round numbers between its values, and tell of none.
            values, cuts = to_numpy(cells.dictionary.drop_null())[0], self._ranges[name].cuts
            if 2 * np.isin(cuts, values).sum() > len(cuts):
                coded[name] = codes, values.tolist()
        return coded

    @cached_property
    def _codes(self) -> Mapping[str, Ints]:
        """A number for each sampled row's value, or -1 where that is not known."""
        if self.sample is None:
            return {name: codes for name, (codes, _) in self._coded_cells.items()}
        model, codes = self.card.model, {}
        columns = (*model.schema.with_target, model.grouping)
        for column, coded in zip(columns, (*self.sample.codes, self.sample.labels[0]), strict=True):
            if column and column.reading.text is None:
                bins = column.bins
                single = range(bins.other) if isinstance(bins, Levels) else _single_values(bins)
                codes[column.name] = np.where(np.isin(coded, single), coded.astype(np.int64), -1)
        return codes


def _single_values(bins: Ranges) -> Ints:
    """The bins that hold one value, which lies between two equal cuts."""
    return np.flatnonzero(bins.cuts[1:] == bins.cuts[:-1]) + 1


def _repeats(codes: Ints) -> int:
    return len(codes) - len(np.unique(codes))
