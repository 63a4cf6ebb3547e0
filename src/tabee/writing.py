"""Writing files: all or nothing, and never over or among the inputs."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import IO, Any

from tabee.errors import TabeeError
from tabee.inputs.files import is_path
from tabee.inputs.parquet import is_glob

_WRITABLE = 0o222  # by the owner, the group or others


def as_path(name: Any) -> Path:
    if not is_path(name):
        raise TabeeError(f"a {type(name).__name__} is not a file's name. Pass a path.")
    return Path(name).expanduser()


@contextmanager
def writing_to(name: Any) -> Iterator[None]:
    """Turn the system's refusal into an error that names the output."""
    try:
        yield
    except OSError as error:
        raise TabeeError(f"cannot write {str(name)!r}: {error.strerror or error}.") from error


def check_output(name: Any, inputs: Iterable[Any]) -> Path:
    """The real path to write, unless that would harm an input or cannot work."""
    path = Path(os.path.realpath(as_path(name)))
    with writing_to(name):
        exists = path.exists()
    for source in inputs:
        if not _is_read_from(path, as_path(source)):
            continue
        if exists:
            raise TabeeError(
                f"writing {str(name)!r} would overwrite an input. Choose another name."
            )
        raise TabeeError(
            f"writing {str(name)!r} would add a file to the input {str(source)!r}. Choose a place "
            "outside it."
        )
    if path.is_dir() or not path.parent.is_dir():
        problem = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise TabeeError(f"cannot write {str(name)!r}: {problem}. Choose another name.")
    # Root has access to every file, so the mode counts too.
    if path.is_file() and not (path.stat().st_mode & _WRITABLE and os.access(path, os.W_OK)):
        raise TabeeError(f"cannot write {str(name)!r}: it is read-only. Choose another name.")
    return path


def _is_read_from(path: Path, source: Path) -> bool:
    """Whether reading `source`, a file, folder or glob, would read `path` once that exists."""
    if not is_glob(source):
        places = (place for place in (path, *path.parents) if place.exists())
        exists = os.path.exists(source)  # noqa: PTH110 (Path raises for a long list of columns)
        return exists and any(map(source.samefile, places))  # not by name: there are links
    base = next(folder for folder in source.parents if not is_glob(folder))
    try:
        matches = list(base.glob(str(source.relative_to(base))))
        folders = (
            base.glob(str(source.parent.relative_to(base))) if source.parent != base else [base]
        )
    except ValueError:  # the reader says what is wrong with the glob
        return False
    has_extension = source.suffix[1:].isalnum()
    if not (matches or has_extension):  # then it is a pattern of columns, such as emb_* or emb.*
        return False
    is_new_match = fnmatch(path.name, source.name) and path.parent in map(Path.resolve, folders)
    return is_new_match or any(_is_read_from(path, match) for match in matches if match.exists())


@contextmanager
def atomic(name: Any, inputs: Iterable[Any] = ()) -> Iterator[IO[bytes]]:
    """A stream whose contents reach the file, pipe or device only once they are complete."""
    with writing_to(name):
        path = check_output(name, inputs)
        descriptor = _descriptor(as_path(name))
        is_stream = descriptor is not None or path.is_char_device() or path.is_fifo()
        with _sending(path, descriptor) if is_stream else _replacing(path) as stream:
            yield stream


def _descriptor(path: Path) -> int | None:
    """The open file descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    while path.exists():
        if path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _sending(path: Path, descriptor: int | None) -> Iterator[IO[bytes]]:
    """Write through the descriptor if there is one: to open its file again would empty `>> log`."""
    with tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:  # noqa: PTH123
            shutil.copyfileobj(draft, stream)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Html(str):
    """A report's HTML, which a notebook or a prompt does not spill when it is the last value."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<report of {len(self):,} characters>"


def write_page(html: str, name: Any, inputs: Iterable[Any]) -> str:
    if name is not None:
        with atomic(name, inputs) as stream:
            stream.write(html.encode())
    return Html(html)
