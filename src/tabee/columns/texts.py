"""Which columns hold free text or tags, as opposed to codes or vectors."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns import terms
from tabee.columns.schema import Schema, Skip
from tabee.data.record import Data
from tabee.inputs.arrow import decoded, is_tag_list, is_text, plain
from tabee.stats.bins import FEW_VALUES, Level, Levels
from tabee.stats.sampling import subsample

_PROBE_CELLS = 200  # these give a share to within a few points
_PROBE_CHARACTERS = 2000
# A category with more levels, or with more values beside them in the probe, may be text too.
_MANY_LEVELS, _STRAY_VALUES = 64, 3
_SOME, _HALF, _NEARLY_ALL = 0.25, 0.5, 0.9
_BRACKETED = re.compile(r"\[[^\[{]*\]|\{[^\[{:]*\}")
_DIGIT = re.compile(r"\d")
_PHRASE = re.compile(f"[{terms.UNSPACED}]{{{terms.LONGEST_GRAM + 1}}}")  # more than one word
_WORDS_IN_A_TAG = 3
_SHORTEST_VECTOR = 5


def with_texts(schema: Schema, sample: pa.Table, data: Data) -> Schema:
    """The schema with its `texts`: among the skipped columns, the categories and the key."""
    listed: dict[str, Collection[Level]] = dict.fromkeys(schema.identifiers, ())
    listed |= {name: () for name, reason in schema.skipped.items() if reason == Skip.NESTED}
    for column in schema.columns:
        if isinstance(column.bins, Levels) and not column.reading.spelling:
            listed[column.name] = column.bins.levels
    texts, spread = dict(schema.texts), subsample(len(sample), _PROBE_CELLS)
    keys = data.keys if len(data.on) == len(data.keys) == 1 else ()
    listed |= dict.fromkeys(keys, ())  # such as a job title, which is what was embedded
    for name in (*data.columns, *keys):
        levels = listed.get(name)
        if levels is None or name in data.kinds or name in texts:
            continue
        cells = plain(sample[name])
        if not (is_tag_list(cells.type) or _is_worth_a_look(cells.take(spread), levels)):
            continue
        if split := _split_of(decoded(cells)):
            texts[name] = split
    return replace(schema, texts=texts)


def _is_worth_a_look(probe: pa.Array, levels: Collection[Level]) -> bool:
    """Whether some cells are text, and more than the few plain levels of a category."""
    cells = decoded(probe)
    if not is_text(cells.type):
        return False
    if not levels or len(levels) > _MANY_LEVELS:
        return True
    distinct = cells.unique().drop_null().to_pylist()
    has_lists = any("|" in text or _BRACKETED.fullmatch(text) for text in distinct)
    return (
        has_lists
        or len({*distinct} - {*levels}) > _STRAY_VALUES
        or len(distinct) > _MANY_LEVELS / 2
    )


def _split_of(cells: pa.Array) -> str | None:
    """How to split these cells, if at all."""
    length = pc.list_value_length if is_tag_list(cells.type) else pc.binary_length
    filled = np.flatnonzero(length(cells).fill_null(0).to_numpy())
    probe = cells.take(filled[subsample(len(filled), _PROBE_CELLS)])
    if is_tag_list(cells.type):
        return terms.LIST if _are_tags(terms.tags_of(probe, terms.LIST)) else None
    probe = pc.utf8_slice_codeunits(probe, 0, _PROBE_CHARACTERS)
    texts = [*filter(None, map(str.strip, probe.to_pylist()))]
    if _share(map(_BRACKETED.fullmatch, texts)) >= _NEARLY_ALL:
        return "," if _are_tags(terms.tags_of(probe, ",")) else None
    for separator in "|;,":
        if _is_tag_text([tags for tags in terms.tags_of(probe, separator) if tags], separator):
            return separator
    return terms.WORDS if len({*texts}) > FEW_VALUES and _is_prose(texts) else None


def _are_tags(cells: list[list[Level]]) -> bool:
    """Whether these are sets of labels, and not the numbers of vectors."""
    tags = [str(tag) for cell in cells for tag in cell]
    if not tags:
        return False
    if _share(re.fullmatch(r"[-+.\deE]+", tag) for tag in tags) < _NEARLY_ALL:
        return True
    lengths = {len(cell) for cell in cells if cell}
    repeats = len(tags) - sum(len({*cell}) for cell in cells)
    is_vector = len(lengths) == 1 and max(lengths) >= _SHORTEST_VECTOR
    return (
        not is_vector and repeats < (1 - _NEARLY_ALL) * len(tags) and all(map(str.isdecimal, tags))
    )


def _is_tag_text(cells: list[list[Level]], separator: str) -> bool:
    """Whether cells are short labels that recur. "Paris, France" always has two, and is no list."""
    lengths = Counter(map(len, cells))
    if _share(len(cell) > 1 for cell in cells) < 1 - _NEARLY_ALL:
        return False
    if separator == "," and (max(lengths) < 3 or max(lengths.values()) > _NEARLY_ALL * len(cells)):
        return False
    tags = Counter(str(tag) for cell in cells for tag in cell)
    is_short = _share(len(tag.split()) <= _WORDS_IN_A_TAG for tag in tags) >= _NEARLY_ALL
    recur = separator == "|" or 2 * len(tags) < tags.total()
    return is_short and recur and _are_tags(cells)


def _is_prose(texts: list[str]) -> bool:
    """Whether many cells have several words, and those are not mostly codes."""
    if _share(map(_PHRASE.search, texts)) >= _SOME:
        return True
    words = [text.split() for text in texts]
    several = (
        sum(not _DIGIT.search(w) and any(map(str.isalpha, w)) for w in cell[:20]) > 1
        for cell in words
    )
    codes = _share(_DIGIT.search(word) for cell in words for word in cell[:20])
    return _share(several) >= _SOME and codes < _HALF


def _share(answers: Iterable[object]) -> float:
    truths = [bool(answer) for answer in answers]
    return sum(truths) / max(len(truths), 1)
