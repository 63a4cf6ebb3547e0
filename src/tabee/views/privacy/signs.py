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

from tabee.columns.keys import PERSON, may_hold_people, names_a_person
from tabee.columns.terms import WORDS, is_gram
from tabee.stats.bins import FEW_VALUES
from tabee.views.privacy.lexicon import FAMOUS, LETTERS, WELL_KNOWN, lexicon, namesakes, plain

Kind = str  # "name", "address", "e-mail", "phone", "number" or "key"

LONGEST_NAME = 6  # words
SERIAL_DIGITS = 3  # at least, beside any year
SURROUNDINGS = 60  # characters on each side of a word, which hold any address that it is in

_STREET = "street|st|road|rd|lane|ln|avenue|ave|boulevard|blvd|dr|ct|pl|hwy|close|crescent|terrace"
_STREET_FIRST = (
    "rue|avenue|av|avda|avenida|boulevard|bd|allee|chemin|impasse|quai|calle|carrer|carrera|"
    "paseo|camino|plaza|rua|travessa|praca|via|viale|piazza|corso|vicolo|ul|ulica|aleja|jalan|jl|"
    r"(?<!et )al(?=\.)|pl(?=\.)|ул|вул|пр|просп|пер|наб|бул|алл|ш"
)
_STREET_ENDING = (
    "strasse|straße|str|weg|gasse|platz|allee|straat|laan|gracht|gatan|vagen|gade|vej|veien|katu|"
    "utca|caddesi|sokak|улица"
)
_HOUSE = r"\d{1,5}[a-z]?\b"
_PATTERNS = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        ("e-mail", r"(?<![\w.+'-])[\w.+'-]*@([a-z]|\d[\w.-]*\.(?=[a-z]))[\w.-]+"),  # or a handle
        ("address", rf"\b{_HOUSE},? ((\S+ ){{1,3}}({_STREET})|(\w\.? )?broadway)\b"),
        ("address", rf"\b{_HOUSE},? ({_STREET_FIRST})\.? \w\S*( \S+){{0,3}}"),
        ("address", rf"\b({_STREET_FIRST})\.? ([^\d\s]+ ){{1,4}}(no?\.? ?)?{_HOUSE}"),
        ("address", rf"(?<![\w-])[^\W\d][\w-]+ ?({_STREET_ENDING})\.?,? {_HOUSE}"),
        ("address", r"\b(p\.? ?o\.? box|apt\.?|flat) #?\d+\b|\w{2,4}(路|街|丁目|로|길) ?[a-z\d]"),
        # British and Canadian postcodes
        ("address", r"\b(?-i:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"),
        ("key", r"\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b"),  # a UUID
        ("key", r"(?<![a-z\d])(?=([a-z]*+\d++[a-z]){2})[a-z\d]{16,}"),  # a hash or a token
        # IP and hardware addresses. Four single digits are a version.
        ("key", r"(?<![\d.])(?!(\d\.){3}\d\b)\d{1,3}(\.\d{1,3}){3}(?![\d.]?\d)"),
        ("key", r"\b([\da-f]{0,4}:){4,7}[\da-f]{1,4}\b|\b[23f][\da-f]{3}(:[\da-f]+)*::[\da-f:]*"),
        # A long serial number, such as "AB123456C", but no month or round amount
        ("key", r"(?<![a-z\d])[a-z]{1,3}[-_#]?(?!(19|20)\d\d[01]\d|\d*000\b)\d{6,}[a-z]?"),
        ("key", rf"(?<![a-z])({PERSON})[-_ #]*\d{{3,}}"),
    )
]
_TITLED = re.compile(r"\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Herr|Frau|Mme|Sra)\b\.? +(?![a-z])[^\W\d]+")
_NUMBERED_STREET = re.compile(r"\b\d{1,5}[A-Za-z]?,? (?:[^\W\d]\S* ){1,3}[^\W\d]+")
_DIGITS = re.compile(r"\d(?:[ ./()-]{0,2}\d){6,}")
_DATE = re.compile(
    r"(?<!\d)(?<!\d\.)((19|20)\d\d([-/.]?)(0[1-9]|1[012])\3[0-3]\d|\d\d?([-/.])\d\d?\5(19|20)?\d\d)"
    r"([ T]\d\d:\d\d(:\d\d)?)?(?![-.]?\d)"
)
_BAND = re.compile(r"(?<![\d+/-])(?<![\d)] )(\d{1,15}) ?[-/] ?(\d{1,15})(?![ -]?\d)")
_AMOUNT = re.compile(
    r"(?<![\d.])(?<!\d-)(\d+\.\d+-)?\d+\.\d+(?![\d.])"
    r"|\d{1,3}([ .]000){2,}(?!\d)|(?<![\d.+])\d+\.\d\.[\d.]+"
)
_SHIFT = re.compile(r"(([01]\d|2[0-4])[03]0){2}")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_NUMBERED = re.compile(rf"(?i)({PERSON})\W?_?\d+|[a-z]*[-_ #]?\d{{5,}}")
# Letters and then digits, but no range or size such as "100k-200k" or "1280x720".
_CODE = re.compile(r"(?i)(?!\d+[km]?[-x]\d+[km]?$)(?=.*[a-z].*\d)([a-z]+ (?=\d))?[\w#/-]+")
_STREET_NAME = re.compile(  # but not "Side street", whose small letter makes it a kind of street
    rf"(?i)^(?!(?-i:[A-Z][a-z ]+$)).*\w ({_STREET})\.?$|^({_STREET_FIRST})\.? \w"
    rf"|\w({_STREET_ENDING})\b"
)
_EAST_ASIAN = re.compile("[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3]{2,6}")
# A word, such as "O'Brien" with its stem "Brien", or either half of "MariaGonzalez".
_NAME_PART = re.compile(
    r"(?:\b[ODod]')?([^\W\d_]+?)(?:(?![^\W\d_])|(?<=[a-z]{2})(?<!Mac)(?=[A-Z][a-z]))"
)
_BETWEEN_NAMES = re.compile(r"(, *| +)([A-Z]\.? +)?|[._]")
_JOINS_NAMES = ("", "-", "+")  # as in a link. These join words of all kinds, so capitals tell less.
_INITIAL = re.compile(
    r"(?<![\w.'])[A-Z]\. ?([A-Z]\. ?)?(?:[OD]')?([A-Z]\w+)|([A-Z]\w+),? [A-Z]\.(?!\w)"
)


class Sign(NamedTuple):
    kind: Kind
    text: str


@functools.lru_cache(maxsize=1 << 14)
def sure_signs(text: str) -> tuple[Sign, ...]:
    """The parts of a text that point at a person, as `plain` text."""
    text = plain(text)
    found = [Sign(kind, hit[0]) for kind, pattern in _PATTERNS for hit in pattern.finditer(text)]
    # "30 Day Pass" has a street's form, so a short number before everyday words is only a hint.
    streets = (s for s in _streets(text) if re.match(r"\d{3}", s) or _has_name(s))
    return (*found, *(Sign("address", s) for s in streets), *_numbers(text), *_names(text))


def is_name(word: str) -> bool:
    """Whether a word in lower case is a given or a family name, and neither a thing nor a place."""
    # Short entries are often abbreviations, or words of another language.
    locales = max(lexicon().given[word], lexicon().family[word])
    return len(word) > 2 and locales >= (1 if word[3:] else FAMOUS) and not _is_everyday(word)


def word_kind(word: str, texts: Sequence[str]) -> Kind | None:
    """What a word in lower case is part of, by its surroundings in a few `texts` that hold it."""
    # The word may come with what it was joined to, as in "garcia's" and "garcia+shop@".
    word = re.sub(r"^[od]'|'s$|(?<=\w\w)\W+$", "", plain(word))
    alone = re.escape(word) if is_gram(word, WORDS) else rf"(?<![^\W_]){re.escape(word)}(?![^\W_])"
    finder, kinds = re.compile(alone, re.IGNORECASE), Counter[Kind]()
    for text in map(plain, texts):
        if found := finder.search(text):
            around = text[max(found.start() - SURROUNDINGS, 0) : found.end() + SURROUNDINGS]
            signs = [sign.kind for sign in sure_signs(around) if finder.search(sign.text)]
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
    if are_bands(values):
        return None
    of_people, many = may_hold_people(name), len(values) > FEW_VALUES
    kinds, against = Counter[Kind](), 0.0
    for text in map(plain, values):
        signs = sure_signs(text)
        if signs and (not whole or 2 * sum(len(sign.text) for sign in signs) > len(text)):
            kinds[signs[0].kind] += 1
        elif (many or of_people) and _is_serial(text):
            kinds["key"] += 1
        elif _STREET_NAME.search(text) or any(_streets(text)):
            kinds["address"] += 1
        elif _reads_as_name(text, likely=of_people and (many or _is_proper_noun(text))):
            kinds["name"] += 1
        else:
            against += _unlike_a_name(text)
    enough = kinds.total() >= max(against, len(values) / 4, min(len(values), 2))
    return kinds.most_common(1)[0][0] if enough else None


def are_bands(values: Sequence[str]) -> bool:
    """Whether the only long numbers are ranges that join up, as 0-12570 and 12571-50270 do."""
    ranges = {value: found for value in values if (found := _BAND.fullmatch(plain(value)))}
    lows, highs = ({int(found[end]) for found in ranges.values()} for end in (1, 2))
    joined = (
        {int(low), int(low) - 1} & highs or {int(high), int(high) + 1} & lows
        for low, high in (found.groups() for found in ranges.values())
    )
    others = (value for value in values if value not in ranges)
    return len(ranges) > 1 and all(joined) and not any(map(sure_signs, others))


def _is_serial(text: str) -> bool:
    """Whether a value has the form of a serial number, as "jk482" has and "Store 142" has not."""
    text = _DATE.sub("", text)
    words = (word for word in LETTERS.findall(text.lower()) if len(word) > 2)
    is_code = _CODE.fullmatch(text) and not any(map(_is_everyday, words))
    digits = sum(map(str.isdecimal, _YEAR.sub("", text)))
    return bool(_NUMBERED.fullmatch(text) or (is_code and digits >= SERIAL_DIGITS))


def _is_proper_noun(text: str) -> bool:
    """Whether it has a name's capital, and is no participle such as "Churned"."""
    return text.istitle() and not text.endswith(("ed", "ing"))


def _reads_as_name(text: str, *, likely: bool) -> bool:
    """Whether a value is a name and little else. Where names are `likely`, any unusual word is."""
    words = LETTERS.findall(text.lower())
    long, joined = [word for word in words if len(word) > 2], "".join(words)
    if len(words) > LONGEST_NAME or any(map(_is_only_a_word, long)):
        return False
    if _EAST_ASIAN.fullmatch(joined):  # a family name, then a short given name
        hint = any(joined[:n] in lexicon().family and len(joined) <= n + 2 for n in (1, 2, 3))
    else:
        unusual = (word for word in long if not _is_everyday(word))
        hint = any(likely or is_name(word) or _is_login(word) for word in unusual)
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
    yield from (Sign("name", match[0]) for match in _TITLED.finditer(text))
    for match in _INITIAL.finditer(text):
        word = (match[2] or match[3]).lower()
        if is_name(word) or lexicon().family[word] >= FAMOUS:
            yield Sign("name", match[0])
    words = [match for match in _NAME_PART.finditer(text) if len(match[0]) > 1]
    for first, second in pairwise(words):
        is_person = _is_person(first[1], text[first.end() : second.start()], second[1])
        if is_person and f"{first[1]} {second[1]}".lower() not in namesakes():
            yield Sign("name", text[first.start() : second.end()])


def _is_person(first: str, gap: str, second: str) -> bool:
    """Whether two neighbouring words are a given and a family name, in either order."""
    if gap in _JOINS_NAMES:
        return _is_full_name(first.lower(), second.lower())
    if not _BETWEEN_NAMES.fullmatch(gap):
        return False
    if "," in gap:
        return _is_full_name(second, first)
    # The family name seldom comes first, so that order takes capitals and two sure names.
    capitals = first[0].isupper() and second[0].isupper()
    return _is_full_name(first, second) or (
        capitals and _is_full_name(second.lower(), first.lower())
    )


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

    text = _BAND.sub(lambda hit: "" if _is_band(*hit.groups()) else hit[0], _DATE.sub("", text))
    text = _AMOUNT.sub("", text)
    # The usual lengths: these two countries have 7 or 10 digits, and 8. "+" marks any country's.
    for region in ("US", "DK"):
        for match in phonenumbers.PhoneNumberMatcher(text, region, phonenumbers.Leniency.POSSIBLE):
            if not match.raw_string.isdecimal():
                yield Sign("phone", match.raw_string)
    for run in _DIGITS.findall(text):
        if re.sub(r"\D", "", run).strip("09")[5:] and sum(map(str.isdecimal, run)) > 7:
            yield Sign("number", run)


def _is_band(low: str, high: str) -> bool:
    """Whether both ends are years, times of day, or round, as in 100-200, 100-199 and 101-200."""
    if (_YEAR.fullmatch(low) and _YEAR.fullmatch(high)) or _SHIFT.fullmatch(low + high):
        return True
    return int(low) < int(high) and (int(low) % 50, -int(high) % 50) in ((0, 0), (0, 1), (1, 0))
