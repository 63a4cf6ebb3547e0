"""Text files: from bytes in any encoding to UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tabee.errors import option
from tabee.inputs.sizes import HEAD_BYTES

_EVIDENCE_WORDS = 20_000
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1A)])
# The byte after a high one may be the second half of a character, though it looks like ASCII.
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+(?:[\x80-\xff][0-9@-~]?[A-Za-z]*)+")


@dataclass(frozen=True)
class Text:
    """A file's text as UTF-8 with Unix line ends, and a note if its encoding was a guess."""

    utf8: bytes
    notes: tuple[str, ...] = ()


def decode(path: Path, encoding: str | None) -> Text:
    contents = path.read_bytes()
    chosen = encoding or _guess_encoding(contents)
    try:
        name = codecs.lookup(chosen).name
        if name not in ("ascii", "utf-8") or not contents.isascii():
            contents = contents.decode(name).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        if encoding:
            _guess_encoding(contents)  # refuses a binary file, which no encoding can read
        raise ValueError(
            f"it is not text in {chosen!r}. Name its encoding, as in "
            f"{option('encoding', repr('latin-1'))}"
        ) from error
    if b"\r" in contents:
        contents = contents.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in contents:
        contents = contents.replace(b"\0", b"")
    contents = contents.removesuffix(b"\x1a")  # DOS's mark for the end of a file
    if not contents or contents.isspace():
        raise ValueError("it is empty")
    if encoding or name.startswith(("ascii", "utf")):
        return Text(contents)
    note = (
        f"The file's encoding was guessed to be {name}. If letters look wrong, pass "
        f"{option('encoding')}."
    )
    return Text(contents, (note,))


def _guess_encoding(contents: bytes) -> str:
    import chardet

    # Rows of digits would drown the few words that tell encodings apart. But UTF-16 and binary
    # data, which are full of control bytes, have no such words and are shown as they are.
    evidence = contents[:HEAD_BYTES]
    unpadded = evidence.rstrip(b"\0")
    if len(unpadded.translate(None, _CONTROLS)) >= 0.99 * len(unpadded):
        words = islice(_non_ascii_words(contents), _EVIDENCE_WORDS)
        evidence = b" ".join(dict.fromkeys(words))  # repeats of one word mislead, too
    found = chardet.detect(
        evidence, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise ValueError("it is not a text file")
    return found["encoding"]


def _non_ascii_words(contents: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(contents):
        end = contents.find(b"\n", start + HEAD_BYTES) + 1 or len(contents)
        if not contents[start:end].isascii():
            yield from (word[0] for word in _NON_ASCII_WORD.finditer(contents, start, end))
        start = end


def read_text(path: Path, encoding: str | None) -> str:
    return decode(path, encoding).utf8.decode()
