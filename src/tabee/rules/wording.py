"""A predicate in words. A condition holds for missing values only where it says so."""

from collections import defaultdict

import numpy as np

from tabee.columns import terms
from tabee.columns.values import column_title, cut_texts, level_text
from tabee.rules.predicates import And, Between, Missing, OneOf, Or, Predicate

LONGEST_LIST = 6
EXAMPLES = 3  # of a longer list


def text(predicate: Predicate) -> str:
    """For example "Elevation ≥ 3,071 and Soil_Type is not Soil_29"."""
    if isinstance(predicate, And | Or):
        if isinstance(predicate, Or) and all(_is_end(part, predicate) for part in predicate.parts):
            return " or ".join(text(part) for part in predicate.parts)
        return _junction(predicate)
    title, origin = column_title(predicate.column), column_title(predicate.reading.origin)
    if isinstance(predicate, Missing):
        return f"{origin} is {'not ' if predicate.negated else ''}missing"
    if isinstance(predicate, Between):
        words = _emptiness(predicate, origin) or _range(predicate, title)
    elif predicate.reading.split:
        return _terms([predicate], "")
    elif not predicate.levels:
        return f"{title} is {'anything' if predicate.negated else 'nothing'}"
    elif _is_one_number(predicate):
        words = f"{title} = {cut_texts(np.array(predicate.levels), predicate.reading.kind)[0]}"
    else:
        words = f"{title} is {_set(predicate)}"
    return f"{words}, or is missing" if predicate.missing else words


def _is_one_number(one_of: OneOf) -> bool:
    """Such a set reads as the range that holds the same one number or date."""
    return one_of.reading.kind != "category" and len(one_of.levels) == 1 and not one_of.negated


def _junction(junction: And | Or) -> str:
    """Terms of one column share their verb, as in: title contains "remix" or "mix"."""
    word = "and" if isinstance(junction, And) else "or"
    groups: dict[object, list[Predicate]] = defaultdict(list)
    for part in junction.parts:
        # "Lacks a, or lacks b" has no shorter form.
        if isinstance(part, OneOf) and part.reading.split and (part.wants_term or word == "and"):
            groups[part.reading.origin, part.wants_term].append(part)
        else:
            groups[len(groups)].append(part)
    texts = []
    for parts in groups.values():
        if len(parts) == 1:
            texts.append(_part(parts[0]))
        else:
            words = _terms([part for part in parts if isinstance(part, OneOf)], word)
            texts.append(words if len(groups) == 1 else f"({words})")
    return f" {word} ".join(texts)


def _terms(flags: list[OneOf], word: str) -> str:
    """Words or tags of one column, which are all wanted or all ruled out."""
    reading, wanted = flags[0].reading, flags[0].wants_term
    split = str(reading.split)
    names = [
        terms.spelled(flag.reading.term, split) for flag in flags if flag.reading.term is not None
    ]
    if not wanted and names[1:]:
        verb = "contains" if split == terms.WORDS else "has"
        return f"{column_title(reading.origin)} {verb} none of {', '.join(names)}"
    verb = {
        (True, True): "contains",
        (True, False): "does not contain",
        (False, True): "has",
        (False, False): "does not have",
    }[split == terms.WORDS, wanted]
    return f"{column_title(reading.origin)} {verb} {_listed(names, word)}"


def _listed(names: list[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _emptiness(between: Between, title: str) -> str | None:
    """For a text's length, the words for none or for any."""
    if not between.reading.is_length:
        return None
    shortest = 0 if between.low is None else between.low + (not between.includes_low)
    if between.high is None:
        return f"{title} is not empty" if shortest == 1 else None
    return f"{title} is empty" if between.high - (not between.includes_high) == 0 else None


def _is_end(part: Predicate, whole: Or) -> bool:
    """Whether a part is a range of the column with which the whole starts."""
    return isinstance(part, Between) and part.column == whole.conditions[0].column


def _part(part: Predicate) -> str:
    """Brackets go around whatever has an "and" or an "or" of its own."""
    compound = isinstance(part, And | Or) or (not isinstance(part, Missing) and part.missing)
    listed = isinstance(part, OneOf) and 1 < len(part.levels) <= LONGEST_LIST
    return f"({text(part)})" if compound or listed else text(part)


def _range(between: Between, title: str) -> str:
    ends = np.array([end for end in (between.low, between.high) if end is not None])
    texts = cut_texts(ends, between.reading.kind)
    if between.high is None:
        return f"{title} {'≥' if between.includes_low else '>'} {texts[0]}"
    upper = f"{title} {'≤' if between.includes_high else '<'} {texts[-1]}"
    if between.low is None:
        return upper
    if between.low == between.high:
        return f"{title} = {texts[0]}"
    return f"{texts[0]} {'≤' if between.includes_low else '<'} {upper}"


def _set(one_of: OneOf) -> str:
    levels, kind = one_of.levels, one_of.reading.kind
    nor_missing = one_of.negated and one_of.nullable and not one_of.missing
    if one_of.rare:
        return f"rarer than its {len(levels):,} commonest values"
    shown = levels if len(levels) <= LONGEST_LIST else levels[:EXAMPLES]
    names = [*map(level_text, shown)] if kind == "category" else cut_texts(np.array(shown), kind)
    if len(shown) < len(levels) and not one_of.run:
        words = f"{'none' if one_of.negated else 'one'} of {len(levels):,} values"
        words += f" ({', '.join(names)}, …)"
        return f"{words}, nor missing" if nor_missing else words
    if one_of.run and len(names) > 2:
        return f"from {names[0]} to {level_text(levels[-1])}"
    either = _listed(names, "or")
    return f"{'not ' if one_of.negated else ''}{either}{', nor missing' if nor_missing else ''}"
