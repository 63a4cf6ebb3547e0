"""What the results that have a page share: the file, and the output in a notebook."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tabee.views import page
from tabee.views.page import Page
from tabee.views.privacy.policy import Policy
from tabee.writing import write_page


class Reportable(ABC):
    """A result with a page, which shows what a `Policy` lets it."""

    @abstractmethod
    def masked(self, policy: Policy) -> Self:
        """This result with stand-ins for all that the policy hides."""

    @abstractmethod
    def page(self, policy: Policy) -> Page:
        """The page of a result that this policy has `masked`."""

    @abstractmethod
    def input_files(self) -> tuple[Path, ...]: ...

    def to_html(
        self, path: Any = None, *, reveal: Any = None, hide: Any = None, row_level: bool = False
    ) -> str:
        """The report, as one page that works offline; it is also written to `path`, if given.

        Rare values, and those that look personal, get stand-ins. `reveal` and `hide` name columns
        whose values are all shown, or all hidden. `row_level` shows everything that is not in
        `hide`, even of single rows; share such a page like the data.
        """
        return self.write_report(path, Policy.of(row_level, reveal, hide))

    def write_report(self, path: Any, policy: Policy, **options: Any) -> str:
        document = page.document(self.masked(policy).page(policy, **options))
        return write_page(document, path, self.input_files())

    def _repr_html_(self) -> str:
        shown = self.masked(policy := Policy())
        return page.embedded(shown.page(policy), str(shown))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        # A notebook stores the plain text beside the HTML, and is shared with both.
        return {"text/plain": str(self.masked(Policy()))}


@dataclass(frozen=True, repr=False, eq=False)
class Facade[Inner: Reportable]:
    """A public result that shows only documented names, around the object that does the work."""

    _inner: Inner

    def __repr__(self) -> str:
        return repr(self._inner)

    def _repr_html_(self) -> str:
        return self._inner._repr_html_()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._inner._repr_mimebundle_()


def inner[Inner: Reportable](result: Facade[Inner]) -> Inner:
    """The one way behind a facade, for the command line and for tests."""
    return result._inner
