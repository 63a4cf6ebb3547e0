"""The text format of word2vec: a line with the count and the width, then a token and its vector."""

import re

import numpy as np
import pyarrow as pa

from tabee.errors import listing
from tabee.stats.arrays import Array

ROW_PREFIX = "idx__"  # of EmbDI's tokens for rows


def is_word2vec(text: str) -> bool:
    return bool(re.match(r"\d+[ \t]+\d+[ \t]*\n\s*\S+[ \t]+\S+[ \t]+\S", text))


def read_word2vec(text: str) -> tuple[pa.Array, Array]:
    """The tokens and their vectors: only those of rows, if there are any."""
    header, *lines = (line for line in text.split("\n") if line.strip())
    count, width = map(int, header.split())
    if len(lines) != count:
        raise ValueError(f"its first line promises {count:,} vectors, but it has {len(lines):,}")
    rows = [line for line in lines if line.startswith(ROW_PREFIX)]
    parts = [line.rsplit(maxsplit=min(width, len(line))) for line in rows or lines]
    if short := [part[0] for part in parts if len(part) != width + 1]:
        raise ValueError(
            f"the vectors of {listing(list(map(repr, short)))} have under {width} numbers"
        )
    with np.errstate(over="ignore"):  # which is refused later, with the rows
        vectors = np.array([part[1:] for part in parts], np.float32)
    return pa.array([part[0].strip() for part in parts]), vectors
