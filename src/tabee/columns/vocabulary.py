"""Choose the words and tags that set cohorts apart. Each becomes a true-or-false column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tabee.columns import terms
from tabee.columns.readings import Column, Reading
from tabee.columns.schema import Schema, Skip, fit_bins
from tabee.inputs.arrow import decoded
from tabee.options import Options
from tabee.stats import significance
from tabee.stats.arrays import Floats, Ints
from tabee.stats.bins import FEW_VALUES, Level, Levels
from tabee.stats.sampling import subsample
from tabee.stats.significance import NEARLY_ALL, SMALL_SAMPLE

TERMS_PER_COHORT = 6  # a rule uses four at most, and some of the best say the same thing
MOST_TERMS = 96  # of one column; each is counted on every row
FEW_TAGS = 32  # so few are all kept, for contrasts and for single rows
# A word on this share of the other rows, such as "the", gives way to one that is nearly as good.
EVERYDAY, NEARLY_AS_GOOD = 0.1, 0.85
_MOST_BYTES, _ENOUGH_ROWS = 1 << 23, 2048  # long texts are thinned to bound the time
_FLAG = Levels((False, True))


def with_terms(
    schema: Schema, sample: pa.Table, members: Floats, worth: Floats, options: Options
) -> Schema:
    """The schema with columns for the terms of its `texts`, and for each free text's length.

    members: of shape (cohorts, rows), whether each sampled row is in each cohort, of any k.
    worth: each row's weight in a test: less than 1 where vectors repeat.
    """
    level = significance.ALPHA / 2 / len(schema.texts)
    columns = {column.name: column for column in schema.columns}
    skipped, converted = dict(schema.skipped), dict(schema.converted)
    for name, split in schema.texts.items():
        derived = _flags(name, split, decoded(sample[name]), members, worth, level)
        if not derived:
            continue
        if name in columns and _is_replaced(columns[name], split, sample):
            del columns[name]
            skipped[name] = Skip.IDENTIFIER if split == terms.WORDS else Skip.NESTED
        if split == terms.WORDS and name not in columns:
            derived += _length(name, sample, options)
        columns |= {c.name: c for c in derived if c.name not in sample.column_names}
        converted[name] = f"split into {'words' if split == terms.WORDS else 'tags'}"
    return replace(schema, columns=(*columns.values(),), skipped=skipped, converted=converted)


def _is_replaced(category: Column, split: str, sample: pa.Table) -> bool:
    """Whether its levels are only the combinations of tags, or the few texts that recur."""
    if split == terms.LIST:
        return True
    bins = category.bins
    assert isinstance(bins, Levels)
    is_open = bool((category.encode(sample) == bins.other).any())
    few = len(bins.levels) <= FEW_VALUES
    return few and is_open if split == terms.WORDS else is_open or not few


def _length(name: str, sample: pa.Table, options: Options) -> list[Column]:
    reading, rows = Reading.of_length(name), len(sample)
    varies = len(reading.read(sample).unique()) > 1
    return [fit_bins(reading, sample, rows, rows, options, kept=True)] if varies else []


def _flags(
    name: str, split: str, cells: pa.Array, members: Floats, worth: Floats, level: float
) -> list[Column]:
    most = max(_ENOUGH_ROWS, len(cells) * _MOST_BYTES // (cells.nbytes or 1))
    rows = subsample(len(cells), most)
    held, vocabulary = _vocabulary(cells.take(rows) if most < len(cells) else cells, split)
    if not vocabulary:
        return []
    chosen = _telling(held, members[:, rows], worth[rows], level, split == terms.WORDS)
    # Terms that are kept for being common are chosen without the cohorts, so they add no optimism.
    commonest = np.argsort(-held.sum(axis=0), kind="stable").tolist()
    if split != terms.WORDS and len(vocabulary) <= FEW_TAGS:
        chosen += commonest
    readings = (Reading.of_term(name, split, vocabulary[j]) for j in chosen or commonest[:1])
    return [Column(reading, _FLAG, searched=len(vocabulary)) for reading in dict.fromkeys(readings)]


def _vocabulary(cells: pa.Array, split: str) -> tuple[Any, list[Level]]:
    """The terms that may explain, in order, and the sparse (rows, terms) incidence matrix."""
    if cells.null_count == len(cells):
        return None, []
    held, found = terms.index(cells, split, SMALL_SAMPLE)
    counts = np.bincount(held.indices)
    places = {term: j for j, term in enumerate(found) if counts[j] <= len(cells) - SMALL_SAMPLE}
    needless: set[Level | None] = {None, ""}
    for term, j in places.items():
        if terms.is_gram(term, split):
            parts = (part for part in (str(term)[1:], str(term)[:-1]) if part in places)
            needless.update(p for p in parts if counts[j] >= NEARLY_ALL * counts[places[p]])
        elif split == terms.WORDS and len(str(term)) == 1 and not str(term).isalnum():
            needless.add(term)  # a mark that belongs to an emoji
    # Ties go to the first, and a long word tends to say more: "parcel", rather than "is".
    vocabulary = sorted(places.keys() - needless, key=lambda term: (-len(str(term)), term))
    return held[:, [places[term] for term in vocabulary]].astype(np.float32), vocabulary


def _telling(held: Any, members: Floats, worth: Floats, level: float, words: bool) -> list[int]:
    """Each cohort's best terms among those that beat chance at this `level`; the best first."""
    weighted = members * worth
    hits, matches = (held.T @ weighted.T).T.astype(float), (held.T @ worth).astype(float)
    sizes, rows = weighted.sum(axis=1, dtype=float)[:, None], worth.sum(dtype=float)
    spread = sizes * (rows - sizes) * matches * (rows - matches)
    correlation = (hits * rows - sizes * matches) / np.sqrt(spread.clip(1))
    elsewhere = (matches - hits) / (rows - sizes).clip(1)
    needed = np.log(hits.size / level)
    ranked = []
    for cohort, scores in enumerate(correlation):
        best: Ints = np.argsort(-scores, kind="stable")[: 2 * TERMS_PER_COHORT]
        figures = [(hits[cohort, j], matches[j], sizes[cohort, 0], rows) for j in best]
        best = best[[significance.surprise(*map(round, table)) > needed for table in figures]]
        if words:
            best = _without_everyday(best, scores, elsewhere[cohort])
        ranked += [(rank, -scores[j], int(j)) for rank, j in enumerate(best[:TERMS_PER_COHORT])]
    kept = [*dict.fromkeys(j for _, _, j in sorted(ranked))][:MOST_TERMS]
    return sorted(kept, key=lambda j: -correlation[:, j].max())


def _without_everyday(words: Ints, scores: Floats, elsewhere: Floats) -> Ints:
    as_good = scores[words] >= NEARLY_AS_GOOD * scores[words, None]
    rarer = elsewhere[words] < elsewhere[words, None] / 2
    replaced = (elsewhere[words] >= EVERYDAY) & (as_good & rarer).any(axis=1)
    telling: Ints = words[~replaced]
    return telling
