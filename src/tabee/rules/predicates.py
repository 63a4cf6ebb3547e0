"""Filters on a table's rows, as plain data: ranges, sets and missing values, under and/or."""

import json
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.columns.readings import Column, Reading
from tabee.stats.arrays import Bools
from tabee.stats.bins import Level, Levels, Ranges


@dataclass(frozen=True)
class _Leaf:
    reading: Reading

    @property
    def column(self) -> str:
        return self.reading.name

    @property
    def conditions(self) -> tuple[Leaf, ...]:
        return (self,)  # type: ignore[return-value]


@dataclass(frozen=True)
class Between(_Leaf):
    """Numbers, dates, times or durations from `low` to `high`.

    The ends are NumPy scalars of the column's type, and None leaves one open.
    missing: it holds for missing values too.
    """

    low: Any = None
    high: Any = None
    includes_low: bool = True
    includes_high: bool = False
    missing: bool = False

    def mask(self, table: pa.Table) -> Bools:
        ends = [(self.low, not self.includes_low), (self.high, self.includes_high)]
        given = [end for end in ends if end[0] is not None]
        cuts, above = (np.array(side) for side in zip(*given, strict=True))
        codes = Column(self.reading, Ranges(cuts, above, cuts[:0])).encode(table)
        holds: Bools = codes == int(self.low is not None)
        return holds | (codes > len(cuts)) if self.missing else holds


@dataclass(frozen=True)
class OneOf(_Leaf):
    """Values among `levels`, or if `negated`, all other values.

    missing: it holds for missing values too.
    nullable: the column is known to have missing values, so the wording must place them.
    run: the levels are consecutive ones of an ordered category.
    rare: it negates all the common levels, and so holds for the rare ones.
    """

    levels: tuple[Level, ...]
    negated: bool = False
    missing: bool = False
    nullable: bool = False
    run: bool = False
    rare: bool = False

    @property
    def wants_term(self) -> bool:
        """For the flag of a word or a tag, whether it holds on the rows that have it."""
        return (True in self.levels) != self.negated

    def mask(self, table: pa.Table) -> Bools:
        codes = Column(self.reading, Levels(self.levels)).encode(table)
        other = len(self.levels)
        holds: Bools = codes == other if self.negated else codes < other
        return holds | (codes > other) if self.missing else holds


@dataclass(frozen=True)
class Missing(_Leaf):
    """Nulls and NaN, or if `negated`, every other value.

    floats: the column is a category of floats, so SQL must look for NaN as it does in numbers.
    """

    negated: bool = False
    floats: bool = False

    def mask(self, table: pa.Table) -> Bools:
        values = self.reading.read(table)
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        holds: Bools = pc.is_null(values, nan_is_null=True).to_numpy(False) != self.negated
        return holds


@dataclass(frozen=True)
class _Junction:
    parts: tuple[Predicate, ...]

    @property
    def conditions(self) -> tuple[Leaf, ...]:
        return tuple(leaf for part in self.parts for leaf in part.conditions)


@dataclass(frozen=True)
class And(_Junction):
    def mask(self, table: pa.Table) -> Bools:
        return reduce(np.logical_and, (part.mask(table) for part in self.parts))


@dataclass(frozen=True)
class Or(_Junction):
    def mask(self, table: pa.Table) -> Bools:
        return reduce(np.logical_or, (part.mask(table) for part in self.parts))


Leaf = Between | OneOf | Missing
Predicate = Leaf | And | Or


def joined(junction: type[And | Or], parts: list[Predicate]) -> Predicate:
    return parts[0] if len(parts) == 1 else junction(tuple(parts))


def from_levels(reading: Reading, bins: Levels, chosen: Bools, nullable: bool) -> Leaf:
    """`chosen` has an entry for each level, then for all other values, and for missing ones."""
    levels, (negated, missing) = bins.levels, chosen[-2:].tolist()
    named = tuple(levels[i] for i in np.flatnonzero(chosen[:-2] != negated))
    if not named and negated != missing:
        return Missing(reading, negated, floats=any(isinstance(level, float) for level in levels))
    is_run = bins.ordered and not negated and np.diff(chosen[:-1], prepend=False).sum() == 2
    return OneOf(reading, named, negated, missing, nullable or missing, bool(is_run))


def from_bins(column: Column, chosen: Bools, nullable: bool = False) -> Predicate:
    """The predicate that holds in the `chosen` bins of a column. See `OneOf` for `nullable`."""
    reading, bins, missing = column.reading, column.bins, bool(chosen[-1])
    if isinstance(bins, Levels):
        return from_levels(reading, bins, chosen, nullable)
    if chosen[:-1].all() or not chosen[:-1].any():
        return from_levels(reading, Levels(()), chosen[-2:], nullable)
    runs = np.flatnonzero(np.diff(chosen[:-1], prepend=False, append=False)).reshape(-1, 2)
    cuts, above = [None, *bins.cuts, None], [False, *bins.above.tolist(), False]
    last = runs[-1, 0]
    return joined(
        Or,
        [
            Between(reading, cuts[a], cuts[b], not above[a], above[b], missing and bool(a == last))
            for a, b in runs
        ],
    )


_TYPES: dict[str, Any] = {"between": Between, "one_of": OneOf, "missing": Missing}
_TYPES |= {"and": And, "or": Or}


def to_data(predicate: Predicate) -> dict[str, Any]:
    """The predicate in strict JSON's types."""
    name = next(name for name, kind in _TYPES.items() if isinstance(predicate, kind))
    if isinstance(predicate, And | Or):
        return {"type": name, "parts": [to_data(part) for part in predicate.parts]}
    data = {"type": name, **asdict(predicate)}
    data["reading"] = json.loads(json.dumps(data["reading"]))  # lists for its tuples
    if isinstance(predicate, Between):
        data |= {"low": _scalar_data(predicate.low), "high": _scalar_data(predicate.high)}
    elif isinstance(predicate, OneOf):  # JSON has no infinity
        data["levels"] = [
            _scalar_data(np.float64(level)) if isinstance(level, float) else level
            for level in predicate.levels
        ]
    return data


def from_data(data: dict[str, Any]) -> Predicate:
    """The inverse of `to_data`. Other data raises KeyError, TypeError or ValueError."""
    fields = dict(data)
    kind = _TYPES[fields.pop("type")]
    if kind in (And, Or):
        if not fields["parts"]:
            raise ValueError("a junction has no parts")
        return joined(kind, [from_data(part) for part in fields["parts"]])
    members = tuple(map(tuple, fields["reading"]["members"]))
    names = fields["reading"].get("classes")
    tuples = {"members": members, "classes": None if names is None else tuple(names)}
    fields["reading"] = Reading(**fields["reading"] | tuples)
    if kind is Between:
        fields |= {end: fields[end] and _scalar(fields[end]) for end in ("low", "high")}
        if fields["low"] is fields["high"] is None:
            raise ValueError("a range has no ends")
    elif kind is OneOf:
        levels = fields["levels"]
        fields["levels"] = tuple(float(_scalar(x)) if isinstance(x, dict) else x for x in levels)
    leaf: Leaf = kind(**fields)
    return leaf


def _scalar_data(value: Any) -> dict[str, str] | None:
    if value is None:
        return None
    exact = value.astype(np.int64) if value.dtype.kind in "mM" else value
    return {"dtype": str(value.dtype), "value": str(exact)}


def _scalar(data: dict[str, str]) -> Any:
    dtype = np.dtype(data["dtype"])
    if dtype.kind not in "iufmM":
        raise TypeError(dtype)
    return np.array((float if dtype.kind == "f" else int)(data["value"])).astype(dtype)[()]
