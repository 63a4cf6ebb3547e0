"""One judged claim, and the counts of many."""

from typing import NamedTuple

import pandas as pd


class Claim(NamedTuple):
    """Something that an answer `said`, or did not, and whether it is `true` in its world.

    `true` is None where that is open to argument, and the claim then counts for nothing. A true
    claim counts as missed only if it is also `evident`: strong, and on enough rows to be seen.
    """

    name: str
    said: bool
    true: bool | None
    evident: bool = True


def known(true=False, false=False):
    """True or False if the world has that reason to say so, and otherwise None."""
    return True if true else False if false else None


def outcome(claim):
    """What a claim adds to each count."""
    made = claim.true is not None and bool(claim.said)
    due = bool(claim.true and claim.evident)
    false, missed = made and not claim.true, due and not made
    return {"claim": claim.name, "made": made, "false": false, "due": due, "missed": missed}


def rate(count, total):
    return f"{count:,} of {total:,} ({count / total:.0%})" if total else "–"


def rates(outcomes):
    """For each claim, how often it was false when made, and missed when evidently true."""
    rows = []
    for (call, claim), own in outcomes.groupby(["call", "claim"], sort=False):
        plain = own[own.dependence == "none"]
        figures = {
            "false": rate(own.false.sum(), own.made.sum()),
            "on independent rows": rate(plain.false.sum(), plain.made.sum()),
            "missed": rate(own.missed.sum(), own.due.sum()),
        }
        rows.append({"call": call, "claim": claim} | figures)
    return pd.DataFrame(rows)
