"""Free text explains by its words, and lists by their tags."""

import json
import re
import unicodedata
import uuid

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlglot
from helpers import flat

import tabee
from tabee.api.reporting import inner
from tabee.columns import terms
from tabee.columns.readings import Reading
from tabee.rules.predicates import And, Between, Missing, OneOf, Or, from_data, to_data
from tabee.rules.sql.statements import to_sql
from tabee.rules.wording import text

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

ROWS = 900
GROUP = np.random.default_rng(0).permutation(ROWS) % 3
TOPICS = [["Remix", "(MIX)"], ["live,"], ["café"]]
GENRES = ["Romance", "Crime", "Sci-Fi (new)"]


def vectors_of(group, seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(group), 8))
    return (8 * np.eye(8)[group] + noise).astype(np.float32)


def prose(marks, seed=0, words=300):
    """For each row, a few filler words around one of its `marks`."""
    rng = np.random.default_rng(seed)
    filler = np.array(["".join(own) for own in rng.choice([*"bdfgkpstaeiou"], (words, 6))])
    return [
        " ".join(rng.permutation([rng.choice(own), *rng.choice(filler, rng.integers(1, 9))]))
        for own in marks
    ]


def tag_lists(first, others, seed=0):
    rng = np.random.default_rng(seed)
    return [
        rng.permutation([own, *rng.choice(others, rng.integers(4), replace=False)]).tolist()
        for own in first
    ]


VECTORS = vectors_of(GROUP)
TITLES = prose([TOPICS[own] for own in GROUP])
TAGS = tag_lists(np.array(GENRES)[GROUP], [f"tag {i}" for i in range(14)])
STARS = np.random.default_rng(1).integers(5, size=ROWS)


def rules_of(explanation):
    return {cohort.rule.text for cohort in explanation.cohorts if cohort.rule}


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame({"title": TITLES, "stars": STARS})


@pytest.fixture(scope="module")
def worded(table):
    return tabee.explain(table, VECTORS)


def test_a_text_explains_by_its_words(worded):
    either = {'title contains "remix" or "mix"', 'title contains "mix" or "remix"'}
    assert rules_of(worded) - either == {'title contains "live"', 'title contains "café"'}
    assert all(cohort.rule.f1 == 1 for cohort in worded.cohorts)
    assert worded.explaining_columns == [worded.drivers[0].column] == ["title"]
    assert (worded.skipped, worded.converted) == ({}, {"title": "split into words"})
    assert "and 2 columns" in flat(worded)


def test_words_serve_contrasts_rows_profiles_and_sql(worded, table):
    live, cafe = (int(worded.labels[own == GROUP][0]) for own in (1, 2))
    contrast = worded.contrast(live, cafe)
    assert contrast.rule.text == 'title contains "live"'
    assert contrast.summary.endswith("most in title.")
    row = worded.explain_row({"title": "LIVE!", "stars": 1}, VECTORS[GROUP == 1][0])
    assert row.follows_rule
    assert 'title is a text with "live"' in flat(row)
    assert worded.profile().loc[live, "title"].startswith("live (100%)")
    placed = duckdb.from_df(table).select(worded.to_sql()).fetchall()
    assert [cohort for (cohort,) in placed] == worded.labels.tolist()


def test_words_are_saved_with_their_correction(worded, table, tmp_path):
    worded.save(tmp_path / "e.tabee")
    assert tabee.load(tmp_path / "e.tabee").to_dict() == worded.to_dict()
    attached = tabee.load(tmp_path / "e.tabee", table, VECTORS)
    assert rules_of(attached.drill(0)) == rules_of(worded.drill(0))


def test_each_drill_and_each_model_chooses_its_own_words(table):
    half = np.arange(ROWS) % 2
    both = table.assign(title=table.title + np.array([" slow", " fast"])[half])
    expected = {'title contains "slow"', 'title contains "fast"'}
    nested = np.c_[10 * VECTORS, 40 * half]
    assert rules_of(tabee.explain(both, nested, k=3).drill(0, k=2)) == expected
    compared = tabee.compare(both, {"topic": VECTORS, "pace": vectors_of(half)})
    assert rules_of(compared.explanations["pace"]) == expected


@pytest.mark.parametrize(
    "cell", [list, "|".join, "; ".join, ", ".join, json.dumps, str], ids=[*"l|;,js"]
)
def test_tags_explain_in_every_spelling(cell):
    table = pd.DataFrame({"genres": map(cell, TAGS)})
    explanation = tabee.explain(table, VECTORS)
    expected = {f"genres has {genre}" for genre in GENRES}
    assert rules_of(explanation) == expected
    assert {str(cohort.evidence[0].condition) for cohort in explanation.cohorts} == expected
    placed = duckdb.from_arrow(pa.table(table)).select(explanation.to_sql()).fetchall()
    assert [cohort for (cohort,) in placed] == explanation.labels.tolist()


@pytest.mark.parametrize("cell", [list, str])
def test_tags_may_be_numbers(cell):
    table = pd.DataFrame({"genre_ids": map(cell, tag_lists(GROUP * 18, np.arange(180, 190)))})
    assert rules_of(tabee.explain(table, VECTORS)) == {f"genre_ids has {n}" for n in (0, 18, 36)}


@pytest.mark.parametrize(
    ("marks", "filler"),
    [
        (["机器学习", "足球", "天气"], "的一是不了人我在有他这中大来上"),
        (["แมว", "ข้าว", "ทะเล"], "กคงจชดตนบปพรสหอ"),
    ],
    ids=["Chinese", "Thai"],
)
def test_a_script_without_spaces_gives_its_words(marks, filler):
    sides = np.random.default_rng(0).choice([*filler], (ROWS, 2, 5))
    texts = ["".join([*a, marks[own], *b]) for own, (a, b) in zip(GROUP, sides, strict=True)]
    assert rules_of(tabee.explain({"t": texts}, VECTORS)) == {f't contains "{m}"' for m in marks}


def test_an_unspaced_word_is_found_at_the_end_of_a_long_run():
    marks, filler = (
        ["退款", "物流", "密码"],
        np.random.default_rng(0).integers(60, size=(ROWS, 300)),
    )
    texts = [
        "".join(map(chr, 0x4E00 + own)) + marks[n] for n, own in zip(GROUP, filler, strict=True)
    ]
    assert rules_of(tabee.explain({"t": texts}, VECTORS)) == {f't contains "{m}"' for m in marks}


def test_only_common_characters_in_a_row_are_indexed():
    rng = np.random.default_rng(0)
    cells = ["".join(rng.choice([*"的一是แม,"], rng.integers(40))) for _ in range(200)]
    grams = [{c[i : i + n] for i in range(len(c)) for n in range(1, 5)} for c in cells]
    holders = {
        gram: [gram in own for own in grams] for gram in set().union(*grams) if "," not in gram
    }
    held, found = terms.index(pa.array(cells), "words", 5)
    ours = dict(zip(found, held.toarray().T.tolist(), strict=True))
    assert ours.keys() - {""} == {gram for gram, own in holders.items() if sum(own) >= 5}
    assert all(ours[gram] == holders[gram] for gram in ours.keys() - {""})


@pytest.mark.parametrize(
    "names",
    [["C", "C++", "C#"], ["g++", "F#", "R"], ["A+", "A", "A++"], [".NET", "Disney+", "18+"]],
)
def test_signs_and_single_letters_tell_words_apart(names):
    marks = [[f"{names[own]}?", f"({names[own]})", names[own]] for own in GROUP]
    expected = {f't contains "{name.lower().lstrip(".")}"' for name in names}
    assert rules_of(tabee.explain({"t": prose(marks)}, VECTORS)) == expected


def test_emptiness_and_length_explain():
    lengths = prose([["so"]] * ROWS, words=60)
    notes = np.select([GROUP == 0, GROUP == 1], ["", None], lengths)
    expected = {"note is empty", "note is missing"}
    assert rules_of(tabee.explain({"note": notes}, VECTORS)) > expected
    long = np.array([*map(len, lengths)]) >= 30
    explanation = tabee.explain({"note": lengths}, cohorts=long)
    assert explanation.cohorts[1].rule.text == "length of note ≥ 30"


def test_a_telling_word_beats_an_everyday_one_that_is_a_little_better():
    rng, inside = np.random.default_rng(0), GROUP == 0
    telling = np.where(inside & (rng.random(ROWS) < 0.72), " shoes", "")
    everyday = np.where(inside | (rng.random(ROWS) < 0.12), " these", "")
    texts = np.char.add(np.char.add(prose([["so"]] * ROWS), telling), everyday)
    cohort = tabee.explain({"review": texts}, cohorts=inside).cohorts[1]
    assert cohort.evidence[0].condition.term == "shoes"


def test_codes_and_vectors_give_no_terms():
    rng, first = np.random.default_rng(0), np.array(["Ann", "Bob", "Cy"])[GROUP]
    table = {
        "a": [f"{own}.{n}@example.org" for n, own in enumerate(first)],
        "b": [str(uuid.UUID(int=int(own) << 120 | n)) for n, own in enumerate(GROUP)],
        "c": [f"{own} {n:04} X{n}" for n, own in enumerate(first)],
        "floats": VECTORS.tolist(),
        "quantised": (VECTORS * 10).astype(int).clip(0).tolist(),
        "printed": [str(own) for own in VECTORS.round().tolist()],
        "multi_hot": [[int(own == 0), 0, 1][: rng.integers(2, 4)] for own in GROUP],
    }
    assert not inner(tabee.explain({**table, "stars": STARS}, VECTORS)).model.schema.texts


@pytest.mark.parametrize("name", ["reason_for_contact", "prompt_user", "customer_name", "key"])
def test_a_text_is_split_whatever_its_name(name, worded):
    explanation = tabee.explain({name: TITLES, "stars": STARS}, VECTORS)
    assert rules_of(explanation) == {own.replace("title", name) for own in rules_of(worded)}


def test_words_that_echo_other_columns_are_no_driver():
    flags = {"a": GROUP == 0, "b": GROUP == 1}
    vectors = np.c_[VECTORS, 2 * STARS]
    drivers = tabee.explain({"title": TITLES, "stars": STARS, **flags}, vectors).drivers
    assert {driver.column for driver in drivers} == {"a", "b", "stars"}


def test_tags_may_be_keys():
    keys = np.array([str(uuid.UUID(int=n)) for n in range(12)])
    explanation = tabee.explain({"basket": tag_lists(keys[GROUP], keys[3:])}, VECTORS)
    assert rules_of(explanation) == {f"basket has {key}" for key in keys[:3]}


def test_a_word_of_under_twenty_rows_is_not_tried():
    group = np.repeat([0, 1, 2], [440, 430, 30])
    marks = [["live"]] * 440 + [["café"]] * 430 + [["zebulon"]] * 19 + [["other"]] * 11
    columns = inner(
        tabee.explain({"title": prose(marks)}, vectors_of(group), k=3)
    ).model.schema.columns
    assert {"café", "zebulon"} & {column.reading.term for column in columns} == {"café"}


def test_unrelated_text_and_tags_rarely_give_a_pattern():
    alarms = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        tags = tag_lists(rng.integers(9, size=ROWS), np.arange(10, 70), seed)
        table = {"title": rng.permutation(TITLES), "tags": tags}
        explanation = tabee.explain(table, rng.normal(size=(ROWS, 4)), k=[2, 5])
        alarms += bool(explanation.found or explanation.drivers or rules_of(explanation))
    assert alarms <= 1


def test_a_word_is_corrected_for_its_whole_vocabulary():
    """The same rows as a column of flags are that much more surprising."""
    flag = np.random.default_rng(0).random(ROWS) < np.where(GROUP == 0, 0.5, 0.2)
    texts = prose(np.where(flag, "live", "a")[:, None], words=50)
    ranking = tabee.explain({"t": texts, "flag": flag}, cohorts=GROUP).cohorts[0].ranking
    p_values = {evidence.column: evidence.p_value for evidence in ranking}
    assert p_values['t contains "live"'] / p_values["flag"] == pytest.approx(52)


@pytest.mark.parametrize("engine", ["parquet", "dask", "spark"])
def test_every_backend_counts_words_and_tags_alike(engine, tmp_path, request):
    whole = pa.table({"title": TITLES, "genres": TAGS, "e": VECTORS.tolist()})
    for start in (0, 500):
        pq.write_table(whole[start : start + 500], tmp_path / f"{start:03}.parquet")
    if engine == "spark":
        streamed = request.getfixturevalue("spark").read.parquet(str(tmp_path))
    else:
        streamed = (
            dd.read_parquet(tmp_path, dtype_backend="pyarrow") if engine == "dask" else tmp_path
        )
    ours, theirs = (tabee.explain(own, "e", k=3) for own in (streamed, whole))
    assert ours.converted == {"title": "split into words", "genres": "split into tags"}
    for own in (ours, theirs):
        assert all(cohort.rule.f1 == 1 for cohort in own.cohorts)
    counted = [
        sorted((e.column, e.histogram.cohort) for c in own.cohorts for e in c.ranking)
        for own in (ours, theirs)
    ]
    assert counted[0] == counted[1]


WORDS = [
    *("mix", "été", "x2", "हिन्दी", "सत", "सत्य", "தமிழ்", "كَتَبَ", "שָׁלוֹם", "한국어", "вода"),
    *(
        "οδος",
        "οδοσ",
        "istanbul",
        "straße",
        "e\u0301te",
        "c",
        "é",
        "c++",
        "c#",
        "mix+",
        "足球",
        "球",
    ),
]
CAPITALS = ["MIX", "Été", "ВОДА", "ΟΔΟΣ", "İstanbul", "STRAẞE", "C", "É"]
GAPS = [*"\n\u00a0-_'\u2019+#🎧²\u0301\u094d\ufe0f\u200d\u24b6\u0964"]
ODD_TAGS = ["a", "a b", "A", "c++", "it's", "(x)", "\\d", "${x}y", "18", "180"]


@pytest.fixture(scope="module")
def awkward():
    """A table of awkward cells, and predicates on every term of it."""
    rng = np.random.default_rng(0)
    lists = [rng.choice(ODD_TAGS, rng.integers(4)).tolist() for _ in range(600)]
    pieces = [*WORDS, *CAPITALS, *GAPS, *" " * 20]
    cells = {
        "words": ["".join(rng.choice(pieces, rng.integers(16))) for _ in lists],
        "list": [[*own, None][: rng.integers(5)] for own in lists],
        "|": [" | ".join(own) for own in lists],
        ",": [f"[{', '.join(f'{chr(34)}{tag}{chr(34)}' for tag in own)}]" for own in lists],
    }
    table = pa.table({name: [None, *own] for name, own in cells.items()} | {"row": range(601)})
    flags = [
        OneOf(Reading.of_term(split, split, term), (bool(i % 3),))
        for split in cells
        for i, term in enumerate(WORDS if split == "words" else ODD_TAGS)
    ]
    length = Reading.of_length("words")
    return table, [*flags, Between(length, np.int32(5)), Missing(length)]


def slowly_split(cell, split):
    if split == "list":
        return cell
    if split != "words":
        return [tag.strip(' []"') for tag in cell.split(split)]
    lower = "".join(c.lower()[0] for c in cell)
    kinds = "".join(
        "L"
        if unicodedata.category(c)[0] in "LMN" and c not in "足球"
        else c
        if c in "+#'\u2019"
        else " "
        for c in lower
    )
    forms = ["LL+", "L+[+#]+", "(?<![^ ])L(?![^ ])"]
    words = [lower[slice(*own.span())] for form in forms for own in re.finditer(form, kinds)]
    return [*words, *re.findall("足球", cell), *re.findall("球", cell)]


def test_terms_match_a_slow_split(awkward, monkeypatch):
    monkeypatch.setattr(terms, "_BLOCK_BYTES", 5000)
    table, predicates = awkward
    for reading in (own.reading for own in predicates if own.reading.split):
        cells = table[reading.text].to_pylist()
        split = [[] if cell is None else slowly_split(cell, reading.split) for cell in cells]
        expected = [reading.term in own for own in split]
        assert reading.read(table).to_pylist() == expected
        held, found = terms.index(table[reading.text].combine_chunks(), reading.split, 1)
        assert held.toarray()[:, found.index(reading.term)].tolist() == expected


@pytest.mark.parametrize("dialect", ["duckdb", "spark"])
def test_sql_selects_the_rows_of_the_mask(awkward, dialect, request, tmp_path):
    table, predicates = awkward
    pq.write_table(table, path := tmp_path / "t.parquet")
    chosen = [f"{to_sql(own, dialect)} AS c{i}" for i, own in enumerate(predicates)]
    if dialect == "spark":
        frame = request.getfixturevalue("spark").read.parquet(str(path))
        rows = frame.selectExpr(*chosen).collect()
    else:
        rows = duckdb.read_parquet(str(path)).select(", ".join(chosen)).fetchall()
    for predicate, selected in zip(predicates, zip(*rows, strict=True), strict=True):
        assert list(selected) == predicate.mask(table).tolist(), text(predicate)


@pytest.mark.parametrize("collation", ["default", "C", "en-x-icu"])
def test_postgres_finds_the_words_of_the_mask_in_any_locale(awkward, postgres, collation):
    table, predicates = awkward
    postgres.execute(f'CREATE TEMP TABLE t (n int, words text COLLATE "{collation}")')
    postgres.cursor().executemany(
        "INSERT INTO t VALUES (%s, %s)", enumerate(table["words"].to_pylist())
    )
    for predicate in (own for own in predicates if own.reading.split == "words"):
        rows = postgres.execute(f"SELECT {to_sql(predicate, 'postgres')} FROM t ORDER BY n")
        assert [held for (held,) in rows] == predicate.mask(table).tolist(), text(predicate)


def test_terms_reach_the_other_dialects_and_json(awkward):
    for predicate in awkward[1]:
        assert from_data(json.loads(json.dumps(to_data(predicate)))) == predicate
        for dialect in ("postgres", "bigquery"):
            assert sqlglot.parse_one(to_sql(predicate, dialect), dialect)
    with pytest.raises(tabee.TabeeError, match="Split it into a list"):
        to_sql(awkward[1][0], "snowflake")


def test_a_column_of_another_type_is_refused(worded):
    with pytest.raises(tabee.TabeeError, match="'title' holds int64 here"):
        worded.cohorts[0].rule.mask({"title": [1, 2]})


def test_a_text_cannot_be_controlled(table):
    with pytest.raises(tabee.TabeeError, match="true-or-false column for each word"):
        tabee.explain(table, VECTORS, control=["title"])
    flagged = table.assign(live=table.title.str.contains("live"))
    assert tabee.explain(flagged, VECTORS, control=["live"]).found


def test_the_key_of_a_lookup_explains_by_its_words():
    jobs = [*dict.fromkeys(TITLES[:150])]
    lookup = pd.DataFrame({"job": jobs, "e": VECTORS[[*map(TITLES.index, jobs)]].tolist()})
    table = pd.DataFrame({"job": np.resize(jobs, ROWS), "stars": STARS})
    assert 'job contains "live"' in rules_of(tabee.explain(table, lookup, on="job"))


def word(term, wanted=True):
    return OneOf(Reading.of_term("t", "words", term), (wanted,))


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        (Or((word("a"), word("b"), word("c"))), 't contains "a", "b" or "c"'),
        (And((word("a"), word("b"))), 't contains "a" and "b"'),
        (And((word("a", False), word("b", False))), 't contains none of "a", "b"'),
        (
            Or((word("a", False), word("b", False))),
            't does not contain "a" or t does not contain "b"',
        ),
        (
            And((word("a"), word("b", False), word("c"))),
            '(t contains "a" and "c") and t does not contain "b"',
        ),
        (Between(Reading.of_length("t"), np.int32(0), None, False), "t is not empty"),
        (Between(Reading.of_length("t"), None, np.int32(1)), "t is empty"),
    ],
)
def test_wording(predicate, words):
    assert text(predicate) == words


@pytest.mark.parametrize(
    "form",
    [
        "{0} timed out at 10.0.{1}.7 port 80",
        "Large Red {0} {1}",
        "{1} {0} Street",
        "{0} {2}",
        "CARD PAYMENT {0} {2}",
        "{2} {0} <{2}@example.org>",
    ],
)
def test_short_capitalised_and_numbered_texts_give_words(form):
    rare = ["".join(own) for own in np.random.default_rng(0).choice([*"BDFGKPST"], (ROWS, 6))]
    cells = [form.format(["Oak", "Elm", "Ash"][own], n, rare[n]) for n, own in enumerate(GROUP)]
    expected = {f'line contains "{tree}"' for tree in ("oak", "elm", "ash")}
    assert rules_of(tabee.explain({"line": cells, "stars": STARS}, VECTORS)) == expected
