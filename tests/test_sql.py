"""Predicates: their SQL selects the rows of their mask, and their words and data say the same."""

import csv
import functools
import itertools
import json
import pickle
import re
from contextlib import suppress
from datetime import date, time
from decimal import Decimal

import dask.dataframe
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlglot

import tabee
from tabee import TabeeError
from tabee.api.reporting import inner
from tabee.columns.readings import Column, Reading
from tabee.inputs.arrow import to_numpy
from tabee.inputs.formats import format_of
from tabee.inputs.spellings import in_ascii
from tabee.rules.predicates import And, Between, Missing, OneOf, Or, from_bins, from_data, to_data
from tabee.rules.sql.statements import DIALECTS, case_sql, to_sql
from tabee.rules.wording import text
from tabee.stats.bins import Levels, Ranges

ROWS = 150
AWKWARD = 'it\'s "a" `b` \\ ; -- ?'
FLOATS = [-np.inf, -2.5, -0.0, 0.1, 0.7, 1 / 3, 0.1 + 0.2, 60, 1e-9, 1e22, np.inf, np.nan]
MOMENTS = np.array(["2021-03-27T23:30", "2021-03-28T05", "2021-10-31T03", "1969-07-01"], "M8[us]")
TEXTS = [  # a spelling, the format that the texts follow, and the texts
    (
        "iso",
        "first26",
        ["2021-01-01 00:00:00.0000000", "2021-01-01 00:00:00.9999999", "2021-01-02"],
    ),
    (
        "iso",
        "?first19",
        ["2021-03-04 10:00:00+01:00", "2021-07-04T10:00:00+02", "2021-07-04 09:30:00"],
    ),
    ("number", "number(−),$%", ["1,200.5", " 7 ", "$-3", "−4", "12%", "1e3", "(1,234.5)", "n/a"]),
    ("decimal-comma", "comma\u00a0€", ["7,25€", "-3", "1\u00a0000", ""]),
    ("decimal-comma", "?comma.", ["1.200,5", "7,25", "1.000", "?"]),
    ("boolean", "boolean", ["true", " FALSE", "True", "maybe"]),
    ("time", "time", ["9:30", "23:59:59.25", "00:00", "x"]),
    ("time", "%I:%M %p", ["9:30 AM", "12:05 AM", "12:05 pm"]),
    ("iso", "iso", ["2021-03-04", "2021-03-04T10:00:00", "2021-03-14 02:30:00.5", "?"]),
    ("iso", "iso+00:00", ["2021-03-04T10:00:00Z", "2021-03-04T12:00:00.25Z", ""]),
    ("iso", "iso-03:30", ["2021-03-04 10:00:00-0330", "2021-03-04 23:00:00-0330"]),
    ("iso", "%Y/%m/%d", ["2021/3/5", "2020/12/31", "NA"]),
    ("iso", "%Y-%m", ["2021-03", "2020-12"]),
    ("day-first", "%d.%m.%Y", ["04.09.2012", "1.2.1955", "31.12.2013", "-"]),
    ("day-first", "?%d/%m/%Y", ["01/02/2020", "02/01/2020", "12/11/2021"]),
    ("day-first from 1935", "?%d-%m-%y", ["13-01-21", "01-02-20", "28-02-19"]),
    ("month-first from 1935", "%m/%d/%y %H:%M", ["1/25/21 7:05", "12/31/99 23:59"]),
    ("month-first", "%b %d, %Y", ["Mar 3, 2014", "May 13, 2012", "Dec 31, 2012"]),
    ("day-first", "%d %B %Y", ["3 May 2014", "13 June 2012", "1 September 2012"]),
    ("month-first", "%m/%d/%Y %I:%M:%S %p", ["9/14/2012 12:00:01 AM", "1/2/2013 3:04:05 PM"]),
    ("%d|%m|%Y", "%d|%m|%Y", ["24|09|2012", "01|01|2020", "nonsense"]),
    ("%Y.%m", "?%Y.%m", ["2020.10", "2020.01", "2021.11"]),
]
TYPED = {
    Reading("double", "number"): pa.array(FLOATS),
    Reading("single", "number"): pa.array(np.array(FLOATS, np.float32)),
    Reading("whole", "number"): pa.array([-5, 0, 3, 2**53 + 1, 2**53 + 2]),
    Reading("price", "number"): pa.array([Decimal("0.10"), Decimal("0.70"), Decimal("19.99")]),
    Reading("long", "number"): pa.array([Decimal(10**18 + n) for n in range(4)], pa.decimal128(38)),
    Reading("fine", "number", precision="decimal"): pa.array(
        [*map(Decimal, ["0.1", "0.100000000000000000001", "0.5", "0.499999999999999999999", "7"])]
    ),
    Reading("day", "date"): pa.array([date(1950, 1, 1), date(2020, 2, 29), date(2021, 1, 1)]),
    Reading("moment", "date"): pa.array(MOMENTS + np.timedelta64(250, "us")),
    Reading("zoned", "date", zone="Europe/Paris"): pa.array(MOMENTS, pa.timestamp("us", "UTC")),
    Reading("clock", "time"): pa.array([time(0), time(9, 30), time(23, 59, 59, 5)]),
    Reading("wait", "duration"): pa.array([-(10**6), 5, 10**13 + 1, 72 * 10**8], pa.duration("us")),
    Reading(AWKWARD, "category"): pa.array(
        [AWKWARD, "", "NaN", "${env:HOME}", "\x1b[2J\u202e", "a\nb", "x' OR 1=1 --", "é", "É"]
    ),
    Reading("flag", "category"): pa.array([True, False]),
    Reading("code", "category"): pa.array([1.0, 2.5, np.inf, np.nan]),
}
KINDS = {"number": "number", "decimal-comma": "number", "boolean": "category", "time": "time"}
PARSED = {
    Reading(f"text {i}", KINDS.get(spelling, "date"), spelling, format=form): pa.array(texts)
    for i, (spelling, form, texts) in enumerate(TEXTS)
}
MEMBERS = {"a": [True, False, False], "b": [1, 0, 0], "c": [1.0, 0.0, 0.0, np.nan]}
GROUP = Reading("group", "category", members=tuple((name, name.upper()) for name in MEMBERS))
READINGS = [*TYPED, *PARSED, GROUP]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    pools = {reading.name: values for reading, values in (TYPED | PARSED).items()}
    pools |= {name: pa.array(values) for name, values in MEMBERS.items()}
    return pa.table(
        {
            name: pool.take(
                pa.array(rng.integers(len(pool), size=ROWS), mask=rng.random(ROWS) < 0.1)
            )
            for name, pool in pools.items()
        }
        | {"row": np.arange(ROWS)}
    )


def random_bins(reading, table, rng):
    """A column whose edges or levels are among its own values, and some of its bins."""
    values = reading.read(table).drop_null()
    if reading.kind == "category":
        levels = [level for level in dict.fromkeys(values.to_pylist()) if level == level]
        bins = Levels(tuple(levels[: rng.integers(1, len(levels) + 1)]))
    else:
        numbers = np.unique(to_numpy(values)[0])
        cuts = np.sort(rng.choice(numbers[np.isfinite(numbers)], 2, replace=False))
        bins = Ranges(cuts, rng.random(2) < 0.5, cuts)
    return Column(reading, bins), rng.random(bins.size) < 0.5


def random_predicates(table, readings, each, seed=0):
    rng = np.random.default_rng(seed)
    leaves = [from_bins(*random_bins(r, table, rng)) for r in readings for _ in range(each)]
    triples = rng.integers(len(leaves), size=(3 * each, 3))
    return leaves + [Or((And((leaves[a], leaves[b])), leaves[c])) for a, b, c in triples]


def assert_selects_the_mask(predicates, table, dialect, run):
    chosen = ", ".join(f"{to_sql(p, dialect)} AS c{i}" for i, p in enumerate(predicates))
    rows = run(f"SELECT {chosen} FROM t ORDER BY {sqlglot.column('row', quoted=True).sql(dialect)}")
    for predicate, selected in zip(predicates, zip(*rows, strict=True), strict=True):
        assert list(selected) == predicate.mask(table).tolist(), text(predicate)


@pytest.fixture
def duck(table):
    with duckdb.connect() as connection:
        connection.register("given", table)
        connection.execute("SET TimeZone = 'America/Lima'; CREATE TABLE t AS FROM given")
        yield lambda query: connection.execute(query).fetchall()


POSTGRES_TYPES = {
    "double": "float8",
    "float": "real",
    "int64": "bigint",
    "decimal128": "numeric",
    "timestamp": "timestamp",
    "date32": "date",
    "time64": "time",
    "duration": "interval",
    "string": "text",
    "bool": "boolean",
}


def load(postgres, table):
    """Make the table `t`, and return what runs a query."""
    columns = []
    for field in table.schema:
        kind = POSTGRES_TYPES[re.match(r"\w+", str(field.type))[0]]
        zone = "tz" if getattr(field.type, "tz", None) else ""
        columns.append(f"{sqlglot.column(field.name, quoted=True)} {kind}{zone}")
    postgres.execute(f"SET TIME ZONE 'America/Chicago'; CREATE TEMP TABLE t ({', '.join(columns)})")
    with postgres.cursor().copy("COPY t FROM STDIN") as copy:
        for row in table.to_pylist():
            copy.write_row([*row.values()])
    return lambda query: postgres.execute(query).fetchall()


def can_write(reading, dialect):
    with suppress(TabeeError):
        return bool(to_sql(Missing(reading), dialect))
    return False


def each_value(reading, table):
    """A predicate for each of a column's values, and one for the missing ones."""
    values = reading.read(table).drop_null().unique()
    if reading.kind == "category":
        return [*(OneOf(reading, (level,)) for level in values.to_pylist()), Missing(reading)]
    return [*(Between(reading, x, x, True, True) for x in to_numpy(values)[0]), Missing(reading)]


def test_a_predicate_holds_in_the_bins_that_it_was_made_from(table):
    rng = np.random.default_rng(1)
    for reading in READINGS * 10:
        column, chosen = random_bins(reading, table, rng)
        assert np.array_equal(from_bins(column, chosen).mask(table), chosen[column.encode(table)])


def test_duckdb_selects_the_rows_of_the_mask(table, duck):
    assert_selects_the_mask(random_predicates(table, [*TYPED, GROUP], 20), table, "duckdb", duck)


def test_postgres_selects_the_rows_of_the_mask(table, postgres):
    predicates = random_predicates(table, [*TYPED, GROUP], 20)
    readable = [reading for reading in PARSED if can_write(reading, "postgres")]
    assert len(readable) == 17
    predicates += [own for reading in readable for own in each_value(reading, table)]
    assert_selects_the_mask(predicates, table, "postgres", load(postgres, table))


@pytest.mark.parametrize("binary", [False, True], ids=["as text", "widened"])
@pytest.mark.parametrize("kind", ["real", "float8", "numeric"])
def test_postgres_floats_are_compared_as_its_driver_gave_them(postgres, kind, binary):
    rng = np.random.default_rng(0)
    pools = {"few": [0.1, 0.2, 0.7, 0.1 + 0.2, 16777217.0], "many": np.arange(80) / 10}
    stored = {name: rng.choice(pool, ROWS) for name, pool in pools.items()}
    run = load(postgres, pa.table(stored | {"row": np.arange(ROWS)}))
    postgres.execute(f"ALTER TABLE t ALTER few TYPE {kind}, ALTER many TYPE {kind}")
    rows = postgres.execute("SELECT few, many FROM t ORDER BY row", binary=binary).fetchall()
    given = pa.table([*zip(*rows, strict=True)], [*pools])
    predicates = []
    for kinds in ({}, {"few": "category"}):
        result = tabee.explain(given, cohorts=np.arange(ROWS) % 2, kinds=kinds)
        for reading in (column.reading for column in inner(result).model.schema.columns):
            predicates += each_value(reading, given)
            if reading.kind == "number":
                predicates += [Between(reading, edge) for edge in pools["many"]]
    assert_selects_the_mask(predicates, given, "postgres", run)


@pytest.mark.parametrize("reading", PARSED, ids=lambda reading: reading.format)
def test_duckdb_reads_text_by_the_format_that_was_found(table, duck, reading):
    assert format_of(PARSED[reading], reading.spelling) == reading.format
    assert_selects_the_mask(each_value(reading, table), table, "duckdb", duck)


@pytest.mark.parametrize(
    ("spelling", "texts"),
    [
        ("number", ["1", "2.50-"]),
        ("number", ["1", "1,2"]),
        ("number", ["1", "inf"]),
        ("number", ["1", "２"]),
        ("boolean", ["true", "false\t"]),
        ("iso", ["2021-03-04", "2020"]),
        ("iso", ["2021-03-04", "2021-02-30"]),
        ("iso", ["2021-03-04 10:00:00.5+01:00", "2021-07-04 10:00:00+02:00"]),
        ("day-first", ["24/09/2012", "24-09-2012"]),
        ("day-first", ["Mon, 3 March 2014", "Tue, 4 March 2014"]),
        ("day-first from 1935", ["24/09/55", "24/09/99"]),
    ],
)
def test_text_in_no_one_format_is_refused(spelling, texts):
    reading = Reading("x", "date", spelling, format=format_of(pa.array(texts), spelling))
    with pytest.raises(TabeeError, match="no one format"):
        to_sql(Missing(reading))


def test_a_row_in_another_format_stops_the_query():
    for form in ("number", "iso", "%d/%m/%Y"):
        sql = to_sql(Missing(Reading("x", "date", format=form)))
        with pytest.raises(duckdb.Error, match="3rd of May"):
            duckdb.sql(f"SELECT {sql} FROM (SELECT '3rd of May' AS x)").fetchall()


@pytest.mark.parametrize(("spelling", "form", "texts"), TEXTS, ids=[own[1] for own in TEXTS])
def test_the_sql_of_a_csv_runs_on_that_file(spelling, form, texts, tmp_path):
    cells = np.resize(texts, 40 * len(texts))
    with (path := tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("row", "x"), *enumerate(cells)])
    asked = spelling.split(" from ")[0]
    kinds = {} if asked in ("iso", "time", "boolean") else {"x": asked}
    result = tabee.explain(path, cohorts=cells == texts[0], columns="x", kinds=kinds)
    for rule in (cohort.rule for cohort in result.cohorts):
        sql = rule.to_sql()
        assert len(sql) < 650 * len(rule.conditions)
        for options in ("", ", all_varchar = true"):
            with duckdb.connect() as connection:
                connection.execute("SET TimeZone = 'America/Lima'")
                rows = connection.sql(f"FROM read_csv('{path}'{options})")
                if form.startswith("?") and rows.types[1] != "VARCHAR":
                    with pytest.raises(duckdb.BinderException):
                        rows.select(sql)
                else:
                    assert [own for (own,) in rows.select(sql).fetchall()] == [*rule.mask(path)]


@pytest.mark.parametrize("cells", [["$1,200.50", "$7", "NA"], ["7,25", "1.200,5"], ["7,25", "3"]])
def test_sql_reads_the_numbers_that_the_files_reader_converted(cells, tmp_path):
    group = np.arange(90) % len(cells)
    lines = [f"{row};{cells[n]}" for row, n in enumerate(group)]
    (path := tmp_path / "t.csv").write_text("\n".join(["row;x", *lines]))
    for n, cohort in enumerate(tabee.explain(path, cohorts=group).cohorts):
        found = duckdb.read_csv(str(path), sep=";").select(cohort.rule.to_sql()).fetchall()
        assert [own for (own,) in found] == [*(group == n)]


def test_postgres_takes_dates_from_text_that_were_loaded_as_dates(postgres):
    run = load(postgres, pa.table({"x": [date(2012, 9, 3), date(2012, 9, 4), None]}))
    for form in ("iso", "%d/%m/%Y"):
        late = Between(Reading("x", "date", format=form), np.datetime64("2012-09-04", "us"))
        assert run(f"SELECT {to_sql(late, 'postgres')} FROM t") == [(False,), (True,), (False,)]


def test_spark_selects_the_rows_of_the_mask(table, spark, tmp_path):
    absent = ("clock", "wait")  # Parquet gives Spark no times or durations
    typed = [reading for reading in (*TYPED, GROUP) if reading.name not in absent]
    readable = [own for own in PARSED if own.kind != "time" and can_write(own, "spark")]
    pq.write_table(table.drop_columns(absent), tmp_path / "t.parquet")
    spark.read.parquet(str(tmp_path / "t.parquet")).createOrReplaceTempView("t")
    spark.conf.set("spark.sql.codegen.wholeStage", False)  # compiling would take far longer
    spark.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
    predicates = random_predicates(table, typed, 1)
    predicates += [own for reading in readable for own in each_value(reading, table)]
    assert_selects_the_mask(predicates, table, "spark", lambda query: spark.sql(query).collect())


@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
def test_a_mask_takes_frames_that_are_read_where_they_lie(explained, three_groups, spark, tmp_path):
    frame, rule = three_groups[0], explained.cohorts[0].rule
    frame[:400].to_parquet(tmp_path / "a.parquet")
    frame[400:].to_parquet(tmp_path / "b.parquet")
    for given in (tmp_path, dask.dataframe.from_pandas(frame, 3), spark.createDataFrame(frame)):
        assert np.array_equal(rule.mask(given), rule.mask(frame))


def test_whole_decimals_are_cut_exactly():
    values = 10**18 + np.random.default_rng(0).integers(300, size=600)
    given = pa.table({"d": pa.array([*map(Decimal, values.tolist())], pa.decimal128(38))})
    rule = tabee.explain(given, cohorts=values > 10**18 + 100).cohorts[1].rule
    assert np.array_equal(rule.mask(given), values > 10**18 + 100)


def test_decimals_beyond_a_float_select_the_rows_of_the_mask():
    values = [Decimal(10**25 + n * 10**8) for n in range(ROWS)]
    given = pa.table({"d": pa.array(values, pa.decimal128(38)), "row": np.arange(ROWS)})
    result = tabee.explain(given, cohorts=np.arange(ROWS) > 70, columns="d")
    predicates = each_value(inner(result).model.schema.columns[0].reading, given)
    assert_selects_the_mask(
        predicates, given, "duckdb", lambda q: duckdb.from_arrow(given).query("t", q).fetchall()
    )


@pytest.mark.parametrize("digits", ["０１２３４５６７８９", "٠١٢٣٤٥٦٧٨٩"])
@pytest.mark.parametrize("every", [1, 40])
def test_digits_of_any_script_are_read(digits, every, tmp_path):
    numbers, days = (
        np.arange(200) * 11,
        np.datetime64("2020-01-01") + np.arange(200).astype("m8[D]"),
    )
    plain = {"n": [f"{n:,}" for n in numbers], "day": [*map(str, days)]}
    foreign = str.maketrans("0123456789,-", digits + "，－")
    given = pd.DataFrame(plain)
    given[::every] = given[::every].map(lambda text: text.translate(foreign))
    given.to_csv(tmp_path / "t.csv", index=False)
    for source, name in itertools.product((given, tmp_path / "t.csv"), plain):
        rule = tabee.explain(source, cohorts=numbers > 999, columns=name).cohorts[0].rule
        assert (
            rule.text
            == tabee.explain(plain, cohorts=numbers > 999, columns=name).cohorts[0].rule.text
        )
        assert np.array_equal(rule.mask(source), numbers <= 999)


def test_only_the_width_of_a_character_is_changed():
    assert in_ascii(pa.array(["１０²", "½", None])).to_pylist() == ["10²", "½", None]


def test_snowflake_gets_the_upper_case_that_it_stores_names_in():
    names = [Reading(name, "category") for name in ("age", "Age", "my age")]
    missing = And(tuple(map(Missing, [*names, Reading("pay", "category", twin="PAY")])))
    quoted = functools.partial(re.findall, '"(.*?)"')
    assert quoted(to_sql(missing, "snowflake")) == ["AGE", "Age", "my age", "pay"]
    assert quoted(to_sql(missing, "snowflake-quoted")) == ["age", "Age", "my age", "pay"]


def test_bigquery_gets_a_moment_that_suits_both_datetime_and_timestamp():
    late = Between(Reading("x", "date"), np.datetime64("2024-01-02T03:04", "us"))
    assert to_sql(late, "bigquery") == "COALESCE(`x` >= '2024-01-02 03:04:00', FALSE)"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gets_one_expression_or_a_reason(table, dialect):
    written, engine = 0, dialect.removesuffix("-quoted")
    for predicate in random_predicates(table, READINGS, 1):
        try:
            sql = to_sql(predicate, dialect)
        except TabeeError as error:
            assert f"cannot be written for {engine}: " in str(error)  # noqa: PT017
        else:
            assert isinstance(sqlglot.parse_one(sql, engine), sqlglot.exp.Coalesce)
            assert "\x1b" not in sql
            written += 1
    assert written >= len(TYPED)


def test_case_names_the_first_rule_that_holds(table, duck):
    first, second = Between(Reading("double", "number"), np.float64(0.7)), Missing(GROUP)
    sql = case_sql([(first, AWKWARD), (second, 1)], "rest")
    expected = np.select([first.mask(table), second.mask(table)], [AWKWARD, "1"], "rest")
    assert [name for (name,) in duck(f"SELECT {sql} FROM t ORDER BY row")] == expected.tolist()
    assert duck(f"SELECT {case_sql([], 3)}") == [(3,)]


@pytest.mark.parametrize(
    ("predicate", "dialect", "reason"),
    [
        (Missing(GROUP), "oracle", "It knows 'duckdb'.* and 'snowflake-quoted'"),
        (Missing(Reading("${x}", "number")), "spark", "Rename it"),
        (Missing(Reading("x", "date", format="%d/%m/%y")), "postgres", "cannot read the format"),
        (Missing(Reading("x", "number", format="?comma.")), "spark", "only on text"),
        (Between(Reading("x", "date"), np.datetime64(1, "ns")), "duckdb", "microsecond"),
        (Between(Reading("x", "time"), np.timedelta64(1, "h")), "spark", "no type for a time"),
        (
            Between(Reading("x", "date", zone="Europe/Paris"), np.datetime64("2021-10-31T02:30")),
            "duckdb",
            "skip or repeat",
        ),
    ],
)
def test_what_sql_cannot_say_is_refused(predicate, dialect, reason):
    with pytest.raises(TabeeError, match=reason):
        to_sql(predicate, dialect)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("cells", [["cat", "dog"], [["cat"], ["dog"]]], ids=["levels", "tags"])
def test_a_column_that_sql_cannot_name_is_refused(cells, streamed, tmp_path):
    group = np.arange(200) % 2
    pets = [cells[n] for n in group]
    columns = {"a": group * 0, "A": pets, "m": [{"pet": pet} for pet in pets], "flat.pet": pets}
    given = pa.table(columns | {"group": group})
    (folder := tmp_path / "in").mkdir()
    pq.write_table(given, folder / "part.parquet")

    def by(column):
        result = tabee.explain(folder if streamed else given, cohorts="group", columns=column)
        result.save(tmp_path / "saved")
        return result, tabee.load(tmp_path / "saved")

    for column, reason in (("A", "also has 'a'"), ("m.pet", "nested record 'm'")):
        for result in by(column):
            for own in (result, result.cohorts[0].rule, result.cohorts[0].evidence[0].condition):
                with pytest.raises(TabeeError, match=reason):
                    own.to_sql()
    assert '"A"' in by("A")[0].to_sql("postgres")
    assert '"flat.pet"' in by("flat.pet")[0].to_sql()


def test_predicates_survive_json_and_pickle(table):
    for predicate in random_predicates(table, READINGS, 4):
        saved = from_data(json.loads(json.dumps(to_data(predicate), allow_nan=False)))
        assert len({predicate, saved, pickle.loads(pickle.dumps(predicate))}) == 1
        assert text(saved) == text(predicate)
        assert np.array_equal(saved.mask(table), predicate.mask(table))


HEIGHT, SOIL = Reading("height", "number"), Reading("soil", "category")
HIGH = Between(HEIGHT, np.int64(3071))


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        (And((HIGH, OneOf(SOIL, ("peat",), negated=True))), "height ≥ 3,071 and soil is not peat"),
        (OneOf(SOIL, ("peat",), negated=True, nullable=True), "soil is not peat, nor missing"),
        (OneOf(SOIL, ("peat",), True, missing=True), "soil is not peat, or is missing"),
        (And((HIGH, OneOf(SOIL, ("a", "b")))), "height ≥ 3,071 and (soil is a or b)"),
        (
            Or((And((HIGH, Missing(SOIL))), Between(HEIGHT, high=np.int64(5), missing=True))),
            "(height ≥ 3,071 and soil is missing) or (height < 5, or is missing)",
        ),
        (Between(HEIGHT, np.float32(0.7), np.float32(2)), "0.7 ≤ height < 2"),
        (OneOf(SOIL, tuple("abcdefg")), "soil is one of 7 values (a, b, c, …)"),
    ],
)
def test_wording(predicate, words):
    assert text(predicate) == words
