"""The pages in a real browser."""

import re

import numpy as np
import pytest
from helpers import HOSTILE, first_sentence, hostile_case
from playwright.sync_api import expect

import tabee
from tabee.api.reporting import inner
from tabee.views.colours import MISSING, NEUTRAL, PALETTE

from .looking import CARDS, check_numbers, clear_labels, drawn, legend, lowest_contrast

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
A4 = {"width": 718, "height": 1040}  # within its margins, in pixels


@pytest.fixture(scope="module")
def compared(three_groups):
    table, vectors, _ = three_groups
    result = tabee.compare(table, {"a": vectors, HOSTILE[0]: vectors[:, :9]})
    return result, result.to_html()


@pytest.fixture(scope="module")
def audited():
    result = tabee.audit(*hostile_case(), sensitive=HOSTILE[1])
    return result, result.to_html()


def test_the_first_screen_has_the_drivers_the_groups_and_the_trust(show, ordinary, explained):
    tab = show(ordinary, viewport={"width": 1280, "height": 620})
    for part in (".drivers", ".sizes:visible", ".ks", ".trust"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    driver, stability = explained.drivers[0], np.mean([*explained.stability.values()])
    expect(tab.locator(".drivers .meters > span")).to_contain_text(
        [driver.column, f"{driver.share:.0%}", "no column", f"{1 - explained.accounted:.0%}"]
    )
    expect(tab.locator(".figures:visible > b")).to_contain_text(
        [f"{explained.fidelity:.0%}", f"{stability:.2f}", f"{explained.separation:.2f}"]
    )
    defined = {term.strip(":").lower() for term in tab.locator("dfn:visible").all_inner_texts()}
    assert defined >= {"cohorts", "merit", "fidelity", "stability", "separation", "score", "rule"}


def test_a_card_s_sql_can_be_copied(show, ordinary, explained):
    tab = show(ordinary, permissions=["clipboard-read", "clipboard-write"])
    card = tab.locator(CARDS).nth(1)
    card.get_by_text("SQL", exact=True).click()
    card.get_by_role("button", name="Copy").click()
    expect(card.locator("[data-copy]")).to_have_text("Copied")
    assert tab.evaluate("navigator.clipboard.readText()") == explained.cohorts[1].rule.to_sql()


def test_everything_follows_a_switch_of_k(show, ordinary, explained):
    tab = show(ordinary)
    check_numbers(tab, explained)
    tab.get_by_label("5 cohorts").check()
    check_numbers(tab, explained.sweep[5])
    tab.keyboard.press("ArrowLeft")
    other = explained.sweep[4]
    check_numbers(tab, other)
    assert len(legend(tab)) == 4
    assert tab.title() == other.summary != explained.summary
    assert inner(other).facts.rivals != inner(explained).facts.rivals
    expect(tab.locator(".notes:visible")).to_contain_text("A close call: k = 3")
    expect(tab.locator(".undrilled:visible")).to_contain_text("drill-downs only for k = 3")


def test_a_drill_down_speaks_of_sub_cohorts(show):
    table, embeddings = tabee.datasets.covertype()
    vectors = embeddings["tabnet"][:3000]
    result = tabee.explain(table[:3000], vectors, k=2)
    tab = show(result.to_html(coordinates=vectors[:, :2]))
    tab.get_by_text("Inside:").first.click()
    parts, within = tab.locator("details[open] .part"), result.drill(0).cohorts
    expect(parts).to_contain_text([f"{c.rule} {c.rule.fit('this sub-cohort')}" for c in within])
    assert "the cohort" not in tab.locator("details[open]").inner_text()


def test_the_map_is_linked_to_cards_and_columns(show, ordinary, explained):
    tab = show(ordinary)
    canvas = tab.locator("canvas")
    assert drawn(canvas) == [True, True, True]
    tab.locator(CARDS).nth(1).hover()
    assert drawn(canvas) == [False, True, False]
    canvas.click()
    expect(tab.locator(".card.lit")).to_contain_text("Cohort 2")
    tab.get_by_label("Colour by").select_option("segment")
    assert list(legend(tab)) == ["s0", "s1", "s2"]
    tab.mouse.move(0, 0)
    canvas.hover()
    (level,) = explained.cohorts[2].evidence[0].condition.levels
    expect(tab.locator(".tip")).to_have_text(f"Cohort 2\nsegment: {level}")


def test_the_map_can_be_zoomed_and_moved(show, ordinary):
    tab = show(ordinary, viewport={"width": 1400, "height": 1200})
    canvas = tab.locator("canvas")
    tab.get_by_label("Zoom in").click()
    assert (drawn(canvas), clear_labels(tab)) == ([False, False, True], ["2"])
    box = canvas.bounding_box()
    canvas.drag_to(canvas, target_position={"x": box["width"] - 1, "y": 1})
    assert drawn(canvas)[:2] == [True, False]
    canvas.press("0")
    assert drawn(canvas) == [True, True, True]
    canvas.hover()
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -100)
    expect(tab.locator(".frame g")).to_have_count(1)


def test_one_of_thirty_named_cohorts_can_be_found(show, crowded):
    result, html = crowded
    tab = show(html)
    assert len(clear_labels(tab)) >= 8
    tab.get_by_label("Zoom in").click()
    assert clear_labels(tab)
    tab.get_by_label("Show the whole map").click()
    tab.get_by_label("Search the cohorts").fill("UNIT d1")
    (wanted,) = (cohort for cohort in result.cohorts if "D1" in cohort.label)
    expect(tab.locator(CARDS)).to_contain_text([wanted.rule.text])
    assert clear_labels(tab) == [wanted.label]
    assert sum(drawn(tab.locator("canvas"), PALETTE)) == 1


def test_a_long_list_sorts_and_says_which_cohorts_have_drill_downs(show, crowded):
    result, html = crowded
    tab = show(html)
    names = tab.locator(".line .name")
    tab.get_by_label("Sort by").select_option("highest lost")
    expect(names).to_have_text(
        [c.label for c in sorted(result.cohorts, key=lambda c: -c.target.rates[0])]
    )
    tab.get_by_label("Sort by").select_option("most rows")
    expect(names).to_have_text([c.label for c in sorted(result.cohorts, key=lambda c: -c.size)])
    names.last.click()
    expect(tab.locator(".line[open]")).to_contain_text("has them for its 12 largest cohorts")
    expect(tab.locator(".more")).to_contain_text(["Inside:"] * 12 + ["No drill-down"] * 18)


def test_all_of_a_crowded_report_is_printed(show, crowded):
    tab = show(crowded[1], viewport=A4)
    tab.emulate_media(media="print")
    cut_off = """() => [...document.querySelectorAll("main *:not(svg *)")].filter((e) =>
        e.checkVisibility() && (e.getBoundingClientRect().right > innerWidth
        || (getComputedStyle(e).overflowY === "auto" && e.scrollHeight > e.clientHeight))).length"""
    assert tab.evaluate(cut_off) == 0
    expect(tab.locator(".heat tbody tr:visible")).to_have_count(30)
    expect(tab.locator(".heat thead")).to_contain_text("a_very_long_name_" * 5)
    box = tab.locator("canvas").bounding_box()
    assert min(box["width"], box["height"]) > 300


def test_levels_that_differ_late_are_shown_in_full(show):
    levels = [f"{'Standard_plan_for_' * 4}{end}" for end in ("north", "south", "east", "west")]
    group = np.arange(400) % 4
    tab = show(tabee.explain({"plan": np.array(levels)[group]}, cohorts=group))
    expect(tab.locator(".rule b")).to_have_text([f"plan is {level}" for level in levels])


def test_a_card_s_levels_get_colours_and_missing_has_its_own(show, crowded):
    result, html = crowded
    tab = show(html)
    rarest = min(result.cohorts, key=lambda cohort: cohort.size * cohort.rule.recall)
    for cohort in (rarest, result.cohorts[-1]):
        line = tab.locator(CARDS).nth(inner(result).index(cohort))
        line.locator(".name").click()
        line.get_by_role("button", name="segment").click()
        colours = legend(tab)
        (level,) = cohort.rule.conditions[0].levels
        assert colours[level] in PALETTE
        assert drawn(tab.locator("canvas"), [colours[level]]) == [True]
    assert (colours["the rest"], colours["missing"]) == (NEUTRAL, MISSING)
    assert len({*colours.values()}) == len(colours)


def test_every_chip_of_a_wide_table_colours_the_map(show):
    rng = np.random.default_rng(0)
    group = rng.integers(10, size=3000)
    table = {f"x{n}": rng.normal(size=3000) + 2 * (group == n - 290) for n in range(300)}
    table |= {f"y{n}": rng.normal(size=3000) + (group == n % 10) for n in range(30)}
    result = tabee.explain(table, cohorts=group)
    tab = show(result.to_html(coordinates=rng.random((3000, 2)), row_level=True))
    picked = tab.locator(".card .chip[data-column]").evaluate_all(
        """chips => chips.map((chip) => {
            chip.click();
            return [chip.dataset.column, document.querySelector("[data-colour]").value];
        })"""
    )
    assert len(picked) == 40
    assert all(wanted == got for wanted, got in picked)


def test_the_picker_and_the_map_agree_after_going_back(show, ordinary, tmp_path):
    tab = show(ordinary)
    tab.get_by_label("Colour by").select_option("segment")
    tab.get_by_label("5 cohorts").check()
    (tmp_path / "other.html").write_text("elsewhere")
    tab.goto((tmp_path / "other.html").as_uri())
    tab.go_back()
    by_column = tab.get_by_label("Colour by").input_value() == "segment"
    assert ("s0" in legend(tab)) == by_column
    expect(tab.locator(CARDS)).to_have_count(int(tab.locator(".ks :checked").input_value()))


def test_the_map_s_controls_stay_in_a_low_window(show, crowded):
    tab = show(crowded[1], viewport={"width": 1280, "height": 420})
    tab.get_by_label("Colour by").select_option("segment")
    tab.locator(CARDS).nth(20).scroll_into_view_if_needed()
    expect(tab.locator("aside")).to_be_in_viewport(ratio=0.99)
    tab.locator(".legend button").last.focus()
    expect(tab.locator(".legend button").last).to_be_in_viewport(ratio=0.9)


def test_on_a_phone_names_stay_in_the_heat_map_and_targets_are_large(show, crowded):
    tab = show(crowded[1], **PHONE)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    table = tab.locator(".heat .scroll")
    table.evaluate("box => (box.scrollIntoView({block: 'end'}), box.scrollTo(9999, 9999))")
    expect(table.locator("tbody th").last).to_be_in_viewport(ratio=0.95)
    expect(table.locator("thead th").last).to_be_in_viewport(ratio=0.95)
    targets = tab.locator(":is(button:enabled, summary, select, input):visible")
    assert min(targets.evaluate_all("all => all.map((one) => one.offsetHeight)")) >= 32


def test_on_a_phone_a_tap_shows_the_map_and_the_value(show, ordinary):
    tab = show(ordinary, **PHONE)
    canvas = tab.locator("canvas")
    tab.locator(CARDS).last.locator(".rule").first.tap()
    expect(canvas).to_be_in_viewport(ratio=1)
    assert drawn(canvas) == [False, False, True]
    tab.get_by_label("Colour by").select_option("segment")
    canvas.tap()
    expect(tab.locator(".tip")).to_contain_text("segment: s")
    expect(tab.locator(".tip")).to_be_in_viewport(ratio=1)


def test_points_show_in_the_dark_theme(show, crowded):
    tab = show(crowded[1], color_scheme="dark")
    for column in ("segment", "gain"):
        tab.get_by_label("Colour by").select_option(column)
        assert lowest_contrast(tab, ".legend .dot")[0] >= 3
    assert drawn(tab.locator("canvas"), [legend(tab)["0"]]) == [True]


def test_all_text_has_enough_contrast_in_both_themes(show, ordinary, crowded, compared, audited):
    for html in (ordinary, crowded[1], compared[1], audited[1]):
        tab, grounds = show(html), set()
        first = tab.locator("[data-cohort]").first
        first.evaluate("e => [e, ...e.querySelectorAll('details')].forEach((d) => (d.open = true))")
        tab.locator(".figures details").evaluate_all("all => all.forEach((d) => (d.open = true))")
        for _ in ("light", "dark"):
            ratio, element = lowest_contrast(tab)
            assert ratio >= 4.5, element
            grounds.add(tab.locator(".tabee").evaluate("e => getComputedStyle(e).backgroundColor"))
            tab.get_by_text("Light / dark").press("Enter")
        assert len(grounds) == 2


def test_markup_stays_text(show):
    result = tabee.explain(*hostile_case())
    tab = show(result, viewport={"width": 340, "height": 700})
    check_numbers(tab, result)
    expect(tab.locator("option")).to_contain_text(HOSTILE)
    tab.locator(".about:visible .chip").first.click()
    assert HOSTILE[0] in legend(tab)
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)
    assert tab.evaluate("document.documentElement.scrollWidth") == 340


def test_without_vectors_nothing_is_offered_that_needs_them(show, three_groups):
    table, _, group = three_groups
    result = tabee.explain(table, cohorts=group)
    tab = show(result)
    check_numbers(tab, result)
    expect(tab.locator("button:enabled:visible")).to_have_text(["Light / dark"])
    assert not re.search(r"(?i)the map|drill|drag", tab.locator("main").inner_html())


def test_a_result_without_a_pattern_opens(show, three_groups):
    table, vectors, _ = three_groups
    result = tabee.explain(table, np.random.default_rng(0).permutation(vectors))
    tab = show(result.to_html(coordinates=vectors[:, :2]))
    expect(tab.locator("h1:visible")).to_contain_text("No pattern")


def test_a_comparison_s_maps_stay_beside_the_cohort_that_is_pointed_at(show, compared):
    result, html = compared
    tab = show(html, viewport={"width": 1280, "height": 600})
    expect(tab.locator("h1")).to_have_text(first_sentence(result))
    expect(tab.locator(".coverage tbody tr").first).to_be_in_viewport()
    assert drawn(tab.locator("canvas").first) == [True, True, True]
    tab.locator(CARDS).last.hover()
    for canvas in tab.locator("canvas").all():
        expect(canvas).to_be_in_viewport(ratio=0.9)
        assert drawn(canvas) == [False, False, True]


def test_an_audit_shows_each_finding(show, audited):
    audit, html = audited
    expect(show(html).locator(".findings .card")).to_contain_text(
        [f.message for f in audit.findings]
    )
