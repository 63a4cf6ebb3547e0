"""Measure tabee's explanations, and print each study as a Markdown table."""

import argparse
import math
from pathlib import Path

import pandas as pd

from evaluation.cases import bundled, other_rows, other_table, tuning
from evaluation.report import markdown
from evaluation.suite import studies
from evaluation.truth import study as truth

QUICK_ROWS, FEWEST_ROWS, MOST_CLASSES = 2000, 200, 50
TABLE = "TABLE.parquet:TARGET"
TRUTH = "judge tabee's claims in generated worlds; SCALE multiplies their number"


def read(argument):
    """The name, rows and target of a TABLE.parquet:TARGET argument."""
    path, _, target = argument.rpartition(":")
    if not path:
        raise argparse.ArgumentTypeError(f"{argument} names no target. Use {TABLE}.")
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"{path} cannot be read as Parquet: {error}") from error
    if target not in table or not 2 <= table[target].nunique() <= MOST_CLASSES:
        raise argparse.ArgumentTypeError(
            f"{target!r} is not a column of {path} with 2 to {MOST_CLASSES} classes."
        )
    return Path(path).stem, table, target


def show(titled):
    for title, study in titled.items():
        print(f"## {title}\n\n{markdown(study())}\n", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m evaluation", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", type=read, metavar=TABLE)
    add("--tuned", nargs="+", type=read, default=[], metavar=TABLE, help="tabee was tuned on these")
    add("--quick", action="store_true", help="a small run on the bundled sample")
    add("--rows", type=int, default=10_000, help="to train on, and to hold out")
    add("--cache", type=Path, help="a folder that keeps the trained vectors")
    add("--truth", nargs="?", type=float, const=1, metavar="SCALE", help=TRUTH)
    given = parser.parse_args(arguments)
    if given.quick + bool(given.tables or given.tuned) + (given.truth is not None) != 1:
        parser.error("give either some tables, --quick or --truth.")
    if given.truth is not None:
        if not 0 < given.truth < math.inf:
            parser.error("--truth must be a number above 0.")
        return show(truth.studies(given.truth))
    if given.rows < FEWEST_ROWS:
        parser.error(f"--rows must be at least {FEWEST_ROWS}.")
    cases = bundled(QUICK_ROWS) if given.quick else []
    sets = {tuning: given.tuned, other_rows: given.tuned, other_table: given.tables}
    for make, tables in sets.items():
        cases += [case for table in tables for case in make(*table, given.rows, given.cache)]
    return show(studies(cases, given.quick))


if __name__ == "__main__":
    main()
