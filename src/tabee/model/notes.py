"""What a run discloses: its sampling, and anything odd about the levels or the vectors."""

import unicodedata
from collections.abc import Iterator, Sequence

from tabee.clustering.fit import Clustering
from tabee.columns.schema import Schema
from tabee.columns.values import column_title
from tabee.errors import counted, listing
from tabee.model.count import Counts
from tabee.phrases import with_examples
from tabee.stats.bins import Levels
from tabee.stats.repeats import FEW_VECTORS


def of_sample(rows: int, partial: bool, clustered: bool) -> Iterator[str]:
    if partial:
        yield (
            f"{'Bins and cohorts' if clustered else 'Bins'} were fitted on a random sample of "
            f"{rows:,} rows; the counts cover every row."
        )


def of_clustering(clustering: Clustering, repeats_discounted: bool) -> Iterator[str]:
    yield from clustering.notes
    distinct, sampled = clustering.repeats.distinct, len(clustering.inside)
    if repeats_discounted:
        yield (
            f"Vectors repeat ({distinct:,} distinct in {sampled:,} rows examined), so the copies "
            "of one count as a single row in the tests against chance."
        )
    elif distinct <= min(FEW_VECTORS, sampled / 2):
        yield (
            f"The rows share just {distinct} vectors, so the cohorts describe those vectors and "
            "need not hold for others."
        )


def of_projection() -> Iterator[str]:
    yield (
        "The columns make the PCA, so they tell its cohorts apart by construction. A strong rule "
        "describes a cohort well; it does not show that the cohort is a natural group."
    )


def of_slow_columns(names: Sequence[str]) -> Iterator[str]:
    if names:
        yield (
            f"Like the vectors, {listing([column_title(name) for name in names])} "
            f"{'change' if names[1:] else 'changes'} slowly from row to row. That alone makes "
            "unrelated series look related, so it was not taken as evidence."
        )


def of_counts(counts: Counts) -> Iterator[str]:
    if outliers := len(counts.outliers):
        yield with_examples(
            f"{counted(outliers, 'stray vector')} far from the rest did not shape the cohorts; see "
            "outliers.",
            f"rows {listing(counts.outliers[:5].tolist(), total=outliers)}",
        )
    if counts.zero_vectors:
        yield (
            f"{counted(counts.zero_vectors, 'zero vector')} had no direction for the cosine, and "
            "stayed at the origin."
        )


def of_levels(schema: Schema) -> Iterator[str]:
    """Levels that look alike. They are not merged, since the model may have told them apart."""
    names, examples = [], []
    for column in schema.columns:
        levels = column.bins.levels if isinstance(column.bins, Levels) else ()
        spellings: dict[str, list[str]] = {}
        for level in (level for level in levels if isinstance(level, str)):
            folded = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
            spellings.setdefault(folded, []).append(level)
        if alike := next((own for own in spellings.values() if len(own) > 1), None):
            names.append(repr(column.name))
            examples.append(alike)
    if names:
        yield with_examples(
            f"Some values of {listing(names)} differ only in letter case, spacing or the like, and "
            "are counted apart. Spell them alike if they mean the same.",
            listing([repr(level) for level in examples[0]]),
        )
