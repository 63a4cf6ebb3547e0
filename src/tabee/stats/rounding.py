"""Round values for bin edges, so that labels are short and still exactly true."""

import math
from typing import Any

_CLOCK_UNITS = ("D", "h", "m", "s", "ms", "us")


def roundest(low: Any, high: Any) -> Any:
    """The NumPy value with the shortest spelling in (low, high], or `high` itself."""
    if high.dtype.kind in "mM":
        return _roundest_time(low, high)
    a, b = low.item(), high.item()
    if a == int(a) and b == int(b):
        a, b = int(a), int(b)  # whole numbers get the same edges as integers and as floats
    if a < 0 <= b:
        return high.dtype.type(0)
    middle = (a + b + 1) // 2 if isinstance(a, int) else a / 2 + b / 2
    coarsest = -math.floor(math.log10(max(abs(a), abs(b)) or 1))
    for digits in range(coarsest, coarsest + 17):
        for value in (round(middle, digits), round(b, digits)):
            if a < value <= b and low < (edge := high.dtype.type(value)):
                return edge
    return high


def _roundest_time(low: Any, high: Any) -> Any:
    kind = high.dtype.kind
    for unit in ("Y", "M", *_CLOCK_UNITS) if kind == "M" else _CLOCK_UNITS:
        for value in (low + (high - low) // 2, high):
            edge = value.astype(f"{kind}8[{unit}]").astype(high.dtype)
            if low < edge <= high:
                return edge
    return high
