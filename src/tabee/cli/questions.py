"""The flags that question an explanation."""

import json
from typing import Annotated

from tabee import Contrast, Explanation, RowExplanation, TabeeError
from tabee.cli.flags import Text, flag, group
from tabee.rules.sql.statements import DIALECTS


@group("Questions")
class Questions:
    drill: Annotated[
        tuple[str, ...], flag("Explain this cohort's sub-patterns. Repeat to go deeper.", "COHORT")
    ] = ()
    contrast: Annotated[tuple[str, str] | None, flag("Say what sets two cohorts apart.", "A B")] = (
        None
    )
    row: Annotated[Text, flag("Explain a row: its position from 0, or JSON.", "ROW")] = None
    key: Annotated[Text, flag("Explain the first row that has this key.", "KEY")] = None
    vector: Annotated[Text, flag("A new row's vector.", "X,Y,...", allow_leading_hyphen=True)] = (
        None
    )
    sql: Annotated[bool, flag("Print the rules as one SQL expression.")] = False
    dialect: Annotated[str, flag(f"For --sql: {', '.join(DIALECTS)}.", "NAME")] = DIALECTS[0]

    def __post_init__(self) -> None:
        if bool(self.contrast) + (self.row is not None) + (self.key is not None) + self.sql > 1:
            raise TabeeError(
                "--contrast, --row, --key and --sql are different questions. Ask one at a time."
            )
        if self.vector and self.row is None:
            raise TabeeError("--vector belongs to a new row. Give its values too, with --row.")

    def narrow(self, explanation: Explanation) -> Explanation:
        for cohort in self.drill:
            explanation = explanation.drill(cohort)
        return explanation

    def answer(self, explanation: Explanation) -> Explanation | Contrast | RowExplanation:
        if self.contrast:
            return explanation.contrast(*self.contrast)
        if self.key is not None:
            return explanation.explain_row(key=self.key)
        if self.row is None:
            return explanation
        try:
            row, vector = json.loads(self.row), self.vector and json.loads(f"[{self.vector}]")
        except ValueError as error:
            raise TabeeError(
                "--row takes a position such as 17, or a new row as JSON with its numbers: "
                """--row '{"age": 40}' --vector 0.1,0.2"""
            ) from error
        return explanation.explain_row(row, vector)
