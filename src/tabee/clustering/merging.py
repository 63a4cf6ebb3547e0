"""Merge the cohorts that are too small into their neighbours."""

import numpy as np

from tabee.stats.arrays import Bools, Floats, Ints, squared_norms


def merge_small(rows: Floats, means: Floats, apart: Bools, min_size: int) -> Ints:
    """For each cohort of one partition, the cohort that it ends up in.

    The smallest joins the one with the nearest mean, until all have `min_size` rows or one is
    left. Those that stand `apart` (pockets, and a clusterer's noise) take in no others.
    """
    rows, means = rows.astype(float), means.astype(float)
    cohorts = np.arange(len(rows))
    while True:
        hosts = (rows > 0) & ~apart
        small = (rows > 0) & (rows < min_size) & (hosts.sum() > hosts)
        if not small.any():
            return cohorts
        guest = np.where(small, rows, np.inf).argmin()
        hosts[guest] = False
        host = np.where(hosts, squared_norms(means - means[guest]), np.inf).argmin()
        means[host] = np.average(means[[host, guest]], axis=0, weights=rows[[host, guest]])
        rows[host], rows[guest] = rows[host] + rows[guest], 0
        cohorts[cohorts == guest] = host
