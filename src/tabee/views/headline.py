"""The finding of an explanation: what organises the embedding, and what groups it has."""

from collections.abc import Iterator

from tabee.columns.schema import Skip
from tabee.columns.values import column_title, percent
from tabee.errors import counted, listing, option, worded
from tabee.model.row_order import Misalignment
from tabee.options import MAX_K, USUAL_KS
from tabee.results.summary import Summary
from tabee.surrogate.drivers import Driver

DRIVERS_NAMED = 3
MOSTLY_UNKNOWN = 0.2  # columns that account for less than this do not organise an embedding
FEW_ROWS = 40  # with fewer, even a column that names the groups can fail the test against chance

MISTAKES = {
    Misalignment.REVERSED: ("in reverse order", "Reverse them"),
    Misalignment.LATE: (
        "off by one row: each row has that of the row before it",
        "Move them up one row",
    ),
    Misalignment.EARLY: (
        "off by one row: each row has that of the row after it",
        "Move them down one row",
    ),
}


def headline(result: Summary) -> str:
    return " ".join(sentences(result))


def sentences(result: Summary) -> Iterator[str]:
    if result.misalignment:
        mistake, remedy = MISTAKES[result.misalignment]
        yield f"The vectors seem to be {mistake}."
        yield f"{remedy} and explain again; the columns then account for much more."
        return
    subject = f"Cohort {result.parent}" if result.parent else "The embedding"
    if result.pca_columns:
        columns = counted(result.pca_columns, "column")
        where = f" within {result.whole}" if result.parent else ""
        yield f"No embedding was given, so this explains a PCA of {columns}{where}."
        subject = "The PCA"
    if result.control:
        controlled = listing([column_title(name) for name in result.control])
        subject = f"With the effect of {controlled} taken out, {subject[0].lower()}{subject[1:]}"
    if result.given:
        yield _given(result)
    elif result.uncorrelated and result.found:
        yield next(_cohorts(subject, result))
        yield "No correlation shapes the PCA, so the slices are arbitrary, and no discovery."
    elif result.drivers:
        yield _organisation(subject, result)
        no_rules = _only_a_key(result, "its cohorts") or _none_differs("its cohorts")
        yield from _cohorts("It", result) if result.found else [no_rules]
    else:
        yield from _cohorts(subject, result) if result.found else [_nothing_found(result)]
    if result.by_length:
        yield (
            "These cohorts mostly follow the vectors' length. To go by their direction, use "
            f"""{option("metric", worded('"cosine"', "cosine"))}."""
        )


def _organisation(subject: str, result: Summary) -> str:
    first, *others = result.drivers
    named = [_driver(first, " of its variance"), *(_driver(driver) for driver in others)]
    shown = named if len(named) <= DRIVERS_NAMED else named[: DRIVERS_NAMED - 1]
    rest = [f"{len(named) - len(shown)} more columns"] if shown is not named else []
    faint = sum(driver.share for driver in result.drivers) < MOSTLY_UNKNOWN
    return f"{subject} is {'only slightly ' if faint else ''}organised by {listing(shown + rest)}."


def _driver(driver: Driver, of_what: str = "") -> str:
    twins = listing([column_title(name) for name in driver.twins], 3)
    alike = f"; {twins} {'say' if driver.twins[1:] else 'says'} much the same" if twins else ""
    return (
        f"{column_title(driver.column)} ({percent(round(min(driver.share, 1), 3))}{of_what}{alike})"
    )


def _cohorts(subject: str, result: Summary) -> Iterator[str]:
    pockets = sum(cohort.pocket for cohort in result.cohorts)
    count, noun = result.k - pockets, "sub-cohort" if result.parent else "cohort"
    if result.structure == "groups" and result.groups <= result.k:
        shape = f"holds {counted(count, 'clearly separate group')}"
    elif result.structure == "continuum":
        shape = f"is cut into {counted(count, noun)} (slices of a continuum)"
    else:
        shape = f"falls into {counted(count, noun)}"
    if pockets:
        shape += f" and {counted(pockets, 'small, far pocket')}"
    yield f"{subject} {shape}, {_told_apart(result)}{_placed(result)}."
    if result.one_level_each:
        yield f"Each is one value of {column_title(result.one_level_each)}."
    if result.groups > result.k:
        # Among dozens of groups, the sample decides whether a few small ones are seen.
        about = "about " if result.groups > 2 * max(USUAL_KS) else ""
        known = f"more than {MAX_K}" if result.groups > MAX_K else f"{about}{result.groups}"
        yield f"There are more groups than that: {known} lie clearly apart."


def _given(result: Summary) -> str:
    if result.found:
        return f"Your {result.k} cohorts are {_told_apart(result)}{_placed(result)}."
    if key := _only_a_key(result, "your cohorts"):
        return key
    order = "If you expected one, check that the labels are in the table's row order."
    return f"No pattern: {_none_differs('your cohorts', 'no')} {_few_rows(result) or order}"


def _only_a_key(result: Summary, cohorts: str) -> str:
    keys = listing([column_title(n) for n, why in result.skipped.items() if why == Skip.UNLISTED])
    return keys and (
        f"Rows with the same {keys} tend to lie together, but no rule can list so many values. "
        f"{_none_differs(cohorts, 'No other')}"
    )


def _told_apart(result: Summary) -> str:
    columns = listing([column_title(name) for name in result.explaining_columns], 4)
    how = "only weakly " if result.weak else "only in part " if result.shared_rules else ""
    return f"told apart {how}by {columns}{' together' if result.combined else ''}"


def _placed(result: Summary) -> str:
    if result.fidelity is None or result.weak:
        return ""
    return f", and their rules place {percent(result.fidelity)} of the rows"


def _none_differs(cohorts: str, no: str = "No") -> str:
    return f"{no} column differs between {cohorts} by more than chance and by enough to matter."


def _few_rows(result: Summary) -> str:
    return f"But {result.rows} rows are few to tell by." if result.rows < FEW_ROWS else ""


def _nothing_found(result: Summary) -> str:
    if result.parent:
        return f"No pattern inside {result.whole}: {_none_differs('its parts', 'no')}"
    if result.entity and result.is_lookup:
        return (
            f"The embedding has one vector for each {column_title(result.entity)}, which therefore "
            f"decides the cohort. {_none_differs('the cohorts', 'No other')}"
        )
    if shared := listing([column_title(name) for name in result.constant_per_vector], 4):
        return (
            f"No pattern between different vectors: {_none_differs('their cohorts', 'no')} "
            f"But rows that share a vector also share {shared}, so the row order looks right."
        )
    slices = " (slices of a continuum)" if result.structure == "continuum" else ""
    left = " is left" if result.control else ""
    verdict = f"No pattern{left}: {_none_differs(f'the cohorts of this embedding{slices}', 'no')}"
    order = "If you expected one, check that the vectors are in the table's row order."
    cause = _few_rows(result) or (order if result.by_position and not result.control else "")
    return f"{verdict} {cause}".rstrip()
