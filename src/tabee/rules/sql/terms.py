"""Words and tags in SQL, found as `columns.terms` finds them."""

import functools
import itertools
import sys
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from tabee.columns import terms
from tabee.columns.readings import Reading
from tabee.rules.sql.values import Sql, call, literal, refusal


def has_term(column: Sql, reading: Reading, dialect: str) -> Sql:
    """True where a cell has the reading's term, and false or NULL elsewhere."""
    term, split = reading.term, reading.split
    assert term is not None
    assert split is not None
    if split == terms.LIST:
        return exp.ArrayContains(
            this=column, expression=literal(term, dialect), ensure_variant=True
        )
    if dialect == "snowflake":
        reason = "its regular expressions cannot split text alike"
        raise refusal(reading, dialect, reason, "Split it into a list")
    letters = _letter_ranges() if dialect == "postgres" else terms.LETTERS
    pattern = literal(terms.pattern(str(term), split, letters), dialect)
    text = _lowered(column, str(term), dialect) if split == terms.WORDS else column
    return exp.RegexpLike(this=text, expression=pattern)


def _lowered(column: Sql, word: str, dialect: str) -> Sql:
    """The text in lower case, as far as this word's letters go.

    DuckDB lowers as Arrow does. Others go by a locale, and differ beyond ASCII, as on İ and Σ.
    """
    low = {c: small for c, small in _small_letters().items() if small in word or c in word.upper()}
    if low and dialect != "duckdb":
        capitals, smalls = (literal("".join(side), dialect) for side in (low, low.values()))
        column = call("TRANSLATE", column, capitals, smalls)
    return exp.Lower(this=column)


@functools.cache
def _small_letters() -> dict[str, str]:
    """Arrow's lower case of each capital beyond ASCII."""
    capitals = [c for c in map(chr, range(128, sys.maxunicode)) if c.lower() != c]
    return dict(zip(capitals, pc.utf8_lower(pa.array(capitals)).to_pylist(), strict=True))


@functools.cache
def _letter_ranges() -> str:
    """`terms.LETTERS` spelled out. PostgreSQL has only [:alnum:], which lacks combining marks."""
    every = map(chr, range(sys.maxunicode))
    known = [c for c in every if unicodedata.category(c) not in ("Cn", "Cs")]  # gaps join ranges
    is_letter = pc.match_substring_regex(pa.array(known), f"[{terms.LETTERS}]").to_pylist()
    groups = itertools.groupby(zip(known, is_letter, strict=True), lambda pair: pair[1])
    runs = [[c for c, _ in run] for are_letters, run in groups if are_letters]
    return "".join(f"{run[0]}-{run[-1]}" if run[1:] else run[0] for run in runs)
