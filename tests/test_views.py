"""Maps, figures, what a report holds, and the widget from Python."""

import importlib.util
import itertools
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from harness import generated
from helpers import HOSTILE, drawn_texts, hostile_case
from nbclient import NotebookClient
from planted import many_groups
from sklearn.manifold import trustworthiness

import tabee
from tabee.api.reporting import inner
from tabee.model.rows import CountedRows
from tabee.results import maps
from tabee.views.colours import cohort_colours


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_figures_show_each_rule_as_text_and_cut_nothing_off():
    table, vectors = hostile_case()
    table["W" * 90] = np.char.add(table[HOSTILE[2]], "W" * 40)
    result = tabee.explain(table, vectors, candidates="all", per_cohort=2)
    for figure, cohorts in ((result.plot(), result.cohorts), (result.plot(1), result.cohorts[1:2])):
        shown = "".join(drawn_texts(figure)).replace(" ", "")
        assert all(cohort.rule.text.replace(" ", "") in shown for cohort in cohorts)
    wide = tabee.explain(table, vectors, columns=["W" * 90, HOSTILE[2]], per_cohort=2)
    assert HOSTILE[2] in " ".join(drawn_texts(wide.plot()))


def test_a_figure_of_many_cohorts_lists_every_rule_and_no_mark_covers_another():
    table, vectors, group = many_groups(40, rows=2000)
    result = tabee.explain(table, cohorts=[f"A department with number {n}" for n in group])
    figure = result.plot(coordinates=vectors[:, :2])
    shown = " ".join(drawn_texts(figure))
    assert all(f"{c.label} · {c.size} rows · {c.rule}" in shown for c in result.cohorts)
    marks = [t.get_bbox_patch().get_window_extent() for t in figure.axes[0].texts[1:]]
    assert len(marks) == 40
    assert not any(a.overlaps(b) for a, b in itertools.combinations(marks, 2))


def test_neighbours_on_the_map_differ_in_colour():
    group = np.arange(2000) % 100
    places = np.c_[group % 10, group // 10] + np.random.default_rng(0).random((2000, 2)) / 2
    result = tabee.explain({"x": group}, cohorts=group)
    grid = np.reshape(cohort_colours(inner(result).facts, inner(result).map(places)), (10, 10))
    pairs = (grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1]), (grid[1:, 1:], grid[:-1, :-1])
    assert not any((a == b).any() for a, b in pairs)


def test_a_report_checks_the_rows_once(three_groups, monkeypatch):
    result, checks = tabee.explain(*three_groups[:2]), []
    monkeypatch.setattr(CountedRows, "unchanged", lambda rows: checks.append(rows) or rows)
    result.to_html()
    assert len(checks) == 1


def test_a_card_offers_only_sql_that_is_exact_short_and_lists_no_keys():
    group = np.arange(400) % 2

    def report(name, levels, **options):
        return tabee.explain({name: np.array(levels)[group]}, cohorts=group).to_html(**options)

    assert "COALESCE" in report("x", ["a", "b"])
    assert "COALESCE" not in report("x\r\ny", ["a", "b"])
    assert "COALESCE" not in report("x", ["a" * 4000, "b" * 4000])
    assert "COALESCE" not in report("email", ["a@b.org", "c@d.org"])
    assert "COALESCE" in report("email", ["a@b.org", "c@d.org"], row_level=True)


def test_the_figures_draw_the_librarys_numbers(explained):
    bars = explained.plot(0).axes[1].containers[0]
    assert max(bar.get_width() for bar in bars) == pytest.approx(
        explained.cohorts[0].evidence[0].condition.recall
    )
    figure = explained.plot_sweep()
    assert figure.axes[0].lines[0].get_ydata().tolist() == [
        r.score.total for r in explained.sweep.values()
    ]
    assert "score" in drawn_texts(figure)


def test_a_histogram_of_many_levels_shows_those_that_matter():
    town = np.r_[np.arange(5000) % 100, [77] * 30]
    result = tabee.explain({"town": [f"t{n}" for n in town]}, cohorts=town == 77)
    assert {"t77", "94 others"} <= set(drawn_texts(result.plot(True)))


@pytest.mark.parametrize("library", ["manifolds_rs", "fastumap"])
def test_the_map_keeps_neighbours_together(library, monkeypatch):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"{library} has no wheel for this platform")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name == library)
    points = tabee.datasets.covertype().embeddings["vime"][::20]
    assert trustworthiness(points, maps.umap(points, 0), n_neighbors=15) > 0.96


@pytest.mark.parametrize(
    ("rows", "distinct", "width"), [(4, 4, 5), (600, 3, 5), (600, 51, 5), (90, 90, 1), (90, 90, 2)]
)
def test_tiny_repeated_and_flat_embeddings_are_drawn(rows, distinct, width):
    vector = np.arange(rows) % distinct
    result = tabee.explain(
        {"x": vector % 2}, np.random.default_rng(0).normal(size=(distinct, width))[vector]
    )
    places = result.plot().axes[0].collections[0].get_offsets()
    assert len(np.unique(places, axis=0)) == rows
    assert f"of all {rows} rows" in result.to_html()


def test_a_large_report_is_small_keeps_small_cohorts_and_changes_nothing(monkeypatch):
    table, vectors = generated(200_000, 8, columns=30)
    labels = np.where(np.arange(200_000) % 20_000 == 7, "rare", "common")
    with monkeypatch.context() as patch:
        patch.delattr(maps, "umap")
        result = tabee.explain(table, vectors, cohorts=labels)
        before = result.to_dict(), str(result)
    html = result.to_html()
    assert (labels[inner(result).map_sample.positions] == "rare").sum() == 10
    assert "3,000 random rows out of 200,000, and" in html
    assert (result.to_dict(), str(result)) == before
    assert len(tabee.explain(table, vectors).to_html().encode()) < 2e6


def test_a_report_holds_no_cells(tmp_path):
    table, vectors = hostile_case()
    keyed = {"email": table["email"][1:], "e": list(vectors[1:])}
    result = tabee.explain(table, pa.table(keyed), on="email")
    assert "secret" in str(result)
    result.save(tmp_path / "saved")
    for html in (result.to_html(), result._repr_html_(), tabee.load(tmp_path / "saved").to_html()):
        assert "secret" not in html
        assert not any(cell in html.replace(",", "") for cell in table["pay"][1:])


def test_own_coordinates_are_checked(explained, three_groups):
    xy = three_groups[1][:, :2]
    assert "Your coordinates" in explained.to_html(coordinates=xy)
    with pytest.raises(tabee.TabeeError, match=r"shape \(899, 2\)"):
        explained.plot(coordinates=xy[1:])


def test_the_widget_can_be_driven_from_python(explained, three_groups):
    widget, group = explained.widget(), three_groups[2]
    widget.k, widget.distance = 12, "tv"
    assert (widget.explanation.k, widget.explanation.options.distance) == (12, "tv")
    widget.k = None
    widget.select(np.flatnonzero(group == 1))
    assert np.array_equal(widget.selection, np.flatnonzero(group == 1))
    expected = tabee.explain(three_groups[0], cohorts=group == 1, distance="tv")
    for ours, theirs in zip(
        widget.selected.cohorts[1].ranking, expected.cohorts[1].ranking, strict=True
    ):
        assert replace(ours, shares=ours.shares.replace("the map", "all rows")) == theirs
    widget.bins = 1
    assert (widget.bins, widget.explanation.k) == (10, 3)
    assert "bins=1 is not valid" in widget.problem


def test_the_widget_selects_by_a_mask_or_by_positions_and_by_nothing_else(explained, three_groups):
    widget, mask = explained.widget(), three_groups[2] == 1
    for rows in (mask, mask.tolist(), pd.Series(mask), {*np.flatnonzero(mask).tolist()}):
        widget.select(rows)
        assert np.array_equal(widget.selection, np.flatnonzero(mask))
    for rows in (mask[1:], mask / 2, [-1], [len(mask)], ["a"]):
        with pytest.raises(tabee.TabeeError, match="one True or False for each"):
            widget.select(rows)


def test_a_change_of_weights_reads_no_rows_and_keeps_the_selection(three_groups, monkeypatch):
    table, vectors, group = three_groups
    widget = tabee.explain(table, vectors).widget(coordinates=vectors[:, :2])
    widget.select(np.flatnonzero(group == 1))
    for name in ("describe", "unchanged"):
        monkeypatch.delattr(CountedRows, name)
    widget.weights, widget.k = [0, 0, 1], 7
    assert (widget.problem, widget.explanation.k) == ("", 7)
    assert widget.selected.options.weights == (0, 0, 1)
    assert widget.selected.cohorts[1].size == (group == 1).sum()
    assert "Cohort selected" in " ".join(drawn_texts(widget.selected.plot()))
    with pytest.raises(tabee.TabeeError, match="a selection has only those on the map"):
        widget.selected.refit()


def test_entities_are_counted_everywhere_and_named_only_in_a_row_level_widget():
    rng = np.random.default_rng(0)
    who, names = rng.integers(60, size=900), np.array([f"secret{n}" for n in range(60)])
    vectors = 9 * np.eye(3)[np.arange(60) % 3] + rng.normal(size=(60, 3))
    table = {"user_id": names[who], "kind": np.array([*"abc"])[who % 3]}
    result = tabee.explain(table, pa.table({"user_id": names, "e": [*vectors]}), on="user_id")
    for text in (result.to_html(), str(result.widget().get_state())):
        assert "20 values of user_id" in text
        assert "secret" not in text
    assert result.members(0)[0] in str(result.widget(row_level=True).get_state())


def test_the_command_writes_the_report(command, files, explained, tmp_path):
    status, _, errors = command("explain", *files, "--html", tmp_path / "r.html")
    assert status == 0
    assert errors.startswith("Values shown: ")
    assert errors.endswith(f"Wrote {tmp_path / 'r.html'}\n")
    assert (tmp_path / "r.html").read_text("utf-8") == explained.to_html()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb")), ids=lambda p: p.stem
)
def test_the_notebooks_run(path, tmp_path):
    book = nbformat.read(path, 4)
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []


def test_a_figure_s_percentages_are_exact():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    figure = tabee.explain({"x": x}, cohorts=(x > -0.7) | (rng.random(3000) < 0.3)).plot()
    figure.axes[0].yaxis.set_major_locator(plt.MultipleLocator(0.025))
    figure.draw_without_rendering()
    ticks = [t for axes in figure.axes for t in axes.get_yticklabels() if "%" in t.get_text()]
    assert [float(t.get_text()[:-1]) for t in ticks] == pytest.approx(
        [100 * t.get_position()[1] for t in ticks]
    )
    assert any("." in t.get_text() for t in ticks)
    plt.close(figure)
