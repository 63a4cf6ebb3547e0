"""The one privacy policy of pages and figures. Nothing else decides what they may show.

- A value that shows a sign of a person gets a stand-in, such as "[name 3]".
- So do all values of a column in which such signs are typical, and of any that goes one to one
  with a hidden column.
- So does a value that fewer than five rows have.
- Fewer than ten rows are not described, and no row's position or cell is quoted.

`row_level` lifts all of that. `reveal` lifts the first three for a column, and `hide` hides one.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from tabee.columns.keys import names_a_person
from tabee.columns.readings import Reading
from tabee.columns.terms import WORDS
from tabee.columns.values import column_title
from tabee.errors import TabeeError, listing, option
from tabee.inputs.column_names import as_names, find_column
from tabee.stats.bins import MAX_LEVELS, RARE_LEVEL_ROWS
from tabee.views.privacy import signs
from tabee.views.privacy.survey import Survey

SMALLEST_GROUP = 10
HIDDEN, RARE = "hidden", "rare"  # the nouns of stand-ins, beside the kinds of signs
_PLURALS = {"address": "addresses", "phone": "phone numbers", "number": "long numbers"}


@dataclass
class Verdicts:
    """What the rows showed. A saved file keeps this, since it opens without them.

    personal: for each column of personal values, their kind.
    twins: for each column that goes one to one with a personal one, that one.
    words: by column, what each word is part of: a kind, `HIDDEN` if unchecked, or None if nothing.
    """

    personal: dict[str, str] = field(default_factory=dict)
    twins: dict[str, str] = field(default_factory=dict)
    words: dict[str, dict[str, str | None]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Policy:
    """What one page or figure may show. The copies that `surveyed` makes share its stand-ins.

    rows: for each column, at least how many rows have each value.
    columns: the names of those that the page can spell.
    bands: those whose values are ranges that join up, and so no phone numbers.
    """

    row_level: bool = False
    reveal: Sequence[str] = ()
    hide: Sequence[str] = ()
    rows: Mapping[str, Counter[Any]] = field(default_factory=dict)
    columns: dict[str, None] = field(default_factory=dict)
    bands: frozenset[str] = frozenset()
    verdicts: Verdicts = field(default_factory=Verdicts)
    _asked: dict[str, bool] = field(default_factory=dict)  # by column: whether to hide it
    _stand_ins: dict[str, dict[Any, str]] = field(default_factory=lambda: defaultdict(dict))
    _secret: bytearray = field(default_factory=bytearray)

    @classmethod
    def of(cls, row_level: bool = False, reveal: Any = None, hide: Any = None) -> Self:
        return cls(row_level, as_names(reveal), as_names(hide))

    @property
    def smallest_group(self) -> int:
        """The fewest rows that may be described, or be coloured together on a map."""
        return 1 if self.row_level else SMALLEST_GROUP

    @property
    def quotes_rows(self) -> bool:
        """Whether notes may give examples, which could come from any column."""
        return self.row_level and not self.hide

    def surveyed(self, survey: Survey, saved: Mapping[str, Any] | None = None) -> Self:
        """The policy for a result, or for another of the same table, such as a drill-down."""
        if not self.rows:
            self._begin(survey, Verdicts(**saved or {}))
        rows = dict(self.rows)
        for name, counts in survey.census():
            rows[name] = rows.get(name, Counter()) | counts
        self.columns.update(dict.fromkeys(column.reading.origin for column, _ in survey.columns))
        # What a drill-down finds must not change the rest of its page halfway through.
        verdicts = deepcopy(self.verdicts) if self.rows else self.verdicts
        bands = frozenset(name for name in rows if signs.are_bands([*map(_text, rows[name])]))
        policy = replace(self, rows=rows, bands=bands, verdicts=verdicts)
        if not self.row_level:
            policy._judge_words(survey)
            policy._judge_columns()
        for name in filter(policy._hides_twins, rows):
            for twin in survey.one_to_one(name):
                if not policy._is_hidden_itself(policy.verdicts.twins.get(twin)):
                    policy.verdicts.twins[twin] = name
        return policy

    def _begin(self, survey: Survey, saved: Verdicts) -> None:
        for name, chosen in (("reveal", self.reveal), ("hide", self.hide)):
            for given in chosen:
                column = survey.names[find_column(given, [*survey.names], name, "this result")]
                if self._asked.setdefault(column, name == "hide") != (name == "hide"):
                    raise TabeeError(
                        f"{column!r} is in both {option('reveal')} and {option('hide')}. Name it "
                        "in one."
                    )
        self.verdicts.personal |= saved.personal
        self.verdicts.twins |= saved.twins
        self.verdicts.words |= {name: dict(kinds) for name, kinds in saved.words.items()}
        # Ties between stand-ins are broken by a hash of data that is on no page.
        geometry = survey.card.model.geometry
        unseen = [t.counts for t in survey.card.tables] + [geometry.means if geometry else 0]
        self._secret[:] = hashlib.sha256(np.hstack([*map(np.ravel, unseen)]).tobytes()).digest()

    def _judge_words(self, survey: Survey) -> None:
        for reading, texts in survey.words():
            known, word = self.verdicts.words.setdefault(reading.origin, {}), str(reading.term)
            if known.setdefault(word, HIDDEN) in (HIDDEN, None) and texts:
                known[word] = signs.word_kind(word, texts)

    def _judge_columns(self) -> None:
        for name in (name for name in self.rows if name not in self.verdicts.personal):
            words = self.verdicts.words.get(name, {})
            common = (value for value, _ in self.rows[name].most_common(MAX_LEVELS + len(words)))
            texts = [text for value in common if value not in words and (text := _text(value))]
            if kind := signs.column_kind(name, texts, whole=bool(words)):
                self.verdicts.personal[name] = kind

    def _is_hidden_itself(self, name: str | None) -> bool:
        personal = name in self.verdicts.personal and not self.row_level
        return self._asked.get(name, personal) if name else False

    def _hides_twins(self, name: str) -> bool:
        """Whether columns that go one to one with this one are hidden. An unshown key is exempt."""
        is_opaque = self.verdicts.personal.get(name) == "key" and not names_a_person(name)
        return self._is_hidden_itself(name) and (
            name in {*self.columns, *self._asked} or not is_opaque
        )

    def hides(self, name: str) -> bool:
        """Whether all of a column's values are hidden."""
        follows = name not in self._asked and self._is_hidden_itself(self.verdicts.twins.get(name))
        return follows or self._is_hidden_itself(name)

    def stand_ins(
        self, reading: Reading, values: Iterable[Any], *, edges: bool = False, rows: int = 0
    ) -> dict[Any, str]:
        """A stand-in for each value that may not be shown. A value always gets the same one.

        `edges` of ranges need not be values that any row has. The others are on at least so many
        `rows`. Numbers go from the commonest value down, or along the edges.
        """
        name = reading.origin
        counts, given = self.rows.get(name, Counter()), self._stand_ins[name]
        nouns = {
            value: noun
            for value in values
            if (noun := self._noun(reading, value, max(counts[value], rows), edges))
        }
        new = [value for value in nouns if value not in given]
        if not edges and reading.term is None:
            new.sort(
                key=lambda v: (-counts[v], hashlib.sha256(self._secret + repr(v).encode()).digest())
            )
        for value in new:
            given[value] = f"[{nouns[value]} {len(given) + 1}]"
        return {value: given[value] for value in nouns}

    def _noun(self, reading: Reading, value: Any, rows: int, is_edge: bool) -> str | None:
        """Why a value is hidden, in a word; None if it may be shown."""
        name = reading.origin
        if reading.is_length:
            return None
        if self.hides(name):
            return self.verdicts.personal.get(name, HIDDEN)
        if self.row_level or name in self._asked:
            return None
        if reading.split == WORDS:
            return self.verdicts.words.get(name, {}).get(value, HIDDEN)
        # The zeros at the end of an edge are rounding, and no part of anyone's number.
        text = _text(value).rstrip("0") if is_edge and not rows else _text(value)
        may_be_personal = reading.kind in ("category", "number") and name not in self.bands
        if may_be_personal and (found := signs.sure_signs(text)):
            return found[0].kind
        if rows >= RARE_LEVEL_ROWS or value in range(10):  # a flag or a digit tells of no one
            return None
        return RARE if rows else None if is_edge else HIDDEN

    def notice(self, most: int = 40) -> list[str]:
        """What is shown and what is hidden, in sentences that name at `most` so many columns."""
        hidden = [f"{column_title(n)} ({self._reason(n)})" for n in self.columns if self.hides(n)]
        shown = [name for name in self.columns if not self.hides(name)]
        partly = [
            name for name in shown if {*map(_noun_of, self._stand_ins[name].values())} - {RARE}
        ]
        groups = {
            "Values shown": [column_title(name) for name in shown if name not in partly],
            "Some values hidden": [*map(column_title, partly)],
            "Values hidden": hidden,
        }
        return [f"{title}: {listing(names, most)}." for title, names in groups.items() if names]

    def caption(self) -> str:
        """For a figure: the columns that may have stand-ins, if there are any."""
        names = [column_title(name) for name in self.columns if self._stand_ins[name]]
        return f"Square brackets stand in for hidden values of {listing(names)}." if names else ""

    def _reason(self, name: str) -> str:
        if self._asked.get(name):
            return "as asked"
        if self._is_hidden_itself(name):
            kind = self.verdicts.personal[name]
            return _PLURALS.get(kind, f"{kind}s")
        return f"one to one with {column_title(self.verdicts.twins[name])}"


def _text(value: Any) -> str:
    """A level or a whole number as the signs read it; nothing for any other value."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (str, int) else ""


def _noun_of(stand_in: str) -> str:
    return stand_in[1:].partition(" ")[0]
