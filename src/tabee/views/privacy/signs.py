"""Recognise values that may point at a person: names, addresses, contacts, numbers and keys.

A *sure* sign, such as an e-mail address or a given name before a family name, marks a value by
itself, wherever it stands in the text. A *hint*, such as a lone name, counts only where it is
typical of a column: "Edwards" may be a district, but not among twenty other family names.
"""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tabee.columns.keys import names_a_person
from tabee.columns.terms import WORDS, is_gram
from tabee.stats.bins import FEW_VALUES
from tabee.views.privacy.lexicon import FAMOUS, LETTERS, WELL_KNOWN, lexicon, namesakes, plain

Kind = str  # "name", "address", "e-mail", "phone", "number" or "key"

LONGEST_NAME = 6  # words
SURROUNDINGS = 60  # characters on each side of a word, which hold any address that it is in

_PEOPLE = (
    "customer|cust|client|user|patient|employee|emp|member|buyer|seller|owner|author|driver|guest|"
    "student|person|contact|subscriber|account|acct|visitor|agent|player|passenger|recipient|"
    "sender|doctor|physician|nurse|manager|teacher|assignee|reviewer|artist|actor|director"
)
_PEOPLE_COLUMN = re.compile(rf"(?i)({_PEOPLE}|(?<![a-z])by|^name)s?$")
_STREET = "street|st|road|rd|lane|ln|avenue|ave|boulevard|blvd|dr|ct|pl|hwy|close|crescent|terrace"
_STREET_FIRST = (
    "rue|avenue|av|avda|avenida|boulevard|bd|allee|chemin|impasse|quai|calle|carrer|carrera|"
    "paseo|camino|plaza|rua|travessa|praca|via|viale|piazza|corso|vicolo|ul|ulica|aleja|jalan|jl|ул"
)
_STREET_ENDING = (
    "strasse|straße|str|weg|gasse|platz|allee|straat|laan|gracht|gatan|vagen|gade|vej|veien|katu|"
    "utca|caddesi|sokak|улица"
)
_HOUSE = r"\d{1,5}[a-z]?\b"
_PATTERNS = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        ("e-mail", r"(?<![\w.+'-])[\w.+'-]*@[a-z][\w.-]+"),  # or a handle
        ("address", rf"\b{_HOUSE},? (\S+ ){{1,3}}({_STREET})\b"),
        ("address", rf"\b{_HOUSE},? ({_STREET_FIRST})\.? \w\S*( \S+){{0,3}}"),
        ("address", rf"\b({_STREET_FIRST})\.? ([^\d\s]+ ){{1,4}}(no?\.? ?)?{_HOUSE}"),
        ("address", rf"(?<![\w-])[^\W\d][\w-]+ ?({_STREET_ENDING})\.?,? {_HOUSE}"),
        ("address", r"\b(p\.? ?o\.? box|apt\.?|flat) #?\d+\b|\w{2,4}(路|街|丁目|로|길) ?[a-z\d]"),
        # British and Canadian postcodes
        ("address", r"\b(?-i:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"),
        ("key", r"\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b"),  # a UUID
        ("key", r"(?<![a-z\d])(?=([a-z]*+\d++[a-z]){2})[a-z\d]{16,}"),  # a hash or a token
        ("key", r"(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?![\d.]?\d)"),  # IP and hardware addresses
        ("key", r"\b([\da-f]{0,4}:){4,7}[\da-f]{1,4}\b"),
        ("key", rf"(?<![a-z])({_PEOPLE})[-_ #]*\d{{3,}}"),
    )
]
_TITLED = re.compile(r"\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Herr|Frau|Mme|Sra)\b\.? +(?![a-z])[^\W\d]+")
_NUMBERED_STREET = re.compile(r"\b\d{1,5}[A-Za-z]?,? (?:[^\W\d]\S* ){1,3}[^\W\d]+")
_DIGITS = re.compile(r"\d(?:[ ./()-]{0,2}\d){6,}")
_DATE = re.compile(
    r"(?<!\d)((19|20)\d\d([-/.]?)(0[1-9]|1[012])\3[0-3]\d|\d\d?([-/.])\d\d?\5(19|20)?\d\d)"
    r"([ T]\d\d:\d\d(:\d\d)?)?(?![-.]?\d)"
)
_BAND = re.compile(r"(?<![\d+/-])(?<![\d)] )(\d+) ?[-/] ?(\d+)(?![ -]?\d)")
_AMOUNT = re.compile(
    r"(?<![\d.])\d+\.\d+(?![\d.])|\d{1,3}([ .]000){2,}(?!\d)|(?<![\d.+])\d+\.\d\.[\d.]+"
)
_NUMBERED = re.compile(rf"(?i)({_PEOPLE})\W?_?\d+|[a-z]{{0,2}}[-_ #]?\d{{5,}}")
_STREET_NAME = re.compile(
    rf"(?i)\w ({_STREET})\.?$|^({_STREET_FIRST})\.? \w|\w({_STREET_ENDING})\b"
)
_EAST_ASIAN = re.compile("[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3]{2,6}")
_BETWEEN_NAMES = re.compile(r",? +([A-Z]\.? +)?|[._]")


class Sign(NamedTuple):
    kind: Kind
    text: str


@functools.lru_cache(maxsize=1 << 14)
def sure_signs(text: str) -> tuple[Sign, ...]:
    """The parts of a text that point at a person, as `plain` text."""
    text = plain(text)
    found = [Sign(kind, own[0]) for kind, pattern in _PATTERNS for own in pattern.finditer(text)]
    # "30 Day Pass" has a street's form, so a short number before everyday words is only a hint.
    streets = (own for own in _streets(text) if re.match(r"\d{3}", own) or _has_name(own))
    return (*found, *(Sign("address", own) for own in streets), *_numbers(text), *_names(text))


def is_name(word: str) -> bool:
    """Whether a word in lower case is a given or a family name, and neither a thing nor a place."""
    # Short entries are often abbreviations, or words of another language.
    locales = max(lexicon().given[word], lexicon().family[word])
    return len(word) > 2 and locales >= (1 if word[3:] else FAMOUS) and not _is_everyday(word)


def word_kind(word: str, texts: Sequence[str]) -> Kind | None:
    """What a word in lower case is part of, by its surroundings in a few `texts` that hold it."""
    word = plain(word)
    alone = re.escape(word) if is_gram(word, WORDS) else rf"(?<![^\W_]){re.escape(word)}(?![^\W_])"
    finder, kinds = re.compile(alone, re.IGNORECASE), Counter[Kind]()
    for text in map(plain, texts):
        if found := finder.search(text):
            around = text[max(found.start() - SURROUNDINGS, 0) : found.end() + SURROUNDINGS]
            signs = [own.kind for own in sure_signs(around) if finder.search(own.text)]
            usual = max(lexicon().given[word], lexicon().family[word]) >= WELL_KNOWN
            if signs or (is_name(word) and (usual or found[0][0].isupper())):
                kinds[signs[0] if signs else "name"] += 1
    return kinds.most_common(1)[0][0] if kinds.total() > len(texts) / 4 else None


def column_kind(name: str, values: Sequence[str], *, whole: bool = False) -> Kind | None:
    """What a column with these distinct values holds, if personal ones are typical of it.

    With `whole`, a sure sign counts only if it makes up most of its value.
    """
    if not values or names_a_person(name):
        return "key" if values else None
    of_people, kinds, against = bool(_PEOPLE_COLUMN.search(name)), Counter[Kind](), 0.0
    for text in map(plain, values):
        signs = sure_signs(text)
        if signs and (not whole or 2 * sum(len(own.text) for own in signs) > len(text)):
            kinds[signs[0].kind] += 1
        elif (len(values) > FEW_VALUES or of_people) and _NUMBERED.fullmatch(text):
            kinds["key"] += 1
        elif _STREET_NAME.search(text) or any(_streets(text)):
            kinds["address"] += 1
        elif _reads_as_name(text, of_people):
            kinds["name"] += 1
        else:
            against += _unlike_a_name(text)
    enough = kinds.total() >= max(against, len(values) / 4, min(len(values), 2))
    return kinds.most_common(1)[0][0] if enough else None


def _reads_as_name(text: str, of_people: bool) -> bool:
    """Whether a value is a name and little else. Among people, any unusual word may be one."""
    words = LETTERS.findall(text.lower())
    long, joined = [word for word in words if len(word) > 2], "".join(words)
    if len(words) > LONGEST_NAME or any(map(_is_only_a_word, long)):
        return False
    if _EAST_ASIAN.fullmatch(joined):  # a family name, then a short given name
        hint = any(joined[:n] in lexicon().family and len(joined) <= n + 2 for n in (1, 2, 3))
    else:
        unusual = (word for word in long if not _is_everyday(word))
        hint = any(of_people or is_name(word) or _is_login(word) for word in unusual)
    return hint and " ".join(words) not in namesakes()


def _unlike_a_name(text: str) -> float:
    """0 for a name that is also a word, as "Brown" is. The lists lack half of all family names."""
    words = LETTERS.findall(text.lower())
    if words and all(map(_is_listed, words)):
        return 0
    return 1 / 2 if text.istitle() and not any(map(_is_only_a_word, words)) else 1


def _is_login(word: str) -> bool:
    """Such as "bgarcia" or "bengarcia"."""
    known = lexicon()
    return any(
        (cut == 1 or known.given[word[:cut]] >= WELL_KNOWN) and word[cut:] in known.family
        for cut in range(1, len(word) - 3)
    )


def _has_name(text: str) -> bool:
    return any(map(is_name, LETTERS.findall(text.lower())))


def _is_listed(word: str) -> bool:
    return word in lexicon().given or word in lexicon().family


def _is_only_a_word(word: str) -> bool:
    return _is_everyday(word) and not _is_listed(word)


def _is_everyday(word: str) -> bool:
    return word in lexicon().words


def _names(text: str) -> Iterator[Sign]:
    yield from (Sign("name", own[0]) for own in _TITLED.finditer(text))
    words = [own for own in LETTERS.finditer(text) if len(own[0]) > 1]
    for first, second in pairwise(words):
        gap, pair = text[first.end() : second.start()], (first[0], second[0])
        given, family = pair[:: -1 if "," in gap else 1]
        is_person = _BETWEEN_NAMES.fullmatch(gap) and _is_full_name(given, family)
        if is_person and " ".join(pair).lower() not in namesakes():
            yield Sign("name", text[first.start() : second.end()])


def _is_full_name(given: str, family: str) -> bool:
    capitals = not (given[0].islower() or family[0].islower())
    given, family, known = given.lower(), family.lower(), lexicon()
    if given not in known.given or f"{given} {family}" in known.words:
        return False
    usual = known.given[given] >= WELL_KNOWN, known.family[family] >= WELL_KNOWN
    if not capitals:
        return is_name(given) and (is_name(family) or all(usual))
    if _is_everyday(given):  # "Mark Brown" and "Will Garcia", but not "Summer Day"
        return usual[0] and (is_name(family) or known.family[family] >= FAMOUS)
    return all(usual) if _is_everyday(family) else any(usual) or is_name(family)


def _streets(text: str) -> Iterator[str]:
    for found in _NUMBERED_STREET.finditer(text):
        words = found[0].split()
        for end in range(3, len(words) + 1):
            if words[1][0].isupper() and words[end - 1].lower().strip(".,") in lexicon().streets:
                yield " ".join(words[:end])


def _numbers(text: str) -> Iterator[Sign]:
    """Phone numbers and the like, but not dates, amounts, versions or bands such as 20000-39999."""
    if not _DIGITS.search(text):
        return
    import phonenumbers

    text = _BAND.sub(lambda own: "" if _is_band(*own.groups()) else own[0], _DATE.sub("", text))
    text = _AMOUNT.sub("", text)
    # The usual lengths: these two countries have 7 or 10 digits, and 8. "+" marks any country's.
    for region in ("US", "DK"):
        for own in phonenumbers.PhoneNumberMatcher(text, region, phonenumbers.Leniency.POSSIBLE):
            if not own.raw_string.isdecimal():
                yield Sign("phone", own.raw_string)
    for run in _DIGITS.findall(text):
        if re.sub(r"\D", "", run).strip("09")[5:] and sum(map(str.isdecimal, run)) > 7:
            yield Sign("number", run)


def _is_band(low: str, high: str) -> bool:
    """Whether both ends are years, or are round or next to round."""
    if all(re.fullmatch(r"(19|20)\d\d", end) for end in (low, high)):
        return True
    return int(low) < int(high) and all((int(end) + 1) % 50 <= 2 for end in (low, high))
