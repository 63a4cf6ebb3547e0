"""CSV and TSV as people save them, and text that only looks like numbers or dates."""

import csv
import datetime as dt
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tabee
from tabee.inputs import spellings
from tabee.inputs.conversion import as_table
from tabee.inputs.delimited import split_cells
from tabee.inputs.grids import from_grid
from tabee.inputs.text import decode

ROWS = 300
GROUP = np.arange(ROWS) % 3


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="t.csv"):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    return lambda contents: as_table(saved(contents))


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def labels(table, column="c", **options):
    """The bins that a column is given."""
    ranking = tabee.explain(table, cohorts=GROUP, **options).cohorts[0].ranking
    return next(own.histogram.labels for own in ranking if own.column == column)


def dates(texts):
    values = pa.array(texts)
    return spellings.parse(
        values, spellings.detect_all({"c": values}, {})["c"].spelling
    ).to_pylist()


HEADERS = [
    ("cp1252", "Größe,Gewicht"),
    ("cp1252", "Année,Durée,Coût"),
    ("cp1252", "Año,Población"),
    ("cp1252", "Preço,Região"),
    ("cp1252", "Temperature(°C),Price (€)"),
    ("cp1250", "Wysokość,Długość,Płeć"),
    ("cp1254", "Yaş,Ağırlık,Şehir"),
    ("cp1253", "Ηλικία,Βάρος,Ύψος"),
    ("cp1251", "Возраст,Доход,Город"),
    ("cp949", "나이,소득,도시"),
    ("cp932", "年齢,ポイント,表示回数"),
    ("gb18030", "年龄,收入,城市"),
    ("utf-8", "Größe,年齢"),
    ("utf-8-sig", "Größe,a"),
    ("utf-16", "Größe,年齢"),
    ("utf-16-be", "Größe,a"),
    ("utf-32", "Größe,a"),
]


@pytest.mark.parametrize(("encoding", "header"), HEADERS)
def test_a_few_letters_above_many_numbers_tell_the_encoding(encoding, header, read):
    names = header.split(",")
    table = read(lines([names, *np.arange(ROWS * len(names)).reshape(ROWS, -1)]).encode(encoding))
    assert table.data.column_names == names
    assert ["encoding was guessed" in note for note in table.notes] == [True] * (
        "utf" not in encoding
    )


def test_the_result_names_its_guess_and_its_conversions(saved):
    rows = [["ab"[n % 2], ["850", "1.250", "120.000"][n % 3]] for n in range(ROWS)]
    path = saved(lines([["Größe", "Umsatz"], *rows], ";").encode("cp1252"))
    result = tabee.explain(path, cohorts=GROUP)
    assert any("encoding was guessed to be cp1252" in note for note in result.notes)
    assert result.converted == {"Umsatz": "text read as numbers with a decimal comma"}


def test_vectors_of_thousands_of_dimensions_are_read(saved):
    vectors = np.random.default_rng(0).normal(size=(3, 8192))[GROUP[:12]]
    assert tabee.explain({"g": GROUP[:12]}, saved(lines(vectors)), k=3).rows == 12


def test_a_late_letter_tells_the_encoding(read):
    text = "town,n\n" + "Bern,1\n" * 50_000 + "Zürich,2\nGenève,3\n"
    assert read(text.encode("cp1252")).data["town"][-2:].to_pylist() == ["Zürich", "Genève"]


@pytest.mark.parametrize("encoding", [None, "utf-8"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4"])
def test_binary_data_is_not_told_to_name_an_encoding(dtype, encoding, saved):
    path = saved((np.random.default_rng(0).normal(size=4000) * 100).astype(dtype).tobytes())
    with pytest.raises(tabee.TabeeError) as refusal:
        tabee.explain(path, cohorts=GROUP, encoding=encoding)
    assert "encoding" not in str(refusal.value)
    with pytest.raises(ValueError, match=r"^it is not a text file$"):
        decode(path, encoding)


def with_cells(cells, column, width=3):
    rows = [[f"note {i}", f"pet {i % 3}", f"town {i % 5}"][:width] for i in range(ROWS)]
    for row, cell in cells.items():
        rows[row][column] = cell
    return rows


STRAYS = [
    {20: '"an open quote', 90: 'a 12" record'},
    {20: '"never closed'},
    {ROWS - 1: '"in the last row'},
    {20: '"Weird Al" Yankovic', 250: '"open'},
]
PAIRED_STRAYS = [{20: '"open', 90: 'twelve inches 12"'}, {20: '"', 21: '"'}]


@pytest.mark.parametrize(("column", "width"), [(0, 1), (0, 3), (2, 3)])
@pytest.mark.parametrize(
    ("delimiter", "cells"),
    [(mark, cells) for mark in "\t,;" for cells in STRAYS] + [("\t", own) for own in PAIRED_STRAYS],
)
def test_a_stray_quote_swallows_no_row(delimiter, cells, column, width, read):
    rows = with_cells(cells, column, width)
    table = read(lines(["abc"[:width], *rows], delimiter))
    assert [list(row.values()) for row in table.data.to_pylist()] == rows
    assert f"first in line {min(cells) + 2}." in table.notes[0]


def test_quotes_in_neighbouring_cells_of_a_tsv_stay_apart(read):
    assert read('a\tb\tc\nx\ty\tz\n"\t"\tw\n').data.to_pylist()[1] == {"a": '"', "b": '"', "c": "w"}


@pytest.mark.parametrize("cells", PAIRED_STRAYS)
def test_a_quoted_cell_that_looks_like_rows_is_refused(cells, read):
    with pytest.raises(ValueError, match="quote in line 22 starts a cell"):
        read(lines(["abc", *with_cells(cells, 1)]))


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ('"5 Main St\nSalem, OR"', "5 Main St\nSalem, OR"),
        ('"say ""hi"", twice"', 'say "hi", twice'),
        (r'"say \"hi\", twice"', 'say "hi", twice'),
        (r'"C:\"', "C:\\"),
        (' "Salem, OR" ', "Salem, OR"),
        ('12" record', '12" record'),
    ],
)
def test_quoted_cells_are_read_as_meant(written, cell, read):
    table = read(f"name,text\nAda,plain\nBo,{written}\nCy,other\n")
    assert (table.data["text"].to_pylist(), table.notes) == (["plain", cell, "other"], ())


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_what_the_csv_module_writes_comes_back(delimiter):
    rng = np.random.default_rng(0)
    pieces = ["ab", "7", " ", '"', "\n", "\\", "é", *",;\t|"]
    for _ in range(25):
        width = rng.integers(2, 6)
        rows = [list("abcde"[:width])] + [
            ["".join(rng.choice(pieces, 4)) for _ in range(rng.integers(width - 1, width + 1))]
            for _ in range(30)
        ]
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
        grid = split_cells(text.getvalue().encode(), delimiter).grid
        assert [[cell for cell in row.values() if cell] for row in grid.to_pylist()] == rows


def test_damaged_text_is_read_or_refused(read):
    rng = np.random.default_rng(0)
    whole = lines(["abcd", *([n, n / 4, f'"x, {n}"', f"{n}/2/45"] for n in range(1, 9))]).encode()
    pieces = [bytes([byte]) for byte in b'",;\t\n\r\0\\ .0e-\xff'] + [b"", b"nan", "²٣".encode()]
    read_rows = []
    for _ in range(100):
        damaged = bytearray(whole)
        for at in rng.integers(len(whole), size=rng.integers(1, 6)):
            damaged[at : at + rng.integers(4)] = pieces[rng.integers(len(pieces))]
        try:
            read_rows.append(len(read(bytes(damaged)).data))
        except ValueError as error:
            assert type(error.__cause__) is ValueError  # noqa: PT017  (a library's own would be a subclass)
    assert np.median(read_rows) == 8


@pytest.mark.parametrize("header", ["", "name,a,a,", ",0,1,2", "name,2019,2021,2022"])
@pytest.mark.parametrize("late", ["1.5", "", "NA", "NaN", " 2.50 ", "inf", "unknown", "$3"])
def test_numbers_parsed_at_once_equal_those_read_as_text(header, late):
    numbers = np.random.default_rng(0).normal(size=(ROWS, 2))
    rows = [[f"n{i}", a, f"{b:.2f}", f"{round(b * 9)}.0"] for i, (a, b) in enumerate(numbers)]
    rows[250][1] = late
    text = lines([[header], *rows, [""] * 4, ["Total", 1, 2, 3]]).lstrip().encode()
    quick, slow = (split_cells(text, all_text=choice).grid for choice in (False, True))
    assert (quick[1].type == pa.float64()) == (late not in ("unknown", "$3"))
    assert from_grid(quick) == from_grid(slow)
    assert len(from_grid(quick).data) == ROWS


def test_long_lines_and_cells_are_read(read):
    assert read(f"a,b\n{'x' * 200_000},1\ny,2\n").data["b"].to_pylist() == [1, 2]
    late = "a,b\n" + "y,2\n" * 300 + f'"{"x" * 9_000_000}",1\n'
    assert len(read(late).data) == 301


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1," * 200_000, "200,001 cells"), ("a,b\n" * 5000 + "," * 5000, "row 5,001 has far more")],
    ids=["one line", "one wide row"],
)
def test_rows_past_the_limits_are_refused(text, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "header", ["name,2019,2021,2022", "name,2022,2021,2015", "name,0,1,2", "name,2019"]
)
def test_numbers_can_be_a_header(header, read):
    names = header.split(",")
    rows = [[f"n{i}", *[i / 8] * (len(names) - 1)] for i in range(50)]
    assert read(lines([names, *rows])).data.column_names == names


def test_wavelengths_can_be_a_header(read):
    names = ["400.5", "401.2", "402.0", "402.9"]
    table = read(lines([names, *np.random.default_rng(0).random((50, 4))]))
    assert table.data.column_names == names


@pytest.mark.parametrize(
    "rows",
    [
        [[f"n{i}", 1990 + i, 1995 + i] for i in range(30)],
        [["ab"[i % 2], i + 1, i + 2] for i in range(30)],
        [["ab"[i % 2], "xyz"[i % 3]] for i in range(30)],
        [[f"user{i}", f"2024-01-{i + 1:02}"] for i in range(30)],
        [[["cat", "dog", "owl"][i % 3]] for i in range(30)],
        [["NA" if i == 0 else i, i / 7] for i in range(30)],
    ],
)
def test_a_first_row_like_the_others_is_data(rows, read):
    assert len(read(lines(rows)).data) == 30


def test_one_column_of_labels_needs_no_header(saved):
    vectors = np.eye(3)[GROUP]
    labels = [f"class {n % 150}" for n in range(ROWS)]
    assert tabee.explain(saved("\n".join(labels), "t.tsv"), vectors, columns=["0"]).rows == ROWS
    path = saved("\n".join(["rare", *labels[1:]]), "t.tsv")
    with pytest.raises(tabee.TabeeError, match="first line was read as a header"):
        tabee.explain(path, vectors)
    assert (
        tabee.explain(saved("label\n" + path.read_text()), vectors, columns=["label"]).rows == ROWS
    )


def test_files_joined_end_to_end_lose_their_later_headers(read):
    table = read("a,b\nx,1\ny,2\n" * 3)
    assert table.data.to_pydict() == {"a": ["x", "y"] * 3, "b": [1, 2] * 3}
    assert table.notes == ("Left out 2 repeated header rows of the file.",)


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["1,5", "2,25", "3"], [1.5, 2.25, 3]), (["a", "b|c", "d", "e"], ["a", "b|c", "d", "e"])],
)
def test_a_single_column_is_not_split(cells, values, read):
    assert read("\n".join(["x", *cells])).data.to_pydict() == {"x": values}


CODES = {
    "versions": ["3.1", "3.10", "3.9"],
    "versions with no twin": ["3.9", "3.10", "3.11"],
    "diagnoses": ["250.1", "250.10", *(f"{400 + n}.1" for n in range(28))],
    "padded diagnoses": ["008.45", "8.45", "250.1"],
    "long numbers": [str(2**53), str(2**53 + 1), "7"],
    "three-part versions": ["3.4.12", "2.3.11", "1.1.10"],
    "versions like times": ["1.13.10", "2.11.11", "3.14.12"],
}


@pytest.mark.parametrize("quoting", [None, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("case", CODES)
def test_codes_keep_their_digits(case, quoting, saved):
    table = pd.DataFrame({"c": np.resize(CODES[case], ROWS)})
    source = table if quoting is None else saved(table.to_csv(index=False, quoting=quoting))
    assert set(labels(source)) == set(CODES[case])


def test_hundreds_of_codes_or_prices_are_for_the_user_to_tell():
    texts = pa.array(["250.10", *(f"{n}.1" for n in range(400))] * 5)
    assert "kinds={'c': 'category'} or 'number'" in spellings.detect_all({"c": texts}, {})["c"].note
    assert spellings.detect_all({"c": texts}, {"c": "number"})["c"].spelling == "number"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "1.0", "+1", "2.5"], [1, 1, 1, 2.5]),
        (["1.50", "2.25", "3.00"], [1.5, 2.25, 3]),
        (["1.250", "120.000"], [1.25, 120]),
        (["2.50", *(f"{n}.5" for n in range(30))], [2.5, *(n + 0.5 for n in range(30))]),
    ],
)
def test_plain_numbers_are_read_without_remark(cells, values, read):
    table = read(lines([["c", "d"], *([cell, "x"] for cell in cells)]))
    assert (table.data["c"].to_pylist(), table.converted) == (values, {})


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["850", "1.250", "120.000"], [850, 1250, 120_000], "numbers with a decimal comma"),
        (["850", "1,250", "120,000"], [850, 1250, 120_000], "numbers"),
        (["$1.50", "$2"], [1.5, 2], "numbers"),
        (["(1,200.50)", "3.25-", "7"], [-1200.5, -3.25, 7], "numbers"),
        (["TRUE", "false"], [True, False], "true or false"),
    ],
)
def test_other_conversions_are_listed(cells, values, note, read):
    table = read(lines([["c", "d"], *([cell, "x"] for cell in cells)], ";"))
    assert (table.data["c"].to_pylist(), table.converted) == (values, {"c": f"text read as {note}"})


def test_points_among_semicolons_are_settled_by_other_columns_or_by_the_user(read, saved):
    def file(other):
        return lines(
            [["c", "d"], *([["1.251", "35.500", "120.000"][g], other] for g in GROUP)], ";"
        )

    assert read(file("0,5")).data["c"][0].as_py() == 1251
    assert read(file("0.5")).data["c"][0].as_py() == 1.251
    with pytest.raises(ValueError, match=r"'c' is ambiguous.*'number'} or 'decimal-comma'"):
        read(file("x"))
    assert labels(saved(file("x")), kinds={"c": "decimal-comma"})[0] == "1,251"


def test_one_grouped_number_among_many_is_not_missed(read):
    assert read("c;d\n" + "850;x\n" * 9001 + "1.250;x\n").data["c"][-1].as_py() == 1250


def test_other_columns_outweigh_a_sign_of_thousands(read):
    assert read("kg,share\n12,0.5\n1.250,0.25\n").data["kg"].to_pylist() == [12, 1.25]


def test_a_stray_word_does_not_change_a_spelling(saved):
    rows = [[f"{n + 1}.251", "0,5"] for n in range(ROWS - 1)]
    path = saved(lines([["c", "d"], *rows, ["unknown", "0,5"]], ";"))
    result = tabee.explain(path, cohorts=np.arange(ROWS) >= 150, bins=2)
    assert result.cohorts[0].evidence[0].condition.text.startswith("c < 15")
    assert result.cohorts[0].evidence[0].condition.text.endswith(",000")


@pytest.mark.parametrize(
    "years", [(1945, 1945), (1945, 2002), (1925, 2005), (1930, 1957), (2015, 2045), (2028, 2035)]
)
def test_two_digit_years_stay_in_one_run(years):
    days = [dt.datetime(year, 3, day) for year in range(years[0], years[1] + 1) for day in (5, 25)]
    assert dates([f"{day:%d/%m/%y}" for day in days]) == days


def test_the_century_is_told_and_saved(tmp_path):
    table = {"c": np.array(["25/03/45", "25/03/65", "25/03/01"])[GROUP]}
    result = tabee.explain(table, cohorts=GROUP)
    assert result.converted["c"].endswith("two-digit years in 1935 to 2034")
    result.save(tmp_path / "saved")
    condition = tabee.load(tmp_path / "saved").cohorts[0].evidence[0].condition
    assert condition.text == "c = 1945-03-25"
    assert np.array_equal(condition.mask(table), GROUP == 0)


def test_a_spelling_without_a_century_keeps_its_meaning():
    parsed = spellings.parse(pa.array(["25/03/68", "25/03/69"]), "day-first")
    assert [day.year for day in parsed.to_pylist()] == [2068, 1969]


def test_short_dates_with_points_are_dates_when_their_days_vary():
    days = [dt.datetime(2012, 4, day) for day in range(1, 29)]
    assert dates([f"{day.day}.4.12" for day in days]) == days


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ([f"25/03/{year:02}" for year in [*range(100)]], "fill a century"),
        ([f"24-03-{day:02}" for day in range(1, 32)], "kinds={'c': '%y-%m-%d'} or 'day-first'"),
        ([f"{n}%" for n in range(30)] + ["0.35"], "mixed units, % and fractions"),
    ],
)
def test_what_cannot_be_known_is_skipped_with_its_cause(texts, reason):
    assert (
        reason
        in tabee.explain({"c": np.resize(texts, ROWS), "g": GROUP}, cohorts=GROUP).skipped["c"]
    )


NAMES = [f"{a} {b}" for a in ("Ada", "Ben", "Cy", "Di") for b in ("Li", "Ng", "Oz", "Park", "Roy")]
SPACED = pd.DataFrame(
    {"id": range(1, 21), "who": NAMES, "size": np.r_[np.nan, 1:20] * 0.75, "pet": ["a", "owl"] * 10}
)
PLAIN = SPACED.drop(columns="who")
R_ROWS = (
    SPACED.astype(object).fillna("NA").rename(str).to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC)
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SPACED.to_csv(sep=" ", index=False), SPACED),
        (SPACED.to_csv(sep=" "), SPACED),
        (SPACED.to_csv(sep=" ", index=False, decimal=","), SPACED),
        ("# Pets, by owner\n#\n" + SPACED.to_csv(sep=" ", index=False), SPACED),
        (R_ROWS.removeprefix('"" '), SPACED),
        (PLAIN.to_string(), PLAIN),
        (SPACED[["size", "id"]].to_csv(sep=" ", index=False), SPACED[["size", "id"]]),
        (SPACED[["who", "pet"]].to_csv(sep=" ", index=False), SPACED[["who", "pet"]]),
        (PLAIN.to_string(index=False), PLAIN),
        (PLAIN.to_csv(sep=" ", index=False, na_rep="NA").replace("\n", " \r\n"), PLAIN),
        (PLAIN[["pet", "size"]].to_csv(sep=" ", index=False), PLAIN[["pet", "size"]]),
    ],
    ids=[
        "pandas",
        "index",
        "commas",
        "comments",
        "R",
        "printed",
        "gap",
        "words",
        "aligned",
        "ends",
        "two",
    ],
)
def test_a_table_may_be_separated_by_spaces(text, expected, saved):
    table = as_table(saved(text, "t.txt" if expected.columns[0] == "pet" else "t.csv"))
    pd.testing.assert_frame_equal(table.data.to_pandas(), expected, check_dtype=False)
    assert "split at spaces" in table.notes[0]


@pytest.mark.parametrize("key", ["{}", "node{}"])
@pytest.mark.parametrize("classes", [[0, 1, 2], ["cat", "dog", "owl"]])
def test_keys_and_labels_need_no_header(key, classes, saved):
    rows = [[key.format(n), classes[own]] for n, own in enumerate(GROUP)]
    data = as_table(saved(lines(rows, " "), "t.txt")).data
    assert [*map(str, data[0].to_pylist())] == [row[0] for row in rows]
    assert data[1].to_pylist() == [row[1] for row in rows]


PHRASES = {
    "full name": NAMES,
    "store name": [f"Store {n}" for n in range(20)],
    "net weight": [f"{n} kg" for n in range(20)],
    "full street address": [f"{n} {name.split()[0]} Street" for n, name in enumerate(NAMES)],
    "date of birth": [f"{n} {('Jan', 'May')[n % 2]} {1980 + n}" for n in range(1, 21)],
    "start time": [f"2024-01-{n:02} 10:{n:02}" for n in range(1, 21)],
    "sum paid": [f"{n} {n + 100}" for n in range(1, 21)],
    "what the shop then said": [f"Order {n} has {n % 3} items" for n in range(20)],
    "some text": [f"{n} " + "very " * (n % 4) + "good" for n in range(20)],
    "Product Name": ["iPhone 12", "Pixel 7"] * 10,
    "phone model": ["iPhone 12", "Pixel 7"] * 20 + ["Galaxy Note 9"],
    "contract length": ["12 months", "2 years", "30 days"] * 7,
    "fiscal quarter": ["Q1 2020", "Q2 2020", "Q1 2021"] * 7,
    "age in years": [f"{n} to {n + 4}" for n in range(0, 100, 5)],
    "address": [f"{7 * n + 3} {('Elm Street', 'Oak Road')[n % 2]}" for n in range(20)],
}


@pytest.mark.parametrize("header", ["phrase", "word", None])
@pytest.mark.parametrize("name", PHRASES)
@pytest.mark.parametrize("file", ["t.csv", "t.txt"])
def test_one_column_of_phrases_stays_whole(name, header, file, saved):
    top = {"phrase": [name], "word": ["text"], None: []}[header]
    assert as_table(saved("\n".join(top + PHRASES[name]), file)).data.num_columns == 1


def test_words_with_one_number_are_not_split_in_a_csv_file(read):
    quarters = [f"Q{n % 4 + 1} {2015 + n // 4}" for n in range(20)]
    assert read("\n".join(["fiscal quarter", *quarters])).data.column_names == ["fiscal quarter"]


@pytest.mark.parametrize("row", [50, 250])
@pytest.mark.parametrize("cells", [[7, 1.5], [7, "New York", 1.5]])
def test_a_spaced_row_of_another_length_is_refused(row, cells, read):
    rows = [["id", "town", "size"], *([n, f"t{n % 3}", n / 4] for n in range(ROWS))]
    rows[row - 1] = cells
    with pytest.raises(ValueError, match=f"separated by spaces, but row {row} has"):
        read(lines(rows, " "))
