"""Optional libraries: recognising their objects, importing them, and wording their failures."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tabee.errors import TabeeError


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` for a library that tabee does not import unless the user has."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, c) for c in classes))


def is_spark_vector(value: object) -> bool:
    return any(is_instance(value, f"pyspark.{part}.linalg", "Vector") for part in ("ml", "mllib"))


def library(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TabeeError(
            f"this file needs {module}, which cannot be imported ({error}). In tabee's folder, "
            f'run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def reading(format_name: str) -> Iterator[None]:
    """Turn a library's failure into the ValueError for which `opened` names the file."""
    try:
        yield
    except TabeeError:
        raise
    except Exception as error:  # damage surfaces as nearly any type, from TokenError to KeyError
        cause = ascii(str(error))[1:-1][:200]
        raise ValueError(
            f"it is damaged, or is not {format_name} ({cause}). Copy or save it again"
        ) from error
