"""How long each embedder trains, and how much its vectors keep, with default settings.

Usage: python benchmarks/embedders.py FOLDER [MODEL...]

FOLDER holds covertype.parquet, adult.parquet and ames.parquet. Each embedder is fitted on some
rows; default XGBoost is trained and tested on the vectors of other rows.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from xgboost import XGBClassifier, XGBRegressor

import tabee
from tabee import embedders
from tabee.embedders.skipgram import TokenVectors
from tabee.inputs.conversion import as_table

# The target, and the rows that fit the embedder, train XGBoost and test it.
TABLES = {
    "covertype": ("Cover_Type", 50_000, 15_000, 5000),
    "adult": ("income", 20_000, 15_000, 5000),
    "ames": ("SalePrice", 1500, 1000, 430),
}
MODELS = {
    "PCA": embedders.PCA,
    "TabNet": embedders.TabNet,
    "TabNet, no target": embedders.TabNet,
    "VIME": embedders.VIME,
    "Word2Vec": embedders.Word2Vec,
    "EmbDI": embedders.EmbDI,
}


def downstream(inputs, target, train):
    """Accuracy, or R² for numbers."""
    numeric = pd.api.types.is_numeric_dtype(target)
    y = target.to_numpy() if numeric else pd.factorize(target)[0]
    model = (XGBRegressor if numeric else XGBClassifier)(enable_categorical=True)
    return model.fit(inputs[:train], y[:train]).score(inputs[train:], y[train:])


def untrained(model, table):
    """The model's own tokens with random vectors."""
    shape = sum(field.size for field in model._fields), model.dimensions
    vectors = np.random.default_rng(0).normal(size=shape)
    return TokenVectors(model._fields, vectors).add_up(as_table(table).data)


def fit(name, table, target, **options):
    if name.endswith("no target"):
        return MODELS[name](**options).fit(table.drop(columns=target))
    return MODELS[name](**options).fit(table, target)


def measure(path, names):
    target, fitted, train, test = TABLES[path.stem]
    table = pd.read_parquet(path).sample(fitted + train + test, random_state=0)
    seen, unseen = table[:fitted], table[fitted:]
    score = partial(downstream, target=unseen[target], train=train)
    raw = unseen.drop(columns=[target, *embedders.PCA().fit(seen, target).skipped_])  # such as IDs
    raw = raw.astype(dict.fromkeys(raw.select_dtypes(exclude="number"), "category"))
    print(f"\n| {path.stem}, {fitted:,} rows | seconds | XGBoost | untrained |\n|---|--:|--:|--:|")
    print(f"| raw columns | | {score(raw):.3f} | |")
    for name in names:
        start = time.perf_counter()
        model = fit(name, seen, target)
        seconds = time.perf_counter() - start
        chance = f"{score(untrained(model, unseen)):.3f}" if hasattr(model, "bins") else ""
        accuracy = score(model.transform(unseen))
        print(f"| {name} | {seconds:.1f} | {accuracy:.3f} | {chance} |", flush=True)


def three_columns(names):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 10)), columns=[*"abcdefghij"])
    table["y"] = table.b + table.e + table.h
    print("\n| trained on b, e and h | explained by | best recovered |\n|---|---|---|")
    for name in names:
        vectors = fit(name, table, "y", columns=["b", "e", "h"]).transform(table)
        cohorts = tabee.explain(table, vectors, exclude="y").cohorts
        chosen = {evidence.column for cohort in cohorts for evidence in cohort.evidence}
        best = pd.Series(tabee.coverage(table.drop(columns="y"), vectors)).nlargest(4)
        recovered = ", ".join(f"{column} {share:.2f}" for column, share in best.items())
        print(f"| {name} | {', '.join(sorted(chosen))} | {recovered} |", flush=True)


if __name__ == "__main__":
    folder, *asked = sys.argv[1:]
    for stem in TABLES:
        measure(Path(folder, f"{stem}.parquet"), asked or MODELS)
    three_columns(asked or MODELS)
