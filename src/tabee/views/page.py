"""HTML for the pages, the notebook and the widget. Jinja escapes every value."""

import functools
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from tabee.columns.values import column_title, level_text, percent, visible
from tabee.errors import counted, listing
from tabee.results.cohorts import both_shares
from tabee.views import answers, charts, sheet, text
from tabee.views.headline import headline, sentences
from tabee.views.privacy.policy import Policy

if TYPE_CHECKING:
    import jinja2

# Each list is joined in this order, so there is no build step.
SCRIPTS = ("theme", "labels", "map", "gestures", "colouring", "list", "page")
STYLES = ("base", "layout", "map", "cohorts", "charts", "tables", "widget", "print")


def asset(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text("utf-8")


def script(*more: str) -> str:
    return "\n".join(asset(f"scripts/{name}.js") for name in (*SCRIPTS, *more))


def style() -> str:
    return "\n".join(asset(f"styles/{name}.css") for name in STYLES)


@functools.cache
def _environment() -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "column": column_title,
        "counted": counted,
        "level": level_text,
        "listing": listing,
        "percent": percent,
        "thousands": "{:,}".format,
        "visible": visible,
        "zip": zip,
    }
    environment.globals |= {
        "Sheet": sheet.Sheet,
        "answers": answers,
        "both_shares": both_shares,
        "chart": charts.chart,
        "chips": sheet.chips,
        "headline": headline,
        "script": script,
        "sentences": sentences,
        "shown_sql": sheet.shown_sql,
        "style": style,
        "text": text,
    }
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@dataclass(frozen=True)
class Page:
    """A rendered `body`, with the `data` for its script.

    The `policy` says which of the table's values it shows. A page that shows none has no policy.
    """

    title: str
    body: str
    data: Mapping[str, Any]
    policy: Policy | None


def document(page: Page) -> str:
    """A whole page, which works offline."""
    return render("document.html", page=page)


def embedded(page: Page, fallback: str) -> str:
    """A notebook's output, sealed in a shadow root. Without scripts, only `fallback` shows."""
    return render("embedded.html", page=page, fallback=fallback, id=uuid.uuid4().hex)
