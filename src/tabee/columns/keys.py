"""Which columns name people or records, by their names and by the look of their values."""

import re

from tabee.columns.readings import Column
from tabee.engine.bins import FEW_VALUES, Levels

_PERSON = (
    "customer|cust|client|user|patient|employee|emp|member|buyer|seller|owner|author|driver|guest|"
    "student|person|contact|subscriber|account|acct|visitor|agent|player|passenger|recipient|sender"
)
_KEY = "id|ids|uuid|guid|key|no|nr|num|number|ref|hash|token"
_PERSONAL_NAME = re.compile(
    rf"\b(({_PERSON}) ?({_KEY}|name|code)|(first|last|full|given|family|sur|nick) ?name|"
    r"e ?mail( address)?|(tele)?phone( number)?|ssn|iban|passport|login|ip( address)?)$"
)
_KEY_NAME = re.compile(rf"\b({_KEY}|{_PERSON}|by|address|mobile)$|^(id\b|name$)")
_KEY_VALUE = re.compile(
    r"\S+@\S+\.\w+"  # an e-mail address
    r"|[0-9a-f-]{24,}"  # a UUID or a hash
    r"|\d{1,3}(\.\d{1,3}){3}"  # an IP address
    r"|\+?\(?\d{3,}[\d ()-]{6,}\d|\+[\d ()-]{8,}",  # a telephone, card or account number
    re.IGNORECASE,
)
_SERIAL_NUMBER = re.compile(r"[a-z]*[-_ #]?\d{3,}", re.IGNORECASE)


def names_a_person(name: str) -> bool:
    """Whether a column's name, such as "customer_id" or "LastName", says that it is personal."""
    return bool(_PERSONAL_NAME.search(_words(name)))


def holds_keys(column: Column) -> bool:
    """Whether a column's levels may identify someone, so that a shared page must not list them."""
    if not isinstance(column.bins, Levels):
        return False
    texts = [str(level).strip() for level in column.bins.levels if not isinstance(level, bool)]
    if texts and (names_a_person(column.name) or any(map(_KEY_VALUE.fullmatch, texts))):
        return True
    numbered = sum(bool(_SERIAL_NUMBER.fullmatch(text)) for text in texts) > len(texts) / 2
    return len(texts) > FEW_VALUES and (numbered or bool(_KEY_NAME.search(_words(column.name))))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
