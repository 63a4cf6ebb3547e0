"""A default page holds nothing of a single row but its place and its cohort."""

import base64
import json
import re

import numpy as np
import pandas as pd

import tabee
from tabee.api.reporting import inner


def script_data(html):
    return json.loads(re.search(r'\.tabee"\), (\{.*\})\);', html)[1])


def unpacked(text, dtype="u1"):
    return np.frombuffer(base64.b64decode(text), dtype)


def survey(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"q{n}": rng.choice(list("abcd"), rows) for n in range(6)})
    return table, 8 * pd.get_dummies(table.q0).to_numpy(float) + rng.normal(size=(rows, 4))


def results(table, vectors):
    return {
        "report": tabee.explain(table, vectors),
        "comparison": tabee.compare(table, {"a": vectors, "b": vectors[:, :2]}),
        "audit": tabee.audit(table, vectors),
    }


def test_a_column_is_known_only_for_groups_of_ten_points():
    for result in results(*survey()).values():
        for html in (result.to_html(), result._repr_html_()):
            data = script_data(html)
            assert len(data["columns"]) == 6
            for drawn in data["maps"]:
                assert set(drawn) == {"xy", "partitions", "neighbourhoods", "classes"}
                sizes = np.bincount(unpacked(drawn["neighbourhoods"], "<u2"))
                assert sizes.min() >= 10
                assert {len(unpacked(own)) for own in drawn["classes"]} == {len(sizes)}
            assert "A point has only its place and its cohort" in html


def test_a_neighbourhood_has_the_commonest_value_of_its_points():
    table, vectors = survey()
    result = tabee.explain(table, vectors)
    data, rows = script_data(result.to_html()), inner(result).map().order
    groups = unpacked(data["maps"][0]["neighbourhoods"], "<u2")
    shown = np.array(data["columns"][3][1]["labels"])[unpacked(data["maps"][0]["classes"][3])]
    commonest = table.q3.iloc[rows].groupby(groups).agg(lambda own: own.mode()[0])
    assert shown.tolist() == commonest.tolist()


def test_the_points_do_not_follow_the_table_s_order():
    table, vectors = survey()
    order = np.random.default_rng(5).permutation(len(table))
    ours, theirs = (
        script_data(
            tabee.explain(table.iloc[rows], cohorts="q0").to_html(coordinates=vectors[rows, :2])
        )["maps"]
        for rows in (np.arange(len(table)), order)
    )
    assert ours == theirs


def test_a_row_level_page_has_each_point_s_own_value_and_says_so(command, tmp_path):
    table, vectors = survey()
    table.assign(e=list(vectors)).to_parquet(tmp_path / "t.parquet")
    command("explain", tmp_path / "t.parquet", "e", "--html", tmp_path / "r.html", "--row-level")
    html = (tmp_path / "r.html").read_text("utf-8")
    classes = unpacked(script_data(html)["maps"][0]["classes"][3])
    assert np.bincount(classes).tolist() == table.q3.value_counts().sort_index().tolist()
    assert "This is a row-level page" in html


def test_a_page_holds_only_the_levels_that_its_legends_can_show():
    table, vectors = survey(3000)
    rng = np.random.default_rng(1)
    table["noise"] = [f"noise-{n}" for n in rng.integers(60, size=3000)]
    table["weak"] = [f"weak-{n}" for n in rng.integers(30, size=3000) + 10 * (table.q0 == "a")]
    html = tabee.explain(table, vectors, k=[4]).to_html()
    legends = {name: own["labels"] for name, own in script_data(html)["columns"]}
    assert "noise" not in legends
    assert 10 < len(legends["weak"]) < 25
    assert legends["weak"][-1] == "the rest"
