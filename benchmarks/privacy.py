"""How many personal values a page would show, and which harmless ones it would hide.

Usage: python -m benchmarks.privacy FOLDER [--seed N]

FOLDER holds real tables as Parquet, among them titanic.parquet with the passengers' `name`.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd
from mimesis import Address, Locale, Person
from mimesis.random import Random

import tabee
from tabee.api.reporting import inner
from tabee.views.privacy.policy import Policy
from tabee.views.privacy.signs import column_kind, sure_signs

LOCALES = [Locale(code) for code in ("en", "en-gb", "de", "fr", "es", "it", "nl", "pl", "pt-br")]
SERIALS = ("@@@######", "@@-####-@", "@@###", "@@@-######", "@@######@", "@#######")


def personal_values(folder, seed):
    """Real names without their titles, which no list of names was made from, and generated rest."""
    parts = (
        re.match(r"(.+), [^.]+\. \(?([^\s)]+)", name).groups()
        for name in pd.read_parquet(folder / "titanic.parquet").name
    )
    family, given = zip(*parts, strict=True)
    full = [*map(" ".join, zip(given, family, strict=True))]
    yield "full names", [full]
    yield "in lower case", [[name.lower() for name in full]]
    yield "as `Family, Given`", [[*map(", ".join, zip(family, given, strict=True))]]
    yield "as `G. Family`", [[f"{a[0]}. {b}" for a, b in zip(given, family, strict=True)]]
    yield "as `given-family`", [[name.lower().replace(" ", "-") for name in full]]
    yield "family names", [family]
    yield "given names", [given]
    makers = {
        "street addresses": lambda locale: Address(locale, seed=seed).address,
        "phone numbers": lambda locale: Person(locale, seed=seed).phone_number,
        "e-mail addresses": lambda locale: Person(locale, seed=seed).email,
    }
    for kind, maker in makers.items():
        yield kind, [[make() for _ in range(200)] for make in map(maker, LOCALES)]
    serial = Random(seed).generate_string_by_mask
    yield "serial numbers", [[serial(mask) for _ in range(200)] for mask in SERIALS]


def hidden_share(values):
    return 1 if column_kind("x", values) else np.mean([bool(sure_signs(own)) for own in values])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    folder, rng = given.folder, np.random.default_rng(given.seed)
    print(
        "| hidden | inside other text | in a column of 3 | of 10 | of 100 |\n|---|--:|--:|--:|--:|"
    )
    for kind, lists in personal_values(folder, given.seed):
        pools = [sorted({*own}) for own in lists]
        shares = [np.mean([bool(sure_signs(f"sent to {v} today")) for own in pools for v in own])]
        for size in (3, 10, 100):
            draws = (rng.choice(own, size, replace=False) for own in pools * (180 // len(pools)))
            shares.append(np.mean([hidden_share(own.tolist()) for own in draws]))
        print(f"| {kind} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    for path in sorted(folder.glob("*.parquet")):
        table = pd.read_parquet(path)
        inner(tabee.explain(table, cohorts=np.arange(len(table)) % 2)).masked(policy := Policy())
        hidden = [line for line in policy.notice() if not line.startswith("Values shown")]
        print(f"{path.stem}: {len(policy.columns)} columns.", *hidden)


if __name__ == "__main__":
    main()
