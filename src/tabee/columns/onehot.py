"""Find one-hot groups: mutually exclusive 0/1 columns that share a prefix."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from tabee.columns.readings import Reading
from tabee.inputs.arrow import to_numpy
from tabee.stats.arrays import Bools

_PREFIX_END = re.compile(r"[_=.:\s-]+|(?<=[^\W\d_]{3})(?=\d+$)")
_CLASHES_EXPECTED = 10


def one_hot_groups(columns: Mapping[str, pa.Array], taken: Collection[str]) -> dict[str, Reading]:
    """For each column in a group, the reading that folds that group into one category."""
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    flags = {name: flag for name, values in columns.items() if (flag := _flag(values)) is not None}
    for name in flags:
        for end in _PREFIX_END.finditer(name):
            if end.start() and end.end() < len(name):
                by_prefix[name[: end.start()]][name] = name[end.end() :]
    groups: dict[str, Reading] = {}
    for prefix in sorted(by_prefix, key=lambda prefix: (-len(by_prefix[prefix]), -len(prefix))):
        members = {name: level for name, level in by_prefix[prefix].items() if name not in groups}
        if len(set(members.values())) == len(members) > 1 and _exclusive(
            [flags[m] for m in members]
        ):
            title = prefix
            while title in taken:
                title += "*"
            groups |= dict.fromkeys(
                members, Reading(title, "category", members=(*members.items(),))
            )
    return groups


def _flag(values: pa.Array) -> Bools | None:
    """Where a 0/1 column is set; None for any other column."""
    kind = values.type
    if not (pa.types.is_boolean(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return None
    numbers, _ = to_numpy(values)
    flag: Bools = numbers == 1
    return flag if (flag | (numbers == 0) | np.isnan(numbers)).all() else None


def _exclusive(flags: list[Bools]) -> bool:
    """Whether no row has two flags, and that is by design: rare flags also miss each other."""
    per_row, per_flag = np.sum(flags, axis=0), np.sum(flags, axis=1).astype(float)
    clashes_by_chance = (per_flag.sum() ** 2 - per_flag @ per_flag) / (2 * len(per_row))
    by_design = clashes_by_chance >= _CLASHES_EXPECTED or (per_row.all() and clashes_by_chance > 0)
    return bool(per_row.max() == 1 and by_design)
