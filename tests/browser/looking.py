"""What a reader sees on a page."""

import itertools

import numpy as np
from playwright.sync_api import expect

from tabee import Explanation
from tabee.api.reporting import inner
from tabee.views.colours import PALETTE
from tabee.views.privacy.policy import Policy

CARDS = "[data-cohort]:visible"

DRAWN = """(canvas, colours) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return colours.map((hex) => {
        const rgb = [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16));
        for (let at = 0; at < data.length; at += 4)
            if (data[at + 3] > 190 && rgb.every((c, n) => Math.abs(data[at + n] - c) < 4))
                return true;
        return false;
    });
}"""

# Each label's text and box, and whether anything is painted under it.
LABELS = """(frame) => [...frame.querySelectorAll("g")].map((label) => {
    const canvas = frame.querySelector("canvas"), ratio = canvas.width / frame.clientWidth;
    const { x, y, width, height } = label.querySelector("rect").getBBox();
    const box = [x, y, width, height];
    const { data } = canvas.getContext("2d").getImageData(...box.map((side) => side * ratio));
    return { text: label.textContent, box, covers: data.some(Boolean) };
})"""

# The lowest WCAG contrast of any element's ink, or any dot's colour, with what lies behind it.
CONTRAST = """(root, selector) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const known = {};
    const luminance = (colours) => (known[colours] ??= measure(colours));
    const measure = (colours) => {
        for (const colour of ["white", ...colours]) {
            pen.fillStyle = colour;
            pen.fillRect(0, 0, 1, 1);
        }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
    const seen = [...root.querySelectorAll(selector ?? "*")].filter(
        (e) => e.checkVisibility() && (selector || hasText(e)));
    return seen.map((element) => {
        const grounds = [];
        let opacity = 1;
        for (let e = element; e; e = e.parentElement) {
            grounds.unshift(getComputedStyle(e).backgroundColor);
            opacity *= getComputedStyle(e).opacity;
        }
        const style = getComputedStyle(element);
        const own = selector ? grounds.pop() : element.matches("text") ? style.fill : style.color;
        const ink = `color-mix(in srgb, ${own} ${100 * opacity}%, transparent)`;
        const pair = [luminance(grounds), luminance([...grounds, ink])];
        return [Math.max(...pair) / Math.min(...pair), element.textContent.slice(0, 80)];
    }).sort((a, b) => a[0] - b[0])[0];
}"""


def drawn(canvas, colours=PALETTE[:3]):
    """Whether each colour is on a map."""
    return canvas.evaluate(DRAWN, list(colours))


def clear_labels(tab):
    """The texts of a map's labels, which must cover no point and no other label."""
    labels = tab.locator(".frame").first.evaluate(LABELS)
    assert not any(label["covers"] for label in labels)
    for a, b in itertools.combinations((np.array(label["box"]) for label in labels), 2):
        assert ((a[:2] + a[2:] <= b[:2]) | (b[:2] + b[2:] <= a[:2])).any()
    return [label["text"] for label in labels]


def lowest_contrast(tab, dots=None):
    """That of any text, or of these `dots`, with the words that have it."""
    return tab.locator(".tabee").evaluate(CONTRAST, dots)


def legend(tab):
    """Each entry's colour."""
    read = "all => all.map(b => [b.textContent, b.style.getPropertyValue('--own')])"
    return dict(tab.locator(".legend button").evaluate_all(read))


def check_numbers(tab, result):
    """The page shows the library's own words and figures."""
    result = Explanation(inner(result).masked(Policy()))
    expect(tab.locator("hgroup:visible")).to_have_text(result.summary)
    expect(tab.locator(".figures:visible > b").last).to_have_text(f"{result.score.total:.2f}")
    expect(tab.locator(CARDS)).to_contain_text([f"{c.size:,} rows" for c in result.cohorts])
    expect(tab.locator(CARDS)).to_contain_text([str(c.rule or "") for c in result.cohorts])
    expect(tab.locator(CARDS)).to_have_count(result.k)
    titles = [own.title for cohort in result.cohorts for own in cohort.evidence]
    expect(tab.locator(".about:visible .chip")).to_have_text(titles)
    if result.found:
        name = next(iter(inner(result).facts.heat_map))
        figures = [next(e for e in c.ranking if e.column == name) for c in result.cohorts]
        cells = tab.locator(".heat:visible tbody tr").first.locator("td")
        expect(cells).to_have_text([f"{e.interestingness:.2f}" for e in figures])
