"""The notebook widget: the report's front end, with controls that rescore or refit it."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, get_args

import anywidget
import numpy as np
import traitlets

from tabee import options
from tabee.api.analysis import Analysis
from tabee.api.row import RowExplanation, explain_row
from tabee.api.scene import Scene
from tabee.api.selection import explain_selection
from tabee.errors import TabeeError
from tabee.options import MAX_K, OwnClusterer, whole_number
from tabee.stats.arrays import Ints
from tabee.views import page
from tabee.views.masked_row import masked_row
from tabee.views.privacy.masking import Mask
from tabee.views.privacy.policy import Policy

_SCORING = tuple(name for name in options.RESCORABLE if name != "k")
_FITTING = ("bins", "binning", "clustering")
_CONTROLS = ("k", *_SCORING, *_FITTING)
_QUICK_SWEEP = 100  # so many cohorts, over all k, are rescored in some 30 ms


def _synced(default: Any = None) -> Any:
    return traitlets.Any(default).tag(sync=True)


class Explorer[Public](anywidget.AnyWidget):
    """An interactive explanation. Set any control from Python, as in `widget.k = 4`.

    explanation: what is on show.
    selection: the table positions of the lassoed rows, and `selected`, their explanation.
    row: the explanation of the clicked row.
    problem: why the last change was refused, if it was.
    """

    _esm = page.script("requests", "controls", "widget")
    _style = _synced(page.style())
    # What the script draws. `_answered` is the ticket of its last request.
    _frame, _settings, _points, _view, _answer, _answered = (_synced() for _ in range(6))
    problem = _synced("")
    # These stay in Python, where they may be set to anything. The script gets `_settings`.
    k, weights, candidates, per_cohort = (traitlets.Any() for _ in range(4))
    scoring, distance, bins, binning, clustering = (traitlets.Any() for _ in range(5))

    explanation: Public
    selection: Ints
    selected: Public | None = None
    row: RowExplanation | None = None
    _shown: Analysis
    _selected: Analysis | None = None
    _scene: Scene

    def __init__(
        self,
        analysis: Analysis,
        publish: Callable[[Analysis], Public],
        coordinates: Any,
        policy: Policy,
    ) -> None:
        """`publish` wraps an analysis as users get it."""
        super().__init__()
        self._publish = publish
        self._coordinates, self._mask = coordinates, analysis.mask_for(policy)
        self._parents: list[tuple[Analysis, int | None, Scene]] = []
        self._own = analysis.options.clustering
        self._updating = False
        self._opened: list[int] = []  # the lines of a long list that the user has opened
        choices = _choices(analysis)
        self._frame = page.render("controls.html", choices=choices, most_k=MAX_K, policy=policy)
        self._enter(analysis, None, Scene(analysis, coordinates, self._mask))
        self.observe(self._changed, _CONTROLS)
        self.on_msg(self._received)

    def drill(self, cohort: Any) -> None:
        """Show one cohort's sub-patterns."""
        inner = self._shown.drill(cohort)
        scene = Scene(inner, self._coordinates, self._mask_of(inner))
        self._parents.append((self._sweep, self._pinned, self._scene))
        self._enter(inner, None, scene)

    def back(self) -> None:
        """Return from a drill-down."""
        if self._parents:
            self._enter(*self._parents.pop())

    def select(self, rows: Any) -> None:
        """Explain those of these rows that are on the map, as a lasso does.

        `rows` are positions in the table, or one boolean for each of its rows.
        """
        positions, counted = self._shown.map_sample.positions, self._shown.counted
        inside = np.isin(positions, _positions(rows, counted.data.table_rows if counted else None))
        self._show_selection(
            np.sort(positions[inside]),
            explain_selection(self._shown, self._scene.picture, inside),
        )

    def show_row(self, row: int | None) -> None:
        """Explain the row at this table position, as a click does. None closes the answer."""
        answer = None if row is None else explain_row(self._shown, row)
        self.selection, self.row = np.zeros(0, np.intp), answer
        self._selected = self.selected = None
        if answer is None:
            self._answer = {}
            return
        sheet = self._scene.sheet(self._shown)
        shown = masked_row(answer, self._scene.mask, sheet.result)
        self._answer = {
            "html": page.render("answer.html", row=shown, colour=sheet.colours[answer.cohort]),
            "ring": next(iter(self._points_of([answer.row])), None),
        }

    def __repr__(self) -> str:
        return repr(replace(self._shown, mask=self._scene.mask))

    def _mask_of(self, other: Analysis) -> Mask:
        """With the stand-ins that are on show."""
        return other.mask_for(self._mask.policy, self._scene.mask)

    def _points_of(self, rows: Any) -> list[int]:
        return [*map(int, np.flatnonzero(np.isin(self._scene.positions, rows)))]

    def _show_selection(self, rows: Ints, selected: Analysis) -> None:
        self.selection, self.row = rows, None
        self._selected, self.selected = selected, self._publish(selected)
        public = replace(selected, mask=self._mask_of(selected))
        html = page.render("answer.html", row=None, selection=public.facts)
        self._answer = {"html": html, "points": self._points_of(rows)}

    def _received(self, _: Any, message: dict[str, Any], __: Any) -> None:
        action, value = message["action"], message["value"]
        with self.hold_sync():
            self._answered = message["ticket"]
            if action in _CONTROLS:
                setattr(self, action, value)
            elif message["scene"] == self._scene.data["id"]:  # else it refers to an earlier map
                with self._reporting():
                    self._act(action, value)

    def _act(self, action: str, value: Any) -> None:
        if action == "drill":
            self.drill(self._shown.cohorts[value])
        elif action == "back":
            self.back()
        elif action == "drag":
            self._drag(value)
        elif action == "open":
            self._opened = value
            self._show(self._sweep, self._pinned)
        elif action == "lasso":
            self.select(self._scene.positions[value])
        else:
            self.show_row(None if value is None else int(self._scene.positions[value]))

    def _drag(self, weights: list[float]) -> None:
        """While a slider moves, a large sweep rescores only the k on show. The rest follow."""
        shown = self._shown
        if sum(shown.card.choices) <= _QUICK_SWEEP:
            self.weights = weights
            return
        alone = shown.rescore(k=shown.k, weights=weights).card
        card = replace(alone, choices=shown.card.choices | alone.choices)
        self._view = self._scene.view(replace(shown, card=card), len(self._parents), self._opened)
        self._settings = self._settings | {"weights": weights}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """A refused change is said on the page, and the controls return to what is on show."""
        with self.hold_sync():
            self.problem = ""
            try:
                yield
            except TabeeError as error:
                self.problem = str(error)
                self._set_controls()

    def _changed(self, change: dict[str, Any]) -> None:
        if self._updating:
            return
        with self._reporting():
            before = self._shown
            sweep, k = self._with_change(change["name"], change["new"])
            if not self._scene.fits(sweep):
                self._scene = Scene(sweep, self._coordinates, self._mask_of(sweep))
            self._show(sweep, k if k in sweep.sweep else None)
            self._answer_again(before)

    def _with_change(self, name: str, value: Any) -> tuple[Analysis, int | None]:
        """The explanation of every k after a change of one control, and the k to stay at."""
        sweep = self._sweep
        if name in _SCORING:
            return sweep.rescore(**{name: value}), self._pinned
        if name in _FITTING:
            is_own = name == "clustering" and value == _method(self._own)
            return sweep.refit(**{name: self._own if is_own else value}), self._pinned
        k = None if value is None else whole_number("k", value, 2, MAX_K)
        return (sweep if k is None or k in sweep.sweep else sweep.refit(k=[*sweep.sweep, k])), k

    def _enter(self, sweep: Analysis, k: int | None, scene: Scene) -> None:
        """Show other rows, to which no selection carries over."""
        with self.hold_sync():
            self._scene, self._opened = scene, []
            self._show(sweep, k)
            self.show_row(None)

    def _show(self, sweep: Analysis, k: int | None) -> None:
        shown = sweep.sweep[k] if k else sweep
        self._sweep, self._pinned, self._shown = sweep, k, shown
        self.explanation = self._publish(shown)
        self._set_controls()
        self._points = self._scene.data
        self._view = self._scene.view(shown, len(self._parents), self._opened)

    def _answer_again(self, before: Analysis) -> None:
        """Keep the selection or the row. The rows are read again only if the answer needs them."""
        now = self._shown
        same_fit = now.model is before.model
        if self._selected and same_fit:
            settings = {name: getattr(now.options, name) for name in _SCORING}
            self._show_selection(self.selection, self._selected.rescore(**settings))
        elif self._selected:
            rows = self.selection
            self.show_row(None)  # in case none of them is on the new map
            self.select(rows)
        elif self.row and not (same_fit and _chosen(now) == _chosen(before)):
            self.show_row(self.row.row)

    def _set_controls(self) -> None:
        settings = self._sweep.options
        self._settings = {name: getattr(settings, name) for name in _CONTROLS} | {
            "k": self._pinned,
            "weights": list(settings.weights_in_use),
            "candidates": settings.candidates_in_use,
            "clustering": _method(settings.clustering),
        }
        self._updating = True
        try:
            for name, value in self._settings.items():
                setattr(self, name, value)
        finally:
            self._updating = False


def _positions(rows: Any, table_rows: int | None) -> Ints:
    given = np.asarray(sorted(rows) if isinstance(rows, Set) else rows)
    if given.dtype == bool and given.shape == (table_rows or given.size,):
        return np.flatnonzero(given)
    are_positions = given.dtype.kind in "iu" and given.min(initial=0) >= 0
    if given.size and not (are_positions and given.max() < (table_rows or np.inf)):
        raise TabeeError(
            "select takes positions in the table, counting from 0, or one True or False for each "
            f"of its {f'{table_rows:,} ' if table_rows else ''}rows, with none missing."
        )
    return given


def _choices(analysis: Analysis) -> dict[str, Any]:
    """The values in each control's menu."""
    methods = [*get_args(options.Clustering), _method(analysis.options.clustering)]
    choices = {
        "candidates": (1, 2, 3, 4, 5, "all"),
        "per_cohort": (1, 2, 3),
        "scoring": get_args(options.Scoring),
        "distance": get_args(options.Distance),
        "bins": (4, 6, 10, 15, 20),
        "binning": get_args(options.Binning),
    }
    return choices | ({} if analysis.model.grouping else {"clustering": dict.fromkeys(methods)})


def _chosen(analysis: Analysis) -> list[list[int]]:
    """The columns of each cohort's evidence."""
    return [[*columns] for columns in analysis.card.choices[analysis.k].columns]


def _method(clustering: str | OwnClusterer) -> str:
    return clustering if isinstance(clustering, str) else clustering.name
