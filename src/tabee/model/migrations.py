"""Everything that opens what earlier releases saved: their files, and their pickled embedders."""

import re
import sys
from typing import Any

import numpy as np

from tabee import stats
from tabee.columns import readings
from tabee.columns.schema import Skip
from tabee.phrases import EXAMPLES
from tabee.stats import bins
from tabee.stats.arrays import Array, spans
from tabee.stats.copies import copies

Manifest = dict[str, Any]

# A pickle names each class by the module that it was in then.
sys.modules |= {"tabee.engine": stats, "tabee.engine.bins": bins, "tabee.inputs.readings": readings}
# And an enum's member by its value.
Skip.IDENTIFIER._add_value_alias_("an identifier or free text: few of its values repeat")


def upgraded(manifest: Manifest, arrays: dict[str, Array]) -> Manifest:
    """A saved file's manifest in the current format. Its `arrays` gain those that they lack.

    A field that a dataclass has gained needs no step here, if its default is right for older files.
    """
    if manifest["version"] < 2:
        manifest = _to_format_2(manifest)
    return _to_format_3(manifest, arrays) if manifest["version"] < 3 else manifest


def _to_format_2(manifest: Manifest) -> Manifest:
    absent = dict.fromkeys(("organisation", "control", "projection"))
    geometry = manifest["geometry"] and {"groups": 0, "merges": []} | manifest["geometry"]
    outliers = r" \((rows [^;]*); see outliers\)\.$", rf"; see outliers.{EXAMPLES}\1]"
    notes = [re.sub(*outliers, note) for note in manifest["notes"]]
    return absent | {"descriptions": {}} | manifest | {"geometry": geometry, "notes": notes}


def _to_format_3(manifest: Manifest, arrays: dict[str, Array]) -> Manifest:
    for column in _columns(manifest):
        column |= {"searched": column.get("searched", 1), "extremes": column.get("extremes", [])}
    added: Manifest = {"texts": {}, "dimensions": [], "privacy": None}
    return added | manifest | {"dependence": _dependence(manifest, arrays)}


def _dependence(manifest: Manifest, arrays: dict[str, Array]) -> Manifest:
    """Units were the copies of a vector, and a slow column was no evidence at all."""
    known = manifest["organisation"] or {"slow": [], "entity": None}
    repeated, points = (
        any(name.startswith("independent.") for name in arrays),
        arrays["sketch.points"],
    )
    arrays["sketch.units"] = copies(points) if repeated else np.arange(len(points))
    sizes = [len(column.get("levels", column.get("cuts"))) + 2 for column in manifest["columns"]]
    for j, (column, span) in enumerate(zip(manifest["columns"], spans(sizes), strict=True)):
        if {column["name"], column.get("text")} & {*known["slow"]}:
            arrays[f"independent.{j}"] = arrays["counts"][:, span] / arrays["counts"].sum()
    return {
        "copies": repeated,
        "entity": known["entity"],
        "slow": known["slow"],
        "block": sys.maxsize,
    }


def _columns(manifest: Manifest) -> list[Manifest]:
    inner = (part["columns"] for key in ("control", "projection") if (part := manifest[key]))
    return [*filter(None, [manifest["grouping"]]), *sum(inner, manifest["columns"])]
