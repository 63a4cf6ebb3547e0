"""The rows inside a reply such as {"result": {"points": [...]}, "errors": [], "time": 0.1}."""

from collections.abc import Mapping
from typing import Any

from tabee.errors import TabeeError, listing


def unwrapped(value: Any) -> Any:
    """The part that holds most of a reply. Anything that is a table as it stands is returned."""
    if not isinstance(value, Mapping) or not value or columns_in(value) or holds_objects(value):
        return value
    inner = max(value.values(), key=_size)
    if _size(inner) <= 2 * len(value):
        return value
    alike = [repr(name) for name, part in value.items() if _same_fields(part, inner)]
    if len(alike) > 1:
        raise TabeeError(
            f"the lists {listing(alike)} hold the same kind of record, so it is unclear which are "
            "the rows. Pass one of them, or join them."
        )
    return unwrapped(inner)


def columns_in(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    """A reply's longest lists as columns, as Chroma gives them, unless it holds rows instead."""
    lists = {name: value for name, value in mapping.items() if _is_list(value)}
    rows = max(map(_size, lists.values()), default=0)
    full = {name: value for name, value in lists.items() if _size(value) == rows > 1}
    return full if len(full) > 1 or not all(map(is_records, full.values())) else {}


def holds_objects(mapping: Mapping[Any, Any]) -> bool:
    """Whether it has an object for each row, or one for each column."""
    parts = [*mapping.values()]
    are_objects = len(parts) > 1 and all(isinstance(part, Mapping) for part in parts)
    return are_objects and not parts[0].keys().isdisjoint(parts[1])


def is_records(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)


def _same_fields(one: Any, other: Any) -> bool:
    return is_records(one) and is_records(other) and one[0].keys() == other[0].keys()


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or bool(getattr(value, "shape", ()))


def _size(value: Any) -> int:
    """How many values an object holds, with each list or array counted by its length."""
    if isinstance(value, Mapping):
        return sum(map(_size, value.values()))
    if not _is_list(value):
        return 1
    return int(value.shape[0]) if hasattr(value, "shape") else len(value)
