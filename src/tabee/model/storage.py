"""The saved form of an explanation: a ZIP of JSON and NumPy arrays. See docs/file-format.md."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from tabee.clustering.assigners import Assigner, Centres, Mixtures, Neighbours
from tabee.clustering.fit import Geometry
from tabee.clustering.shapes import Shape, Spread
from tabee.clustering.space import Space
from tabee.columns.readings import Column, Reading
from tabee.columns.schema import Schema
from tabee.errors import TabeeError
from tabee.model.count import Counts
from tabee.model.dependence import Dependence
from tabee.model.describing import CountedRule, Description
from tabee.model.map_sample import MapSample
from tabee.model.migrations import upgraded
from tabee.model.model import Model, Partition
from tabee.model.organisation import Organisation
from tabee.model.row_order import Misalignment
from tabee.options import Options, OwnClusterer
from tabee.phrases import EXAMPLES, with_examples
from tabee.rules import predicates
from tabee.stats.arrays import Array, spans
from tabee.stats.bins import Levels, Ranges
from tabee.surrogate.drivers import Driver
from tabee.transforms.control import Control
from tabee.transforms.projection import Projection, Scale

VERSION = 3
MAX_UNPACKED_BYTES = 2**30
_MANIFEST, _DIGEST = "tabee.json", "sha256"
_INLIER_CENTRES = "space.havens"  # their name in the file
# The manifest's key for each of a model's plain fields.
_PLAIN_FIELDS = {
    "matched": "matched",
    "on": "on",
    "parent": "scope",
    "constant_per_vector": "tied",
    "notes": "notes",
    "dimensions": "dimensions",
}
_ASSIGNERS: dict[str, type[Assigner]] = {
    "centres": Centres,
    "mixtures": Mixtures,
    "neighbours": Neighbours,
}
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError,
    ValueError, TypeError, LookupError, AttributeError,
)  # fmt: skip


@dataclass(frozen=True)
class Saved:
    """A model and its counts, with the options and the k under which they were last scored.

    verdicts: what the privacy policy found in the rows, as plain data; from format 3.
    """

    model: Model
    counts: Counts
    sample: MapSample
    options: Options
    k: int
    descriptions: Mapping[int, Description | None]
    verdicts: Mapping[str, Any] | None


def pack(saved: Saved) -> bytes:
    model, schema = saved.model, saved.model.schema
    names, order = [column.name for column in schema.with_target], model.places(*model.partitions)
    arrays: dict[str, Array] = {
        "counts": np.hstack([saved.counts.tables[name][order] for name in names]).astype(np.int64),
        "outliers": saved.counts.outliers,
    }
    arrays |= {
        f"independent.{j}": model.independent[name][order]
        for j, name in enumerate(names)
        if name in model.independent
    }
    manifest = {
        "version": VERSION,
        "k": saved.k,
        "options": options_data(saved.options),
        "fitted_options": options_data(model.options),
        "partitions": [asdict(p) | {"labels": p.labels.tolist()} for p in model.partitions],
        "columns": [_column_data(column) for column in schema.with_target],
        "has_target": schema.target is not None,
        "skipped": schema.skipped,
        "converted": schema.converted,
        "texts": schema.texts,
        "grouping": model.grouping and _column_data(model.grouping),
        "geometry": model.geometry and _geometry_data(model.geometry, arrays),
        "descriptions": {
            k: _description_data(description)
            for k in sorted(saved.descriptions)
            if (description := saved.descriptions[k])
        },
        "organisation": model.organisation and asdict(model.organisation),
        "dependence": asdict(model.dependence),
        "control": model.control and _control_data(model.control, arrays),
        "projection": model.projection and _projection_data(model.projection, arrays),
        "privacy": saved.verdicts,
        "sketch": _split(saved.sample, "sketch", arrays),
        **{key: getattr(model, name) for name, key in _PLAIN_FIELDS.items()},
    }
    members = {_MANIFEST: json.dumps(manifest).encode()}
    members |= {f"{name}.npy": _npy(array) for name, array in arrays.items()}
    _check_size(sum(map(len, members.values())), "this explanation")
    members[_DIGEST] = _digest(members)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, contents in members.items():
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(path: Path) -> Saved:
    name = repr(str(path))
    if not path.is_file():
        raise TabeeError(f"there is no file {name}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()), name)
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["version"] > VERSION:
                raise TabeeError(
                    f"{name} was saved by a newer tabee (format {manifest['version']}; this one "
                    f"reads up to {VERSION}). Upgrade tabee to open it."
                )
            members = {member: archive.read(member) for member in archive.namelist()}
        if members.pop(_DIGEST) != _digest(members):
            raise ValueError("checksum")
        del members[_MANIFEST]
        arrays = {n.removesuffix(".npy"): np.load(io.BytesIO(raw)) for n, raw in members.items()}
        return _saved(upgraded(manifest, arrays), arrays)
    except TabeeError:
        raise
    except _DAMAGE as error:
        raise TabeeError(
            f"{name} is damaged, or is not a saved tabee explanation. Restore it from a copy, or "
            "explain and save again."
        ) from error


def _saved(manifest: dict[str, Any], arrays: Mapping[str, Array]) -> Saved:
    columns = [_column(data) for data in manifest["columns"]]
    explaining, target = (columns[:-1], columns[-1]) if manifest["has_target"] else (columns, None)
    manifest["notes"] = [*map(_phrase, manifest["notes"])]
    for key in ("skipped", "converted"):
        manifest[key] = {name: _phrase(note) for name, note in manifest[key].items()}
    model = Model(
        options=_options(manifest["fitted_options"]),
        schema=Schema(
            tuple(explaining),
            target,
            manifest["skipped"],
            manifest["converted"],
            manifest["texts"],
        ),
        partitions=tuple(map(_partition, manifest["partitions"])),
        geometry=manifest["geometry"] and _geometry(manifest["geometry"], arrays),
        grouping=manifest["grouping"] and _column(manifest["grouping"]),
        independent={},
        organisation=_organisation(manifest["organisation"]),
        dependence=_join(Dependence, manifest["dependence"], "", {}),
        control=_control(manifest["control"], arrays),
        projection=_projection(manifest["projection"], arrays),
        **{name: _frozen(manifest[key]) for name, key in _PLAIN_FIELDS.items()},
    )

    def by_raw_label(table: Array) -> Array:
        stacked = np.zeros((sum(model.sizes), table.shape[1]))
        stacked[model.places(*model.partitions)] = table
        return stacked

    tables, independent = {}, {}
    for j, span in enumerate(spans([column.bins.size for column in columns])):
        tables[columns[j].name] = by_raw_label(arrays["counts"][:, span])
        if f"independent.{j}" in arrays:
            independent[columns[j].name] = by_raw_label(arrays[f"independent.{j}"])
    return Saved(
        replace(model, independent=independent),
        Counts(tables, arrays["outliers"]),
        _join(MapSample, manifest["sketch"], "sketch", arrays),
        _options(manifest["options"]),
        manifest["k"],
        {p.k: _description(manifest["descriptions"].get(str(p.k))) for p in model.partitions},
        manifest["privacy"],
    )


def _phrase(note: str) -> str:
    """A note with its examples set apart again."""
    text, _, examples = note.partition(EXAMPLES)
    return with_examples(text, examples[:-1]) if examples else text


def _split(value: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """A dataclass's plain fields; its arrays are added to `arrays`."""
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    arrays |= {f"{prefix}.{name}": p for name, p in parts.items() if isinstance(p, np.ndarray)}
    return {name: part for name, part in parts.items() if not isinstance(part, np.ndarray)}


def _join(kind: Any, data: dict[str, Any], prefix: str, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `_split`. A field that an older file lacks takes its default."""
    stored = {name.removeprefix(f"{prefix}."): array for name, array in arrays.items()}
    stored |= {name: _frozen(value) for name, value in data.items()}
    return kind(
        **{field.name: stored[field.name] for field in fields(kind) if field.name in stored}
    )


def _geometry_data(geometry: Geometry, arrays: dict[str, Array]) -> dict[str, Any]:
    arrays["means"] = geometry.means
    parts = {
        name: _split(getattr(geometry, name), name, arrays)
        for name in ("space", "assigner", "spread")
    }
    arrays[_INLIER_CENTRES] = arrays.pop("space.inlier_centres")
    kind = type(geometry.assigner).__name__.lower()
    return parts | {"kind": kind, "groups": geometry.groups, "merges": geometry.merges}


def _geometry(data: dict[str, Any], arrays: Mapping[str, Array]) -> Geometry:
    kinds = {"space": Space, "assigner": _ASSIGNERS[data["kind"]], "spread": Spread}
    arrays = {**arrays, "space.inlier_centres": arrays[_INLIER_CENTRES]}
    parts = {name: _join(kind, data[name], name, arrays) for name, kind in kinds.items()}
    groups, merges = data["groups"], tuple(data["merges"])
    return Geometry(**parts, means=arrays["means"], groups=groups, merges=merges)


def _column_data(column: Column) -> dict[str, Any]:
    bins = column.bins
    if isinstance(bins, Levels):
        return asdict(column.reading) | asdict(bins) | {"searched": column.searched}
    edges = {
        name: (values.view(np.int64) if values.dtype.kind in "mM" else values).tolist()
        for name, values in asdict(bins).items()
    }
    return asdict(column.reading) | edges | {"dtype": str(bins.cuts.dtype)}


def _column(data: dict[str, Any]) -> Column:
    reading = _join(Reading, data, "", {})
    if "levels" in data:
        return Column(reading, _join(Levels, data, "", {}), searched=data["searched"])
    cuts, extremes = (np.array(data[key], data["dtype"]) for key in ("cuts", "extremes"))
    return Column(reading, Ranges(cuts, np.array(data["above"], bool), extremes))


def _organisation(data: dict[str, Any] | None) -> Organisation | None:
    if data is None:
        return None
    drivers = tuple(_join(Driver, driver, "", {}) for driver in data["drivers"])
    mistake = data["misalignment"] and Misalignment(data["misalignment"])
    return Organisation(drivers, mistake)


def _control_data(control: Control, arrays: dict[str, Array]) -> dict[str, Any]:
    arrays["control.effects"] = control.effects
    arrays |= {f"control.knots.{j}": knots for j, knots in enumerate(control.knots)}
    return {"columns": [*map(_column_data, control.columns)], "cosine": control.cosine}


def _control(data: dict[str, Any] | None, arrays: Mapping[str, Array]) -> Control | None:
    if data is None:
        return None
    columns = tuple(map(_column, data["columns"]))
    knots = tuple(arrays[f"control.knots.{j}"] for j in range(len(columns)))
    return Control(columns, knots, arrays["control.effects"], data["cosine"])


def _projection_data(projection: Projection, arrays: dict[str, Array]) -> dict[str, Any]:
    columns = [*map(_column_data, projection.columns)]
    return _split(projection, "projection", arrays) | {"columns": columns}


def _projection(data: dict[str, Any] | None, arrays: Mapping[str, Array]) -> Projection | None:
    if data is None:
        return None
    columns, scales = map(_column, data["columns"]), (s and Scale(*s) for s in data["scales"])
    stored: Projection = _join(Projection, data, "projection", arrays)
    return replace(stored, columns=tuple(columns), scales=tuple(scales))


def _description_data(description: Description) -> dict[str, Any]:
    rules = [
        r and vars(r) | {"predicate": predicates.to_data(r.predicate)} for r in description.rules
    ]
    return vars(description) | {"rules": rules}


def _description(data: dict[str, Any] | None) -> Description | None:
    if data is None:
        return None
    rules = tuple(
        r and CountedRule(predicates.from_data(r["predicate"]), r["optimism"], _frozen(r["counts"]))
        for r in data["rules"]
    )
    description: Description = _join(Description, data | {"rules": rules}, "", {})
    return description


def _partition(data: dict[str, Any]) -> Partition:
    shape = data["shape"] and Shape(**data["shape"])
    return Partition(tuple(data["names"]), data["slot"], np.array(data["labels"]), shape)


def options_data(options: Options) -> dict[str, Any]:
    data = {name: list(v) if isinstance(v, tuple) else v for name, v in vars(options).items()}
    if isinstance(options.clustering, OwnClusterer):
        data["clustering"] = {"name": options.clustering.name}
    return data


def _options(data: dict[str, Any]) -> Options:
    if isinstance(data["clustering"], dict):
        data["clustering"] = OwnClusterer(**data["clustering"])
    return Options(**data)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _digest(members: Mapping[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(name.encode())
        digest.update(members[name])
    return digest.hexdigest().encode()


def _check_size(size: int, what: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TabeeError(
            f"{what} unpacks to {size / 2**30:.1f} GiB, and the limit for a saved explanation is "
            f"{MAX_UNPACKED_BYTES // 2**30} GiB. Explain fewer columns or values of k."
        )
