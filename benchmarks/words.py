"""Words and tags: speed, streaming memory, false alarms, and how far a rule's F1 holds.

python benchmarks/words.py [speed] [memory] [alarms] [optimism]
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import race

import tabee

GROUPS, VOCABULARY = 6, 50_000
_LETTERS = np.random.default_rng(0).choice([*"abcdefghijklmnopqrstuvwxyz"], (VOCABULARY, 9))
WORDS = pa.array(["".join(own[: 3 + n % 7]) for n, own in enumerate(_LETTERS)])


def texts(rng, group, length, topical=0.0, separator=" ", vocabulary=VOCABULARY):
    """Words by Zipf's law. This `topical` share of them come from five of the group's own."""
    odds = 1 / np.arange(1, vocabulary + 1)
    words = rng.choice(vocabulary, (len(group), length), p=odds / odds.sum())
    own = 1000 + 5 * group[:, None] + rng.integers(5, size=words.shape)
    words = np.where(rng.random(words.shape) < topical, own, words)
    lists = pa.ListArray.from_arrays(np.arange(len(group) + 1) * length, WORDS.take(words.ravel()))
    return pc.binary_join(lists, separator)


def reviews(rows, seed=0):
    """A table with texts of 60 words, and vectors of 32 dimensions that follow their topic."""
    rng = np.random.default_rng(seed)
    group = rng.integers(GROUPS, size=rows)
    vectors = (6 * np.eye(32)[group] + rng.normal(size=(rows, 32))).astype(np.float32)
    table = {"review": texts(rng, group, 60, 0.05), "stars": rng.integers(5, size=rows)}
    return pa.table(table), vectors


def speed():
    from sklearn.feature_extraction.text import CountVectorizer

    table, vectors = reviews(100_000)
    strings = table["review"].to_pylist()
    contestants = {
        "tabee": lambda: repr(tabee.explain(table, vectors)),
        "CountVectorizer": lambda: CountVectorizer().fit_transform(strings),
    }
    wall = race(2, **contestants)
    for name, run in contestants.items():
        start = time.process_time()
        run()
        print(f"{name}: {wall[name]:.2f} s, and {time.process_time() - start:.2f} s of CPU")


def peak_megabytes(folder):
    tabee.explain(folder, "e")
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def memory(rows=100_000):
    table, vectors = reviews(rows)
    part = table.append_column("e", pa.FixedSizeListArray.from_arrays(vectors.ravel(), 32))
    with tempfile.TemporaryDirectory() as folder:
        for parts in range(1, 33):
            pq.write_table(part, Path(folder) / f"{parts}.parquet")
            if parts in (8, 32):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    peak = pool.submit(peak_megabytes, folder).result()
                print(f"Parquet, {parts * rows:,} rows: {peak:.0f} MB")


def alarms(trials=100):
    for name, recipe in {"text": (20, 0, " "), "tags": (4, 0, "|", 200)}.items():
        found = 0
        for seed in range(trials):
            rng, rows = np.random.default_rng(seed), (300, 1000, 3000)[seed % 3]
            table = pa.table({name: texts(rng, np.zeros(rows, int), *recipe)})
            vectors = rng.normal(size=(rows, 4)) + 4 * rng.integers(1 + seed % 4, size=(rows, 1))
            explanation = tabee.explain(table, vectors)
            assert name in explanation.converted
            rules = [cohort.rule for cohort in explanation.cohorts]
            found += bool(explanation.found or explanation.drivers or any(rules))
        print(f"Unrelated {name}: a pattern, rule or driver in {found} of {trials} tables")


def optimism(trials=12):
    """The F1 that rules of words claim for new rows, less what new rows give."""
    for rows in (300, 1000, 3000):
        excess = []
        for seed in range(trials):
            rng = np.random.default_rng(seed)
            group, topical = rng.integers(4, size=rows + 10_000), (0.04, 0.08, 0.16)[seed % 3]
            table = pa.table({"text": texts(rng, group, 20, topical)})
            for n, cohort in enumerate(tabee.explain(table[:rows], cohorts=group[:rows]).cohorts):
                if cohort.rule:
                    matches, inside = cohort.rule.mask(table[rows:]), group[rows:] == n
                    fresh = 2 * (matches & inside).sum() / (matches.sum() + inside.sum())
                    excess.append(cohort.rule.held_out_f1 - fresh)
        spread = f"{np.mean(excess):+.3f} ± {np.std(excess):.3f}"
        print(f"{rows:,} rows, {len(excess)} rules: claimed F1 less fresh F1 is {spread}")


if __name__ == "__main__":
    for measure in (speed, memory, alarms, optimism):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
