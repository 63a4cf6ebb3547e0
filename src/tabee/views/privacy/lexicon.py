"""Lists of names, and of words and places that only look like names, from Faker and Mimesis.

Together they cover about 60 languages. All entries are `plain` and in lower case.
"""

import calendar
import functools
import importlib
import importlib.util
import json
import pkgutil
import re
import unicodedata
import zoneinfo
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LETTERS = re.compile(r"[^\W\d_]+")
# How many locales must list a name for it to be well known, and for it to outrank a word.
WELL_KNOWN, FAMOUS = 3, 9


@dataclass(frozen=True)
class Lexicon:
    """given, family: for each name, the number of locales that list it.

    words: everyday English words, and places that are well known in English.
    streets: the words that end a street's name in English.
    """

    given: Counter[str]
    family: Counter[str]
    words: frozenset[str]
    streets: frozenset[str]


def plain(text: str) -> str:
    """The text without accents, full-width forms or invisible marks, and with ASCII dashes."""
    if text.isascii():
        return text
    parts = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", parts.translate({ord(c): _simplest(c) for c in {*parts}}))


def _simplest(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":
        return ""
    if category == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    return "'" if character == "\N{RIGHT SINGLE QUOTATION MARK}" else character


@functools.cache
def lexicon() -> Lexicon:
    from faker.providers import person
    from faker.providers.address.en_US import Provider as Address
    from faker.providers.lorem.en_US import Provider as Prose

    given: Counter[str] = Counter()
    family: Counter[str] = Counter()
    for locale in pkgutil.iter_modules(person.__path__):
        lists = vars(importlib.import_module(f"{person.__name__}.{locale.name}").Provider)
        given.update(_words([names for name, names in lists.items() if name.startswith("first_")]))
        family.update(_words([names for name, names in lists.items() if name.startswith("last_")]))
    for lists in _mimesis("*/person"):
        given.update(_words(lists.get("names")))
        family.update(_words(lists.get("surnames")))
    (people,), (text,), (food,) = (_mimesis(f"en/{name}") for name in ("person", "text", "food"))
    # This list of the commonest words on the web has the commonest names too.
    frequent = {w for w in _words(text["words"]) if max(given[w], family[w]) < FAMOUS}
    things = [people[kind] for kind in ("occupation", "language", "nationality", "gender")]
    things += [Prose.word_list, Prose.parts_of_speech, Address.street_suffixes]
    things += [food["fruits"], food["vegetables"], text["color"]]
    things += [[*calendar.month_name, *calendar.month_abbr, *calendar.day_abbr]]
    zones = [zone.rpartition("/")[2] for zone in zoneinfo.available_timezones()]
    return Lexicon(
        given,
        family,
        frozenset(frequent | _words(things) | _places("en") | _phrases(zones)),
        frozenset(_words(Address.street_suffixes)),
    )


def _mimesis(pattern: str) -> Iterator[dict[str, Any]]:
    """Its data files, which load several times faster than the package does."""
    spec = importlib.util.find_spec("mimesis")
    assert spec is not None
    for path in Path(str(spec.origin)).parent.glob(f"datasets/{pattern}.json"):
        yield json.loads(path.read_bytes())


@functools.cache
def namesakes() -> set[str]:
    """Places and things that are often named like people. They are slow to load."""
    from mimesis.datasets import AUTO_MANUFACTURERS, PROGRAMMING_LANGS

    places = {place.removesuffix("市") for place in _places("*")}  # "city"
    # Many short words in these languages start with a character that is a family name too.
    texts = (data for locale in ("zh", "ja", "ko") for data in _mimesis(f"{locale}/text"))
    words = [[data["words"], data["color"]] for data in texts]
    return places | _phrases([AUTO_MANUFACTURERS, PROGRAMMING_LANGS, words])


def _places(locale: str) -> set[str]:
    files = _mimesis(f"{locale}/address")
    return _phrases([data.get(kind) for data in files for kind in ("city", "state", "country")])


def _phrases(nested: object) -> set[str]:
    lines = plain("\n".join(_texts(nested))).lower().split("\n")
    return {" ".join(LETTERS.findall(line)) for line in lines}


def _words(nested: object) -> set[str]:
    return set(LETTERS.findall(plain(" ".join(_texts(nested))).lower()))


def _texts(nested: object) -> Iterator[str]:
    """The texts in lists and dictionaries. A dictionary holds lists, or else texts' weights."""
    if isinstance(nested, Mapping):
        nested = [key if isinstance(item, int | float) else item for key, item in nested.items()]
    if isinstance(nested, list | tuple):
        for item in nested:
            yield from [item] if isinstance(item, str) else _texts(item)
