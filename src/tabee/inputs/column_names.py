"""The names of columns: as unique text, and as options give them."""

import difflib
from collections.abc import Iterable, Sequence

from tabee.errors import TabeeError, listing
from tabee.inputs.arrow import valid_text


def as_name(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return valid_text(" ".join(text for part in parts if (text := str(part))))


def as_names(names: object) -> list[str]:
    """One column name or several."""
    if names is None:
        return []
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [as_name(name) for name in names]
    return [as_name(names)]


def unique_names(names: Iterable[object]) -> list[str]:
    """Names as text; the second "a" becomes "a (2)"."""
    texts = [as_name(name) for name in names]
    taken, seen = set(texts), set()
    for position, text in enumerate(texts):
        copy = 1
        while text in seen and texts[position] in taken:
            copy += 1
            texts[position] = f"{text} ({copy})"
        seen.add(text)
        taken.add(texts[position])
    return texts


def find_column(name: object, names: Sequence[str], option: str, whole: str = "the table") -> str:
    """The column that an option names; letter case matters only where it tells two apart."""
    text = as_name(name)
    alike = [text] if text in names else [n for n in names if n.casefold() == text.casefold()]
    if len(alike) == 1:
        return alike[0]
    close = difflib.get_close_matches(text, names, 1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise TabeeError(
        f"{option} names {text!r}, which is not a column of {whole}. "
        f"{hint}Its columns are {listing([repr(n) for n in names], 30)}."
    )
