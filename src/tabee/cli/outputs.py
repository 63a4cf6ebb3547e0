"""The flags that say where a result goes."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from tabee import Explanation
from tabee.api.reporting import Facade, inner
from tabee.cli.flags import Names, Text, flag, group
from tabee.cli.process import tell
from tabee.errors import TabeeError
from tabee.views.labels import label_format
from tabee.views.privacy.policy import Policy
from tabee.writing import as_path, check_output

Writer = Callable[[Any, str], object]  # from a result and a file's name


@group("Output")
class Report:
    json: Annotated[bool, flag("Print JSON.")] = False
    html: Annotated[Text, flag("Write the report, one page that works offline.", "FILE")] = None
    reveal: Annotated[Names, flag("Let the report show these columns' values.", "COLUMNS")] = None
    hide: Annotated[Names, flag("Keep these columns' values off the report.", "COLUMNS")] = None
    row_level: Annotated[bool, flag("Let the report show all values, even single rows'.")] = False

    def writers(self) -> list[tuple[Text, Writer]]:
        """Each file's name, or None if it was not asked for, and how to write it."""
        return [(self.html, self._write_report)]

    def _write_report(self, result: Facade[Any], name: str) -> None:
        policy = Policy.of(self.row_level, self.reveal, self.hide)
        inner(result).write_report(name, policy)
        for sentence in policy.notice():
            tell(sentence)

    def check(self, *inputs: Text) -> None:
        """Refuse, before any work, a file that cannot be written or would replace another."""
        names = [name for name, _ in self.writers() if name is not None]
        if len({check_output(name, filter(None, inputs)) for name in names}) < len(names):
            raise TabeeError("two outputs name the same file. Give each its own.")

    def show(self, result: Any, text: str | None = None) -> None:
        print(json.dumps(result.to_dict(), indent=2) if self.json else text or result)

    def write(self, result: Any, failures: Sequence[str] = ()) -> None:
        """Write every file that can be written, then report earlier `failures` and the others."""
        failures = list(failures)
        for name, write in self.writers():
            try:
                if name is not None:
                    write(result, name)
                    tell(f"Wrote {name}")
            except TabeeError as error:
                if not isinstance(error.__cause__, BrokenPipeError):
                    failures.append(str(error))
        if failures:
            raise TabeeError(" Also, ".join(failures))


@group("Output")
class Outputs(Report):
    save: Annotated[Text, flag("Save the explanation, for tabee show and tabee.load.", "FILE")] = (
        None
    )
    labels: Annotated[Text, flag("Write each row's cohort: .csv, .tsv or .parquet.", "FILE")] = None

    def writers(self) -> list[tuple[Text, Writer]]:
        save, save_labels = Explanation.save, Explanation.save_labels
        return [*super().writers(), (self.save, save), (self.labels, save_labels)]

    def check(self, *inputs: Text) -> None:
        super().check(*inputs)
        if self.labels is not None:
            label_format(as_path(self.labels))
