"""`tabee demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import tabee
from tabee.api.reporting import inner
from tabee.cli.flags import Text, flag
from tabee.columns.values import visible
from tabee.views import text
from tabee.writing import writing_to


def demo(
    *, out: Annotated[Text, flag("Where to write the reports.", "FOLDER", "a temporary one")] = None
) -> None:
    """Explain and compare what TabNet, VIME and EmbDI learned about real Covertype data."""
    folder = Path(out or tempfile.mkdtemp(prefix="tabee-")).expanduser().absolute()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    table, embeddings = tabee.datasets.covertype()
    print(f"{len(table):,} forest plots, from {tabee.datasets.COVERTYPE_CREDIT}.")
    explanation = tabee.explain(table, embeddings["tabnet"], target="Cover_Type")
    _section(
        "What TabNet learned, in predicting Cover_Type", text.render(inner(explanation).facts, None)
    )
    explanation.to_html(folder / "tabnet.html")
    print(f"\nThe report is at {visible(str(folder / 'tabnet.html'))}")
    unseen = [True] * len(table)
    comparison = tabee.compare(table, embeddings, target="Cover_Type", test=unseen, sample=4000)
    _section("TabNet against VIME and EmbDI, which saw no labels", str(comparison))
    comparison.to_html(folder / "comparison.html")
    print(f"\nThe comparison is at {visible(str(folder / 'comparison.html'))}")


def _section(title: str, body: str) -> None:
    print(f"\n{title}\n{'=' * len(title)}\n{body}")
