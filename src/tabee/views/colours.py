"""The colours of pages and figures. Each shows against both a white and a dark ground."""

import functools

import numpy as np

from tabee.model.grouping import UNASSIGNED
from tabee.results.maps import Map
from tabee.results.summary import Summary

# After Petroff's colours for colour-blind readers (arXiv:2107.02270). His darkest are lightened,
# and a green and a pink replace his greys, since grey here means "no value".
PALETTE = (
    "#3f90da", "#ffa90e", "#d9381e", "#9b59d0", "#62c9cf",
    "#2c9464", "#a96b59", "#f08bc0", "#b9ac70", "#ee7518",
)  # fmt: skip
NEUTRAL = "#b8bdc5"
MISSING = "#6b7280"
# Like viridis, without its two ends, which vanish on a dark ground and on a white one.
_RAMP = np.array([[124, 92, 214], [56, 132, 200], [31, 168, 147], [122, 200, 80], [240, 190, 20]])


def ramp(steps: int) -> list[str]:
    """Colours for ordered classes, from the lowest to the highest."""
    places = np.linspace(0, len(_RAMP) - 1, steps)
    channels = [np.interp(places, range(len(_RAMP)), stops).astype(int) for stops in _RAMP.T]
    return ["#{:02x}{:02x}{:02x}".format(*rgb) for rgb in zip(*channels, strict=True)]


def cohort_colours(result: Summary, picture: Map | None) -> list[str]:
    """Where colours must be used twice, those that share one lie far apart on the map."""
    picks = [number % len(PALETTE) for number in range(result.k)]
    if picture and result.k > len(PALETTE):
        picks = _far_apart(picture, result.k)
    return [
        NEUTRAL if cohort.name == UNASSIGNED else PALETTE[pick]
        for cohort, pick in zip(result.cohorts, picks, strict=True)
    ]


@functools.lru_cache(maxsize=4)
def _far_apart(picture: Map, k: int) -> list[int]:
    """Each cohort in turn takes the colour whose nearest use so far is farthest."""
    nearest_use, picks = np.full((len(PALETTE), k), np.inf), []
    for cohort, gaps in enumerate(picture.gaps(k)):
        picks.append(pick := int(nearest_use[:, cohort].argmax()))
        nearest_use[pick] = np.minimum(nearest_use[pick], gaps)
    return picks
