"""Split cells into terms: a text into its words, or a list into its tags.

A *split* says how. It is "words", "list" for a column of real lists, or the separator of tags that
are held as text, such as "|". A word is a run of letters and digits, in lower case. With any plus
or hash signs that end it, it is a second word: "disney+" as well as "disney". One letter alone is
a word only if no sign or apostrophe touches it, so "c++" and "it's" hold neither "c" nor "s". In a
script that has no spaces, any few characters in a row count as a word.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns.values import level_text
from tabee.inputs.arrow import decoded, is_tag_list, is_text
from tabee.stats.arrays import Bools, Ints, blocks
from tabee.stats.bins import Level

WORDS, LIST = "words", "list"
# Thai and Lao, Burmese, Khmer, Japanese kana, and Chinese characters.
UNSPACED = "\u0e01-\u0edf\u1000-\u109f\u1780-\u17f9\u3041-\u30ff\u3400-\u9fff"
LETTERS = r"\p{L}\p{M}\p{N}"
_SIGNS = "+#"
_JOINERS = f"{_SIGNS}'\u2019"
LONGEST_GRAM = 4  # characters; nearly every Chinese word fits, and at 16 bits each so does one key
# What surrounds a tag, by the separator. Commas are those of ["a", "b"] and {a,b} too.
_PADDING = {"|": " \t\r\n", ";": " \t\r\n", ",": " \t\r\n[]{}\"'"}
_BLOCK_BYTES = 1 << 22  # splitting takes several times the text's memory

Pairs = tuple[Ints, pa.Array]  # terms, and the position of the piece that each came from


def holding(cells: pa.Array | pa.ChunkedArray, split: str, terms: Sequence[Level]) -> Bools:
    """Whether each cell has each of these terms, of shape (terms, cells). A null has none."""
    held = np.zeros((len(terms), len(cells)), bool)
    if cells.null_count == len(cells):  # such a column may come in any type
        return held
    grams = [i for i, term in enumerate(terms) if is_gram(term, split)]
    whole = [i for i in range(len(terms)) if i not in grams]
    for rows in blocks(len(cells), max(1, len(cells) * _BLOCK_BYTES // max(cells.nbytes, 1))):
        some = decoded(cells[rows])
        if not (is_tag_list if split == LIST else is_text)(some.type):
            raise TypeError(some.type)
        if whole:
            held[whole, rows] = _holding_whole(some, split, [terms[i] for i in whole])
        for i in grams:
            held[i, rows] = pc.match_substring(some, terms[i]).fill_null(False).to_numpy(False)
    return held


def _holding_whole(cells: pa.Array, split: str, terms: Sequence[Level]) -> Bools:
    has_piece, pieces = _pieces(cells, split)
    parents, found = _terms_in(pieces, split)
    known = pc.index_in(found, pa.array(terms)).fill_null(-1).to_numpy()
    has_term = _marks(parents[known >= 0], known[known >= 0], (len(pieces), len(terms)))
    held: Bools = (has_piece @ has_term).toarray().T
    return held


def index(cells: pa.Array, split: str, fewest: int) -> tuple[Any, list[Level]]:
    """The terms of this many cells or more, with the sparse (cells, terms) incidence matrix."""
    from scipy.sparse import hstack

    has_piece, pieces = _pieces(cells, split)
    parents, found = _terms_in(pieces, split)
    coded = found.dictionary_encode("encode")
    has_term = _marks(parents, coded.indices.to_numpy(), (len(pieces), len(coded.dictionary)))
    held = has_piece @ has_term
    common = _common(held, fewest)
    parts = [(held[:, common], coded.dictionary.take(common).to_pylist())]
    if split == WORDS and pc.any(pc.match_substring_regex(pieces, f"[{UNSPACED}]")).as_py():
        parts += _grams(cells, fewest)
    return hstack([part for part, _ in parts], "csr"), [t for _, names in parts for t in names]


def tags_of(cells: pa.Array, split: str) -> list[list[Level]]:
    """Each cell's tags, for a few cells that are not null."""
    if split == LIST:
        return [[tag for tag in cell if tag is not None] for cell in cells.to_pylist()]
    stripped = ((tag.strip(_PADDING[split]) for tag in c.split(split)) for c in cells.to_pylist())
    return [[*filter(None, tags)] for tags in stripped]


def spelled(term: Level, split: str) -> str:
    return f'"{term}"' if split == WORDS else level_text(term)


def is_gram(term: Level, split: str) -> bool:
    """Whether a term is some characters of a script without spaces."""
    return split == WORDS and bool(re.match(f"[{UNSPACED}]", str(term)))


def pattern(term: str, split: str, letters: str = LETTERS) -> str:
    """The regular expression that finds a term; for a word, in lower-case text."""
    if is_gram(term, split):
        return term
    if split == WORDS:
        before = _gap(letters + _JOINERS * (len(term) == 1))
        after = f"[^{_SIGNS}]" if term[-1] in _SIGNS else before
        return f"(^|{before}){_literally(term)}($|{after})"
    padding = f"[{_literally(_PADDING[split])}]*"
    return f"(^|[{split}]){padding}{_literally(term)}{padding}($|[{split}])"


def _literally(text: str) -> str:
    """Unlike `re.escape`, in a form that every SQL engine's regular expressions take."""
    escaped = re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
    return escaped.translate({9: r"\t", 10: r"\n", 13: r"\r"})


def _pieces(cells: pa.Array, split: str) -> tuple[Any, pa.Array]:
    """A quick first cut, so that the slow work is done once for each distinct piece."""
    from scipy.sparse import csr_array

    if split != LIST:
        cells = (
            pc.ascii_split_whitespace(cells) if split == WORDS else pc.split_pattern(cells, split)
        )
    coded = decoded(pc.list_flatten(cells)).dictionary_encode("encode")
    ends = np.append(0, pc.list_value_length(cells).fill_null(0).to_numpy().cumsum())
    entries = np.ones(len(coded), bool), coded.indices.to_numpy(), ends.astype(np.int32)
    return csr_array(entries, shape=(len(cells), len(coded.dictionary))), coded.dictionary


def _terms_in(pieces: pa.Array, split: str) -> Pairs:
    if split == WORDS:
        return _words(pieces)
    tags = pieces if split == LIST else pc.utf8_trim(pieces, _PADDING[split])
    return np.arange(len(pieces)), tags


def _words(pieces: pa.Array) -> Pairs:
    parents, runs = _split(pc.utf8_lower(pieces), f"(?:{_gap(LETTERS + _JOINERS)})+")
    joined = pc.match_substring_regex(runs, f"[{_JOINERS}]").to_numpy(False)
    stem_and_signs = f"([^{_JOINERS}]+)([{_SIGNS}]*)|."
    spaced = pc.replace_substring_regex(runs.filter(joined), stem_and_signs, r"\1 \1\2 ")
    within, parts = _split(spaced, " ")
    long = pc.utf8_length(parts).to_numpy() > 1
    return (
        np.concatenate([parents[~joined], parents[joined][within[long]]]),
        pa.concat_arrays([runs.filter(~joined), parts.filter(long)]),
    )


def _gap(letters: str) -> str:
    return f"[^{letters}]|[{UNSPACED}]"


def _grams(cells: pa.Array, fewest: int) -> Iterator[tuple[Any, list[str]]]:
    """`index` for the scripts without spaces, one length at a time.

    Characters in a row are common only if their shorter parts are, so few long ones are tried.
    """
    runs = pc.replace_substring_regex(cells, f"[^{UNSPACED}]+", " ").fill_null("")
    characters = np.frombuffer(" ".join(runs.to_pylist()).encode("utf-16-be"), ">u2")
    lengths = pc.utf8_length(runs).to_numpy() + 1
    rows = np.repeat(np.arange(len(cells), dtype=np.int32), lengths)
    starts = np.flatnonzero(characters != ord(" "))
    keys = np.zeros(len(starts), np.uint64)
    for size in range(1, LONGEST_GRAM + 1):
        keys = keys << np.uint64(16) | characters[starts + size - 1]
        coded = pa.array(keys).dictionary_encode()
        grams = coded.indices.to_numpy()
        held = _marks(rows[starts], grams, (len(cells), len(coded.dictionary)))
        common = _common(held, fewest)
        packed = coded.dictionary.take(common).to_pylist()
        yield held[:, common], [key.to_bytes(2 * size).decode("utf-16-be") for key in packed]
        kept = np.isin(grams, common, kind="table")
        grows = np.flatnonzero(kept[:-1] & kept[1:] & (np.diff(starts) == 1))
        starts, keys = starts[grows], keys[grows]


def _common(held: Any, fewest: int) -> Ints:
    return np.flatnonzero(np.bincount(held.indices) >= fewest)


def _split(pieces: pa.Array, gap: str) -> Pairs:
    parts = pc.split_pattern_regex(pieces, gap)
    return pc.list_parent_indices(parts).to_numpy(), pc.list_flatten(parts)


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)
