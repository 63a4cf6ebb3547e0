"""What a column's name says about whether it holds keys or people."""

import re

PERSON = (
    "customer|cust|client|user|patient|employee|emp|member|buyer|seller|owner|author|driver|guest|"
    "student|person|contact|subscriber|account|acct|visitor|agent|player|passenger|recipient|"
    "sender|doctor|physician|nurse|manager|teacher|assignee|reviewer|artist|actor|director"
)
_KEY = "id|ids|uuid|guid|key|no|nr|num|number|ref|hash|token"
_PERSONAL_NAME = re.compile(
    rf"\b(({PERSON}) ?({_KEY}|name|code)|(first|last|full|given|family|sur|nick) ?name|"
    r"e ?mail( address)?|(tele)?phone( number)?|ssn|iban|passport|login|ip( address)?)$"
)
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|uuid|guid|key)$|^id[^a-z])|[a-z](Id|ID|Key)$")
_MAY_HOLD_PEOPLE = re.compile(rf"({PERSON}|\bby|^name)s?$")


def names_a_key(name: str) -> bool:
    """Whether a column's name, such as "store_id" or "SessionKey", is that of an identifier."""
    return bool(_ID_NAME.search(name))


def names_a_person(name: str) -> bool:
    """Whether a column's name, such as "customer_id" or "LastName", says that it is personal."""
    return bool(_PERSONAL_NAME.search(_words(name)))


def may_hold_people(name: str) -> bool:
    """Whether a column's name, such as "driver" or "sold_by", fits people as well as things."""
    return bool(_MAY_HOLD_PEOPLE.search(_words(name)))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
