"""Rows that repeat a vector, such as one customer's orders, are not independent evidence."""

import numpy as np

from tabee.stats.arrays import Floats, Ints

# An embedding with this few distinct vectors encodes categories (three columns of 3, 3 and 4
# levels, say). One with more is taken to encode individuals, who each have several rows.
FEW_VECTORS = 36
MANY_ROWS = 20  # copies from which a vector may be a category, or pairs that prove an agreement
NEGLIGIBLE = 0.1  # repeats that inflate a test statistic by less than this share are ignored


def fingerprints(points: Floats) -> Ints:
    """A hash of each point. It ignores the last digits, which differ between a model's batches."""
    step = 1e-5 * float(np.abs(points).mean()) or 1.0
    mixers = np.random.default_rng(0).integers(2**62, size=points.shape[1])
    hashes: Ints = np.einsum("ij,j->i", np.rint(points / step).astype(np.int64), mixers)
    return hashes


def units(points: Floats) -> Ints:
    """For each row, the index of the first row with the same vector.

    Rows whose vector stands for a category count as independent, and keep their own index.
    """
    _, first, vector, copies = np.unique(fingerprints(points), True, True, True)
    return np.where(_stands_for_a_category(copies)[vector], np.arange(len(points)), first[vector])


class Repeats:
    """The repeated vectors in a sample of an embedding that has `rows` rows in all."""

    def __init__(self, points: Floats, rows: int) -> None:
        _, vector, copies = np.unique(fingerprints(points), return_inverse=True, return_counts=True)
        self.distinct = len(copies)
        self._copies = np.where(_stands_for_a_category(copies), 1, copies)[vector]
        self._duplicates_per_row = (
            float((self._copies - 1).mean()) * (rows - 1) / max(len(points) - 1, 1)
        )
        repeated = np.flatnonzero(self._copies > 1)
        repeated = repeated[np.argsort(vector[repeated], kind="stable")]
        same = vector[repeated[1:]] == vector[repeated[:-1]]
        self._pairs = repeated[1:][same], repeated[:-1][same]

    @property
    def independent(self) -> Floats:
        """What each sampled row is worth, if all copies of a vector add up to one row."""
        worth: Floats = 1 / self._copies
        return worth

    @property
    def matter(self) -> bool:
        """Whether there are enough duplicates to inflate a significance test."""
        return self._duplicates_per_row > NEGLIGIBLE

    def agreement(self, codes: Ints) -> float:
        """How far a column's values agree among the copies of a vector: 0 by chance, 1 always."""
        by_chance = np.square(np.bincount(codes) / len(codes)).sum()
        if by_chance == 1:
            return 0.0
        first, second = self._pairs
        return float(((codes[first] == codes[second]).mean() - by_chance) / (1 - by_chance))

    def fixes(self, codes: Ints) -> bool:
        """Whether rows that share a vector nearly always share this column's value."""
        by_chance = np.square(np.bincount(codes) / len(codes)).sum()
        return len(self._pairs[0]) * (1 - by_chance) >= MANY_ROWS and self.agreement(codes) > 0.95

    def weights(self, codes: Ints) -> Floats | None:
        """What each sampled row is worth as evidence about a column; None if each counts fully.

        The copies of a vector add up to one row when the column is constant among them.
        """
        agreement = self.agreement(codes)
        if agreement * self._duplicates_per_row <= NEGLIGIBLE:
            return None
        worth: Floats = 1 / (1 + agreement * (self._copies - 1))
        return worth


def _stands_for_a_category(copies: Ints) -> Ints:
    """Mask of the distinct vectors whose duplicate rows are independent in the significance test.

    `copies` holds each vector's number of rows. Those in the mask are the much-repeated vectors of
    an embedding that has only a few dozen, or the odd one (a placeholder, say) among vectors that
    otherwise do not repeat.
    """
    if len(copies) <= FEW_VECTORS:
        return np.full(len(copies), copies.mean() >= min(MANY_ROWS, len(copies)))
    common = copies >= max(MANY_ROWS, copies.sum() / FEW_VECTORS)
    categories: Ints = common & (copies[~common].mean() < 1.1)
    return categories
