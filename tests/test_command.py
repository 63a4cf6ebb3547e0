import json

import pydantic  # noqa: F401  once it is loaded, each parsed flag is checked against its type
import pytest
from helpers import flat
from sklearn.cluster import Birch

import tabee
from tabee.options import Options


def test_the_demo_explains_and_compares(command, tmp_path):
    status, output, _ = command("demo", "--out", tmp_path / "new")
    assert status == 0
    assert all(word in output for word in ("TabNet", "Elevation", "VIME", "CC BY 4.0"))
    assert "tabnet is ahead at predicting Cover_Type" in output
    assert [str(report) in output for report in tmp_path.glob("*/*.html")] == [True, True]


def test_explain_prints_the_librarys_sentences(command, files, explained):
    status, output, errors = command("explain", *files)
    assert (status, errors) == (0, "")
    assert flat(output).partition("Try next")[0] == flat(explained).partition("Try next")[0]
    assert "--drill 0" in flat(output)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--k 2-4 --candidates all --per-cohort 2",
            {"k": range(2, 5), "candidates": "all", "per_cohort": 2},
        ),
        (
            "-k 2,5 --scoring paper --weights 1,0,2",
            {"k": [2, 5], "scoring": "paper", "weights": (1, 0, 2)},
        ),
        (
            "--distance tv --bins 4 --binning width",
            {"distance": "tv", "bins": 4, "binning": "width"},
        ),
        (
            "--clustering gmm --metric cosine --seed 3",
            {"clustering": "gmm", "metric": "cosine", "seed": 3},
        ),
        (
            "--clustering sklearn.cluster.Birch(threshold=2.0) -k 3",
            {"clustering": Birch(threshold=2.0), "k": 3},
        ),
        ("--cohorts colour --target flag", {"cohorts": "colour", "target": "flag"}),
        ("--columns flag,count --columns letter --exclude count", {"columns": ["flag", "letter"]}),
        ("--column=flag --seed 1 --seed 2 -k3", {"columns": ["flag"], "seed": 2, "k": 3}),
        (
            "--kind count=category --kind flag=category",
            {"kinds": {"count": "category", "flag": "category"}},
        ),
    ],
)
def test_every_option_reaches_the_library(command, files, flags, options):
    _, output, _ = command("explain", *files, "--json", *flags.split())
    assert json.loads(output) == tabee.explain(*files, **options).to_dict()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--k 1", "--k 1 is not valid"),
        ("--weights a,b", "--weights ['a', 'b'] is not valid"),
        ("--bins 2.5", "--bins 2.5 is not valid"),
        ("--kind count", "COLUMN=KIND"),
        ("--jsn", "Did you mean --json"),
        ("--contrast 0 1 --row 3", "Ask one at a time"),
        ("--per-cohort 9 --candidates 3", "--per-cohort 9 is more than --candidates 3"),
        ("--clustering os.system(command='x')", "not a clusterer"),
        ("--target \x1b[2J", r"'\x1b[2J'"),
    ],
)
def test_bad_input_gives_one_line_and_a_failure(command, files, flags, message):
    status, output, errors = command("explain", *files, *flags.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_a_missing_file_is_named(command, files):
    assert command("explain", files[0], "nope.npy")[::2] == (
        2,
        "tabee: there is no file 'nope.npy'. Check the path.\n",
    )


def test_a_new_rows_vector_may_start_with_a_minus(command, files, three_groups):
    table, vectors, _ = three_groups
    row, vector = table.iloc[0].to_json(), -abs(vectors[0])
    flags = ["--row", row, "--vector", ",".join(map(str, vector.tolist())), "--json"]
    expected = tabee.explain(*files).explain_row(json.loads(row), vector.tolist())
    assert json.loads(command("explain", *files, *flags)[1]) == expected.to_dict()


def test_the_help_shows_the_librarys_defaults(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    lines = command("explain", "--help")[1].splitlines()
    defaults = vars(Options()) | {"candidates": Options().candidates_in_use}
    for name in ("candidates", "per_cohort", "scoring", "distance", "bins", "metric", "seed"):
        (line,) = [line for line in lines if f"--{name.replace('_', '-')} " in line]
        assert f"[default: {defaults[name]}]" in line


def test_a_message_leaves_the_users_text_as_it_is(command, files):
    assert "'top k=3'" in command("explain", *files, "--target", "top k=3")[2]
    with pytest.raises(tabee.TabeeError, match="^k=1 is not valid"):
        tabee.explain(*files, k=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("audit --predictions flag", "--predictions needs --target"),
        ("explain --on count", "leave --on out"),
        ("explain --k 5-2", "as in 2-10"),
        ("explain --kind flag=colour", "--kinds 'colour' is not valid"),
        ("explain --clustering sklearn.cluster.DBSCAN(eps=-1)", "--clustering DBSCAN failed"),
    ],
)
def test_the_librarys_messages_name_flags(command, files, arguments, message):
    name, *flags = arguments.split()
    assert message in command(name, *files, *flags)[2]
