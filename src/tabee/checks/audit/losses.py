"""A downstream model's loss on each row, from the user's errors or predictions."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabee.backends.batch import Batch
from tabee.checks.audit import thresholds
from tabee.data.record import Data
from tabee.errors import TabeeError, option
from tabee.inputs.arrow import as_floats, decoded
from tabee.inputs.matching import comparable
from tabee.model.rows import HELD_ROWS
from tabee.probing.evaluation import Evaluation, held_out, numbers_of
from tabee.stats.arrays import Bools, Floats, Ints
from tabee.stats.significance import SMALL_SAMPLE
from tabee.stats.units import Units


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The rows that have a loss.

    Attributes:
        losses: Each row's loss.
        calls: For predictions of two classes: 1 where the model names the row's class, -1 where it
            names the other, and 0 where it names neither. A score names the nearer class.
    """

    batch: Batch
    losses: Floats
    calls: Floats | None
    units: Units

    def weighted(self, values: Floats, sides: Ints | None = None) -> Weighted:
        """The values with design effects: the lesser of their own and that of the `sides`."""
        codes = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
        weights = (self.units.weights(by) for by in (codes, codes if sides is None else sides))
        worth = [np.ones(len(values)) if weight is None else weight for weight in weights]
        return Weighted(values, 1 / np.maximum(*worth))


@dataclass(frozen=True, eq=False)
class Weighted:
    """Values to average, each with the design effect of its unit."""

    values: Floats
    inflation: Floats

    def __getitem__(self, rows: Bools) -> Weighted:
        return Weighted(self.values[rows], self.inflation[rows])

    @property
    def effective_rows(self) -> float:
        return float(len(self.values) / self.inflation.mean())


@dataclass(frozen=True)
class Mean:
    """A mean loss or the rate of an event, on so many `rows`, with its 95% interval."""

    value: float
    low: float
    high: float
    rows: int
    is_rate: bool


def mean_of(sample: Weighted, is_rate: bool) -> Mean:
    """The interval is Wilson's for a rate, and the normal one for a loss."""
    from scipy.special import ndtri

    mean, reach = float(sample.values.mean()), ndtri(0.975) ** 2 / sample.effective_rows
    middle, half = mean, np.sqrt(reach * sample.values.var())
    if is_rate:
        middle, half = (mean + reach / 2) / (1 + reach), np.hypot(half, reach / 2) / (1 + reach)
    return Mean(mean, float(middle - half), float(middle + half), len(sample.values), is_rate)


def are_flags(losses: Floats) -> bool:
    return bool(np.isin(losses, (0, 1)).all())


def exceeds(ours: Weighted, others: Weighted, z: float) -> bool:
    """Whether our mean is much above the others', and by `z` standard errors."""
    if min(len(ours.values), len(others.values)) < SMALL_SAMPLE:
        return False
    excess = ours.values.mean() - others.values.mean()
    # The larger variance serves both sides, since losses are skewed.
    variance = max(ours.values.var(), others.values.var())
    error = np.sqrt(variance * (1 / ours.effective_rows + 1 / others.effective_rows))
    return bool(excess > max(z * error, (thresholds.WORSE - 1) * abs(others.values.mean())))


def read_outcomes(data: Data, sample: Evaluation) -> Outcomes:
    source, roles, calls = held_out(data), data.roles, None
    batch = source.sample(min(HELD_ROWS, 2**26 // source.dimensions), sample.seed)
    if "errors" in roles:
        losses = numbers_of(batch, roles["errors"], "errors")
    else:
        losses, calls = _judge(batch, roles["predictions"], sample)
    if np.isinf(losses).any():
        raise TabeeError(
            f"the loss is infinite in row {batch.row_numbers[np.isinf(losses)][0]}, so no mean "
            "can be taken. Cap it, as with np.minimum(loss, 50)."
        )
    known = np.flatnonzero(~np.isnan(losses))
    if not len(known):
        raise TabeeError(
            f"no row has an error or a prediction to judge. Check {option('errors')}, "
            f"{option('predictions')} and {option('test')}."
        )
    batch, model = batch.select(known), sample.models[0]
    points = model.points_of(batch) if model.dependence.copies else None
    units = replace(model.dependence.units(batch, points).coarsest, are_stretches=False, other={})
    return Outcomes(
        batch, losses[known].astype(float), None if calls is None else calls[known], units
    )


def _judge(batch: Batch, name: str, sample: Evaluation) -> tuple[Floats, Floats | None]:
    """The `losses` and `calls` of `Outcomes`, for the predictions in a column."""
    assert sample.schema.target is not None
    truth, classes = sample.schema.target.reading.read(batch.table), sample.task.classes
    if classes and not _are_chances(truth, batch.table[name]):
        theirs, ours = _comparable(truth, batch.table[name])
        losses = as_floats(pc.not_equal(theirs, ours))
        calls = np.where(losses == 0, 1.0, -as_floats(pc.is_in(ours, theirs)))
    else:
        values, scores = as_floats(truth), numbers_of(batch, name, "predictions")
        losses, middle = np.abs(scores - values), (np.nanmin(values) + np.nanmax(values)) / 2
        calls = np.where((scores >= middle) == (values > middle), 1.0, -1.0)
    return losses, calls if classes == 2 else None


def _are_chances(truth: pa.Array, predicted: pa.ChunkedArray) -> bool:
    """Whether the predictions of a class target are probabilities or scores, and not labels."""
    theirs, ours = _comparable(truth, predicted)
    if 2 * pc.is_in(ours, theirs).true_count >= len(ours) - ours.null_count:
        return False
    if pa.types.is_floating(predicted.type) and pa.types.is_primitive(decoded(truth).type):
        return True
    given, wanted = (str(side.drop_null()[0].as_py()) for side in (predicted, truth))
    raise TabeeError(
        f"predictions has values such as {given!r}, but the target's are such as {wanted!r}. Pass "
        f"the predicted labels, or a loss per row as {option('errors')}."
    )


def _comparable(truth: pa.Array, predicted: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    return comparable(pa.table({"": truth}), pa.table({"": predicted}))
