"""Checks on the shape of the embedding."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabee.backends.sampling import rows_at
from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.checks.audit.entities import lookup_keys
from tabee.clustering.space import FENCE
from tabee.columns.values import column_title, percent
from tabee.errors import counted, listing
from tabee.phrases import Examples, Phrase
from tabee.results.cohorts import Evidence
from tabee.results.contrast import two_sided_evidence
from tabee.results.findings import Finding, Meter
from tabee.results.quotes import Where
from tabee.stats.reduction import reduced

_STRAYS_EXAMINED = 2000


def missingness(case: Case) -> Iterator[Finding]:
    if not case.explanation:
        return
    card = case.explanation.card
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
                formed.setdefault(column.reading.origin, (int(size), held / size, elsewhere))
    if formed:
        size, inside, elsewhere = max(formed.values(), key=lambda figures: figures[1] - figures[2])
        yield Finding(
            "missingness",
            "warning",
            tuple(formed),
            f"Rows that lack {listing([column_title(name) for name in formed])} lie apart from "
            f"the rest, in cohorts that hold {counted(size, 'row')}.",
            "Check how missing values are filled: a far-off placeholder outweighs the real values.",
            {"size": size, "missing_inside": float(inside), "missing_elsewhere": float(elsewhere)},
            (
                Meter("missing in the cohort", float(inside)),
                Meter("missing elsewhere", float(elsewhere), False),
            ),
        )


def shared_vectors(case: Case) -> Iterator[Finding]:
    inside, vector = case.model.inside, case.model.vectors
    first = np.unique(vector, return_index=True)[1][vector]
    differs = {
        name: own.codes[inside] != own.codes[inside][first] for name, own in case.features.items()
    }
    different = np.any([np.zeros(len(vector)), *differs.values()], axis=0)
    for levels in lookup_keys(case):  # the rows of one key are meant to share a vector
        different &= levels != levels[first]
    mixed = np.bincount(vector, different) > 0
    share = float(mixed[vector].mean())
    # Misaligned rows share the vectors of true duplicates, which `no_signal` already reports.
    least = thresholds.SHARED_WARNING if case.has_signal else thresholds.SHARED_ERROR
    if share >= least or not case.explanation:
        yield Finding(
            "collapse",
            "error" if share >= thresholds.SHARED_ERROR or not case.explanation else "warning",
            tuple(name for name, own in differs.items() if own.any()),
            f"{percent(share)} of the rows share their vector with a different row: "
            f"{len(vector):,} rows have {counted(len(mixed), 'distinct vector')}.",
            "Look for dead units, rounding, or inputs that never reach the model. If each vector "
            "stands for a customer or the like, keep that key in the table.",
            {"shared": share, "distinct_vectors": len(mixed), "rows": len(vector)},
            (Meter("share a vector", share), Meter("have their own", 1 - share, False)),
        )


def lost_variance(case: Case) -> Iterator[Finding]:
    if not case.explanation or not (geometry := case.explanation.model.geometry):
        return
    points, space = case.as_clustered(case.model.batch)[case.model.inside], geometry.space
    narrow = reduced(points, 256, np.random.default_rng(0)).astype(float)
    shares = np.linalg.eigvalsh(narrow.T @ narrow).clip(0)[::-1] / np.square(narrow).sum()
    spectrum = tuple(
        Meter(f"direction {n + 1}", float(share)) for n, share in enumerate(shares[:5])
    )
    length = np.hypot.reduce(space.restore(space.inlier_centres[0]), initial=0) / space.scale
    spread = np.sqrt(geometry.spread.leading.sum() + geometry.spread.rest)
    unused = int((shares[: len(case.model.probed) - 1] < thresholds.UNUSED).sum())
    advice = "Check for a stalled or diverged training run, or for too strong a penalty."
    if spread < thresholds.FADED * length:
        ratio = float(spread / length)
        message = (
            f"The vectors are nearly all the same: they differ by {ratio:.1e} of their length."
        )
        picture = (Meter("spread", ratio), Meter("length", 1.0, False))
        yield Finding(
            "collapse", "warning", (), message, advice, {"relative_spread": ratio}, picture
        )
    elif shares[0] >= thresholds.ONE_DIRECTION and min(space.dimensions, len(case.features)) >= 3:
        share = percent(min(shares[0], 1))
        message = f"{share} of the variance lies along one direction out of {space.dimensions:,}."
        yield Finding(
            "collapse",
            "warning",
            (),
            message,
            advice,
            {"first_direction": float(shares[0])},
            spectrum,
        )
    elif unused:
        message = f"{unused} of the {space.dimensions:,} dimensions hold no variance of their own."
        advice = "Nothing; a narrower embedding would hold the same."
        yield Finding(
            "collapse", "info", (), message, advice, {"unused_dimensions": unused}, spectrum
        )


def outliers(case: Case) -> Iterator[Finding]:
    explanation = case.explanation
    if (
        not explanation
        or not len(strays := explanation.facts.outliers)
        or not explanation.model.geometry
    ):
        return
    space, columns = explanation.model.geometry.space, explanation.model.schema.columns
    batch = rows_at(case.data.source, strays[:_STRAYS_EXAMINED])
    points = case.as_clustered(batch)
    radii = float(
        np.linalg.norm(points - space.inlier_centres[0], axis=1).max() * FENCE / space.fence
    )
    sides, cells = [], explanation.model.schema.with_flags(batch.table)
    for column, table in zip(columns, explanation.card.tables, strict=False):
        own = np.bincount(column.encode(cells), minlength=column.bins.size)
        sides.append(replace(table, counts=np.stack([own, table.totals - own]), independent=None))
    distance = explanation.options.distance
    common = telling(two_sided_evidence(columns, sides, ("them", "the rest"), distance))
    verdict = Phrase("No column sets them apart.")
    if common:
        condition = Where(common[0].condition.predicate, len(strays))
        verdict = Phrase("What they have in common is ", condition, f": {common[0].shares}.")
    yield Finding(
        "outliers",
        "warning" if radii >= thresholds.FAR_STRAY else "info",
        case.own_columns(evidence.column for evidence in common[:3]),
        Phrase(
            f"{counted(len(strays), 'stray vector')}, up to {radii:,.3g} times as far out as the "
            f"body of the embedding. ",
            verdict,
            Examples(f"rows {listing(strays[:5].tolist(), total=len(strays))}"),
        ),
        "Inspect those rows for entry errors or placeholders, and clip extreme inputs.",
        {"count": len(strays), "farthest": radii},
        (
            Meter("farthest stray", 1.0, figure=f"{radii:,.3g}×"),
            Meter("98% of the rows", 1 / radii, False, "1×"),
        ),
        tuple(strays.tolist()),
    )


def telling(ranking: tuple[Evidence, ...]) -> list[Evidence]:
    return [evidence for evidence in ranking if evidence.strength in ("strong", "moderate")]
