"""Recognise a lookup table, which gives all the rows of one key the same vector by design."""

from collections.abc import Iterator

import numpy as np

from tabee.checks.audit.case import Case
from tabee.probing.features import level_numbers
from tabee.stats.arrays import Ints
from tabee.stats.bins import FEW_VALUES


def lookup_keys(case: Case) -> Iterator[Ints]:
    """The levels of each key that decides the vector, on the sample less its outliers.

    The explanation's entity has one vector for each key and one key for each vector. A collapsed
    lookup has only the first, so it is searched for here.
    """
    table, inside, vectors = case.model.batch.table, case.model.inside, case.model.vectors
    entity = case.explained and case.explained.model.entity
    if names := case.data.on or [*filter(None, [entity])]:
        parts = [level_numbers(table[name])[inside] for name in names]
        yield np.unique(parts, axis=1, return_inverse=True)[1].ravel()
        return
    identifiers = (level_numbers(table[name]) for name in case.sample.schema.identifiers)
    labels = (own.labels for own in case.features.values() if own.labels is not None)
    for levels in (*identifiers, *labels):
        _, first, own = np.unique(levels[inside], return_index=True, return_inverse=True)
        if FEW_VALUES < len(first) < len(own) and np.array_equal(vectors, vectors[first][own]):
            yield own
