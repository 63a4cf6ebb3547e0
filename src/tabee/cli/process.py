"""The command as a process: its output streams and its exit status."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO

from tabee.columns.values import visible
from tabee.errors import TabeeError

FLAWED = 1  # for --fail-on alone, so that a script can tell a finding from a failure
BAD_INPUT = 2
CRASHED = 70  # EX_SOFTWARE in sysexits.h
INTERRUPTED = 130  # as shells report Ctrl-C


class _Unfailing:
    """A standard stream that notes a failure and then discards its text, so the work goes on."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()  # None if the shell has closed it
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.failure = error
            # Python flushes the stream again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command and report its failure. A closed pipe, as after `head`, is no failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirect on Windows cannot hold "≥" otherwise
    output: Any = _Unfailing(sys.stdout)
    errors: Any = _Unfailing(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            status = command() or 0
            if output.failure and not isinstance(output.failure, BrokenPipeError):
                raise TabeeError(f"cannot write to standard output: {output.failure.strerror}.")
        except TabeeError as error:
            tell(f"tabee: {error}")
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
        except BaseException:  # a Rust library's panic does not derive from Exception
            traceback.print_exc()
            return CRASHED
    return status


def tell(message: str) -> None:
    """Print a line for the user that is no part of the result."""
    print(visible(message), file=sys.stderr)
