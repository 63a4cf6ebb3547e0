"""Everything that opens what earlier releases saved: their files, and their pickled embedders."""

import re
import sys
from typing import Any

from tabee import stats
from tabee.columns import readings
from tabee.phrases import EXAMPLES
from tabee.stats import bins

Manifest = dict[str, Any]

# A pickle names each class by the module that it was in then.
sys.modules |= {"tabee.engine": stats, "tabee.engine.bins": bins, "tabee.inputs.readings": readings}


def upgraded(manifest: Manifest) -> Manifest:
    """A saved file's manifest, in the current format.

    A field that a dataclass has gained needs no step here, if its default is right for older files.
    """
    for step in (_to_format_2, _to_format_3)[manifest["version"] - 1 :]:
        manifest = step(manifest)
    return manifest


def _to_format_2(manifest: Manifest) -> Manifest:
    absent = dict.fromkeys(("organisation", "control", "projection"))
    geometry = manifest["geometry"] and {"groups": 0, "merges": []} | manifest["geometry"]
    outliers = r" \((rows [^;]*); see outliers\)\.$", rf"; see outliers.{EXAMPLES}\1]"
    notes = [re.sub(*outliers, note) for note in manifest["notes"]]
    return absent | {"descriptions": {}} | manifest | {"geometry": geometry, "notes": notes}


def _to_format_3(manifest: Manifest) -> Manifest:
    for column in _columns(manifest):
        column |= {"searched": column.get("searched", 1), "extremes": column.get("extremes", [])}
    return {"texts": {}, "dimensions": [], "privacy": None} | manifest


def _columns(manifest: Manifest) -> list[Manifest]:
    inner = (own["columns"] for key in ("control", "projection") if (own := manifest[key]))
    return [*filter(None, [manifest["grouping"]]), *sum(inner, manifest["columns"])]
