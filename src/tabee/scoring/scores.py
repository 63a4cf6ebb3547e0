"""From counts to the best explanation of each partition, under either scoring."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabee.clustering.shapes import Shape
from tabee.options import USUAL_KS, Distance, Options
from tabee.scoring.search import search, users_of
from tabee.stats import metrics, significance
from tabee.stats.arrays import Bools, Floats, Ints

# Merit is divided by k to this power, so k = 10 must beat k = 2 by 17%. That settles near ties for
# the smaller k, which recurs more often on other samples.
K_PENALTY = 0.1
# Joining two clear groups that lie close can raise the merit by a few percent. So a larger k whose
# cohorts are all clearly apart wins with this share of the best merit.
NEARLY_EQUAL = 0.9
# Small groups hardly move the merit, and each is one more cohort to explain. So if they are all
# that it adds, it needs only this share. Both were chosen on planted cases, and judged on others.
CLOSE_ENOUGH = 0.75
SMALL_GROUP = 0.12  # the most rows that those groups may hold on average


@dataclass(frozen=True)
class Score:
    """The weighted mean `total` of three terms, each from 0 to 1, under the scoring in use."""

    total: float
    sufficiency: float
    interestingness: float
    diversity: float


@dataclass(frozen=True, eq=False)
class Tabulation:
    """One column's counts, of shape (stacked cohorts, bins), with the whole table's `totals`.

    `independent` holds the counts to test in their place, when repeated vectors inflate them.
    """

    counts: Floats
    totals: Floats
    ordered_bins: int
    independent: Floats | None = None

    def occupied(self) -> tuple[Floats, Floats, int]:
        """The counts, the totals and the number of ordered bins, without the empty bins."""
        used = self.totals > 0
        return self.counts[:, used], self.totals[used], int(used[: self.ordered_bins].sum())


@dataclass(frozen=True, eq=False)
class Measures:
    """What is known of each cohort and column. Arrays have shape (stacked cohorts, columns)."""

    interestingness: Floats
    sufficiency: Floats
    corrected_interestingness: Floats
    corrected_sufficiency: Floats
    p_value: Floats
    significant: Bools


@dataclass(frozen=True, eq=False)
class Choice:
    """The columns chosen for each cohort of one partition, and its share of the rows."""

    columns: list[list[int]]
    shares: Floats
    score: Score
    exact: bool
    found: bool


def measure(
    tables: Sequence[Tabulation], partitions: int, distance: Distance, tests: Ints | int = 0
) -> Measures:
    """Measure every cohort on every column. Each partition's cohorts cover the same rows.

    tests: how many there are to correct for, perhaps for each column. By default, all these.
    """
    stacked = np.stack([_measure(table, partitions, distance) for table in tables], axis=-1)
    plain, sufficiency, corrected, above_chance, effect, statistic, freedom = stacked
    p_value = significance.p_values(statistic, freedom, tests if np.any(tests) else statistic.size)
    significant = (p_value < significance.ALPHA) & (effect >= significance.LEAST_INTERESTINGNESS)
    return Measures(plain, sufficiency, corrected, above_chance, p_value, significant)


def _measure(table: Tabulation, partitions: int, distance: Distance) -> Floats:
    counts, totals, ordered_bins = table.occupied()
    rows, everyone = counts.sum(axis=1), totals.sum()
    share, overall = rows / everyone, totals / everyone
    sides = np.concatenate([counts, totals - counts])
    js = metrics.distance(metrics.shares(sides), overall, "js")
    unbiased = metrics.unbiased(js, sides.sum(axis=1), totals).reshape(2, -1)
    plain, corrected = js[: len(rows)], unbiased[0]
    if distance != "js":
        plain = corrected = metrics.distance(
            metrics.shares(counts), overall, distance, ordered_bins
        )
    sufficiency = metrics.sufficiency(counts, totals)
    above_chance = (sufficiency - share) / (1 - share) - (len(totals) - 1) / (everyone - 1)
    tested = counts
    if table.independent is not None:
        tested = table.independent[:, table.independent.any(axis=0)]
    statistic = significance.statistic(tested, tested.sum(axis=0) / partitions)
    freedom = np.full(len(rows), tested.shape[1] - 1)
    effect = unbiased.max(axis=0)
    return np.stack(
        [plain, sufficiency, corrected, above_chance.clip(0), effect, statistic, freedom]
    )


def ranking(measures: Measures, cohort: int, options: Options) -> Ints:
    """A cohort's columns, the most interesting first; when calibrated, significant ones lead."""
    if options.scoring == "paper":
        return np.argsort(-measures.interestingness[cohort], kind="stable")
    keys = (measures.sufficiency, measures.corrected_interestingness, measures.significant)
    order: Ints = np.lexsort([-key[cohort].astype(float) for key in keys])
    return order


def choose(
    tables: Sequence[Tabulation], measures: Measures, cohorts: slice, options: Options
) -> Choice:
    """The best explanation of the partition whose cohorts are this slice of the stack."""
    share = metrics.shares(tables[0].counts[cohorts].sum(axis=1))
    k = len(share)
    if options.scoring == "paper":
        sufficiency = share[:, None] * measures.sufficiency[cohorts]
        interestingness = measures.interestingness[cohorts] / k
    else:
        balance = metrics.shares(share * (1 - share))
        sufficiency = balance[:, None] * measures.corrected_sufficiency[cohorts]
        interestingness = share[:, None] * measures.corrected_interestingness[cohorts]
    weights = metrics.shares(np.array(options.weights_in_use))
    gain = weights[0] * sufficiency + weights[1] * interestingness
    candidates = [_candidates(measures, cohorts.start + cohort, options) for cohort in range(k)]
    taken = [min(options.per_cohort, len(columns)) for columns in candidates]
    explanations = k * min(options.per_cohort, len(tables))

    @functools.cache
    def all_distances(column: int) -> Floats:
        counts, _, ordered_bins = tables[column].occupied()
        histograms = metrics.shares(counts[cohorts])
        return metrics.distance(histograms[:, None], histograms, options.distance, ordered_bins)

    def distances(column: int, users: list[int]) -> Floats:
        return all_distances(column)[users][:, users]

    gains = [{j: gain[c, j] / taken[c] for j in columns} for c, columns in enumerate(candidates)]
    chosen, exact = search(gains, options.per_cohort, distances, weights[2] / explanations)
    chosen = [
        [j for j in ranked if j in picked]
        for ranked, picked in zip(candidates, chosen, strict=True)
    ]
    diversity = sum(
        metrics.diversity(distances(j, users), np.ones((1, len(users)), bool))[0]
        if users[1:]
        else 1
        for j, users in users_of(chosen).items()
    )
    terms = [
        float(sum(term[c, j] / len(picked) for c, picked in enumerate(chosen) for j in picked))
        for term in (sufficiency, interestingness)
    ]
    terms.append(float(diversity / explanations))
    found = any(
        measures.significant[cohorts.start + c, j]
        for c, picked in enumerate(chosen)
        for j in picked
    )
    return Choice(chosen, share, Score(float(weights @ terms), *terms), exact, found)


def _candidates(measures: Measures, cohort: int, options: Options) -> list[int]:
    columns = ranking(measures, cohort, options)
    if options.scoring == "calibrated":
        columns = columns[measures.significant[cohort, columns]]
    most = options.candidates_in_use
    return [int(j) for j in columns[: None if most == "all" else most]]


def merit(choice: Choice, shape: Shape | None, options: Options) -> float:
    """What decides between values of k.

    Calibrated cohorts must be real groups as well, and a larger k must score clearly higher: among
    nearly equal k the smallest is the easiest to read, and the likeliest to recur.
    """
    if options.scoring == "paper":
        return choice.score.total
    k = len(choice.shares) - _pockets(shape)
    return float(choice.score.total * _clarity(shape) / (k / 2) ** K_PENALTY)


def _pockets(shape: Shape | None) -> int:
    return shape.pockets if shape else 0


def _clarity(shape: Shape | None) -> float:
    return shape.separation * shape.compactness if shape else 1.0


def best_k(choices: dict[int, Choice], shapes: dict[int, Shape | None], options: Options) -> int:
    """The k of highest merit, or a larger one that comes close and has only clear groups.

    Unless `options` give k, all pockets are shown, and a partition into more than ten clear groups
    wins if any column explains it.
    """
    if options.k is None and options.scoring == "calibrated":
        pockets, most = max(map(_pockets, shapes.values())), max(shapes)
        explained = choices[most].found or not any(choice.found for choice in choices.values())
        if most - pockets > max(USUAL_KS) and options.clustering == "kmeans" and explained:
            return most
        shapes = {k: shape for k, shape in shapes.items() if _pockets(shape) == pockets}
    merits = {k: merit(choices[k], shape, options) for k, shape in shapes.items()}
    best = max(merits, key=lambda k: (merits[k], _clarity(shapes[k])))
    if options.scoring == "paper":
        return best

    def comes_close(k: int, shape: Shape) -> bool:
        added = np.sort(choices[k].shares[: k - shape.pockets])[: k - best].mean()
        return merits[k] >= merits[best] * (CLOSE_ENOUGH if added <= SMALL_GROUP else NEARLY_EQUAL)

    clear = ((k, shape) for k, shape in shapes.items() if k > best and shape and shape.islands == k)
    return max((k for k, shape in clear if comes_close(k, shape)), default=best)
