"""The sentences that follow from a comparison."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set

from tabee.columns.values import column_title, percent, visible
from tabee.errors import listing
from tabee.results.comparison import Benchmark, ComparisonFacts, same_geometries
from tabee.results.conditions import Rule

LARGE_GAP = 0.4  # in coverage, for saying that a model loses a column
POORLY_RECOVERED = 0.3
CLOSELY_TIED = 0.3  # the association from which a column says much of the target
MOST_SENTENCES = 3  # of one kind, however many models there are
MOST_CLAUSES = 5
COLUMNS_NAMED = 3
LEAST_DRIVER = 0.05  # of the variance; a column after the first is named from this share
_SAME_GEOMETRY = "the same geometry, up to rotation and scale"


def verdict(data: ComparisonFacts) -> list[str]:
    return [visible(sentence) for sentence in _sentences(data)]


def _sentences(data: ComparisonFacts) -> Iterator[str]:
    families = same_geometries(list(data.summaries), data.agreement)
    if len(families) == 1:
        yield f"No difference: {_all(families[0])} have {_SAME_GEOMETRY}."
        return
    yield from _ranking(data.benchmark) if data.benchmark else _likeness(data)
    yield from _subgroups(data)
    if twins := [_all(family) for family in families if family[1:]]:
        others = "".join(f"; so do {names}" for names in twins[1:])
        yield f"{twins[0]} have {_SAME_GEOMETRY}{others}."
    yield from _organisation(data)
    yield from _losses(data, families)
    if data.benchmark and not data.benchmark.held_out:
        yield (
            f"A model that was trained on these rows' {column_title(data.benchmark.target)} has an "
            "unfair lead here; mark the rows that none saw as the test rows to rule that out."
        )


def _all(names: Sequence[str]) -> str:
    return listing(names, len(names))


def _subject(names: Sequence[str]) -> str:
    return f"{_all(names)} {'are' if names[1:] else 'is'}"


def _ranking(benchmark: Benchmark) -> Iterator[str]:
    lead, target = benchmark.lead, column_title(benchmark.target)
    (best, margin), (second, _) = benchmark.models[lead.best], benchmark.models[lead.second]
    if best - margin <= benchmark.guess:
        yield f"No model predicts {target} better than a plain guess."
        return
    if lead.beyond_noise:
        yield f"{_subject(lead.tied)} ahead at predicting {target}."
    else:
        yield f"{_all(lead.tied)} predict {target} equally well, within noise."
    gap = f"{benchmark.spell_gap(lead.difference)} ± {benchmark.spell_gap(lead.uncertainty)}"
    yield (
        f"{benchmark.learner} reaches {benchmark.metric} {benchmark.spell(best)} on {lead.best} "
        f"and {benchmark.spell(second)} on {lead.second}, a gap of {gap}"
        f"{' points' if benchmark.metric != 'R²' else ''}"
        f"{' that is beyond noise' if lead.beyond_noise else ''}; the raw columns give "
        f"{benchmark.spell(benchmark.raw_columns[0])}."
    )


def _likeness(data: ComparisonFacts) -> Iterator[str]:
    (a, b), closest = max(data.agreement.items(), key=lambda item: item[1].adjusted_rand_index)
    index = closest.adjusted_rand_index
    how = "much the same" if index >= 0.8 else "partly the same" if index >= 0.3 else "different"
    who = "The models" if len(data.agreement) > 1 and index < 0.3 else f"{a} and {b}"
    yield f"{who} sort the rows into {how} cohorts."
    yield (
        f"The adjusted Rand index of {a} and {b} is {index:z.2f}, and they share "
        f"{percent(closest.neighbour_overlap)} of each row's nearest neighbours."
    )


def _subgroups(data: ComparisonFacts) -> Iterator[str]:
    """The clearest rule of the model that most often disagrees with another on some rows."""
    rules = {pair: agreement.rule for pair, agreement in data.agreement.items() if agreement.rule}
    if not rules:
        return
    (odd, _), *_ = Counter(name for pair in rules for name in pair[::-1]).most_common()
    by_other = {a if b == odd else b: rule for (a, b), rule in rules.items() if odd in (a, b)}
    best = max(by_other.values(), key=lambda rule: rule.held_out_f1)
    others = [name for name, rule in by_other.items() if rule.columns[0] == best.columns[0]]
    yield (
        f"The rows where {best} ({percent(best.support)} of all) have other neighbours in {odd} "
        f"than in {listing(others, 3)}: {subgroup_figures(best)}."
    )


def subgroup_figures(rule: Rule) -> str:
    return (
        f"{percent(rule.precision)} of them moved, against {percent(_moved_elsewhere(rule))} of "
        "the other rows"
    )


def _moved_elsewhere(rule: Rule) -> float:
    return rule.support * rule.precision * (1 / rule.recall - 1) / (1 - rule.support)


def _organisation(data: ComparisonFacts) -> Iterator[str]:
    named: list[str] = []
    models: dict[frozenset[str], list[str]] = {}
    orders: dict[frozenset[str], list[str]] = {}
    by_key: dict[str, list[str]] = {}
    for name, summary in data.summaries.items():
        if not summary.drivers and summary.entity and summary.is_lookup:
            by_key.setdefault(summary.entity, []).append(name)
            continue
        drivers = [
            *summary.drivers[:1],
            *(d for d in summary.drivers[1:] if d.share >= LEAST_DRIVER),
        ]
        # Which of two equivalent columns leads is chance, and no difference between the models.
        columns = [
            next((c for c in (d.column, *d.twins) if c in named), d.column)
            for d in drivers[:COLUMNS_NAMED]
        ]
        named += columns
        models.setdefault(frozenset(columns), []).append(name)
        orders.setdefault(frozenset(columns), list(dict.fromkeys(columns)))
    for entity, names in by_key.items():
        yield (
            f"{_subject(names)} decided by {column_title(entity)}, with one vector for each of its "
            "values."
        )
    if len(models) <= MOST_SENTENCES:
        judged: set[str] = set()
        for key, names in models.items():
            yield _organised_by(data, names, orders[key], judged)
            judged |= key
        return
    by_leader: dict[str, list[str]] = {}
    for key, names in models.items():
        by_leader.setdefault(column_title(orders[key][0]) if key else "none", []).extend(names)
    leaders = [f"{column} for {listing(names)}" for column, names in by_leader.items()]
    yield f"The column that organises a model most is {_some(leaders)}."


def _organised_by(
    data: ComparisonFacts, names: Sequence[str], columns: Sequence[str], judged: Set[str]
) -> str:
    """It also names the columns that say much of the target, unless they were `judged` before.

    It never says that a column says little. A low association is of one column's bins, and the
    column may still decide the target within a bin, or together with another.
    """
    if not columns:
        return f"No column accounts for {listing(names)}."
    sentence = f"{_subject(names)} organised by {listing([*map(column_title, columns)])}"
    telling = [c for c in columns if data.association.get(c, 0) >= CLOSELY_TIED and c not in judged]
    if not data.benchmark or not telling:
        return f"{sentence}."
    figures = listing([f"{data.association[column]:.2f}" for column in telling])
    clause = (
        f"{'say' if telling[1:] else 'says'} much about {column_title(data.benchmark.target)} "
        f"(association {figures})"
    )
    if len(telling) == len(columns):
        return f"{sentence}, which {clause}."
    return f"{sentence}. Of these, {listing([*map(column_title, telling)])} {clause}."


def _losses(data: ComparisonFacts, families: Sequence[Sequence[str]]) -> Iterator[str]:
    best = {column: max(held[column] for held in data.coverage.values()) for column in data.columns}
    losses = []
    for family in families:
        held = data.coverage[family[0]]
        if lost := [
            c for c in best if held[c] < POORLY_RECOVERED and best[c] - held[c] >= LARGE_GAP
        ]:
            losses.append((f"{_all(family)} {'lose' if family[1:] else 'loses'}", lost, held))
    if len(losses) < MOST_SENTENCES:
        for loses, lost, held in losses:
            figures = [f"{column_title(c)} ({held[c]:.2f} against {best[c]:.2f})" for c in lost]
            yield f"{loses} {listing(figures, 3)}, which another model keeps recoverable."
        return
    clauses = [f"{loses} {listing([*map(column_title, lost)], 1)}" for loses, lost, _ in losses]
    yield f"Of the columns that another model keeps recoverable, {_some(clauses)}."


def _some(clauses: Sequence[str]) -> str:
    return "; ".join([*clauses[:MOST_CLAUSES], *(["and so on"] if clauses[MOST_CLAUSES:] else [])])
