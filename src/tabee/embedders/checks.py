"""What the embedders check before they train: their options, and the libraries that they need."""

import importlib
import math
import warnings
from numbers import Real

from tabee.errors import TabeeError, option


def require(model: str, *modules: str) -> None:
    """Import optional libraries, without their own warnings, or say how to install them."""
    for module in modules:
        try:
            with warnings.catch_warnings(action="ignore"):
                importlib.import_module(module)
        except ImportError as error:
            raise TabeeError(
                f"{model} needs {module}, which cannot be imported ({error}). In tabee's folder, "
                'run: pip install ".[embedders]"'
            ) from error


def positive_number(name: str, value: object, below: float = math.inf) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < below:
        return float(value)
    bounds = "above 0" if below == math.inf else f"between 0 and {below}"
    raise TabeeError(f"{option(name, repr(value))} is not valid. Use a number {bounds}.")
