"""In a wide table, the columns that are worth a search for each cohort."""

from collections.abc import Sequence

import numpy as np

from tabee.stats.arrays import Floats, Ints, blocks

KEPT_COLUMNS = 32  # a rule uses four at most
_COLUMNS_AT_A_TIME = 256


def telling_columns(codes: Sequence[Ints] | Ints, labels: Ints, k: int) -> Ints:
    """For each cohort, the columns whose bins differ most from the rest's, beyond chance."""
    parts = blocks(len(codes), _COLUMNS_AT_A_TIME)
    scores = np.hstack([_excess(codes[part], labels.astype(np.int32), k) for part in parts])
    return np.sort(np.argsort(-scores, axis=1, kind="stable")[:, :KEPT_COLUMNS])


def _excess(codes: Sequence[Ints] | Ints, labels: Ints, k: int) -> Floats:
    """Pearson's χ² for each cohort and column, less what chance gives it."""
    sizes = np.array([int(column.max()) + 1 for column in codes])
    cells = [
        np.bincount(column * np.int32(k) + labels, minlength=size * k)
        for column, size in zip(codes, sizes, strict=True)
    ]
    counts = np.concatenate(cells, dtype=np.float32).reshape(-1, k)
    totals, share = counts.sum(axis=1, keepdims=True), np.bincount(labels, None, k) / len(labels)
    variance = totals * share * (1 - share)
    damping = 1 / (variance + 1)  # one row in a nearly empty cell proves nothing
    terms = (np.square(counts - totals * share) - 2 * variance) * damping
    excess: Floats = np.add.reduceat(terms, sizes.cumsum() - sizes).T
    return excess
