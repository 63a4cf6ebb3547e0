"""The widget and the default display, inside one real JupyterLab that all these tests share."""

import re

import nbformat
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from playwright.sync_api import expect

import tabee
from tabee.api.reporting import inner
from tabee.views.privacy.policy import Policy

from .conftest import guarded_tab
from .looking import CARDS, check_numbers, drawn, lowest_contrast

SETUP = """import time
import numpy as np
import tabee
table, embeddings = tabee.datasets.covertype()
table, vectors = table[:2000], embeddings["tabnet"][:2000]
result = tabee.explain(table, vectors, target="Cover_Type", k=[3, 4])
places = table[["Aspect", "Slope"]] / [360, 60]
"""
WIDGET = "widget = result.widget(coordinates=places)\nwidget"


class Notebook:
    """A tab with a notebook of two cells: one to show things in, and one to ask questions."""

    def __init__(self, tab):
        self.tab = tab

    def run(self, code, cell=0):
        self.tab.evaluate(
            """async ([code, number]) => {
                const { content } = jupyterapp.shell.currentWidget;
                content.activeCellIndex = number;
                content.activeCell.model.sharedModel.setSource(code);
                await jupyterapp.commands.execute("notebook:run-cell");
            }""",
            [code, cell],
        )
        return self.tab.locator(".jp-Cell:visible").nth(cell).locator(".jp-OutputArea")

    def printed(self, expression):
        output = self.run(f"print({expression})", cell=1)
        return output.locator("pre", has_text=re.compile(r"\S")).inner_text().strip()

    def lasso(self, widget):
        """Around the right half of the map."""
        widget.locator("canvas").scroll_into_view_if_needed()
        box, mouse = widget.locator("canvas").bounding_box(), self.tab.mouse
        for x, y in [(0.5, 0.01), (0.99, 0.01), (0.99, 0.99), (0.5, 0.99)]:
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if (x, y) == (0.5, 0.01):
                mouse.down()
        mouse.up()
        expect(widget.locator(".answer")).to_contain_text("Your selection")


@pytest.fixture(scope="module")
def notebook(browser, lab):
    folder, address, token = lab
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell() for _ in range(2)])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(book, folder / "own.ipynb")
    with guarded_tab(browser, address, viewport={"width": 1500, "height": 1500}) as tab:
        tab.goto(f"{address}/lab/tree/own.ipynb?token={token}")
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        tab.wait_for_function(f"{kernel}?.status == 'idle'", timeout=90_000)
        opened = Notebook(tab)
        opened.run(SETUP)
        yield opened


@pytest.fixture
def widget(notebook, result):
    shown = notebook.run(WIDGET)
    expect(shown.locator("hgroup")).to_have_text(result.summary)
    return shown


@pytest.fixture(scope="module")
def given():
    """What the notebook's kernel has, in this process too."""
    exec(SETUP, names := {})
    return names


@pytest.fixture(scope="module")
def result(given):
    return given["result"]


def test_the_controls_rerun_the_engine(widget, notebook, result):
    check_numbers(widget, result)
    assert lowest_contrast(widget)[0] >= 4.5
    (other,) = {3, 4} - {result.k}
    widget.get_by_label(f"{other} cohorts").click()
    check_numbers(widget, result.sweep[other])
    widget.get_by_label("Diversity").fill("0")
    moved = result.rescore(k=other, weights=(1, 1, 0))
    check_numbers(widget, moved)
    widget.get_by_label("Binning").select_option("width")
    check_numbers(widget, moved.refit(binning="width"))
    widget.get_by_label("Per cohort").select_option("3")
    widget.get_by_label("Candidates").select_option("1")
    expect(widget.get_by_role("alert")).to_contain_text("Raise candidates")
    expect(widget.get_by_label("Candidates")).to_have_value("3")
    notebook.run("widget.k = [2, 3]", cell=1)
    expect(widget.get_by_role("alert")).to_contain_text("k=[2, 3] is not valid. Use a whole number")
    assert notebook.printed("widget.k") == str(other)


def test_a_lasso_s_selection_can_be_shown_and_outlasts_new_bins(widget, notebook, given):
    notebook.lasso(widget)
    answer, aspect = widget.locator(".answer"), given["table"].Aspect
    size = int(notebook.printed("len(widget.selection)"))
    assert abs(size - np.sum(aspect > np.ptp(aspect) / 2)) < 20
    headline = f"Your selection: {size:,} of the 2,000 rows on the map."
    assert notebook.printed("widget.selected").startswith(f"{headline}\n  Aspect ≥")
    for shown in (answer, notebook.run("widget.selected", cell=1).locator("main")):
        expect(shown).to_contain_text(headline)
        expect(shown).to_contain_text("of the selection")
        assert "cohort" not in shown.inner_text()
    widget.get_by_label("Bins").select_option("15")
    expect(answer.locator(".bin")).to_have_count(15)
    assert notebook.printed("len(widget.selection)") == str(size)


def test_a_click_explains_a_row(widget, notebook, result):
    box = widget.locator("canvas").bounding_box()
    widget.locator("canvas").click(position={"x": box["width"] / 2, "y": box["height"] * 0.7})
    expect(widget.locator(".answer")).to_contain_text("Nearest rows")
    row = result.explain_row(int(notebook.printed("widget.row.row")))
    expect(widget.locator(".answer")).to_contain_text(row.summary)


def test_a_lasso_lights_up_in_place_of_a_pinned_cohort(widget, notebook):
    widget.get_by_role("button", name="Cohort 1").last.click()
    assert drawn(widget.locator("canvas")) == [False, True, False]
    notebook.lasso(widget)
    assert drawn(widget.locator("canvas")) == [True, True, True]
    expect(widget.locator(".card.lit")).to_have_count(0)


def test_a_drill_goes_one_level_shows_its_work_and_comes_into_view(widget, notebook, result):
    notebook.tab.set_viewport_size({"width": 1500, "height": 650})
    slow = "widget.drill = lambda cohort, drill=widget.drill: (time.sleep(1), drill(cohort))"
    notebook.run(slow, cell=1)
    widget.get_by_role("button", name="Drill").last.dblclick()
    widget.locator("canvas").click()  # on the old map
    expect(widget.get_by_role("status")).to_be_visible()
    check_numbers(widget, result.drill(result.k - 1))
    expect(widget.get_by_role("status")).to_be_hidden()
    for part in ("h1", "[data-back]"):
        expect(widget.locator(part)).to_be_in_viewport(ratio=0.95)
    expect(widget.locator(".rule").first).to_contain_text("of this sub-cohort")
    expect(widget.locator(".answer")).to_have_count(0)
    widget.get_by_role("button", name="Back").click()
    check_numbers(widget, result)
    notebook.tab.set_viewport_size({"width": 1500, "height": 1500})


def test_keys_reach_the_controls_and_not_the_notebook(widget, notebook):
    slider, keyboard = widget.get_by_label("Diversity"), notebook.tab.keyboard
    slider.focus()
    for key in ("ArrowUp", "ArrowRight", "a", "b"):
        keyboard.press(key)
    expect(slider).to_have_value("0.6")
    widget.get_by_label("Your own k").click()
    keyboard.type("14\n")
    widget.get_by_label("Search the cohorts").click()
    keyboard.type("abba")
    expect(widget.get_by_label("Search the cohorts")).to_have_value("abba")
    expect(notebook.tab.locator(".jp-Cell")).to_have_count(2)
    assert notebook.printed("widget.explanation.k, widget.weights") == "14 [1.0, 1.0, 0.6]"


def test_a_long_list_keeps_its_search_and_open_lines_through_a_change(notebook, given):
    widget = notebook.run("result.refit(k=14).widget(coordinates=places)")
    widget.get_by_label("Search the cohorts").fill("13")
    widget.locator('[data-cohort="13"] .name').click()
    expect(widget.locator(".evidence")).to_have_count(1)
    shown = widget.locator(CARDS).count()
    widget.get_by_label("Per cohort").select_option("2")
    expect(widget.locator(".evidence")).to_have_count(2)
    assert widget.locator(CARDS).count() == shown < 14


def test_a_large_sweep_follows_a_dragged_slider_and_then_settles(notebook, result):
    widget = notebook.run(WIDGET.replace("result.", "result.refit(k=[3, 48, 50])."))
    slider, large = widget.get_by_label("Diversity"), result.refit(k=[3, 48, 50])
    slider.hover()
    notebook.tab.mouse.down()
    moved = large.rescore(weights=(1, 1, float(slider.input_value())))
    assert f"{moved.sweep[large.k].score.total:.2f}" != f"{large.score.total:.2f}"
    check_numbers(widget, moved.sweep[large.k])
    notebook.tab.mouse.up()
    check_numbers(widget, moved)
    assert notebook.printed("widget.explanation.score") == str(moved.score)


def test_a_switch_from_one_s_own_clusterer_gives_python_s_answer(notebook, given):
    widget = notebook.run(
        "class Halves:\n"
        "    def fit_predict(self, x): return (x[:, 0] > np.median(x[:, 0])).astype(int)\n"
        "tabee.explain(table, vectors, clustering=Halves()).widget(coordinates=places)"
    )
    widget.get_by_label("Clustering").select_option("kmeans")
    expected = tabee.explain(given["table"], given["vectors"])
    expect(widget.get_by_role("radio")).to_have_count(len(expected.sweep))
    check_numbers(widget, expected)


def test_without_vectors_the_widget_offers_no_map_and_no_drill(notebook):
    widget = notebook.run("tabee.explain(table, cohorts='Wilderness_Area').widget()")
    expect(widget.locator(CARDS)).to_have_count(4)
    expect(widget.locator("button:enabled:visible")).to_have_count(0)
    assert not re.search("Drag|Clustering", widget.locator(".tabee").inner_text())


def test_two_reports_leave_each_other_alone(notebook, result):
    first, second = notebook.run("result"), notebook.run("result", cell=1)
    (other,) = {3, 4} - {result.k}
    second.get_by_label(f"{other} cohorts").check()
    check_numbers(second, result.sweep[other])
    check_numbers(first, result)


def test_an_untrusted_notebook_shows_the_text_alone(notebook, lab, explained):
    output = nbformat.v4.new_output("display_data", DisplayFormatter().format(explained)[0])
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    nbformat.write(book, lab[0] / "shared.ipynb")
    notebook.tab.evaluate(
        """async () => void await jupyterapp.commands.execute("docmanager:open", {
            path: "shared.ipynb", kernelPreference: { shouldStart: false, canStart: false } })"""
    )
    shown = notebook.tab.locator(".jp-OutputArea-output:visible")
    expect(shown).to_have_text(str(inner(explained).masked(Policy())))
    notebook.tab.evaluate("jupyterapp.shell.currentWidget.dispose()")


def test_after_a_restart_the_widget_says_what_to_do(widget, notebook):
    notebook.tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    widget.get_by_label("Diversity").fill("2")
    expect(widget.get_by_role("status")).to_contain_text("run this cell again")
    notebook.run(SETUP)
    # JupyterLab's own debugger logs that it lost the kernel.
    notebook.tab.problems[:] = [own for own in notebook.tab.problems if "debug" not in own]
