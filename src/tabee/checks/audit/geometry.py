"""Checks on the shape of the embedding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabee.backends.sampling import rows_at
from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.flaws import (
    Collapse,
    MissingApart,
    NearlyConstant,
    OneDirection,
    Outliers,
    SharedVectors,
    UnusedDimensions,
)
from tabee.clustering.space import FENCE
from tabee.model.keys import decides
from tabee.options import MAX_K
from tabee.results.cohorts import Evidence
from tabee.results.contrast import two_sided_evidence
from tabee.stats.reduction import reduced
from tabee.stats.sampling import FAIR_ROWS


def missingness(case: Case) -> Iterator[MissingApart]:
    if not case.explained:
        return
    card = case.explained.card
    formed: dict[str, tuple[int, float, float]] = {}
    for column, table in zip(card.model.schema.columns, card.tables, strict=False):
        lacking, rows = table.totals[-1], table.totals.sum()
        for place in card.places.values() if lacking >= thresholds.GROUP_ROWS else ():
            missing, sizes = table.counts[place, -1], table.counts[place].sum(axis=1)
            # Among many groups, the rows that lack a value may make a cohort beside each.
            theirs = missing >= thresholds.MISSING_SHARE * sizes
            held, size = missing[theirs].sum(), sizes[theirs].sum()
            elsewhere = (lacking - held) / max(rows - size, 1)
            # A column that is nearly all missing says the same of any large cohort.
            is_apart = size < rows and 4 * elsewhere < thresholds.MISSING_SHARE
            if held >= thresholds.MISSING_SHARE * lacking and is_apart:
                formed.setdefault(column.reading.origin, (int(size), float(held / size), elsewhere))
    if formed:
        size, inside, elsewhere = max(formed.values(), key=lambda figures: figures[1] - figures[2])
        yield MissingApart("warning", tuple(formed), size, float(inside), float(elsewhere))


def shared_vectors(case: Case) -> Iterator[SharedVectors]:
    inside, vector = case.model.inside, case.model.vectors
    first = np.unique(vector, return_index=True)[1][vector]
    differs = {
        name: feature.codes[inside] != feature.codes[inside][first]
        for name, feature in case.features.items()
        if name not in case.sensitive
    }
    different = np.any([np.zeros(len(vector)), *differs.values()], axis=0)
    dependence, keys = case.model.dependence, case.model.units.labels[inside]
    if dependence.lookup:  # the rows of one key are meant to share a vector
        different &= keys != keys[first]
    elif _is_function_of([name for name, rows in differs.items() if not rows.any()], case):
        return
    mixed = np.bincount(vector, different) > 0
    share = float(mixed[vector].mean())
    # Misaligned rows share the vectors of true duplicates, which `no_signal` already reports.
    least = thresholds.SHARED_WARNING if case.has_signal else thresholds.SHARED_ERROR
    if share >= least or not case.explained:
        yield SharedVectors(
            "error" if share >= thresholds.SHARED_ERROR or not case.explained else "warning",
            tuple(name for name, rows in differs.items() if rows.any()),
            share,
            len(vector),
            len(mixed),
        )


def _is_function_of(names: Sequence[str], case: Case) -> bool:
    """Whether these columns determine the vectors one to one, so that the others are not inputs."""
    inside, vectors = case.model.inside, case.model.vectors
    if not names or (2 * len(names) < len(case.features) and vectors.max() < MAX_K):
        return False
    features = (case.features[name] for name in names)
    values = [
        feature.unpooled if feature.numbers is None else np.nan_to_num(feature.numbers)
        for feature in features
    ]
    rows = np.unique(np.column_stack(values)[inside], axis=0, return_inverse=True)[1].ravel()
    return decides(rows, vectors) and decides(vectors, rows)


def lost_variance(case: Case) -> Iterator[Collapse]:
    if not case.explained or not (geometry := case.explained.model.geometry):
        return
    points, space = case.as_clustered(case.model.batch)[case.model.inside], geometry.space
    narrow = reduced(points, 256, np.random.default_rng(0)).astype(float)
    shares = np.linalg.eigvalsh(narrow.T @ narrow).clip(0)[::-1] / np.square(narrow).sum()
    spectrum = tuple(shares.tolist())
    length = np.hypot.reduce(space.restore(space.inlier_centres[0]), initial=0) / space.scale
    spread = np.sqrt(geometry.spread.leading.sum() + geometry.spread.rest)
    unused = int((shares[: len(case.model.probed) - 1] < thresholds.UNUSED).sum())
    if spread < thresholds.LEAST_SPREAD * length:
        yield NearlyConstant("warning", (), float(spread / length))
    elif shares[0] >= thresholds.ONE_DIRECTION and min(space.dimensions, len(case.features)) >= 3:
        yield OneDirection("warning", (), spectrum, space.dimensions)
    elif unused:
        yield UnusedDimensions("info", (), spectrum, space.dimensions, unused)


def outliers(case: Case) -> Iterator[Outliers]:
    explained = case.explained
    if not explained or not len(rows := explained.summary.outliers) or not explained.model.geometry:
        return
    space, columns = explained.model.geometry.space, explained.model.schema.columns
    batch = rows_at(case.data.source, rows[:FAIR_ROWS])
    points = case.as_clustered(batch)
    radii = float(
        np.linalg.norm(points - space.inlier_centres[0], axis=1).max() * FENCE / space.fence
    )
    sides, cells = [], explained.model.schema.with_flags(batch.table)
    for column, table in zip(columns, explained.card.tables, strict=False):
        far = np.bincount(column.encode(cells), minlength=column.bins.size)
        sides.append(replace(table, counts=np.stack([far, table.totals - far]), independent=None))
    distance = explained.card.options.distance
    common = telling(two_sided_evidence(columns, sides, ("them", "the rest"), distance))
    yield Outliers(
        "warning" if radii >= thresholds.FAR_OUTLIER else "info",
        case.origins_of(evidence.column for evidence in common[:3]),
        tuple(rows.tolist()),
        radii,
        common[0].condition if common else None,
    )


def telling(ranking: tuple[Evidence, ...]) -> list[Evidence]:
    """The evidence that is at least moderate."""
    return [evidence for evidence in ranking if evidence.strength in ("strong", "moderate")]
