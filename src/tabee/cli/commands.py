"""The commands. Each is its flags, one public call and one view."""

import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

import tabee
from tabee.api.reporting import inner
from tabee.cli import flags
from tabee.cli.demo import demo
from tabee.cli.embed import embed
from tabee.cli.flags import EMBEDDING, TableFile, Text, flag, keywords
from tabee.cli.outputs import Outputs, Report
from tabee.cli.process import FLAWED, exit_status
from tabee.cli.questions import Questions
from tabee.errors import TabeeError, command_line_wording
from tabee.options import one_of
from tabee.results.findings import SEVERITIES
from tabee.views import text

FailOn = Annotated[Text, flag("Exit with 1 on a warning, or on an error.", "SEVERITY")]

app = App(
    name="tabee",
    help="Tell what a tabular embedding has learned. Start with: tabee demo",
    help_format="plaintext",
    version=f"tabee {tabee.__version__}",
    # No --no-json, the last of two --seed wins, and a value that looks like JSON stays text.
    default_parameter=Parameter(negative=(), allow_repeating=True, json_list=False),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command(demo)
app.command(embed)


@app.command
def explain(
    table: TableFile,
    embedding: Annotated[Text, EMBEDDING] = None,
    /,
    *,
    explaining: flags.Explaining = flags.Explaining(),
    scoring: flags.Scoring = flags.Scoring(),
    fitting: flags.Fitting = flags.Fitting(),
    columns: flags.Columns = flags.Columns(),
    files: flags.Files = flags.Files(),
    asked: Questions = Questions(),
    output: Outputs = Outputs(),
) -> None:
    """Find the cohorts of an embedding and explain each by the table's columns.

    With neither an embedding nor --cohorts, it explains a PCA of the table.
    """
    output.check(table, embedding)
    given = keywords(explaining, scoring, fitting, columns, files)
    _answer(tabee.explain(table, embedding, **given), asked, output)


@app.command
def show(
    file: Annotated[str, flag("An explanation written by --save.")],
    table: Annotated[Text, flag("For --drill, --row and --labels.")] = None,
    embedding: Annotated[Text, flag("Likewise.")] = None,
    /,
    *,
    scoring: flags.Scoring = flags.Scoring(),
    files: flags.Files = flags.Files(),
    asked: Questions = Questions(),
    output: Outputs = Outputs(),
) -> None:
    """Read a saved explanation, score it in another way, or question it."""
    output.check(file, table, embedding)
    explanation, changes = tabee.load(file, table, embedding, **keywords(files)), keywords(scoring)
    _answer(explanation.rescore(**changes) if changes else explanation, asked, output)


def _answer(explanation: tabee.Explanation, asked: Questions, output: Outputs) -> None:
    explanation = asked.narrow(explanation)
    try:
        answer = asked.answer(explanation)
        if asked.sql:
            print(explanation.to_sql(asked.dialect))
        elif answer is explanation:
            output.show(answer, text.render(inner(explanation).facts, "command"))
        else:
            output.show(answer)
    except TabeeError as refusal:  # a question without an answer must not cost the files
        output.write(explanation, failures=[str(refusal)])
    else:
        output.write(explanation)


@app.command
def compare(
    table: TableFile,
    /,
    *embeddings: Annotated[str, flag("Two or more files or vector columns, as NAME=EMBEDDING.")],
    judging: flags.Judging = flags.Judging(),
    scoring: flags.Scoring = flags.Scoring(),
    fitting: flags.Fitting = flags.Fitting(),
    columns: flags.Columns = flags.Columns(),
    files: flags.Files = flags.Files(),
    output: Report = Report(),
) -> None:
    """Compare embeddings of one table, and say which is better and why."""
    named = dict(map(_named, embeddings))
    if len(named) < max(len(embeddings), 2):
        raise TabeeError("give two or more embeddings with different names, as in NAME=FILE.")
    output.check(table, *named.values())
    comparison = tabee.compare(table, named, **keywords(judging, scoring, fitting, columns, files))
    output.show(comparison)
    output.write(comparison)


def _named(argument: str) -> tuple[str, str]:
    """NAME=EMBEDDING as a pair. A bare file is named after itself."""
    name, equals, embedding = argument.partition("=")
    is_bare = not equals or os.path.exists(argument)  # noqa: PTH110 (Path raises if it is long)
    return (Path(argument).stem, argument) if is_bare else (name, embedding)


@app.command
def audit(
    table: TableFile,
    embedding: Annotated[str, EMBEDDING],
    /,
    *,
    fail_on: FailOn = None,
    auditing: flags.Auditing = flags.Auditing(),
    scoring: flags.Scoring = flags.Scoring(),
    fitting: flags.Fitting = flags.Fitting(),
    columns: flags.Columns = flags.Columns(),
    files: flags.Files = flags.Files(),
    output: Report = Report(),
) -> int:
    """Find an embedding's flaws, its biases, and where a model errs."""
    least = fail_on and one_of("fail_on", fail_on, SEVERITIES)
    output.check(table, embedding)
    result = tabee.audit(table, embedding, **keywords(auditing, scoring, fitting, columns, files))
    return _judge(result, least, output)


@app.command
def drift(
    file: Annotated[str, flag("An explanation of the earlier rows, written by --save.")],
    table: TableFile,
    embedding: Annotated[Text, EMBEDDING] = None,
    /,
    *,
    fail_on: FailOn = None,
    cohorts: Annotated[Text, flag("The new rows' labels, if you gave cohorts.", "COLUMN")] = None,
    on: flags.Keys = None,
    unit: flags.Unit = None,
    files: flags.Files = flags.Files(),
    output: Report = Report(),
) -> int:
    """Say how new rows and their vectors differ from the explained ones."""
    least = fail_on and one_of("fail_on", fail_on, SEVERITIES)
    output.check(file, table, embedding)
    result = tabee.load(file).drift(
        table, embedding, cohorts=cohorts, on=on, unit=unit, **keywords(files)
    )
    return _judge(result, least, output)


def _judge(result: tabee.Audit | tabee.Drift, least: str | None, output: Report) -> int:
    output.show(result)
    output.write(result)
    return FLAWED if least and result.fails(least) else 0


def _run() -> int | None:
    try:
        status: int | None = app(sys.argv[1:], exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise TabeeError(str(error)) from error
    return status


def main() -> None:
    with command_line_wording():
        sys.exit(exit_status(_run))
