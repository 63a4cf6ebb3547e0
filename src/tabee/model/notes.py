"""What a run discloses: its sampling, and anything odd about the levels or the vectors."""

import unicodedata
from collections.abc import Iterator

from tabee.columns.schema import Schema
from tabee.columns.values import column_title
from tabee.errors import counted, listing, option
from tabee.model.count import Counts
from tabee.model.dependence import Dependence
from tabee.phrases import with_examples
from tabee.stats.bins import Levels
from tabee.stats.units import Units


def of_sample(rows: int, partial: bool, clustered: bool) -> Iterator[str]:
    if partial:
        yield (
            f"{'Bins and cohorts' if clustered else 'Bins'} were fitted on a random sample of "
            f"{rows:,} rows; the counts cover every row."
        )


def of_units(dependence: Dependence, units: Units, discounted: bool) -> Iterator[str]:
    """Which rows counted as one. That is said only if it `discounted` some column's evidence."""
    figures = f"({len(units):,} distinct in {len(units.labels):,} rows examined)"
    key, in_tests = listing([*map(column_title, dependence.key)]), "in the tests against chance"
    if discounted and units.matter and dependence.declared:
        yield f"The rows of one {key} {figures} count as a single row {in_tests}."
    elif discounted and units.matter and key and not dependence.lookup:
        yield (
            f"Rows with the same {key} have like vectors {figures}, so they count as a single row "
            f"{in_tests}. To choose which rows belong together, use {option('unit')}."
        )
    elif discounted and units.matter:
        yield f"Vectors repeat {figures}, so the copies of one count as a single row {in_tests}."
    if slow := dependence.slow:
        yield (
            f"Like the vectors, {listing([column_title(name) for name in slow])} "
            f"{'change' if slow[1:] else 'changes'} slowly from row to row. That alone makes "
            f"unrelated series look related, so stretches of {dependence.block:,} rows count as "
            f"one in {'their' if slow[1:] else 'its'} tests."
        )


def of_projection() -> Iterator[str]:
    yield (
        "The columns make the PCA, so they tell its cohorts apart by construction. A strong rule "
        "describes a cohort well; it does not show that the cohort is a natural group."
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
        if alike := next((group for group in spellings.values() if len(group) > 1), None):
            names.append(repr(column.name))
            examples.append(alike)
    if names:
        yield with_examples(
            f"Some values of {listing(names)} differ only in letter case, spacing or the like, and "
            "are counted apart. Spell them alike if they mean the same.",
            listing([repr(level) for level in examples[0]]),
        )
