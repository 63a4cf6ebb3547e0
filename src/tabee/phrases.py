"""Text that remembers which of its parts quote the user's data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

EXAMPLES = " [such as "


class Phrase(str):
    """Its `parts`, joined. A page words it anew from them, with stand-ins for what it may not show.

    An f-string would forget the parts, so join a phrase to other text in another `Phrase`.
    """

    parts: tuple[object, ...]

    def __new__(cls, *parts: object) -> Self:
        phrase = super().__new__(cls, "".join(map(str, parts)))
        phrase.parts = parts
        return phrase

    def __getnewargs__(self) -> tuple[object, ...]:  # type: ignore[override]
        return self.parts


@dataclass(frozen=True)
class Examples:
    """The cells, keys or positions of a few rows."""

    text: str

    def __str__(self) -> str:
        return f"{EXAMPLES}{self.text}]"


def with_examples(text: str, examples: str) -> Phrase:
    return Phrase(text, Examples(examples))


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> Phrase:
    """The first few items as "a, b and c", or as "a, b and 7 more" out of `total`."""
    shown = [*items[:most]]
    if (rest := (len(items) if total is None else total) - len(shown)) > 0:
        shown.append(f"{rest:,} more")
    leading = separated(shown[:-1], ", ")
    return Phrase(*([leading, " and "] if leading else []), *shown[-1:])


def separated(parts: Sequence[object], separator: str) -> Phrase:
    """As `separator.join`, but the parts are remembered."""
    return Phrase(*[piece for part in parts for piece in (separator, part)][1:])
