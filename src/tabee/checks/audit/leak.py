"""Whether the vectors know more of the target than an honest model could."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np

from tabee.checks.audit import thresholds
from tabee.checks.audit.case import Case
from tabee.columns.terms import WORDS
from tabee.columns.values import column_title
from tabee.errors import listing, option
from tabee.probing.evaluation import Evaluation
from tabee.probing.features import level_numbers
from tabee.results.findings import Finding, Meter
from tabee.stats.arrays import Floats
from tabee.stats.probes import association


@dataclass(frozen=True)
class _Contest:
    """The shares of the target's squared error that the vectors and some columns remove.

    `uncertainty` is the half-width of the 95% interval of the vectors' lead.
    """

    vectors: float
    columns: float
    lead: float
    uncertainty: float

    @property
    def is_suspicious(self) -> bool:
        left, by_columns = 1 - self.vectors, 1 - self.columns
        least = thresholds.LEAK_MARGIN
        if left <= min(thresholds.COPY_ERROR, by_columns / thresholds.COPY_FACTOR):
            least = thresholds.COPY_ERROR
        if left <= min(thresholds.EXACT_ERROR, by_columns / thresholds.EXACT_FACTOR):
            least = thresholds.EXACT_LEAD
        return self.lead >= max(least, thresholds.SURE * self.uncertainty / 1.96)


def target_leak(case: Case) -> Iterator[Finding]:
    sample = case.sample
    if sample.target is None or not (sample.features or sample.texts) or not case.explanation:
        return
    by_vectors = _gains(sample, case.model.points)
    contest = _contest(sample, by_vectors)
    # Boosted trees cut coarsely, so a giveaway may do better alone than among all the columns.
    best = max([contest.columns, *case.giveaways.values()])
    against_best = replace(contest, columns=best, lead=contest.vectors - best)
    if against_best.is_suspicious and not _may_be_fluency(case, against_best):
        yield _beyond_the_columns(case, contest)
    elif case.giveaways:
        others = [own for own in sample.features if own.name not in case.giveaways]
        yield _through_a_column(case, _contest(replace(sample, features=others), by_vectors))


def _may_be_fluency(case: Case, contest: _Contest) -> bool:
    """A language model knows more than single words tell, so only a far larger lead counts."""
    assert case.explanation is not None
    reads = (case.sample.schema.texts.get(own.column) == WORDS for own in case.explanation.drivers)
    return any(reads) and 1 - contest.vectors > (1 - contest.columns) / thresholds.COPY_FACTOR


def _gains(sample: Evaluation, points: Floats | None) -> Floats:
    """Each row's gain by the better of trees and a linear model, on points or on the columns."""
    predicted = sample.predict([sample.trees_on(points), sample.linear_on(points)])
    return max(map(sample.task.skill, predicted), key=np.mean)


def _contest(sample: Evaluation, by_vectors: Floats) -> _Contest:
    guess = np.zeros(len(by_vectors))  # the side to beat, if the columns do worse
    by_columns = max(guess, _gains(sample, None), key=np.mean)
    lead = sample.task.estimate(by_vectors - by_columns)
    return _Contest(float(by_vectors.mean()), float(by_columns.mean()), *lead)


def _beyond_the_columns(case: Case, contest: _Contest) -> Finding:
    assert case.sample.target is not None
    name, held_out = column_title(case.sample.target.name), "test" in case.data.roles
    is_exact = 1 - contest.vectors <= thresholds.EXACT_ERROR
    doubts = [] if is_exact else list(_innocent_causes(case, contest.lead))
    causes = [
        "the target, or something made from it, leaked into the model's inputs",
        *([] if held_out else ["the model is supervised and was trained on these rows"]),
        *doubts,
    ]
    cause = f"Either {'; or '.join(causes)}" if len(causes) > 1 else causes[0].capitalize()
    which = "the chosen" if case.narrowed else "all the other"
    digits = 1 if contest.lead >= thresholds.COPY_ERROR else 2
    return Finding(
        "target_leak",
        "warning" if doubts else "error",
        (case.sample.target.name,),
        f"The vectors predict {name} better than {which} columns do: they remove "
        f"{contest.vectors:.{digits}%} of the squared error, against {contest.columns:.{digits}%}. "
        f"{cause}.",
        f"Remove {name} and what follows from it from the inputs"
        + (
            "."
            if held_out
            else f", or mark the rows that the model never saw with {option('test')}."
        ),
        asdict(contest),
        (
            Meter("from the vectors", contest.vectors),
            Meter("from the columns", contest.columns, False),
        ),
    )


def _through_a_column(case: Case, contest: _Contest) -> Finding:
    """`contest` is against the columns that give nothing away."""
    assert case.sample.target is not None
    (first, alone), *copies = case.giveaways.items()
    title, target = column_title(first), column_title(case.sample.target.name)
    message = f"{title} gives {target} away: by itself it removes {alone:.1%} of the squared error."
    if copies:
        message += f" The same goes for {listing([column_title(name) for name, _ in copies])}."
    message += (
        f" It seems to have gone into the model: the vectors remove {contest.vectors:.1%}, and "
        f"the other columns only {contest.columns:.1%}."
        if contest.is_suspicious
        else " The vectors gain little or nothing from it over the other columns."
    )
    return Finding(
        "target_leak",
        "warning" if contest.is_suspicious else "info",
        (*case.giveaways, case.sample.target.name),
        message,
        f"Unless {title} is known before {target} is, keep it out of the model's inputs.",
        asdict(contest) | {"alone": alone},
        (
            Meter(f"from {title} alone", alone),
            Meter("from the vectors", contest.vectors),
            Meter("from the other columns", contest.columns, False),
        ),
    )


def _innocent_causes(case: Case, lead: float) -> Iterator[str]:
    """Ways in which an honest model could have this lead."""
    if case.narrowed:
        yield "the model reads columns that this audit left out"
    if texts := [column_title(name) for name in case.sample.schema.texts]:
        yield f"the model reads more in {listing(texts)} than single words tell"
    if lead < thresholds.LEAK_MARGIN:
        yield "the columns decide the target, and the model found their formula"
    if thin := [column_title(name) for name in _thin_columns(case)]:
        yield f"the model learned {listing(thin)} from more rows than this audit has for each value"


def _thin_columns(case: Case) -> Iterator[str]:
    """Columns that say something of the target, on too few rows for each value to learn it all."""
    sample, table = case.sample, case.model.batch.table
    assert sample.target is not None
    columns = {own.name: own.levels for own in sample.features if own.levels is not None}
    columns |= {name: level_numbers(table[name]) for name in sample.schema.identifiers}
    for name, levels in columns.items():
        known = levels[sample.labelled]
        if np.mean(np.bincount(known)[known] < thresholds.LEVEL_ROWS) > 0.5:
            says = association(known, sample.target.codes[sample.labelled])
            yield from [name] if says >= thresholds.PREDICTIVE else []
