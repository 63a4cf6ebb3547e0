"""The parts of a comparison of embeddings, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabee.columns.values import visible
from tabee.results.conditions import Rule
from tabee.results.summary import Summary

Metric = Literal["accuracy", "balanced accuracy", "R²"]


@dataclass(frozen=True)
class Agreement:
    """Two models, on the shared sample.

    flows: the rows in each cohort of the first (down) and of the second (across).
    moved: the table positions of the rows whose neighbours differ most.
    same_geometry: one is the other, rotated, moved or scaled.
    rule: describes the rows whose neighbours changed far more than the others', if one can. Its
        `support` is the share of all rows that match it.
    """

    adjusted_rand_index: float
    neighbour_overlap: float
    flows: list[list[int]]
    moved: list[int]
    same_geometry: bool
    rule: Rule | None = field(default=None, repr=False)


def same_geometries(
    names: Sequence[str], pairs: Mapping[tuple[str, str], Agreement]
) -> list[list[str]]:
    """The models in order, with those of one geometry together."""
    families: list[list[str]] = []
    for name in names:
        if family := next((kin for kin in families if pairs[kin[0], name].same_geometry), None):
            family.append(name)
        else:
            families.append([name])
    return families


@dataclass(frozen=True)
class Lead:
    """The best model's lead over the next, with the half-width of its 95% interval.

    second: the next model of another geometry, if there is one.
    tied: the best model, and all that are within noise of it.
    """

    best: str
    second: str
    difference: float
    uncertainty: float
    beyond_noise: bool
    tied: tuple[str, ...]


@dataclass(frozen=True)
class Benchmark:
    """The `learner`'s results on the target. A pair is a score and half its interval's width."""

    target: str
    metric: Metric
    models: dict[str, tuple[float, float]]
    raw_columns: tuple[float, float]
    guess: float
    lead: Lead
    held_out: bool
    learner: str

    def spell(self, score: float) -> str:
        return f"{score:.1%}" if self.metric != "R²" else f"{score:.3f}"

    def spell_gap(self, gap: float) -> str:
        return f"{100 * gap:.1f}" if self.metric != "R²" else f"{gap:.3f}"

    def rows(self) -> list[tuple[str, float, float]]:
        """The models from the best down, then the yardsticks."""
        ranked = sorted(self.models.items(), key=lambda item: -item[1][0])
        guess = "commonest class" if self.metric != "R²" else "mean"
        yardsticks = [("(raw columns)", self.raw_columns), (f"({guess})", (self.guess, 0.0))]
        return [(visible(name), *pair) for name, pair in ranked + yardsticks]


@dataclass(frozen=True, eq=False)
class ComparisonFacts:
    """The attributes of a `Comparison`, with each model's explanation as its summary."""

    summaries: Mapping[str, Summary]
    coverage: dict[str, dict[str, float]]
    agreement: dict[tuple[str, str], Agreement]
    benchmark: Benchmark | None
    association: dict[str, float]
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        """The columns, those that say most of the target or are best recovered first."""
        models = list(self.coverage.values())
        return sorted(
            models[0], key=lambda c: (-self.association.get(c, 0), -sum(m[c] for m in models))
        )
