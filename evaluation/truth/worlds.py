"""Random worlds: a population of rows, and a known model that gives each row its vector.

Every column is a function of a standard normal *latent*. Correlation ties the latents of a family
of columns, and dependence ties those of different rows, so each axis leaves the others alone. A
vector is the effects of up to three columns, plus its group's centre, plus noise.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.spatial.distance import pdist
from scipy.special import ndtr

# A point that is listed more than once is drawn that much more often.
AXES = {
    "rows": (100, 250, 600, 1500, 4000) * 2 + (600, 1500, 4000) * 4 + (10_000, 30_000, 100_000),
    "dimensions": (2, 3, 8, 16, 32, 64, 256, 1000) + (8, 16, 32) * 2,
    "tails": ("light", "heavy"),
    "correlation": ("none", "moderate", "twins"),
    "effect": ("none", "linear", "steps", "interaction"),
    "geometry": ("blob", "groups", "long groups", "pockets"),
    "dependence": ("none", "none", "repeats", "near copies", "customers", "event log", "time"),
}
MOST_CELLS = 4_000_000  # of the vectors; a larger world gets fewer dimensions
# For each correlation: the columns in a family, and the correlation of their latents.
FAMILIES = {"none": (1, 0.0), "moderate": (3, 0.5), "twins": (2, 0.999)}
LIGHT_KINDS = {
    "number": lambda z: 50 + 10 * z,
    "category": lambda z: np.digitize(z, [-1, -0.3, 0.2, 0.9]),
    "flag": lambda z: z > 0.4,
    "count": lambda z: np.floor(np.exp(1 + z / 2)).astype(int),
    "day": lambda z: np.round(20_000 + 200 * z).astype(int),
    "gappy": lambda z: np.where(z * 1000 % 1 < 0.1, np.nan, z),
}
KINDS = LIGHT_KINDS | {
    "skewed": lambda z: np.exp(1.5 * z),
    "mostly_zero": lambda z: np.maximum(z - 1.3, 0),
    "town": lambda z: np.exp(1.5 + 1.3 * z).astype(int),
}
LEVELLED, CONTINUOUS = ("category", "town"), ("number", "day", "skewed")
MAIN, CATEGORY, SEGMENT, KEY = "number0", "category0", "segment", "customer"
# With fewer independent rows than these, in all or in a group, nothing counts as missed.
ENOUGH_UNITS, ENOUGH_IN_A_GROUP = 200, 10
POCKET_SHARE = 0.01


@dataclass(frozen=True)
class World:
    """A point on each of the `AXES`. The seed decides all else."""

    seed: int
    rows: int
    dimensions: int
    tails: str
    correlation: str
    effect: str
    geometry: str
    dependence: str

    @classmethod
    def draw(cls, seed, **fixed):
        rng = np.random.default_rng([seed, 0])
        world = cls(seed, **{a: own[rng.integers(len(own))] for a, own in AXES.items()} | fixed)
        return world.narrowed(MOST_CELLS // world.rows)

    def narrowed(self, dimensions):
        return replace(self, dimensions=min(self.dimensions, dimensions))

    @property
    def related(self):
        """Whether the table has anything to do with the vectors."""
        return self.effect != "none"


class Population:
    """A world's columns and its model, which are the same for all its samples."""

    def __init__(self, world):
        self.world, rng = world, np.random.default_rng([world.seed, 1])
        self._draw_columns(rng)
        self._draw_dependence(rng)
        self._draw_effects(rng)
        self._draw_geometry(rng)

    def _draw_columns(self, rng):
        size, _ = FAMILIES[self.world.correlation]
        others = [*(KINDS if self.world.tails == "heavy" else LIGHT_KINDS)]
        kinds = ["number", "category", *rng.choice(others, rng.integers(2, 12 // size)).tolist()]
        self.kind, self.family = {}, {}
        for family, kind in enumerate(kinds):
            for _ in range(size):
                name = f"{kind}{[*self.kind.values()].count(kind)}"
                self.kind[name], self.family[name] = kind, family

    def _draw_dependence(self, rng):
        rows, dependence = self.world.rows, self.world.dependence
        self.memory = rng.choice([0.6, 0.9, 0.99, 0.999])  # of time: the lag-one autocorrelation
        self.units = {"none": rows, "time": rows}.get(
            dependence, max(32, round(rows / 2 / 25 ** rng.random()))
        )
        self.ordered = dependence == "time" or (dependence != "none" and rng.random() < 0.3)
        # Customers and logs also have columns that change from one of a unit's rows to the next.
        mixed = dependence in ("customers", "event log")
        self.per_row = {own for own in self.family.values() if mixed and own % 3 == 2}
        # The share of a row's noise, in standard deviations, that is not its unit's.
        jitters = {"near copies": 10 ** rng.uniform(-6, -3), "customers": rng.uniform(0.1, 0.7)}
        self.jitter = jitters.get(dependence, 0.0)

    def _draw_effects(self, rng):
        world = self.world
        names = [name for name in rng.permutation([*self.kind]).tolist() if name != MAIN]
        if world.dependence == "event log":
            names = [name for name in names if self.family[name] not in self.per_row]
        if world.correlation == "twins":  # the effects of two twins could cancel
            names = [*{self.family[name]: name for name in names if self.family[name]}.values()]
        count = 2 if world.effect == "interaction" else rng.integers(3)
        self.used = [MAIN, *names[:count]] if world.related else []
        self.level_values = rng.normal(size=997)
        self.cuts = rng.uniform(0, 0.3, len(self.used))
        reference = rng.normal(size=(20_000, len(self.used)))
        values = self._values(dict(zip(self.used, reference.T, strict=True)), len(reference))
        self.means, self.spreads = values.mean(axis=0), values.std(axis=0)
        terms = self.terms(values)
        explained = rng.uniform(0.4, 0.95) if world.related else 0
        shares = explained * rng.dirichlet(np.full(terms.shape[1], 2))
        directions = unit_length(rng.normal(size=(len(shares), world.dimensions)))
        self.weights = directions * np.sqrt(shares / terms.var(axis=0))[:, None]
        decay = np.arange(1, world.dimensions + 1) ** -rng.uniform(0, 1)
        self.noise = np.sqrt(1 - explained) * unit_length(decay)

    def _draw_geometry(self, rng):
        """Gaps are in units of a round group's widest standard deviation."""
        geometry, width = self.world.geometry, self.world.dimensions
        widest = np.sqrt(1 - np.sum(self.noise[1:] ** 2))  # if all effects lay along the first axis
        count = {"blob": 1, "pockets": 2}.get(geometry, rng.integers(2, 7))
        self.shares = unit_sum(rng.uniform(1, 3, count))
        self.stretch, centres = np.zeros(width), rng.normal(size=(count, width))
        gap = widest * rng.uniform(10, 16)
        if geometry == "pockets":
            self.shares, gap = np.array([1 - POCKET_SHARE, POCKET_SHARE]), 2 * gap
        elif geometry == "long groups":  # side by side, and each longer than the gaps between them
            along, across = np.linalg.qr(rng.normal(size=(width, 2))).Q.T
            self.stretch = gap * rng.uniform(1, 3) * along
            centres = np.outer(range(count), across)
        self.centres = centres * (gap / pdist(centres).min() if count > 1 else 0)

    def _values(self, latents, rows):
        """What the model reads of each column that it uses."""
        values = np.zeros((rows, len(self.used)))
        for at, name in enumerate(self.used):
            cells = KINDS[self.kind[name]](latents[name])
            levelled = self.kind[name] in LEVELLED
            values[:, at] = self.level_values.take(cells, mode="wrap") if levelled else cells
        return np.nan_to_num(values)

    def terms(self, values):
        """The features that the model is linear in."""
        z = (values - self.means) / self.spreads
        if self.world.effect == "steps":
            return z > self.cuts
        return np.c_[z[:, 0] * z[:, 1], z[:, 2:]] if self.world.effect == "interaction" else z

    def _latents(self, rng, unit, width):
        """Standard normal values, which the rows of a unit share, or neighbours in time nearly."""
        fresh = rng.standard_normal((self.units, width), np.float32)
        if self.world.dependence != "time":
            return fresh[unit]
        fresh[1:] *= np.sqrt(1 - self.memory**2)
        return lfilter([1], [1, -self.memory], fresh, axis=0)

    def independent(self, rows):
        """The same population, for samples of this many independent rows."""
        other = copy(self)
        other.world, other.units = replace(self.world, rows=rows, dependence="none"), rows
        return other

    def sample(self, rng, shift=0.0, shares=None):
        """Fresh rows of fresh units. `shift` moves `MAIN`, and `shares` resizes the groups."""
        world, rows = self.world, self.world.rows
        unit = np.arange(rows)
        if self.units < rows:  # each unit has a row, and some have many
            activity = unit_sum(rng.lognormal(0, 0.7, self.units))
            unit[self.units :] = rng.choice(self.units, rows - self.units, p=activity)
            unit = np.sort(unit) if self.ordered else rng.permutation(unit)
        size, tie = FAMILIES[world.correlation]
        latents = {}
        for family in {*self.family.values()}:
            per_row = family in self.per_row
            z = rng.normal(size=(rows, size + 1)) if per_row else self._latents(rng, unit, size + 1)
            z = np.sqrt(tie) * z[:, :1] + np.sqrt(1 - tie) * z[:, 1:].astype(float)
            latents |= zip([n for n in self.kind if self.family[n] == family], z.T, strict=True)
        latents[MAIN] = latents[MAIN] + shift
        place, length, scale, *spare = self._latents(rng, unit, 7).T.astype(float)
        group = np.digitize(ndtr(place), np.cumsum(self.shares if shares is None else shares)[:-1])
        noise = self._latents(rng, unit, world.dimensions)
        if self.jitter:
            noise = np.sqrt(1 - self.jitter**2) * noise + self.jitter * rng.normal(size=noise.shape)
        noise = noise * self.noise
        if world.tails == "heavy":
            noise *= np.exp(0.6 * scale - 0.36)[:, None]  # a factor whose mean square is 1
        values = self._values(latents, rows)
        vectors = self.terms(values) @ self.weights + self.centres[group] + noise
        vectors += np.outer(length, self.stretch)
        table = pd.DataFrame({name: cells(self.kind[name], z) for name, z in latents.items()})
        if world.related and len(self.centres) > 1:
            table[SEGMENT] = labelled("s", group)
        return Sample(self, table, vectors.astype(np.float32), unit, group, values, spare)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of a world, and what is true of them.

    `spare` holds latents that nothing uses. They depend on one another from row to row as the
    columns do, so a scene can make a target or another column of them.
    """

    population: Population
    table: pd.DataFrame
    vectors: np.ndarray
    unit: np.ndarray
    group: np.ndarray
    values: np.ndarray
    spare: list[np.ndarray]

    @property
    def world(self):
        return self.population.world

    def inputs(self, table=None, vectors=None, prefix="c"):
        """The table, embedding and options, as a user would pass these rows or changed ones."""
        table = self.table if table is None else table
        vectors = self.vectors if vectors is None else vectors
        if self.world.dependence != "event log":
            return table, vectors, {}
        keys = labelled(prefix, self.unit)
        return table.assign(**{KEY: keys}), dict(zip(keys, vectors, strict=True)), {"on": KEY}

    @property
    def units(self):
        """How many independent rows these are worth."""
        memory = self.population.memory if self.world.dependence == "time" else 0
        return self.population.units * (1 - memory) / (1 + memory)

    @cached_property
    def group_units(self):
        return [
            len(np.unique(self.unit[self.group == n])) for n in range(len(self.population.centres))
        ]

    @property
    def enough(self):
        return self.units >= ENOUGH_UNITS and min(self.group_units) >= ENOUGH_IN_A_GROUP

    def relatives(self, column):
        """The column, and those that correlate with it."""
        family = self.population.family
        return {column} | {name for name in family if family[name] == family.get(column)}

    def bears_on_vectors(self, column):
        """Whether the column says anything of the vectors, if only by way of another."""
        return column in (SEGMENT, KEY) or not self.relatives(column).isdisjoint(self.reliances)

    def _moved(self, columns):
        """Half the mean squared distance that the vectors move if these columns are shuffled."""
        own, order = self.population, np.random.default_rng(0).permutation(self.world.rows)
        values = np.where([name in columns for name in own.used], self.values[order], self.values)
        group = self.group[order] if SEGMENT in columns else self.group
        one_hot = np.eye(len(own.centres))
        terms = own.terms(values).astype(float) - own.terms(self.values)
        change = np.c_[terms, one_hot[group] - one_hot[self.group]]
        weights = np.r_[own.weights, own.centres]
        return np.sum(change @ (weights @ weights.T) * change) / len(change) / 2

    def share(self, columns):
        """The model's reliance on some columns together, as a share of the vectors' variance."""
        return self._moved({*columns} & {*self.table}) / self.variance

    @cached_property
    def variance(self):
        return self.vectors.var(axis=0, dtype=float).sum()

    @cached_property
    def reliances(self):
        """The share of each column that the model reads."""
        return {n: self.share([n]) for n in self.table if n in (*self.population.used, SEGMENT)}

    @cached_property
    def explained(self):
        return self.share(self.table)

    @cached_property
    def additive(self):
        """The share that the columns account for one by one, without any interaction."""
        pair = self.population.used[:2] if self.world.effect == "interaction" else []
        return self.share({*self.table} - {*pair})

    @property
    def has_only_planted_groups(self):
        """Steps and levels make bunches of their own, and so do few units or a wandering series."""
        own = self.population
        smooth = self.world.effect != "steps" and all(own.kind[n] in CONTINUOUS for n in own.used)
        return smooth and self.enough

    @cached_property
    def groups(self):
        """How many large groups lie apart, or None if a tail or chance has blurred that."""
        if self.world.geometry in ("blob", "pockets"):
            return 1
        centres = self.population.centres
        nearest = np.argmax(self.vectors @ centres.T - np.sum(centres**2, axis=1) / 2, axis=1)
        return len(centres) if np.mean(nearest == self.group) >= 0.995 and self.enough else None


def cells(kind, latent):
    values = KINDS[kind](latent)
    if kind in LEVELLED:
        return labelled(kind[0], values)
    return pd.to_datetime(values, unit="D") if kind == "day" else values


def labelled(prefix, codes):
    return np.char.add(prefix, codes.astype(str))


def unit_length(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def unit_sum(weights):
    return weights / weights.sum()


def rotation(width, rng):
    return np.linalg.qr(rng.normal(size=(width, width))).Q
