"""Statistics on arrays: bins, units, tests, subsamples, neighbours and probes."""
