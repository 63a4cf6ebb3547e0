"""Predicates as SQL that runs on the user's table as it is."""

import re
from collections.abc import Sequence

from tabee.errors import TabeeError, listing
from tabee.rules.predicates import Predicate

DIALECTS = ("duckdb", "postgres", "spark", "bigquery", "snowflake", "snowflake-quoted")


def to_sql(predicate: Predicate, dialect: str = "duckdb") -> str:
    """An expression that is true on the rows of `predicate.mask`, and false on all others."""
    return f"COALESCE({_test(predicate, dialect)}, FALSE)"


def case_sql(
    branches: Sequence[tuple[Predicate, str | int]], default: str | int, dialect: str = "duckdb"
) -> str:
    """An expression for the name of the first predicate that holds, or else `default`.

    The names are whole numbers if all of them are, and otherwise text.
    """
    from tabee.rules.sql.values import literal

    engine = _engine(dialect)
    as_text = any(isinstance(name, str) for name in [default, *(name for _, name in branches)])

    def name_sql(name: str | int) -> str:
        return literal(str(name) if as_text else name, engine).sql(engine)

    if not branches:
        return name_sql(default)
    whens = [
        f"  WHEN {_test(predicate, dialect)} THEN {name_sql(name)}" for predicate, name in branches
    ]
    return "\n".join(["CASE", *whens, f"  ELSE {name_sql(default)}", "END"])


def _test(predicate: Predicate, dialect: str) -> str:
    from sqlglot import exp

    from tabee.rules.sql.conditions import condition

    engine = _engine(dialect)
    test = condition(predicate, engine)
    if dialect == "snowflake":
        # It stores a name that was not quoted in upper case, which SQLAlchemy shows in lower case.
        readings = (leaf.reading for leaf in predicate.conditions)
        twins = {name for reading in readings if reading.twin for name in reading.sources}
        for name in test.find_all(exp.Identifier):
            if re.fullmatch("[a-z_][a-z0-9_$]*", name.this) and name.this not in twins:
                name.set("this", name.this.upper())
    return test.sql(engine)


def _engine(dialect: str) -> str:
    if dialect not in DIALECTS:
        choices = listing([*map(repr, DIALECTS)], len(DIALECTS))
        raise TabeeError(f"tabee writes no SQL for the dialect {dialect!r}. It knows {choices}.")
    return dialect.removesuffix("-quoted")
