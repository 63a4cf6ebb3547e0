"""No default page or figure shows a name, an address or a number, whatever its column is called."""

import json
import pickle
import re
from pathlib import Path

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import drawn_texts
from IPython.core.formatters import DisplayFormatter

import tabee

GIVEN = ["Anna", "Boris", "Fatima", "Mehmet", "Priya", "Xqzel"]
FAMILY = ["Zwicky", "Yilmaz", "Garcia", "Okonkwo", "Quandt"]
NAMES = [f"{given} {family}" for given in GIVEN for family in FAMILY]
PLANTED = {
    "names": NAMES,
    "contacts": [f"{name} <{name.replace(' ', '.').lower()}@example.org>" for name in NAMES],
    "streets": [f"{7300 + n} Quandt Lane" for n in range(30)],
    "phones": [f"(415) 555-{7300 + n}" for n in range(30)],
    "numbers": [918_277_300 + n for n in range(30)],
    "few numbers": [918_277_300 + n % 6 for n in range(30)],
}
SECRET = re.compile(rf"(?i){'|'.join([*GIVEN, *FAMILY])}|example\.org|\b73[0-3]\d\b|918,?277")


def people(values, rows=900):
    """Each row belongs to one of 30 people, who decide the vectors. The first row lies far out."""
    rng = np.random.default_rng(0)
    who = rng.integers(30, size=rows)
    table = pd.DataFrame(
        {"x": [values[n] for n in who], "town": rng.choice(["north", "south"], rows)}
    )
    vectors = 8 * np.eye(3)[who % 3] + rng.normal(size=(rows, 3))
    vectors[0] = 5000
    return table, vectors, who


def readable(html):
    """A page without its code and its packed coordinates."""
    return re.sub(r'(?s)<style>.*?</style>|"[\w+/=]{40,}"|"id": "\w+"|tabee-\w+', "", html)


def figure_text(figure):
    text = " ".join(drawn_texts(figure))
    plt.close(figure)
    return text


def shared_views(result):
    notebook, _ = DisplayFormatter().format(result)
    yield from map(readable, [result.to_html(), notebook["text/plain"], notebook["text/html"]])
    if hasattr(result, "plot"):
        yield figure_text(result.plot())


def assert_no_secret(result):
    for text in shared_views(result):
        assert not SECRET.findall(text)
        assert not re.search(r"rows \d+[],]", text)


@pytest.mark.parametrize("kind", PLANTED)
def test_planted_values_stay_off_a_report_and_a_figure(kind, tmp_path):
    table, vectors, _ = people(PLANTED[kind])
    result = tabee.explain(table, vectors, k=[3, 4])
    assert SECRET.search(str(result))
    assert_no_secret(result)
    result.save(tmp_path / "e")
    assert not SECRET.findall(readable(tabee.load(tmp_path / "e").to_html()))


def test_planted_values_stay_off_comparisons_audits_and_drift():
    table, vectors, who = people(NAMES, 3000)
    moved = vectors + 40 * (who == 4)[:, None] * np.random.default_rng(1).normal(size=(3000, 3))
    before = tabee.explain(table[who < 27], vectors[who < 27], k=3)
    later = np.flatnonzero((who % 3 > 0) | (who > 20))
    results = [
        tabee.compare(table, {"a": vectors, "b": moved}, k=3),
        tabee.audit(table, vectors, sensitive="x", errors=who < 3, k=3),
        before.drift(table.iloc[later], (vectors + 50 * (who > 27)[:, None])[later]),
    ]
    for result in results:
        assert SECRET.search(str(result))
        assert_no_secret(result)
    assert {"sensitive", "group_gap", "error_cohort"} <= {f.kind for f in results[1].findings}
    assert {"new_level", "new_region", "cohort_share"} <= {f.kind for f in results[2].findings}
    assert_no_secret(pickle.loads(pickle.dumps(results[2])))


def test_given_cohorts_their_drill_downs_and_the_widget_name_no_one(tmp_path):
    table, vectors, who = people([NAMES[n % 3 * 6] for n in range(30)])
    result = tabee.explain(table.assign(y=who), vectors, cohorts="x", target=table.x.to_numpy())
    inner = result.drill(0)
    inner.save(tmp_path / "e")
    widget = result.widget()
    widget.select(who < 10)
    selected = widget.selected
    widget.drill(0)
    assert not SECRET.findall(readable(json.dumps(widget.get_state(), default=str) + repr(widget)))
    for own in (result, inner, inner.drill(0), tabee.load(tmp_path / "e"), selected):
        assert_no_secret(own)
    assert "Cohort High" in result.rename({0: "High"}).to_html()


def notes(rng, who):
    """Free text whose cohort follows from a topic, a name and a phone number alike."""
    filler = [
        "please",
        "call",
        "me",
        "back",
        "about",
        "the",
        "late",
        "order",
        "thanks",
        "today",
        "soon",
    ]
    details = [
        "refund Anna Zwicky",
        "parcel 415-555-7301 Dr Quandt",
        "password okonkwo@example.org",
    ]
    return [" ".join([*rng.choice(filler, 3), details[n % 3], *rng.choice(filler, 3)]) for n in who]


def test_words_and_tags_are_judged_one_by_one(tmp_path):
    _, vectors, who = people(NAMES)
    rng = np.random.default_rng(2)
    tags = [["gold|Boris Garcia", "silver|+44 20 7946 7302", "bronze"][n % 3] for n in who]
    tags = [f"{own}|{rng.choice(list('abcdefghijklmnop'))}" for own in tags]
    result = tabee.explain({"a": notes(rng, who), "b": tags}, vectors, k=[3])
    result.save(tmp_path / "e")
    assert SECRET.search(result.to_html(row_level=True))
    for own in (result, tabee.load(tmp_path / "e")):
        assert_no_secret(own)
        assert all(word in own.to_html() for word in ("refund", "password", "gold", "bronze"))
        assert "Some values hidden: a and b." in own.to_html()


def test_a_word_is_judged_on_texts_from_all_rows():
    rng, group = np.random.default_rng(0), np.arange(900) % 2
    filler = ["please", "call", "back", "about", "late", "order", "thanks", "today", "soon"]
    subjects = np.where(group, "parcel", ["the baker"] * 60 + ["Sarah Baker"] * 840)
    texts = [" ".join([*rng.choice(filler, 4), own, *rng.choice(filler, 4)]) for own in subjects]
    result = tabee.explain({"x": texts}, cohorts=group)
    assert "baker" in result.to_html(row_level=True)
    assert "baker" not in result.to_html()


def test_bands_that_join_up_are_shown():
    bands, group = np.array(["0-12570", "12571-50270", "50271-125140"]), np.arange(90) % 3
    html = tabee.explain({"x": bands[group]}, cohorts=group).to_html()
    assert all(band in html for band in bands)


def test_words_that_an_old_file_never_checked_are_hidden():
    loaded = tabee.load(Path(__file__).parent / "saved/format-2-words.tabee")
    assert "remix" not in loaded.to_html()
    assert "remix" in loaded.to_html(reveal="title")


def test_a_column_that_goes_one_to_one_with_a_hidden_one_is_hidden(tmp_path):
    table, vectors, who = people(NAMES)
    income = np.random.default_rng(3).lognormal(10, 1, 30)[who] + 1e6 * (who % 3)
    table = table.assign(code=[f"zq{n}" for n in who], serial=7300 + who, income=income)
    result = tabee.explain(table, vectors, k=[3], per_cohort=4)
    result.save(tmp_path / "e")
    for html in (result.to_html(), tabee.load(tmp_path / "e").to_html()):
        assert not re.findall(r"zq\d|\b7,?3[0-3]\d\b", readable(html))
        assert "x (names), code (one to one with x) and serial (one to one with x)." in html
        assert "1,013,000" in html  # an edge between incomes is no one's
    assert "zq1" in result.to_html(reveal="x")
    assert "zq1" in result.to_html(reveal="code")
    assert not SECRET.findall(readable(result.to_html(row_level=True, hide="code")))


def test_stand_ins_are_steady_and_leave_the_headline_as_it_is(tmp_path):
    table, vectors, _ = people([NAMES[n % 3 * 6] for n in range(30)])
    result = tabee.explain(table, vectors, k=[3])
    result.save(tmp_path / "e")
    ranks = {name: n for n, name in enumerate(table.x.value_counts().index, 1)}
    expected = [f"x is [name {ranks[c.rule.conditions[0].levels[0]]}]" for c in result.cohorts]
    for own in (result, tabee.load(tmp_path / "e")):
        for text in shared_views(own):
            assert [*dict.fromkeys(re.findall(r"x is \[name \d\]", text))] == expected
        assert f"<title>{result.summary}</title>" in own.to_html().replace("&#39;", "'")


def test_the_order_of_stand_ins_does_not_follow_the_alphabet():
    who = np.arange(900) % 30
    vectors = 8 * np.eye(30)[who] + np.random.default_rng(0).normal(size=(900, 30))
    result = tabee.explain({"x": np.array(NAMES)[who]}, vectors, k=[30])
    numbers = re.findall(r"x is \[name (\d+)\]", result._repr_mimebundle_()["text/plain"])
    alphabetical = np.argsort([cohort.rule.text for cohort in result.cohorts])
    assert abs(np.corrcoef(np.array(numbers, int)[alphabetical], range(30))[0, 1]) < 0.6


def test_one_row_s_values_and_a_small_cohort_are_not_shown():
    table, vectors, who = people(["a", "b", "c"] * 10)
    table = table.assign(town=["Zwicky", *table.town[1:]], items=[7301, *who[1:] % 4])
    table["pay"] = ["Garcia", *(f"{1000 + n}.5" for n in range(899))]
    alone = tabee.explain(table, cohorts=np.arange(900) < 3, target="town")
    for result in (tabee.explain(table, vectors, k=[3]), tabee.audit(table, vectors, k=3), alone):
        assert_no_secret(result)
        assert "7,301" not in result.to_html()
    assert "Too few rows to describe" in alone.to_html()
    assert "Garcia" in alone.to_html(row_level=True)
    assert "Garcia" not in alone.to_html(row_level=True, hide="pay")


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_the_edge_beside_an_infinity_is_no_row_s_value(infinity, tmp_path):
    rng = np.random.default_rng(0)
    group = np.arange(600) % 2
    table = {"pay": np.where(group, infinity, rng.lognormal(11, 0.4, 600).round(2))}
    tabee.explain(table, cohorts=group).save(tmp_path / "saved")
    finite, infinite = (cohort.rule for cohort in tabee.load(tmp_path / "saved").cohorts)
    expected = ("pay < inf", "pay = inf") if infinity > 0 else ("pay > -inf", "pay = -inf")
    assert (finite.text, infinite.text) == expected
    assert np.array_equal(infinite.mask(table), group == 1)
    selected = duckdb.from_df(pd.DataFrame(table)).select(f"{finite.to_sql()}, {infinite.to_sql()}")
    assert selected.fetchall() == [(not own, bool(own)) for own in group]


def test_reveal_and_hide_change_one_column_and_the_command_says_which(command, tmp_path):
    table, vectors, who = people(NAMES)
    table = table.assign(pay=51_000 + 1000 * (who % 3) + np.arange(900) / 2, e=list(vectors))
    table.to_parquet(tmp_path / "t.parquet")
    page = tmp_path / "r.html"
    arguments = "explain", tmp_path / "t.parquet", "e", "--k", 3, "--target", "town", "--html", page
    assert "Values shown: pay and town.\nValues hidden: x (names).\n" in command(*arguments)[2]
    assert "52,000" in page.read_text("utf-8")
    said = command(*arguments, "--reveal", "X", "--hide", "pay,town")[2]
    assert "Values shown: x.\nValues hidden: pay (as asked) and town (as asked).\n" in said
    assert "Zwicky" in (html := readable(page.read_text("utf-8")))
    assert not re.findall(r"north|south|5[123],?\d\d\d", html)
    result = tabee.explain(table, "e", k=3)
    assert "Zwicky" in figure_text(result.plot(0, reveal="x"))
    with pytest.raises(tabee.TabeeError, match="Did you mean 'town'"):
        result.to_html(hide="twon")
    with pytest.raises(tabee.TabeeError, match="not a column of this result"):
        tabee.explain(table, "e", k=3, exclude="x").to_html(hide="x")
    with pytest.raises(tabee.TabeeError, match="both reveal= and hide="):
        result.plot(reveal="x", hide=["x"])


def clicked(widget, row):
    """All that a notebook would save of the widget, with a row's answer open."""
    widget.show_row(row)
    state = widget.get_state()
    return readable(json.dumps([state["_answer"], state["_view"]["html"], state["problem"]]))


@pytest.mark.parametrize("given", ["vectors", "keyed vectors", "cohorts"])
@pytest.mark.parametrize("values", PLANTED)
def test_a_click_in_the_widget_shows_no_one(values, given):
    table, vectors, who = people(PLANTED[values])
    if given == "keyed vectors":
        vectors = vectors[1:31][who] + 30 * np.eye(3)[who % 3]
    labels = table.x if given == "cohorts" else None
    widget = tabee.explain(
        table, vectors, cohorts=labels, k=None if labels is not None else 3
    ).widget()
    for row in (0, 1, 2):
        assert not SECRET.search(clicked(widget, row))
        assert SECRET.search(str(widget.row))


def test_a_click_hides_what_was_asked_and_marks_the_row_s_own_bar():
    rng = np.random.default_rng(0)
    kind = rng.integers(4, size=600)
    colour = np.array(["beige", "cyan", "khaki", "maroon"])[kind]
    notes = [f"{own} paint {n}x" for n, own in enumerate(colour)]
    table = pd.DataFrame(
        {
            "colour": colour,
            "pay": 5000.25 + 1000 * kind + rng.integers(400, size=600),
            "note": notes,
        }
    )
    result = tabee.explain(table, 9 * np.eye(4)[kind] + rng.normal(size=(600, 4)), per_cohort=3)
    widget = result.widget(hide=["colour", "pay", "note"])
    for row in range(8):
        saved = clicked(widget, row)
        assert not re.search(r"beige|cyan|khaki|maroon|[5-8],\d{3}", saved)
        stand_in = re.search(r"colour is (\[\w+ \d+]);", saved)[1]
        assert f'marked\\">{stand_in}<' in saved
    result = tabee.explain(table, cohorts=kind, exclude="note", per_cohort=2)
    exact = f"pay is {table.pay[0]:,}"
    assert exact not in clicked(result.widget(), 0)
    assert exact in clicked(result.widget(reveal="pay"), 0)
    assert f"colour is {colour[0]}" in clicked(result.widget(), 0)
