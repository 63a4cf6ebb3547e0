"""The flags that pass to the library, in groups that the commands share.

Each field is one flag, and has the name of the library's keyword. None means that it was not
given, so the library's own default applies.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, dataclass_transform

from cyclopts import Parameter

from tabee.cli import parsing
from tabee.options import DEFAULT_WEIGHTS, USUAL_CANDIDATES, USUAL_KS, Options
from tabee.probing.evaluation import EVALUATION_ROWS


@dataclass_transform(frozen_default=True)
def group[Group](title: str) -> Callable[[type[Group]], type[Group]]:
    """Make a dataclass whose fields are flags, listed in the help under `title`."""
    return lambda fields: Parameter(name="*", group=title)(dataclass(frozen=True)(fields))


def flag(text: str, metavar: str | None = None, default: object = None, **more: Any) -> Parameter:
    """A flag's help, the word that stands for its value, and the default to show."""
    shown = default is not None and str(default)
    return Parameter(help=text, metavar=metavar, show_default=shown, **more)


def parsed_by(parse: Callable[..., Any]) -> Parameter:
    return Parameter(converter=lambda _, tokens: parse(*(token.value for token in tokens)))


def keywords(*groups: Any) -> dict[str, Any]:
    """The flags that were given, as keyword arguments."""
    return {
        name: value for flags in groups for name, value in vars(flags).items() if value is not None
    }


Text = str | None
Number = Annotated[Any, parsed_by(parsing.number)]
Names = Annotated[list[str] | None, parsed_by(parsing.names)]
Keys = Annotated[Names, flag("The key that matches rows to vectors.", "COLUMN")]
Unit = Annotated[Text, flag("The column whose rows belong together, as a customer's.", "COLUMN")]
Seed = Annotated[Number, flag("The same seed gives the same result.", "N", Options.seed)]
TableFile = Annotated[str, flag("Parquet, CSV, TSV, Arrow, JSON Lines or Excel.")]
EMBEDDING = flag("A file of vectors, a vector column, or the dimensions, as in 'emb_*'.")

_KS = f"{USUAL_KS[0]}-{USUAL_KS[-1]}, or more if clearly apart"
_WEIGHTS = ",".join(f"{weight:g}" for weight in DEFAULT_WEIGHTS[Options.scoring])


@group("Scoring")
class Scoring:
    k: Annotated[
        Any,
        flag("Cohorts to try: 4, 2-10 or 2,4,8.", "K", _KS, alias="-k"),
        parsed_by(parsing.span_or_numbers),
    ] = None
    candidates: Annotated[
        Number, flag("Columns that compete for each cohort, or all.", "N", USUAL_CANDIDATES)
    ] = None
    per_cohort: Annotated[Number, flag("Columns for each cohort.", "N", Options.per_cohort)] = None
    scoring: Annotated[Text, flag("calibrated or paper.", "NAME", Options.scoring)] = None
    weights: Annotated[
        Any,
        flag("Of sufficiency, interestingness and diversity.", "S,I,D", _WEIGHTS),
        parsed_by(parsing.numbers),
    ] = None
    distance: Annotated[
        Text, flag("js, tv, hellinger or wasserstein.", "NAME", Options.distance)
    ] = None


@group("Fitting")
class Fitting:
    bins: Annotated[Number, flag("Bins for numbers and dates.", "N", Options.bins)] = None
    binning: Annotated[Text, flag("quantile or width.", "NAME", Options.binning)] = None
    clustering: Annotated[
        Any,
        flag("kmeans, gmm, or as 'sklearn.cluster.DBSCAN(eps=2)'.", "METHOD", Options.clustering),
        parsed_by(parsing.clusterer),
    ] = None
    metric: Annotated[Text, flag("euclidean or cosine.", "NAME", Options.metric)] = None
    min_size: Annotated[Number, flag("Merge cohorts with fewer rows than this.", "N")] = None
    control: Annotated[Names, flag("Take these columns' effect out first.", "COLUMNS")] = None
    seed: Seed = None


@group("Reading")
class Files:
    sheet: Annotated[Text, flag("The sheet of a workbook.", "NAME")] = None
    encoding: Annotated[Text, flag("The encoding of text files.", "NAME", "detected")] = None


@group("Reading")
class Columns:
    columns: Annotated[Names, flag("Use only these: a,b.", "COLUMNS", alias="--column")] = None
    exclude: Annotated[Names, flag("Leave these columns out.", "COLUMNS")] = None
    kinds: Annotated[
        Iterable[str] | None,  # the flag repeats, and its dictionary must fit the type too
        flag(
            "Read a column as category, number, decimal-comma, date, day-first, month-first or a "
            "date format.",
            "COLUMN=KIND",
            alias="--kind",
        ),
        parsed_by(parsing.kinds),
    ] = None


@group("Explaining")
class Explaining:
    cohorts: Annotated[Text, flag("Explain these labels, without clustering.", "COLUMN")] = None
    target: Annotated[Text, flag("A label to show, never to explain by.", "COLUMN")] = None
    on: Keys = None
    unit: Unit = None


@group("Judging")
class Judging:
    target: Annotated[Text, flag("What the vectors should predict.", "COLUMN")] = None
    test: Annotated[Text, flag("True for rows that no embedder was trained on.", "COLUMN")] = None
    on: Keys = None
    unit: Unit = None
    sample: Annotated[Number, flag("The most rows to judge on.", "N", EVALUATION_ROWS)] = None


@group("Judging")
class Auditing(Judging):
    sensitive: Annotated[Names, flag("Columns that the vectors should not hold.", "COLUMNS")] = None
    errors: Annotated[Text, flag("A model's loss, or True where it is wrong.", "COLUMN")] = None
    predictions: Annotated[Text, flag("A model's predictions of the target.", "COLUMN")] = None


@group("Training")
class Training:
    dimensions: Annotated[Number, flag("The length of a vector.", "N", "the model's own")] = None
    epochs: Annotated[Number, flag("Passes over the rows.", "N", "the model's own")] = None
    seed: Seed = None
