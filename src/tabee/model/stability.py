"""How well a model's cohorts recur, measured on the map's sample, which a saved file holds too."""

import numpy as np

from tabee.clustering.stability import Method, stability
from tabee.model.map_sample import MapSample
from tabee.model.model import Model
from tabee.options import USUAL_KS
from tabee.stats.units import Units
from tabee.threads import single_blas


@single_blas()
def cohort_stability(model: Model, sample: MapSample, k: int) -> list[float]:
    """From 0 to 1 for each cohort, by number. They must come from one of tabee's own methods."""
    options, partition = model.options, model.partition(k)
    assert isinstance(options.clustering, str)
    many = options.k is None and k - partition.pockets > max(USUAL_KS)
    method: Method = "groups" if many else options.clustering
    labels = partition.number(sample.labels)
    units = Units.of(sample.units) if model.dependence.copies or model.dependence.declared else None
    found = stability(sample.points, labels, k, partition.pockets, method, options.seed, units)
    return [*map(float, np.nan_to_num(found))]
