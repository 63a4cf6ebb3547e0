"""The one exception that tabee raises for bad input, and the wording that its messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tabee.phrases import listed

_on_command_line = False  # not a context variable, which worker threads would not see


class TabeeError(ValueError):
    """Input that tabee cannot use. The message names the cause and the remedy."""


class OtherLengthError(TabeeError):
    """The table and the embedding have different numbers of rows."""


class TooAlikeError(TabeeError):
    """Every vector is the same, so there are no cohorts."""


@contextmanager
def command_line_wording() -> Iterator[None]:
    """Messages made in this block name flags, where they would name Python's keywords."""
    global _on_command_line  # noqa: PLW0603
    _on_command_line = True
    try:
        yield
    finally:
        _on_command_line = False


def worded(in_python: str, on_command_line: str) -> str:
    """The one of two wordings that fits the interface in use."""
    return on_command_line if _on_command_line else in_python


def option(name: str, value: object = "") -> str:
    """An option as the user would type it. Name every option that is also a flag through this.

    >>> option("per_cohort", 2), option("on")
    ('per_cohort=2', 'on=')
    >>> with command_line_wording():
    ...     option("per_cohort", 2), option("on")
    ('--per-cohort 2', '--on')
    """
    return worded(f"{name}={value}", f"--{name.replace('_', '-')} {value}".rstrip())


def load_with_rows(embedding: bool = True) -> str:
    """How to open a saved explanation together with its rows."""
    if not embedding:
        return worded("tabee.load(path, table)", "tabee show FILE TABLE")
    return worded("tabee.load(path, table, embedding)", "tabee show FILE TABLE EMBEDDING")


def listing(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    """The first few items as "a, b and c", or as "a, b and 7 more" out of `total`."""
    return str(listed(items, most, total))


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
