"""How users say where the vectors are: a column, a list of columns, a pattern, or FILE:NAMES."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tabee.errors import TabeeError, listing
from tabee.inputs.column_names import find_column
from tabee.inputs.libraries import is_instance

# One column whose cells are vectors, or a column for each dimension.
VectorColumns = str | tuple[str, ...]


def own_columns(embedding: Any, names: Sequence[str]) -> VectorColumns | None:
    """The columns of the table that `embedding` names, or None if the vectors lie elsewhere."""
    if isinstance(embedding, list | tuple) or is_instance(embedding, "pandas", "Index"):
        are_names = len(embedding) and all(isinstance(name, str) for name in embedding)
        return _each(embedding, names) if are_names else None
    if not isinstance(embedding, str):
        return None
    if embedding not in names:
        if _exists(split_path(embedding)[0]):
            return None
        path = Path(embedding)
        if (path.suffix or len(path.parts) > 1) and not _matches(embedding.split(",")[0], names):
            return None
    return named_columns(embedding, names)


def named_columns(text: str, names: Sequence[str]) -> VectorColumns:
    """The columns that a name, a pattern, or several of them between commas stand for."""
    if text in names or not ("," in text or glob.has_magic(text)):
        return find_column(text, names, "embedding")
    found = _each([part.strip() for part in text.split(",")], names)
    return found if len(found) > 1 else found[0]


def as_tuple(columns: VectorColumns | None) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else columns or ()


def whereabouts(columns: VectorColumns) -> str:
    """How a result says that its vectors came from the table."""
    names = [repr(name) for name in as_tuple(columns)]
    return f"in its column{'s' * (len(names) > 1)} {listing(names)}"


def split_path(given: Any) -> tuple[Any, str | None]:
    """The file and the names in "vectors.csv:emb_*" or "model.h5:items"."""
    if isinstance(given, str) and not _exists(given):
        for colon in re.finditer(r"(?<=..):(?=.)", given):  # not that of a drive, as in C:
            if _exists(given[: colon.start()]):
                return given[: colon.start()], given[colon.end() :]
        if missing := re.fullmatch(r"(.+\.[A-Za-z]\w*):([^/\\]+)", given):
            return missing[1], missing[2]
    return given, None


def numbered(names: Sequence[str]) -> list[str]:
    """The names that run in a series, as emb_0, emb_1 and so on do, if most of them do."""
    stems = [stem(name) for name in names]
    sizes = Counter(stems)
    series = [name for name, prefix in zip(names, stems, strict=True) if sizes[prefix] > 1]
    return series if 2 * len(series) >= len(names) else []


def stem(name: str) -> str:
    """What the names of one series have in common."""
    return re.sub(r"\d+", "0", name)


def _exists(text: str) -> bool:
    # Path.exists raises for a long list of names, and Path.expanduser for one such as "~x".
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def _each(wanted: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    found, known = [], set(names)
    for name in wanted:
        if name in known:
            found.append(name)
        elif glob.has_magic(name):
            found += _by_pattern(name, names)
        else:
            found.append(find_column(name, names, "embedding"))
    return tuple(dict.fromkeys(found))


def _matches(pattern: str, names: Sequence[str]) -> list[str]:
    """Letter case matters only where it tells columns apart."""
    exact = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
    return exact or [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]


def _by_pattern(pattern: str, names: Sequence[str]) -> list[str]:
    found = _matches(pattern, names)
    if not found:
        raise TabeeError(
            f"the embedding's pattern {pattern!r} matches no column. The columns are "
            f"{listing([repr(name) for name in names], 30)}."
        )
    series = set(numbered(found))
    if series and pattern != "*" and (odd := [name for name in found if name not in series]):
        narrower = re.sub(r"\d+", "[0-9]*", glob.escape(min(series)))
        raise TabeeError(
            f"the embedding's pattern {pattern!r} also matches {listing(list(map(repr, odd)))}, "
            f"unlike the numbered dimensions. Narrow it to {narrower!r}, and list any other "
            "dimensions after that, between commas."
        )
    return found
