"""The beam search for one cohort's rule.

Each search is a generator that yields the slots that it wants filled, and is sent offers for
them. That lets `run` serve the searches of all cohorts with the same few NumPy calls.
"""

from collections.abc import Callable, Generator
from dataclasses import replace
from operator import attrgetter

from tabee.rules.drafts import MOST_CONDITIONS, Clause, Draft, Goal, Slot
from tabee.rules.grid import Grid, Offer

Offers = list[tuple[float, Offer]]
type Search[T] = Generator[list[Slot], list[Offers], T]
Seeds = Callable[[Goal], list[Clause]]

BEAM = 2  # a wider beam gave no better rules on real embeddings
# A cohort with this share of the rows gets a good F1 from loose conditions, which hide the precise
# conjunctions that an "or" needs. So it is searched again, aiming for only part of it.
LARGE, PART = 0.3, 0.3
CLEAR = 0.8  # where one condition reaches this F1, pairs of columns are not searched
_score = attrgetter("score")


def run[T](searches: list[Search[T]], grid: Grid) -> list[T]:
    search = _together(searches)
    try:
        slots = next(search)
        while True:
            slots = search.send(grid.propose(slots, BEAM) if slots else [])
    except StopIteration as end:
        results: list[T] = end.value
        return results


def _together[T](searches: list[Search[T]]) -> Search[list[T]]:
    """Several searches in step, as one."""
    results: dict[int, T] = {}
    replies: dict[int, list[Offers] | None] = dict.fromkeys(range(len(searches)))
    while True:
        asked = {}
        for i, reply in replies.items():
            try:
                asked[i] = next(searches[i]) if reply is None else searches[i].send(reply)
            except StopIteration as end:
                results[i] = end.value
        if not asked:
            return [results[i] for i in range(len(searches))]
        offers = iter((yield [slot for some in asked.values() for slot in some]))
        replies = {i: [next(offers) for _ in some] for i, some in asked.items()}


def best_rule(goal: Goal, seeds: Seeds) -> Search[Draft | None]:
    """The best rule that beats chance. `seeds` are first conditions that say nothing alone."""
    firsts = yield from _conjunctions(goal, MOST_CONDITIONS, BEAM, seeds)
    to_beat = max(map(_score, firsts), default=0)
    if to_beat < 1 - MOST_CONDITIONS * goal.price and goal.size > LARGE * len(goal.inside):
        parts = yield from _conjunctions(replace(goal, reach=PART), 2, 1, seeds)
        firsts += [goal.draft(part.terms) for part in parts[-1:]]
    unions = yield from _together(
        [_unions(goal, first, to_beat) for first in firsts if first.length < MOST_CONDITIONS]
    )
    drafts = [*firsts, *(draft for some in unions for draft in some)]
    finalists = sorted(drafts, key=_score, reverse=True)[:2]
    finalists = [draft for draft in finalists if draft.score > finalists[0].score - 2 * goal.price]
    drafts += yield from _together([_refit(goal, d) for d in finalists if len(d.terms) > 1])
    return next(filter(goal.beats_chance, sorted(drafts, key=_score, reverse=True)), None)


def _conjunctions(goal: Goal, longest: int, width: int, seeds: Seeds | None) -> Search[list[Draft]]:
    """The best conjunction of each length, while longer ones are better."""
    beam = yield from _fill([Slot(goal)], width)
    found = beam[:1]
    if seeds and not (beam and beam[0].f1 >= CLEAR):
        beam += [goal.draft(((seed,),)) for seed in seeds(goal)]
    for length in range(2, longest + 1):
        to_beat = max(map(_score, found), default=0)
        # More conditions can at best drop every stray match.
        hopeful = [
            Slot(goal, d.terms[0], f1=d.f1)
            for d in beam
            if 2 * d.hits / (d.hits + goal.size) - length * goal.price > to_beat - goal.price / 2
        ]
        if 2 / (1 + goal.reach) - length * goal.price <= to_beat:
            break
        beam = yield from _fill(hopeful, max(1, width + 2 - length))
        if not beam:
            break
        beam[0] = yield from _refit(goal, beam[0], keep_last=True)
        if beam[0].score <= to_beat - goal.price / 2:
            break
        found.append(beam[0])
    return found


def _unions(goal: Goal, first: Draft, to_beat: float) -> Search[list[Draft]]:
    """Rules that add conjunctions for the rows that `first` misses."""
    missed = goal.size - first.hits
    strays = goal.rows.weight(first.mask) - first.hits
    at_best = 2 * goal.size / (2 * goal.size + strays) - (first.f1 - first.score) - goal.price
    if at_best <= to_beat or missed < goal.price * goal.size:
        return []
    rest = replace(
        goal,
        inside=goal.inside & ~first.mask,
        among=~first.mask,
        price_scale=goal.price_scale * goal.size / missed,
    )
    seconds = yield from _conjunctions(rest, MOST_CONDITIONS - first.length, 1, None)
    drafts = [goal.draft(first.terms + second.terms) for second in seconds]
    last, longer = first, drafts[:1]
    # Single conditions, such as words, may go on.
    while longer and longer[0].score > last.score:
        last = longer[0]
        if not len(last.terms) == last.length < MOST_CONDITIONS:
            break
        longer = yield from _fill([Slot(goal, (), last.terms, last.f1)], 1)
        drafts += longer
    return drafts


def _fill(slots: list[Slot], count: int) -> Search[list[Draft]]:
    """The best few drafts that fill any of the slots, each on different columns."""
    offers = yield slots
    ranked = [
        (score - slot.goal.price_scale * sum(c.price for c in slot.term), slot, offer)
        for slot, some in zip(slots, offers, strict=True)
        for score, offer in some
    ]
    ranked.sort(key=lambda entry: -entry[0])
    drafts, seen = [], set()
    for _, slot, offer in ranked[: count + BEAM]:
        columns = frozenset(c.axis.reading.name for c in slot.term) | {offer.axis.reading.name}
        if columns in seen or len(columns) == len(slot.term):
            continue
        if slot.goal.is_telling(clause := offer.clause(), slot.undecided):
            seen.add(columns)
            drafts.append(slot.filled(clause))
        if len(drafts) == count:
            break
    return sorted(drafts, key=_score, reverse=True)


def _refit(goal: Goal, draft: Draft, keep_last: bool = False) -> Search[Draft]:
    """Offer each condition's place to every column, given the other conditions."""
    clauses = draft.clauses[:-1] if keep_last else draft.clauses
    offers = yield [Slot.of(goal, draft, clause) for clause in clauses]
    for old, ((_, offer), *_) in zip(clauses, offers, strict=True):
        if offer.axis is not old.axis or offer.chosen.tobytes() != old.chosen.tobytes():
            draft = improved(goal, draft, old, offer.clause())
    return draft


def improved(goal: Goal, draft: Draft, old: Clause, new: Clause) -> Draft:
    """The draft with one condition exchanged, if that is better."""
    slot = Slot.of(goal, draft, old)
    if any(clause.axis.reading is new.axis.reading for clause in slot.term):
        return draft
    changed = goal.draft(draft.exchanged(old, new))
    better = changed.score > draft.score and goal.is_telling(new, slot.undecided)
    return changed if better else draft


def pruned(goal: Goal, draft: Draft) -> Draft:
    """The draft without the conditions that others have made needless."""
    while draft.length > 1:
        shorter = max((Slot.of(goal, draft, c).filled(None) for c in draft.clauses), key=_score)
        if shorter.score < draft.score:
            break
        draft = shorter
    return draft
